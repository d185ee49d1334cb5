//! What a venue may do without being sent a command.

use super::order::{OrderId, Owner};
use super::terms::{Rejection, Terms, check_amounts, required};
use super::trading::Offer;
use super::{Effect, Engine, Intent, Member};
use domain::{OrderType, Reason, Record, Ref, Timestamp};
use protocol::faults::{BustTrade, CloseOrder, FillOrder, LastPrice, OwnOrder, ShiftPosition, TrimOrder};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intervention {
    Fill(FillOrder),
    Bust(BustTrade),
    /// The ref is the one that the venue invents for it.
    Place(Ref, OwnOrder),
    Shift(ShiftPosition),
    /// Any JSON text.
    AppendToFeed(String),
    TrimFeed,
    Close(CloseOrder),
    Trim(TrimOrder),
    /// Gives each order whose latest version is misreported a new one.
    Correct,
    Price(LastPrice),
    EndDay,
}

impl Engine {
    /// Gives the new record of the order concerned, if there is one. A refusal changes nothing.
    pub fn intervene(
        &mut self,
        member: Member,
        intervention: &Intervention,
        now: Timestamp,
    ) -> Result<Option<Record>, Reason> {
        self.expire_orders(now);
        let order = match intervention {
            Intervention::Price(LastPrice { instrument, price }) => {
                check_amounts(None, Some(price))?;
                self.note_trade(instrument, price);
                None
            }
            Intervention::EndDay => {
                self.end_day(now);
                None
            }
            Intervention::Fill(fill) => Some(self.fill(member, fill, now)?),
            Intervention::Bust(bust) => Some(self.bust(member, bust, now)?),
            Intervention::Place(reference, order) => Some(self.place_own(member, *reference, order, now)?),
            Intervention::Shift(ShiftPosition { tenant, account, instrument, by }) => {
                self.rules.check_holding(account, instrument)?;
                self.move_position(member, tenant, (account.clone(), instrument.clone()), by);
                None
            }
            Intervention::AppendToFeed(json) => {
                let json = RawValue::from_string(json.clone())
                    .map_err(|error| Rejection::InvalidCommand.because(error.to_string()))?;
                self.member_state(member).feed.push(json);
                None
            }
            Intervention::Close(CloseOrder { tenant, reference, reason, reject }) => {
                let id = self.open_order_named(member, tenant, *reference)?;
                let reason = Reason { code: reason.clone(), message: "The venue closed it.".into() };
                self.orders[id].closed_because = Some((reason, *reject));
                self.cancel(id, now);
                Some(id)
            }
            Intervention::Trim(TrimOrder { tenant, reference, quantity }) => {
                check_amounts(Some(quantity), None)?;
                let id = self.open_order_named(member, tenant, *reference)?;
                Rejection::InvalidCommand.unless(
                    Some(quantity) < self.orders[id].terms.quantity.as_ref(),
                    "`quantity` must be below the order's",
                )?;
                self.amend(id, Some(quantity), None, now)?;
                Some(id)
            }
            Intervention::Correct => {
                let is_wrong = |id: &OrderId| {
                    self.orders[*id].owner.member == member && self.orders[*id].misreport.is_some()
                };
                for id in Vec::from_iter((0..self.orders.len()).filter(is_wrong)) {
                    self.publish(id, now);
                }
                None
            }
            Intervention::TrimFeed => {
                self.member_state(member).feed.trim();
                None
            }
        };
        self.work_triggered_stops(now);
        Ok(order.map(|id| self.orders[id].record()))
    }

    fn order_named(&self, member: Member, tenant: &str, reference: Ref) -> Result<OrderId, Reason> {
        match self.intent(member, tenant, reference) {
            Some(Intent { effect: Effect::Order(id), .. }) => Ok(*id),
            _ => Err(Rejection::UnknownTarget.because("this token has no order with that tenant and ref")),
        }
    }

    fn open_order_named(&self, member: Member, tenant: &str, reference: Ref) -> Result<OrderId, Reason> {
        let id = self.order_named(member, tenant, reference)?;
        Rejection::OrderClosed.unless(self.orders[id].is_open(), "the order is filled or canceled")?;
        Ok(id)
    }

    fn fill(&mut self, member: Member, fill: &FillOrder, now: Timestamp) -> Result<OrderId, Reason> {
        check_amounts(fill.quantity.as_ref(), fill.price.as_ref())?;
        let id = self.open_order_named(member, &fill.tenant, fill.reference)?;
        let order = &self.orders[id];
        let price = required("price", fill.price.as_ref().or(order.terms.price.as_ref()))?.clone();
        let quantity = fill.quantity.clone().unwrap_or_else(|| order.remaining_at(&price));
        self.trade(id, Offer { maker: None, price }, quantity, now);
        Ok(id)
    }

    fn bust(&mut self, member: Member, bust: &BustTrade, now: Timestamp) -> Result<OrderId, Reason> {
        let id = self.order_named(member, &bust.tenant, bust.reference)?;
        let mut executions = self.orders[id].executions.iter();
        let execution = executions
            .rfind(|execution| bust.fill_id.as_ref().is_none_or(|named| *named == execution.fill.fill_id))
            .ok_or_else(|| Rejection::UnknownTarget.because("the order has no such fill"))?;
        let fill = execution.fill.clone();
        for side in execution.counterparty.into_iter().chain([id]) {
            self.orders[side].undo(&fill.fill_id);
            self.publish_fill(side, &-&fill.quantity, now);
        }
        Ok(id)
    }

    fn place_own(
        &mut self,
        member: Member,
        reference: Ref,
        order: &OwnOrder,
        now: Timestamp,
    ) -> Result<OrderId, Reason> {
        let OwnOrder { tenant, account, instrument, side, quantity, price } = order.clone();
        let order_type = if price.is_some() { OrderType::Limit } else { OrderType::Market };
        let mut terms = Terms::new(&account, &instrument, side, order_type, quantity);
        terms.price = price;
        let id = self.place(Owner { member, tenant, reference, payload_hash: None }, terms, now)?;
        let intent = Intent { payload_hash: None, claim_epoch: 0, effect: Effect::Order(id) };
        self.tenant_mut(member, &order.tenant).intents.insert(reference, intent);
        Ok(id)
    }
}
