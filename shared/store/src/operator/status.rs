//! How much is in doubt. The cost follows the number of unsettled intents, not that of open orders.

use super::Visibility;
use crate::rows::parse;
use crate::{Result, Store};
use domain::{DbState, IncidentKind, TenantId, Timestamp};
use protocol::operator::{Status, TenantStatus};
use sqlx::{query, query_file, query_scalar};
use std::collections::BTreeMap;
use strum::VariantArray;

impl Store {
    /// Every incident kind is in it, if only with a zero.
    pub async fn status(&self, visibility: &Visibility, state: &DbState) -> Result<Status> {
        let ids = visibility.tenant_ids();
        let mut db = self.pool.acquire().await?;
        let mut tenants = BTreeMap::new();
        for row in query_file!("sql/tenant_status.sql", &ids).fetch_all(&mut *db).await? {
            let status = TenantStatus {
                tenant: row.name.clone(),
                unknown_intents: row.unknown_intents.unsigned_abs(),
                escalations: row.escalations.unsigned_abs(),
                oldest_unknown_since: row.oldest_unknown_since,
                oldest_unsettled_cancel_since: row.oldest_unsettled_cancel_since,
                held_in_doubt: BTreeMap::new(),
            };
            tenants.insert(row.name, status);
        }
        for row in query_file!("sql/holds_in_doubt.sql", &ids).fetch_all(&mut *db).await? {
            if let Some(tenant) = tenants.get_mut(&row.tenant)
                && let Some(market) = state
                    .catalog
                    .tenant(TenantId(row.tenant_id))
                    .and_then(|it| it.markets.get(&row.instrument))
                && let Some(asset) = market.contract.held_asset(parse(&row.side)?)
            {
                *tenant.held_in_doubt.entry(asset.into()).or_default() += &parse(&row.held)?;
            }
        }

        let mut open_incidents =
            BTreeMap::from_iter(IncidentKind::VARIANTS.iter().map(|kind| (kind.to_string(), 0)));
        let counts = query!(
            r#"SELECT kind, count(*) AS "count!" FROM incident
               WHERE resolved_at IS NULL AND coalesce(tenant_id = ANY ($1), $2) GROUP BY kind"#,
            &ids,
            visibility.venue_wide,
        );
        open_incidents.extend(
            counts.fetch_all(&mut *db).await?.into_iter().map(|row| (row.kind, row.count.unsigned_abs())),
        );
        let pending_proposals = query_scalar!(
            r#"SELECT count(*) AS "count!" FROM proposal p
               WHERE tenant_ids <@ $1 AND status = 'pending' AND present_status(p) = 'pending'"#,
            &ids,
        );
        Ok(Status {
            at: state.now,
            recovering: !state.intact
                || !visibility.tenants.iter().all(|tenant| state.is_in_sync_for(*tenant)),
            standby_is_asynchronous: crate::recovery::standby_is_asynchronous(&mut db).await?,
            tenants: tenants.into_values().collect(),
            open_incidents,
            pending_proposals: pending_proposals.fetch_one(&mut *db).await?.unsigned_abs(),
        })
    }

    /// How many entries wait for the relay, and since when.
    pub async fn outbox_backlog(&self) -> Result<(u64, Option<Timestamp>)> {
        let row = query!(r#"SELECT count(*) AS "count!", min(at) AS since FROM outbox"#)
            .fetch_one(&self.pool)
            .await?;
        Ok((row.count.unsigned_abs(), row.since))
    }
}
