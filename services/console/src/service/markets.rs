//! Reference prices. A program sets them every few seconds, so they are not in the record of actions.

use super::OperatorService;
use domain::REFERENCE_PRICE_LIFETIME;
use protocol::operator::{NewPrices, ReferencePrice, ReferencePrices, Role};
use protocol::problem::{Problem, ProblemCode};
use std::collections::BTreeMap;
use store::operator::ActionResult;

impl OperatorService {
    pub async fn reference_prices(&self, tenant: &str) -> ActionResult<ReferencePrices> {
        self.in_role(Role::Prices).or(self.in_role(Role::Read))?;
        Ok(shown(self.store.reference_prices(self.tenant(tenant)?.id).await?))
    }

    pub async fn set_reference_prices(
        &self,
        tenant: &str,
        NewPrices(prices): NewPrices,
    ) -> ActionResult<ReferencePrices> {
        self.in_role(Role::Prices)?;
        let tenant = self.tenant(tenant)?;
        if prices.is_empty() {
            let detail = r#"the body must give at least one price, such as {"BTC-USD": "64000"}"#;
            return Err(Problem::new(ProblemCode::InvalidRequest, detail).into());
        }
        for (market, price) in &prices {
            if !tenant.markets.contains_key(market) {
                let market = String::from_iter(market.chars().take(64));
                return Err(
                    Problem::invalid(&market, "is not the name of one of the tenant's markets").into()
                );
            }
            if !price.is_positive() {
                return Err(Problem::invalid(market, "must have a price above zero").into());
            }
        }
        Ok(shown(self.store.set_reference_prices(tenant.id, prices).await?))
    }
}

fn shown(stored: BTreeMap<String, domain::ReferencePrice>) -> ReferencePrices {
    let show = |(market, domain::ReferencePrice { price, at })| {
        (market, ReferencePrice { price, expires_at: at + REFERENCE_PRICE_LIFETIME })
    };
    ReferencePrices { prices: stored.into_iter().map(show).collect() }
}
