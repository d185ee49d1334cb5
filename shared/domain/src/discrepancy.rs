//! Compares a venue's merged records with the order as sent, and with their own fills (invariant 7).
//!
//! The result depends only on the merged records, never on the one that came last, so it is the same in any
//! order of arrival (invariant 6).

use crate::agreed::{Compared, OrderView};
use crate::record::Subject;
use crate::{Contract, Decimal, Side, State};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Discrepancy {
    #[error("The record names another `account` than the order has. Its figures are not booked.")]
    Account,
    #[error("The record names another `instrument` than the order has. Its figures are not booked.")]
    Instrument,
    #[error("The record does not have the order's `side`. Its figures are not booked.")]
    Side,
    #[error("The record's `instrument` is none of the tenant's markets. Its figures are not booked.")]
    UnknownMarket,
    #[error("No amend, trim or split explains the record's `quantity` and `price`.")]
    Terms,
    #[error("The record says `filled`, and its `filled_quantity` is less than the order's quantity.")]
    FilledInPart,
    #[error("The record's `last_fill` is larger than its `filled_quantity`.")]
    UncountedFill,
    #[error("The fills do not account for so favourable a `filled_notional`. The worse amount is booked.")]
    FavourableNotional,
    #[error("The record's `fees` have a rebate that its fills do not account for. It is not credited.")]
    Rebate,
    #[error("The record's `filled_notional` is worse than its fills add up to. It is booked as stated.")]
    UnfavourableNotional,
    #[error("The venue filled more than the order's `quantity` or `quote_quantity`. It is booked as stated.")]
    Overfill,
    #[error("The venue filled the order beyond its limit price. It is booked as stated.")]
    BeyondLimit,
}

impl Discrepancy {
    /// Whether the order keeps its hold, even if closed, because the ledger cannot tell what the venue did.
    pub fn is_dispute(self) -> bool {
        !matches!(self, Self::Overfill | Self::BeyondLimit)
    }

    pub(crate) fn of_subject(subject: Subject) -> Option<Self> {
        match subject {
            Subject::AsSent | Subject::OtherContent => None,
            Subject::OtherAccount => Some(Self::Account),
            Subject::OtherInstrument => Some(Self::Instrument),
            Subject::OtherSide => Some(Self::Side),
            Subject::UnknownMarket => Some(Self::UnknownMarket),
        }
    }
}

/// The amounts that are booked in place of the venue's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Correction {
    pub filled_notional: Decimal,
    pub fees: BTreeMap<String, Decimal>,
}

#[derive(Default)]
pub(crate) struct Review {
    pub discrepancies: Vec<Discrepancy>,
    pub correction: Option<Correction>,
}

impl Review {
    pub fn is_disputed(&self) -> bool {
        self.discrepancies.iter().any(|it| it.is_dispute())
    }
}

