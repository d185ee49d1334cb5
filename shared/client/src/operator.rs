//! A client for the operator API.

use crate::transport::segment;
use crate::{Client, Error};
use domain::Ref;
use protocol::gate::{GateFilter, GateRun, GateScope, Gates, MarketGate, RiskAcceptance};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use std::time::Duration;

pub use protocol::operator::*;

/// Reads, fundings, transfers, tenants, revocations, reference prices and halts are repeated after a passing failure, as
/// that is harmless. Any other action is tried once.
#[derive(Clone)]
pub struct OperatorClient(Client);

impl OperatorClient {
    /// `url` is the console's.
    pub fn new(url: &str, token: &str) -> Result<Self, Error> {
        Client::new(url, token).map(Self)
    }

    /// A client whose calls end after this long, retries included. The default is 30 s.
    pub fn deadline(&self, deadline: Duration) -> Self {
        Self(self.0.deadline(deadline))
    }

    pub async fn whoami(&self) -> Result<Operator, Error> {
        self.get("operator", &()).await
    }

    pub async fn status(&self) -> Result<Status, Error> {
        self.get("status", &()).await
    }

    pub async fn actions(&self, filter: &ActionFilter) -> Result<Actions, Error> {
        self.get("actions", filter).await
    }

    pub async fn sign_in_link(&self) -> Result<SignInLink, Error> {
        post(&self.0, "sign-in-links", &()).await
    }

    pub async fn fund(&self, tenant: &str, funding: &Funding) -> Result<Funded, Error> {
        post(&self.0, &format!("tenants/{}/fundings", segment(tenant)?), funding).await
    }

    /// Books a withdrawal that was paid out and then lost with the database's history.
    pub async fn enter_lost_withdrawal(&self, tenant: &str, withdrawal: &Funding) -> Result<Funded, Error> {
        post(&self.0, &format!("tenants/{}/lost-withdrawals", segment(tenant)?), withdrawal).await
    }

    pub async fn transfer(&self, tenant: &str, transfer: &Transfer) -> Result<Transferred, Error> {
        post(&self.0, &format!("tenants/{}/transfers", segment(tenant)?), transfer).await
    }

    /// The tenant's table of the tenant file.
    pub async fn tenant(&self, tenant: &str) -> Result<Value, Error> {
        self.get(&format!("tenants/{}", segment(tenant)?), &()).await
    }

    /// Creates the tenant, or makes it match `table`. Returns it as it then is.
    pub async fn put_tenant(
        &self,
        tenant: &str,
        table: &RawValue,
        options: &TenantOptions,
    ) -> Result<Value, Error> {
        let path = format!("tenants/{}", segment(tenant)?);
        self.0.attempts().call(Method::PUT, &path, |call| call.query(options).json(table)).await?.read()
    }

    pub async fn create_key(&self, tenant: &str, key: &NewKey) -> Result<CreatedKey, Error> {
        self.act(&format!("tenants/{}/keys", segment(tenant)?), key).await
    }

    pub async fn keys(&self, tenant: &str, filter: &KeyFilter) -> Result<Keys, Error> {
        self.get(&format!("tenants/{}/keys", segment(tenant)?), filter).await
    }

    pub async fn revoke_key(&self, tenant: &str, id: i32) -> Result<Key, Error> {
        let path = format!("tenants/{}/keys/{id}", segment(tenant)?);
        self.0.attempts().call(Method::DELETE, &path, |call| call).await?.read()
    }

    pub async fn erase(&self, tenant: &str, erasure: &Erasure) -> Result<Erased, Error> {
        post(&self.0, &format!("tenants/{}/erasures", segment(tenant)?), erasure).await
    }

    pub async fn escalations(&self, filter: &EscalationFilter) -> Result<Escalations, Error> {
        self.get("escalations", filter).await
    }

    pub async fn assign_many(&self, request: &BulkAssignment) -> Result<BulkResult, Error> {
        self.act("escalations/assign", request).await
    }

    pub async fn requery_many(&self, request: &BulkRequery) -> Result<BulkResult, Error> {
        self.act("escalations/requery", request).await
    }

    pub async fn fence_many(&self, request: &BulkFence) -> Result<Proposal, Error> {
        self.act("escalations/fences", request).await
    }

    /// `id` is a whole ref or a client's intent id.
    pub async fn search(&self, id: &str, tenant: Option<&str>) -> Result<Vec<IntentSummary>, Error> {
        Ok(self.find(id, tenant).await?.intents)
    }

