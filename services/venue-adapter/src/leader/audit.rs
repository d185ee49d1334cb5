//! Compares the venue's open orders and positions with the ledger. It runs here, beside the link, so
//! that snapshots need not pass through Kafka. What differs is mended by the venue's own records.

use crate::link::Link;
use crate::reporter::MAX_RECORD_BYTES;
use crate::wire::{RawRecord, Wire};
use domain::audit::{ComparedPosition, compare_positions, missed_record};
use domain::{Decimal, IntentKey, Journal, PositionKey, Record, Ref, Tenant, TenantId, Timestamp, is_name};
use protocol::topics::{Call, Envelope, Report};
use protocol::venue::Outcome;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;
use store::{BookedOrder, Phase, PositionFinding};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

const FEED_TIMEOUT: Duration = Duration::from_secs(5);
/// Between pages the audit rests this many times as long as it worked, so however many orders, tenants and
/// venues there are, it takes a twentieth of one core.
const REST: u32 = 19;
/// How long a gap in the feed may explain differences that its queries have yet to mend.
const GAP_TIMEOUT: Duration = Duration::from_secs(300);
const GAP_RECHECK: Duration = Duration::from_secs(2);
/// A million open orders of one tenant, even at only a hundred a page.
const MAX_SNAPSHOT_PAGES: usize = 10_000;

/// What one audit leaves to the next.
#[derive(Default)]
struct Memory {
    differences: HashMap<TenantId, Differences>,
    /// The gap in the feed after which every active intent was queried, and when that was.
    queried: Option<((Journal, i64), Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Agreed,
    /// Something differs that a venue's record should still mend.
    Mending,
    /// The feed was too far behind the snapshot for a difference to mean anything.
    FeedBehind,
}

/// `gap` only spares the wait. The gap itself is stored, so it outlasts a crash and a failed audit.
pub async fn run(link: &Link<impl Wire>, gap: &Notify) {
    let (mut memory, mut has_new_gap) = (Memory::default(), false);
    loop {
        let interval =
            link.venue().and_then(|venue| venue.audit_interval.to_std().ok()).unwrap_or(FEED_TIMEOUT);
        let interval = if memory.queried.is_some() { interval.min(GAP_RECHECK) } else { interval };
        if !std::mem::take(&mut has_new_gap) {
            timeout(interval, gap.notified()).await.ok();
        }
        // An audit of many tenants takes long, and what a gap has lost must be asked for at once.
        tokio::select! {
            () = gap.notified() => has_new_gap = true,
            audited = audit_tenants(link, &mut memory) => if let Err(error) = audited {
                tracing::warn!(venue = link.name, %error, "an audit could not finish");
            },
        }
    }
}

/// A gap in the feed stays open until the answers to its queries are recorded, however late they come.
async fn audit_tenants(link: &Link<impl Wire>, memory: &mut Memory) -> store::Result<()> {
    let (journal, journal_id) = link.journal().await;
    let gap = link.store.open_gap(&link.name, journal).await?.map(|after| (journal, after));
    memory.queried.take_if(|(queried, _)| Some(*queried) != gap);
    let after_gap = gap.is_some() && memory.queried.is_none();
    let mut findings = Vec::new();
    let catalog = link.store.refresh_catalog().await?.catalog;
    for tenant in catalog.tenants().filter(|tenant| tenant.trades_at(&link.name)) {
        let audit = Audit { link, tenant, journal, journal_id: &journal_id, after_gap };
        let finding = audit.run(memory.differences.entry(tenant.id).or_default()).await;
        let result = match &finding {
            Ok(Finding::Agreed | Finding::Mending) => "done",
            Ok(Finding::FeedBehind) => "feed_behind",
            Err(error) => {
                tracing::warn!(venue = link.name, tenant = tenant.name, %error, "an audit could not finish");
                "failed"
            }
        };
        link.audits(result).increment(1);
        findings.push(finding.ok());
    }
    let Some(gap) = gap.filter(|_| !findings.contains(&None)) else { return Ok(()) };
    let (_, queried_at) = memory.queried.get_or_insert((gap, Instant::now()));
    if findings.iter().all(|finding| *finding == Some(Finding::Agreed)) || queried_at.elapsed() > GAP_TIMEOUT
    {
        link.store.close_gap(&link.name, journal, gap.1).await?;
        memory.queried = None;
    }
    Ok(())
}

struct Audit<'a, W> {
    link: &'a Link<W>,
    tenant: &'a Tenant,
    journal: Journal,
    journal_id: &'a str,
    after_gap: bool,
}

#[derive(Default)]
struct Findings {
    /// The venue's open orders, each by its [`short`] ref.
    open: Vec<u64>,
    /// Positions with an order that differs. Its record will move them, so an adjustment would book twice.
    unmended: HashSet<PositionKey>,
}

/// The venue's positions, and the names of their accounts.
type Positions = BTreeMap<PositionKey, (Decimal, String)>;

/// The venue's quantity less the ledger's.
type Differences = HashMap<PositionKey, Decimal>;

