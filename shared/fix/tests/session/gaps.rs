use intent_ledger_fix::{Closed, MAX_BACKLOG_BYTES};

use crate::peer::{Peer, numbers};

#[test]
fn messages_wait_behind_a_gap_and_come_once_in_order() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 4, "");
    peer.sends("3", 5, "45=1|");
    assert_eq!(peer.hears(), ["35=2|34=2|7=2|16=0"]);
    assert_eq!((peer.events().len(), peer.session.numbers()), (0, numbers(2, 3)));

    for number in 2..=5 {
        peer.resends("8", number, "");
    }
    assert_eq!(peer.events(), ["2", "3", "4", "5"]);
    assert!(!peer.session.has_gap());
    peer.waits(29);
    peer.hears_nothing();
}

#[test]
fn a_sequence_reset_skips_only_what_never_arrived() {
    for (number, mode) in [(2, "123=Y|"), (0, "")] {
        let mut peer = Peer::logged_on();
        peer.sends("8", 4, "");
        peer.sends("0", 6, "112=ready|");
        peer.resends("4", number, &format!("36=9|{mode}"));
        let answer = r#"TestRequestAnswered("ready")"#;
        assert_eq!(
            peer.events(),
            ["InboundSkipped(2..=3)", "4", "InboundSkipped(5..=5)", answer, "InboundSkipped(7..=8)"]
        );
        assert_eq!(peer.session.numbers().next_inbound, 9);
    }
}

#[test]
fn an_answer_to_a_test_request_waits_for_what_was_sent_before_it() {
    let mut peer = Peer::logged_on();
    peer.session.test_request("ready", peer.now);
    peer.sends("0", 3, "112=ready|");
    assert!(peer.events().is_empty());
    peer.resends("8", 2, "");
    assert_eq!(peer.events(), ["2", r#"TestRequestAnswered("ready")"#]);
}

#[test]
fn a_gap_fill_that_is_ahead_skips_nothing_before_it() {
    let mut peer = Peer::logged_on();
    peer.resends("4", 3, "36=6|123=Y|");
    assert_eq!(peer.session.numbers().next_inbound, 2);
    peer.resends("8", 2, "");
    assert_eq!(peer.events(), ["2", "InboundSkipped(3..=5)"]);
}

#[test]
fn a_sequence_reset_cannot_go_back_or_overflow() {
    for rest in ["36=1|", "36=2|123=Y|", "36=18446744073709551615|", "36=-5|123=Y|", "123=Y|"] {
        let mut peer = Peer::logged_on();
        peer.sends("4", 2, rest);
        assert!(peer.hears()[0].starts_with("35=3|34=2|45=2|"), "{rest}");
        assert_eq!((peer.events().len(), peer.session.numbers().next_inbound), (0, 2), "{rest}");
    }
}

#[test]
fn a_low_number_that_is_no_duplicate_ends_the_session() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 1, "");
    assert_eq!(peer.closed(), Closed::InboundTooLow { expected: 2, received: 1 });
}

#[test]
fn past_the_cap_messages_are_dropped_and_asked_for_again() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 3, "");
    let large = format!("58={}|", "x".repeat(500_000));
    for number in 4..=20 {
        peer.sends("8", number, &large);
        assert!(peer.session.buffered_bytes() <= MAX_BACKLOG_BYTES);
    }
    assert_eq!(peer.hears(), ["35=2|34=2|7=2|16=0"]);

    peer.resends("8", 2, "");
    let first_dropped = peer.session.numbers().next_inbound;
    assert!((5..20).contains(&first_dropped) && peer.session.has_gap());
    assert_eq!(peer.hears(), [format!("35=2|34=3|7={first_dropped}|16=0")]);
    for number in first_dropped..=20 {
        peer.resends("8", number, "");
    }
    assert_eq!(peer.events(), (2..=20).map(|number| number.to_string()).collect::<Vec<_>>());
    assert_eq!((peer.session.has_gap(), peer.session.buffered_bytes()), (false, 0));
}

#[test]
fn a_gap_that_stays_open_is_asked_for_three_times() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 3, "");
    peer.waits(29);
    assert_eq!(peer.hears(), ["35=2|34=2|7=2|16=0", "35=2|34=3|7=2|16=0", "35=2|34=4|7=2|16=0"]);
    peer.waits(1);
    assert_eq!(peer.closed(), Closed::ResendTimeout { expected: 2 });
}

#[test]
fn a_slow_resend_is_left_to_finish() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 10, "");
    for number in 2..10 {
        peer.waits(9);
        peer.resends("8", number, "");
    }
    assert_eq!(peer.hears().iter().filter(|message| message.starts_with("35=2|")).count(), 1);
    assert_eq!(peer.events().len(), 9);
}
