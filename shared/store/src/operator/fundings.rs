//! Deposits, withdrawals and transfers, each booked once under its id.

use super::actions::NewAction;
use super::{ActionError, ActionResult};
use crate::Store;
use crate::catalog::Needed;
use crate::decide::post;
use crate::read::read_balances;
use crate::rows::{parse, text, uuid};
use domain::funding::{FundingKind, FundingRefusal, History, check_funding};
use domain::{AccountId, AccountKey, Decimal, Entry, EntryKind, Postings, Tenant};
use protocol::client::Balance;
use protocol::operator::{Funded, Funding, Transfer, Transferred, Verb};
use protocol::problem::{Problem, ProblemCode};
use sqlx::{PgConnection, query_file_scalar, query_scalar};

impl Store {
    /// `by` is the name for the record of actions. A refused funding leaves its id free.
    pub async fn fund(
        &self,
        by: &str,
        tenant: &Tenant,
        funding: Funding,
        kind: FundingKind,
    ) -> ActionResult<Funded> {
        let Funding { funding_id, account, asset, amount } = funding;
        let account_key = tenant.salt.account(&account);
        let (funding_key, account_uuid) = (uuid(tenant.salt.funding(&funding_id)), uuid(account_key.0));
        let mut tx = self.pool.begin().await?;
        let inserted = query_scalar!(
            "INSERT INTO funding (tenant_id, funding_key, account_key, asset, amount)
             VALUES ($1, $2, $3, $4, $5::text::numeric) ON CONFLICT DO NOTHING RETURNING at",
            tenant.id.0,
            funding_key,
            account_uuid,
            asset,
            text(&amount),
        )
        .fetch_optional(&mut *tx)
        .await?;
        if let Some(at) = inserted {
            let movement = [(account.as_str(), amount.clone())];
            post(&mut tx, &postings(tenant, EntryKind::Funding, &asset, movement), at).await?;
            let again =
                if kind == FundingKind::LostWithdrawal { ", entered again after lost history" } else { "" };
            let action =
                NewAction::new(by, Verb::Fund, format!("{amount} {asset}, account {account_key}{again}"));
            action.of(tenant.id).write(&mut tx).await?;
        } else {
            let fields = query_file_scalar!(
                "sql/funding_differences.sql",
                tenant.id.0,
                funding_key,
                account_uuid,
                asset,
                text(&amount)
            )
            .fetch_one(&mut *tx)
            .await?;
            check_replay("funding_id", fields)?;
        }

        let balance = balance_of(&mut tx, tenant, account_key, &asset).await?;
        if inserted.is_some() {
            self.check_booked(&mut tx, tenant, account_key, kind, (&amount, &asset), &balance).await?;
        }
        crate::commit(tx).await?;
        Ok(Funded { funding_id, account, asset, amount, replayed: inserted.is_none(), balance })
    }

