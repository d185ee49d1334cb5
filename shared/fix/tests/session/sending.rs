use intent_ledger_fix::{Closed, Config, Message, Role, tag};

use crate::peer::{Peer, config, numbers, order};

/// They have the numbers 2 to 5.
fn after_four_orders() -> Peer {
    let mut peer = Peer::logged_on();
    for (number, id) in (2..).zip(["a", "b", "c", "d"]) {
        assert_eq!(peer.session.send(order(id), peer.now), number);
        assert_eq!(peer.hears(), [format!("35=D|34={number}|11={id}")]);
    }
    peer
}

#[test]
fn a_resend_request_gets_one_gap_fill_and_no_order() {
    for (begin, asked_end, end) in [(2, 0, 5), (3, 4, 4), (5, 5, 5), (1, 999_999, 5)] {
        let mut peer = after_four_orders();
        peer.sends("2", 2, &format!("7={begin}|16={asked_end}|"));
        assert_eq!(peer.hears(), [format!("35=4|34={begin}|43=Y|36={}|123=Y", end + 1)]);
        assert_eq!(peer.events(), [format!("GapFillSent({begin}..={end})")]);
        assert_eq!(peer.session.numbers(), numbers(3, 6));
    }
}

#[test]
fn a_resend_request_behind_a_gap_is_answered_at_once_and_only_once() {
    let mut peer = after_four_orders();
    peer.sends("2", 3, "7=4|16=0|");
    assert_eq!(peer.hears(), ["35=4|34=4|43=Y|36=6|123=Y", "35=2|34=6|7=2|16=0"]);
    peer.resends("8", 2, "");
    peer.hears_nothing();
    assert_eq!(peer.session.numbers(), numbers(4, 7));
}

#[test]
fn a_request_for_numbers_never_sent_shows_that_ours_is_too_low() {
    let mut peer = after_four_orders();
    peer.sends("2", 2, "7=6|16=0|");
    assert_eq!(peer.closed(), Closed::OutboundTooLow { expected: Some(6) });
}

#[test]
fn an_order_outside_the_logon_uses_its_number_and_is_never_written() {
    let mut peer = Peer::connect(config(Role::Initiator), numbers(1, 1));
    assert_eq!(peer.session.send(order("early"), peer.now), 2);
    peer.sends("A", 1, "98=0|108=30|");
    peer.session.logout("", peer.now);
    assert_eq!(peer.session.send(order("late"), peer.now), 4);
    assert_eq!(peer.hears(), ["35=A|34=1|98=0|108=30", "35=5|34=3"]);
    assert_eq!(peer.session.numbers().next_outbound, 5);
}

#[test]
fn no_value_can_add_a_field() {
    let header_fields = vec![(tag::SENDER_SUB_ID, "desk\x0143=Y".into())];
    let mut peer = Peer::logged_on_with(Config { header_fields, ..config(Role::Initiator) });
    peer.session.send(order("a\x0138=9").with(354, 1).with(355, "b\x0144=1"), peer.now);
    peer.session.test_request("c\x017=1", peer.now);
    assert_eq!(
        peer.hears(),
        ["35=D|34=2|50=desk?43=Y|11=a?38=9|354=6|355=b?44=1", "35=1|34=3|50=desk?43=Y|112=c?7=1"]
    );
}

#[test]
fn the_session_owns_the_header() {
    let header_fields = vec![(50, "desk".into()), (57, "spot".into())];
    let mut peer = Peer::logged_on_with(Config { header_fields, ..config(Role::Initiator) });
    let message = Message::new("D").with(448, "x").with(448, "y").with(34, 99).with(35, "F").with(57, "perp");
    peer.session.send(message, peer.now);
    assert_eq!(peer.hears(), ["35=D|34=2|50=desk|57=perp|448=x|448=y"]);
}
