//! Notices a feed that cannot be read although the venue's link is up. The page is never skipped, since
//! it may hold fills, so a person has to have the venue mend it.

use crate::link::Link;
use crate::wire::Wire;
use domain::{Incident, IncidentKind, Journal};
use std::fmt::Display;
use tokio::time::Instant;

/// Fewer could be one outage, or one pause of this process.
const FAILURES: u32 = 3;

/// The failures to read the feed since its last good page.
#[derive(Default)]
pub struct Streak(Option<(Instant, u32)>);

impl Streak {
    pub fn end(&mut self) {
        self.0 = None;
    }

    /// Opens an incident once the streak has lasted for the venue's `escalate_after`.
    pub async fn extend(
        &mut self,
        link: &Link<impl Wire>,
        journal: Journal,
        after: u64,
        why: &(impl Display + Sync),
    ) -> store::Result<()> {
        // A link that is down has an alert of its own.
        if link.wire.info().await.is_err() {
            self.end();
            return Ok(());
        }
        let (since, failures) = self.0.get_or_insert((Instant::now(), 0));
        *failures = failures.saturating_add(1);
        let escalate_after =
            link.venue().and_then(|venue| venue.escalate_after.to_std().ok()).unwrap_or_default();
        if *failures < FAILURES || since.elapsed() < escalate_after {
            return Ok(());
        }
        let detail =
            format!("The feed cannot be read after {after}, so later fills are not booked from it: {why}.");
        let cause = format!("feed/{journal}/{after}");
        let incident = Incident::at_venue(IncidentKind::RecordUnreadable, &link.name, cause, detail);
        link.store.open_incidents(&[incident]).await
    }
}
