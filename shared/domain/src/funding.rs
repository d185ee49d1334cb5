//! When money may leave an account. It does not leave while history is in doubt (invariant 12).

use crate::{Decimal, IncidentKind};

/// While one of these is open, a balance may be too high. The ledger may have lost withdrawals, the venue may have
/// lost trades and undone them, this may be a stale copy of the ledger, or a venue's last trades may be unread.
const LOSSES: [IncidentKind; 4] = [
    IncidentKind::HistoryLost,
    IncidentKind::JournalChanged,
    IncidentKind::GenerationVoid,
    IncidentKind::RetiredOutOfSync,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FundingKind {
    /// A deposit, a transfer, or a withdrawal that is yet to be paid out.
    New,
    /// A withdrawal that was paid out, and then lost with the database's history.
    LostWithdrawal,
}

/// How far a tenant's balances can be trusted.
#[derive(Clone, Debug)]
pub struct History {
    /// Each of the tenant's venues has been resynced since PostgreSQL started, so no trade is missing.
    pub is_in_sync: bool,
    /// Those that concern the whole ledger, or a whole venue of the tenant's.
    pub open_incidents: Vec<IncidentKind>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FundingRefusal {
    #[error(
        "withdrawals and transfers wait until the tenant's venues are in sync, since a balance may lack their trades"
    )]
    NotInSync,
    #[error("withdrawals and transfers wait until an operator has resolved the `{0}` incident")]
    LossUnresolved(IncidentKind),
    #[error("the account is halted, so no money leaves it until an operator resumes it")]
    AccountHalted,
    #[error("only {available} {asset} is available")]
    Insufficient { available: Decimal, asset: String },
    #[error("a lost withdrawal can be entered again only while a `history_lost` incident is open")]
    NoLoss,
    #[error("a lost withdrawal's `amount` must be negative; repeat a lost deposit as an ordinary funding")]
    NotAWithdrawal,
}

/// `available` is the account's balance less its holds, before this funding.
pub fn check_funding(
    kind: FundingKind,
    amount: &Decimal,
    asset: &str,
    available: &Decimal,
    is_account_halted: bool,
    history: &History,
) -> Result<(), FundingRefusal> {
    let is_open = |kind: &IncidentKind| history.open_incidents.contains(kind);
    match kind {
        FundingKind::LostWithdrawal if !amount.is_negative() => Err(FundingRefusal::NotAWithdrawal),
        FundingKind::LostWithdrawal if !is_open(&IncidentKind::HistoryLost) => Err(FundingRefusal::NoLoss),
        // The money has left already, so it is booked even into a negative balance.
        FundingKind::LostWithdrawal => Ok(()),
        FundingKind::New if !amount.is_negative() => Ok(()),
        FundingKind::New if is_account_halted => Err(FundingRefusal::AccountHalted),
        FundingKind::New if !history.is_in_sync => Err(FundingRefusal::NotInSync),
        FundingKind::New => match LOSSES.into_iter().find(is_open) {
            Some(loss) => Err(FundingRefusal::LossUnresolved(loss)),
            None if (available + amount).is_negative() => {
                Err(FundingRefusal::Insufficient { available: available.clone(), asset: asset.into() })
            }
            None => Ok(()),
        },
    }
}
