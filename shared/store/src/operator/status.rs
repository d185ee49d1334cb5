//! How much is in doubt. The cost follows the number of unsettled intents, not that of open orders.

use super::Sight;
use super::escalations::escalates_at;
use super::proposals::present_status;
use crate::rows::Columns;
use crate::{Condition, Result, Store};
use domain::{Decimal, IncidentKind, Timestamp, assets_of};
use protocol::operator::{Status, TenantStatus};
use sqlx::query;
use std::collections::BTreeMap;

const TENANTS: &str = concat!(
    "SELECT t.name, unknown.*, least(
         (SELECT min(received_at) FROM intent
          WHERE tenant_id = t.id AND kind IN ('cancel', 'cancel_all') AND shelf IN ('RECEIVED', 'UNKNOWN')),
         (SELECT min(cancel_pursued_since) FROM intent WHERE tenant_id = t.id))
     FROM tenant t, LATERAL (
         SELECT count(*), count(*) FILTER (WHERE ",
    escalates_at!(),
    " <= now()), min(changed_at)
         FROM intent i LEFT JOIN venue v ON v.name = i.venue WHERE tenant_id = t.id AND shelf = 'UNKNOWN') unknown
     WHERE t.id = ANY ($1) ORDER BY t.name"
);
/// An order counts once, however many of its amends are UNKNOWN. A cancel or amend has no hold of its own.
const HOLDS: &str = "
    SELECT t.name, o.* FROM tenant t, LATERAL (
        SELECT instrument, side = 'buy', sum(hold)::text FROM (
            SELECT instrument, side, hold FROM intent WHERE tenant_id = t.id AND shelf = 'UNKNOWN'
            UNION ALL
            SELECT instrument, side, hold FROM intent WHERE tenant_id + 0 = t.id AND state <> 'UNKNOWN' AND ref = ANY (
                ARRAY (SELECT target FROM intent WHERE tenant_id = t.id AND shelf = 'UNKNOWN' AND kind = 'amend'))) o
        WHERE hold > 0 GROUP BY instrument, side) o
    WHERE t.id = ANY ($1)";
const INCIDENTS: &str = "
    SELECT kind, count(*) FROM incident WHERE resolved_at IS NULL AND coalesce(tenant_id = ANY ($1), $2) GROUP BY kind";
const PROPOSALS: &str = concat!(
    "SELECT count(*) FROM proposal p WHERE tenant_id = ANY ($1) AND status = 'pending' AND 'pending' = ",
    present_status!()
);

impl Store {
    /// Every incident kind and every asset of a tenant's markets is in it, if only with a zero.
    pub async fn status(&self, sight: &Sight, condition: &Condition) -> Result<Status> {
        let catalog = &condition.catalog;
        let mut db = self.pool.acquire().await?;
        let mut tenants = BTreeMap::new();
        for row in &sight.query(TENANTS).fetch_all(&mut *db).await? {
            let mut row = Columns::of(row);
            let tenant: String = row.get()?;
            let markets = catalog.tenant_named(&tenant).into_iter().flat_map(|it| it.markets.keys());
            let assets = markets.filter_map(|market| assets_of(market)).flat_map(<[&str; 2]>::from);
            let status = TenantStatus {
                tenant: tenant.clone(),
                unknown_intents: row.total()?,
                escalations: row.total()?,
                oldest_unknown_since: row.get()?,
                oldest_unsettled_cancel_since: row.get()?,
                held_in_doubt: assets.map(|asset| (asset.into(), Decimal::zero())).collect(),
            };
            tenants.insert(tenant, status);
        }
        for row in &sight.query(HOLDS).fetch_all(&mut *db).await? {
            let mut row = Columns::of(row);
            let (tenant, assets) = (tenants.get_mut(row.get::<&str>()?), assets_of(row.get()?));
            if let Some((tenant, (base, quote))) = tenant.zip(assets) {
                let asset = if row.get()? { quote } else { base };
                *tenant.held_in_doubt.entry(asset.into()).or_default() += &row.parse()?;
            }
        }
        let mut open_incidents = BTreeMap::from(IncidentKind::ALL.map(|kind| (kind.to_string(), 0)));
        for row in &sight.query(INCIDENTS).bind(sight.venue_wide).fetch_all(&mut *db).await? {
            let mut row = Columns::of(row);
            open_incidents.insert(row.get()?, row.total()?);
        }
        let is_in_use = |venue: &str| {
            sight.tenants.iter().filter_map(|id| catalog.tenant(*id)).any(|it| it.trades_at(venue))
        };
        let mut unsynced = catalog.venues().filter(|venue| venue.synced_boot != Some(condition.boot));
        Ok(Status {
            at: condition.now,
            recovering: !condition.intact || unsynced.any(|venue| is_in_use(&venue.name)),
            standby_is_asynchronous: crate::recovery::standby_is_asynchronous(&mut db).await?,
            tenants: tenants.into_values().collect(),
            open_incidents,
            pending_proposals: Columns::of(&sight.query(PROPOSALS).fetch_one(&mut *db).await?).total()?,
        })
    }

    /// How many entries wait for the relay, and since when.
    pub async fn outbox_backlog(&self) -> Result<(u64, Option<Timestamp>)> {
        let row = query("SELECT count(*), min(at) FROM outbox").fetch_one(&self.pool).await?;
        let mut row = Columns::of(&row);
        Ok((row.total()?, row.get()?))
    }
}
