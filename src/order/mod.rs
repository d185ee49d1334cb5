//! `intent-ledger order`: the client API from a terminal.

mod args;
mod entries;
pub mod print;
mod verdict;

pub use args::Args;

use crate::dev::DevInfo;
use anyhow::{Context, Result, anyhow, bail};
use args::{Action, Connection, Page, Rows, Submit, Target, narrowed};
use client::{Client, Doubt, Event, Export, Filter, Outcome, Request, Timestamp};
use print::{Printer, plain};
use serde_json::json;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

const SANDBOX_ACCOUNT: &str = "demo";

pub async fn run(Args { connection, json, action }: Args) -> Result<ExitCode> {
    let session = Session::open(connection, Printer { json })?;
    session.run(action).await.or_else(|error| match error.downcast_ref::<std::io::Error>() {
        // As after `| head`. A submit that got this far has had its outcome cut off, so it is no success.
        Some(error) if error.kind() == ErrorKind::BrokenPipe => Ok(verdict::NO_VERDICT.into()),
        _ => Err(anyhow!(plain(&format!("{error:#}")))),
    })
}

struct Session {
    client: Client,
    account: Option<String>,
    is_sandbox: bool,
    out: Printer,
}

impl Session {
    fn open(Connection { url, api_key, tenant, account, timeout }: Connection, out: Printer) -> Result<Self> {
        let is_sandbox = url.is_empty();
        let client = if is_sandbox {
            let dev = DevInfo::find().map_err(|error| anyhow!("{error:#}; or give --url and --api-key"))?;
            let key = api_key.or_else(|| Some(dev.tenants.get(&tenant)?.api_key.clone()));
            let key = key.with_context(|| format!("the sandbox has no key for the tenant {tenant:?}"))?;
            Client::new(&dev.api_url, &key)?
        } else {
            Client::with_urls(url, &api_key.context("--url needs --api-key or INTENT_LEDGER_API_KEY")?)?
        };
        let client = account.iter().fold(client, |client, account| client.ids_of(account));
        Ok(Self { client: client.deadline(timeout), account, is_sandbox, out })
    }

