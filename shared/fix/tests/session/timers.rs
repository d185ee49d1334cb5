use std::time::Duration;

use chrono::TimeDelta;
use intent_ledger_fix::{Closed, Config, Numbers, Role};

use crate::peer::{Peer, config, order};

#[test]
fn a_heartbeat_is_sent_only_after_an_idle_interval() {
    let mut peer = Peer::logged_on();
    peer.waits(20);
    peer.session.send(order("a"), peer.now);
    peer.sends("1", 2, "112=ping|");
    peer.waits(29);
    assert_eq!(peer.hears(), ["35=D|34=2|11=a", "35=0|34=3|112=ping"]);
    peer.waits(1);
    assert_eq!(peer.hears(), ["35=0|34=4"]);
}

#[test]
fn a_silent_peer_gets_a_test_request_and_is_then_dropped() {
    let mut peer = Peer::logged_on();
    peer.waits(36);
    assert_eq!(peer.hears(), ["35=0|34=2", "35=1|34=3|112=TEST"]);
    peer.waits(29);
    peer.sends("0", 2, "");
    peer.waits(65);
    // Bytes that make no message are no sign of life.
    peer.sends_bytes(b"noise");
    assert!(peer.session.is_logged_on());
    peer.waits(1);
    assert_eq!(peer.closed(), Closed::HeartbeatTimeout);
}

#[test]
fn a_late_tick_still_gives_the_peer_time_to_answer() {
    let mut peer = Peer::logged_on();
    peer.session.tick(peer.now + TimeDelta::minutes(10));
    assert_eq!(peer.hears(), ["35=1|34=2|112=TEST"]);
    assert!(peer.session.is_logged_on());
}

#[test]
fn a_clock_that_steps_back_delays_no_heartbeat() {
    let mut peer = Peer::logged_on();
    peer.now -= TimeDelta::hours(1);
    peer.session.tick(peer.now);
    peer.waits(30);
    assert_eq!(peer.hears(), ["35=0|34=2"]);
}

#[test]
fn an_acceptor_uses_the_initiators_interval() {
    let mut peer = Peer::connect(config(Role::Acceptor), Numbers::default());
    peer.sends("A", 1, "98=0|108=10|");
    peer.waits(10);
    assert_eq!(peer.hears(), ["35=A|34=1|98=0|108=10", "35=0|34=2"]);
}

#[test]
fn an_interval_of_zero_turns_heartbeats_off() {
    let mut peer = Peer::logged_on_with(Config { heartbeat: Duration::ZERO, ..config(Role::Initiator) });
    peer.waits(1_000_000);
    peer.hears_nothing();
    assert!(peer.session.is_logged_on());
}

#[test]
fn a_logon_and_a_logout_must_be_answered_in_time() {
    for role in [Role::Initiator, Role::Acceptor] {
        let mut peer = Peer::connect(config(role), Numbers::default());
        peer.waits(10);
        assert_eq!(peer.closed(), Closed::LogonTimeout);
    }
    let mut peer = Peer::logged_on();
    peer.session.logout("", peer.now);
    peer.waits(5);
    assert_eq!(peer.closed(), Closed::LogoutTimeout);
}
