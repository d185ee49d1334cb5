//! Reads the venue's feed ahead of the reconciler. The stored position moves only when everything
//! before it is recorded, so if it stands still, the reader goes back to it (invariant 8).

use super::stuck::Streak;
use crate::link::{Link, check_opaque_id};
use crate::reporter::{Asked, MAX_RECORD_BYTES};
use crate::wire::{FeedPage, InDoubt, RawRecord, Wire};
use domain::Journal;
use protocol::topics::{Envelope, FeedPosition, Report};
use protocol::venue::Reports;
use runtime::Backoff;
use std::collections::VecDeque;
use std::time::Duration;
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep_until};

const LONG_POLL: Duration = Duration::from_secs(1);
/// For a venue that returns an empty page without waiting, and for a reader that is far ahead of the reconciler.
const PAUSE: Duration = Duration::from_millis(25);
/// Records that only repeat answers wait this long at most, since each report costs the reconciler a commit.
const REPEATS_WAIT: Duration = Duration::from_millis(100);
/// They also stop waiting once they are this many.
const MOST_REPEATS: usize = 500;
const POSITION_CHECK: Duration = Duration::from_millis(500);
const STALL: Duration = Duration::from_secs(3);
/// The most records that may be on their way to the reconciler.
const READ_AHEAD: usize = 10_000;
/// The reconciler takes a part at a time, so another venue's report waits for no more records than this.
const PART_RECORDS: usize = 50;
const PART_BYTES: usize = 400 << 10;

/// With the position that it follows.
type Page = (u64, Reports<RawRecord>);

pub async fn follow(link: &Link<impl Wire>, gap: &Notify) {
    let mut backoff = Backoff::new("read a venue's feed");
    let (mut streak, mut publish_backoff) = (Streak::default(), Backoff::new("publish a venue's feed"));
    loop {
        let (to_publish, pages) = mpsc::channel(1);
        let read = async {
            let to_publish = to_publish;
            tokio::select! {
                read = read_from_stored_position(link, gap, &to_publish, &mut backoff, &mut streak) => read,
                () = to_publish.closed() => Ok(()),
            }
        };
        // What has been read is published even if the next read fails.
        let (read, published) = tokio::join!(read, keep_publishing(link, pages, &mut publish_backoff));
        if let Err(error) = published {
            publish_backoff.failed(&error).await;
        } else if let Err(error) = read {
            backoff.failed(&error).await;
        }
    }
}

/// Returns when it must start again.
async fn read_from_stored_position(
    link: &Link<impl Wire>,
    gap: &Notify,
    to_publish: &mpsc::Sender<Page>,
    backoff: &mut Backoff,
    streak: &mut Streak,
) -> anyhow::Result<()> {
    let (journal, journal_id) = link.journal_of_feed().await;
    let mut recorded = link.store.feed_position(&link.name, journal).await?;
    let mut after = recorded.after;
    // The end and the size of each page that is not yet recorded.
    let mut ahead: VecDeque<(u64, usize)> = VecDeque::new();
    let (mut checked_at, mut moved_at) = (Instant::now(), Instant::now());

    loop {
        let mut next_page_at = Instant::now() + PAUSE;
        let is_far_ahead = ahead.iter().map(|(_, size)| size).sum::<usize>() >= READ_AHEAD;
        if is_far_ahead || checked_at.elapsed() >= POSITION_CHECK {
            let position = link.store.feed_position(&link.name, journal).await?;
            checked_at = Instant::now();
            ahead.retain(|(end, _)| *end > position.after);
            if position > recorded || ahead.is_empty() {
                moved_at = checked_at;
            }
            if std::mem::replace(&mut recorded, position) > position || moved_at.elapsed() > STALL {
                return Ok(());
            }
        }
        if !is_far_ahead {
            match read_page(link, after, &journal_id).await {
                Ok(FeedPage::Records(page)) => {
                    link.expect_journal(&journal_id, &page.journal_id).await?;
                    if page.next > after {
                        ahead.push_back((page.next, page.reports.len()));
                        if !page.reports.is_empty() {
                            next_page_at = Instant::now();
                        }
                        to_publish.send((std::mem::replace(&mut after, page.next), page)).await?;
                    }
                }
                Ok(FeedPage::Gap(page)) => {
                    link.expect_journal(&journal_id, &page.journal_id).await?;
                    streak.end();
                    return skip_gap(link, journal, after, page.next, gap).await;
                }
                Err(why) => {
                    streak.extend(link, journal, after, &why).await?;
                    anyhow::bail!("{}: {why}", link.name);
                }
            }
            streak.end();
            backoff.succeeded();
        }
        if next_page_at > Instant::now() {
            sleep_until(next_page_at).await;
        }
    }
}

