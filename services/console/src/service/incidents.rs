//! Incidents, with what an operator needs to understand one.

use super::{OperatorService, input, runbook};
use domain::{AccountId, IntentKey};
use protocol::operator::{IncidentFilter, IncidentReport, Incidents, IntentSummary, Resolution};
use store::operator::ActionResult;

const ORDERS_SHOWN: u32 = 50;

impl OperatorService {
    pub async fn incidents(&self, filter: &IncidentFilter) -> ActionResult<Incidents> {
        input::optional_name("venue", &filter.venue)?;
        let page = input::page(&filter.cursor, filter.limit)?;
        Ok(self.store.incidents(&self.visibility_of(&filter.tenant)?, filter, page).await?)
    }

    pub async fn incident(&self, id: i64) -> ActionResult<IncidentReport> {
        let incident = self.store.incident(&self.visibility(), id).await?;
        let orders = self.orders_affected_by(&incident).await?;
        Ok(IncidentReport { orders, runbook: runbook::about(incident.kind).map(Into::into), ..incident })
    }

    pub async fn resolve(&self, id: i64, request: &Resolution) -> ActionResult<IncidentReport> {
        let (by, reason) = (self.actor()?, input::note("reason", &request.reason)?);
        self.store.resolve_incident(by, &self.visibility(), id, &reason, request.difference.as_ref()).await?;
        self.incident(id).await
    }

    /// The intent that it names, the latest orders in its position, or what is still open or in doubt at its venue.
    async fn orders_affected_by(&self, incident: &IncidentReport) -> ActionResult<Vec<IntentSummary>> {
        let tenant = incident.tenant.as_ref().map(|name| self.tenant(name)).transpose()?.map(|it| it.id);
        match (tenant, incident.reference, &incident.position) {
            (Some(tenant), Some(reference), _) => self.summaries(&[IntentKey { tenant, reference }]).await,
            (Some(tenant), None, Some(gap)) => {
                let account = AccountId { key: gap.account_key, tenant };
                self.latest_orders(account, Some(&gap.instrument), |_| true, ORDERS_SHOWN).await
            }
            (None, ..) if incident.resolved_at.is_none() => {
                self.summaries(
                    &self.store.intents_at_stake(&self.visibility(), incident, ORDERS_SHOWN).await?,
                )
                .await
            }
            _ => Ok(Vec::new()),
        }
    }
}
