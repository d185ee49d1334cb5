//! The venue under test, reached directly. It remembers the orders sent to it, to cancel them in the end.

mod fix;

pub(crate) use self::fix::FixVenue;

use crate::api::{Api, Seen};
use anyhow::{Result, bail, ensure};
use chrono::{TimeDelta, Utc};
use domain::{Decimal, Instruction, Kind, OrderTerms, PayloadHash, Record, RecordStatus, Ref, Side};
use fix_orders::Dialect;
use protocol::venue::{
    Answer, Answers, Command, Commands, Generation, Info, Outcome, Question, Questions, Reports, Snapshot,
};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_SNAPSHOT_PAGES: usize = 1_000;

/// A small buy that is meant to rest.
#[derive(Clone)]
pub struct TestOrder {
    pub tenant: String,
    pub account: String,
    pub instrument: String,
    pub quantity: Decimal,
    pub price: Decimal,
    pub tick: Decimal,
    /// A price at which the venue may trade. Without one, nothing does.
    pub fill_price: Option<Decimal>,
}

impl TestOrder {
    /// The first of `step`, 10 × `step`, 100 × `step` … that reaches `least`.
    pub fn round_amount(step: &Decimal, least: &Decimal) -> Decimal {
        let mut amount = step.clone();
        while amount < *least {
            amount = &amount * &10.into();
        }
        amount
    }

    pub(crate) fn price_up(&self, ticks: i64) -> Decimal {
        &self.price + &(&self.tick * &ticks.into())
    }
}

pub struct TestVenue {
    pub(crate) url: String,
    link: Link,
    pub(crate) order: TestOrder,
    memory: Mutex<Memory>,
}

enum Link {
    Http(Api),
    Fix(Arc<FixVenue>),
}

#[derive(Default)]
struct Memory {
    generation: Option<String>,
    orders: BTreeSet<Ref>,
}

impl TestVenue {
    /// With no token it makes one up, so a venue that admits anyone still keeps it apart from a ledger.
    /// Over FIX the token is the password.
    pub fn new(url: &str, token: Option<&str>, dialect: Option<Dialect>, order: TestOrder) -> Result<Self> {
        let made_up = format!("gate-{}", Ref(rand::random()));
        let link = match dialect {
            Some(dialect) => Link::Fix(FixVenue::new(url, token, dialect)),
            None => Link::Http(Api::new(url, token.unwrap_or(&made_up))?),
        };
        Ok(Self { url: url.into(), link, order, memory: Mutex::default() })
    }

    pub(crate) fn api(&self) -> Result<&Api> {
        let Link::Http(api) = &self.link else { bail!("FIX has no such call") };
        Ok(api)
    }

    pub(crate) fn fix(&self) -> Option<&Arc<FixVenue>> {
        if let Link::Fix(fix) = &self.link { Some(fix) } else { None }
    }

    pub(crate) async fn info(&self) -> Result<Seen<Info>> {
        let Some(fix) = self.fix() else { return self.api()?.get("/v1/info").await?.read(&[200]) };
        let (can_query, features) = (fix.dialect.status_rate(None) > 0, fix.dialect.features.clone());
        Ok(fix.log_on().await?.showing(Info { can_query, features, ..Info::default() }))
    }

    /// Later commands name it.
    pub(crate) async fn new_generation(&self) -> Result<Seen<Generation>> {
        let fresh =
            self.api()?.post("/v1/generation", &serde_json::Map::new()).await?.read::<Generation>(&[200])?;
        self.memory().generation = Some(fresh.generation.clone());
        Ok(fresh)
    }

    pub(crate) fn terms(&self) -> OrderTerms {
        let order = &self.order;
        OrderTerms::limit(
            &order.account,
            &order.instrument,
            Side::Buy,
            order.quantity.clone(),
            order.price.clone(),
        )
    }

    pub(crate) fn place(&self) -> Command {
        Command {
            not_after: Some(Utc::now() + TimeDelta::minutes(10)),
            ..self.command(Instruction::Place(self.terms()))
        }
    }

