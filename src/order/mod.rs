//! `intent-ledger order`: the client API from a terminal.

mod args;
pub mod print;
mod verdict;

pub use args::Args;

use crate::dev::DevInfo;
use anyhow::{Context, Result, anyhow, bail};
use args::{Action, Connection, Submit};
use client::{Client, Doubt, Event, Outcome, Request};
use print::{Printer, plain};
use serde_json::json;
use std::io::ErrorKind;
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
            Action::Get { id, wait } => {
                self.out.id(&id)?;
                return self.out.outcome(&id, &self.client.verdict(&id, wait).await, false);
            }
            Action::Abandon { id } => {
                self.out.id(&id)?;
                return self.out.outcome(&id, &self.client.abandon(&id).await.outcome, false);
            }
            Action::History { id } => self.out.history(&self.client.history(&id).await?)?,
            Action::List { state, tag, limit, cursor } => {
                let mut filter = state.unwrap_or_default().limit(limit);
                if let Some(account) = &self.account {
                    filter = filter.account(account);
                }
                if let Some(tag) = &tag {
                    filter = filter.tag(tag);
                }
                if let Some(cursor) = &cursor {
                    filter = filter.after(cursor);
                }
                self.out.listing(&self.client.list(&filter).await?)?;
            }
            Action::Watch { cursor } => self.watch(cursor.as_deref()).await?,
            Action::Positions => self.out.positions(&self.client.positions(self.account()?).await?)?,
            Action::Markets => self.out.markets(&self.client.markets().await?)?,
            Action::Balances => {
                let account = self.account()?;
                self.out.balances(&self.client.balances(account).await?)?;
            }
        }
        Ok(ExitCode::SUCCESS)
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

    async fn watch(&self, cursor: Option<&str>) -> Result<()> {
        let mut events = self.client.events(self.account.as_deref(), cursor).await?;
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
