//! Another tenant's operator, on every route and page.

use super::{alice, escalate, fence, token, world_without_fences};
use crate::console::Visitor;
use crate::world::{Api, Reply, buy, until};
use client::operator::{IncidentFilter, Scope};
use serde_json::{Value, json};

const SECRET: &str = "confidential";

/// What a route can name: something of acme's, or something that does not exist.
#[derive(Clone, Copy)]
struct Names<'a> {
    tenant: &'a str,
    reference: &'a str,
    intent_id: &'a str,
    /// Of an incident and of a proposal.
    id: &'a str,
}

impl Names<'_> {
    fn fill(&self, path: &str) -> String {
        let path =
            path.replace("{tenant}", self.tenant).replace("{ref}", self.reference).replace("{id}", self.id);
        let path = path.replace("{control}", "9");
        path.replace("{venue}", "sandbox").replace("{instrument}", "BTC-USD").replace("{account}", "demo")
    }

    /// A valid body for a route, so that only the limit on tenants can refuse it.
    fn body(&self, path: &str) -> Value {
        if path.starts_with("/v1/escalations/") {
            let mut body = json!({"select": {"refs": [self.reference]}});
            if path.ends_with("fences") {
                body["evidence"] = "x".into();
            }
            return body;
        }
        match path.rsplit('/').next().unwrap() {
            "search" => json!({"id": self.intent_id}),
            "assign" => json!({"assignee": "gil"}),
            "comments" => json!({"text": "x"}),
            "attestations" => json!({"fence": true, "evidence": "x"}),
            "fundings" | "lost-withdrawals" => {
                json!({"funding_id": "x", "account": "demo", "asset": "USD", "amount": 1})
            }
            "transfers" => {
                json!({"transfer_id": "x", "from": "demo", "to": "other", "asset": "USD", "amount": 1})
            }
            "adjustments" => {
                json!({"account": "demo", "instrument": "BTC-USD", "quantity": 1, "evidence": "x"})
            }
            "erasures" => json!({"intent_id": self.intent_id, "reason": "x"}),
            "gate" => json!({"url": "x", "test_url": "x", "controls": []}),
            "accepted-risks" => json!({"control": 9, "reason": "x"}),
            _ => json!({"reason": "x"}),
        }
    }
}

