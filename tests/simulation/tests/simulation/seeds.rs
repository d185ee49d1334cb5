use domain::State;
use simulation::{Fault, Scenario, Tally};
use std::cell::RefCell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

fn story_of(scenario: Scenario, seed: u64) -> String {
    let story = RefCell::new(String::new());
    let listener = |line: &str| story.borrow_mut().extend([line, "\n"]);
    let scenario = Scenario { listener: Some(&listener), ..scenario };
    let ending = catch_unwind(AssertUnwindSafe(|| scenario.run(seed))).map_or("FAILED", |_| "passed");
    story.take() + ending
}

/// A run whose faults never fired proves nothing.
fn run(scenario: Scenario, seeds: Range<u64>) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let outcome = catch_unwind(AssertUnwindSafe(|| scenario.run(seed)));
        tally.add(outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{}", story_of(scenario, seed))));
    }
    for fault in scenario.faults {
        assert!(tally.faults.contains_key(fault), "{fault:?} never fired");
    }
    tally
}

#[test]
fn the_invariants_hold_under_every_fault_and_then_everything_settles() {
    let tally = run(Scenario::default(), 0..300);
    for state in State::ALL.iter().filter(|state| **state != State::Received) {
        assert!(tally.endings.contains_key(state), "no intent ended as {state}");
    }
}

#[test]
fn repeated_and_reordered_records_move_no_state_backwards_and_money_once() {
    use Fault::*;
    let faults = &[MessageRepeated, MessageReordered, MessageDelayed, RecordReplayed, Overfill, TradeBusted];
    let tally = run(Scenario { faults, turns: 100, listener: None }, 0..30);
    assert!(tally.fills > 100, "only {} fills", tally.fills);
}

#[test]
fn without_faults_nothing_is_in_doubt() {
    let tally = run(Scenario { faults: &[], ..Scenario::default() }, 0..30);
    for state in [State::Dispatching, State::Unknown, State::NotAcceptedFenced] {
        assert!(!tally.endings.contains_key(&state), "an intent ended as {state}");
    }
}

#[test]
fn a_seed_always_tells_the_same_story() {
    let story = |seed| story_of(Scenario::default(), seed);
    for seed in 0..15 {
        assert_eq!(story(seed), story(seed));
    }
    assert_ne!(story(0), story(1));
}
