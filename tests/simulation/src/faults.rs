//! What can go wrong, and the count of what did.

use crate::Dice;
use domain::State;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum Fault {
    MessageLost,
    MessageRepeated,
    MessageDelayed,
    MessageReordered,
    TopicsWiped,
    /// A record comes again, long after it was made.
    RecordReplayed,
    /// Before its commit or, in an adapter, between the permit and the wire.
    WorkerCrashed,
    WorkerStalled,
    CommitReplyLost,
    CommandLost,
    CommandHeldBack,
    AnswerLost,
    FeedWithheld,
    /// A query denies an intent that the venue has.
    FalseNotFound,
    LinkDown,
    VenueClockSkewed,
    Halted,
    /// An operator cancels an order, a halt cancels those that it covers, or a dead man's switch fires.
    KillSwitch,
    DatabaseRestarted,
    /// An operator runs `recover`, although nothing was lost.
    RecoveryRun,
    /// A standby that has fallen behind is promoted.
    LossyFailover,
    /// An older copy starts on the same timeline, and nobody runs `recover`.
    BackupRestored,
    Overfill,
    TradeBusted,
    VenueOwnOrder,
    /// For a while, every record that the venue sends about a client's order is wrong in one way.
    RecordsMisreported,
    /// The venue cancels an order unasked, or rejects it after all.
    OrderClosedByVenue,
    OrderTrimmed,
    /// The venue starts again with an empty journal, which cancels its open orders and loses its unread feed.
    JournalLost,
    /// Operators attest what the venue's staff tell them, although the venue itself may yet answer.
    Attested,
}

/// The faults that one seed enables, each with its chance in percent.
#[derive(Debug)]
pub(crate) struct Odds(BTreeMap<Fault, usize>);

impl Odds {
    pub fn draw(among: &[Fault], dice: &mut Dice) -> Self {
        let share = dice.pick(&[15, 40, 70]);
        let mut odds =
            Self(among.iter().filter_map(|fault| Some((*fault, dice.maybe(share, &[3, 10, 30])?))).collect());
        // The checks take an attestation for the whole truth about an intent. It would not be if the ledger could lack
        // the intent, or if the venue could go back on a record.
        if dice.percent(50) && (odds.may_lose_journal() || odds.0.contains_key(&Fault::Attested)) {
            use Fault::*;
            odds.0.retain(|fault, _| {
                ![LossyFailover, BackupRestored, VenueOwnOrder, TradeBusted, RecordsMisreported]
                    .contains(fault)
            });
        } else {
            odds.0.retain(|fault, _| ![Fault::JournalLost, Fault::Attested].contains(fault));
        }
        odds
    }

    pub fn may_lose_journal(&self) -> bool {
        self.0.contains_key(&Fault::JournalLost)
    }

    pub fn none() -> Self {
        Self(BTreeMap::new())
    }

    pub fn may_lose_history(&self) -> bool {
        self.0.contains_key(&Fault::LossyFailover) || self.0.contains_key(&Fault::BackupRestored)
    }

    pub fn strikes(&self, fault: Fault, dice: &mut Dice) -> bool {
        self.0.get(&fault).is_some_and(|chance| dice.percent(*chance))
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub faults: BTreeMap<Fault, u64>,
    /// How many intents ended in each state.
    pub endings: HashMap<State, u64>,
    pub transactions: u64,
    pub arrivals: u64,
    pub fills: u64,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        other.faults.into_iter().for_each(|(fault, count)| *self.faults.entry(fault).or_default() += count);
        other.endings.into_iter().for_each(|(state, count)| *self.endings.entry(state).or_default() += count);
        self.transactions += other.transactions;
        self.arrivals += other.arrivals;
        self.fills += other.fills;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "\n{:>10}  faults fired", self.faults.values().sum::<u64>())?;
        for (fault, count) in &self.faults {
            writeln!(f, "{count:>10}    {fault:?}")?;
        }
        writeln!(f, "{:>10}  intents, which ended as", self.endings.values().sum::<u64>())?;
        for (state, count) in State::ALL.iter().filter_map(|state| self.endings.get_key_value(state)) {
            writeln!(f, "{count:>10}    {state}")?;
        }
        writeln!(f, "{:>10}  transactions", self.transactions)?;
        writeln!(f, "{:>10}  arrivals at a venue", self.arrivals)?;
        writeln!(f, "{:>10}  fills", self.fills)
    }
}
