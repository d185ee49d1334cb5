//! The gate's results, and the risks that people have accepted. Both bind admissions from their commit.

use super::actions::Line;
use super::{Acted, ActionError};
use crate::rows::Columns;
use crate::{Result, Store};
use domain::TenantId;
use protocol::gate::{AcceptedRisk, Control, GateResult, GateRun, RiskAcceptance, Verdict};
use protocol::operator::Verb;
use protocol::problem::ProblemCode;
use sqlx::types::Json;
use sqlx::{PgTransaction, query};
use std::collections::HashMap;

impl Store {
    /// By tenant and instrument.
    pub async fn gate_results(&self) -> Result<HashMap<(TenantId, String), GateResult>> {
        const SQL: &str = "
            SELECT tenant_id, instrument, controls, at, operator, (
                SELECT coalesce(jsonb_agg(a), '[]') FROM accepted_risk a
                WHERE (a.tenant_id, a.instrument) = (g.tenant_id, g.instrument))
            FROM gate_result g";
        let result = |mut row: Columns| {
            let market = (TenantId(row.get()?), row.get()?);
            let Json::<Vec<Control>>(controls) = row.get()?;
            let (verdict, at, operator) = (Verdict::of(&controls), row.get()?, row.get()?);
            let Json::<Vec<AcceptedRisk>>(accepted_risks) = row.get()?;
            Ok((market, GateResult { verdict, at, operator, controls, accepted_risks }))
        };
        query(SQL).fetch_all(&self.pool).await?.iter().map(Columns::of).map(result).collect()
    }

    /// Replaces the market's result. An accepted risk lasts for as long as its control keeps failing.
    pub async fn record_gate(
        &self,
        by: &str,
        tenant: TenantId,
        instrument: &str,
        run: &GateRun,
    ) -> Acted<()> {
        const RECORD: &str = "
            INSERT INTO gate_result (tenant_id, instrument, failed, operator, controls)
            SELECT $1, $2, $3, $4, $5 FROM market JOIN venue ON venue.name = market.venue
            WHERE (tenant_id, instrument, url, test_url) = ($1, $2, $6, $7)
            ON CONFLICT (tenant_id, instrument) DO UPDATE SET at = now(), failed = $3, operator = $4, controls = $5";
        const LAPSE: &str =
            "DELETE FROM accepted_risk WHERE (tenant_id, instrument) = ($1, $2) AND control <> ALL ($3)";
        let failed = run.controls.iter().filter(|control| control.verdict == Verdict::NoGo);
        let failed = Vec::from_iter(failed.map(|control| i32::from(control.number)));
        let statement = |sql| query(sql).bind(tenant.0).bind(instrument).bind(&failed);

        let mut tx = self.begin_catalog_change().await?;
        let record = statement(RECORD).bind(by).bind(Json(&run.controls)).bind(&run.url).bind(&run.test_url);
        if record.execute(&mut *tx).await?.rows_affected() == 0 {
            let detail = "the market's venue no longer has these addresses; run the gate again";
            return Err(ActionError::new(ProblemCode::Conflict, detail));
        }
        statement(LAPSE).execute(&mut *tx).await?;
        let failures = String::from_iter(failed.iter().map(|number| format!(", control {number} failed")));
        let subject = format!("{instrument}: {}{failures}", Verdict::of(&run.controls).label());
        let note = format!("Drilled {}, for {}", run.test_url, run.url);
        let line = Line::new(by, Verb::RecordGate, subject).because(&note);
        Line { tenant: Some(tenant), ..line }.write(&mut tx).await?;
        Ok(crate::commit(tx).await?)
    }

    pub async fn accept_risk(
        &self,
        by: &str,
        tenant: TenantId,
        instrument: &str,
        risk: &RiskAcceptance,
    ) -> Acted<()> {
        const SQL: &str = "
            INSERT INTO accepted_risk (tenant_id, instrument, control, operator, reason)
            SELECT $1, $2, $3, $4, $5 FROM gate_result WHERE (tenant_id, instrument) = ($1, $2) AND $3 = ANY (failed)
            ON CONFLICT (tenant_id, instrument, control) DO UPDATE SET at = now(), operator = $4, reason = $5";
        let RiskAcceptance { control, reason } = risk;
        let mut tx = self.begin_catalog_change().await?;
        let accept =
            query(SQL).bind(tenant.0).bind(instrument).bind(i32::from(*control)).bind(by).bind(reason);
        if accept.execute(&mut *tx).await?.rows_affected() == 0 {
            let detail =
                format!("this market has no recorded run of the gate in which control {control} failed");
            return Err(ActionError::new(ProblemCode::Conflict, detail));
        }
        let line =
            Line::new(by, Verb::AcceptRisk, format!("{instrument}: control {control}")).because(reason);
        Line { tenant: Some(tenant), ..line }.write(&mut tx).await?;
        Ok(crate::commit(tx).await?)
    }

    /// A change of address takes the same lock, so it comes wholly before or wholly after.
    async fn begin_catalog_change(&self) -> Result<PgTransaction<'static>> {
        let mut tx = self.pool.begin().await?;
        query("SELECT FROM ledger FOR UPDATE").execute(&mut *tx).await?;
        Ok(tx)
    }
}
