//! Money does not leave while history is in doubt (invariant 12).

use intent_ledger_domain::funding::FundingKind::{LostWithdrawal, New};
use intent_ledger_domain::funding::FundingRefusal::*;
use intent_ledger_domain::funding::{History, check_funding};

#[test]
fn which_fundings_are_booked() {
    let sound = History { is_in_sync: true, has_unresolved_loss: false };
    let (resyncing, lost) =
        (History { is_in_sync: false, ..sound }, History { has_unresolved_loss: true, ..sound });
    for (kind, amount, history, expected) in [
        (New, -100, sound, Ok(())),
        (New, -101, sound, Err(Insufficient { available: 100.into(), asset: "USD".into() })),
        (New, -1, resyncing, Err(NotInSync)),
        (New, -1, lost, Err(LossUnresolved)),
        (New, 1, resyncing, Ok(())),
        (New, 1, lost, Ok(())),
        (LostWithdrawal, -500, lost, Ok(())),
        (LostWithdrawal, -1, sound, Err(NoLoss)),
        (LostWithdrawal, 1, lost, Err(NotAWithdrawal)),
    ] {
        assert_eq!(
            check_funding(kind, &amount.into(), "USD", &100.into(), history),
            expected,
            "{kind:?} {amount}"
        );
    }
}
