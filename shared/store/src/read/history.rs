//! An intent's steps, and its trail.

use super::entries::EntryRow;
use super::{SortKey, Span, StoredEntry, sort_key};
use crate::rows::{column, intent_key, parse, parse_optional, reference, uuid};
use crate::{Result, Store};
use domain::{Fill, Intent, Kind, Ref, Step};
use protocol::client::{Actor, ActorKind, FillKind, History, MAX_PAGE, TrailItem, TrailKind};
use sqlx::{query, query_file, query_file_as, query_file_scalar};
use std::collections::HashMap;
use std::{fmt, str::FromStr};

/// How far each part of a history has been read.
#[derive(Clone, Copy)]
pub struct HistoryCursor {
    /// A late fill is placed among earlier steps, so all pages show the steps as of the first page's revision.
    revision: u32,
    steps: usize,
    request: SortKey,
    entry: SortKey,
}

impl fmt::Display for HistoryCursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}.{}", self.revision, self.steps, self.request, self.entry)
    }
}

impl FromStr for HistoryCursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let [revision, steps, request, entry] = Vec::from_iter(text.split('.'))[..] else { return Err(()) };
        let (revision, steps) = (revision.parse().map_err(drop)?, steps.parse().map_err(drop)?);
        Ok(Self { revision, steps, request: request.parse()?, entry: entry.parse()? })
    }
}

impl Store {
    /// Without a `limit` it has all steps, and as much of the trail as any page may have.
    pub async fn history(
        &self,
        intent: &Intent,
        cursor: Option<HistoryCursor>,
        limit: Option<u32>,
    ) -> Result<History> {
        let mut next = cursor.unwrap_or(HistoryCursor {
            revision: intent.revision,
            steps: 0,
            request: SortKey::FIRST,
            entry: SortKey::FIRST,
        });
        let all_steps = if next.revision < intent.revision {
            self.steps(&Intent { revision: next.revision, last_step_basis: None, ..intent.clone() }).await?
        } else {
            self.steps(intent).await?
        };
        let mut unread_steps = all_steps.into_iter().skip(next.steps);
        let steps = Vec::from_iter(unread_steps.by_ref().take(limit.map_or(usize::MAX, |it| it as usize)));
        next.steps += steps.len();

        let limit = limit.unwrap_or(MAX_PAGE);
        let (requests, entries) = self.requests_and_entries(intent, next, limit + 1).await?;
        let people = self.people_behind(intent, &requests).await?;
        let mut trail = Vec::from_iter(cursor.is_none().then(|| people.item(intent)));
        let (mut requests, mut entries) = (requests.iter().peekable(), entries.into_iter().peekable());
        while trail.len() < limit as usize {
            let is_next =
                |request: &&Intent| entries.peek().is_none_or(|it| request.received_at <= it.key.at);
            if let Some(request) = requests.next_if(is_next) {
                next.request = sort_key(request);
                trail.push(people.item(request));
            } else if let Some(entry) = entries.next() {
                next.entry = entry.key;
                trail.extend(fill_item(entry));
            } else {
                break;
            }
        }
        let has_more = unread_steps.len() + requests.len() + entries.len() > 0;
        Ok(History { steps, trail, next_cursor: has_more.then(|| next.to_string()) })
    }

    /// The steps up to the revision of `intent`, oldest first.
    pub async fn steps(&self, intent: &Intent) -> Result<Vec<Step>> {
        // A step that was still in the intent's row when that was read may have been archived since.
        let last_archived = intent.revision as i32 - i32::from(intent.last_step_basis.is_some());
        let steps = query_file!(
            "sql/read_steps.sql",
            uuid(intent.key.reference.0),
            intent.key.tenant.0,
            last_archived
        );
        let mut archived = Vec::new();
        for row in steps.fetch_all(&self.pool).await? {
            let fill =
                match (row.fill_id, parse_optional(row.fill_quantity)?, parse_optional(row.fill_price)?) {
                    (Some(fill_id), Some(quantity), Some(price)) => Some(Fill { fill_id, quantity, price }),
                    _ => None,
                };
            archived.push(Step {
                at: row.at,
                state: parse(&row.state)?,
                claim_epoch: row.claim_epoch.unsigned_abs(),
                basis: parse(&row.basis)?,
                version: row.venue_version.map(i64::unsigned_abs),
                fill,
            });
        }
        Ok(intent.history(archived))
    }

