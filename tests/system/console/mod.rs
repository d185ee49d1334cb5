//! The console's pages.

mod browser;
mod bulk;
mod finding;
mod halts;
mod money;
mod phone;
mod stale_forms;
mod visitor;

pub use browser::Browser;
pub use phone::fits_a_phone;
pub use visitor::Visitor;

use crate::operators::{alice, command, escalate, token, world_without_fences};
use crate::world::{Reply, World, buy, until, with};
use domain::State;
use protocol::faults::ShiftPosition;
use serde_json::json;

/// Valid as a client's id too.
const MARKUP: &str = r#""></textarea><marquee>x</marquee><script>alert(1)</script>"#;

pub async fn signed_in_browser(world: &World, path: &str) -> Browser {
    let browser = Browser::start(world.dir.path()).await;
    browser.open(&format!("{}{path}", world.operator.url)).await;
    browser.enter("[name=token]", &world.operator.secret).await;
    browser.sees(".who", "alice").await;
    browser
}

async fn alice_and_bob(world: &World) -> [Visitor; 2] {
    let (url, bob) = (&world.operator.url, token(world, "create bob").await);
    [Visitor::sign_in(url, &world.operator.secret).await, Visitor::sign_in(url, &bob).await]
}

/// Changes the BTC-USD position of the tenant's account `demo` at the venue alone.
async fn shift_position(world: &World, tenant: &str, by: i64) {
    let (tenant, account, instrument) = (tenant.into(), "demo".into(), "BTC-USD".into());
    world
        .venue
        .control
        .shift_position(&ShiftPosition { tenant, account, instrument, by: by.into() })
        .await
        .unwrap();
}

#[track_caller]
fn shows(page: &str, texts: &[&str]) {
    for text in texts {
        assert!(page.contains(text), "{text} is not in {page}");
    }
}

#[tokio::test]
async fn two_operators_attest_a_fence_in_a_browser_and_the_hold_is_released() {
    let world = World::with(|setup| {
        setup.faults.no_fence = true;
        setup.env.push(("INTENT_LEDGER_TRACE_URL", "http://127.0.0.1/trace/{trace_id}".into()));
    })
    .await;
    let (url, bob) = (&world.operator.url, token(&world, "create bob").await);
    let order = escalate(&world, &world.acme, with(buy("1", "60000"), json!({"intent_id": MARKUP}))).await;
    let browser = Browser::start(world.dir.path()).await;

    browser.open(&format!("{url}/escalations")).await;
    browser.enter("[name=token]", &world.operator.secret).await;
    browser.click("tbody a").await;
    browser.sees("#hold", "60,000 USD").await;
    browser.sees("dl", MARKUP).await;
    assert_eq!(browser.count("a[href^='http://127.0.0.1/trace/']").await, 1);
    browser.enter("[name=text]", MARKUP).await;
    browser.sees(".timeline blockquote", MARKUP).await;
    browser.click("#fence summary").await;
    browser.type_in("#fence textarea", MARKUP).await;
    browser.click("#fence button").await;
    browser.sees(".proposal", "another operator must approve").await;
    assert_eq!(browser.count("marquee, script, .approve").await, 0);
    world.acme.has("USD", "1000000", "60000").await;
    browser.click(".who button").await;
    browser.sees("h1", "Sign in").await;

    browser.open(&command(&world, &bob, "console").await).await;
    browser.sees("h1", "2 things need a person").await;
    browser.enter("[type=search]", MARKUP).await;
    browser.click(".approve button").await;
    browser.sees("#hold", "Nothing is held").await;
    browser.sees("h1", "attested").await;
    assert!(browser.url().await.starts_with(&format!("{url}/tenants/acme/intents/{}?", order.reference)));
    assert!(order.reaches(State::NotAcceptedFenced).await.attested);
    world.acme.has("USD", "1000000", "0").await;

    let rejected = escalate(&world, &world.acme, buy("1", "60000")).await;
    let draft = alice(&world).intent("acme", rejected.reference).await.unwrap().record_draft.unwrap();
    let reason = json!({"code": MARKUP, "message": MARKUP});
    let record =
        with(draft, json!({"status": "rejected", "version": 1, "at": chrono::Utc::now(), "reason": reason}));
    world.venue.control.append_to_feed(&record).await.unwrap();
    rejected.reaches(State::VenueRejected).await;
    browser.enter("[type=search]", &rejected.reference.to_string()).await;
    browser.sees("#state", "VENUE_REJECTED").await;
    browser.sees("dl .words", MARKUP).await;
    assert_eq!(browser.count("marquee, script").await, 0);
}

