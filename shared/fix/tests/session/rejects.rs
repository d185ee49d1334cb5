use intent_ledger_fix::{Closed, Config, Event, Fault, Role, Version};

use crate::peer::{Peer, config, frame};

#[test]
fn a_rejected_report_is_counted_and_handed_over_as_unreadable() {
    for (body, reason, cause) in [
        ("35=8|34=2|49=VENUE|52=NOW|56=LEDGER|58=|", 4, "Tag specified without a value (58)"),
        ("35=8|34=2|49=VENUE|56=LEDGER|", 1, "Required tag missing (52)"),
        ("35=8|34=2|49=VENUE|52=noon|56=LEDGER|", 6, "Incorrect data format for value (52)"),
        ("35=8|34=2|34=3|49=VENUE|52=NOW|56=LEDGER|", 13, "Tag appears more than once (34)"),
        ("35=8|55=X|34=2|49=VENUE|52=NOW|56=LEDGER|", 14, "Tag specified out of required order (34)"),
        ("35=8|oops|34=2|49=VENUE|52=NOW|56=LEDGER|", 0, "Invalid tag number"),
        ("35=8|34=2|49=VENUE|52=NOW|56=LEDGER|354=900|355=x|", 6, "Incorrect data format for value (355)"),
        ("35=?|34=2|49=VENUE|52=NOW|56=LEDGER|", 11, "Invalid MsgType"),
    ] {
        let mut peer = Peer::logged_on();
        peer.sends_body(&format!("{body}11=order|554=secret|"));
        let events = peer.session.take_events();
        let [Event::Unreadable { text, why }] = events.as_slice() else { panic!("{body}: {events:?}") };
        assert!(text.contains("|11=order|554=***|"), "{text}");
        assert_eq!((why.as_str(), peer.session.numbers().next_inbound), (cause, 3));
        let reject = peer.hears().concat();
        assert!(
            reject.starts_with("35=3|34=2|45=2|") && reject.ends_with(&format!("|373={reason}")),
            "{reject}"
        );
    }
}

#[test]
fn an_unreadable_report_keeps_its_place_behind_a_gap() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 3, "58=|");
    peer.sends("8", 4, "");
    assert!(peer.events().is_empty());
    peer.resends("8", 2, "");
    assert_eq!(peer.events(), ["2", "Unreadable(Tag specified without a value (58))", "4"]);
}

#[test]
fn a_user_defined_tag_may_be_in_the_header() {
    let mut peer = Peer::logged_on();
    peer.sends_body("35=8|9001=x|34=2|49=VENUE|52=NOW|56=LEDGER|");
    assert_eq!(peer.events(), ["2"]);
}

#[test]
fn a_flawed_request_is_rejected_and_not_obeyed() {
    for (msg_type, rest, tag) in
        [("2", "7=0|16=0|", 7), ("2", "7=2|16=1|", 16), ("2", "7=1|", 16), ("1", "", 112)]
    {
        let mut peer = Peer::logged_on();
        peer.sends(msg_type, 2, rest);
        let heard = peer.hears();
        assert!(heard.len() == 1 && heard[0].contains(&format!("|371={tag}|372={msg_type}|")), "{heard:?}");
        assert_eq!((peer.events().len(), peer.session.numbers().next_inbound), (0, 3));
    }
}

#[test]
fn a_reject_reverses_the_route_and_has_only_codes_that_the_version_knows() {
    let mut peer = Peer::logged_on_with(Config { version: Version::Fix42, ..config(Role::Initiator) });
    peer.sends("8", 2, "115=broker|129=desk|34=2|");
    assert_eq!(
        peer.hears(),
        ["35=3|34=2|116=desk|128=broker|45=2|58=Tag appears more than once|371=34|372=8"]
    );
}

#[test]
fn a_report_that_ends_the_session_is_not_counted() {
    for (version, body, fault) in [
        (Version::Fix44, "35=8|34=2|49=OTHER|52=20270115-08:00:00|56=LEDGER|", Fault::CompId),
        (Version::Fix44, "35=8|34=2|49=VENUE|52=20270115-08:02:01|56=LEDGER|", Fault::SendingTime),
        (Version::Fix44, "35=8|34=2|49=VENUE|52=20270115-07:57:59|56=LEDGER|", Fault::SendingTime),
        (Version::Fix44, "35=8|34=two|49=VENUE|52=20270115-08:00:00|56=LEDGER|", Fault::MsgSeqNum),
        (Version::Fix42, "35=8|34=2|49=VENUE|52=20270115-08:00:00|56=LEDGER|", Fault::BeginString),
    ] {
        let mut peer = Peer::logged_on();
        peer.sends_bytes(&[frame(version, body), peer.frame("8", 2, "")].concat());
        assert_eq!((peer.closed(), peer.session.numbers().next_inbound), (Closed::Fault(fault), 2));
        assert!(peer.hears().last().unwrap().starts_with("35=5|"));
    }
}

#[test]
fn a_duplicate_needs_a_plausible_orig_sending_time() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 1, "43=Y|");
    assert_eq!(peer.hears(), ["35=3|34=2|45=1|58=Required tag missing|371=122|372=8|373=1"]);
    peer.sends("8", 1, "43=Y|122=20270115-08:00:01|");
    assert_eq!(peer.closed(), Closed::Fault(Fault::OrigSendingTime));
}
