//! What a decision leaves for later: outbox entries for other services, and timers for the sweep.

use super::statement::Statement;
use crate::rows::{array_literal, text, uuid};
use chrono::{DurationRound, TimeDelta};
use domain::{Catalog, Decided, Intent, IntentKey, Task, TenantId, Timestamp};
use protocol::topics::{Announcement, Claimed, Envelope, Probe, Report, Topic, Trace};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const MESSAGES_PER_ROW: usize = 500;
/// So many refs fit a row without being moved out of line.
const REFS_PER_TIMER: usize = 100;
/// Timers that run out this close together share a row.
const TIMER_GRAIN: TimeDelta = TimeDelta::milliseconds(20);

struct Row {
    topic: Topic,
    tenant: Option<TenantId>,
    lanes: Option<String>,
    body: String,
}

/// The name under which the statement returns the ids of its outbox entries.
pub(super) const OUTBOX_IDS: &str = "outbox_ids";

pub(super) fn add(statement: &mut Statement, catalog: &Catalog, decided: &Decided) {
    add_part!(statement, "sql/insert_timers.sql", (due_at, tenant, refs) in timers(decided), {
        "due_at": *due_at,
        "tenant_id": tenant.0,
        "refs": refs.as_str(),
    });
    add_part!(statement, "sql/insert_outbox.sql", row in outbox_rows(catalog, decided), {
        "topic": text(&row.topic),
        "tenant_id": row.tenant.map(|tenant| tenant.0),
        "lanes": row.lanes.as_deref(),
        "body": row.body.as_str(),
    }, returning OUTBOX_IDS);
}

fn timers(decided: &Decided) -> Vec<(Timestamp, TenantId, String)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let newly_due =
        decided.intents.iter().filter_map(|(key, it)| Some((*key, it.new_due_at()?, it.intent.seq)));
    for (key, due_at, seq) in
        newly_due.chain(decided.postponed.iter().map(|(key, due_at)| (*key, *due_at, 0)))
    {
        let rounded = due_at.duration_round_up(TIMER_GRAIN).unwrap_or(due_at);
        groups.entry((rounded, key.tenant)).or_default().push((seq, uuid(key.reference.0)));
    }
    let mut timers = Vec::new();
    for ((due_at, tenant), mut refs) in groups {
        // The sweep may stop between rows, and must still announce intents in order (invariant 9).
        refs.sort_unstable();
        let literal =
            |refs: &[(i64, uuid::Uuid)]| array_literal(refs.iter().map(|(_, reference)| reference.simple()));
        timers.extend(refs.chunks(REFS_PER_TIMER).map(|refs| (due_at, tenant, literal(refs))));
    }
    timers
}

fn outbox_rows(catalog: &Catalog, decided: &Decided) -> Vec<Row> {
    let (mut announcements, mut timeouts) = (Vec::new(), Vec::new());
    let (mut commands, mut probes) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for task in &decided.tasks {
        let (key, intent) = (task.intent, &decided.intents[&task.intent].intent);
        let Some(venue) = intent.route.venue.clone() else { continue };
        match task.kind {
            Task::Claim => {
                let announcement =
                    Announcement { intent: key, venue, lane: intent.lane(), purpose: intent.purpose() };
                announcements.push(envelope(catalog, intent, announcement));
            }
            Task::RepeatCommand => {
                let command = Claimed { intent: key, purpose: intent.purpose() };
                commands.entry(venue).or_default().push(envelope(catalog, intent, command));
            }
            Task::TimeOut => timeouts.push(envelope(catalog, intent, Report::timeout(key))),
            Task::Query | Task::Fence => {
                let probe = Probe { intent: key, fence: task.kind == Task::Fence };
                probes.entry(venue).or_default().push(envelope(catalog, intent, probe));
            }
        }
    }
    let mut events: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for change in &decided.changes {
        let Some(tenant) = catalog.tenant_named(&change.tenant).map(|tenant| tenant.id) else { continue };
        let intent = &decided.intents[&IntentKey { tenant, reference: change.reference }].intent;
        events
            .entry(tenant)
            .or_default()
            .push(Envelope { claim_epoch: None, ..envelope(catalog, intent, change) });
    }

    let mut rows = rows_of(Topic::Intents, None, &announcements);
    rows.extend(rows_of(Topic::Reports, None, &timeouts));
    rows.extend(
        commands.into_iter().flat_map(|(venue, commands)| rows_of(Topic::Commands(venue), None, &commands)),
    );
    rows.extend(probes.into_iter().flat_map(|(venue, probes)| rows_of(Topic::Probes(venue), None, &probes)));
    rows.extend(
        events.into_iter().flat_map(|(tenant, events)| rows_of(Topic::Events, Some(tenant), &events)),
    );
    rows
}

fn envelope<T>(catalog: &Catalog, intent: &Intent, message: T) -> Envelope<T> {
    let trace = intent.sampled_traceparent().and_then(|traceparent| {
        let tenant = catalog.tenant(intent.key.tenant)?.name.clone();
        Some(Trace { traceparent: traceparent.to_string(), tenant, reference: intent.key.reference })
    });
    Envelope { lane: intent.lane(), claim_epoch: Some(intent.claim_epoch()), trace, message }
}

fn rows_of<T: Serialize>(topic: Topic, tenant: Option<TenantId>, envelopes: &[Envelope<T>]) -> Vec<Row> {
    let row = |envelopes: &[Envelope<T>]| Row {
        topic: topic.clone(),
        tenant,
        lanes: tenant
            .map(|_| array_literal(BTreeSet::from_iter(envelopes.iter().map(|envelope| envelope.lane)))),
        body: serde_json::to_string(envelopes).expect("messages serialize"),
    };
    envelopes.chunks(MESSAGES_PER_ROW).map(row).collect()
}