    async fn requests_and_entries(
        &self,
        order: &Intent,
        after: HistoryCursor,
        limit: u32,
    ) -> Result<(Vec<Intent>, Vec<StoredEntry>)> {
        if order.kind != Kind::Place {
            return Ok(Default::default());
        }
        let (tenant, own, limit) = (order.key.tenant.0, uuid(order.key.reference.0), i64::from(limit));
        let account = order.route.account_key.map(|key| uuid(key.0));
        let requests = |Span { after, before, .. }| async move {
            let refs = query_file_scalar!(
                "sql/read_order_requests.sql",
                tenant,
                own,
                account,
                after.at,
                after.number,
                before.at,
                before.number,
                limit,
            );
            self.intents(&column(&refs.fetch_all(&self.pool).await?, |it| intent_key(tenant, *it))).await
        };
        let entries = |Span { after, before, .. }| async move {
            let rows = query_file_as!(
                EntryRow,
                "sql/read_order_entries.sql",
                tenant,
                own,
                account,
                after.at,
                after.number,
                before.at,
                before.number,
                limit,
            );
            rows.fetch_all(&self.pool).await?.into_iter().map(EntryRow::decode).collect()
        };
        Ok((
            self.read_without_gaps(Span::ALL.beyond(after.request), sort_key, requests).await?.0,
            self.read_without_gaps(Span::ALL.beyond(after.entry), |it: &StoredEntry| it.key, entries)
                .await?
                .0,
        ))
    }

    async fn people_behind(&self, order: &Intent, requests: &[Intent]) -> Result<People> {
        let (mut refs, mut key_ids) = (Vec::new(), Vec::new());
        for intent in requests.iter().chain([order]) {
            refs.push(uuid(intent.key.reference.0));
            for actor in intent.actor.iter().chain(&intent.progress.stopped_by) {
                if let domain::Actor::Key(id) = actor {
                    key_ids.push(*id);
                }
            }
        }
        let labels = query!("SELECT id, label FROM api_key WHERE id = ANY ($1)", &key_ids);
        let labels = labels.fetch_all(&self.pool).await?.into_iter().map(|row| (row.id, row.label)).collect();
        let approved = query!(
            r#"SELECT m.ref AS reference, proposed_by, decided_by AS "decided_by!"
               FROM proposal_intent m JOIN proposal ON id = proposal
               WHERE m.ref = ANY ($1) AND tenant_id = $2 AND is_applied ORDER BY id"#,
            &refs,
            order.key.tenant.0,
        );
        let mut attesters = HashMap::<_, Vec<_>>::new();
        for row in approved.fetch_all(&self.pool).await? {
            let both = [row.proposed_by, row.decided_by].map(domain::Actor::Operator);
            attesters.entry(reference(row.reference)).or_default().extend(both);
        }
        Ok(People { labels, attesters })
    }
}

struct People {
    /// By the key's id.
    labels: HashMap<i32, String>,
    attesters: HashMap<Ref, Vec<domain::Actor>>,
}

impl People {
    fn actor(&self, actor: &domain::Actor) -> Actor {
        let (kind, key_id, name) = match actor {
            domain::Actor::Key(id) => (ActorKind::Key, Some(*id), self.labels.get(id)),
            domain::Actor::Operator(name) => (ActorKind::Operator, None, Some(name)),
            domain::Actor::DeadMansSwitch => (ActorKind::DeadMansSwitch, None, None),
        };
        Actor { kind, key_id, name: name.cloned() }
    }

    fn item(&self, intent: &Intent) -> TrailItem {
        let attesters = self.attesters.get(&intent.key.reference).into_iter().flatten();
        TrailItem {
            at: intent.received_at,
            kind: match intent.kind {
                Kind::Place => TrailKind::Place,
                Kind::Amend => TrailKind::Amend,
                Kind::Cancel => TrailKind::Cancel,
                Kind::CancelAll => TrailKind::CancelAll,
            },
            intent: Some(intent.into()),
            by: intent.actor.as_ref().map(|it| self.actor(it)),
            stopped_by: intent.progress.stopped_by.as_ref().map(|it| self.actor(it)),
            attested_by: attesters.map(|it| self.actor(it)).collect(),
            signals: intent.signals().cloned().collect(),
            fill: None,
        }
    }
}

fn fill_item(entry: StoredEntry) -> Option<TrailItem> {
    let fill = entry.fill()?;
    Some(TrailItem {
        at: fill.booked_at,
        kind: match fill.kind {
            FillKind::Trade => TrailKind::Trade,
            FillKind::Reversal => TrailKind::Reversal,
            FillKind::Unreported => TrailKind::Unreported,
        },
        intent: None,
        by: None,
        stopped_by: None,
        attested_by: Vec::new(),
        signals: Vec::new(),
        fill: Some(fill),
    })
}
