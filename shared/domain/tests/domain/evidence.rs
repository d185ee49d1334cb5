//! What counts as evidence, and what a venue's journal has to do with it (invariants 4 and 12).

use crate::ledger::{Ledger, START, order};
use chrono::TimeDelta;
use intent_ledger_domain::State::*;
use intent_ledger_domain::report::{Call, FeedPosition, Outcome, RecentRecords, Report, ReportBatch};
use intent_ledger_domain::{IncidentKind, Signal, Source};
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

/// The order `o` was sent, and its answer is overdue.
fn in_doubt() -> Ledger {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.signal(ledger.key("o"), Signal::SendInDoubt { why: "timeout".into() });
    ledger
}

fn read(
    ledger: &Ledger,
    journal_id: &str,
    call: Call,
    outcome: Outcome,
    fields: Option<Value>,
) -> ReportBatch {
    let intent = ledger.key("o");
    let record = fields.map(|fields| to_raw_value(&ledger.record_of(intent, fields)).unwrap());
    let report = Report::Answer {
        venue: "north".into(),
        journal_id: journal_id.into(),
        intent,
        call,
        outcome,
        record,
    };
    ReportBatch::read([&report], &ledger.db(), &mut RecentRecords::default())
}

#[test]
fn only_a_readable_record_of_this_intent_or_a_fence_from_its_journal_ends_the_doubt() {
    let right = || Some(json!({}));
    for (journal_id, call, outcome, record, state) in [
        ("first", Call::Command, Outcome::Accepted, right(), VenueConfirmedLive),
        ("first", Call::Command, Outcome::Duplicate, right(), VenueConfirmedLive),
        ("first", Call::Fence, Outcome::Found, right(), VenueConfirmedLive),
        ("second", Call::Query, Outcome::Found, right(), VenueConfirmedLive),
        ("first", Call::Fence, Outcome::Fenced, None, NotAcceptedFenced),
        ("second", Call::Fence, Outcome::Fenced, None, Unknown),
        ("never met", Call::Fence, Outcome::Fenced, None, Unknown),
        ("first", Call::Query, Outcome::NotFound, None, Unknown),
        ("first", Call::Fence, Outcome::NotFound, None, Unknown),
        ("first", Call::Command, Outcome::Void, None, Unknown),
        ("first", Call::Command, Outcome::Accepted, None, Unknown),
        ("first", Call::Query, Outcome::Found, Some(json!({"status": "pending"})), Unknown),
        ("first", Call::Query, Outcome::Found, Some(json!({"ref": "ab".repeat(16)})), Unknown),
        ("first", Call::Query, Outcome::Found, Some(json!({"tenant": "globex"})), Unknown),
    ] {
        let mut ledger = in_doubt();
        ledger.venue.journal_ids.push("second".into());
        for (key, signal) in read(&ledger, journal_id, call, outcome, record.clone()).signals {
            ledger.signal(key, signal);
        }
        assert_eq!(ledger.intent("o").state, state, "{journal_id} {call} {outcome} {record:?}");
    }
}

#[test]
fn a_lost_tenant_or_market_or_a_garbled_record_counts_as_lost_history_during_a_resync() {
    for has_restarted in [false, true] {
        let mut ledger = in_doubt();
        ledger.boot += TimeDelta::seconds(has_restarted.into());
        let of_lost_tenant =
            read(&ledger, "first", Call::Query, Outcome::Found, Some(json!({"tenant": "globex"})));
        assert_eq!(of_lost_tenant.history_lost, has_restarted);

        let (venue, journal_id, position) = ("north".into(), "first".into(), FeedPosition::default());
        let records = vec![to_raw_value(&json!({"garbled": true})).unwrap()];
        let page = Report::Feed { venue, journal_id, from: position, to: position, records };
        assert_eq!(
            ReportBatch::read([&page], &ledger.db(), &mut RecentRecords::default()).history_lost,
            has_restarted
        );

        let record = ledger.record_of(ledger.key("o"), json!({}));
        ledger.intents.clear();
        ledger.tenant.markets = Default::default();
        ledger.receive(&record, Source::Feed);
        assert_eq!(ledger.intact, !has_restarted);
    }
}

#[test]
fn when_a_venue_is_in_sync_and_can_be_sent_to() {
    type Event = fn(&mut Ledger);
    let cases: [(Event, bool, bool); 6] = [
        (|_| {}, true, true),
        (|ledger| ledger.venue.can_void = true, true, false),
        (|ledger| ledger.venue.journal = None, true, false),
        (|ledger| ledger.boot += TimeDelta::seconds(1), false, false),
        (|ledger| ledger.intact = false, false, false),
        (|ledger| ledger.venue.begin_replay(), false, false),
    ];
    for (number, (event, is_in_sync, can_send)) in cases.into_iter().enumerate() {
        let mut ledger = Ledger::new();
        event(&mut ledger);
        let (venue, db) = (&ledger.venue, ledger.db());
        assert_eq!((venue.is_in_sync(&db), venue.can_send(&db)), (is_in_sync, can_send), "case {number}");
    }
}

#[test]
fn a_new_journal_halts_the_venue_and_voids_a_resync_that_was_under_way() {
    let db = Ledger::new().db();
    let mut venue = Ledger::new().venue;
    let round = venue.sync_round;
    assert_eq!(venue.meet_journal("first"), None);
    assert_eq!(venue.meet_journal("second").unwrap().kind, IncidentKind::JournalChanged);
    assert_eq!((venue.halted, venue.journal), (true, Some(2)));

    assert!(!venue.keep_generation("stale", round));
    venue.finish_sync(round, START, &db);
    assert!(!venue.is_in_sync(&db));
    venue.finish_sync(venue.sync_round, START, &db);
    assert!(venue.is_in_sync(&db));
}
