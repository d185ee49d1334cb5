//! The business checks at admission. Each refusal is stored under the id (invariant 5).

use super::{Decider, Request};
use crate::{
    Action, Decimal, Feature, Intent, Kind, Market, OrderTerms, Reason, Refusal, Settlement, State, Target,
};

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
                let market = self.open_market(intent, order.quantity.as_ref(), order.price.as_ref())?;
                self.check_terms(intent, order, market)?;
                self.check_limits(intent, market, (None, None))?;
                let needs_hold =
                    self.tenant(intent.key).enforce_funds && market.contract.settlement == Settlement::Spot;
                require(!(needs_hold && intent.has_unbounded_cost()), Refusal::PriceRequired, || {
                    format!(
                        "A {} buy needs `price`, the worst acceptable, so that its funds can be held.",
                        order.order_type
                    )
                })?;
                self.check_open_orders(intent)?;
                self.can_afford(intent)
            }
            Action::Amend { quantity, price, .. } => {
                let mut amended = self.target_order(intent, Refusal::TargetNotFound)?.clone();
                let market = self.open_market(intent, quantity.as_ref(), price.as_ref())?;
                require(amended.view().sum().is_none(), Refusal::NotAmendable, || {
                    "An order with a `quote_quantity` cannot be amended.".into()
                })?;
                self.check_limits(&amended, market, (quantity.as_ref(), price.as_ref()))?;
                amended.progress.amends.extend(intent.as_pending_amend());
                self.can_afford(&amended)
            }
            Action::Cancel { target, .. } => {
                // Only an id can be stopped in advance. A ref is learned from the ledger, so an unseen one is a mistake.
                let if_unseen = match target {
                    Target::Id(_) => Refusal::TargetNeverSent,
                    Target::Ref(_) => Refusal::TargetNotFound,
                };
                let order = self.target_order(intent, if_unseen)?;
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
        let field = match intent.payload.as_ref().and_then(|payload| payload.target()) {
            Some(Target::Ref(_)) => "target_ref",
            _ => "target",
        };
        let not_an_order = || format!("`{field}` must name an intent of kind place.");
        require(intent.target_key() != Some(intent.key), Refusal::TargetNotAnOrder, not_an_order)?;
        let target = intent.target_key().and_then(|target| self.intent(target));
        let target = target.ok_or_else(|| Refused {
            refusal: if_unseen,
            message: format!("No order had been received under this `{field}`."),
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
        require(market.enabled, Refusal::MarketNotEnabled, || "This market is not open for orders.".into())?;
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
            let is_by_expiry = intent.order().is_some_and(|order| order.expires_at == intent.deadline);
            format!("`{}` had already passed.", if is_by_expiry { "expires_at" } else { "not_after" })
        })?;
        let is_ours = |(tenant, venue): &(_, String)| (*tenant, venue) == (intent.key.tenant, &market.venue);
        require(!self.obstacles.capped.iter().any(is_ours), Refusal::TooManyUnknown, || {
            "Too many intents are awaiting the venue's confirmation.".into()
        })?;
        Ok(market)
    }

    fn check_terms(&self, intent: &Intent, order: &OrderTerms, market: &Market) -> Result<(), Refused> {
        if let Some(feature) = self.venue_of(intent).and_then(|venue| venue.lacks_feature_for(intent)) {
            return Err(Refused {
                refusal: Refusal::UnsupportedByVenue,
                message: unsupported(feature).message,
            });
        }
        require(
            order.features().all(|feature| market.contract.allows(feature)),
            Refusal::UnsupportedByVenue,
            || "`quote_quantity` cannot be used in a market with a multiplier.".into(),
        )?;
        let is_on_tick = order.stop_price.as_ref().is_none_or(|price| price.is_multiple_of(&market.tick));
        require(is_on_tick, Refusal::OffTick, || {
            format!("`stop_price` must be a multiple of {}.", market.tick)
        })
    }

    fn can_afford(&self, order: &Intent) -> Result<(), Refused> {
        let catalog = &self.db.catalog;
        if self.assumes_funds || !self.tenant(order.key).enforce_funds {
            return Ok(());
        }
        let Some(balance) = order.held_from(catalog) else { return Ok(()) };
        let needed = &order.worst_case(catalog) - &order.hold;
        let mut available = self.available.get(&balance).cloned().unwrap_or_default();
        if let Some(movement) = self.decided.postings.balances.get(&balance) {
            available -= &movement.held;
        }
        require(!needed.is_positive() || needed <= available, Refusal::InsufficientFunds, || {
            format!("It needs {needed} {asset}, and {available} {asset} is available.", asset = balance.asset)
        })
    }

    fn no_such_market(&self, intent: &Intent) -> String {
        let letters = |name: &str| name.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "");
        let asked = letters(intent.route.instrument.as_deref().unwrap_or_default());
        match self.tenant(intent.key).markets.keys().find(|name| letters(name) == asked) {
            Some(name) => format!("There is no such market. Did you mean {name}?"),
            None => "There is no such market.".into(),
        }
    }
}

const NEVER_SENT: &str = "The target was never sent, and now never will be.";

pub(super) fn unsupported(feature: Feature) -> Reason {
    let field = feature.field();
    Refusal::UnsupportedByVenue
        .because(format!("`{field}` needs the feature `{feature}`, which the venue has not declared."))
}

pub(super) fn require(
    holds: bool,
    otherwise: Refusal,
    message: impl FnOnce() -> String,
) -> Result<(), Refused> {
    if holds { Ok(()) } else { Err(Refused { refusal: otherwise, message: message() }) }
}
