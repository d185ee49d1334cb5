//! The go/no-go gate's results.

use domain::{Owners, Retention, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Control 1 comes first.
pub const CONTROLS: [&str; 13] = [
    "Identity is durable and scoped by tenant",
    "An id is bound to its payload's hash",
    "A crash loses and repeats no order",
    "One worker claims each dispatch",
    "The venue enforces uniqueness itself",
    "A receipt is not an acknowledgment",
    "Each terminal failure is defined",
    "UNKNOWN is queried, never resent",
    "Only a fence turns \"not found\" into no",
    "Cancels and amends have ids and preconditions",
    "An identical order under a new id goes through",
    "Client ids are private, owned and kept as stated",
    "Doubt and disagreement alert a named owner",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = GateVerdict)]
pub enum Verdict {
    Go,
    NoGo,
}

impl Verdict {
    /// There is no score: one failed control is No-Go.
    pub fn of(controls: &[Control]) -> Self {
        if controls.iter().all(|control| control.verdict == Self::Go) { Self::Go } else { Self::NoGo }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Go => "Go",
            Self::NoGo => "No-Go",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Control {
    #[schema(minimum = 1, maximum = 13)]
    pub number: u8,
    pub verdict: Verdict,
    /// What the drill saw.
    pub evidence: String,
}

impl Control {
    pub fn title(&self) -> &'static str {
        CONTROLS.get(usize::from(self.number).wrapping_sub(1)).copied().unwrap_or_default()
    }
}

/// Controls 12 and 13 need more than a drill: the tenant must name its owners and its retention. Returns each of the
/// two that it fails, with the reason.
pub fn unmet_controls(owners: &Owners, retention: Retention) -> Vec<(u8, String)> {
    let settings = [
        (12, "data_owner", owners.data.is_some()),
        (12, "retention.audit_detail", retention.audit_detail.is_some()),
        (12, "retention.personal_data", retention.personal_data.is_some()),
        (13, "on_call_owner", owners.on_call.is_some()),
        (13, "order_state_owner", owners.order_state.is_some()),
    ];
    let unmet = |number: u8| {
        let missing = settings.iter().filter(|(control, _, is_stated)| *control == number && !is_stated);
        let missing = Vec::from_iter(missing.map(|(_, key, _)| format!("`{key}`"))).join(" and ");
        (!missing.is_empty())
            .then(|| (number, format!("The tenant file does not state {missing} for this tenant.")))
    };
    [12, 13].into_iter().filter_map(unmet).collect()
}

/// A run of the gate, to be recorded for one market or for those at a venue.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GateRun {
    /// The venue's addresses when the run began. If either has changed since, the run is refused.
    pub url: String,
    pub test_url: String,
    /// All 13, in order.
    pub controls: Vec<Control>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GateFilter {
    /// Only this tenant's markets.
    pub tenant: Option<String>,
}

/// The markets that a call is about. Each of the options narrows it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GateScope {
    pub venue: Option<String>,
    pub tenant: Option<String>,
    pub instrument: Option<String>,
}

impl GateScope {
    pub fn market(tenant: &str, instrument: &str) -> Self {
        Self { venue: None, tenant: Some(tenant.into()), instrument: Some(instrument.into()) }
    }

    pub fn includes(&self, tenant: &str, instrument: &str, venue: &str) -> bool {
        let matches = |wanted: &Option<String>, actual| wanted.as_deref().is_none_or(|it| it == actual);
        matches(&self.tenant, tenant) && matches(&self.instrument, instrument) && matches(&self.venue, venue)
    }
}

/// The caller takes on the risk of one failed control.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RiskAcceptance {
    #[schema(minimum = 1, maximum = 13)]
    pub control: u8,
    /// What can go wrong, and why that is acceptable.
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Gates {
    pub markets: Vec<MarketGate>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MarketGate {
    pub tenant: String,
    pub instrument: String,
    pub venue: String,
    /// A sandbox tenant's markets need no result.
    pub sandbox: bool,
    /// The tenant's settings enable it, and neither the gate nor a halt stands in the way.
    pub takes_orders: bool,
    /// A halt of its venue, its tenant or itself is in force.
    #[serde(default)]
    pub halted: bool,
    /// Of the latest run. Null before the first, and once the market's venue or that venue's `url` has changed.
    pub result: Option<GateResult>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct GateResult {
    /// Accepting a risk does not change it.
    pub verdict: Verdict,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub operator: String,
    pub controls: Vec<Control>,
    pub accepted_risks: Vec<AcceptedRisk>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AcceptedRisk {
    pub control: u8,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub operator: String,
    pub reason: String,
}

impl GateResult {
    /// Each failed control, and who has accepted its risk.
    pub fn failures(&self) -> impl Iterator<Item = (&Control, Option<&AcceptedRisk>)> {
        let failed = self.controls.iter().filter(|control| control.verdict == Verdict::NoGo);
        failed
            .map(|control| (control, self.accepted_risks.iter().find(|risk| risk.control == control.number)))
    }
}

impl MarketGate {
    pub fn standing(&self) -> &'static str {
        match &self.result {
            Some(result) => result.verdict.label(),
            None if self.sandbox => "Sandbox",
            None => "No result",
        }
    }
}