    /// Both sides or neither. Like a withdrawal it waits while history is in doubt, and if refused leaves its id free.
    pub async fn transfer(&self, by: &str, tenant: &Tenant, transfer: Transfer) -> ActionResult<Transferred> {
        let Transfer { transfer_id, from, to, asset, amount } = transfer;
        let (from_key, to_key) = (tenant.salt.account(&from), tenant.salt.account(&to));
        let [key, from_uuid, to_uuid] = [tenant.salt.transfer(&transfer_id), from_key.0, to_key.0].map(uuid);
        let mut tx = self.pool.begin().await?;
        let inserted = query_scalar!(
            r#"INSERT INTO transfer (tenant_id, transfer_key, from_key, to_key, asset, amount)
               VALUES ($1, $2, $3, $4, $5, $6::text::numeric) ON CONFLICT DO NOTHING RETURNING now() AS "now!""#,
            tenant.id.0, key, from_uuid, to_uuid, asset, text(&amount),
        )
        .fetch_optional(&mut *tx)
        .await?;
        if let Some(at) = inserted {
            let movements = [(from.as_str(), -&amount), (to.as_str(), amount.clone())];
            post(&mut tx, &postings(tenant, EntryKind::Transfer, &asset, movements), at).await?;
            let subject = format!("{amount} {asset}, from account {from_key} to account {to_key}");
            NewAction::new(by, Verb::Transfer, subject).of(tenant.id).write(&mut tx).await?;
        } else {
            let differences = query_file_scalar!(
                "sql/transfer_differences.sql",
                tenant.id.0,
                key,
                from_uuid,
                to_uuid,
                asset,
                text(&amount),
            );
            check_replay("transfer_id", differences.fetch_one(&mut *tx).await?)?;
        }

        let from_balance = balance_of(&mut tx, tenant, from_key, &asset).await?;
        let to_balance = balance_of(&mut tx, tenant, to_key, &asset).await?;
        if inserted.is_some() {
            self.check_booked(
                &mut tx,
                tenant,
                from_key,
                FundingKind::New,
                (&-&amount, &asset),
                &from_balance,
            )
            .await?;
        }
        crate::commit(tx).await?;
        Ok(Transferred {
            transfer_id,
            from,
            to,
            asset,
            amount,
            replayed: inserted.is_none(),
            from_balance,
            to_balance,
        })
    }

    /// Whether what this transaction has booked, and so locked, may stand. `balance` includes it.
    async fn check_booked(
        &self,
        db: &mut PgConnection,
        tenant: &Tenant,
        account: AccountKey,
        kind: FundingKind,
        (amount, asset): (&Decimal, &str),
        balance: &Balance,
    ) -> ActionResult<()> {
        let state = self.db_state(db, Needed::Only(&[tenant.id].into())).await?;
        let is_halted =
            state.catalog.tenant(tenant.id).is_some_and(|it| it.halted_accounts.contains(&account));
        let kinds = query_file_scalar!("sql/open_incident_kinds.sql", tenant.id.0).fetch_all(db).await?;
        let open_incidents = kinds.iter().map(|kind| parse(kind)).collect::<crate::Result<_>>()?;
        let history = History { is_in_sync: state.is_in_sync_for(tenant.id), open_incidents };
        check_funding(kind, amount, asset, &(&balance.available - amount), is_halted, &history).map_err(
            |refusal| {
                let code = match refusal {
                    FundingRefusal::NotInSync | FundingRefusal::LossUnresolved(_) => ProblemCode::Recovering,
                    FundingRefusal::Insufficient { .. } => ProblemCode::InsufficientFunds,
                    FundingRefusal::AccountHalted => ProblemCode::Halted,
                    FundingRefusal::NoLoss => ProblemCode::Conflict,
                    FundingRefusal::NotAWithdrawal => ProblemCode::InvalidRequest,
                };
                ActionError::new(code, refusal.to_string())
            },
        )
    }
}

/// `movements` are accounts' names, with what each gets.
fn postings<'a>(
    tenant: &Tenant,
    kind: EntryKind,
    asset: &str,
    movements: impl IntoIterator<Item = (&'a str, Decimal)>,
) -> Postings {
    let mut postings = Postings::default();
    for (name, amount) in movements {
        let account = AccountId { key: tenant.salt.account(name), tenant: tenant.id };
        postings.add(Entry::new(account, Some(name), kind, [(asset.into(), amount)].into()));
    }
    postings
}

async fn balance_of(
    db: &mut PgConnection,
    tenant: &Tenant,
    account: AccountKey,
    asset: &str,
) -> ActionResult<Balance> {
    Ok(read_balances(db, tenant.id, account).await?.remove(asset).unwrap_or_default())
}

/// `fields` are those in which a request differs from the first under its id.
fn check_replay(id: &str, fields: Vec<String>) -> ActionResult<()> {
    if fields.is_empty() {
        return Ok(());
    }
    let detail = format!("this `{id}` was used with another {}", fields.join(" and "));
    Err(Problem { fields: Some(fields), ..Problem::new(ProblemCode::PayloadConflict, detail) }.into())
}
