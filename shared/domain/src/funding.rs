//! When money may leave an account. It does not leave while history is in doubt (invariant 12).

use crate::Decimal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FundingKind {
    /// A deposit, or a withdrawal that is yet to be paid out.
    New,
    /// A withdrawal that was paid out, and then lost with the database's history.
    LostWithdrawal,
}

/// How far a tenant's balances can be trusted.
#[derive(Clone, Copy, Debug)]
pub struct History {
    /// Each of the tenant's venues has been resynced since PostgreSQL started, so no trade is missing.
    pub is_in_sync: bool,
    /// A `history_lost` incident is open, so earlier withdrawals may be missing.
    pub has_unresolved_loss: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FundingRefusal {
    #[error("withdrawals wait until the tenant's venues are in sync, since a balance may lack their trades")]
    NotInSync,
    #[error("withdrawals wait until an operator has resolved the `history_lost` incident")]
    LossUnresolved,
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
    history: History,
) -> Result<(), FundingRefusal> {
    match kind {
        FundingKind::LostWithdrawal if !amount.is_negative() => Err(FundingRefusal::NotAWithdrawal),
        FundingKind::LostWithdrawal if !history.has_unresolved_loss => Err(FundingRefusal::NoLoss),
        // The money has left already, so it is booked even into a negative balance.
        FundingKind::LostWithdrawal => Ok(()),
        FundingKind::New if !amount.is_negative() => Ok(()),
        FundingKind::New if !history.is_in_sync => Err(FundingRefusal::NotInSync),
        FundingKind::New if history.has_unresolved_loss => Err(FundingRefusal::LossUnresolved),
        FundingKind::New if (available + amount).is_negative() => {
            Err(FundingRefusal::Insufficient { available: available.clone(), asset: asset.into() })
        }
        FundingKind::New => Ok(()),
    }
}