    /// `text` may also be the start of a ref, a venue's order id or an account's name.
    pub async fn find(&self, text: &str, tenant: Option<&str>) -> Result<Matches, Error> {
        post(&self.0, "search", &Search { id: text.into(), tenant: tenant.map(Into::into), account: None })
            .await
    }

    pub async fn intent(&self, tenant: &str, reference: Ref) -> Result<IntentDetail, Error> {
        self.get(&intent_path(tenant, reference, "")?, &()).await
    }

    pub async fn requery(&self, tenant: &str, reference: Ref, reason: &str) -> Result<IntentSummary, Error> {
        self.act(&intent_path(tenant, reference, "/requery")?, &why(reason)).await
    }

    /// The ledger pursues the cancel until the order closes.
    pub async fn cancel(&self, tenant: &str, order: Ref, reason: &str) -> Result<IntentSummary, Error> {
        self.act(&intent_path(tenant, order, "/cancel")?, &why(reason)).await
    }

    pub async fn assign(
        &self,
        tenant: &str,
        reference: Ref,
        to: Option<&str>,
    ) -> Result<IntentSummary, Error> {
        self.act(&intent_path(tenant, reference, "/assign")?, &Assignment { assignee: to.map(Into::into) })
            .await
    }

    pub async fn comment(&self, tenant: &str, reference: Ref, text: &str) -> Result<IntentSummary, Error> {
        self.act(&intent_path(tenant, reference, "/comments")?, &Comment { text: text.into() }).await
    }

    pub async fn attest(
        &self,
        tenant: &str,
        reference: Ref,
        attestation: &Attestation,
    ) -> Result<Proposal, Error> {
        self.act(&intent_path(tenant, reference, "/attestations")?, attestation).await
    }

    pub async fn adjust(&self, tenant: &str, adjustment: &Adjustment) -> Result<Proposal, Error> {
        self.act(&format!("tenants/{}/adjustments", segment(tenant)?), adjustment).await
    }

    pub async fn proposals(&self, filter: &ProposalFilter) -> Result<Proposals, Error> {
        self.get("proposals", filter).await
    }

    pub async fn proposal(&self, id: i64) -> Result<Proposal, Error> {
        self.get(&format!("proposals/{id}"), &()).await
    }

    pub async fn proposed_intents(&self, id: i64, filter: &PageFilter) -> Result<ProposedIntents, Error> {
        self.get(&format!("proposals/{id}/intents"), filter).await
    }

    pub async fn approve(&self, id: i64, reason: &str) -> Result<Proposal, Error> {
        self.act(&format!("proposals/{id}/approve"), &why(reason)).await
    }

    pub async fn decline(&self, id: i64, reason: &str) -> Result<Proposal, Error> {
        self.act(&format!("proposals/{id}/decline"), &why(reason)).await
    }

    pub async fn incidents(&self, filter: &IncidentFilter) -> Result<Incidents, Error> {
        self.get("incidents", filter).await
    }

    pub async fn incident(&self, id: i64) -> Result<IncidentReport, Error> {
        self.get(&format!("incidents/{id}"), &()).await
    }

    pub async fn resolve(&self, id: i64, reason: &str) -> Result<IncidentReport, Error> {
        self.act(&format!("incidents/{id}/resolve"), &why(reason)).await
    }

    pub async fn venues(&self) -> Result<Venues, Error> {
        self.get("venues", &()).await
    }

    pub async fn sessions(&self) -> Result<Sessions, Error> {
        self.get("sessions", &()).await
    }

    pub async fn change_session(&self, venue: &str, change: &SessionChange) -> Result<Sessions, Error> {
        post(&self.0, &format!("venues/{}/session", segment(venue)?), change).await
    }

    pub async fn halts(&self) -> Result<Halts, Error> {
        self.get("halts", &()).await
    }

    /// Returns the halts that are then in force, as does [`Self::resume`].
    pub async fn halt(&self, scope: &Scope, reason: &str) -> Result<Halts, Error> {
        post(&self.0, &format!("{}/halt", scope_path(scope)?), &why(reason)).await
    }

    /// Halts, and cancels the open orders that the halt covers.
    pub async fn halt_and_cancel(&self, scope: &Scope, reason: &str) -> Result<Halts, Error> {
        let request = HaltRequest { reason: reason.into(), cancel_open: true };
        post(&self.0, &format!("{}/halt", scope_path(scope)?), &request).await
    }

