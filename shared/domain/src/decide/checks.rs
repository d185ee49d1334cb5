//! The business checks at admission. Each refusal is stored under the id (invariant 5).

use super::{Decider, Request};
use crate::{Action, Decimal, Intent, Kind, Market, Refusal, Side, State};

pub(super) struct Refused {
    pub refusal: Refusal,
    pub message: String,
}

impl Decider {
    pub(super) fn check_request(
        &self,
        request: &Request,
        intent: &Intent,
        action: &Action,
    ) -> Result<(), Refused> {
        if let Some(earlier) = request.replaces {
            let is_free = |earlier: &Intent| {
                earlier.state.is_negative()
                    && !earlier.is_disputed()
                    && earlier.progress.replaced_by.is_none()
            };
            require(self.intent(earlier).is_some_and(is_free), Refusal::NotReplaceable, || {
                "`replaces` must name an intent with an undisputed negative verdict that nothing has replaced yet.".into()
            })?;
        }
        match action {
            Action::Place(order) => {
                let market = self.open_market(intent, Some(&order.quantity), order.price.as_ref())?;
                let is_bounded = order.price.is_some() || order.side == Side::Sell;
                require(
                    is_bounded || !self.tenant(intent.key).enforce_funds,
                    Refusal::PriceRequired,
                    || {
                        "A market buy needs `price`, the worst acceptable, so that its funds can be held."
                            .into()
                    },
                )?;
                self.can_afford(intent, market)
            }
            Action::Amend { quantity, price, .. } => {
                let mut amended = self.target_order(intent, Refusal::TargetNotFound)?.clone();
                let market = self.open_market(intent, quantity.as_ref(), price.as_ref())?;
                amended.progress.amends.extend(intent.as_pending_amend());
                self.can_afford(&amended, market)
            }
            Action::Cancel { .. } => {
                let order = self.target_order(intent, Refusal::TargetNeverSent)?;
                require(!order.is_unsent(), Refusal::TargetNeverSent, || NEVER_SENT.into())?;
                require(
                    self.venue_of(order).is_none_or(|venue| !venue.retired),
                    Refusal::MarketNotEnabled,
                    || "The target is closed, and its venue is retired.".into(),
                )
            }
            Action::CancelAll { instrument, .. } => {
                let is_known = instrument.is_none() || intent.route.venue.is_some();
                // An adopted order can be in a market that the tenant does not have.
                require(is_known || self.unfinished.contains(&intent.key), Refusal::UnknownInstrument, || {
                    self.no_such_market(intent)
                })
            }
        }
    }

    fn target_order(&self, intent: &Intent, if_unseen: Refusal) -> Result<&Intent, Refused> {
        let not_an_order = || "`target` must name an intent of kind place.".into();
        require(intent.target_key() != Some(intent.key), Refusal::TargetNotAnOrder, not_an_order)?;
        let target = intent.target_key().and_then(|target| self.intent(target));
        let target = target.ok_or_else(|| Refused {
            refusal: if_unseen,
            message: "No order had been received under the id in `target`.".into(),
        })?;
        require(target.kind == Kind::Place, Refusal::TargetNotAnOrder, not_an_order)?;
        require(target.state != State::RejectedPreDispatch, Refusal::TargetNeverSent, || NEVER_SENT.into())?;
        require(!target.erased, Refusal::TargetNotFound, || {
            "The target is closed, and its details are gone.".into()
        })?;
        Ok(target)
    }

    /// What an order and an amend must pass alike, and a cancel need not (invariant 10).
    fn open_market(
        &self,
        intent: &Intent,
        quantity: Option<&Decimal>,
        price: Option<&Decimal>,
    ) -> Result<&Market, Refused> {
        let market = self.db.catalog.market_of(intent.key.tenant, &intent.route);
        let market = market.ok_or_else(|| Refused {
            refusal: Refusal::UnknownInstrument,
            message: self.no_such_market(intent),
        })?;
        require(market.enabled, Refusal::MarketNotEnabled, || self.how_to_enable(intent))?;
        require(!self.db.catalog.is_halted(intent.key.tenant, &intent.route), Refusal::Halted, || {
            "Trading is halted.".into()
        })?;
        require(price.is_none_or(|price| price.is_multiple_of(&market.tick)), Refusal::OffTick, || {
            format!("`price` must be a multiple of {}.", market.tick)
        })?;
        require(
            quantity.is_none_or(|quantity| quantity.is_multiple_of(&market.lot)),
            Refusal::OffLot,
            || format!("`quantity` must be a multiple of {}.", market.lot),
        )?;
        require(intent.deadline >= Some(self.db.now), Refusal::Expired, || {
            "`not_after` had already passed.".into()
        })?;
        let is_ours = |(tenant, venue): &(_, String)| (*tenant, venue) == (intent.key.tenant, &market.venue);
        require(!self.obstacles.capped.iter().any(is_ours), Refusal::TooManyUnknown, || {
            "Too many intents are awaiting the venue's confirmation.".into()
        })?;
        Ok(market)
    }

    fn can_afford(&self, order: &Intent, market: &Market) -> Result<(), Refused> {
        let Some(balance) = order.held_from().filter(|_| self.tenant(order.key).enforce_funds) else {
            return Ok(());
        };
        let needed = &order.worst_case(Some(&market.fee_allowance)) - &order.hold;
        let mut available = self.available.get(&balance).cloned().unwrap_or_default();
        if let Some(movement) = self.decided.postings.balances.get(&balance) {
            available -= &movement.held;
        }
        require(!needed.is_positive() || needed <= available, Refusal::InsufficientFunds, || {
            format!("It needs {needed} {asset}, and {available} {asset} is available.", asset = balance.asset)
        })
    }

    fn how_to_enable(&self, intent: &Intent) -> String {
        let (tenant, market) =
            (self.tenant(intent.key), intent.route.instrument.as_deref().unwrap_or_default());
        let advice = "This market is not enabled for orders. An operator must enable it in the tenant file";
        if tenant.sandbox {
            return format!("{advice}.");
        }
        format!(
            "{advice}, and get a Go from `intent-ledger gate --tenant {} --market {market}`.",
            tenant.name
        )
    }

    fn no_such_market(&self, intent: &Intent) -> String {
        let letters = |name: &str| name.to_ascii_uppercase().replace(|c: char| !c.is_alphanumeric(), "");
        let asked = letters(intent.route.instrument.as_deref().unwrap_or_default());
        match self.tenant(intent.key).markets.keys().find(|name| letters(name) == asked) {
            Some(name) => format!("There is no such market. Did you mean {name}?"),
            None => "There is no such market.".into(),
        }
    }
}

const NEVER_SENT: &str = "The target was never sent, and now never will be.";

fn require(holds: bool, otherwise: Refusal, message: impl FnOnce() -> String) -> Result<(), Refused> {
    if holds { Ok(()) } else { Err(Refused { refusal: otherwise, message: message() }) }
}
