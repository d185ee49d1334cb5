//! Money does not leave while history is in doubt (invariant 12).

use intent_ledger_domain::IncidentKind::{FeedGap, GenerationVoid, HistoryLost, JournalChanged};
use intent_ledger_domain::funding::FundingKind::{LostWithdrawal, New};
use intent_ledger_domain::funding::FundingRefusal::*;
use intent_ledger_domain::funding::{History, check_funding};

#[test]
fn which_fundings_are_booked() {
    for (kind, amount, is_in_sync, open_incident, expected) in [
        (New, -100, true, None, Ok(())),
        (New, -100, true, Some(FeedGap), Ok(())),
        (New, -101, true, None, Err(Insufficient { available: 100.into(), asset: "USD".into() })),
        (New, -1, false, None, Err(NotInSync)),
        (New, -1, true, Some(HistoryLost), Err(LossUnresolved(HistoryLost))),
        (New, -1, true, Some(JournalChanged), Err(LossUnresolved(JournalChanged))),
        (New, -1, true, Some(GenerationVoid), Err(LossUnresolved(GenerationVoid))),
        (New, 1, false, Some(HistoryLost), Ok(())),
        (LostWithdrawal, -500, true, Some(HistoryLost), Ok(())),
        (LostWithdrawal, -1, true, None, Err(NoLoss)),
        (LostWithdrawal, 1, true, Some(HistoryLost), Err(NotAWithdrawal)),
    ] {
        let history = History { is_in_sync, open_incidents: Vec::from_iter(open_incident) };
        let result = check_funding(kind, &amount.into(), "USD", &100.into(), false, &history);
        assert_eq!(result, expected, "{kind:?} {amount} {history:?}");
    }
}
