use intent_ledger_fix::{Closed, Fault, MAX_BODY_BYTES, Numbers, Role};

use crate::peer::{Peer, config};

#[test]
fn frames_and_noise_may_be_cut_anywhere() {
    let peer = Peer::logged_on();
    let mut garbled = peer.frame("8", 3, "58=lost|");
    garbled[30] ^= 1;
    let noise = b"\r\n8=F 8=FIX.4.4\x019=x\x01".to_vec();
    let stream = [peer.frame("8", 2, ""), garbled, noise, peer.frame("8", 3, "95=8|96=|10=000||")].concat();
    for size in 1..=stream.len() {
        let mut peer = Peer::logged_on();
        stream.chunks(size).for_each(|piece| peer.sends_bytes(piece));
        assert_eq!(peer.events(), ["2", "3"], "in pieces of {size}");
    }
}

#[test]
fn a_frame_with_any_byte_changed_is_not_counted_and_is_asked_for_again() {
    let sound = Peer::logged_on().frame("8", 2, "17=fill|");
    for position in 0..sound.len() {
        let mut peer = Peer::logged_on();
        let mut garbled = sound.clone();
        garbled[position] ^= 1;
        peer.sends_bytes(&garbled);
        peer.sends("0", 3, "");
        peer.sends("0", 4, "");
        assert_eq!(peer.hears(), ["35=2|34=2|7=2|16=0"], "byte {position}");
        assert_eq!((peer.events().len(), peer.session.numbers().next_inbound), (0, 2));
    }
}

#[test]
fn a_frame_quoted_inside_a_garbled_one_is_not_delivered() {
    let mut peer = Peer::logged_on();
    let quoted = String::from_utf8(peer.frame("8", 2, "")).unwrap();
    let mut outer = peer.frame("n", 2, &format!("212={}|213={quoted}|", quoted.len()));
    outer[20] ^= 1;
    peer.sends_bytes(&outer);
    assert!(peer.events().is_empty());
}

#[test]
fn the_largest_frame_is_read_and_a_larger_one_is_refused_on_sight() {
    let mut peer = Peer::logged_on();
    let header = "35=8|34=2|49=VENUE|52=20270115-08:00:00|56=LEDGER|58=";
    peer.sends_body(&format!("{header}{}|", "x".repeat(MAX_BODY_BYTES - header.len() - 1)));
    assert_eq!(peer.events(), ["2"]);

    peer.sends_bytes(format!("8=FIX.4.4\x019={}\x01", MAX_BODY_BYTES + 1).as_bytes());
    assert_eq!(peer.closed(), Closed::Fault(Fault::FrameTooLarge));
    assert_eq!(peer.session.numbers().next_inbound, 3);
}

#[test]
fn endless_input_ends_the_session_within_the_cap() {
    for (opening, repeated) in [
        ("", "\0"),
        ("", "8=FIX"),
        ("8=FIX.4.4\x019=", "9"),
        ("8=FIX.4.4\x019=20\x0135=8\x0158=", "x"),
        ("", "8=FIX.4.4\x019=1000000\x01"),
        ("", "8=FIX.4.4\x019=5\x0135=0\x0110=999\x01"),
    ] {
        let mut peer = Peer::logged_on();
        peer.sends_bytes(opening.as_bytes());
        let piece = repeated.repeat(10_000 / repeated.len());
        for _ in 0..2 * MAX_BODY_BYTES / piece.len() {
            peer.sends_bytes(piece.as_bytes());
            assert!(peer.session.buffered_bytes() <= MAX_BODY_BYTES);
        }
        assert_eq!(peer.closed(), Closed::Fault(Fault::Garbled), "{repeated}");
    }
}

#[test]
fn a_frame_has_ten_seconds_to_end() {
    let mut peer = Peer::logged_on();
    let stream: Vec<u8> = (2..=5).flat_map(|number| peer.frame("8", number, "")).collect();
    // Each piece ends one frame and begins the next.
    for piece in stream.chunks(stream.len() / 4 + 1) {
        peer.sends_bytes(piece);
        peer.waits(9);
    }
    assert_eq!(peer.events(), ["2", "3", "4", "5"]);

    peer.sends_bytes(b"8=FIX.4.4\x019=90000\x01");
    for number in 6..16 {
        peer.sends("8", number, "");
        peer.waits(1);
    }
    assert_eq!(
        (peer.closed(), peer.session.numbers().next_inbound),
        (Closed::Fault(Fault::FrameIncomplete), 6)
    );
}

#[test]
fn a_peer_that_speaks_another_protocol_is_dropped_at_once() {
    let mut peer = Peer::connect(config(Role::Initiator), Numbers::default());
    peer.sends_bytes(b"HTTP/1.1 400 Bad Request\r\n");
    assert_eq!(peer.closed(), Closed::Fault(Fault::Garbled));
}