    /// Lifts the only halt of this scope. It is refused if there are several.
    pub async fn resume(&self, scope: &Scope, reason: &str) -> Result<Halts, Error> {
        self.lift(scope, &Resumption { reason: reason.into(), halt: None }).await
    }

    /// Like [`Self::resume`], and can name the halt.
    pub async fn lift(&self, scope: &Scope, request: &Resumption) -> Result<Halts, Error> {
        self.act(&format!("{}/resume", scope_path(scope)?), request).await
    }

    pub async fn reference_prices(&self, tenant: &str) -> Result<ReferencePrices, Error> {
        self.get(&format!("tenants/{}/reference-prices", segment(tenant)?), &()).await
    }

    pub async fn set_reference_prices(
        &self,
        tenant: &str,
        prices: &NewPrices,
    ) -> Result<ReferencePrices, Error> {
        let path = format!("tenants/{}/reference-prices", segment(tenant)?);
        self.0.attempts().call(Method::PUT, &path, |call| call.json(prices)).await?.read()
    }

    pub async fn gates(&self) -> Result<Gates, Error> {
        self.get("gates", &()).await
    }

    pub async fn record_gate(
        &self,
        tenant: &str,
        instrument: &str,
        run: &GateRun,
    ) -> Result<MarketGate, Error> {
        self.act(&format!("{}/gate", market_path(tenant, instrument)?), run).await
    }

    pub async fn accept_risk(
        &self,
        tenant: &str,
        instrument: &str,
        risk: &RiskAcceptance,
    ) -> Result<MarketGate, Error> {
        self.act(&format!("{}/accepted-risks", market_path(tenant, instrument)?), risk).await
    }

    /// For every market at the venue, or for those of one tenant.
    pub async fn record_venue_gate(
        &self,
        venue: &str,
        filter: &GateFilter,
        run: &GateRun,
    ) -> Result<Gates, Error> {
        let (client, path) = (self.0.without_retries(), format!("venues/{}/gate", segment(venue)?));
        client.attempts().call(Method::POST, &path, |call| call.query(filter).json(run)).await?.read()
    }

    /// For every market in `scope` in whose result the control failed.
    pub async fn accept_risks(&self, scope: &GateScope, risk: &RiskAcceptance) -> Result<Gates, Error> {
        self.change_risks(Method::POST, scope, "", |call| call.json(risk)).await
    }

    pub async fn withdraw_risks(&self, scope: &GateScope, control: u8) -> Result<Gates, Error> {
        self.change_risks(Method::DELETE, scope, &format!("/{control}"), |call| call).await
    }

    async fn change_risks(
        &self,
        method: Method,
        scope: &GateScope,
        control: &str,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Gates, Error> {
        let (client, path) = (self.0.without_retries(), format!("gates/accepted-risks{control}"));
        client.attempts().call(method, &path, |call| finish(call.query(scope))).await?.read()
    }

    async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        filter: &(impl Serialize + Sync),
    ) -> Result<T, Error> {
        self.0.attempts().call(Method::GET, path, |call| call.query(filter)).await?.read()
    }

    async fn act<T: DeserializeOwned>(&self, path: &str, body: &(impl Serialize + Sync)) -> Result<T, Error> {
        // There is only one attempt, so it may take all of the time.
        post(&self.0.without_retries().attempt_timeout(Duration::MAX), path, body).await
    }
}

async fn post<T: DeserializeOwned>(
    client: &Client,
    path: &str,
    body: &(impl Serialize + Sync),
) -> Result<T, Error> {
    client.attempts().call(Method::POST, path, |call| call.json(body)).await?.read()
}

fn why(reason: &str) -> Why {
    Why { reason: reason.into() }
}

fn intent_path(tenant: &str, reference: Ref, action: &str) -> Result<String, Error> {
    Ok(format!("tenants/{}/intents/{reference}{action}", segment(tenant)?))
}

fn scope_path(scope: &Scope) -> Result<String, Error> {
    Ok(match scope {
        Scope::Venue { venue } => format!("venues/{}", segment(venue)?),
        Scope::Tenant { tenant } => format!("tenants/{}", segment(tenant)?),
        Scope::Market { tenant, instrument } => market_path(tenant, instrument)?,
        Scope::Account { tenant, account } => {
            format!("tenants/{}/accounts/{}", segment(tenant)?, segment(account)?)
        }
    })
}

fn market_path(tenant: &str, instrument: &str) -> Result<String, Error> {
    Ok(format!("tenants/{}/markets/{}", segment(tenant)?, segment(instrument)?))
}