impl<'a> OrderView<'a> {
    /// `state` is what the merged records show.
    pub fn review(self, state: State, contract: Option<&Contract>) -> Review {
        let Some(merged) = &self.progress.acknowledgment else { return Review::default() };
        let (Some(filled), Some(stated_notional), Some(stated_fees)) =
            (&merged.filled_quantity, &merged.filled_notional, &merged.fees)
        else {
            // A cancel or amend has no figures.
            return Review::default();
        };
        let records = &self.progress.records;
        let mut found = Vec::from_iter(Discrepancy::of_subject(records.subject));

        // A venue that gives the remaining quantity as `quantity` seems to trim the order, until the fills reach it.
        let quantity = self.quantity();
        let is_trimmed_away = state.is_open()
            && quantity.is_comparable
            && quantity.stated < quantity.agreed
            && quantity.stated <= Some(filled);
        let are_terms_explained = self.are_terms_explained() && !is_trimmed_away;
        let (quantities, limit) = self.bounds(are_terms_explained);
        if records.subject.is_bookable() {
            if state.is_open() && !are_terms_explained {
                found.push(Discrepancy::Terms);
            }
            let least = quantities.iter().copied().min();
            if state == State::VenueConfirmedFilled && (filled.is_zero() || Some(filled) < least) {
                found.push(Discrepancy::FilledInPart);
            }
            if records.uncounted_fill.is_some() {
                found.push(Discrepancy::UncountedFill);
            }
        }
        // The agreed quantity may still fill after a trim, but not at a split's price.
        let is_repriced =
            are_terms_explained && self.price().is_comparable && self.price().stated != self.price().agreed;
        if quantities
            .into_iter()
            .chain(quantity.agreed.filter(|_| !is_repriced))
            .max()
            .is_some_and(|most| filled > most)
        {
            found.push(Discrepancy::Overfill);
        }

        let mut notional = stated_notional.clone();
        match self.notional_by_fills(filled, stated_notional, limit) {
            Some(by_fills) if is_rounding_of(stated_notional, &by_fills) => {}
            Some(by_fills) if self.is_worse(stated_notional, &by_fills) => {
                found.push(Discrepancy::UnfavourableNotional);
            }
            Some(by_fills) => {
                found.push(Discrepancy::FavourableNotional);
                notional = by_fills;
            }
            None => {}
        }
        if self.sum().is_some_and(|sum| notional > *sum && !is_rounding_of(&notional, sum)) {
            found.push(Discrepancy::Overfill);
        }
        if let Some(at_limit) = limit.map(|limit| filled * limit)
            && self.is_worse(&notional, &at_limit)
            && !is_rounding_of(&notional, &at_limit)
        {
            found.push(Discrepancy::BeyondLimit);
        }

        let (fees, has_excessive_rebate) = bookable_fees(contract, stated_fees, filled, &notional);
        if has_excessive_rebate {
            found.push(Discrepancy::Rebate);
        }
        let is_corrected = (&notional, &fees) != (stated_notional, stated_fees);
        Review {
            discrepancies: found,
            correction: is_corrected.then_some(Correction { filled_notional: notional, fees }),
        }
    }

    /// Whether the venue's quantity and price are agreed ones, those of an amend under way, or a trim or split of
    /// either.
    fn are_terms_explained(self) -> bool {
        let comparable = |term: Compared<'a>| term.stated.filter(|_| term.is_comparable);
        let (quantity, price) = (comparable(self.quantity()), comparable(self.price()));
        if self.progress.records.subject == Subject::OtherContent {
            return quantity.into_iter().chain(price).all(Decimal::is_positive);
        }
        let amends = &self.progress.amends;
        let quantities = amends.iter().filter_map(|amend| amend.quantity.as_ref()).map(Some);
        let prices = amends.iter().filter_map(|amend| amend.price.as_ref()).map(Some);
        quantities.chain([self.quantity().agreed]).any(|agreed_quantity| {
            let mut agreed_prices = prices.clone().chain([self.price().agreed]);
            agreed_prices
                .any(|agreed_price| follows_from(quantity.zip(agreed_quantity), price.zip(agreed_price)))
        })
    }

    /// The quantities that the order may have, and its limit price.
    fn bounds(self, are_terms_explained: bool) -> (Vec<&'a Decimal>, Option<&'a Decimal>) {
        let trusted = |term: Compared<'a>| term.stated.filter(|_| term.is_comparable && are_terms_explained);
        let (quantity, price) =
            (trusted(self.quantity()), trusted(self.price()).filter(|it| it.is_positive()));
        if self.progress.records.subject == Subject::OtherContent {
            return (Vec::from_iter(quantity), price);
        }
        let amends = &self.progress.amends;
        let quantities = match quantity {
            Some(quantity) => vec![quantity],
            None => {
                amends.iter().filter_map(|it| it.quantity.as_ref()).chain(self.quantity().agreed).collect()
            }
        };
        (quantities, self.worst_price(amends.iter().filter_map(|it| it.price.as_ref()).chain(price)))
    }