impl<W: Wire> Audit<'_, W> {
    async fn run(&self, last_differences: &mut Differences) -> anyhow::Result<Finding> {
        let Self { link, tenant, .. } = self;
        if self.after_gap {
            self.query_active(Phase::Unknown, |_| true).await?;
            self.query_active(Phase::Active, |order| order.state.is_open() || order.journal.is_some())
                .await?;
        }

        let recorded = link.store.feed_position(&link.name, self.journal).await?.after;
        let taken_at = link.refresh().await?.now;
        let (mut found, mut positions, mut cursor) = (Findings::default(), Positions::new(), None);
        let (mut is_caught_up, mut work) = (true, Duration::ZERO);
        for pages in 1.. {
            let asked = link.asking();
            let page = link.wire.snapshot(&tenant.name, cursor.as_deref()).await?;
            link.expect_journal(self.journal_id, &page.journal_id).await?;
            // A snapshot that is older than what the ledger already knew shows nothing about the feed.
            is_caught_up = is_caught_up
                && page.as_of >= recorded
                && link.feed_passes(self.journal, page.as_of, FEED_TIMEOUT).await?;

            let started = Instant::now();
            let reports = self.compare_page(page.open_orders, is_caught_up, &mut found).await?;
            link.publish(&asked, &reports).await?;
            for position in page.positions {
                if let Some(position_key) = self.position_key(&position.account, &position.instrument) {
                    positions.insert(position_key, (position.net_quantity, position.account));
                }
            }
            work = started.elapsed();
            let Some(next) = page.next_cursor.filter(|next| !next.is_empty()) else { break };
            anyhow::ensure!(cursor.as_ref() != Some(&next), "the snapshot's cursor does not move");
            anyhow::ensure!(
                pages < MAX_SNAPSHOT_PAGES,
                "the snapshot has more than {MAX_SNAPSHOT_PAGES} pages: its cursor never ends, or its pages \
                 are too small"
            );
            cursor = Some(next);
            self.rest_after(work).await;
        }

        let Findings { mut open, mut unmended } = found;
        open.sort_unstable();
        let is_missing = |order: &BookedOrder| {
            order.state.is_open()
                && order.changed_at < taken_at
                && open.binary_search(&short(order.key.reference)).is_err()
        };
        let missing = self.query_active(Phase::Active, is_missing).await?;
        let incident = |order: &BookedOrder| missed_record(&link.name, order.key, order.version, None);
        self.blame_feed(is_caught_up, missing.iter().map(incident).collect()).await?;
        let mut finding = Finding::FeedBehind;
        if is_caught_up {
            unmended.extend(missing.into_iter().filter_map(|order| order.position_key));
            if W::STATES_POSITIONS {
                self.compare_positions(positions, &mut unmended, taken_at, last_differences).await?;
            }
            finding = if unmended.is_empty() { Finding::Agreed } else { Finding::Mending };
        }
        self.rest_after(work).await;
        Ok(finding)
    }

    /// Waiting for the venue is not work, or a slow one would hold up the audits of all. A long step was probably
    /// a stall and not work, so the time that counts is capped.
    async fn rest_after(&self, work: Duration) {
        if !self.after_gap {
            let _turn = self.link.audit_rest.lock().await;
            sleep(work.min(Duration::from_millis(250)) * REST).await;
        }
    }

    /// A symbol that none of the tenant's markets has stands for itself, unless it could be taken for one of them.
    fn position_key(&self, account: &str, symbol: &str) -> Option<PositionKey> {
        let Tenant { id, salt, markets, .. } = self.tenant;
        let unknown = || (is_name(symbol) && !markets.contains_key(symbol)).then_some(symbol);
        let instrument = markets.name_of(&self.link.name, symbol).or_else(unknown)?.into();
        Some(PositionKey { tenant: *id, account: salt.account(account), instrument })
    }

    /// A report of each record that is ahead of the ledger, which will book or adopt it.
    async fn compare_page(
        &self,
        records: Vec<RawRecord>,
        is_caught_up: bool,
        found: &mut Findings,
    ) -> anyhow::Result<Vec<Envelope<Report>>> {
        let (mut stated, now) = (Vec::new(), self.link.db_state.borrow().now);
        for record in records {
            if record.get().len() > MAX_RECORD_BYTES {
                self.link.set_aside(&record, "it is over 256 KiB").await?;
                continue;
            }
            match Record::parse_received(record.get(), now) {
                Ok(order) => stated.push((order, record)),
                Err(why) => self.link.set_aside(&record, &why).await?,
            }
        }
        let key = |order: &Record| IntentKey { tenant: self.tenant.id, reference: order.reference };
        found.open.extend(stated.iter().map(|(order, _)| short(order.reference)));
        let keys: Vec<_> = stated.iter().map(|(order, _)| key(order)).collect();
        let booked = self.link.store.booked_orders(&keys).await?;
        let booked: HashMap<_, _> = booked.iter().map(|order| (order.key, order)).collect();

        let (mut reports, mut incidents) = (Vec::new(), Vec::new());
        for (order, record) in stated {
            let (intent, known) = (key(&order), booked.get(&key(&order)));
            if known.is_some_and(|known| known.version >= order.version) {
                continue;
            }
            found.unmended.extend(self.position_key(&order.account, &order.instrument));
            // An adoption and an overruled verdict each open an incident of their own.
            if let Some(known) = known.filter(|known| known.state.is_active()) {
                incidents.push(missed_record(&self.link.name, intent, known.version, Some(order.version)));
            }
            let (venue, journal_id, record) = (self.link.name.clone(), self.journal_id.into(), Some(record));
            reports.push(unaddressed(Report::Answer {
                venue,
                journal_id,
                intent,
                call: Call::Query,
                outcome: Outcome::Found,
                record,
            }));
        }
        self.blame_feed(is_caught_up, incidents).await?;
        Ok(reports)
    }

    /// A difference must survive the queries of one audit, and so is an incident when the next sees it.
    async fn compare_positions(
        &self,
        stated: Positions,
        unmended: &mut HashSet<PositionKey>,
        taken_at: Timestamp,
        last: &mut Differences,
    ) -> anyhow::Result<()> {
        let Self { link, tenant, .. } = self;
        // Before the positions are read, so that an intent which settles meanwhile shows in one or the other.
        let in_doubt = match link.store.open_gap(&link.name, self.journal).await? {
            Some(_) => link.store.positions_in_doubt(tenant.id, &link.name).await?,
            None => HashSet::new(),
        };
        // A position with an incident is compared even if the venue no longer has it, so that the incident says so.
        let with_gaps = link.store.positions_with_gaps(tenant.id, &link.name).await?;
        let mut quantities = BTreeMap::from_iter(with_gaps.iter().map(|key| (key.clone(), Decimal::zero())));
        quantities.extend(stated.iter().map(|(key, (quantity, _))| (key.clone(), quantity.clone())));
        let mut booked = link.store.booked_positions(tenant.id).await?;
        booked.retain(|position| {
            let is_traded_here = tenant
                .markets
                .get(&position.position_key.instrument)
                .is_some_and(|market| market.venue == link.name);
            is_traded_here || quantities.contains_key(&position.position_key)
        });
        let mut compared = compare_positions(quantities, booked, taken_at);
        compared.retain(|it| it.at_venue != it.in_ledger || with_gaps.contains(&it.position_key));
        unmended.extend(compared.iter().filter_map(|it| in_doubt.get(&it.position_key)).cloned());
        compared.retain(|it| !unmended.contains(&it.position_key));

        let differences = compared.iter().map(|it| (it.position_key.clone(), it.difference())).collect();
        let finding = |compared: ComparedPosition| {
            let account = stated.get(&compared.position_key).map(|(_, name)| name.as_str());
            let is_lasting = last.get(&compared.position_key) == Some(&compared.difference());
            PositionFinding {
                incident: compared.incident(&link.name, account, taken_at),
                is_lasting,
                compared,
            }
        };
        let findings = compared.into_iter().map(finding).collect();
        link.store.record_position_findings(tenant.id, &link.name, taken_at, findings).await?;
        *last = differences;
        Ok(())
    }

    /// Queries the active intents that are `wanted`, and returns them.
    async fn query_active(
        &self,
        phase: Phase,
        wanted: impl Fn(&BookedOrder) -> bool,
    ) -> anyhow::Result<Vec<BookedOrder>> {
        let (mut all, mut after) = (Vec::new(), store::SortKey::FIRST);
        // A request for a fence finds a record too, and cannot harm an order that the venue has.
        let call = self
            .link
            .info()
            .and_then(|info| info.can_query.then_some(Call::Query).or(info.can_fence.then_some(Call::Fence)));
        loop {
            let started = Instant::now();
            let mut page =
                self.link.store.active_intents(self.tenant.id, &self.link.name, phase, after).await?;
            let Some(last) = page.last() else { return Ok(all) };
            after = last.sort_key;
            let work = started.elapsed();
            page.retain(&wanted);
            if let Some(call) = call {
                let asked = page.iter().filter(|order| call == Call::Query || !order.state.is_in_transit());
                self.link.ask(call, asked.map(|order| unaddressed(order.key)).collect()).await;
            }
            all.append(&mut page);
            self.rest_after(work).await;
        }
    }

    /// A report that is merely in flight is no incident; one that the feed has passed without is.
    /// A gap has its own incident, and explains whatever differs.
    async fn blame_feed(&self, is_caught_up: bool, incidents: Vec<domain::Incident>) -> anyhow::Result<()> {
        let (store, name) = (&self.link.store, &self.link.name);
        if is_caught_up && !incidents.is_empty() && store.open_gap(name, self.journal).await?.is_none() {
            store.open_incidents(&incidents).await?;
        }
        Ok(())
    }
}

/// Takes half the memory of a ref. If two refs collide, a missing order looks present, and is found by a later audit
/// once the other has closed.
fn short(reference: Ref) -> u64 {
    let whole = u128::from_ne_bytes(reference.0);
    (whole >> 64) as u64 ^ whole as u64
}

fn unaddressed<T>(message: T) -> Envelope<T> {
    Envelope { lane: 0, claim_epoch: None, trace: None, message }
}
