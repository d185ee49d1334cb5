//! One run: the parts, and the loop that moves time.

use crate::checks::Witness;
use crate::clients::Clients;
use crate::database::Database;
use crate::faults::Odds;
use crate::network::{Message, Network, Worker};
use crate::setup::{self, Exchange, START};
use crate::{Dice, Fault, Scenario, Tally};
use chrono::TimeDelta;
use domain::report::RecentRecords;
use domain::{IntentKey, Timestamp};

/// Above the longest back-off between the ledger's own cancels.
const TIME_TO_SETTLE: TimeDelta = TimeDelta::minutes(10);

pub struct World<'a> {
    pub now: Timestamp,
    pub dice: Dice,
    pub db: Database,
    pub older_copy: Option<Database>,
    /// In the order of the database's venues.
    pub exchanges: Vec<Exchange>,
    pub recent: RecentRecords,
    pub network: Network,
    pub clients: Clients,
    pub witness: Witness,
    pub tally: Tally,
    pub listener: Option<&'a dyn Fn(&str)>,
    pub odds: Odds,
    turns: u32,
}

impl<'a> World<'a> {
    pub fn new(Scenario { faults, turns, listener }: Scenario<'a>, seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let odds = Odds::draw(faults, &mut dice);
        let (venues, exchanges) =
            setup::venues(odds.may_lose_history() || odds.may_lose_journal(), &mut dice);
        let tenants = setup::tenants(&mut dice);
        let fundings = setup::fundings(&tenants, &mut dice);
        Self {
            now: START,
            db: Database::new(tenants, venues, fundings.clone()),
            older_copy: None,
            exchanges,
            recent: RecentRecords::default(),
            network: Network::default(),
            clients: Clients::default(),
            witness: Witness::new(fundings),
            tally: Tally::default(),
            odds,
            listener,
            turns,
            dice,
        }
    }

    pub fn run(mut self) -> Tally {
        self.introduce();
        self.step();
        for _ in 0..self.turns {
            self.disturb();
            self.threaten_history();
            self.threaten_journal();
            if self.dice.percent(20) {
                self.fill_an_order()
            } else {
                self.call()
            }
            let pause = self.dice.pick(&[0, 0, 1, 2, 3, 4, 10, 10, 300, 4_000]);
            self.run_for(TimeDelta::milliseconds(pause));
        }

        tell!(self, "THE FAULTS STOP");
        self.odds = Odds::none();
        let deadline = self.now + TIME_TO_SETTLE;
        while let Some(complaint) = self.unfinished_business() {
            assert!(self.now < deadline, "the faults have long stopped, and {complaint}");
            self.have_misreports_repeated();
            self.attest_what_journals_lost();
            self.run_for(TimeDelta::milliseconds(3_300));
        }
        self.check_final_accounts();
        for intent in self.db.intents.values() {
            *self.tally.endings.entry(intent.state).or_default() += 1;
        }
        Tally { fills: self.db.fills.len() as u64, ..self.tally }
    }

    fn run_for(&mut self, duration: TimeDelta) {
        let end = self.now + duration;
        while let Some(next) = self.next_event().filter(|next| *next <= end) {
            self.now = self.now.max(next);
            self.step();
        }
        self.now = end;
    }

    fn next_event(&self) -> Option<Timestamp> {
        self.network.next_arrival().into_iter().chain(self.next_sweep()).min()
    }

    fn next_sweep(&self) -> Option<Timestamp> {
        let wakes_at = self.network.stalled_until.get(&Worker::Reconciler);
        self.db.timers.first().map(|(due_at, _)| *due_at.max(wakes_at.unwrap_or(due_at)))
    }

    /// Intake and the reconciler take what is waiting as one batch.
    fn step(&mut self) {
        let (mut calls, mut reports) = (Vec::new(), Vec::new());
        for message in self.network.take_arrived(self.now) {
            match message {
                Message::Call(call) => calls.push(*call),
                Message::Report(report) => reports.push(report),
                Message::Announcement { intent, epoch } => self.dispatch(intent, epoch),
                Message::Command { intent, epoch } => self.send(intent, epoch),
                Message::Probe { intent, fence } => self.probe(intent, fence),
                Message::Wire { intent, venue, command } => self.arrive(intent, venue, &command),
                Message::FeedCheck { venue, forwarded } => self.check_feed(venue, forwarded),
                Message::LinkCheck { venue } => self.meet_journal(venue),
                Message::LinkRestored { venue } => self.restore_link(venue),
                Message::FeedReleased { venue } => self.exchanges[venue].withholds_feed = false,
                Message::ReportsMended { venue } => self.exchanges[venue].misreport = None,
                Message::Resume => self.resume(),
            }
        }
        self.intake(calls);
        self.reconcile(reports);
        if self.next_sweep().is_some_and(|at| at <= self.now) {
            self.sweep();
        }
        self.recover();
        (0..self.exchanges.len()).for_each(|venue| self.tend_link(venue));
    }

    pub fn fires(&mut self, fault: Fault) -> bool {
        self.odds.strikes(fault, &mut self.dice) && {
            *self.tally.faults.entry(fault).or_default() += 1;
            true
        }
    }

    /// The client's id or, for an intent that has none, the start of its ref.
    pub fn name(&self, key: IntentKey) -> String {
        let id = self.clients.id_of(key).map(|id| id.expose().to_owned());
        format!(
            "{}/{}",
            self.db.tenant(key.tenant).name,
            id.unwrap_or_else(|| format!("{:.6}", key.reference))
        )
    }

    fn introduce(&self) {
        tell!(self, "faults, in percent: {:?}", self.odds);
        for (venue, Exchange { engine, .. }) in self.db.venues.iter().zip(&self.exchanges) {
            let (name, query, fence) = (&venue.name, venue.can_query, venue.can_fence);
            let (dedup, void, fee) = (!engine.rules.no_dedup, !engine.rules.no_void, &engine.rules.fee_rate);
            tell!(self, "venue {name}: dedup {dedup}, query {query}, fence {fence}, void {void}, fee {fee}");
        }
        for tenant in &self.db.tenants {
            let markets = Vec::from_iter(tenant.markets.iter().map(|(name, market)| (name, &market.venue)));
            let (name, enforced, cap) = (&tenant.name, tenant.enforce_funds, tenant.max_unknown);
            tell!(self, "tenant {name}: funds enforced {enforced}, cap {cap}, markets {markets:?}");
        }
    }
}