/// A page from another journal has positions of its own, so its `next` is not judged.
async fn read_page(link: &Link<impl Wire>, after: u64, journal_id: &str) -> Result<FeedPage, InDoubt> {
    let read = link.wire.feed(after, LONG_POLL).await?;
    let (page, moves_rightly) = match &read {
        FeedPage::Records(page) => (page, page.next > after || page.next == after && page.reports.is_empty()),
        FeedPage::Gap(page) => (page, page.next != after),
    };
    check_opaque_id(&page.journal_id)?;
    let is_sound = page.journal_id != journal_id || moves_rightly && i64::try_from(page.next).is_ok();
    is_sound.then_some(read).ok_or_else(|| InDoubt("the reply has a bad `next`".into()))
}

async fn skip_gap(
    link: &Link<impl Wire>,
    journal: Journal,
    from: u64,
    to: u64,
    gap: &Notify,
) -> anyhow::Result<()> {
    // What was read before the gap gets its chance to be recorded. Otherwise the gap begins earlier.
    link.feed_passes(journal, from, STALL).await?;
    link.store.skip_feed(&link.name, journal, from, to).await?;
    gap.notify_one();
    Ok(())
}

/// Joins pages until one has a record that the reconciler lacks, such as a resting order's fill.
async fn keep_publishing(
    link: &Link<impl Wire>,
    mut pages: mpsc::Receiver<Page>,
    backoff: &mut Backoff,
) -> anyhow::Result<()> {
    let (asked, mut answers) = (link.asking(), link.answers.subscribe());
    while let Some((after, mut page)) = pages.recv().await {
        let (until, mut unanswered, mut compared) = (Instant::now() + REPEATS_WAIT, Vec::new(), 0);
        while page.reports.len() < MOST_REPEATS {
            let new_records = page.reports[compared..].iter();
            unanswered.extend(new_records.filter_map(|record| answers.borrow().unanswered(record)));
            compared = page.reports.len();
            tokio::select! {
                biased;
                _ = answers.wait_for(|answers| unanswered.iter().any(|it| answers.is_news(it))) => break,
                () = sleep_until(until) => break,
                next = pages.recv() => {
                    let Some((_, next)) = next else { break };
                    page.reports.extend(next.reports);
                    page.next = next.next;
                }
            }
        }
        publish(link, &asked, after, page).await?;
        backoff.succeeded();
    }
    Ok(())
}

async fn publish(
    link: &Link<impl Wire>,
    asked: &Asked,
    after: u64,
    page: Reports<RawRecord>,
) -> anyhow::Result<()> {
    let mut from = FeedPosition { after, skip: 0 };
    let mut unread = page.reports.into_iter().peekable();
    let mut parts = Vec::new();
    while from.after == after {
        let (mut records, mut bytes, mut to) = (Vec::new(), 0, from);
        while let Some(record) = unread.next_if(|_| records.len() < PART_RECORDS && bytes < PART_BYTES) {
            to.skip += 1;
            if record.get().len() <= MAX_RECORD_BYTES {
                bytes += record.get().len();
                records.push(record);
            } else {
                link.set_aside(&record, "it is over 256 KiB").await?;
            }
        }
        if unread.peek().is_none() {
            to = FeedPosition { after: page.next, skip: 0 };
        }
        let message =
            Report::Feed { venue: link.name.clone(), journal_id: page.journal_id.clone(), from, to, records };
        // One lane, so that pages are recorded in order.
        parts.push(Envelope { lane: 0, claim_epoch: None, trace: None, message });
        from = to;
    }
    for some in parts.chunks(64) {
        link.publish(asked, some).await?;
    }
    Ok(())
}
