//! One account as it stands.

use super::OperatorService;
use domain::{AccountId, AccountKey, Kind, State, Timestamp};
use protocol::client::{Balance, Movement, Position};
use protocol::operator::{Halt, IntentSummary, Scope};
use protocol::problem::Problem;
use std::collections::BTreeMap;
use store::operator::ActionResult;
use store::{EntryFilter, ListFilter, Period, Span, View};
use strum::VariantArray;

pub const OPEN_ORDERS_SHOWN: u32 = 100;
const ENTRIES_PER_PAGE: u32 = 25;

pub struct AccountOverview {
    /// `None` if it is unknown or erased.
    pub name: Option<String>,
    pub freezes: Vec<Halt>,
    pub balances: BTreeMap<String, Balance>,
    pub positions: BTreeMap<String, Position>,
    /// Newest first, with those that are in transit or in doubt.
    pub open_orders: Vec<IntentSummary>,
    /// Each dead man's switch's tag, and when it fires.
    pub switches: Vec<(String, Timestamp)>,
}

impl OperatorService {
    /// What stands for an account's name in a link.
    pub fn account_key(&self, tenant: &str, account: &str) -> Option<AccountKey> {
        Some(self.tenant(tenant).ok()?.salt.account(account))
    }

    pub async fn account(&self, tenant: &str, key: AccountKey) -> ActionResult<AccountOverview> {
        let tenant = self.tenant(tenant)?;
        let account = AccountId { key, tenant: tenant.id };
        let name_in = |halt: &Halt| match &halt.scope {
            Scope::Account { tenant: of, account }
                if *of == tenant.name && tenant.salt.account(account) == key =>
            {
                Some(account.clone())
            }
            _ => None,
        };
        let mut freezes = self.halts().await?.halts;
        freezes.retain(|halt| name_in(halt).is_some());
        Ok(AccountOverview {
            name: self.store.known_account_name(account).await?.or_else(|| freezes.first().and_then(name_in)),
            freezes,
            balances: self.store.balances(tenant.id, key).await?,
            positions: self.store.positions(tenant.id, key).await?,
            open_orders: self.latest_orders(account, None, State::is_active, OPEN_ORDERS_SHOWN).await?,
            switches: self.store.switches(tenant.id, key).await?,
        })
    }

    /// A page, newest first, and the next cursor.
    pub async fn movements(
        &self,
        tenant: &str,
        account: AccountKey,
        cursor: Option<String>,
    ) -> ActionResult<(Vec<Movement>, Option<String>)> {
        let (tenant, view) = (self.tenant(tenant)?.id, View::Movements { asset: None });
        let filter = EntryFilter { tenant, account: Some(account), view, period: Period::ALL };
        let after = cursor.map(|text| text.parse()).transpose();
        let after = after.map_err(|_| Problem::invalid("cursor", "must be a page's `next_cursor`"))?;
        let span = after.into_iter().fold(Span::all(true), Span::beyond);
        let mut entries = self.store.entries(&filter, span, ENTRIES_PER_PAGE + 1).await?;
        let has_more = entries.len() > ENTRIES_PER_PAGE as usize;
        entries.truncate(ENTRIES_PER_PAGE as usize);
        let next_cursor = entries.last().filter(|_| has_more).map(|last| last.key.to_string());
        Ok((entries.into_iter().flat_map(|entry| entry.movements(None)).collect(), next_cursor))
    }

    /// Newest first.
    pub(super) async fn latest_orders(
        &self,
        account: AccountId,
        instrument: Option<&str>,
        is_wanted: fn(State) -> bool,
        limit: u32,
    ) -> ActionResult<Vec<IntentSummary>> {
        let filter = ListFilter {
            tenant: account.tenant,
            account: Some(account.key),
            states: State::VARIANTS.iter().copied().filter(|state| is_wanted(*state)).collect(),
            kind: Some(Kind::Place),
            tag: None,
            instrument: instrument.map(Into::into),
            period: Period::ALL,
        };
        let (orders, _) = self.store.list(&filter, Span::all(true), limit).await?;
        self.summaries(&Vec::from_iter(orders.iter().map(|order| order.key))).await
    }
}