    pub(crate) fn cancel(&self, target_ref: Ref, expected_version: Option<u64>) -> Command {
        let OrderTerms { account, instrument, .. } = self.terms();
        self.command(Instruction::Cancel { account, instrument, target_ref, expected_version })
    }

    pub(crate) fn amend(&self, target_ref: Ref, expected_version: u64, price: Decimal) -> Command {
        let OrderTerms { account, instrument, .. } = self.terms();
        self.command(Instruction::Amend {
            account,
            instrument,
            target_ref,
            expected_version,
            quantity: None,
            price: Some(price),
        })
    }

    fn command(&self, instruction: Instruction) -> Command {
        Command {
            tenant: self.order.tenant.clone(),
            reference: Ref(rand::random()),
            payload_hash: PayloadHash(rand::random()),
            claim_epoch: 1,
            instruction,
            not_after: None,
            generation: self.memory().generation.clone(),
            traceparent: None,
        }
    }

    pub(crate) fn remember(&self, commands: &[Command]) {
        let orders = commands.iter().filter(|command| command.instruction.kind() == Kind::Place);
        self.memory().orders.extend(orders.map(|order| order.reference));
    }

    pub(crate) async fn send(&self, command: &Command) -> Result<Seen<Answer>> {
        if let Some(fix) = self.fix() {
            self.remember(std::slice::from_ref(command));
            return fix.send(command).await;
        }
        let answers = self.send_all(vec![command.clone()]).await?;
        Ok(answers.showing(answers[0].clone()))
    }

    pub(crate) async fn send_all(&self, commands: Vec<Command>) -> Result<Seen<Vec<Answer>>> {
        self.remember(&commands);
        let refs = Vec::from_iter(commands.iter().map(|command| command.reference));
        self.answers(self.api()?.post("/v1/commands", &Commands { commands }).await?, &refs)
    }

    pub(crate) async fn query(&self, reference: Ref) -> Result<Seen<Answer>> {
        match self.fix() {
            Some(fix) => fix.query(&Command { reference, ..self.place() }).await,
            None => self.ask("/v1/query", reference, None).await,
        }
    }

    pub(crate) async fn fence(&self, reference: Ref) -> Result<Seen<Answer>> {
        self.ask("/v1/fence", reference, Some(1)).await
    }

    pub(crate) fn question(&self, reference: Ref, claim_epoch: Option<u32>) -> Questions {
        let tenant = self.order.tenant.clone();
        Questions { intents: vec![Question { tenant, reference, claim_epoch, traceparent: None }] }
    }

    async fn ask(&self, path: &str, reference: Ref, claim_epoch: Option<u32>) -> Result<Seen<Answer>> {
        let reply = self.api()?.post(path, &self.question(reference, claim_epoch)).await?;
        let answers = self.answers(reply, &[reference])?;
        Ok(answers.showing(answers[0].clone()))
    }

    fn answers(&self, reply: Seen<String>, refs: &[Ref]) -> Result<Seen<Vec<Answer>>> {
        let answers = reply.read::<Answers>(&[200])?.value.answers;
        let answered = answers.iter().map(|answer| (&answer.tenant, answer.reference));
        let is_complete = answered.eq(refs.iter().map(|reference| (&self.order.tenant, *reference)));
        reply.require(is_complete, "one answer for each item, in order, with its `tenant` and `ref`")?;
        for record in answers.iter().filter_map(|answer| answer.record.as_ref()) {
            record.check().map_err(|why| reply.exchange.expected(format!("a valid record, but {why}")))?;
        }
        Ok(reply.showing(answers))
    }

    pub(crate) async fn snapshot_page(&self, cursor: &str) -> Result<Seen<Snapshot>> {
        let query = [("tenant", self.order.tenant.as_str()), ("cursor", cursor)];
        let url = reqwest::Url::parse_with_params(self.api()?.url(), query)?;
        self.api()?.get(&format!("/v1/snapshot?{}", url.query().unwrap_or_default())).await?.read(&[200])
    }

