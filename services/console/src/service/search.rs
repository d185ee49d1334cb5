//! Finding intents and accounts. One text can be several kinds of id, so each reading is tried.

use super::OperatorService;
use domain::{AccountId, IdScope, IntentId, IntentKey, Ref, is_name};
use protocol::operator::{AccountMatch, Matches, Search};
use protocol::problem::Problem;
use std::ops::RangeInclusive;
use store::operator::{ActionResult, Visibility};

/// Fewer digits would match other intents by chance.
const SHORTEST_REF: usize = 8;
const ORDERS_OF_AN_ACCOUNT: u32 = 20;

impl OperatorService {
    pub async fn search(&self, search: &Search) -> ActionResult<Matches> {
        let text = search.id.trim();
        if text.is_empty() || text.len() > 1_024 || text.contains(char::is_control) {
            return Err(Problem::invalid("id", "must be 1 to 1,024 bytes, with no control characters").into());
        }
        let visibility = self.visibility_of(&search.tenant)?;
        let intents = self.summaries(&self.keys_named(&visibility, text, search.account.as_deref())).await?;
        let mut matches = Matches { intents, ..Matches::default() };
        if let Some(refs) = refs_beginning_with(text) {
            matches.by_short_ref =
                self.summaries(&self.store.intents_with_refs_in(&visibility, refs).await?).await?;
        }
        if is_name(text) {
            let keys = self.store.orders_with_venue_id(&visibility, text).await?;
            matches.by_venue_order_id = self.summaries(&keys).await?;
        }
        let tenants = self.tenants().filter(|tenant| visibility.tenants.contains(&tenant.id));
        let candidates =
            tenants.map(|tenant| AccountId { key: tenant.salt.account(text), tenant: tenant.id });
        for account in self.store.accounts_in_use(candidates.collect()).await? {
            let tenant = self.tenants().find(|it| it.id == account.tenant).map(|it| it.name.clone());
            let orders = self.latest_orders(account, None, |_| true, ORDERS_OF_AN_ACCOUNT).await?;
            matches.accounts.extend(tenant.map(|tenant| AccountMatch {
                tenant,
                account_key: account.key,
                orders,
            }));
        }
        Ok(matches)
    }

    /// The keys that the text would have as a client's id, and as a ref.
    fn keys_named(&self, visibility: &Visibility, text: &str, account: Option<&str>) -> Vec<IntentKey> {
        // No id has a space, so a search box can take an account before the id that belongs to it.
        let has_scoped_ids = self.tenants().any(|tenant| tenant.id_scope == IdScope::Account);
        let (account, text) = match text.rsplit_once(' ') {
            Some((name, id)) if has_scoped_ids && account.is_none() => (Some(name.trim()), id),
            _ => (account, text),
        };
        let (id, reference) = (text.parse::<IntentId>().ok(), Ref::echoed(text));
        let mut keys = Vec::new();
        for tenant in self.tenants().filter(|tenant| visibility.tenants.contains(&tenant.id)) {
            let ids = tenant.namespace(account.map(|name| tenant.salt.account(name)));
            keys.extend(ids.zip(id.as_ref()).map(|(ids, id)| ids.key_of(id)));
            keys.extend(reference.map(|reference| IntentKey { tenant: tenant.id, reference }));
        }
        keys
    }
}

/// `None` for a whole ref. PostgreSQL shows a ref with the hyphens of a UUID.
fn refs_beginning_with(text: &str) -> Option<RangeInclusive<Ref>> {
    let digits = text.trim_end_matches(['.', '…']).replace('-', "");
    let (first, last) = (format!("{digits:0<32}").parse().ok()?, format!("{digits:f<32}").parse().ok()?);
    (SHORTEST_REF..32).contains(&digits.len()).then_some(first..=last)
}
