use std::time::Duration;

use intent_ledger_fix::{Closed, Config, Event, Fault, Numbers, Role, Session, Version, tag};

use crate::peer::{Peer, config, frame, messages_in, numbers, start};

const LOGON: &str = "98=0|108=30|";
const RESET: &str = "98=0|108=30|141=Y|";

/// Its Logon has been taken.
fn initiator(numbers: Numbers) -> Peer {
    let mut peer = Peer::connect(config(Role::Initiator), numbers);
    peer.session.take_output();
    peer
}

#[test]
fn the_two_roles_log_on_to_each_other_in_every_version() {
    for version in Version::ALL {
        let mut ours = Session::new(Config::new(Role::Initiator, version, "A", "B"), numbers(7, 3), start());
        let mut theirs = Session::new(Config::new(Role::Acceptor, version, "B", "A"), numbers(3, 7), start());
        assert!(theirs.take_output().is_empty());
        theirs.receive(&ours.take_output(), start());
        ours.receive(&theirs.take_output(), start());
        assert_eq!([ours.take_events(), theirs.take_events()], [[Event::LoggedOn], [Event::LoggedOn]]);
        assert_eq!([ours.numbers(), theirs.numbers()], [numbers(8, 4), numbers(4, 8)]);
    }
}

#[test]
fn the_logon_carries_the_configured_fields() {
    let mut config = Config::new(Role::Initiator, Version::Fix50Sp2, "LEDGER", "VENUE");
    config.heartbeat = Duration::from_millis(1500);
    config.header_fields = vec![(50, "desk".into()), (34, "99".into())];
    config.logon_fields = vec![(554, "secret".into()), (96, "signed".into()), (141, "Y".into())];
    let output = Peer::connect(config, numbers(1, 4)).session.take_output();
    let body = "35=A|34=4|49=LEDGER|52=20270115-08:00:00.000|56=VENUE|50=desk|\
                98=0|108=2|1137=9|554=secret|95=6|96=signed|";
    assert_eq!(output, frame(Version::Fix50Sp2, body));
}

#[test]
fn a_logon_that_is_ahead_opens_a_gap() {
    let mut peer = initiator(numbers(5, 9));
    peer.sends("A", 7, LOGON);
    assert_eq!(peer.hears(), ["35=2|34=10|7=5|16=0"]);
    assert!(peer.session.is_logged_on() && peer.session.has_gap());

    peer.resends("8", 5, "");
    peer.resends("8", 6, "");
    assert_eq!(peer.events(), ["LoggedOn", "5", "6"]);
    assert_eq!((peer.session.numbers(), peer.session.has_gap()), (numbers(8, 11), false));
}

#[test]
fn a_logon_that_is_behind_is_refused() {
    let mut peer = initiator(numbers(5, 9));
    peer.sends("A", 1, LOGON);
    assert_eq!(peer.closed(), Closed::InboundTooLow { expected: 5, received: 1 });
    assert_eq!(peer.hears(), ["35=5|34=10|58=MsgSeqNum too low, expecting 5 but received 1"]);
}

#[test]
fn next_expected_msg_seq_num_gets_a_gap_fill_or_shows_that_we_are_behind() {
    let answered = |expected: u64| {
        let mut peer = initiator(numbers(5, 9));
        peer.sends("A", 5, &format!("{LOGON}789={expected}|"));
        peer
    };
    answered(10).hears_nothing();
    assert_eq!(answered(6).hears(), ["35=4|34=6|43=Y|36=10|123=Y"]);
    assert_eq!(answered(11).closed(), Closed::OutboundTooLow { expected: Some(11) });
}

