//! A day of samples, for the console's plots. Alerts never depend on them.

use super::Sight;
use crate::rows::Columns;
use crate::{Result, Store};
use sqlx::query;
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

impl Store {
    /// Replicas that sample in the same interval leave one sample.
    pub async fn sample(&self) -> Result<()> {
        const SQL: &str = "
            WITH pruned AS (DELETE FROM sample WHERE at < now() - interval '25 hours')
            INSERT INTO sample (at, series, name, value)
            SELECT date_bin($1, now(), 'epoch'), * FROM (
                SELECT 'link', name, (link_up_since IS NOT NULL)::int::float8 FROM venue
                UNION ALL
                SELECT 'unknown_age', name, extract(epoch FROM now() - since)::float8 FROM tenant t, LATERAL (
                    SELECT min(changed_at) since FROM intent WHERE tenant_id = t.id AND shelf = 'UNKNOWN') oldest
                WHERE since IS NOT NULL) taken
            ON CONFLICT DO NOTHING";
        query(SQL).bind(SAMPLE_EVERY).execute(&self.pool).await?;
        Ok(())
    }

    /// The last `spans` spans, each a multiple of [`SAMPLE_EVERY`]. It has the links of all venues.
    pub async fn plot(&self, sight: &Sight, span: Duration, spans: usize) -> Result<Plot> {
        // It ends a moment ago, because the sample of this very interval may not be taken yet.
        const SQL: &str = "
            SELECT floor(extract(epoch FROM greatest(now() - $4 - at, '0')) / extract(epoch FROM $2))::int,
                   CASE WHEN series = 'link' THEN name END, min(value), max(value)
            FROM sample WHERE at > now() - $4 - $2 * $3
              AND (series = 'link' OR name IN (SELECT name FROM tenant WHERE id = ANY ($1)))
            GROUP BY 1, 2";
        let mut plot = Plot { unknown_age: vec![None; spans], links: BTreeMap::new() };
        let select = sight.query(SQL).bind(span).bind(spans as f64).bind(SAMPLE_EVERY / 2);
        for row in &select.fetch_all(&self.pool).await? {
            let mut row = Columns::of(row);
            let Some(index) = spans.checked_sub(row.count()? as usize + 1) else { continue };
            let (venue, least, greatest): (Option<String>, f64, f64) = (row.get()?, row.get()?, row.get()?);
            // A tenant with nothing UNKNOWN has no row, so any row shows that the span was sampled.
            let age = plot.unknown_age[index].get_or_insert(0.);
            match venue {
                Some(venue) => {
                    plot.links.entry(venue).or_insert_with(|| vec![None; spans])[index] = Some(least > 0.);
                }
                None => *age = greatest,
            }
        }
        Ok(plot)
    }
}
