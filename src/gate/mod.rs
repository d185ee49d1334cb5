//! `gate`: drills the go/no-go controls against a venue's test address, and records the result.

mod results;
pub mod settings;
mod subject;

use crate::database::Database;
use crate::operator::remote::{Console, Remote};
use anyhow::{Context, Result, ensure};
use fix_orders::{Dialect, Reset};
use gate::{Plan, Report};
use protocol::gate::{GateRun, Verdict};
use protocol::operator::Role;
use rig::{ReferenceVenue, ScratchDir};
use settings::TestSettings;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use subject::Subject;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    results: Option<results::Results>,
    /// Drill this test address on the sandbox's settings [default: a new reference venue]
    #[arg(long, conflicts_with = "tenant", value_name = "URL")]
    venue_url: Option<String>,
    /// Drill the `test_url` of this tenant's market, and record the result in its ledger
    #[arg(long, requires = "market", value_parser = settings::tenant_name)]
    tenant: Option<String>,
    /// The market, such as BTC-USD
    #[arg(long, requires = "tenant")]
    market: Option<String>,
    /// Do not record the result. A recorded No-Go stops the market's new orders
    #[arg(long, requires = "tenant")]
    no_record: bool,
    #[command(flatten)]
    drills: Drills,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Args)]
struct Drills {
    /// Where to write the evidence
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
    let report = if let Some((tenant, market)) = args.tenant.zip(args.market) {
        let subject = Subject::among(args.database.connect().await?.setup().await?, &tenant, &market)?;
        let test_url = subject.test_url(args.drills.test.token())?;
        let console =
            (!args.no_record && args.drills.only.is_empty()).then(|| access.console()).transpose()?;
        if let Some(Console { api, .. }) = &console {
            let me = api.whoami().await.context("cannot reach the console, which records the result")?;
            ensure!(
                me.role == Role::Act && me.serves(&tenant),
                "{} may not record a result for {tenant}",
                me.name
            );
        }
        let report = args.drills.perform(&subject, &test_url, access.json).await?;
        if let Some(console) = &console {
            record(console, &subject, test_url, &report).await?;
        }
        report
    } else if let Some(url) = args.venue_url {
        args.drills.perform(&Subject::sandbox()?, &settings::url("--venue-url", &url)?, access.json).await?
    } else {
        let dir = ScratchDir::new("gate-venue")?;
        let venue = ReferenceVenue::launch(&std::env::current_exe()?, dir.path(), &["--house"]).await?;
        args.drills.perform(&Subject::sandbox()?, &venue.url(), access.json).await?
    };
    Ok(if report.verdict() == Verdict::Go { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Drills {
    async fn perform(self, subject: &Subject, url: &str, as_json: bool) -> Result<Report> {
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
            fix_table: dialect
                .clone()
                .map(|dialect| crate::tenant::fix::shown(&for_proxy(dialect)).to_string()),
            binary: std::env::current_exe()?,
            venue: self
                .test
                .venue(url, dialect, name, market.symbol_or(instrument), &market.tick, &market.lot)?
                .into(),
            tenant: tenant.clone(),
            market: market.clone(),
            kafka: self.kafka,
            only: self.only,
            time_limit: std::time::Duration::from_secs(self.seconds.into()),
        };
        let cannot_write = || format!("cannot write {}", self.report.display());
        let mut evidence = std::fs::File::create(&self.report).with_context(cannot_write)?;

        let report = gate::run(&plan, &runtime::shutdown_on_signals(), |step| eprintln!("{step}")).await;

        evidence.write_all(report.html().as_bytes()).with_context(cannot_write)?;
        writeln!(std::io::stdout(), "{}", if as_json { report.json() } else { report.table() })?;
        report.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        eprintln!("The evidence is in {}.", self.report.display());
        Ok(report)
    }
}

async fn record(console: &Console, subject: &Subject, test_url: String, report: &Report) -> Result<()> {
    // A test address that is down says nothing about the venue, and must not close a market.
    if !report.is_complete() {
        eprintln!("Nothing is recorded, because some drills did not run.");
        return Ok(());
    }
    let Subject { name, instrument, venue, .. } = subject;
    let run = GateRun { url: venue.url.clone(), test_url, controls: report.controls() };
    let gate = console.api.record_gate(name, instrument, &run).await.context("cannot record the result")?;
    let consequence = match (gate.takes_orders, subject.market.enabled) {
        (true, _) => "takes orders",
        (false, false) => "is disabled in the tenant file",
        (false, true) => {
            "takes no orders until each failed control passes, or `gate accept` accepts its risk"
        }
    };
    eprintln!("{} is recorded. {name}'s {instrument} {consequence}.", gate.standing());
    Ok(())
}
