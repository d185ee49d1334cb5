//! What waits to be sent to each venue, as its leader last told.

use crate::rows::column;
use crate::{Result, Store};
use domain::{TenantId, Timestamp};
use sqlx::{query, query_scalar};
use std::collections::HashMap;
use std::time::Duration;

pub struct SendQueue {
    pub as_of: Timestamp,
    /// How much is left of the venue's `Retry-After`.
    pub pause: Duration,
    pub cancels: u32,
    /// Amends count as orders.
    pub orders: HashMap<TenantId, u32>,
}

impl Store {
    pub async fn save_send_queue(
        &self,
        venue: &str,
        pause: Duration,
        cancels: usize,
        orders: &[(TenantId, usize)],
    ) -> Result<()> {
        query!(
            "INSERT INTO send_queue VALUES ($1, now(), now() + make_interval(secs => $2), $3, $4, $5)
             ON CONFLICT (venue) DO UPDATE SET as_of = now(), cancels = $3, tenant_ids = $4, orders = $5,
               paused_until = greatest(send_queue.paused_until, excluded.paused_until)",
            venue,
            pause.as_secs_f64(),
            cancels as i32,
            &column(orders, |(tenant, _)| tenant.0),
            &column(orders, |(_, count)| *count as i32),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The time now, and the queues by venue.
    pub async fn send_queues(&self) -> Result<(Timestamp, HashMap<String, SendQueue>)> {
        let mut db = self.pool.acquire().await?;
        let now = query_scalar!(r#"SELECT now() AS "now!""#).fetch_one(&mut *db).await?;
        let rows = query!("SELECT * FROM send_queue").fetch_all(&mut *db).await?;
        let queues = rows.into_iter().map(|row| {
            let orders = row.tenant_ids.into_iter().zip(row.orders);
            let queue = SendQueue {
                as_of: row.as_of,
                cancels: row.cancels.unsigned_abs(),
                pause: (row.paused_until - now).to_std().unwrap_or_default(),
                orders: orders.map(|(tenant, count)| (TenantId(tenant), count.unsigned_abs())).collect(),
            };
            (row.venue, queue)
        });
        Ok((now, queues.collect()))
    }
}
