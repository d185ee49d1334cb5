//! Making a proposal. Each is tried out at once, so that a mistake shows now. Each call returns the proposal's id.

use super::effect::Plan;
use super::read::find;
use super::trial::{Trial, adjustment_postings, with_account};
use crate::Store;
use crate::decide::Decision;
use crate::operator::actions::take_turn;
use crate::operator::{ActionError, ActionResult, NewAction, Visibility};
use crate::rows::{column, key_columns, text, uuid};
use domain::{AttestationRefusal, Catalog, Decimal, IntentKey, PositionKey, Proof, Record};
use protocol::operator::{Proposed, Verb};
use protocol::problem::{Problem, ProblemCode};
use sqlx::{PgConnection, query_file, query_scalar, raw_sql};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy)]
pub struct Proposer<'a> {
    pub name: &'a str,
    pub evidence: &'a str,
    pub confirms_unusual: bool,
}

impl Store {
    pub async fn propose_record(
        &self,
        by: Proposer<'_>,
        key: IntentKey,
        record: &Record,
    ) -> ActionResult<i64> {
        decide!(self, |db| async {
            let mut decision = Decision::begin(self, db).await?;
            decision.decider.lock(&mut decision.tables, vec![key]).await?;
            let unusual_figures = decision.decider.unusual_figures(key, record);
            let order = decision.decider.intent(key).and_then(|it| decision.decider.intent(it.target_key()?));
            let target = order.map(|order| (order.key.reference, order.revision));
            let proof = Proof::Record(Box::new(record.clone()));
            let intent = decision.decider.attest::<_, ActionError>(&mut decision.tables, key, proof).await?;
            let account = intent.route.account_key;
            let trial = Trial { unusual_figures, target, ..Trial::of(account, decision.decider.postings()) };
            let record = Box::new(with_account(record, &account.as_ref().map(text).unwrap_or_default()));
            propose_attestation(decision, by, Proposed::Record { record }, trial, &[(key, intent.revision)])
                .await
        })
    }

    /// For those of the intents that are UNKNOWN. There must be at least one.
    pub async fn propose_fences(&self, by: Proposer<'_>, keys: &[IntentKey]) -> ActionResult<i64> {
        decide!(self, |db| async {
            let mut decision = Decision::begin(self, db).await?;
            let mut intents = column(keys, |key| (*key, None));
            leave_out_contested(decision.connection(), &mut intents).await?;
            if intents.is_empty() {
                return Err(ActionError::conflict(
                    "a record is proposed for each of these, which says that the venue has it",
                ));
            }
            let Decision { decider, tables } = &mut decision;
            let fenced = decider.attest_fences(tables, intents).await?;
            if fenced.is_empty() {
                let state = keys.first().and_then(|key| decider.intent(*key)).map(|intent| intent.state);
                return Err(state
                    .map_or(AttestationRefusal::NoSuchIntent, AttestationRefusal::NotInDoubt)
                    .into());
            }
            let accounts = fenced.iter().map(|(key, _)| decider.intent(*key)?.route.account_key);
            let only_account = match Vec::from_iter(BTreeSet::from_iter(accounts))[..] {
                [only] => only,
                _ => None,
            };
            let trial = Trial::of(only_account, decider.postings());
            propose_attestation(decision, by, Proposed::Fence, trial, &fenced).await
        })
    }

    pub async fn propose_adjustment(
        &self,
        by: Proposer<'_>,
        position: PositionKey,
        (quantity, balances): (Decimal, BTreeMap<String, Decimal>),
        incident: Option<i64>,
    ) -> ActionResult<i64> {
        let trial = Trial::of(Some(position.account), &adjustment_postings(&position, &quantity, &balances));
        let trial = &Trial { is_confirmed: by.confirms_unusual, ..trial };
        let PositionKey { tenant, account: account_key, instrument } = position;
        let moves_position = !quantity.is_zero();
        let change = &Proposed::Adjustment { account_key, instrument, quantity, balances };
        let mut plan = Plan { tenant, intents: 0, incident, change, trial };
        let mut tx = self.pool.begin().await?;
        if incident.is_none() && moves_position {
            // Otherwise the incident would stay open, and invite a second adjustment.
            plan.incident = plan.open_incident_of_position(&mut tx).await?;
        }
        let id = insert(&mut tx, &self.catalog(), by, plan, &[]).await?;
        crate::commit(tx).await?;
        Ok(id)
    }
}

