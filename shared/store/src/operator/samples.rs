//! A day of samples, for the console's plots. Alerts never depend on them.

use super::Visibility;
use crate::{Result, Store};
use sqlx::{PgConnection, query_file};
use std::collections::BTreeMap;
use std::time::Duration;

pub const SAMPLE_EVERY: Duration = Duration::from_secs(10);

/// Equal spans of time, oldest first. `None` is a span in which no console was sampling.
#[derive(Debug)]
pub struct Plot {
    /// The greatest age of an UNKNOWN intent, in seconds.
    pub unknown_age: Vec<Option<f64>>,
    /// By venue, whether its link was up throughout.
    pub links: BTreeMap<String, Vec<Option<bool>>>,
}

pub(super) async fn take_samples(db: &mut PgConnection) -> Result<()> {
    query_file!("sql/take_samples.sql", SAMPLE_EVERY as _).execute(db).await?;
    Ok(())
}

impl Store {
    /// The last `spans` spans, each a multiple of [`SAMPLE_EVERY`]. It has the links of all venues.
    pub async fn plot(&self, visibility: &Visibility, span: Duration, spans: usize) -> Result<Plot> {
        let mut plot = Plot { unknown_age: vec![None; spans], links: BTreeMap::new() };
        let samples = query_file!(
            "sql/read_samples.sql",
            &visibility.tenant_ids(),
            span as _,
            spans as f64,
            (SAMPLE_EVERY / 2) as _
        );
        for row in samples.fetch_all(&self.pool).await? {
            let Some(index) = spans.checked_sub(row.spans_ago as usize + 1) else { continue };
            // A tenant with nothing UNKNOWN has no row, so any row shows that the span was sampled.
            let age = plot.unknown_age[index].get_or_insert(0.);
            match row.venue {
                Some(venue) => {
                    plot.links.entry(venue).or_insert_with(|| vec![None; spans])[index] =
                        Some(row.least > 0.);
                }
                None => *age = row.greatest,
            }
        }
        Ok(plot)
    }
}
