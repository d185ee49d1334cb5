use intent_ledger_fix::{Closed, Config, Role, tag};

use crate::peer::{Peer, config, numbers};

fn logged_out(text: &str) -> Closed {
    Closed::LoggedOut { text: text.into() }
}

fn refused_with(msg_type: &str, rest: &str) -> Closed {
    let logon_fields = vec![(tag::PASSWORD, "hunter2".into())];
    let mut peer = Peer::connect(Config { logon_fields, ..config(Role::Initiator) }, numbers(5, 2));
    peer.sends(msg_type, 40, rest);
    assert_eq!(peer.session.numbers(), numbers(5, 3));
    peer.closed()
}

#[test]
fn the_peers_logout_is_answered_and_counted() {
    let mut peer = Peer::logged_on();
    peer.sends("5", 2, "58=End of day|");
    assert_eq!(peer.hears(), ["35=5|34=2"]);
    assert_eq!((peer.closed(), peer.session.numbers()), (logged_out("End of day"), numbers(3, 3)));
}

#[test]
fn a_logout_behind_a_gap_leaves_the_gap_for_the_next_logon() {
    let mut peer = Peer::logged_on();
    peer.sends("8", 3, "");
    peer.sends("5", 4, "");
    assert_eq!((peer.closed(), peer.session.numbers().next_inbound), (logged_out(""), 2));
}

#[test]
fn reports_still_arrive_after_our_logout() {
    let mut peer = Peer::logged_on();
    peer.session.logout("Stopping", peer.now);
    peer.sends("8", 2, "");
    assert_eq!(peer.events(), ["2"]);
    peer.sends("5", 3, "");
    assert_eq!(peer.closed(), logged_out(""));
    assert_eq!(peer.hears(), ["35=5|34=2|58=Stopping"]);
}

#[test]
fn a_logout_can_say_that_our_number_is_too_low() {
    for (rest, expected) in [
        ("58=MsgSeqNum too low, expecting 17 but received 2|", Some(17)),
        ("58=Sequence number (2) is less than expected (17)|", Some(17)),
        ("58=MsgSeqNum(34) lower than expected. Received: 2, Expected: 17|", Some(17)),
        ("58=SEQNUM TOO LOW|", None),
        ("1409=9|789=17|", Some(17)),
    ] {
        assert_eq!(refused_with("5", rest), Closed::OutboundTooLow { expected }, "{rest}");
    }
    assert_eq!(refused_with("5", "58=HeartBtInt too low|"), logged_out("HeartBtInt too low"));
}

#[test]
fn a_refusal_is_reported_without_a_password_or_a_frame() {
    assert_eq!(refused_with("3", "58=Bad password hunter2\n!|"), logged_out("Bad password ***�!"));
    assert_eq!(refused_with("5", "58=Cannot parse 8=FIX.4.4^9=5^35=A|"), logged_out("Cannot parse"));
    assert_eq!(refused_with("5", &format!("58={}|", "é".repeat(5000))), logged_out(&"é".repeat(300)));
}
