//! The terms that the client has agreed to: the order as sent, changed by the amends that the venue applied.
//! A venue's record is compared with these (invariant 7).

use crate::{Action, Decimal, Intent, OrderTerms, Progress, Side};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// Where the agreed terms are not those of the payload, or there is no payload.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agreed {
    pub quantity: Option<Term>,
    pub price: Option<Term>,
    /// The least favourable price that the order has ever had. Its fills may date from then.
    pub worst_price: Option<Decimal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    pub value: Decimal,
    /// The first version of the venue's record that should show it.
    pub from_version: u64,
}

/// One term of an order, from both sides.
#[derive(Clone, Copy)]
pub(crate) struct Compared<'a> {
    pub agreed: Option<&'a Decimal>,
    /// What the venue last stated.
    pub stated: Option<&'a Decimal>,
    /// Whether the venue's value is recent enough to be compared, and so to lower the hold.
    pub is_comparable: bool,
}

impl<'a> Compared<'a> {
    /// The value that the order has now, as far as the ledger can tell.
    pub fn present(self) -> Option<&'a Decimal> {
        self.stated.filter(|_| self.is_comparable).or(self.agreed)
    }
}

/// An order with the progress that it has, or would have after a record.
#[derive(Clone, Copy)]
pub(crate) struct OrderView<'a> {
    pub intent: &'a Intent,
    pub progress: &'a Progress,
}

impl Intent {
    pub(crate) fn view(&self) -> OrderView<'_> {
        OrderView { intent: self, progress: &self.progress }
    }

    /// The order as the client sent it. An adopted or erased one may have none.
    pub fn order(&self) -> Option<&OrderTerms> {
        match &self.payload.as_ref()?.action {
            Action::Place(order) => Some(order),
            Action::Cancel { .. } | Action::Amend { .. } | Action::CancelAll { .. } => None,
        }
    }
}

impl<'a> OrderView<'a> {
    pub fn quantity(self) -> Compared<'a> {
        let Progress { agreed, acknowledgment, records, .. } = self.progress;
        let sent = self.intent.order().and_then(|order| order.quantity.as_ref());
        // For an order that spends a sum, a venue's quantity is an estimate, or what has filled so far.
        let stated =
            acknowledgment.as_ref().and_then(|it| it.quantity.as_ref()).filter(|_| self.sum().is_none());
        self.compare(sent, &agreed.quantity, stated, records.carried.quantity)
    }

    /// The `quote_quantity` of an order that has one.
    pub fn sum(self) -> Option<&'a Decimal> {
        self.intent.order()?.quote_quantity.as_ref()
    }

    pub fn price(self) -> Compared<'a> {
        let Progress { agreed, acknowledgment, records, .. } = self.progress;
        let order = self.intent.order();
        let stated = acknowledgment.as_ref().and_then(|it| it.price.as_ref());
        let price = self.compare(
            order.and_then(|it| it.price.as_ref()),
            &agreed.price,
            stated,
            records.carried.price,
        );
        // As the price of a market or stop order, venues give zero, their own collar or the average so far.
        let is_market = order.is_some_and(|order| !order.order_type.has_limit());
        Compared { is_comparable: price.is_comparable && !is_market, ..price }
    }

    fn compare(
        self,
        sent: Option<&'a Decimal>,
        amended: &'a Option<Term>,
        stated: Option<&'a Decimal>,
        carried_from: Option<u64>,
    ) -> Compared<'a> {
        let stated_in = carried_from.or(self.progress.acknowledgment.as_ref().map(|it| it.version));
        Compared {
            agreed: amended.as_ref().map(|term| &term.value).or(sent),
            stated,
            is_comparable: stated.is_some() && stated_in >= amended.as_ref().map(|term| term.from_version),
        }
    }

    /// The least favourable of the prices agreed so far and `others`. `None` if the order began with no price.
    pub fn worst_price(self, others: impl IntoIterator<Item = &'a Decimal>) -> Option<&'a Decimal> {
        if self.intent.order().is_some_and(|order| order.price.is_none()) {
            return None;
        }
        let agreed = self.progress.agreed.worst_price.as_ref().or(self.price().agreed)?;
        let prices = others.into_iter().chain([agreed]);
        if self.intent.route.side == Some(Side::Sell) { prices.min() } else { prices.max() }
    }

    /// The agreed terms after a change that the venue shows from `from_version` on. The verdicts of two
    /// amends can arrive in either order, so each term keeps the change with the higher version.
    pub fn agree_to(
        self,
        quantity: Option<&'a Decimal>,
        price: Option<&'a Decimal>,
        from_version: u64,
    ) -> Agreed {
        let changed = |term: &Option<Term>, value: Option<&Decimal>| {
            let is_later = term.as_ref().is_none_or(|term| term.from_version <= from_version);
            let new = value.filter(|value| is_later && value.is_positive());
            new.map(|value| Term { value: value.clone(), from_version }).or_else(|| term.clone())
        };
        Agreed {
            quantity: changed(&self.progress.agreed.quantity, quantity),
            price: changed(&self.progress.agreed.price, price),
            worst_price: self.worst_price(price.filter(|price| price.is_positive())).cloned(),
        }
    }

    /// The agreed terms once someone has accepted those that the venue states.
    pub fn agree_to_stated(self) -> Agreed {
        let stated =
            |term: Compared<'a>| term.stated.filter(|_| term.is_comparable && term.stated != term.agreed);
        let version = self.progress.acknowledgment.as_ref().map_or(0, |it| it.version);
        match (stated(self.quantity()), stated(self.price())) {
            (None, None) => self.progress.agreed.clone(),
            (quantity, price) => self.agree_to(quantity, price, version),
        }
    }
}
