//! Logons, sequence numbers, secrets and bad input.

use super::{USUAL, order, start_engine, venue_tables};
use crate::connections::Certificates;
use crate::console::{Visitor, fits_a_phone, signed_in_browser};
use crate::world::{TenantFile, World, until};
use domain::{IncidentKind, State};
use rig::Service;
use serde_json::json;
use std::process::Command;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

const PASSWORD: &str = "secretofthevenue";

#[tokio::test]
async fn a_session_has_tls_and_a_password_and_operators_mend_its_numbers() {
    let dir = rig::ScratchDir::new("fix-tls").unwrap();
    let files = Certificates::make_in(dir.path());
    let export = "pkcs12 -export -in host.pem -inkey host.key -out host.p12 -passout pass:changeit";
    assert!(
        Command::new("openssl").args(export.split(' ')).current_dir(dir.path()).status().unwrap().success()
    );
    let env = [
        ("SSL_CERT_FILE", files.path("ca.pem")),
        ("FIX_PASSWORD", PASSWORD.into()),
        ("RUST_LOG", "debug".into()),
    ];
    let world = World::with(|setup| setup.env.extend(env)).await;
    let options = [
        "--keystore",
        &files.path("host.p12"),
        "--keystore-password",
        "changeit",
        "--username",
        "us",
        "--password",
        PASSWORD,
    ];
    let engine = start_engine(dir.path(), "4.4", &options).await;
    let lines = format!(
        "token_env = 'FIX_PASSWORD'\nfix = {{ {USUAL}, username = 'us', account = 'A-{{account}}', cl_ord_id = 'short', \
         header_tags = {{ 115 = 'DESK' }}, order_tags = {{ 100 = 'XOFF' }} }}"
    );
    world.add_venues(venue_tables("engine", &engine.url().replace("fix:", "fixs:"), &lines)).await;
    let client = world.acme.for_account("private-name");
    world.fund(&client, "USD", "100").await;
    let resting = client.rest(order("2", "20")).await;
    let sent = engine.received().await.into_iter().find(|message| message.contains("|35=D|")).unwrap();
    assert!(
        ["|1=A-private-name|", "|115=DESK|", "|100=XOFF|"].iter().all(|field| sent.contains(field)),
        "{sent}"
    );
    let id = sent.split("|11=").nth(1).unwrap().split('|').next().unwrap();
    assert_eq!(id.len(), 20);

    // The venue loses its numbers, and with them the report of a trade.
    engine.post(&format!("/orders/{id}/fill"), json!({"quantity": "2", "price": "20", "silent": true})).await;
    engine.post("/reset", json!({})).await;
    world.session(|session| session["state"] == "stopped").await;
    world.incident(IncidentKind::SequenceMismatch).await;
    assert_eq!(world.metric("ledger_fix_session_state", &[("state", "stopped")]).await, 1.0);
    world.operator.post("/v1/venues/engine/session", json!({"reason": "Nothing."})).await.expect(400);
    let visitor = Visitor::sign_in(&world.operator.url, &world.operator.secret).await;
    assert!(visitor.get("/sessions").await.expect(200).text.contains("too low"));
    fits_a_phone(&signed_in_browser(&world, "/sessions").await, "fix-session").await;
    visitor
        .post("/sessions", &[("act", "reset_session"), ("venue", "engine"), ("reason", "Agreed with them.")])
        .await
        .expect(303);
    world.session(|session| session["state"] == "logged_on").await;
    resting.reaches(State::VenueConfirmedFilled).await;
    assert!(world.operator.get("/v1/actions").await.text.contains("set_numbers"));

    world
        .operator
        .post("/v1/tenants/acme/erasures", json!({"account": "private-name", "reason": "Asked."}))
        .await
        .expect(200);
    let traces = "SELECT (SELECT count(*) FROM fix_request r WHERE r::text LIKE '%private-name%') + count(*) FROM fix_feed";
    until("the name is gone", async || world.count(traces).await == 0).await;
    for log in world.ledger.replicas().iter().map(|replica| replica.log()) {
        assert!([PASSWORD, "private-name", "35=", "\u{1}"].iter().all(|secret| !log.contains(secret)));
    }

    let closed = chrono::Utc::now() + chrono::TimeDelta::hours(2);
    let schedule = format!(
        ", schedule = {{ start = '{}', end = '{}' }}, username",
        closed.format("%H:00"),
        closed.format("%H:30")
    );
    let lines = lines.replace(", username", &schedule);
    world.add_venues(venue_tables("engine", &engine.url().replace("fix:", "fixs:"), &lines)).await;
    world.session(|session| session["state"] == "outside_hours").await;
}

#[tokio::test]
async fn a_peer_that_sends_rubbish_is_dropped_and_costs_no_order() {
    let (world, listener) = (World::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("fix://{}", listener.local_addr().unwrap());
    world.add_venues(venue_tables("engine", &url, &format!("fix = {{ {USUAL} }}"))).await;
    let waiting = world.acme.place(order("1", "20")).await;

    for start in
        ["HTTP/1.1 400 Bad Request\r\n", "8=FIX.4.4\u{1}9=999999999\u{1}35=A\u{1}", "8=FIX.4.4\u{1}9="]
    {
        let (mut stream, _) = listener.accept().await.unwrap();
        let mut logon = [0; 20];
        stream.read_exact(&mut logon).await.unwrap();
        let (mut bytes, mut written) = (start.as_bytes().to_vec(), 0);
        while stream.write_all(&bytes).await.is_ok() {
            (written, bytes) = (written + bytes.len(), vec![b'1'; 64 << 10]);
            assert!(written < 64 << 20, "the ledger keeps reading after {start:?}");
        }
    }

    assert!(world.ledger.replica(Service::VenueAdapter, 0).pid().is_some());
    assert_eq!(world.acme.abandon(&waiting.id).await.state, State::RejectedPreDispatch);

    for (lines, complaint) in [
        (String::new(), "needs `fix`"),
        ("fix = { version = '4.3' }".into(), "`version` must be 4.2, 4.4 or 5.0SP2"),
        ("fix = { version = 'FIX.4.4' }".into(), "`sender_comp_id` is missing"),
        (format!("fix = {{ {USUAL}, logon_tags = {{ 554 = 'x' }} }}"), "`554` is a secret"),
        (format!("fix = {{ {USUAL}, order_tags = {{ 44 = '1' }} }}"), "the ledger sets itself"),
        (format!("fix = {{ {USUAL}, features = ['reduce_only'] }}"), "no standard tag"),
        (format!("fix = {{ {USUAL}, reset = 'schedule' }}"), "needs a `schedule`"),
    ] {
        let file = TenantFile { appendix: venue_tables("engine", &url, &lines), ..TenantFile::default() };
        let refusal =
            world.ledger.apply(&file.text(&world.venue.url_for_ledger())).await.unwrap_err().to_string();
        assert!(refusal.contains(complaint) && refusal.contains("line "), "{refusal}");
    }

    let every_key = format!(
        "fix = {{ {USUAL}, reset = 'Schedule', features = ['GTD'], status_requests_per_second = 0, post_only = {{ 9000 = 'P' }}, \
         schedule = {{ start = '08:00', end = '17:00', days = ['monday'], time_zone = 'Europe/London' }} }}"
    );
    world.add_venues(venue_tables("engine", &url, &every_key)).await;
    let listed = world.ledger.run(&["tenant", "list"]).await.unwrap();
    world.ledger.apply(&listed).await.unwrap();
    assert_eq!(world.ledger.run(&["tenant", "list"]).await.unwrap(), listed);
    assert!(listed.contains("Europe/London"), "{listed}");
}
