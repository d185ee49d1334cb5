//! The stub venue's memory. An order rests or fills whole, and each record is written once, as the JSON it is sent as.

use crate::trader::{PRICE, Tally};
use anyhow::{Context, Result, bail, ensure};
use chrono::{SecondsFormat, Utc};
use domain::{Decimal, Ref};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;
use uuid::Uuid;

pub const JOURNAL: &str = r#""journal_id":"stub""#;
const PAGE: usize = 2_000;
const FEE_RATE: &str = "0.001";
const RESTING: &str = r#""status":"live""#;
const FILLED: &str = r#""status":"filled""#;
const NOTHING_FILLED: &str = r#""filled_quantity":"0","filled_notional":"0""#;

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

/// What a fill needs of an order's record.
#[derive(Deserialize)]
struct Terms<'a> {
    tenant: &'a str,
    #[serde(rename = "ref")]
    reference: &'a str,
    #[serde(borrow)]
    account: &'a RawValue,
    instrument: &'a str,
    quantity: &'a str,
    price: &'a str,
}

#[derive(Default)]
pub struct Book {
    pub fills_on_arrival: bool,
    feed: Vec<Box<str>>,
    /// Resting orders fill oldest first, so the open ones are the feed's resting records from here on.
    oldest_open: usize,
    /// By tenant, account (as JSON) and instrument.
    positions: BTreeMap<[String; 3], Decimal>,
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
            let filled = if self.fills_on_arrival {
                Some(self.trade(&Terms { tenant, reference, account, instrument, quantity, price })?)
            } else {
                None
            };
            let (status, totals) =
                filled.as_deref().map_or((RESTING, NOTHING_FILLED), |totals| (FILLED, totals));
            let record = format!(
                r#"{{"tenant":"{tenant}","ref":"{reference}","payload_hash":"{payload_hash}","kind":"place","account":{account},"instrument":"{instrument}","version":1,"at":"{at}",{status},"venue_order_id":"V{number}","side":"{side}","quantity":"{quantity}","price":"{price}",{totals}}}"#
            );
            answers.push(tenant, reference, "accepted", Some(&record))?;
            self.feed.push(record.as_str().into());
        }
        Ok(answers.finish())
    }

    /// Fills the oldest resting order, and returns its ref.
    pub fn fill_oldest(&mut self) -> Result<Ref> {
        let number = (self.oldest_open..self.feed.len()).find(|number| self.is_open(*number));
        let number = number.context("no order rests at the stub venue")?;
        let resting = self.feed[number].clone();
        let terms: Terms = serde_json::from_str(&resting)?;
        let record = resting
            .replace(r#""version":1"#, r#""version":2"#)
            .replace(RESTING, FILLED)
            .replace(NOTHING_FILLED, &self.trade(&terms)?);
        let reference = terms.reference.parse()?;
        self.oldest_open = number + 1;
        self.orders.insert(reference, self.feed.len());
        self.feed.push(record.into());
        Ok(reference)
    }

    pub fn open_orders(&self) -> usize {
        (0..self.feed.len()).filter(|number| self.is_open(*number)).count()
    }

    fn is_open(&self, number: usize) -> bool {
        number >= self.oldest_open && self.feed[number].contains(RESTING)
    }

    /// Books a whole order, which is a buy, at its limit. Returns the totals for its record.
    fn trade(&mut self, terms: &Terms) -> Result<String> {
        let Terms { tenant, account, instrument, quantity, price, .. } = *terms;
        let bought: Decimal = quantity.parse()?;
        let notional = &bought * &price.parse::<Decimal>()?;
        let fee = &notional * &FEE_RATE.parse::<Decimal>()?;
        *self.positions.entry([tenant, account.get(), instrument].map(String::from)).or_default() += &bought;
        Ok(format!(
            r#""filled_quantity":"{quantity}","filled_notional":"{notional}","fees":{{"USD":"{fee}"}},"last_fill":{{"fill_id":"T{}","quantity":"{quantity}","price":"{price}"}}"#,
            self.feed.len()
        ))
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
                    .replace(NOTHING_FILLED, &totals);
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
        let open =
            (cursor..).zip(page).filter(|(number, record)| record.starts_with(&own) && self.is_open(*number));
        let orders = Vec::from_iter(open.map(|(_, record)| &**record));
        let (next, as_of) = (cursor + page.len(), self.feed.len());
        let (next, positions) = if next < as_of {
            (format!(r#""{next}""#), String::new())
        } else {
            ("null".into(), self.positions_of(tenant))
        };
        format!(
            r#"{{{JOURNAL},"as_of":{as_of},"open_orders":[{}],"positions":[{positions}],"next_cursor":{next}}}"#,
            orders.join(",")
        )
    }

    fn positions_of(&self, tenant: &str) -> String {
        let own = self.positions.iter().filter(|([owner, ..], _)| owner == tenant);
        let each = own.map(|([_, account, instrument], net)| {
            format!(r#"{{"account":{account},"instrument":"{instrument}","net_quantity":"{net}"}}"#)
        });
        Vec::from_iter(each).join(",")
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
