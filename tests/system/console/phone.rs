//! Every screen at a phone's width. With `TEST_SCREENSHOTS=DIR`, each is also saved there at both widths.

use super::{Browser, shift_position, signed_in_browser};
use crate::operators::{alice, escalate, token};
use crate::world::{Api, World, buy, sell};
use client::operator::Scope;
use domain::{IncidentKind, State};
use serde_json::json;

const PHONE: u32 = 390;
const DESKTOP: u32 = 1360;

/// Opens every `details`, and lists what then lies beyond the window or scrolls sideways.
const OUT_OF_REACH: &str = "
    document.querySelectorAll('details').forEach(it => it.open = true);
    const width = document.documentElement.clientWidth;
    const scrolls = it => it.scrollWidth > it.clientWidth + 1 && ['auto', 'scroll'].includes(getComputedStyle(it).overflowX);
    return [...document.querySelectorAll('html, body *')]
        .filter(it => it.getBoundingClientRect().right > width + 1 || (scrolls(it) && !it.matches('input, textarea')))
        .map(it => it.outerHTML.slice(0, 120))
        .concat(document.documentElement.scrollWidth > width ? ['the page'] : [])";

/// Checks the page that the browser is on.
pub async fn fits_a_phone(browser: &Browser, name: &str) {
    for width in [DESKTOP, PHONE] {
        browser.set_viewport(width, 815).await;
        if let Some(directory) = std::env::var_os("TEST_SCREENSHOTS") {
            let height = browser.evaluate("return document.documentElement.scrollHeight").await;
            browser.set_viewport(width, height.as_u64().unwrap().min(4_000) as u32).await;
            let file = std::path::Path::new(&directory).join(format!("{name}-{width}.png"));
            std::fs::write(file, browser.screenshot().await).unwrap();
        }
    }
    assert_eq!(browser.evaluate(OUT_OF_REACH).await, json!([]), "on {name}");
}

#[tokio::test]
async fn every_screen_fits_a_phone_and_a_wrong_path_gets_a_page() {
    let world = World::with(|setup| {
        (setup.faults.no_fence, setup.fee_rate, setup.file.answer_timeout) = (true, "0.001", "1h");
    })
    .await;
    let api = alice(&world);
    let traded = world.acme.rest(buy("1", "60000")).await;
    world.venue.fill(&traded, "0.25").await;
    traded.reaches(State::VenueConfirmedPartial).await;
    let unknown = escalate(&world, &world.acme, buy("0.5", "61000")).await;
    escalate(&world, &world.globex, sell("2", "66000")).await;
    let cancel = escalate(&world, &world.acme, traded.cancellation()).await;
    shift_position(&world, "globex", 2).await;
    let incident = world.incident(IncidentKind::PositionMismatch).await.id;
    let bob = Api::new(&world.operator.url, &token(&world, "create bob").await);
    let evidence =
        "Their desk confirmed it at https://venue.example.com/tickets/2027-01-02/4711-order-entry-outage";
    bob.post("/v1/escalations/fences", json!({"select": {"all": true}, "evidence": evidence}))
        .await
        .expect(200);
    let adjustment = json!({
        "account": "demo", "instrument": "BTC-USD", "quantity": 2, "balances": {"BTC": 2, "USD": -128000}, "evidence": evidence,
    });
    bob.post("/v1/tenants/globex/adjustments", adjustment).await.expect(200);
    crate::access::fail_a_control(&world).await;
    let market = Scope::Market { tenant: "acme".into(), instrument: "ETH-USD".into() };
    api.halt(&market, "The price feed is stale, and its supplier has not answered.").await.unwrap();
    api.halt(&Scope::Account { tenant: "acme".into(), account: "demo".into() }, "A stolen phone.")
        .await
        .unwrap();
    let account = api.find("demo", Some("acme")).await.unwrap().accounts[0].account_key;

    let browser = signed_in_browser(&world, "/").await;
    let pages = [
        "escalations",
        "incidents",
        "approvals",
        "halts",
        "sessions",
        "tenants",
        "markets",
        "gate",
        "actions",
        "runbook",
        "sign-in",
    ];
    let others = [
        ("overview", "/".into()),
        ("order", traded.operator_path().replace("/v1", "")),
        ("unknown", unknown.operator_path().replace("/v1", "")),
        ("cancel", cancel.operator_path().replace("/v1", "")),
        ("account", format!("/tenants/acme/accounts/{account}")),
        ("incident", format!("/incidents/{incident}")),
        ("proposal", "/approvals/1".into()),
        ("tenant", "/tenants/acme".into()),
        ("wrong-path", "/escalation".into()),
    ];
    for (name, path) in pages.map(|name| (name, format!("/{name}"))).into_iter().chain(others) {
        browser.open(&format!("{}{path}", world.operator.url)).await;
        assert_eq!(browser.count("[role=alert]").await, usize::from(name == "wrong-path"), "on {name}");
        if name == "unknown" {
            browser.click("#record summary").await;
        }
        fits_a_phone(&browser, name).await;
    }
    browser.click("a[href='/']").await;
    browser.enter("[type=search]", "demo").await;
    browser.sees("h1", "2 matches").await;
    fits_a_phone(&browser, "search").await;
    world.operator.get("/v1/escalation").await.expect_problem(404, "not_found");
}
