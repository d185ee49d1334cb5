//! The state gauges. They are read from Postgres at each scrape, so they stay true while any other service
//! is down, and are absent, never stale, while Postgres is.

use crate::service::OperatorService;
use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use domain::Timestamp;
use protocol::operator::{Operator, Scope, SessionState, TenantStatus};
use std::fmt::Display;
use std::time::Duration;
use store::Store;
use store::operator::ActionResult;

/// Under Prometheus's usual limit of 10 s, so that the process's own metrics still get through.
const TIMEOUT: Duration = Duration::from_secs(5);

/// `/metrics`: the process's own, and the state gauges.
pub fn routes(store: Store) -> Router {
    Router::new().route("/metrics", get(scrape)).with_state(store)
}

async fn scrape(State(store): State<Store>) -> impl IntoResponse {
    let mut text = runtime::telemetry::render_metrics();
    match tokio::time::timeout(TIMEOUT, read(&store)).await.unwrap_or(Err(store::Error::TimedOut.into())) {
        Ok(Gauges(gauges)) => text += &gauges,
        Err(error) => tracing::warn!(%error, "cannot read the state gauges"),
    }
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

async fn read(store: &Store) -> ActionResult<Gauges> {
    let service = OperatorService::open(store, Operator::unlimited("")).await?;
    let (status, halts) = (service.status().await?, service.halts().await?.halts);
    let (outbox_entries, outbox_since) = store.outbox_backlog().await?;
    let sessions = service.sessions().await?.sessions;
    let age =
        |since: Option<Timestamp>| since.map_or(0., |since| (status.at - since).as_seconds_f64().max(0.));
    let by_tenant = |value: &dyn Fn(&TenantStatus) -> f64| -> Vec<_> {
        status.tenants.iter().map(|it| (label("tenant", &it.tenant), value(it))).collect()
    };
    let held = status.tenants.iter().flat_map(|it| {
        let labels = |asset: &str| format!("{},{}", label("tenant", &it.tenant), label("asset", asset));
        it.held_in_doubt.iter().map(move |(asset, amount)| (labels(asset), amount))
    });
    let halted = ["venue", "tenant", "market"].map(|scope| {
        (label("scope", scope), halts.iter().filter(|halt| scope_name(&halt.scope) == scope).count())
    });
    let is_closed =
        |venue: &str| sessions.iter().any(|it| it.venue == venue && it.state == SessionState::OutsideHours);
    let links = service.venues().venues.into_iter().filter(|it| !it.retired && !is_closed(&it.venue));
    let session_states = sessions
        .iter()
        .map(|it| (format!("{},{}", label("venue", &it.venue), label("state", &it.state.to_string())), 1));
    let links = links.map(|it| (label("venue", &it.venue), u8::from(it.link_up_since.is_some())));

    Ok(Gauges::default()
        .with(
            "ledger_unknown_intents",
            "Intents that are UNKNOWN.",
            by_tenant(&|it| it.unknown_intents as f64),
        )
        .with(
            "ledger_unknown_oldest_age_seconds",
            "How long the oldest UNKNOWN intent has been so.",
            by_tenant(&|it| age(it.oldest_unknown_since)),
        )
        .with(
            "ledger_escalations",
            "Entries in the escalation queue.",
            by_tenant(&|it| it.escalations as f64),
        )
        .with("ledger_held_in_doubt", "Holds of UNKNOWN orders and of orders with an UNKNOWN amend.", held)
        .with(
            "ledger_unsettled_cancel_oldest_age_seconds",
            "Time since the receipt of the oldest cancel or cancel_all that has no verdict or is being pursued.",
            by_tenant(&|it| age(it.oldest_unsettled_cancel_since)),
        )
        .with_one("ledger_outbox_entries", "Batches of messages that wait for the relay.", outbox_entries)
        .with_one("ledger_outbox_oldest_age_seconds", "How long the oldest has waited.", age(outbox_since))
        .with("ledger_venue_link_up", "Whether the venue answered its last link check.", links)
        .with("ledger_fix_session_state", "The state of each FIX session.", session_states)
        .with("ledger_halted", "Halts in force.", halted)
        .with_one("ledger_recovering", "Whether orders wait for a resync.", u8::from(status.recovering))
        .with_one(
            "ledger_standby_asynchronous",
            "Whether a standby streams from PostgreSQL and none is synchronous.",
            u8::from(status.standby_is_asynchronous),
        )
        .with(
            "ledger_incidents_open",
            "Incidents that nobody has resolved.",
            status.open_incidents.iter().map(|(kind, count)| (label("kind", kind), count)),
        ))
}

fn scope_name(scope: &Scope) -> &'static str {
    match scope {
        Scope::Venue { .. } => "venue",
        Scope::Tenant { .. } => "tenant",
        Scope::Market { .. } => "market",
        Scope::Account { .. } => "account",
    }
}

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

/// Written out here, because the process's recorder would keep a value after it has stopped being true.
#[derive(Default)]
struct Gauges(String);

impl Gauges {
    fn with(
        mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (String, impl Display)>,
    ) -> Self {
        self.0 += &format!("# HELP {name} {help}\n# TYPE {name} gauge\n");
        for (labels, value) in series {
            let labels = if labels.is_empty() { labels } else { format!("{{{labels}}}") };
            self.0 += &format!("{name}{labels} {value}\n");
        }
        self
    }

    fn with_one(self, name: &str, help: &str, value: impl Display) -> Self {
        self.with(name, help, [(String::new(), value)])
    }
}
