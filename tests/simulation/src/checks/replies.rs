//! What intake answers (invariants 1, 2 and 10).

use super::reason;
use crate::network::Call;
use crate::world::World;
use domain::{Action, Kind, Reply, State};

const REASONS_TO_REFUSE_A_CANCEL: [&str; 5] =
    ["target_never_sent", "target_not_found", "target_not_an_order", "not_replaceable", "abandoned"];

impl World<'_> {
    /// After the commit.
    pub fn check_reply(&mut self, call: &Call, reply: &Reply) {
        let key = call.request.key;
        self.witness.abandoned.extend(call.payload.is_none().then_some(key));
        let row = self.db.intents.get(&key);
        let bound = row.and_then(|row| row.payload.as_ref());
        let differs = bound.zip(call.payload.as_ref()).is_some_and(|(bound, sent)| bound != sent);
        let is_right = match reply {
            Reply::Recorded => {
                let is_first = self.witness.recorded.insert((key, call.payload.is_some()));
                let is_stored = match &call.payload {
                    Some(payload) => bound == Some(payload),
                    None => row.is_some_and(|row| reason(row) == Some("abandoned")),
                };
                (is_first || self.witness.has_lost_history) && is_stored
            }
            Reply::Known => row.is_some() && !differs,
            Reply::Conflict(fields) => differs && !fields.is_empty(),
            Reply::Erased(_) | Reply::Backlogged => false,
            Reply::RateLimited => {
                !call.request.reduces_risk()
                    && self.db.tenant(key.tenant).orders_per_second_per_account.is_some()
            }
            Reply::Paused => {
                !self.db.intact || self.db.venues.iter().any(|it| it.synced_boot != Some(self.db.boot))
            }
        };
        assert!(is_right, "invariant 1: {} was answered {reply:?}", self.name(key));

        let Some(row) = row else { return };
        if (row.kind, row.state) == (Kind::Cancel, State::RejectedPreDispatch) {
            let code = reason(row).unwrap_or_default();
            assert!(
                REASONS_TO_REFUSE_A_CANCEL.contains(&code),
                "invariant 10: a cancel was refused as {code}"
            );
            let target = row.target_key().and_then(|target| self.db.intents.get(&target));
            let is_stopped = target.is_some_and(|order| order.state == State::RejectedPreDispatch);
            assert!(
                is_stopped || code != "target_never_sent",
                "invariant 10: {} stopped nothing",
                self.name(key)
            );
        }
        if let Some(earlier) = bound.and_then(|payload| payload.replaces.as_ref())
            && !self.witness.has_lost_history
        {
            let admitted = self.db.intents.values().filter(|it| {
                (it.key.tenant, it.payload.as_ref().and_then(|it| it.replaces.as_ref()))
                    == (key.tenant, Some(earlier))
                    && it.state != State::RejectedPreDispatch
            });
            let earlier = self.db.intents.get(&self.db.key_of(key.tenant, earlier));
            let allowed = usize::from(earlier.is_some_and(|it| it.state.is_negative()));
            assert!(admitted.count() <= allowed, "{} replaces what it may not", self.name(key));
        }
        if let (Reply::Recorded, Some(Action::Place(_) | Action::Amend { .. })) =
            (reply, call.request.action())
        {
            let tenant = self.db.tenant(key.tenant);
            let is_halted = tenant.halted
                || row.route.account_key.is_some_and(|account| tenant.halted_accounts.contains(&account))
                || self.db.venue_of(key).is_some_and(|venue| self.db.venues[venue].halted);
            assert!(!is_halted || row.state.is_negative(), "{} was admitted during a halt", self.name(key));
        }
    }
}
