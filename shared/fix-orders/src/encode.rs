//! The four messages that the link sends.

use crate::order::Order;
use crate::{Dialect, Request, Tags, tag};
use domain::{OrderTerms, OrderType, Side, TimeInForce, Timestamp};
use fix::{Message, Version};

/// The order that a message is about.
pub(crate) struct About<'a> {
    pub dialect: &'a Dialect,
    pub request: &'a Request,
    pub order: &'a Order,
}

impl About<'_> {
    pub fn new_order(&self, now: Timestamp) -> Message {
        self.with_terms(self.message("D", &self.request.id), &self.order.terms, now)
    }

    pub fn replace(&self, id: &str, terms: &OrderTerms, now: Timestamp) -> Message {
        self.with_terms(self.message("G", id).with(tag::ORIG_CL_ORD_ID, self.last_id()), terms, now)
    }

    pub fn cancel(&self, id: &str, now: Timestamp) -> Message {
        let mut message = self.message("F", id).with(tag::ORIG_CL_ORD_ID, self.last_id());
        push_size(&mut message, &self.order.terms);
        message.with(tag::TRANSACT_TIME, fix::timestamp(now))
    }

    pub fn status_request(&self, id: &str, request_id: &str) -> Message {
        let message = self.message("H", id);
        if self.dialect.version == Version::Fix42 {
            message
        } else {
            message.with(tag::ORD_STATUS_REQ_ID, request_id)
        }
    }

    pub fn last_id(&self) -> &str {
        self.order.amended_as.as_ref().unwrap_or(&self.request.id)
    }

    fn message(&self, msg_type: &str, id: &str) -> Message {
        let Self { dialect, request, order } = self;
        let mut message = Message::new(msg_type).with(tag::CL_ORD_ID, id);
        if let Some(order_id) = &order.venue_order_id {
            message.push(tag::ORDER_ID, order_id);
        }
        let account =
            request.owner.as_ref().map(|owner| dialect.account.fill(&owner.tenant, &request.account));
        if let Some(account) = account.filter(|account| !account.is_empty()) {
            message.push(tag::ACCOUNT, account);
        }
        message.push(tag::SYMBOL, &order.terms.instrument);
        dialect.symbol_tags.iter().for_each(|(tag, value)| message.push(*tag, value));
        message.with(tag::SIDE, if order.terms.side == Side::Buy { 1 } else { 2 })
    }

    fn with_terms(&self, mut message: Message, terms: &OrderTerms, now: Timestamp) -> Message {
        // No `..`: an order must not go out without a term that the ledger has gained. Those that are ignored here
        // are written by `message` and `push_size`.
        let OrderTerms {
            account: _,
            instrument: _,
            side: _,
            quantity: _,
            quote_quantity: _,
            order_type,
            price,
            stop_price,
            time_in_force,
            expires_at,
            post_only,
            reduce_only,
        } = terms;
        message.push(tag::TRANSACT_TIME, fix::timestamp(now));
        push_size(&mut message, terms);
        // FIX has no worst price for a market or stop order, and a limit is the only way to bound its cost.
        let (ord_type, time_in_force) = match (order_type, price, *time_in_force) {
            (OrderType::Market, None, time_in_force) => (1, time_in_force),
            (OrderType::Market, Some(_), TimeInForce::Fok) => (2, TimeInForce::Fok),
            (OrderType::Market, Some(_), _) => (2, TimeInForce::Ioc),
            (OrderType::Limit, _, time_in_force) => (2, time_in_force),
            (OrderType::Stop, None, time_in_force) => (3, time_in_force),
            (OrderType::Stop | OrderType::StopLimit, _, time_in_force) => (4, time_in_force),
        };
        message.push(tag::ORD_TYPE, ord_type);
        price.iter().for_each(|price| message.push(tag::PRICE, price));
        stop_price.iter().for_each(|price| message.push(tag::STOP_PX, price));
        let time_in_force = match time_in_force {
            TimeInForce::Day => 0,
            TimeInForce::Gtc => 1,
            TimeInForce::Ioc => 3,
            TimeInForce::Fok => 4,
            TimeInForce::Gtd => 6,
        };
        message.push(tag::TIME_IN_FORCE, time_in_force);
        expires_at.iter().for_each(|at| message.push(tag::EXPIRE_TIME, fix::timestamp(*at)));
        self.extra_tags(*post_only, *reduce_only).iter().for_each(|(tag, value)| message.push(*tag, value));
        message
    }

    fn extra_tags(&self, post_only: bool, reduce_only: bool) -> Tags {
        let dialect = self.dialect;
        let mut tags = dialect.order_tags.clone();
        if dialect.version == Version::Fix42 {
            tags.entry(tag::HANDL_INST).or_insert_with(|| "1".into());
        }
        let flags = [(post_only, &dialect.post_only), (reduce_only, &dialect.reduce_only)];
        for (tag, value) in flags.into_iter().filter(|(is_set, _)| *is_set).flat_map(|(_, tags)| tags) {
            // ExecInst is a list.
            let earlier = tags.remove(tag).filter(|_| *tag == tag::EXEC_INST);
            tags.insert(*tag, earlier.map_or_else(|| value.clone(), |earlier| format!("{earlier} {value}")));
        }
        tags
    }
}

fn push_size(message: &mut Message, terms: &OrderTerms) {
    terms.quantity.iter().for_each(|quantity| message.push(tag::ORDER_QTY, quantity));
    terms.quote_quantity.iter().for_each(|sum| message.push(tag::CASH_ORDER_QTY, sum));
}