    /// Where to start [`Self::versions`].
    pub(crate) async fn feed_end(&self) -> Result<u64> {
        Ok(if self.fix().is_some() { 0 } else { self.snapshot_page("").await?.as_of })
    }

    /// The records of an order, in the feed from `after` on.
    pub(crate) async fn versions(&self, order: Ref, mut after: u64) -> Result<Seen<Vec<Record>>> {
        if let Some(fix) = self.fix() {
            return Ok(fix.versions(order));
        }
        let mut versions = Vec::new();
        loop {
            let page = self
                .api()?
                .get(&format!("/v1/reports?after={after}&wait_ms=0"))
                .await?
                .read::<Reports>(&[200])?;
            versions.extend(page.reports.iter().filter(|record| record.reference == order).cloned());
            if std::mem::replace(&mut after, page.next) >= page.next {
                let mut seen = page.showing(versions);
                seen.exchange.came_back = crate::api::shown(&serde_json::to_string(&seen.value)?);
                return Ok(seen);
            }
        }
    }

    /// Of every page, those that were sent from here.
    pub(crate) async fn open_orders(&self) -> Result<Seen<Vec<Record>>> {
        if let Some(fix) = self.fix() {
            return Ok(fix.open_orders(self.memory().orders.iter().copied()));
        }
        let (mut open, mut cursor) = (Vec::new(), String::new());
        for _ in 0..MAX_SNAPSHOT_PAGES {
            let page = self.snapshot_page(&cursor).await?;
            let is_ours = |order: &&Record| self.memory().orders.contains(&order.reference);
            open.extend(page.open_orders.iter().filter(is_ours).cloned());
            cursor = page.next_cursor.clone().unwrap_or_default();
            if cursor.is_empty() {
                return Ok(page.showing(open));
            }
        }
        bail!("The snapshot had not ended after {MAX_SNAPSHOT_PAGES} pages.")
    }

    /// Cancels every order that was sent from here and may still be open, and no other.
    pub async fn cancel_leftovers(&self) -> Result<()> {
        let sent = Vec::from_iter(self.memory().orders.iter().copied());
        if sent.is_empty() {
            return Ok(());
        }
        if self.info().await?.can_void {
            self.new_generation().await?;
        }
        if let Some(fix) = self.fix() {
            let cancels = Vec::from_iter(
                self.open_orders().await?.iter().map(|order| self.cancel(order.reference, None)),
            );
            futures_util::future::join_all(cancels.iter().map(|cancel| fix.send(cancel))).await;
            fix.log_out().await;
        } else {
            // Whether the snapshot tells the truth is itself in question, so it only has the last word.
            for order in sent {
                self.api()?
                    .post("/v1/commands", &Commands { commands: vec![self.cancel(order, None)] })
                    .await?;
            }
        }
        let open = Vec::from_iter(self.open_orders().await?.iter().map(|order| order.reference.to_string()));
        ensure!(open.is_empty(), "these refs are still open: {}", open.join(", "));
        Ok(())
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seen<Answer> {
    pub fn is(&self, outcome: Outcome) -> Result<()> {
        self.require(self.outcome == outcome, format_args!("the outcome `{outcome}`"))
    }

    /// The record that must come with this outcome.
    pub fn with_record(&self, outcome: Outcome) -> Result<&Record> {
        self.is(outcome)?;
        self.record.as_ref().ok_or_else(|| self.exchange.expected("a `record` in the answer"))
    }

    /// The record of a first arrival.
    pub fn ends(&self, status: RecordStatus) -> Result<&Record> {
        let record = self.with_record(Outcome::Accepted)?;
        self.require(record.status == status, format_args!("a record with the status `{status}`"))?;
        Ok(record)
    }

    pub fn is_rejected_as(&self, code: &str) -> Result<&Record> {
        let record = self.ends(RecordStatus::Rejected)?;
        let has_code = record.reason.as_ref().is_some_and(|reason| reason.code == code);
        self.require(has_code, format_args!("a rejection with the code `{code}`"))?;
        Ok(record)
    }
}
