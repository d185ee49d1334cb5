//! The stub venue's memory. Every order rests, and each record is written once, as the JSON it is sent as.

use crate::trader::{PRICE, Tally};
use anyhow::{Result, bail, ensure};
use chrono::{SecondsFormat, Utc};
use domain::{Decimal, Ref};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;
use uuid::Uuid;

pub const JOURNAL: &str = r#""journal_id":"stub""#;
const PAGE: usize = 2_000;

#[derive(Deserialize)]
pub struct Command<'a> {
    tenant: &'a str,
    #[serde(rename = "ref")]
    reference: &'a str,
    payload_hash: &'a str,
    kind: &'a str,
    generation: Option<&'a str>,
    #[serde(borrow)]
    account: &'a RawValue,
    instrument: &'a str,
    side: &'a str,
    quantity: &'a str,
    price: &'a str,
}

#[derive(Default)]
pub struct Book {
    /// Also the list of open orders, since each has one record and none closes.
    feed: Vec<Box<str>>,
    /// Where in the feed an order is. Refs are salted by tenant, so they differ between tenants.
    orders: HashMap<Ref, usize>,
    fenced: HashSet<Ref>,
    generation: u64,
    /// Every arrival, a second one too.
    pub arrivals: Tally,
}

impl Book {
    pub fn feed_length(&self) -> usize {
        self.feed.len()
    }

    /// Restate's whole protocol.
    pub fn plain_order(&mut self, id: Uuid) -> String {
        self.arrivals = self.arrivals.and(Ref(id.into_bytes()));
        format!(r#"{{"id":"{id}","status":"live","venue_ref":"V{}"}}"#, self.arrivals.count)
    }

    pub fn new_generation(&mut self) -> String {
        self.generation += 1;
        format!(r#"{{{JOURNAL},"generation":"{}"}}"#, self.generation)
    }

    pub fn commands(&mut self, commands: &[Command]) -> Result<String> {
        let at = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true);
        let mut answers = Answers::with_room_for(commands.len());
        for command in commands {
            let Command {
                tenant,
                reference,
                payload_hash,
                kind,
                account,
                instrument,
                side,
                quantity,
                price,
                ..
            } = command;
            ensure!(*kind == "place", "the stub venue only takes new orders");
            if command.generation.is_some_and(|named| named.parse() != Ok(self.generation)) {
                answers.push(tenant, reference, "void", None)?;
                continue;
            }
            let key = reference.parse()?;
            self.arrivals = self.arrivals.and(key);
            if self.fenced.contains(&key) {
                answers.push(tenant, reference, "fenced", None)?;
                continue;
            }
            let number = self.feed.len();
            if *self.orders.entry(key).or_insert(number) != number {
                bail!("the order {reference} arrived twice");
            }
            let record = format!(
                r#"{{"tenant":"{tenant}","ref":"{reference}","payload_hash":"{payload_hash}","kind":"place","account":{account},"instrument":"{instrument}","version":1,"at":"{at}","status":"live","venue_order_id":"V{number}","side":"{side}","quantity":"{quantity}","price":"{price}","filled_quantity":"0","filled_notional":"0"}}"#
            );
            answers.push(tenant, reference, "accepted", Some(&record))?;
            self.feed.push(record.as_str().into());
        }
        Ok(answers.finish())
    }

    /// A query or, with `fence`, a request for a fence.
    pub fn probe(&mut self, questions: &[protocol::venue::Question], fence: bool) -> Result<String> {
        let mut answers = Answers::with_room_for(questions.len());
        for question in questions {
            let record = self.orders.get(&question.reference).map(|number| &*self.feed[*number]);
            if fence && record.is_none() {
                self.fenced.insert(question.reference);
            }
            let absent = if self.fenced.contains(&question.reference) { "fenced" } else { "not_found" };
            let outcome = if record.is_some() { "found" } else { absent };
            answers.push(&question.tenant, &question.reference.to_string(), outcome, record)?;
        }
        Ok(answers.finish())
    }

    /// Adds the fills with these numbers to each of the first `orders` orders. The snapshot is wrong from then on.
    pub fn fill(&mut self, orders: usize, numbers: Range<u32>) -> Result<()> {
        let (quantity, price): (Decimal, Decimal) = ("0.0000001".parse()?, PRICE.parse()?);
        for number in numbers {
            let filled = &quantity * &Decimal::from(i64::from(number));
            let notional = &filled * &price;
            let totals = format!(
                r#""filled_quantity":"{filled}","filled_notional":"{notional}","last_fill":{{"fill_id":"T{number}","quantity":"{quantity}","price":"{price}"}}"#
            );
            for order in 0..orders {
                let record = self.feed[order]
                    .replace(r#""version":1"#, &format!(r#""version":{}"#, number + 1))
                    .replace(r#""live""#, r#""partial""#)
                    .replace(r#""filled_quantity":"0","filled_notional":"0""#, &totals);
                self.feed.push(record.into());
            }
        }
        Ok(())
    }

    /// `None` if `after` is out of range.
    pub fn reports(&self, after: usize) -> Option<String> {
        let page = self.page(after)?;
        Some(format!(r#"{{{JOURNAL},"reports":[{}],"next":{}}}"#, page.join(","), after + page.len()))
    }

    pub fn snapshot(&self, tenant: &str, cursor: usize) -> String {
        let page = self.page(cursor).unwrap_or_default();
        let own = format!(r#"{{"tenant":"{tenant}","#);
        let orders: Vec<&str> =
            page.iter().map(|record| &**record).filter(|record| record.starts_with(&own)).collect();
        let (next, as_of) = (cursor + page.len(), self.feed.len());
        let next = if next < as_of { format!(r#""{next}""#) } else { "null".into() };
        format!(
            r#"{{{JOURNAL},"as_of":{as_of},"open_orders":[{}],"positions":[],"next_cursor":{next}}}"#,
            orders.join(",")
        )
    }

    fn page(&self, from: usize) -> Option<&[Box<str>]> {
        self.feed.get(from..).map(|rest| &rest[..rest.len().min(PAGE)])
    }
}

struct Answers(String);

impl Answers {
    fn with_room_for(answers: usize) -> Self {
        Self(String::with_capacity(512 * answers + 64) + "{" + JOURNAL + r#","answers":["#)
    }

    fn push(&mut self, tenant: &str, reference: &str, outcome: &str, record: Option<&str>) -> Result<()> {
        let comma = if self.0.ends_with('[') { "" } else { "," };
        write!(self.0, r#"{comma}{{"tenant":"{tenant}","ref":"{reference}","outcome":"{outcome}""#)?;
        if let Some(record) = record {
            self.0.extend([r#","record":"#, record]);
        }
        self.0.push('}');
        Ok(())
    }

    fn finish(self) -> String {
        self.0 + "]}"
    }
}