    async fn run(&self, action: Action) -> Result<ExitCode> {
        match action {
            Action::Place { order, submit } => {
                return self.submit(order.request(self.account()?), submit).await;
            }
            Action::Cancel { target, expected_version, submit } => {
                let mut cancel = target.cancel();
                if let Some(version) = expected_version {
                    cancel = cancel.expected_version(version);
                }
                return self.submit(cancel, submit).await;
            }
            Action::Amend { amend, submit } => return self.submit(amend.request(), submit).await,
            Action::CancelAll { instrument, tag, submit } => {
                let mut all = Request::cancel_all(self.account()?);
                if let Some(instrument) = &instrument {
                    all = all.instrument(instrument);
                }
                if let Some(tag) = &tag {
                    all = all.tag(tag);
                }
                return self.submit(all, submit).await;
            }
            Action::CancelAllAfter { seconds, tag } => {
                let fires_at = self.client.cancel_all_after(self.account()?, tag.as_deref(), seconds).await?;
                let armed =
                    |at| format!("The orders are canceled at {at} unless this is repeated before then.");
                self.out.show(&json!({"fires_at": fires_at}), || {
                    vec![fires_at.map_or("Disarmed.".into(), armed)]
                })?;
            }
            Action::Get { target: Target { reference: Some(reference), .. }, .. } => {
                let intent = self.client.get_ref(reference).await?;
                let id = intent.intent_id.clone().unwrap_or_default();
                return self.out.outcome(&id, &intent.into(), false);
            }
            Action::Get { target, wait } => {
                let id = target.target.unwrap_or_default();
                self.out.id(&id)?;
                return self.out.outcome(&id, &self.client.verdict(&id, wait).await, false);
            }
            Action::Abandon { id } => {
                self.out.id(&id)?;
                return self.out.outcome(&id, &self.client.abandon(&id).await.outcome, false);
            }
            Action::History { target } => self.out.history(&match target.reference {
                Some(reference) => self.client.trail_of_ref(reference).await?,
                None => self.client.trail(&target.target.unwrap_or_default()).await?,
            })?,
            Action::List { state, kind, instrument, tag, page } => {
                let filter = narrowed(self.filter(state.unwrap_or_default(), page), kind, Filter::kind);
                let filter = narrowed(filter, instrument.as_deref(), Filter::instrument);
                self.out.listing(&self.client.list(&narrowed(filter, tag.as_deref(), Filter::tag)).await?)?;
            }
            Action::Fills { instrument, rows: Rows { page, csv } } => {
                let filter =
                    narrowed(self.filter(Filter::default(), page), instrument.as_deref(), Filter::instrument);
                if csv {
                    print_file(self.client.export_fills(&filter).await?).await?;
                } else {
                    self.out.fills(&self.client.fills(&filter).await?)?;
                }
            }
            Action::Movements { asset, rows: Rows { page, csv } } => {
                let filter = narrowed(self.filter(Filter::default(), page), asset.as_deref(), Filter::asset);
                if csv {
                    print_file(self.client.export_movements(&filter).await?).await?;
                } else {
                    self.out.movements(&self.client.movements(&filter).await?)?;
                }
            }
            Action::Watch { cursor, from } => self.watch(cursor.as_deref(), from).await?,
            Action::Positions => self.out.positions(&self.client.positions(self.account()?).await?)?,
            Action::Markets => self.out.markets(&self.client.markets().await?)?,
            Action::Balances { at: None } => {
                self.out.balances(&self.client.balances(self.account()?).await?)?
            }
            Action::Balances { at: Some(at) } => {
                self.out.totals(&self.client.balances_at(self.account()?, at).await?)?
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn filter(&self, filter: Filter, page: Page) -> Filter {
        page.narrow(narrowed(filter, self.account.as_deref(), Filter::account))
    }

    fn account(&self) -> Result<&str> {
        match &self.account {
            Some(account) => Ok(account),
            None if self.is_sandbox => Ok(SANDBOX_ACCOUNT),
            None => bail!("give --account or INTENT_LEDGER_ACCOUNT"),
        }
    }

    async fn submit(&self, mut request: Request, submit: Submit) -> Result<ExitCode> {
        if let Some(id) = &submit.id {
            request = request.with_id(id);
        }
        if let Some(earlier) = &submit.replaces {
            request = request.replaces(earlier);
        }
        // Before sending, so that whoever interrupts the command still has the id.
        self.out.id(request.id())?;
        let began = Instant::now();
        let reply = self.client.submit(&request).await;
        let mut outcome = reply.outcome;
        let timeout = submit.wait.saturating_sub(began.elapsed());
        if matches!(outcome, Outcome::NoVerdict(Doubt::Recorded(_))) && timeout > Duration::ZERO {
            let later = self.client.verdict(request.id(), timeout).await;
            // A failed read does not take back the receipt.
            if later.error().is_none() {
                outcome = later;
            }
        }
        self.out.outcome(request.id(), &outcome, reply.replayed)
    }

    async fn watch(&self, cursor: Option<&str>, from: Option<Timestamp>) -> Result<()> {
        let mut events = match from {
            Some(from) => self.client.events_from(self.account.as_deref(), from).await?,
            None => self.client.events(self.account.as_deref(), cursor).await?,
        };
        eprintln!("Watching; Ctrl-C stops.");
        loop {
            match events.next().await {
                Ok(Event::Intent(intent)) => self.out.event(&intent, events.cursor())?,
                Ok(Event::Reset) => self.out.show(&json!({"reset": true}), || {
                    vec!["Some changes were missed. `order list` shows how things stand.".into()]
                })?,
                Err(error) if error.is_transient() => {
                    eprintln!("Reconnecting: {}", plain(&error.to_string()));
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
}

async fn print_file(mut export: Export) -> Result<()> {
    while let Some(bytes) = export.next().await.context("the file is incomplete")? {
        std::io::stdout().write_all(&bytes)?;
    }
    Ok(())
}
