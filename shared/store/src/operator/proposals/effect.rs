//! What a proposal would do to its account as that stands now. Proposing, reading and approving all ask here, so a
//! page offers an approval only if it would succeed.

use super::trial::Trial;
use crate::Result;
use crate::operator::incidents::position_gaps;
use crate::operator::search::known_name;
use crate::read::{read_balances, read_positions};
use crate::rows::uuid;
use domain::{AccountId, Catalog, Kind, Record, State, TenantId, Totals};
use protocol::operator::{Effect, Figure, Measure, Proposed};
use sqlx::{PgConnection, query_scalar};

/// A proposal, which need not be stored yet.
pub(super) struct Plan<'a> {
    /// It matters only if the trial has an account.
    pub tenant: TenantId,
    pub intents: u32,
    pub incident: Option<i64>,
    pub change: &'a Proposed,
    pub trial: &'a Trial,
}

impl Plan<'_> {
    pub async fn effect(&self, db: &mut PgConnection, catalog: &Catalog) -> Result<Effect> {
        let Trial { account, changes, unusual_figures, target, is_confirmed } = self.trial;
        let mut effect = Effect {
            summary: self.summary(),
            account_key: *account,
            account: None,
            figures: changes.clone(),
            warnings: unusual_figures.clone(),
            obstacle: None,
        };
        let Some(account) = *account else { return Ok(effect) };
        effect.account = known_name(db, AccountId { key: account, tenant: self.tenant }).await?;
        let balances = read_balances(db, self.tenant, account).await?;
        let positions = read_positions(db, self.tenant, account).await?;
        for Figure { measure, name, change, before, after } in &mut effect.figures {
            let now = match measure {
                Measure::Balance => balances.get(name).map(|balance| &balance.total),
                Measure::Hold => balances.get(name).map(|balance| &balance.held),
                Measure::Position => positions.get(name).map(|position| &position.net_quantity),
            };
            let now = now.cloned().unwrap_or_default();
            (*after, *before) = (Some(&now + change), Some(now));
        }
        // Where funds are not enforced, balances below zero are usual.
        if catalog.tenant(self.tenant).is_some_and(|tenant| tenant.enforce_funds) {
            effect.warnings.extend(effect.figures.iter().filter_map(overdraft));
        }
        if !is_confirmed && !effect.warnings.is_empty() {
            effect.obstacle =
                Some("its proposer has not confirmed what is unusual about it; propose it again".into());
        }
        if let Some((order, revision)) = target {
            let now = query_scalar!(
                "SELECT revision FROM intent WHERE (ref, tenant_id) = ($1, $2)",
                uuid(order.0),
                self.tenant.0
            );
            if now.fetch_one(&mut *db).await?.unsigned_abs() != *revision {
                effect.obstacle =
                    Some("its order has changed since it was proposed; propose it again".into());
            }
        }
        self.check_position(db, &mut effect).await?;
        Ok(effect)
    }

    /// An adjustment must close exactly the difference that its position's incident now shows.
    async fn check_position(&self, db: &mut PgConnection, effect: &mut Effect) -> Result<()> {
        let Proposed::Adjustment { quantity, .. } = self.change else { return Ok(()) };
        let own = self.open_incident_of_position(db).await?;
        if let Some(gap) = position_gaps(db, own.as_slice()).await?.into_values().next() {
            // An adjustment of balances alone leaves the position and its incident as they are.
            if !quantity.is_zero() || self.incident == own {
                effect.obstacle = gap.obstacle_to(quantity).or(effect.obstacle.take());
            }
            effect.account = effect.account.take().or(gap.account);
        }
        let names_a_position = query_scalar!(
            r#"SELECT EXISTS (SELECT FROM incident WHERE id = $1 AND kind = 'position_mismatch' AND ref IS NULL) AS "yes!""#,
            self.incident
        );
        if self.incident != own && names_a_position.fetch_one(db).await? {
            effect.obstacle = Some("its incident is not the open one of this position".into());
        }
        Ok(())
    }

    pub async fn open_incident_of_position(&self, db: &mut PgConnection) -> Result<Option<i64>> {
        let Proposed::Adjustment { account_key, instrument, .. } = self.change else { return Ok(None) };
        // A market that has moved can have a gap at each of its venues.
        let incident = query_scalar!(
            r#"SELECT incident AS "incident!" FROM open_position_gap
               WHERE (tenant_id, account_key, instrument) = ($1, $2, $3) ORDER BY incident = $4 DESC, incident DESC LIMIT 1"#,
            self.tenant.0,
            uuid(account_key.0),
            instrument,
            self.incident,
        );
        Ok(incident.fetch_optional(db).await?)
    }

    fn summary(&self) -> String {
        match self.change {
            Proposed::Fence if self.intents == 1 => {
                "The intent becomes NOT_ACCEPTED_FENCED, and its client is told that the venue never accepted it.".into()
            }
            Proposed::Fence => format!(
                "Each of these {} intents that is still UNKNOWN becomes NOT_ACCEPTED_FENCED, and its client is told \
                 that the venue never accepted it.",
                self.intents
            ),
            Proposed::Record { record } => {
                let of_target = record.target.as_deref().map(|order| format!(" It gives its order as {}.", outcome(order)));
                format!("The intent becomes {}.{}", outcome(record), of_target.unwrap_or_default())
            }
            Proposed::Adjustment { instrument, quantity, .. } => {
                let resolves = self.incident.map(|id| format!(", and incident {id} is resolved"));
                format!("The position in {instrument} moves by {quantity}{}.", resolves.unwrap_or_default())
            }
        }
    }
}

fn outcome(record: &Record) -> String {
    let (quantity, notional) =
        record.filled_quantity.clone().zip(record.filled_notional.clone()).unwrap_or_default();
    let (state, totals) = (record.status.state(), Totals { quantity, notional, ..Totals::default() });
    match totals.average_price() {
        _ if record.kind == Kind::Place && state == State::VenueRejected => {
            format!("{state} or, if a trade of it stands, {}", State::VenueConfirmedCanceled)
        }
        Some(price) => format!("{state}, with {} filled at an average price of {price}", totals.quantity),
        None if record.kind == Kind::Place => format!("{state}, with nothing filled"),
        None => state.to_string(),
    }
}

fn overdraft(figure: &Figure) -> Option<String> {
    let is_debit = figure.measure == Measure::Balance && figure.change.is_negative();
    let after = figure.after.as_ref().filter(|after| is_debit && after.is_negative())?;
    Some(format!("It leaves the {} balance below zero, at {after}.", figure.name))
}
