//! Deposits and withdrawals, each booked once under its id.

use super::actions::NewAction;
use super::{ActionError, ActionResult};
use crate::Store;
use crate::catalog::Needed;
use crate::decide::post;
use crate::read::read_balances;
use crate::rows::{parse, text, uuid};
use domain::funding::{FundingKind, FundingRefusal, History, check_funding};
use domain::{BalanceKey, Decimal, Movement, Postings, Tenant};
use protocol::operator::{Funded, Funding, Verb};
use protocol::problem::{Problem, ProblemCode};
use sqlx::{query_file_scalar, query_scalar};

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
            let balance = BalanceKey { tenant: tenant.id, account: account_key, asset: asset.clone() };
            let movement = Movement { total: amount.clone(), held: Decimal::zero() };
            post(&mut tx, &Postings { balances: [(balance, movement)].into(), ..Postings::default() }, at)
                .await?;
            let again =
                if kind == FundingKind::LostWithdrawal { ", entered again after lost history" } else { "" };
            let action =
                NewAction::new(by, Verb::Fund, format!("{amount} {asset}, account {account_key}{again}"));
            NewAction { tenant: Some(tenant.id), ..action }.write(&mut tx).await?;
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
            if !fields.is_empty() {
                let detail = format!("this `funding_id` was used with another {}", fields.join(" and "));
                let conflict = Problem::new(ProblemCode::PayloadConflict, detail);
                return Err(Problem { fields: Some(fields), ..conflict }.into());
            }
        }

        let balance = read_balances(&mut tx, tenant.id, account_key)
            .await?
            .remove(&asset)
            .ok_or(sqlx::Error::RowNotFound)?;
        if inserted.is_some() {
            let state = self.db_state(&mut tx, Needed::Only(&[tenant.id].into())).await?;
            let is_in_sync = state.is_in_sync_for(tenant.id);
            let is_halted =
                state.catalog.tenant(tenant.id).is_some_and(|it| it.halted_accounts.contains(&account_key));
            let kinds =
                query_file_scalar!("sql/open_incident_kinds.sql", tenant.id.0).fetch_all(&mut *tx).await?;
            let open_incidents = kinds.iter().map(|kind| parse(kind)).collect::<crate::Result<_>>()?;
            let history = History { is_in_sync, open_incidents };
            let available = &balance.available - &amount;
            check_funding(kind, &amount, &asset, &available, is_halted, &history).map_err(|refusal| {
                let code = match refusal {
                    FundingRefusal::NotInSync | FundingRefusal::LossUnresolved(_) => ProblemCode::Recovering,
                    FundingRefusal::Insufficient { .. } => ProblemCode::InsufficientFunds,
                    FundingRefusal::AccountHalted => ProblemCode::Halted,
                    FundingRefusal::NoLoss => ProblemCode::Conflict,
                    FundingRefusal::NotAWithdrawal => ProblemCode::InvalidRequest,
                };
                ActionError::new(code, refusal.to_string())
            })?;
        }
        crate::commit(tx).await?;
        Ok(Funded { funding_id, account, asset, amount, replayed: inserted.is_none(), balance })
    }
}