#[tokio::test]
async fn sessions_are_guarded() {
    let world = World::start().await;
    let (url, secret) = (&world.operator.url, world.operator.secret.as_str());
    let stranger = Visitor::signed_out(url);
    assert_eq!(stranger.get("/halts").await.expect(303).headers["location"], "/sign-in?next=%2Fhalts");
    assert!(
        !stranger.post("/sign-in", &[("token", "ilo_wrong")]).await.expect(403).text.contains("ilo_wrong")
    );
    for next in ["//example.invalid", "/\\example.invalid", "/\t/example.invalid", "https://example.invalid"]
    {
        let welcome = stranger.post("/sign-in", &[("token", secret), ("next", next)]).await;
        assert_eq!(welcome.expect(303).headers["location"], "/");
    }
    let behind_a_proxy = stranger.form("/sign-in", &[("token", secret)]).header("host", "console.invalid");
    let cookie = Reply::to(behind_a_proxy).await.unwrap().headers["set-cookie"].to_str().unwrap().to_owned();
    assert!(cookie.ends_with("HttpOnly; SameSite=Lax; Secure") && !cookie.contains(secret));

    let link = alice(&world).sign_in_link().await.unwrap().path;
    stranger.get(&link).await.expect(303);
    stranger.get(&link).await.expect(403);
    let link = alice(&world).sign_in_link().await.unwrap().path;
    sqlx::query("UPDATE operator_pass SET expires_at = expires_at - interval '1 min'")
        .execute(&world.db)
        .await
        .unwrap();
    stranger.get(&link).await.expect(403);

    let visitor = Visitor::sign_in(url, secret).await;
    let policy = visitor.get("/").await.headers["content-security-policy"].to_str().unwrap().to_owned();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    let halt = [("act", "halt"), ("scope", r#"{"scope": "venue", "venue": "sandbox"}"#), ("reason", "drill")];
    visitor.post("/halts", &[&halt[..], &[("csrf", "")]].concat()).await.expect(403);
    for (name, value) in [("sec-fetch-site", "same-site"), ("origin", "http://example.invalid")] {
        Reply::to(visitor.form("/halts", &halt).header(name, value)).await.unwrap().expect(403);
    }
    let reader = Visitor::sign_in(url, &token(&world, "create reader --role read").await).await;
    reader.post("/halts", &halt).await.expect(403);
    let refused = visitor.post("/halts", &[("act", "halt"), ("reason", "kept as typed")]).await.expect(400);
    assert!(refused.text.contains("kept as typed"));
    assert_eq!(world.count("SELECT count(*) FROM halt").await, 0);
    visitor.post("/halts", &halt).await.expect(303);
    assert_eq!(world.count("SELECT count(*) FROM halt").await, 1);

    visitor.post("/sign-out", &[]).await.expect(303);
    visitor.get("/").await.expect(303);
    token(&world, "revoke reader").await;
    reader.get("/").await.expect(303);
}

#[tokio::test]
async fn every_other_form_does_what_it_says() {
    let world = world_without_fences().await;
    let [alice, bob] = alice_and_bob(&world).await;
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    shift_position(&world, "globex", 2).await;
    until("the audit sees it", async || alice.get("/incidents/1").await.status == 200).await;

    let reference = order.reference.to_string();
    let page = format!("/tenants/acme/intents/{reference}");
    let market = r#"{"scope": "market", "tenant": "acme", "instrument": "ETH-USD"}"#;
    let steps = [
        (&alice, &*page, "requery", ("reason", ""), "asked the venue"),
        (&alice, &page, "assign", ("assignee", "bob"), "assigned it to bob"),
        (&alice, &page, "attest_record", ("status", "rejected"), "becomes VENUE_REJECTED"),
        (&bob, &page, "decline", ("id", "1"), "declined proposal 1"),
        (&alice, "/incidents/1", "adjust", ("quote", " -128000 "), "-128,000"),
        (&bob, "/incidents/1", "resolve", ("id", "1"), "overtaken"),
        (&alice, "/halts", "halt", ("scope", market), "Why it is safe again"),
        (&alice, "/halts", "resume", ("scope", market), "Nothing is halted"),
    ];
    for (visitor, page, act, field, outcome) in steps {
        let usual = [
            ("tenant", "acme"),
            ("ref", &reference),
            ("id", "1"),
            ("reason", "x"),
            ("evidence", "x"),
            ("version", "1"),
            ("at", "2027-01-02"),
        ];
        visitor.post(page, &[&usual[..], &[("act", act), field]].concat()).await.expect(303);
        assert!(visitor.get(page).await.expect(200).text.contains(outcome), "{act}");
    }
}