#[test]
fn an_initiator_resets_when_told_to() {
    let mut peer = Peer::connect(Config { reset_on_logon: true, ..config(Role::Initiator) }, numbers(5, 9));
    assert_eq!(peer.hears(), ["35=A|34=1|98=0|108=30|141=Y"]);
    peer.sends("A", 1, RESET);
    assert_eq!(peer.events(), ["Reset", "LoggedOn"]);
    assert_eq!(peer.session.numbers(), numbers(2, 2));

    peer.sends("A", 1, RESET);
    assert_eq!(peer.closed(), Closed::ResetRefused);
}

#[test]
fn an_initiator_refuses_a_reset_that_it_did_not_ask_for_unless_it_is_new() {
    let mut peer = initiator(numbers(5, 9));
    peer.sends("A", 1, RESET);
    assert_eq!((peer.closed(), peer.session.numbers()), (Closed::ResetRefused, numbers(5, 11)));

    let mut peer = initiator(Numbers::default());
    peer.sends("A", 1, RESET);
    assert_eq!(peer.events(), ["LoggedOn"]);
}

#[test]
fn an_acceptor_resets_when_asked_and_forgets_its_gap() {
    let mut peer = Peer::logged_on_with(config(Role::Acceptor));
    peer.sends("8", 3, "");
    peer.session.take_output();
    peer.sends("A", 1, RESET);
    peer.sends("8", 2, "");
    assert_eq!(peer.hears(), ["35=A|34=1|98=0|108=30|141=Y"]);
    assert_eq!(peer.events(), ["Reset", "2"]);
}

#[test]
fn a_first_message_that_fails_a_check_changes_nothing_and_gets_no_answer() {
    for (header, fault) in [
        ("35=A|34=1|49=OTHER|52=NOW|56=LEDGER|", Fault::CompId),
        ("35=A|34=1|49=VENUE|52=NOW|56=OTHER|", Fault::CompId),
        ("35=A|34=1|52=NOW|56=LEDGER|", Fault::InvalidLogon),
        ("35=A|34=1|49=|52=NOW|56=LEDGER|", Fault::InvalidLogon),
        ("35=A|34=1|49=VENUE|49=OTHER|52=NOW|56=LEDGER|", Fault::InvalidLogon),
        ("35=A|34=2|49=VENUE|52=NOW|56=LEDGER|", Fault::InvalidLogon),
        ("35=A|34=1|49=VENUE|52=20010101-00:00:00|56=LEDGER|", Fault::SendingTime),
        ("35=A|49=VENUE|52=NOW|56=LEDGER|", Fault::MsgSeqNum),
        ("35=4|34=5|49=VENUE|52=NOW|56=LEDGER|36=50|", Fault::NotLogon),
        ("35=5|34=5|49=VENUE|52=NOW|56=LEDGER|", Fault::NotLogon),
    ] {
        let mut peer =
            Peer::connect(Config { reset_on_logon: true, ..config(Role::Acceptor) }, numbers(5, 9));
        peer.sends_body(&format!("{header}{RESET}"));
        assert_eq!(
            (peer.closed(), peer.session.numbers()),
            (Closed::Fault(fault), numbers(5, 9)),
            "{header}"
        );
        peer.hears_nothing();
    }
}

#[test]
fn a_fixt_acceptor_needs_the_application_version() {
    let config = Config { version: Version::Fix50Sp2, ..config(Role::Acceptor) };
    let mut peer = Peer::connect(config.clone(), Numbers::default());
    peer.sends("A", 1, LOGON);
    assert_eq!(peer.closed(), Closed::Fault(Fault::InvalidLogon));

    let mut peer = Peer::connect(config, Numbers::default());
    peer.sends("A", 1, &format!("{LOGON}1137=9|"));
    assert_eq!(messages_in(&peer.session.take_output())[0].get(tag::DEFAULT_APPL_VER_ID), Some("9"));
}

#[test]
fn a_second_logon_ends_the_session() {
    let mut peer = Peer::logged_on();
    peer.sends("A", 2, LOGON);
    assert_eq!(peer.closed(), Closed::Fault(Fault::SecondLogon));
}
