//! Whether a venue keeps to the venue protocol. Each check uses refs of its own, so one failure does not
//! cause the next.

mod commands;
mod features;
pub(crate) mod fills;
mod fix;
mod questions;
mod reports;

use crate::api::Seen;
use crate::venue::{FixVenue, TestVenue};
use anyhow::{Context, Result};
use domain::{Record, RecordStatus};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use protocol::venue::{Command, Info};
use std::sync::Arc;

struct Checker<'a> {
    venue: &'a TestVenue,
    abilities: Info,
}

/// Calls `tell` with each rule and its outcome. Fails if the venue cannot be checked at all. Returns what else a
/// reader should know of the venue.
pub async fn check(venue: &TestVenue, mut tell: impl FnMut(&str, Result<()>)) -> Result<Vec<String>> {
    let abilities = venue.info().await.context("the venue does not answer its link check")?.value;
    if abilities.can_void {
        venue.new_generation().await.context("the venue says `can_void`, and gives no generation")?;
    }
    let (it, mut notes) = (Checker { venue, abilities }, Vec::new());
    let of_features = it.abilities.features.iter().map(|feature| it.feature(*feature));
    for (rule, check) in
        venue.fix().map_or_else(|| of_protocol(&it), |fix| of_fix(&it, fix)).into_iter().chain(of_features)
    {
        tell(rule, check.await);
    }
    // It comes after the features, one of which counts on the account having no position.
    match fills::check(venue).await {
        Ok(note) if note.starts_with(fills::NOT_TESTED) => notes.push(note),
        outcome => tell("Fills and their totals agree", outcome.map(|note| notes.push(note))),
    }
    if let Some(fix) = venue.fix() {
        let repeat = it.repeated_cl_ord_id(fix).await;
        notes.push(repeat.map_or("The venue gave no answer to a repeated ClOrdID.", |note| note).into());
    }
    if !it.abilities.can_fence {
        notes.push(
            "The venue cannot fence. The protocol allows that, and the gate's control 9 does not.".into(),
        );
    }
    Ok(notes)
}

type Checks<'a> = Vec<(&'static str, LocalBoxFuture<'a, Result<()>>)>;

fn of_fix<'a>(it: &'a Checker, fix: &'a Arc<FixVenue>) -> Checks<'a> {
    let mut checks = vec![
        ("An order rests, and its report echoes its terms", it.order_rests().boxed_local()),
        ("An `ioc` order does not rest", it.immediate_or_cancel().boxed_local()),
        ("A cancel closes its order, once", it.cancels().boxed_local()),
        (
            "A replace moves its order, and one with a stale OrigClOrdID is rejected",
            it.replaces(fix).boxed_local(),
        ),
        ("A cancel of an unknown order is rejected", it.cancel_of_unknown_order(fix).boxed_local()),
    ];
    if it.abilities.can_query {
        checks
            .push(("A status request tells an unknown order from a closed one", it.queries().boxed_local()));
    }
    checks
}

fn of_protocol<'a>(it: &'a Checker) -> Checks<'a> {
    vec![
        ("An order rests, and its record echoes the command", it.order_rests().boxed_local()),
        ("Fields that the venue does not know are skipped", it.skips_unknown_fields().boxed_local()),
        ("A batch is applied in order", it.batch_in_order().boxed_local()),
        ("A bad command is rejected alone", it.bad_command_alone().boxed_local()),
        ("A repeated ref is a duplicate, conflict or stale epoch", it.repeats().boxed_local()),
        ("Commands that race with one ref make one order", it.racing_repeats().boxed_local()),
        ("An order past `not_after` is rejected, for good", it.expired().boxed_local()),
        ("An `ioc` order does not rest", it.immediate_or_cancel().boxed_local()),
        ("A cancel closes its order, once", it.cancels().boxed_local()),
        ("An amend raises the version, and a stale one is rejected", it.amends().boxed_local()),
        ("A cancel may overtake its order", it.cancel_overtakes().boxed_local()),
        ("Queries are as `can_query` says", it.queries().boxed_local()),
        ("Fences are as `can_fence` says", it.fences().boxed_local()),
        ("Generations are as `can_void` says", it.generations().boxed_local()),
        ("The feed has every version, in order", it.feed().boxed_local()),
        ("The feed waits for a record", it.long_poll().boxed_local()),
        ("A feed position out of range is 410", it.feed_out_of_range().boxed_local()),
        ("The snapshot lists open orders only", it.snapshot().boxed_local()),
        ("Every reply has the same `journal_id`", it.one_journal().boxed_local()),
    ]
}

impl Checker<'_> {
    async fn live_order(&self) -> Result<(Command, Seen<Record>)> {
        let order = self.venue.place();
        let answer = self.venue.send(&order).await?;
        let record = answer.ends(RecordStatus::Live).context("the test order did not rest")?;
        Ok((order, answer.showing(record.clone())))
    }

    async fn cancel(&self, order: &Command) -> Result<Seen<Record>> {
        let answer = self.venue.send(&self.venue.cancel(order.reference, None)).await?;
        Ok(answer.showing(answer.ends(RecordStatus::Applied)?.clone()))
    }
}
