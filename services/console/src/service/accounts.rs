//! One account as it stands.

use super::OperatorService;
use domain::{AccountKey, Timestamp};
use protocol::client::{Balance, Position};
use std::collections::BTreeMap;
use store::operator::ActionResult;

pub struct AccountOverview {
    pub is_halted: bool,
    pub balances: BTreeMap<String, Balance>,
    pub positions: BTreeMap<String, Position>,
    /// Each dead man's switch's tag, and when it fires.
    pub switches: Vec<(String, Timestamp)>,
}

impl OperatorService {
    /// What stands for an account's name in a link.
    pub fn account_key(&self, tenant: &str, account: &str) -> Option<AccountKey> {
        Some(self.tenant(tenant).ok()?.salt.account(account))
    }

    pub async fn account(&self, tenant: &str, account: AccountKey) -> ActionResult<AccountOverview> {
        let tenant = self.tenant(tenant)?;
        Ok(AccountOverview {
            is_halted: tenant.halted_accounts.contains(&account),
            balances: self.store.balances(tenant.id, account).await?,
            positions: self.store.positions(tenant.id, account).await?,
            switches: self.store.switches(tenant.id, account).await?,
        })
    }
}