/// A pending record says that the venue has the intent. Among many intents, nobody would notice the contradiction.
pub(super) async fn leave_out_contested(
    db: &mut PgConnection,
    intents: &mut Vec<(IntentKey, Option<u32>)>,
) -> crate::Result<()> {
    if intents.len() > 1 {
        let contested = query_scalar!(
            r#"SELECT ref AS "reference!" FROM proposal p
               WHERE status = 'pending' AND starts_with(change, '{"kind":"record"') AND present_status(p) = 'pending'"#
        );
        let contested = BTreeSet::from_iter(contested.fetch_all(db).await?);
        intents.retain(|(key, _)| !contested.contains(&uuid(key.reference.0)));
    }
    Ok(())
}

async fn propose_attestation(
    mut decision: Decision<'_>,
    by: Proposer<'_>,
    change: Proposed,
    trial: Trial,
    intents: &[(IntentKey, u32)],
) -> ActionResult<i64> {
    let trial = &Trial { is_confirmed: by.confirms_unusual, ..trial };
    let (tenant, catalog) = (intents[0].0.tenant, decision.decider.db().catalog.clone());
    let plan = Plan { tenant, intents: intents.len() as u32, incident: None, change: &change, trial };
    let id = insert(decision.connection(), &catalog, by, plan, intents).await?;
    // Not the decision's own commit: what was decided waits for the approval.
    crate::confirmed(raw_sql("COMMIT").execute(decision.connection())).await?;
    Ok(id)
}

async fn insert(
    db: &mut PgConnection,
    catalog: &Catalog,
    by: Proposer<'_>,
    plan: Plan<'_>,
    intents: &[(IntentKey, u32)],
) -> ActionResult<i64> {
    let effect = plan.effect(db, catalog).await?;
    if !by.confirms_unusual && !effect.warnings.is_empty() {
        let found = effect.warnings.join(" ");
        let detail = format!(
            "the figures look mistyped. {found} If they are right, confirm them with `confirm_unusual`."
        );
        let problem = Problem::new(ProblemCode::InvalidRequest, detail);
        return Err(Problem { fields: Some(vec!["confirm_unusual".into()]), ..problem }.into());
    }
    if let Some(obstacle) = effect.obstacle {
        return Err(ActionError::conflict(obstacle));
    }
    let tenants = BTreeSet::from_iter(intents.iter().map(|(key, _)| key.tenant).chain([plan.tenant]));
    let visibility = Visibility { tenants: tenants.into_iter().collect(), venue_wide: false };
    let (tenant_ids, refs) = key_columns(intents.iter().map(|(key, _)| *key));
    let only_ref = if let [(key, _)] = intents { Some(uuid(key.reference.0)) } else { None };
    take_turn(db, by.name).await?;
    let insert = query_file!(
        "sql/insert_proposal.sql",
        by.name,
        &visibility.tenant_ids(),
        serde_json::to_string(plan.change).expect("a proposal serializes"),
        by.evidence,
        serde_json::to_string(plan.trial).expect("a trial serializes"),
        plan.incident,
        only_ref,
        &tenant_ids,
        &refs,
        &column(intents, |(_, revision)| *revision as i32),
    );
    let row = insert.fetch_one(&mut *db).await?;
    if row.is_new {
        let action = NewAction::new(by.name, Verb::Propose, "").because(by.evidence);
        find(db, &visibility, row.id).await?.record(db, action).await?;
    }
    Ok(row.id)
}
