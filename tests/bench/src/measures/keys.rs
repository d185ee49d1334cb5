//! A tenant that has given out 100,000 keys, each for one account.

use super::full_load;
use super::pairs::take_turns;
use crate::bench::{Bench, settle};
use crate::events::Events;
use crate::http::Http;
use crate::load::{Latencies, Sample};
use crate::systems::{Ledger, Setup, System, TENANT};
use crate::trader::ACCOUNTS;
use anyhow::{Context, Result};
use hyper::{Method, StatusCode};
use rig::Service;
use sqlx::{query, query_scalar};
use std::cell::Cell;
use std::time::{Duration, Instant};
use tokio::time::{sleep, timeout};

const KEYS: u32 = 100_000;
const REVOCATIONS: u32 = 10;
const POLL: Duration = Duration::from_millis(5);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Key n has the secret that [`secret`] gives, and is for the account n modulo $2, whose name ends with its number.
const INSERT_KEYS: &str = "
    INSERT INTO api_key (tenant_id, account_key, digest, label, can_trade)
    SELECT tenant_id, account_key, sha256(convert_to('ilk_' || lpad(n::text, 48, '0'), 'UTF8')), 'bench', true
    FROM account, generate_series(right(name, 4)::bigint, $1 - 1, $2) n";

fn secret(key: u32) -> String {
    format!("ilk_{key:048}")
}

pub async fn keys(bench: &Bench) -> Result<()> {
    let one = Ledger::start(bench, Setup::default()).await?;
    let many = Ledger::start(bench, Setup { ids_by_account: true, ..Setup::default() }).await?;
    insert_keys(&many).await?;
    settle(&many.processes()).await?;

    let orders = Cell::new(0);
    let with_next_key = async || {
        let key = orders.replace(orders.get() + 1) % KEYS;
        many.trader().place_with_key(&secret(key), key % ACCOUNTS).await
    };
    let job = async |turn| if turn == 0 { one.place().await } else { with_next_key().await };
    let ratio = take_turns(bench, [&one, &many], full_load(bench), job, Sample::rate).await?;
    let used = orders.get().min(KEYS);
    bench.report.finding("keys", format!("{KEYS} keys, {used} used: the throughput with one times {ratio}"));

    // With no orders, nothing but its own timer makes intake look at the keys.
    settle(&many.processes()).await?;
    let token = many.services.run(&["operator", "create", "admin", "--role", "admin"]).await?;
    let console = Http::new(&many.services.replica(Service::Console, 0).url(), Some(&token))?;
    let (mut refusals, mut stream_ends) = (Latencies::default(), Latencies::default());
    for key in (0..REVOCATIONS).map(|number| number * (KEYS / REVOCATIONS)) {
        let revoked = timeout(LONGEST_WAIT, revoke(&many, &console, key)).await;
        let (refusal, stream_end) = revoked.context("a revoked key still works")??;
        refusals.push(refusal);
        stream_ends.push(stream_end);
    }
    let text = format!(
        "a revoked key gets 401 after {:.0} ms, and its stream ends after {:.0} ms, at worst of {REVOCATIONS}",
        refusals.max(),
        stream_ends.max()
    );
    bench.report.finding("keys", text);
    Ok(())
}

/// They go in without the trigger that announces each one, so the services restart to load them.
async fn insert_keys(ledger: &Ledger) -> Result<()> {
    let mut tx = ledger.database.begin_with("BEGIN; SET LOCAL session_replication_role = replica").await?;
    query(INSERT_KEYS).bind(i64::from(KEYS)).bind(i64::from(ACCOUNTS)).execute(&mut *tx).await?;
    query("ANALYZE api_key").execute(&mut *tx).await?;
    tx.commit().await?;
    ledger.stop().await?;
    ledger.services.start().await?;
    ledger.place().await.map(drop)
}

/// How long after the reply the key gets 401, and its stream ends.
async fn revoke(ledger: &Ledger, console: &Http, key: u32) -> Result<(Duration, Duration)> {
    const ID: &str = "SELECT id FROM api_key WHERE digest = sha256(convert_to($1, 'UTF8'))";
    let id: i32 = query_scalar(ID).bind(secret(key)).fetch_one(&ledger.database).await?;
    let client = client_with(ledger, key)?;
    let stream = Events::open(&client, "/v1/events", "").await?;

    let request = console.request(Method::DELETE, &format!("/v1/tenants/{TENANT}/keys/{id}"));
    console.send(request, "").await?.expect(StatusCode::OK)?;
    let replied = Instant::now();
    let refusal = async {
        loop {
            let reply = client.send(client.request(Method::GET, "/v1/markets"), "").await?;
            if reply.status == StatusCode::UNAUTHORIZED {
                return anyhow::Ok(replied.elapsed());
            }
            reply.expect(StatusCode::OK)?;
            sleep(POLL).await;
        }
    };
    tokio::try_join!(refusal, async { stream.end().await.map(|()| replied.elapsed()) })
}

fn client_with(ledger: &Ledger, key: u32) -> Result<Http> {
    Http::new(&ledger.services.replica(Service::Intake, 0).url(), Some(&secret(key)))
}
