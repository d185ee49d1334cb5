//! The Rust SDK's retries, and what it makes of their ends.

use crate::world::{World, decimal};
use client::{Client, Doubt, Error, Outcome, ProblemCode, Request, Side, State};
use rig::{Port, Proxy, Service};
use std::time::{Duration, Instant};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

fn bid(price: &str) -> Request {
    Request::limit("demo", "BTC-USD", Side::Buy, decimal("0.5"), decimal(price))
}

/// The URL of a proxy before the intake, which loses the reply to this request.
async fn losing_reply_to(request: &Request, world: &World) -> (Proxy, String) {
    let proxy = Proxy::before(world.acme.api.url.trim_start_matches("http://")).await.unwrap();
    proxy.lose_reply_to(request.id());
    let url = format!("http://{}", proxy.address());
    (proxy, url)
}

#[tokio::test]
async fn a_lost_reply_is_retried_under_the_same_id_at_the_next_intake() {
    let world = World::start().await;
    let (order, nobody) = (bid("60000"), Port::reserve().unwrap());
    let (proxy, lossy) = losing_reply_to(&order, &world).await;
    let client = Client::with_urls([nobody.url(), lossy, world.acme.api.url.clone()], &world.acme.api.secret);

    let reply = client.unwrap().waiting(Duration::from_secs(60)).submit(&order).await;

    assert_eq!((reply.status, reply.replayed, proxy.lost_replies()), (Some(200), true, 1));
    assert!(matches!(reply.outcome, Outcome::Confirmed(_)), "{reply:?}");
    assert_eq!(world.venue.control.orders().await.unwrap().len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn a_refusal_after_a_lost_reply_is_no_verdict() {
    let world = World::start().await;
    let (order, key) = (bid("60000"), &world.acme.api.secret);
    let (_proxy, lossy) = losing_reply_to(&order, &world).await;
    let refuses_everything = world.ledger.replica(Service::Relay, 0).ops_url();

    let first_try = Client::new(&refuses_everything, key).unwrap().submit(&order).await;
    assert!(matches!(first_try.outcome, Outcome::BadRequest(_)), "{first_try:?}");
    let retry = Client::with_urls([lossy, refuses_everything], key).unwrap().submit(&order).await;
    assert_eq!(retry.status, Some(404));
    assert!(matches!(retry.outcome, Outcome::NoVerdict(Doubt::Unanswered(_))), "{retry:?}");

    let client = Client::new(&world.acme.api.url, key).unwrap();
    let verdict = client.verdict(order.id(), Duration::from_secs(60)).await;
    assert_eq!(verdict.intent().unwrap().state, State::VenueConfirmedLive);
}

#[tokio::test]
async fn a_batch_has_an_outcome_for_each_request() {
    let world = World::start().await;
    let client = Client::new(&world.acme.api.url, &world.acme.api.secret).unwrap();
    let good = bid("60000");
    let batch = [good.clone(), bid("0.001"), good.clone().price(decimal("1")), bid("1").with_id("a b"), good];

    let replies = client.submit_batch(&batch).await;

    let statuses: Vec<_> = replies.iter().map(|reply| reply.status.unwrap()).collect();
    assert_eq!(statuses, [202, 422, 409, 400, 200]);
    assert!(matches!(replies[0].outcome, Outcome::NoVerdict(Doubt::Recorded(_))));
    assert!(matches!(replies[1].outcome, Outcome::Rejected(_)));
    assert_eq!(replies[2].outcome.error().unwrap().code(), Some(ProblemCode::PayloadConflict));
    assert!(matches!(client.abandon("..").await.outcome, Outcome::BadRequest(Error::Invalid(_))));
}

#[tokio::test]
async fn retry_after_is_honoured_and_a_redirect_is_not_followed() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = Client::new(&format!("http://{}", listener.local_addr().unwrap()), "key").unwrap();
    let answer = async |head: &str| {
        let (mut socket, _) = listener.accept().await.unwrap();
        while socket.read_u8().await.unwrap() != b'}' {}
        let at = Instant::now();
        let reply = format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
        socket.write_all(reply.as_bytes()).await.unwrap();
        at
    };
    let server = async {
        let refused_at = answer("429 Slow down\r\nretry-after: 1").await;
        answer("307 Elsewhere\r\nlocation: /elsewhere").await - refused_at
    };

    let order = bid("1");
    let (reply, pause) = tokio::join!(client.submit(&order), server);

    assert!(pause >= Duration::from_secs(1));
    assert!(
        matches!(reply.outcome, Outcome::NoVerdict(Doubt::Unanswered(Error::Unexpected(307)))),
        "{reply:?}"
    );
}
