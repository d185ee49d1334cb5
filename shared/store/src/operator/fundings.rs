//! Deposits and withdrawals, each booked once under its id.

use super::actions::Line;
use super::{Acted, ActionError};
use crate::Store;
use crate::decide::post;
use crate::rows::{Columns, text, uuid};
use domain::funding::{FundingKind, FundingRefusal, History, check_funding};
use domain::{Decimal, Holding, Movement, Postings, Tenant};
use protocol::client::Balance;
use protocol::operator::{Funded, Funding, Verb};
use protocol::problem::{Problem, ProblemCode};
use sqlx::{query, query_as};

const INSERT: &str = "
    INSERT INTO funding (tenant_id, funding_key, account_key, asset, amount)
    VALUES ($1, $2, $3, $4, $5::numeric) ON CONFLICT DO NOTHING RETURNING at";
/// The lock makes a replay write, so that its commit too waits for the standby to have the funding.
const DIFFERENCES: &str = "
    SELECT array_remove(ARRAY[CASE WHEN account_key <> $3 THEN 'account' END,
        CASE WHEN asset <> $4 THEN 'asset' END, CASE WHEN amount <> $5::numeric THEN 'amount' END], NULL)
    FROM funding WHERE (tenant_id, funding_key) = ($1, $2) FOR SHARE";
const BALANCE: &str =
    "SELECT total::text, held::text FROM balance WHERE (tenant_id, account_key, asset) = ($1, $2, $3)";
const HISTORY: &str = "
    SELECT is_intact AND NOT EXISTS (
            SELECT FROM market JOIN venue ON venue.name = market.venue
            WHERE tenant_id = $1 AND synced_boot IS DISTINCT FROM pg_postmaster_start_time()),
        EXISTS (SELECT FROM incident WHERE kind = 'history_lost' AND resolved_at IS NULL)
    FROM ledger_state";

impl Store {
    /// `by` is the name for the record of actions. A refused funding leaves its id free.
    pub async fn fund(
        &self,
        by: &str,
        tenant: &Tenant,
        funding: Funding,
        kind: FundingKind,
    ) -> Acted<Funded> {
        let Funding { funding_id, account, asset, amount } = funding;
        let account_key = tenant.salt.account(&account);
        let statement = |sql| {
            let keys = query(sql).bind(tenant.id.0).bind(uuid(tenant.salt.funding(&funding_id)));
            keys.bind(uuid(account_key.0)).bind(&asset).bind(text(&amount))
        };
        let mut tx = self.pool.begin().await?;
        let inserted = statement(INSERT).fetch_optional(&mut *tx).await?;
        if let Some(row) = &inserted {
            let holding = Holding { tenant: tenant.id, account: account_key, of: asset.clone() };
            let movement = Movement { total: amount.clone(), held: Decimal::zero() };
            let postings = Postings { balances: [(holding, movement)].into(), ..Postings::default() };
            post(&mut tx, &postings, Columns::of(row).get()?).await?;
            let again =
                if kind == FundingKind::LostWithdrawal { ", entered again after lost history" } else { "" };
            let line = Line::new(by, Verb::Fund, format!("{amount} {asset}, account {account_key}{again}"));
            Line { tenant: Some(tenant.id), ..line }.write(&mut tx).await?;
        } else {
            let fields: Vec<String> =
                Columns::of(&statement(DIFFERENCES).fetch_one(&mut *tx).await?).get()?;
            if !fields.is_empty() {
                let detail = format!("this `funding_id` was used with another {}", fields.join(" and "));
                let conflict = Problem::new(ProblemCode::PayloadConflict, detail);
                return Err(Problem { fields: Some(fields), ..conflict }.into());
            }
        }

        let row = query(BALANCE).bind(tenant.id.0).bind(uuid(account_key.0)).bind(&asset);
        let row = row.fetch_one(&mut *tx).await?;
        let mut row = Columns::of(&row);
        let (total, held): (Decimal, Decimal) = (row.parse()?, row.parse()?);
        let balance = Balance { available: &total - &held, total, held };
        if inserted.is_some() {
            let (is_in_sync, has_unresolved_loss) =
                query_as(HISTORY).bind(tenant.id.0).fetch_one(&mut *tx).await?;
            let history = History { is_in_sync, has_unresolved_loss };
            let available = &balance.available - &amount;
            check_funding(kind, &amount, &asset, &available, history).map_err(|refusal| {
                let code = match refusal {
                    FundingRefusal::NotInSync | FundingRefusal::LossUnresolved => ProblemCode::Recovering,
                    FundingRefusal::Insufficient { .. } => ProblemCode::InsufficientFunds,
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
