//! Which markets have passed the gate.

use super::{OperatorService, input};
use domain::TenantId;
use protocol::gate::{CONTROLS, GateRun, Gates, MarketGate, RiskAcceptance};
use protocol::problem::Problem;
use store::operator::{ActionError, ActionResult};

const MAX_EVIDENCE_CHARS: usize = 10_000;

impl OperatorService {
    pub async fn gates(&self) -> ActionResult<Gates> {
        // An action of this request may have changed the catalog.
        let (catalog, mut results) =
            (self.store.refresh_catalog().await?.catalog, self.store.gate_results().await?);
        let mut markets = Vec::new();
        for tenant in catalog.tenants().filter(|tenant| self.operator.serves(&tenant.name)) {
            markets.extend(tenant.markets.iter().map(|(instrument, market)| MarketGate {
                tenant: tenant.name.clone(),
                instrument: instrument.clone(),
                sandbox: tenant.sandbox,
                takes_orders: market.enabled,
                result: results.remove(&(tenant.id, instrument.clone())),
            }));
        }
        Ok(Gates { markets })
    }

    pub async fn record_gate(
        &self,
        tenant: &str,
        instrument: &str,
        run: &GateRun,
    ) -> ActionResult<MarketGate> {
        let (by, id) = (self.actor()?, self.tenant_with_market(tenant, instrument)?);
        if !run.controls.iter().map(|control| usize::from(control.number)).eq(1..=CONTROLS.len()) {
            return Err(Problem::invalid("controls", "must be the controls 1 to 13, in order").into());
        }
        let is_text = |text: &str| {
            text.chars().count() <= MAX_EVIDENCE_CHARS
                && !text.contains(|c: char| c.is_control() && c != '\n')
        };
        if !run.controls.iter().all(|control| is_text(&control.evidence)) {
            let complaint =
                format!("must be at most {MAX_EVIDENCE_CHARS} characters, with no control characters");
            return Err(Problem::invalid("evidence", complaint).into());
        }
        input::note("url", &run.url).and(input::note("test_url", &run.test_url))?;
        self.store.record_gate(by, id, instrument, run).await?;
        self.gate(tenant, instrument).await
    }

    pub async fn accept_risk(
        &self,
        tenant: &str,
        instrument: &str,
        risk: &RiskAcceptance,
    ) -> ActionResult<MarketGate> {
        let (by, id) = (self.actor()?, self.tenant_with_market(tenant, instrument)?);
        let risk = RiskAcceptance { control: risk.control, reason: input::note("reason", &risk.reason)? };
        self.store.accept_risk(by, id, instrument, &risk).await?;
        self.gate(tenant, instrument).await
    }

    async fn gate(&self, tenant: &str, instrument: &str) -> ActionResult<MarketGate> {
        let mut markets = self.gates().await?.markets.into_iter();
        markets
            .find(|it| it.tenant == tenant && it.instrument == instrument)
            .ok_or_else(|| ActionError::no_such("market"))
    }

    fn tenant_with_market(&self, tenant: &str, instrument: &str) -> ActionResult<TenantId> {
        let tenant = self.tenant(tenant)?;
        tenant
            .markets
            .contains_key(instrument)
            .then_some(tenant.id)
            .ok_or_else(|| ActionError::no_such("market"))
    }
}
