//! Catches a slip in a record that an operator has typed. An attested record is booked without the review that a
//! venue's gets, because it is how a dispute ends. So these checks come before it is proposed.

use crate::discrepancy::{follows_from, is_rounding_of};
use crate::{Acknowledgment, Contract, Decimal, Intent, Kind, Record, RecordStatus};

/// A zero too many or too few moves an average price by more than this factor, and a real trade seldom does.
const FAR: i64 = 5;

impl Record {
    /// What no venue can have meant, as the rest of a sentence that begins with "the record".
    pub(crate) fn contradiction(&self) -> Option<String> {
        let has_traded = self.filled_quantity.as_ref().is_some_and(Decimal::is_positive);
        if !has_traded && matches!(self.status, RecordStatus::Filled | RecordStatus::Partial) {
            Some(format!("says `{}`, and its `filled_quantity` is zero", self.status))
        } else if !has_traded && self.filled_notional.as_ref().is_some_and(|notional| !notional.is_zero()) {
            Some("has a `filled_notional`, and its `filled_quantity` is zero".into())
        } else {
            self.target.as_ref()?.contradiction().map(|why| format!("has a `target` that {why}"))
        }
    }
}

impl Intent {
    /// A sentence for each figure in `record` that this order does not allow, and that the venue itself has not
    /// stated. A venue can overfill or charge a ruinous fee, so operators may still confirm them.
    pub(crate) fn unusual_figures(&self, record: &Record, contract: Option<&Contract>) -> Vec<String> {
        if self.kind != Kind::Place {
            return Vec::new();
        }
        // A rejection may leave its totals out.
        let [filled, notional] =
            [&record.filled_quantity, &record.filled_notional].map(|it| it.clone().unwrap_or_default());
        let (filled, notional) = (&filled, &notional);
        let of_venue = self.progress.acknowledgment.as_ref().filter(|_| !self.progress.attested);
        let mut found = Vec::from_iter(self.unusual_terms(record));
        if of_venue.and_then(|it| it.filled_quantity.as_ref()) != Some(filled)
            && !self.keeps_trades_under(record)
        {
            found.extend(self.unusual_quantity(record, filled));
        }
        if record.status == RecordStatus::Filled && self.view().sum().is_none() {
            let least = record.quantity.as_ref().or(self.known_quantities().min());
            found.extend(
                least
                    .filter(|least| filled < least)
                    .map(|least| format!("It says `filled`, with only {filled} of {least} filled.")),
            );
        }
        let figures = |it: &Acknowledgment| it.filled_quantity.clone().zip(it.filled_notional.clone());
        if filled.is_positive() && of_venue.and_then(figures) != Some((filled.clone(), notional.clone())) {
            found.extend(self.unusual_notional(filled, notional));
        }
        if let Some(contract) = contract
            && record.fees.as_ref() != of_venue.and_then(|it| it.fees.as_ref())
        {
            let traded =
                [(&contract.base, filled.clone()), (&contract.quote, notional * &contract.multiplier)];
            for (asset, fee) in record.fees.iter().flatten() {
                let amount = traded.iter().find(|(name, _)| name.eq_ignore_ascii_case(asset));
                match amount {
                    Some((name, _)) if *name != asset => {
                        found.push(format!("It has a fee in `{asset}`, which the market writes `{name}`."));
                    }
                    Some((_, amount)) if &fee.abs() * &10.into() > amount.abs() => {
                        found.push(format!(
                            "Its fee of {fee} {asset} is over a tenth of the {amount} traded."
                        ));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// A rejection with no fills says nothing about them, unless it takes the place of an attested version.
    fn keeps_trades_under(&self, record: &Record) -> bool {
        let attested = self.progress.acknowledgment.as_ref().filter(|_| self.progress.attested);
        record.status == RecordStatus::Rejected
            && record.filled_quantity.as_ref().is_none_or(Decimal::is_zero)
            && attested.is_none_or(|it| it.version != record.version)
    }

    fn known_quantities(&self) -> impl Iterator<Item = &Decimal> {
        let (term, sent) = (self.view().quantity(), self.order().and_then(|order| order.quantity.as_ref()));
        let amended = self.progress.amends.iter().filter_map(|amend| amend.quantity.as_ref());
        [sent, term.agreed, term.stated].into_iter().flatten().chain(amended)
    }

    fn known_prices(&self) -> impl Iterator<Item = &Decimal> {
        let (term, sent) = (self.view().price(), self.order().and_then(|order| order.price.as_ref()));
        let amended = self.progress.amends.iter().filter_map(|amend| amend.price.as_ref());
        [sent, term.agreed, term.stated].into_iter().flatten().chain(amended)
    }

    fn unusual_terms(&self, record: &Record) -> Option<String> {
        // As the price of a market order, venues give zero, their own collar or the average so far.
        let has_limit = self.order().is_none_or(|order| order.order_type.has_limit());
        let (quantity, price) = (record.quantity.as_ref(), record.price.as_ref().filter(|_| has_limit));
        let is_explained = each_or_none(self.known_quantities()).into_iter().any(|known_quantity| {
            let mut prices = each_or_none(self.known_prices()).into_iter();
            prices.any(|known_price| follows_from(quantity.zip(known_quantity), price.zip(known_price)))
        });
        (!is_explained)
            .then(|| "Its `quantity` and `price` are not those of the order or of an amend.".into())
    }

    fn unusual_quantity(&self, record: &Record, filled: &Decimal) -> Option<String> {
        let (most, booked) =
            (record.quantity.as_ref().or(self.known_quantities().max()), self.totals().quantity);
        match most.filter(|_| self.view().sum().is_none()) {
            Some(most) if filled > most => Some(format!("It fills {filled}, and the order is for {most}.")),
            // Even after an attestation, some of what is booked may be the venue's own word.
            _ => (*filled < booked)
                .then(|| format!("It fills {filled}, and so takes back part of the {booked} booked.")),
        }
    }

    fn unusual_notional(&self, filled: &Decimal, notional: &Decimal) -> Option<String> {
        let view = self.view();
        if let Some(sum) = view.sum().filter(|sum| notional > *sum && !is_rounding_of(notional, sum)) {
            return Some(format!("It spends {notional}, and the order may spend {sum}."));
        }
        let average = notional.divide_down(filled, 8);
        let limit = view.worst_price(self.known_prices().filter(|price| price.is_positive()));
        if let Some(limit) = limit
            && view.is_worse(notional, &(filled * limit))
            && !is_rounding_of(notional, &(filled * limit))
        {
            return Some(format!("Its average price of {average} is beyond the order's limit of {limit}."));
        }
        let so_far = self.totals().average_price().filter(|_| !self.progress.attested);
        let usual = so_far.as_ref().or(limit)?;
        let expected = (filled * usual).abs();
        let is_far = notional.abs() > &expected * &FAR.into() || &notional.abs() * &FAR.into() < expected;
        is_far.then(|| format!("Its average price of {average} is far from the order's {usual}."))
    }
}

/// A term that the order lacks is compared with nothing.
fn each_or_none<'a>(values: impl Iterator<Item = &'a Decimal>) -> Vec<Option<&'a Decimal>> {
    let all = Vec::from_iter(values.map(Some));
    if all.is_empty() { vec![None] } else { all }
}
