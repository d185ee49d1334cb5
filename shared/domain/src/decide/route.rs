//! Whose money a record moves: the account, market and side that the client sent, unless the venue says that it
//! holds other content under this ref (invariant 7).

use super::Decider;
use super::evidence::Arrival;
use crate::{IntentKey, Kind, RecordStatus, Route, Subject};

impl Decider {
    /// The name of the market that has the record's symbol.
    fn stated_market(&self, Arrival { key, record, evidence }: Arrival) -> Option<&str> {
        let (markets, own) = (&self.tenant(key).markets, self.loaded(key).route.instrument.as_deref());
        // The intent's own market comes first, since it may have left this venue since.
        let has_symbol =
            |name: &&str| markets.get(*name).is_some_and(|it| it.symbol_or(name) == record.instrument);
        own.filter(has_symbol).or_else(|| markets.name_of(&evidence.venue, &record.instrument))
    }

    /// The kind and route that the record gives the intent.
    pub(super) fn as_stated(&self, arrival: Arrival) -> (Kind, Route) {
        let Arrival { key, record, evidence } = arrival;
        let route = Route {
            account_key: Some(self.tenant(key).salt.account(&record.account)),
            account: Some(record.account.clone()),
            instrument: Some(self.stated_market(arrival).unwrap_or(&record.instrument).into()),
            side: record.side.or(self.loaded(key).order().map(|order| order.side)),
            venue: Some(evidence.venue.clone()),
        };
        (record.kind, route)
    }

    /// The kind and route that the client gave the intent. An adopted one takes them from its first record.
    pub(super) fn as_sent(&self, arrival: Arrival) -> (Kind, Route) {
        let Arrival { key, record, evidence } = arrival;
        let intent = self.loaded(key);
        if intent.route.account_key.is_none() || intent.route.instrument.is_none() {
            return self.as_stated(arrival);
        }
        let salt = &self.tenant(key).salt;
        let mut route = Route { venue: Some(evidence.venue.clone()), ..intent.route.clone() };
        route.side = route.side.or(record.side);
        // A record with other content may have moved the route away from the payload.
        if let Some(order) = intent.order().filter(|_| !intent.erased) {
            if route.account.as_ref() != Some(&order.account) {
                (route.account_key, route.account) =
                    (Some(salt.account(&order.account)), Some(order.account.clone()));
            }
            (route.instrument, route.side) = (Some(order.instrument.clone()), Some(order.side));
        }
        // It was adopted under the venue's symbol, and the tenant may have added that market since.
        if intent.payload.is_none()
            && intent.progress.records.subject == Subject::UnknownMarket
            && route.instrument.as_ref() == Some(&record.instrument)
            && let Some(name) = self.stated_market(arrival)
        {
            route.instrument = Some(name.into());
        }
        // A bust can open an erased order again, and a cancel must then name its account.
        if route.account.is_none()
            && record.status.state().is_open()
            && route.account_key == Some(salt.account(&record.account))
        {
            route.account = Some(record.account.clone());
        }
        (intent.payload.as_ref().map_or(intent.kind, |payload| payload.kind()), route)
    }

    pub(super) fn subject(&self, arrival: Arrival, route: &Route, is_other_content: bool) -> Subject {
        let Arrival { key, record, .. } = arrival;
        let (tenant, market) = (self.tenant(key), self.stated_market(arrival));
        let is_same_account = match &route.account {
            Some(name) => *name == record.account,
            // A link that makes the records itself has had the name erased too, and gives the key in its place.
            None => route.account_key.is_some_and(|key| {
                key == tenant.salt.account(&record.account) || key.to_string() == record.account
            }),
        };
        let is_order = record.kind == Kind::Place;
        let lacks_side = route.side.is_none() && record.status != RecordStatus::Rejected;
        if !is_same_account {
            Subject::OtherAccount
        } else if route.instrument.as_deref() != Some(market.unwrap_or(&record.instrument))
            || (market.is_none() && self.db.catalog.market_of(key.tenant, route).is_some())
        {
            Subject::OtherInstrument
        } else if is_order && (lacks_side || record.side.is_some_and(|side| Some(side) != route.side)) {
            Subject::OtherSide
        } else if is_order && market.is_none() {
            Subject::UnknownMarket
        } else if is_other_content {
            Subject::OtherContent
        } else {
            Subject::AsSent
        }
    }

    pub(super) fn set_route(&mut self, key: IntentKey, kind: Kind, route: Route) {
        let intent = self.loaded(key);
        if (intent.kind, &intent.route) != (kind, &route) {
            let contract = self.present_contract(key.tenant, &route);
            self.rebind(key, |intent| {
                if intent.route.instrument != route.instrument {
                    intent.progress.contract = contract;
                }
                if intent.kind != kind {
                    // The figures of one kind of intent mean nothing for another.
                    (intent.progress.acknowledgment, intent.progress.records) = Default::default();
                }
                (intent.kind, intent.route) = (kind, route);
            });
        }
    }
}
