//! A catalog of 1,000 tenants with 200 markets each, and 100,000 keys.

use crate::bench::{Bench, settle};
use crate::load::time_beside;
use crate::systems::{Ledger, Setup, System};
use anyhow::Result;
use hyper::StatusCode;
use rig::Service;
use std::time::{Duration, Instant};
use tokio::time::sleep;

const KEYS: &str = "
    INSERT INTO api_key (tenant_id, digest, label, can_trade)
    SELECT id, sha256(uuid_send(gen_random_uuid())), 'bench', true FROM tenant, generate_series(1, 100)";

pub async fn catalog(bench: &Bench) -> Result<()> {
    let (small, _) = apply(&Ledger::start(bench, Setup::default()).await?, 50).await?;
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let (large, slowest_halt) = apply(&ledger, 1_000).await?;
    let text = format!(
        "200,000 markets are applied in {large:.1?}, {:.0}x the {small:.2?} of 10,000; the slowest halt or resume \
         meanwhile took {slowest_halt:.0} ms",
        large.div_duration_f64(small)
    );
    bench.report.finding("catalog", text);

    sqlx::raw_sql(KEYS).execute(&ledger.database).await?;
    settle(&ledger.processes()).await?;
    let median = async |with_keys: bool| {
        let window = async {
            for _ in 0..bench.options.window().as_secs() {
                let key = async {
                    if with_keys { ledger.services.create_key("t0").await.map(drop) } else { Ok(()) }
                };
                tokio::join!(key, sleep(Duration::from_secs(1))).0?;
            }
            Ok(())
        };
        anyhow::Ok(time_beside(async || ledger.place().await, window).await?.0.p50())
    };
    let mut ratios = Vec::new();
    for _ in 0..bench.options.rounds {
        ratios.push(median(true).await? / median(false).await?);
    }
    ratios.sort_by(f64::total_cmp);
    let usage = ledger.processes().with_memory(vec![Duration::ZERO; Service::ALL.len()]);
    let memory = Vec::from_iter(
        usage.iter().map(|it| format!("{} {:.0}", it.name, it.memory_mib.unwrap_or_default())),
    );
    let text = format!(
        "with a new key each second, the median is {:.2}x that with none; peak MiB: {}",
        ratios[ratios.len() / 2],
        memory.join(", ")
    );
    bench.report.finding("catalog", text);
    ledger.verify().await
}

/// How long `tenant apply` takes and, in milliseconds, the slowest halt or resume beside it.
async fn apply(ledger: &Ledger, tenants: usize) -> Result<(Duration, f64)> {
    let mut tables = String::new();
    for tenant in 0..tenants {
        tables += &format!("[tenants.t{tenant}]\nsandbox = true\n");
        tables.extend((0..200).map(|market| {
            format!(
                "[tenants.t{tenant}.markets.A{market}-USD]\nvenue = 'bench'\ntick = '0.01'\nlot = '0.0001'\n"
            )
        }));
    }
    let console = ledger.console()?;
    let slowest = std::cell::Cell::new(Duration::ZERO);
    let halt_and_resume = async || {
        for verb in ["halt", "resume"] {
            let (path, started) = (format!("/v1/tenants/limited/{verb}"), Instant::now());
            console.post(&path, r#"{"reason":"A drill."}"#).await?.expect(StatusCode::OK)?;
            slowest.set(slowest.get().max(started.elapsed()));
        }
        sleep(Duration::from_millis(100)).await;
        Ok(())
    };
    let timed = async {
        let started = Instant::now();
        ledger.apply("", &tables).await?;
        let took = started.elapsed();
        // The halts go on while the services load what was applied.
        sleep(Duration::from_secs(3)).await;
        Ok(took)
    };
    let (_, took) = time_beside(halt_and_resume, timed).await?;
    Ok((took, slowest.get().as_secs_f64() * 1e3))
}