    /// What the notional should be. `None` if the ledger has no reason to doubt the stated one.
    fn notional_by_fills(
        self,
        filled: &Decimal,
        stated: &Decimal,
        limit: Option<&Decimal>,
    ) -> Option<Decimal> {
        let fills = &self.progress.records.fills;
        if filled.is_zero() {
            return Some(Decimal::zero());
        }
        if *filled == fills.quantity {
            return Some(fills.notional.clone());
        }
        // Some fills are missing or busted, so their prices are unknown. But a trade is worth something, unless
        // the fills that the ledger has show that this market trades at zero or below.
        let (unexplained, explained_cost) = if *filled > fills.quantity {
            (filled - &fills.quantity, fills.notional.clone())
        } else {
            (filled.clone(), Decimal::zero())
        };
        let trades_above_zero = fills.quantity.is_zero() || fills.notional.is_positive();
        let is_free = *stated <= explained_cost && trades_above_zero;
        // With no limit the cost cannot be bounded. Any amount that differs keeps the order in dispute.
        is_free.then(|| &explained_cost + &(&unexplained * limit.unwrap_or(&Decimal::smallest())))
    }

    /// Whether the account is worse off with the first notional than with the second.
    pub fn is_worse(self, notional: &Decimal, other: &Decimal) -> bool {
        if self.intent.route.side == Some(Side::Sell) { notional < other } else { notional > other }
    }
}

/// Also returns whether a rebate was left out: one in a third asset, or above a tenth of what was traded.
fn bookable_fees(
    contract: Option<&Contract>,
    stated: &BTreeMap<String, Decimal>,
    filled: &Decimal,
    notional: &Decimal,
) -> (BTreeMap<String, Decimal>, bool) {
    let value = contract.map(|it| notional * &it.multiplier).unwrap_or_default();
    let traded =
        contract.into_iter().flat_map(|it| [(it.base.as_str(), filled), (it.quote.as_str(), &value)]);
    let mut fees = BTreeMap::<String, Decimal>::new();
    for (asset, fee) in stated {
        // A fee in `usd` must leave the account's USD, and not open a second balance.
        let named = traded.clone().map(|(name, _)| name).find(|name| name.eq_ignore_ascii_case(asset));
        *fees.entry(named.unwrap_or(asset).into()).or_default() += fee;
    }
    let stated_count = fees.len();
    fees.retain(|asset, fee| {
        let covers =
            |(name, amount): (&str, &Decimal)| name == asset && &fee.abs() * &10.into() <= amount.abs();
        !fee.is_negative() || traded.clone().any(covers)
    });
    let has_excessive_rebate = fees.len() < stated_count;
    (fees, has_excessive_rebate)
}

/// Each argument is a stated value with the agreed one, if there are both.
pub(crate) fn follows_from(
    quantity: Option<(&Decimal, &Decimal)>,
    price: Option<(&Decimal, &Decimal)>,
) -> bool {
    let Some((price, agreed_price)) = price.filter(|(stated, agreed)| stated != agreed) else {
        return quantity.is_none_or(|(stated, agreed)| stated.is_positive() && stated <= agreed);
    };
    let Some((quantity, agreed_quantity)) = quantity else { return false };
    // A split moves quantity and price in opposite directions. Rounding the quantity down to a whole lot
    // loses less than half of the notional.
    let (notional, agreed_notional) = (quantity * price, agreed_quantity * agreed_price);
    quantity.is_positive()
        && quantity.cmp(agreed_quantity) == agreed_price.cmp(price)
        && notional <= agreed_notional
        && &notional + &notional >= agreed_notional
}

/// Venues round a notional to cents, or work it out from a rounded average price. So a difference of a basis
/// point is allowed, or of less than one in the last digit that they wrote, up to one percent.
pub(crate) fn is_rounding_of(stated: &Decimal, exact: &Decimal) -> bool {
    if stated == exact {
        return true;
    }
    let difference = (stated - exact).abs();
    let is_within_one_in = |parts: i64| &difference * &parts.into() <= exact.abs();
    is_within_one_in(10_000) || (difference < stated.last_digit() && is_within_one_in(100))
}
