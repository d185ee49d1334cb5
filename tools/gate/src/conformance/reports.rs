//! The feed and the snapshot.

use super::Checker;
use crate::api::Seen;
use anyhow::{Result, ensure};
use domain::{Record, Ref};
use protocol::venue::{Answers, Commands, Reports};
use std::time::{Duration, Instant};

const WAIT: Duration = Duration::from_millis(500);
/// How long a record may take to show in the feed.
const FEED_TIMEOUT: Duration = Duration::from_secs(5);

impl Checker<'_> {
    pub(super) async fn feed(&self) -> Result<()> {
        let start = self.venue.snapshot_page("").await?.as_of;
        let (order, live) = self.live_order().await?;
        let cancel = self.cancel(&order).await?;
        let expected = [Some(&*live), cancel.target.as_deref(), Some(&*cancel)];
        let expected = Vec::from_iter(expected.into_iter().flatten().map(essence));

        // Twice, because the ledger may go back and read again.
        for _ in 0..2 {
            let (mut after, mut found, started) = (start, Vec::new(), Instant::now());
            while found != expected {
                let page = self.feed_page(after, WAIT).await?;
                page.require(page.reports.is_empty() || page.next > after, "a `next` beyond `after`")?;
                let is_ours =
                    |record: &&Record| [order.reference, cancel.reference].contains(&record.reference);
                found.extend(page.reports.iter().filter(is_ours).map(essence));
                after = page.next;
                let may_come = expected.starts_with(&found) && started.elapsed() < FEED_TIMEOUT;
                page.require(
                    found == expected || may_come,
                    format_args!("after {start}, exactly {expected:?}, and found {found:?}"),
                )?;
            }
        }
        Ok(())
    }

    pub(super) async fn long_poll(&self) -> Result<()> {
        let end = self.venue.snapshot_page("").await?.as_of;
        let started = Instant::now();
        let page = self.feed_page(end, WAIT).await?;
        let has_waited = page.next > end || started.elapsed() >= WAIT / 2;
        page.require(has_waited, "the call to be held for `wait_ms`, since there is nothing new")?;
        page.require(page.next >= end, "a `next` no lower than `after`")
    }

    pub(super) async fn feed_out_of_range(&self) -> Result<()> {
        let end = self.venue.snapshot_page("").await?.as_of;
        let far = end.saturating_add(1_000_000_000);
        let gone = self
            .venue
            .api()?
            .get(&format!("/v1/reports?after={far}&wait_ms=0"))
            .await?
            .read::<Reports>(&[410])?;
        gone.require(gone.next <= end, "a `next` just before the oldest record")
    }

    pub(super) async fn snapshot(&self) -> Result<()> {
        let ((_, live), (closed, _)) = (self.live_order().await?, self.live_order().await?);
        self.cancel(&closed).await?;
        let open = self.venue.open_orders().await?;
        let has_live = open.iter().any(|record| essence(record) == essence(&live));
        open.require(has_live, format_args!("the open order {}", live.reference))?;
        let lacks_closed = open.iter().all(|record| record.reference != closed.reference);
        open.require(lacks_closed, format_args!("no record of the canceled order {}", closed.reference))
    }

    pub(super) async fn one_journal(&self) -> Result<()> {
        let cancel = Commands { commands: vec![self.venue.cancel(Ref(rand::random()), None)] };
        let answers = self.venue.api()?.post("/v1/commands", &cancel).await?.read::<Answers>(&[200])?;
        let (info, snapshot) = (self.venue.info().await?, self.venue.snapshot_page("").await?);
        let feed = self.feed_page(snapshot.as_of, Duration::ZERO).await?;
        let stated = [
            info.showing(&info.journal_id),
            answers.showing(&answers.journal_id),
            snapshot.showing(&snapshot.journal_id),
            feed.showing(&feed.journal_id),
        ];
        let first = &self.abilities.journal_id;
        ensure!(!first.is_empty(), "`journal_id` is empty");
        stated
            .iter()
            .try_for_each(|id| id.require(id.value == first, format_args!("the `journal_id` {first:?}")))
    }

    async fn feed_page(&self, after: u64, wait: Duration) -> Result<Seen<Reports>> {
        self.venue
            .api()?
            .get(&format!("/v1/reports?after={after}&wait_ms={}", wait.as_millis()))
            .await?
            .read(&[200])
    }
}

fn essence(record: &Record) -> String {
    format!("{} version {} {}", record.reference, record.version, record.status)
}
