//! Everything that the venue knows. Only journaled inputs change the engine, so replay rebuilds it.

use crate::Settings;
use crate::engine::{Engine, Intervention, Member, Rules};
use crate::received::Received;
use crate::tally::Tally;
use crate::throttle::Throttle;
use chrono::{SubsecRound, TimeDelta, Utc};
use domain::{Decimal, Reason, Record, Ref, Timestamp};
use protocol::faults::Faults;
use protocol::venue::Answer;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde::{Deserialize, Serialize};
use std::sync::mpsc;

/// A line of the journal.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Begin { journal_id: String },
    Configure { house: bool, fee_rate: Decimal, fee_asset: Option<String>, faults: Faults },
    Commands { member: Member, at: Timestamp, commands: Vec<Received> },
    Fence { member: Member, intents: Vec<(String, Ref)> },
    NewGeneration { member: Member },
    Intervene { member: Member, at: Timestamp, intervention: Intervention },
    Expire { at: Timestamp },
}

/// What an input gave. Each kind of input fills in its own part.
#[derive(Default)]
struct Output {
    answers: Vec<Answer>,
    generation: String,
    intervened: Option<Result<Option<Record>, Reason>>,
}

pub struct State {
    engine: Engine,
    /// `omit_records` runs down in the engine, and the other counts here.
    pub faults: Faults,
    pub dice: StdRng,
    pub held: Vec<(Member, Received)>,
    pub tally: Tally,
    pub throttle: Throttle,
    journal: mpsc::Sender<Vec<u8>>,
    journaled: u64,
}

impl State {
    pub fn new(settings: &Settings, journal: mpsc::Sender<Vec<u8>>) -> Self {
        Self {
            engine: Engine::default(),
            faults: Faults::default(),
            dice: StdRng::seed_from_u64(0),
            held: Vec::new(),
            tally: Tally::new(settings.control),
            throttle: Throttle::default(),
            journal,
            journaled: 0,
        }
    }

    pub fn replay(&mut self, input: Input) {
        self.apply(input);
    }

    /// Follows the replay. The settings may differ from those of the last run.
    pub fn start(&mut self, settings: &Settings) {
        if self.engine.journal_id().is_empty() {
            self.enter(Input::Begin { journal_id: format!("{:016x}", rand::random::<u64>()) });
        }
        let faults = if settings.control { self.faults.lasting() } else { Faults::default() };
        let Settings { house, fee_rate, fee_asset, .. } = settings.clone();
        self.enter(Input::Configure { house, fee_rate, fee_asset: Some(fee_asset), faults });
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// How many inputs this process has handed to the journal.
    pub fn journaled(&self) -> u64 {
        self.journaled
    }

    pub fn faults_in_force(&self) -> Faults {
        Faults { omit_records: self.engine.rules.omit_records, ..self.faults.clone() }
    }

    pub fn set_faults(&mut self, faults: Faults) {
        let Rules { house, fee_rate, fee_asset, .. } = self.engine.rules.clone();
        self.enter(Input::Configure { house, fee_rate, fee_asset, faults });
    }

    pub fn commands(&mut self, member: Member, commands: Vec<Received>) -> Vec<Answer> {
        self.enter(Input::Commands { member, at: self.now(), commands }).answers
    }

    pub fn fence(&mut self, member: Member, intents: Vec<(String, Ref)>) -> Vec<Answer> {
        self.enter(Input::Fence { member, intents }).answers
    }

    pub fn new_generation(&mut self, member: Member) -> String {
        self.enter(Input::NewGeneration { member }).generation
    }

    pub fn intervene(
        &mut self,
        member: Member,
        intervention: Intervention,
    ) -> Result<Option<Record>, Reason> {
        self.enter(Input::Intervene { member, at: self.now(), intervention }).intervened.unwrap_or(Ok(None))
    }

    pub fn expire_orders(&mut self) {
        let at = self.now();
        if self.engine.next_expiry().is_some_and(|expiry| expiry <= at) {
            self.enter(Input::Expire { at });
        }
    }

    /// To the microsecond, which is all that a reader's database may keep.
    fn now(&self) -> Timestamp {
        Utc::now().trunc_subsecs(6) + TimeDelta::milliseconds(self.faults.clock_skew_ms.into())
    }

    fn enter(&mut self, input: Input) -> Output {
        // If the writer has failed, the count below never becomes durable and nobody is answered.
        let _ = self.journal.send(serde_json::to_vec(&input).expect("an input is valid JSON"));
        self.journaled += 1;
        self.apply(input)
    }

    fn apply(&mut self, input: Input) -> Output {
        let mut output = Output::default();
        match input {
            Input::Begin { journal_id } => self.engine = Engine::new(journal_id, Rules::default()),
            Input::Configure { house, fee_rate, fee_asset, faults } => {
                self.configure(house, fee_rate, fee_asset, faults)
            }
            Input::Commands { member, at, commands } => {
                for Received { command, unreadable } in commands {
                    let answer = match unreadable {
                        None => self.engine.command(member, &command, at),
                        Some(why) => self.engine.unreadable(member, &command, &why, at),
                    };
                    self.tally.answered(&answer);
                    output.answers.push(answer);
                }
            }
            Input::Fence { member, intents } => {
                let fence =
                    |(tenant, reference): (String, Ref)| self.engine.fence(member, &tenant, reference);
                output.answers = intents.into_iter().map(fence).collect();
            }
            Input::Expire { at } => self.engine.expire_orders(at),
            Input::NewGeneration { member } => output.generation = self.engine.new_generation(member),
            Input::Intervene { member, at, intervention } => {
                output.intervened = Some(self.engine.intervene(member, &intervention, at));
            }
        }
        output
    }

    fn configure(&mut self, house: bool, fee_rate: Decimal, fee_asset: Option<String>, faults: Faults) {
        self.engine.rules = Rules {
            house,
            fee_rate,
            fee_asset,
            ignore_features: faults.ignore_features,
            no_dedup: faults.no_dedup,
            no_fence: faults.no_fence,
            no_void: faults.no_void,
            ignore_fences: faults.ignore_fences,
            ignore_expected_version: faults.ignore_expected_version,
            omit_records: faults.omit_records,
            misreport: faults.misreport,
            omit_unchanged_fees: faults.omit_unchanged_fees,
            respell_feed: faults.respell_feed,
        };
        if faults.seed != self.faults.seed {
            self.dice = StdRng::seed_from_u64(faults.seed);
        }
        self.faults = faults;
    }
}
