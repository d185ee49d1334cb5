//! The operator API and its pages.

mod api;
mod failure;
mod gauges;
mod pages;
mod service;

pub use api::openapi;
pub use gauges::routes as metrics;

use axum::Router;
use runtime::{Backoff, Shutdown, http};
use store::operator::SAMPLE_EVERY;
use store::{Connections, Store};
use tokio::net::TcpListener;

pub const CONNECTIONS: Connections = Connections { for_batches: 1, for_reads: 3 };

#[derive(Clone, clap::Args)]
#[group(id = "console")]
pub struct Settings {
    /// Where the console links a trace to, such as https://jaeger.example/trace/{trace_id}
    #[arg(long, env = "INTENT_LEDGER_TRACE_URL", value_name = "TEMPLATE", value_parser = trace_url)]
    pub trace_url: Option<String>,
    /// Serve `/metrics` beside the pages. It needs no token and names every tenant, so only `dev` does.
    #[arg(skip)]
    pub open_metrics: bool,
}

fn trace_url(template: &str) -> Result<String, &'static str> {
    let is_web = template.starts_with("http://") || template.starts_with("https://");
    let is_template = is_web && template.contains("{trace_id}");
    is_template.then(|| template.into()).ok_or("must be an http or https URL with {trace_id} in it")
}

pub async fn run(
    store: Store,
    settings: Settings,
    listener: TcpListener,
    shutdown: Shutdown,
) -> anyhow::Result<()> {
    let checked = store.clone();
    let is_ready = move || {
        let store = checked.clone();
        async move { store.refresh_venues().await.is_ok() }
    };
    let router = api::routes().with_state(store.clone()).merge(http::health(is_ready));
    let router = router.merge(pages::routes(store.clone(), settings.trace_url));
    let router = router.merge(if settings.open_metrics { metrics(store.clone()) } else { Router::new() });
    tokio::join!(
        http::serve(listener, http::with_fallbacks(router).fallback(pages::not_found), shutdown.clone()),
        shutdown.run_until_cancelled(do_chores(&store)),
    );
    Ok(())
}

async fn do_chores(store: &Store) {
    let mut backoff = Backoff::new("sample for the plots, and tidy up");
    loop {
        match store.do_console_chores().await {
            Ok(()) => backoff.succeeded(),
            Err(error) => backoff.failed(&error).await,
        }
        // Twice in each interval, so that drift skips none.
        tokio::time::sleep(SAMPLE_EVERY / 2).await;
    }
}
