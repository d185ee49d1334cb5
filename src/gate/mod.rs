//! `gate`: drills the go/no-go controls against a venue's test address, and records the result.

mod results;
pub mod settings;
mod subject;

use crate::database::Database;
use crate::operator::remote::{Access, Console, Remote};
use anyhow::{Context, Result, ensure};
use fix_orders::{Dialect, Reset};
use gate::{Plan, Report};
use protocol::gate::{GateFilter, GateRun, GateScope, MarketGate, Verdict};
use protocol::operator::Role;
use rig::{ReferenceVenue, ScratchDir};
use settings::TestSettings;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use subject::Subject;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, group = clap::ArgGroup::new("subject").multiple(true))]
pub struct Args {
    #[command(subcommand)]
    results: Option<results::Results>,
    /// Drill this test address on the sandbox's settings [default: a new reference venue]
    #[arg(long, conflicts_with = "subject", value_name = "URL")]
    venue_url: Option<String>,
    /// Drill this venue's `test_url` once, and record the result for every market there
    #[arg(long, group = "subject", value_parser = settings::tenant_name)]
    venue: Option<String>,
    /// Drill each of this tenant's venues once, and record the result for its markets
    #[arg(long, group = "subject", value_parser = settings::tenant_name)]
    tenant: Option<String>,
    /// Only this market, such as BTC-USD. With --venue, the market whose orders stand for all
    #[arg(long, requires = "subject")]
    market: Option<String>,
    /// Do not record the result. A recorded No-Go stops the markets' new orders
    #[arg(long, requires = "subject")]
    no_record: bool,
    #[command(flatten)]
    drills: Drills,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Args)]
struct Drills {
    /// Where to write the evidence. With several venues, its extension becomes VENUE.html for each
    #[arg(long, default_value = "gate-report.html", value_name = "FILE")]
    report: PathBuf,
    /// Drill only these controls, such as 5,9. The rest are No-Go, and nothing is recorded
    #[arg(long, value_delimiter = ',', value_name = "N", value_parser = settings::control)]
    only: Vec<u8>,
    /// Give the scratch ledger topics on this Kafka, in place of a broker inside the gate
    #[arg(long, value_name = "HOST:PORT")]
    kafka: Option<String>,
    /// Give up on the drills after this many seconds
    #[arg(long, env = "INTENT_LEDGER_GATE_SECONDS", default_value = "100", value_name = "N")]
    seconds: u16,
    #[command(flatten)]
    test: TestSettings,
}

