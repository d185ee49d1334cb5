//! Which markets have passed the gate.

use super::{OperatorService, input};
use domain::Market;
use protocol::gate::{CONTROLS, GateRun, GateScope, Gates, MarketGate, RiskAcceptance};
use protocol::problem::Problem;
use store::operator::{ActionError, ActionResult, Visibility};

const MAX_EVIDENCE_CHARS: usize = 10_000;

impl OperatorService {
    pub async fn gates(&self, scope: &GateScope) -> ActionResult<Gates> {
        self.check_scope(scope)?;
        // An action of this request may have changed the catalog.
        let catalog = self.store.refresh_catalog().await?.catalog;
        let visibility = Visibility { venue_wide: self.is_unlimited(), ..self.visibility_of(&scope.tenant)? };
        let mut results = self.store.gate_results(&visibility, scope.instrument.as_deref()).await?;
        let mut markets = Vec::new();
        for tenant in visibility.tenants.iter().filter_map(|id| catalog.tenant(*id)) {
            let wanted =
                tenant.markets.iter().filter(|(name, it)| scope.includes(&tenant.name, name, &it.venue));
            let is_halted = |market: &Market| {
                tenant.halted
                    || market.halted
                    || catalog.venue(&market.venue).is_some_and(|venue| venue.halted)
            };
            markets.extend(wanted.map(|(instrument, market)| MarketGate {
                tenant: tenant.name.clone(),
                instrument: instrument.clone(),
                venue: market.venue.clone(),
                sandbox: tenant.sandbox,
                takes_orders: market.enabled && !is_halted(market),
                halted: is_halted(market),
                result: results.remove(&(tenant.id, instrument.clone())),
            }));
        }
        Ok(Gates { markets })
    }

    /// `scope` names a venue or a market. Returns the markets as they then are, as do the next two.
    pub async fn record_gate(&self, scope: &GateScope, run: &GateRun) -> ActionResult<Gates> {
        let by = self.actor()?;
        self.require_unlimited("a result vouches for a venue, which serves many tenants")?;
        let first = self.gates(scope).await?.markets.into_iter().next();
        let venue = first.ok_or_else(|| ActionError::no_such("market"))?.venue;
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
        self.store.record_gate(by, &venue, scope, run).await?;
        self.gates(scope).await
    }

    pub async fn accept_risk(&self, scope: &GateScope, risk: &RiskAcceptance) -> ActionResult<Gates> {
        let (by, visibility) = self.act_on_risks(scope)?;
        let risk = RiskAcceptance { control: risk.control, reason: input::note("reason", &risk.reason)? };
        self.store.accept_risk(by, &visibility, scope, &risk).await?;
        self.gates(scope).await
    }

    pub async fn withdraw_risk(&self, scope: &GateScope, control: u8) -> ActionResult<Gates> {
        let (by, visibility) = self.act_on_risks(scope)?;
        self.store.withdraw_risk(by, &visibility, scope, control).await?;
        self.gates(scope).await
    }

    fn act_on_risks(&self, scope: &GateScope) -> ActionResult<(&str, Visibility)> {
        let by = self.actor()?;
        self.check_scope(scope)?;
        // A forgotten parameter must not reach every market of the ledger.
        if scope.venue.is_none() && scope.tenant.is_none() {
            return Err(Problem::invalid("venue", "or `tenant` is needed").into());
        }
        Ok((by, self.visibility_of(&scope.tenant)?))
    }

    /// That what it names exists, as far as this operator can see.
    fn check_scope(&self, GateScope { venue, tenant, instrument }: &GateScope) -> ActionResult<()> {
        let tenant = tenant.as_deref().map(|name| self.tenant(name)).transpose()?;
        if venue.as_ref().is_some_and(|name| self.visible_venues().all(|venue| venue.name != *name)) {
            return Err(ActionError::no_such("venue"));
        }
        match (tenant, instrument) {
            (None, Some(_)) => Err(Problem::invalid("instrument", "needs `tenant`").into()),
            (Some(tenant), Some(name)) if !tenant.markets.contains_key(name) => {
                Err(ActionError::no_such("market"))
            }
            _ => Ok(()),
        }
    }
}
