//! The prices from which markets' price bands are measured.

use crate::rows::{parse, text};
use crate::{Result, Store};
use domain::{Decimal, ReferencePrice, TenantId};
use sqlx::{query, query_file_scalar};
use std::collections::BTreeMap;

type ByMarket = BTreeMap<String, ReferencePrice>;

impl Store {
    /// Other markets keep their prices. Returns those that it stored.
    pub async fn set_reference_prices(
        &self,
        tenant: TenantId,
        prices: BTreeMap<String, Decimal>,
    ) -> Result<ByMarket> {
        let (markets, amounts) =
            (Vec::from_iter(prices.keys().cloned()), Vec::from_iter(prices.values().map(text)));
        let set = query_file_scalar!("sql/set_reference_prices.sql", tenant.0, &markets, &amounts);
        let times = crate::confirmed(set.fetch_all(&self.pool)).await?;
        Ok(prices
            .into_iter()
            .zip(times)
            .map(|((market, price), at)| (market, ReferencePrice { price, at }))
            .collect())
    }

    /// However old they are.
    pub async fn reference_prices(&self, tenant: TenantId) -> Result<ByMarket> {
        let rows = query!(
            r#"SELECT instrument, price::text AS "price!", at FROM reference_price WHERE tenant_id = $1"#,
            tenant.0
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        rows.map(|row| Ok((row.instrument, ReferencePrice { price: parse(&row.price)?, at: row.at })))
            .collect()
    }
}