pub async fn run(Remote { own: args, access }: Remote<Args>) -> Result<ExitCode> {
    if let Some(results) = args.results {
        return results.run(&access.console()?).await.map(|()| ExitCode::SUCCESS);
    }
    let is_go = if args.venue.is_some() || args.tenant.is_some() {
        drill_ledger(args, &access).await?
    } else if let Some(url) = args.venue_url {
        let url = settings::url("--venue-url", &url)?;
        args.drills.perform(&Subject::sandbox()?, &url, &args.drills.report, access.json).await?.is_go()
    } else {
        let dir = ScratchDir::new("gate-venue")?;
        let venue = ReferenceVenue::launch(&std::env::current_exe()?, dir.path(), &["--house"]).await?;
        args.drills
            .perform(&Subject::sandbox()?, &venue.url(), &args.drills.report, access.json)
            .await?
            .is_go()
    };
    Ok(if is_go { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns whether every market concerned has a Go.
async fn drill_ledger(args: Args, access: &Access) -> Result<bool> {
    let Args { venue, tenant, market, no_record, drills, database, .. } = args;
    let setup = database.connect().await?.setup().await?;
    let scope = GateScope { venue, tenant, instrument: market };
    let mut subjects = Subject::all(&setup, &scope)?;
    if scope.venue.is_some() {
        subjects.iter_mut().for_each(|subject| subject.tenant = None);
    }
    let test_urls = subjects.iter().map(|subject| subject.test_url(&setup, drills.test.token()));
    let test_urls = test_urls.collect::<Result<Vec<_>>>()?;
    let console = (!no_record && drills.only.is_empty()).then(|| access.console()).transpose()?;
    if let Some(Console { api, .. }) = &console {
        let me = api.whoami().await.context("cannot reach the console, which records the result")?;
        let may_record = me.role.includes(Role::Act) && me.tenants.is_none();
        ensure!(may_record, "{} may not record a result, which needs `act` on the whole ledger", me.name);
    }

    let mut is_go = true;
    for (subject, test_url) in subjects.iter().zip(test_urls) {
        let own_file = || drills.report.with_extension(format!("{}.html", subject.market.venue));
        let file = if subjects.len() == 1 { drills.report.clone() } else { own_file() };
        let report = drills.perform(subject, &test_url, &file, access.json).await?;
        is_go &= report.is_go();
        match &console {
            // A test address that is down says nothing about the venue, and must not close a market.
            Some(_) if !report.is_complete() => {
                eprintln!("Nothing is recorded, because some drills did not run.")
            }
            Some(console) => {
                let run = GateRun { url: subject.venue.url.clone(), test_url, controls: report.controls() };
                is_go &= record(console, subject, scope.tenant.clone(), &run).await?;
            }
            None => {}
        }
    }
    Ok(is_go)
}

impl Drills {
    async fn perform(&self, subject: &Subject, url: &str, file: &Path, as_json: bool) -> Result<Report> {
        let Subject { name, instrument, tenant, market, .. } = subject;
        let dialect = self.test.dialect(url, subject.venue.fix.as_ref())?;
        // The scratch ledger talks to the gate's proxy, which has no hours and asks for no certificate.
        let for_proxy = |dialect| Dialect {
            schedule: None,
            reset: Reset::Never,
            certificate_file: None,
            key_file: None,
            ..dialect
        };
        let plan = Plan {
            fix_table: dialect.clone().map(|dialect| setup::fix::shown(&for_proxy(dialect)).to_string()),
            binary: std::env::current_exe()?,
            venue: self
                .test
                .venue(url, dialect, name, market.symbol_or(instrument), &market.tick, &market.lot)?
                .into(),
            tenant: tenant.clone(),
            market: market.clone(),
            kafka: self.kafka.clone(),
            only: self.only.clone(),
            time_limit: std::time::Duration::from_secs(self.seconds.into()),
        };
        let cannot_write = || format!("cannot write {}", file.display());
        let mut evidence = std::fs::File::create(file).with_context(cannot_write)?;

        let report = gate::run(&plan, &runtime::shutdown_on_signals(), |step| eprintln!("{step}")).await;

        evidence.write_all(report.html().as_bytes()).with_context(cannot_write)?;
        writeln!(std::io::stdout(), "{}", if as_json { report.json() } else { report.table() })?;
        report.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        eprintln!("The evidence is in {}.", file.display());
        Ok(report)
    }
}

/// Returns whether each market has a Go, apart from a sandbox's, which needs none.
async fn record(console: &Console, subject: &Subject, tenant: Option<String>, run: &GateRun) -> Result<bool> {
    const CANNOT: &str = "cannot record the result";
    let Subject { name, instrument, market, .. } = subject;
    if subject.tenant.is_none() {
        let gates = console
            .api
            .record_venue_gate(&market.venue, &GateFilter { tenant }, run)
            .await
            .context(CANNOT)?;
        let is_go = |it: &&MarketGate| it.result.as_ref().is_some_and(|result| result.verdict == Verdict::Go);
        let (recorded, real) = (gates.markets.len(), gates.markets.iter().filter(|it| !it.sandbox));
        let (with_go, without): (Vec<_>, Vec<_>) = real.partition(is_go);
        eprintln!("The result is recorded for {recorded} markets at {}.", market.venue);
        if !without.is_empty() {
            eprintln!(
                "Go: {}. No-Go: {}; `gate status` shows the failed controls.",
                with_go.len(),
                without.len()
            );
        }
        return Ok(without.is_empty());
    }
    let gate = console.api.record_gate(name, instrument, run).await.context(CANNOT)?;
    let consequence = match (gate.takes_orders, market.enabled) {
        (true, _) => "takes orders",
        (false, false) => "is disabled in the tenant file",
        (false, true) if gate.halted => "is halted",
        (false, true) => {
            "takes no orders until each failed control passes, or `gate accept` accepts its risk"
        }
    };
    eprintln!("{} is recorded. {name}'s {instrument} {consequence}.", gate.standing());
    Ok(Verdict::of(&run.controls) == Verdict::Go)
}
