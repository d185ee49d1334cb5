//! The ledger's side of an audit.

use crate::decide::open_incidents;
use crate::rows::{account_key, column, intent_key, key_columns, parse, text, uuid};
use crate::{Result, SortKey, Store};
use domain::audit::{BookedPosition, ComparedPosition};
use domain::{Incident, IntentKey, Journal, PositionKey, State, TenantId, Timestamp};
use sqlx::{query, query_file, query_file_as};
use std::collections::HashSet;
use uuid::Uuid;

/// The two groups of intents that can still trade.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    /// In transit, or open.
    Active,
    Unknown,
}

pub struct BookedOrder {
    pub key: IntentKey,
    pub sort_key: SortKey,
    pub state: State,
    /// 0 if the venue has no record yet.
    pub version: u64,
    pub changed_at: Timestamp,
    /// The journal that it was sent to, unless it was adopted.
    pub journal: Option<Journal>,
    /// The position that it trades in.
    pub position_key: Option<PositionKey>,
}

struct BookedOrderRow {
    tenant_id: i32,
    reference: Uuid,
    received_at: Timestamp,
    seq: i64,
    state: String,
    venue_version: Option<i64>,
    changed_at: Timestamp,
    permit_journal: Option<Journal>,
    account_key: Option<Uuid>,
    instrument: Option<String>,
}

impl BookedOrderRow {
    fn decode(self) -> Result<BookedOrder> {
        let key = intent_key(self.tenant_id, self.reference);
        let position = self.account_key.zip(self.instrument);
        Ok(BookedOrder {
            key,
            sort_key: SortKey { at: self.received_at, number: self.seq },
            state: parse(&self.state)?,
            version: self.venue_version.unwrap_or(0).unsigned_abs(),
            changed_at: self.changed_at,
            journal: self.permit_journal,
            position_key: position.map(|(account, instrument)| position_key(key.tenant, account, instrument)),
        })
    }
}

/// A position that differs, or did.
pub struct PositionFinding {
    pub compared: ComparedPosition,
    pub incident: Incident,
    /// The audit before found the same difference.
    pub is_lasting: bool,
}

fn position_key(tenant: TenantId, account: Uuid, instrument: String) -> PositionKey {
    PositionKey { tenant, account: account_key(account), instrument }
}

impl Store {
    pub async fn booked_orders(&self, keys: &[IntentKey]) -> Result<Vec<BookedOrder>> {
        let (tenants, refs) = key_columns(keys.iter().copied());
        let rows = query_file_as!(BookedOrderRow, "sql/booked_orders.sql", &tenants, &refs)
            .fetch_all(&self.pool)
            .await?;
        rows.into_iter().map(BookedOrderRow::decode).collect()
    }

    /// A page of the tenant's intents at a venue.
    pub async fn active_intents(
        &self,
        tenant: TenantId,
        venue: &str,
        phase: Phase,
        after: SortKey,
    ) -> Result<Vec<BookedOrder>> {
        let page = query_file_as!(
            BookedOrderRow,
            "sql/booked_orders_at_venue.sql",
            tenant.0,
            phase.to_string(),
            after.at,
            after.number,
            venue
        );
        page.fetch_all(&self.pool).await?.into_iter().map(BookedOrderRow::decode).collect()
    }

    pub async fn booked_positions(&self, tenant: TenantId) -> Result<Vec<BookedPosition>> {
        let rows = query!(
            r#"SELECT account_key, instrument, net_quantity::text AS "net_quantity!", changed_at
               FROM position WHERE tenant_id = $1"#,
            tenant.0,
        )
        .fetch_all(&self.pool)
        .await?;
        let positions = rows.into_iter().map(|row| {
            Ok(BookedPosition {
                position_key: position_key(tenant, row.account_key, row.instrument),
                net_quantity: parse(&row.net_quantity)?,
                changed_at: row.changed_at,
            })
        });
        positions.collect()
    }

    /// The positions at a venue that an intent with no verdict may have moved.
    pub async fn positions_in_doubt(&self, tenant: TenantId, venue: &str) -> Result<HashSet<PositionKey>> {
        let rows = query_file!("sql/positions_in_doubt.sql", tenant.0, venue).fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|row| position_key(tenant, row.account_key, row.instrument)).collect())
    }

    /// The positions at a venue that have an incident, or a difference that an operator has accepted.
    pub async fn positions_with_gaps(&self, tenant: TenantId, venue: &str) -> Result<HashSet<PositionKey>> {
        let rows = query!(
            "SELECT account_key, instrument FROM position_gap WHERE tenant_id = $1 AND venue = $2",
            tenant.0,
            venue
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.map(|row| position_key(tenant, row.account_key, row.instrument)).collect())
    }

    /// Updates each position's incident, or opens one if its difference is lasting.
    pub async fn record_position_findings(
        &self,
        tenant: TenantId,
        venue: &str,
        compared_at: Timestamp,
        mut findings: Vec<PositionFinding>,
    ) -> Result<()> {
        macro_rules! statement {
            ($file:literal $(, $more:expr)?) => {
                query_file!(
                    $file,
                    tenant.0,
                    venue,
                    compared_at,
                    &column(&findings, |it| uuid(it.compared.position_key.account.0)),
                    &column(&findings, |it| it.compared.position_key.instrument.clone()),
                    &column(&findings, |it| text(&it.compared.at_venue)),
                    &column(&findings, |it| text(&it.compared.in_ledger)),
                    &column(&findings, |it| it.incident.detail.clone()),
                    &column(&findings, |it| it.incident.evidence.clone().unwrap_or_default()),
                    $($more)?
                )
            };
        }
        if findings.is_empty() {
            return Ok(());
        }
        statement!("sql/update_position_gaps.sql").execute(&self.pool).await?;
        findings.retain(|it| it.is_lasting && !it.compared.difference().is_zero());
        let open =
            statement!("sql/open_position_gaps.sql", &column(&findings, |it| it.incident.cause.clone()));
        let count = open.execute(&self.pool).await?.rows_affected();
        if count > 0 {
            tracing::warn!(kind = "position_mismatch", count, "opening an incident");
        }
        Ok(())
    }

    pub async fn open_incidents(&self, incidents: &[Incident]) -> Result<()> {
        open_incidents(&mut *self.pool.acquire().await?, incidents).await
    }
}
