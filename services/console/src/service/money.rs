//! Fundings, transfers, and proposals to adjust a position.

use super::{OperatorService, input};
use domain::funding::FundingKind;
use domain::{Decimal, PositionKey, is_name};
use protocol::operator::{Adjustment, Funded, Funding, Proposal, Role, Transfer, Transferred};
use protocol::problem::Problem;
use store::operator::{ActionResult, Proposer};

impl OperatorService {
    pub async fn fund(&self, tenant: &str, funding: Funding, kind: FundingKind) -> ActionResult<Funded> {
        // A lost withdrawal is booked without any check of the balance.
        let role = if kind == FundingKind::New { Role::Fund } else { Role::Act };
        let (by, tenant) = (self.in_role(role)?, self.tenant(tenant)?);
        input::name("funding_id", &funding.funding_id)?;
        input::name("account", &funding.account)?;
        input::asset("asset", tenant, &funding.asset)?;
        self.store.fund(by, tenant, funding, kind).await
    }

    pub async fn transfer(&self, tenant: &str, transfer: Transfer) -> ActionResult<Transferred> {
        let (by, tenant) = (self.in_role(Role::Fund)?, self.tenant(tenant)?);
        input::name("transfer_id", &transfer.transfer_id)?;
        input::name("from", &transfer.from)?;
        input::name("to", &transfer.to)?;
        input::asset("asset", tenant, &transfer.asset)?;
        if transfer.from == transfer.to {
            return Err(Problem::invalid("to", "must differ from `from`").into());
        }
        if !transfer.amount.is_positive() {
            return Err(Problem::invalid("amount", "must be greater than zero").into());
        }
        self.store.transfer(by, tenant, transfer).await
    }

    /// The base and quote assets of a market, as pairs of a form's field and an asset. None for an unknown market.
    pub fn assets_of(&self, tenant: &str, instrument: &str) -> Vec<(&'static str, &str)> {
        let market = self.tenant(tenant).ok().and_then(|tenant| tenant.markets.get(instrument));
        let assets =
            market.map(|market| [("base", market.contract.base.as_str()), ("quote", &market.contract.quote)]);
        assets.into_iter().flatten().collect()
    }

    pub async fn adjust(&self, tenant: &str, adjustment: Adjustment) -> ActionResult<Proposal> {
        let (by, tenant) = (self.actor()?, self.tenant(tenant)?);
        let Adjustment {
            account,
            account_key,
            instrument,
            quantity,
            balances,
            incident,
            evidence,
            confirm_unusual,
        } = adjustment;
        let invalid = |field, complaint: &str| Err(Problem::invalid(field, complaint).into());
        input::optional_name("account", &account)?;
        let account_key = match (account, account_key) {
            (Some(name), None) => tenant.salt.account(&name),
            (None, Some(key)) => key,
            _ => return invalid("account", "or `account_key` is needed, and not both"),
        };
        // Not only the tenant's markets: an adopted order can be in any.
        let mut markets = tenant.markets.keys();
        let is_misspelt = !tenant.markets.contains_key(&instrument)
            && markets.any(|market| market.eq_ignore_ascii_case(instrument.trim()));
        if !is_name(&instrument) || is_misspelt {
            return invalid("instrument", "must be a market's name, written as in the tenant's markets");
        }
        balances.keys().try_for_each(|asset| input::asset("balances", tenant, asset))?;
        if quantity.is_zero() && balances.values().all(Decimal::is_zero) {
            return invalid("quantity", "is zero, and no balance moves either");
        }
        if let Some(id) = incident {
            let incident = self.store.incident(&self.visibility(), id).await?;
            if incident.tenant.as_ref() != Some(&tenant.name) || incident.resolved_at.is_some() {
                return invalid("incident", "must be an open incident of this tenant");
            }
        }
        let evidence = &input::note("evidence", &evidence)?;
        let by = Proposer { name: by, evidence, confirms_unusual: confirm_unusual };
        let position = PositionKey { tenant: tenant.id, account: account_key, instrument };
        self.proposal(self.store.propose_adjustment(by, position, (quantity, balances), incident).await?)
            .await
    }
}
