//! The gate's results, and the risks that people have accepted. Both bind admissions from their commit.

use super::actions::NewAction;
use super::{ActionError, ActionResult, Visibility};
use crate::catalog::Needed;
use crate::rows::column;
use crate::{Result, Store};
use domain::{Tenant, TenantId};
use protocol::gate::{
    AcceptedRisk, Control, GateResult, GateRun, GateScope, RiskAcceptance, Verdict, unmet_controls,
};
use protocol::operator::Verb;
use protocol::problem::ProblemCode;
use sqlx::types::Json;
use sqlx::{PgTransaction, query_file, query_file_as, query_file_scalar};
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

/// How many of a tenant's markets a statement has changed.
struct Changed {
    tenant_id: i32,
    markets: i64,
}

impl Store {
    /// By tenant and instrument.
    pub async fn gate_results(
        &self,
        visibility: &Visibility,
        instrument: Option<&str>,
    ) -> Result<HashMap<(TenantId, String), GateResult>> {
        let rows = query_file!("sql/read_gate_results.sql", &visibility.tenant_ids(), instrument);
        let rows = rows.fetch_all(&self.pool).await?;
        let ids = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| row.run)));
        let runs = query_file!("sql/read_gate_runs.sql", &ids).fetch_all(&self.pool).await?;
        let runs = HashMap::<_, _>::from_iter(runs.into_iter().map(|run| (run.id, run)));

        let results = rows.into_iter().filter_map(|row| {
            let run = runs.get(&row.run)?;
            let mut controls = run.controls.0.clone();
            for control in &mut controls {
                if control.verdict == Verdict::Go && row.failed.contains(&control.number.into()) {
                    control.verdict = Verdict::NoGo;
                    control.evidence =
                        "The drill passed, but the tenant had not stated the owners or the retention \
                                        that this control needs."
                            .into();
                } else if !visibility.venue_wide && run.tenant_id != Some(row.tenant_id) {
                    // The evidence may name the tenant whose market was drilled.
                    control.evidence = "The venue was drilled once for many tenants.".into();
                }
            }
            let (at, operator, accepted_risks) = (run.at, run.operator.clone(), row.accepted_risks.0);
            let result =
                GateResult { verdict: Verdict::of(&controls), at, operator, controls, accepted_risks };
            Some(((TenantId(row.tenant_id), row.instrument), result))
        });
        Ok(results.collect())
    }

    /// Replaces the results of the markets in `scope` that are at `venue`. Unless the run is for one market, and so has
    /// checked that market's tenant, each tenant's own part of controls 12 and 13 is checked here.
    pub async fn record_gate(
        &self,
        by: &str,
        venue: &str,
        scope: &GateScope,
        run: &GateRun,
    ) -> ActionResult<()> {
        let failed = run.controls.iter().filter(|control| control.verdict == Verdict::NoGo);
        let failed = Vec::from_iter(failed.map(|control| i32::from(control.number)));

        let mut tx = self.begin_gate_change().await?;
        let catalog = self.db_state(&mut tx, Needed::All).await?.catalog;
        let only_tenant = scope.tenant.as_ref().and_then(|name| catalog.tenant_named(name)).map(|it| it.id);
        let insert = query_file_scalar!(
            "sql/insert_gate_run.sql",
            venue,
            only_tenant.map(|id| id.0),
            by,
            Json(&run.controls) as _,
            &failed,
            run.url,
            run.test_url,
            scope.instrument.is_some(),
        );
        let moved = || ActionError::conflict("the venue no longer has these addresses; run the gate again");
        let run_id = insert.fetch_optional(&mut *tx).await?.ok_or_else(moved)?;

        let note = format!("Drilled {}, for {}", run.test_url, run.url);
        let is_concerned = |it: &&Tenant| only_tenant.is_none_or(|id| id == it.id) && it.trades_at(venue);
        for tenant in catalog.tenants().filter(is_concerned) {
            let mut failed = BTreeSet::from_iter(failed.iter().copied());
            if scope.instrument.is_none() {
                let unmet = unmet_controls(&tenant.owners, tenant.retention);
                failed.extend(unmet.into_iter().map(|(number, _)| i32::from(number)));
            }
            let failed = Vec::from_iter(failed);
            let record = query_file_scalar!(
                "sql/record_gate_result.sql",
                run_id,
                tenant.id.0,
                venue,
                scope.instrument,
                &failed
            );
            let markets = described(scope, record.fetch_one(&mut *tx).await?);
            let verdict = if failed.is_empty() { Verdict::Go } else { Verdict::NoGo }.label();
            let failures = column(&failed, |number| format!(", control {number} failed")).concat();
            let action = NewAction::new(by, Verb::RecordGate, format!("{markets}: {verdict}{failures}"));
            action.because(&note).of(tenant.id).write(&mut tx).await?;
        }
        Ok(crate::commit(tx).await?)
    }

    /// For each of the visible markets in `scope` in whose result the control failed.
    pub async fn accept_risk(
        &self,
        by: &str,
        visibility: &Visibility,
        scope: &GateScope,
        RiskAcceptance { control, reason }: &RiskAcceptance,
    ) -> ActionResult<()> {
        let mut tx = self.begin_gate_change().await?;
        let accept = query_file_as!(
            Changed,
            "sql/accept_risk.sql",
            scope.venue,
            &visibility.tenant_ids(),
            scope.instrument,
            i32::from(*control),
            by,
            reason
        );
        let changed = accept.fetch_all(&mut *tx).await?;
        if changed.is_empty() {
            return Err(ActionError::conflict(format!(
                "there is no recorded run of the gate in which control {control} failed"
            )));
        }
        for Changed { tenant_id, markets } in changed {
            let action = NewAction::new(
                by,
                Verb::AcceptRisk,
                format!("{}: control {control}", described(scope, markets)),
            );
            action.because(reason).of(TenantId(tenant_id)).write(&mut tx).await?;
        }
        Ok(crate::commit(tx).await?)
    }

    /// The markets then take no orders until the control passes, or its risk is accepted again.
    pub async fn withdraw_risk(
        &self,
        by: &str,
        visibility: &Visibility,
        scope: &GateScope,
        control: u8,
    ) -> ActionResult<()> {
        let mut tx = self.begin_gate_change().await?;
        let withdraw = query_file_as!(
            Changed,
            "sql/withdraw_risk.sql",
            scope.venue,
            &visibility.tenant_ids(),
            scope.instrument,
            i32::from(control)
        );
        let changed = withdraw.fetch_all(&mut *tx).await?;
        if changed.is_empty() {
            return Err(ActionError::no_such("accepted risk"));
        }
        for Changed { tenant_id, markets } in changed {
            let subject = format!("{}: control {control}", described(scope, markets));
            NewAction::new(by, Verb::WithdrawRisk, subject).of(TenantId(tenant_id)).write(&mut tx).await?;
        }
        Ok(crate::commit(tx).await?)
    }

    /// A change of address takes the same lock, so it comes wholly before or wholly after. Waiting out a long
    /// `tenant apply` would occupy a connection that a halt may need.
    async fn begin_gate_change(&self) -> ActionResult<PgTransaction<'static>> {
        self.begin_setup_change(Some(Duration::from_secs(1))).await.map_err(|error| match error {
            busy if busy.is_lock_timeout() => {
                ActionError::new(ProblemCode::Unavailable, "a tenant file is being applied; try again")
            }
            other => other.into(),
        })
    }
}

/// One tenant's part of a scope, for the record of actions.
fn described(scope: &GateScope, markets: i64) -> String {
    let place = scope.venue.as_ref().map(|venue| format!(" at {venue}")).unwrap_or_default();
    let counted = || format!("{markets} {}{place}", if markets == 1 { "market" } else { "markets" });
    scope.instrument.clone().unwrap_or_else(counted)
}
