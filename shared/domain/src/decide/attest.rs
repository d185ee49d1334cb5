//! The venue's word out of band, which two operators vouch for. It takes the same path as any other evidence.

use super::{Decider, Signal, Tables};
use crate::{Catalog, Evidence, Intent, IntentKey, Kind, Proof, Record, RecordStatus, Source, State};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AttestationRefusal {
    #[error("there is no such intent")]
    NoSuchIntent,
    #[error(
        "the intent is {0}; a record needs one that is UNKNOWN, open, disputed or attested, and a fence one that is UNKNOWN"
    )]
    NotInDoubt(State),
    /// The rest of a sentence that begins with "the record".
    #[error("{0}")]
    InvalidRecord(String),
    #[error(
        "the ledger has version {0}, and this record does not follow it; it needs a higher `version` or, after a \
         lost journal, a `status` that closes the order"
    )]
    Outdated(u64),
}

/// So many are locked in one statement, because PostgreSQL ends a transaction that is idle for seconds.
const FENCES_AT_ONCE: usize = 500;

impl Intent {
    /// One that was attested can be attested again, which is how a mistake is corrected.
    pub fn takes_attested_record(&self) -> bool {
        self.state == State::Unknown
            || self.state.is_open()
            || self.is_disputed()
            || (self.progress.attested && !self.erased)
    }
}

impl Decider {
    /// Fences those of these intents that are UNKNOWN and, where a revision is given, still at it. Returns them, each
    /// with the revision that it had.
    pub async fn attest_fences<T: Tables>(
        &mut self,
        tables: &mut T,
        mut intents: Vec<(IntentKey, Option<u32>)>,
    ) -> Result<Vec<(IntentKey, u32)>, T::Error> {
        intents.sort_unstable();
        for chunk in intents.chunks(FENCES_AT_ONCE) {
            self.lock(tables, chunk.iter().map(|(key, _)| *key).collect()).await?;
        }
        let mut fences = Vec::new();
        for (key, revision) in intents {
            if let Some(intent) =
                self.intent(key).filter(|it| revision.is_none_or(|seen| seen == it.revision))
                && let Ok(evidence) = self.attested_evidence(intent, Proof::Fence)
            {
                fences.push((intent.kind, key, intent.revision, Signal::Evidence(evidence)));
            }
        }
        // Orders go first, since a fenced cancel is issued again if its order may still trade.
        fences.sort_by_key(|(kind, ..)| *kind != Kind::Place);
        let mut fenced = Vec::new();
        for (_, key, revision, fence) in fences {
            self.apply(key, &fence);
            fenced.extend((self.loaded(key).state == State::NotAcceptedFenced).then_some((key, revision)));
        }
        Ok(fenced)
    }

    /// See [`Intent::unusual_figures`]. Call it with the intent locked, and before the record is applied.
    pub fn unusual_figures(&self, key: IntentKey, record: &Record) -> Vec<String> {
        let Some(intent) = self.intent(key) else { return Vec::new() };
        let of_target =
            intent.target_key().and_then(|target| self.intent(target)).zip(record.target.as_deref());
        let (order, record) = of_target.unwrap_or((intent, record));
        order.unusual_figures(record, order.contract(&self.db.catalog))
    }

    /// Applies the attestation, and returns the intent as it was before. One that would change nothing is refused.
    /// After a refusal the transaction must not be committed.
    pub async fn attest<T, E>(&mut self, tables: &mut T, key: IntentKey, proof: Proof) -> Result<Intent, E>
    where
        T: Tables,
        E: From<T::Error> + From<AttestationRefusal>,
    {
        self.lock(tables, vec![key]).await?;
        let before = self.intent(key).ok_or(AttestationRefusal::NoSuchIntent)?.clone();
        let version = proof.record().map(|record| record.version);
        let of_order = proof.record().and_then(|record| record.target.clone());
        let evidence = self.attested_evidence(&before, proof)?;
        self.apply_all(tables, &[(key, Signal::Evidence(evidence))]).await?;

        let version_of =
            |intent: &Intent| intent.progress.acknowledgment.as_ref().map(|merged| merged.version);
        let after = self.loaded(key);
        // The order may have passed the version that is attested. That is harmless only if the record adds nothing.
        if let Some((stated, order)) = of_order.zip(after.target_key().and_then(|order| self.intent(order))) {
            let leaves_it_open = order.state.is_active() && !stated.status.state().is_open();
            let loses_a_trade = stated.filled_quantity > Some(order.totals().quantity);
            if leaves_it_open || loses_a_trade {
                return Err(AttestationRefusal::Outdated(version_of(order).unwrap_or(0)).into());
            }
        }
        if after.revision > before.revision && after.progress.attested && version_of(after) == version {
            Ok(before)
        } else {
            Err(AttestationRefusal::Outdated(version_of(&before).unwrap_or(0)).into())
        }
    }

    fn attested_evidence(&self, intent: &Intent, proof: Proof) -> Result<Evidence, AttestationRefusal> {
        let is_attestable = match proof {
            Proof::Fence => intent.state == State::Unknown,
            Proof::Record(_) => intent.takes_attested_record(),
        };
        let venue = self
            .venue_of(intent)
            .filter(|_| is_attestable)
            .ok_or(AttestationRefusal::NotInDoubt(intent.state))?;
        if let Proof::Record(record) = &proof {
            let tenant = self.db.catalog.tenant(intent.key.tenant).map_or("", |tenant| &tenant.name);
            let target = intent.target_key().and_then(|target| self.intent(target));
            check(record, tenant, &self.db.catalog, intent, target)
                .map_err(AttestationRefusal::InvalidRecord)?;
        }
        // It counts for the present journal, so that a closing record closes an order that a lost one left open.
        Ok(Evidence {
            venue: venue.name.clone(),
            journal: venue.journal.unwrap_or(1),
            source: Source::Attested,
            proof,
        })
    }
}

/// A venue's record that does not match its intent is disputed. An operator's is simply refused.
fn check(
    record: &Record,
    tenant: &str,
    catalog: &Catalog,
    intent: &Intent,
    target: Option<&Intent>,
) -> Result<(), String> {
    record.check().map_err(|complaint| format!("cannot be booked: {complaint}"))?;
    record.contradiction().map_or(Ok(()), Err)?;
    let is_about = |record: &Record, intent: &Intent, prefix: &str| {
        let route = &intent.route;
        let agreements = [
            ("tenant", record.tenant == tenant),
            ("ref", record.reference == intent.key.reference),
            ("payload_hash", record.payload_hash.is_none() || record.payload_hash == intent.hash),
            ("kind", record.kind == intent.kind),
            ("account", route.account.as_ref() == Some(&record.account)),
            ("instrument", intent.symbol(catalog) == Some(&record.instrument)),
            ("side", record.side.is_none() || record.side == route.side),
        ];
        match agreements.into_iter().find(|(_, agrees)| !agrees) {
            Some((field, _)) => Err(format!("is not about this intent: `{prefix}{field}` differs")),
            None => Ok(()),
        }
    };
    is_about(record, intent, "")?;
    match (&record.target, target) {
        (Some(stated), Some(order)) => is_about(stated, order, "target."),
        (Some(_), None) => Err("has a `target`, and this intent has none".into()),
        // Without one, an applied cancel says that the venue never saw the order.
        (None, Some(order))
            if record.status == RecordStatus::Applied
                && (record.kind == Kind::Amend || order.state.is_open()) =>
        {
            Err("needs `target`, the order's record after the change".into())
        }
        (None, _) => Ok(()),
    }
}