#[tokio::test]
async fn another_tenants_operator_learns_nothing_and_changes_nothing() {
    let world = world_without_fences().await;
    let alice = alice(&world);
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    alice.comment("acme", order.reference, SECRET).await.unwrap();
    alice.attest("acme", order.reference, &fence()).await.unwrap();
    alice.halt(&Scope::Tenant { tenant: "acme".into() }, SECRET).await.unwrap();
    alice.halt(&Scope::Venue { venue: "sandbox".into() }, SECRET).await.unwrap();
    let incidents = "INSERT INTO incident (kind, cause, tenant_id, detail) \
                     SELECT 'record_conflict', '', id, $1 FROM tenant WHERE name = 'acme' \
                     UNION ALL SELECT 'feed_gap', '', NULL, $1";
    sqlx::query(incidents).bind(SECRET).execute(&world.db).await.unwrap();
    assert_eq!(alice.incidents(&IncidentFilter::default()).await.unwrap().total, 2);
    let sampled = "SELECT count(*) FROM sample WHERE series = 'unknown_age' AND value >= 1";
    until("its age is sampled", async || world.count(sampled).await > 0).await;

    let gil = Api::new(&world.operator.url, &token(&world, "create gil --tenant globex").await);
    let actions_before = world.count("SELECT count(*) FROM action").await;
    let reference = order.reference.to_string();
    let theirs = Names { tenant: "acme", reference: &reference, intent_id: &order.id, id: "1" };
    let nothing = Names { tenant: "nobody", reference: &"0".repeat(32), intent_id: "unused", id: "99" };
    let misplaced = [Names { tenant: "globex", id: "2", ..theirs }, Names { tenant: "globex", ..nothing }];
    let is_silent = |reply: &Reply| {
        assert!(matches!(reply.status, 200 | 403 | 404 | 409), "{reply:?}");
        let marks = ["acme", SECRET, "Ticket", "60,000", "60000"];
        assert!(!marks.iter().any(|mark| reply.text.contains(mark)), "{reply:?}");
    };

    for (path, methods) in json!(console::openapi())["paths"].as_object().unwrap() {
        let call = async |api: &Api, names: Names<'_>, query: &str| match methods.get("get") {
            Some(_) => api.get(&names.fill(&format!("{path}{query}"))).await,
            None if methods.get("delete").is_some() => {
                let path = names.fill(&format!("{path}?tenant={{tenant}}"));
                Reply::to(api.request(reqwest::Method::DELETE, &path)).await.unwrap()
            }
            None if path == "/v1/gates/accepted-risks" => {
                api.post(&names.fill(&format!("{path}?tenant={{tenant}}")), names.body(path)).await
            }
            None => api.post(&names.fill(path), names.body(path)).await,
        };
        call(&Api::new(&gil.url, &world.acme.api.secret), theirs, "").await.expect(401);
        let is_about_one = path.contains("{ref}") || path.contains("{id}");
        for [real, unreal] in [[theirs, nothing]].into_iter().chain(is_about_one.then_some(misplaced)) {
            for query in ["", "?tenant={tenant}", "?ref={ref}", "?incident={id}"] {
                let (real, unreal) = (call(&gil, real, query).await, call(&gil, unreal, query).await);
                if real.status != 400 || query.is_empty() {
                    is_silent(&real);
                }
                if !["/v1/status", "/v1/sign-in-links"].contains(&path.as_str()) {
                    assert_eq!((real.status, real.text), (unreal.status, unreal.text), "{path}{query}");
                }
            }
        }
    }
    gil.put("/v1/tenants/acme/reference-prices", json!({"BTC-USD": 1})).await.expect(404);
    let status = gil.get("/v1/status").await.read::<client::operator::Status>();
    assert_eq!((status.open_incidents.values().sum::<u64>(), status.pending_proposals), (0, 0));

    let visitor = Visitor::sign_in(&gil.url, &gil.secret).await;
    for page in [
        "/",
        "/escalations",
        "/incidents?status=all",
        "/approvals",
        "/halts",
        "/markets",
        "/markets?tenant=acme",
        "/gate",
        "/actions",
    ] {
        is_silent(&visitor.get(page).await.expect(200));
    }
    assert!(visitor.get("/").await.text.contains("the greatest age was 0 s"));
    let lists = ["/escalations", "/incidents", "/approvals", "/actions"]
        .map(|list| format!("{list}?tenant={{tenant}}"));
    for page in lists.iter().map(String::as_str).chain([
        "/tenants/{tenant}/intents/{ref}",
        "/tenants/{tenant}/accounts/{ref}",
        "/incidents/{id}",
        "/approvals/{id}",
    ]) {
        for names in [theirs, nothing] {
            is_silent(&visitor.get(&names.fill(page)).await.expect(404));
        }
    }
    let account = alice.find("demo", Some("acme")).await.unwrap().accounts[0].account_key;
    assert!(!visitor.get(&format!("/tenants/globex/accounts/{account}")).await.text.contains("demo"));
    for id in [&order.id, &reference, &reference[..12]] {
        assert!(visitor.post("/search", &[("id", id)]).await.expect(200).text.contains("0 matches"));
    }
    let acts = "requery cancel assign comment attest_fence adjust approve decline resolve halt halt_account resume set_price";
    for act in acts.split(' ') {
        let scope = r#"{"scope": "tenant", "tenant": "acme"}"#;
        let subject = [("act", act), ("tenant", "acme"), ("ref", &reference), ("id", "1"), ("scope", scope)];
        let form =
            [&subject[..], &[("reason", "x"), ("text", "x"), ("evidence", "x"), ("price", "1")]].concat();
        is_silent(&visitor.post("/", &form).await.expect(404));
    }
    assert_eq!(world.count("SELECT count(*) FROM action").await, actions_before);
}
