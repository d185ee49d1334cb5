//! The gate's results, and the risks that people have accepted. Both bind admissions from their commit.

use super::actions::NewAction;
use super::{ActionError, ActionResult};
use crate::{Result, Store};
use domain::TenantId;
use protocol::gate::{AcceptedRisk, Control, GateResult, GateRun, RiskAcceptance, Verdict};
use protocol::operator::Verb;
use protocol::problem::ProblemCode;
use sqlx::types::Json;
use sqlx::{PgTransaction, query, query_file};
use std::collections::HashMap;
use std::time::Duration;

impl Store {
    /// By tenant and instrument.
    pub async fn gate_results(&self) -> Result<HashMap<(TenantId, String), GateResult>> {
        let rows = query_file!("sql/read_gate_results.sql").fetch_all(&self.pool).await?;
        let results = rows.into_iter().map(|row| {
            let result = GateResult {
                verdict: Verdict::of(&row.controls),
                at: row.at,
                operator: row.operator,
                controls: row.controls.0,
                accepted_risks: row.accepted_risks.0,
            };
            ((TenantId(row.tenant_id), row.instrument), result)
        });
        Ok(results.collect())
    }

    /// Replaces the market's result. An accepted risk lasts for as long as its control keeps failing.
    pub async fn record_gate(
        &self,
        by: &str,
        tenant: TenantId,
        instrument: &str,
        run: &GateRun,
    ) -> ActionResult<()> {
        let failed = run.controls.iter().filter(|control| control.verdict == Verdict::NoGo);
        let failed = Vec::from_iter(failed.map(|control| i32::from(control.number)));

        let mut tx = self.begin_gate_change().await?;
        let record = query_file!(
            "sql/record_gate_result.sql",
            tenant.0,
            instrument,
            &failed,
            by,
            Json(&run.controls) as _,
            run.url,
            run.test_url
        );
        if record.execute(&mut *tx).await?.rows_affected() == 0 {
            let detail = "the market's venue no longer has these addresses; run the gate again";
            return Err(ActionError::new(ProblemCode::Conflict, detail));
        }
        query!(
            "DELETE FROM accepted_risk WHERE (tenant_id, instrument) = ($1, $2) AND control <> ALL ($3)",
            tenant.0,
            instrument,
            &failed
        )
        .execute(&mut *tx)
        .await?;
        let failures = String::from_iter(failed.iter().map(|number| format!(", control {number} failed")));
        let subject = format!("{instrument}: {}{failures}", Verdict::of(&run.controls).label());
        let note = format!("Drilled {}, for {}", run.test_url, run.url);
        let action = NewAction::new(by, Verb::RecordGate, subject).because(&note);
        NewAction { tenant: Some(tenant), ..action }.write(&mut tx).await?;
        Ok(crate::commit(tx).await?)
    }

    pub async fn accept_risk(
        &self,
        by: &str,
        tenant: TenantId,
        instrument: &str,
        risk: &RiskAcceptance,
    ) -> ActionResult<()> {
        let RiskAcceptance { control, reason } = risk;
        let mut tx = self.begin_gate_change().await?;
        let accept =
            query_file!("sql/accept_risk.sql", tenant.0, instrument, i32::from(*control), by, reason);
        if accept.execute(&mut *tx).await?.rows_affected() == 0 {
            let detail =
                format!("this market has no recorded run of the gate in which control {control} failed");
            return Err(ActionError::new(ProblemCode::Conflict, detail));
        }
        let action =
            NewAction::new(by, Verb::AcceptRisk, format!("{instrument}: control {control}")).because(reason);
        NewAction { tenant: Some(tenant), ..action }.write(&mut tx).await?;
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
