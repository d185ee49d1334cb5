//! Reading the engine: records, the feed and snapshots.

use super::feed::{Feed, Page};
use super::order::Order;
use super::{Effect, Engine, Member, Tenant};
use domain::{Kind, Record, Ref};
use protocol::venue::{Position, Snapshot};

const SNAPSHOT_PAGE_ORDERS: usize = 2_000;

impl Engine {
    /// The intent's record as it now stands.
    pub fn record(&self, member: Member, tenant: &str, reference: Ref) -> Option<Record> {
        Some(self.record_of(member, &self.intent(member, tenant, reference)?.effect))
    }

    pub(super) fn record_of(&self, member: Member, effect: &Effect) -> Record {
        match effect {
            Effect::Order(id) => self.orders[*id].record(),
            Effect::Final { record, target } => {
                let target = target.and_then(|target| self.intent(member, &record.tenant, target));
                let order = target.and_then(|target| match &target.effect {
                    Effect::Order(id) => Some(Box::new(self.orders[*id].record())),
                    Effect::Final { record, .. } => (record.kind == Kind::Place).then(|| record.clone()),
                });
                Record { target: order, ..Record::clone(record) }
            }
        }
    }

    /// The latest record of each of the member's orders, oldest order first, with no misreport.
    pub fn orders(&self, member: Member) -> impl Iterator<Item = Record> {
        self.orders.iter().filter(move |order| order.owner.member == member).map(Order::true_record)
    }

    /// The position of the newest record in the member's feed.
    pub fn feed_end(&self, member: Member) -> u64 {
        self.members.get(&member).map_or(0, |member_state| member_state.feed.end())
    }

    /// A page of the feed. If `after` is out of range, the error's `next` says where to read on.
    pub fn reports(&self, member: Member, after: u64) -> Result<Page, Page> {
        let empty = Feed::default();
        let feed = self.members.get(&member).map_or(&empty, |member_state| &member_state.feed);
        let page = |reports, next| Page { journal_id: self.journal_id.clone(), reports, next };
        match feed.page(after) {
            Some(records) => Ok(page(records.to_vec(), after + records.len() as u64)),
            None => Err(page(Vec::new(), feed.start())),
        }
    }

    /// A page of open orders, oldest first. The first page, which has no cursor, has the positions.
    pub fn snapshot(&self, member: Member, tenant: &str, cursor: Option<usize>) -> Snapshot {
        let empty = Tenant::default();
        let tenant = self.tenant(member, tenant).unwrap_or(&empty);
        let mut open = tenant.open.range(cursor.unwrap_or(0)..);
        let page = open.by_ref().take(SNAPSHOT_PAGE_ORDERS);
        let positions = tenant.positions.iter().take_while(|_| cursor.is_none());
        Snapshot {
            journal_id: self.journal_id.clone(),
            as_of: self.feed_end(member),
            open_orders: page.map(|id| self.orders[*id].record()).collect(),
            positions: positions
                .map(|((account, instrument), net_quantity)| Position {
                    account: account.clone(),
                    instrument: instrument.clone(),
                    net_quantity: net_quantity.clone(),
                })
                .collect(),
            next_cursor: open.next().map(ToString::to_string),
        }
    }
}
