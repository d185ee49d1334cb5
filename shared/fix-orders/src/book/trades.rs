//! Trades, busts and corrections. Each ExecID moves money once, whatever PossDupFlag and PossResend say.

use super::{Book, Context, Execution};
use crate::order::Order;
use crate::report::{Event, FeeBasis};
use crate::{Fees, Report, Trade};
use domain::{Contract, Decimal, Fill, Tenant};
use std::collections::BTreeMap;

impl Book {
    pub(super) fn is_repeat(&self, order: &str, report: &Report) -> bool {
        let own = report.exec_ids().next().filter(|_| report.exec_id.is_some());
        own.is_some_and(|exec_id| self.executions.contains_key(&(order.into(), exec_id.clone())))
    }

    /// Changes the order's totals, and returns the trade that the report adds.
    pub(super) fn fold_trades(
        &mut self,
        id: &str,
        order: &mut Order,
        report: &Report,
        context: Context,
    ) -> Result<Option<Fill>, String> {
        let mut reversed = None;
        if let (Event::Bust | Event::Correction, Some(exec_ref_id)) = (&report.event, &report.exec_ref_id) {
            let has_lowered_total =
                report.cum_qty.as_ref().is_some_and(|it| *it < order.totals.filled().quantity);
            match self.executions.get(&(id.into(), exec_ref_id.clone())) {
                Some(Some(trade)) => order.totals.remove(reversed.insert(trade.clone())),
                // The trade was taken back before, under another ExecID.
                Some(None) if report.event == Event::Bust => {}
                None if order.totals.is_estimate() => order.totals.forget_estimate(),
                None if report.event == Event::Bust && !has_lowered_total => {}
                _ => return Err("its ExecRefID names no trade that stands".into()),
            }
            // If that trade's own report comes late, it is a repeat.
            self.remember(id, exec_ref_id, None);
            order.revisions += 1;
        }

        let trade = report.last.clone().map(|(quantity, price)| {
            let mut trade = Trade { quantity, price, fees: reversed.unwrap_or_default().fees };
            if report.has_fees() {
                trade.fees = fees_of(&trade, order, report, self.contract(id, context), context.dialect.fees);
            }
            order.totals.add(&trade);
            trade
        });
        let Some(exec_id) = report.exec_id.as_ref().filter(|_| report.exec_ids().next().is_some()) else {
            return Ok(None);
        };
        self.remember(id, exec_id, trade.clone());
        Ok(trade.map(|Trade { quantity, price, .. }| Fill { fill_id: exec_id.clone(), quantity, price }))
    }

    fn remember(&mut self, order: &str, exec_id: &str, trade: Option<Trade>) {
        self.executions.insert((order.into(), exec_id.into()), trade.clone());
        self.changes.executions.push(Execution { order: order.into(), exec_id: exec_id.into(), trade });
    }

    /// An order with no owner takes the contract of any tenant that has its market.
    fn contract<'a>(&self, order: &str, Context { venue, catalog, .. }: Context<'a>) -> Option<&'a Contract> {
        let symbol = &self.order(order).terms.instrument;
        let of =
            |tenant: &'a Tenant| Some(&tenant.markets.get(tenant.markets.name_of(venue, symbol)?)?.contract);
        let owner = self.requests[order].key().and_then(|key| catalog.tenant(key.tenant));
        owner.and_then(of).or_else(|| catalog.tenants().find_map(of))
    }
}

fn fees_of(
    trade: &Trade,
    order: &Order,
    report: &Report,
    contract: Option<&Contract>,
    kind: Fees,
) -> BTreeMap<String, Decimal> {
    let mut fees = BTreeMap::<String, Decimal>::new();
    let mut totals_so_far =
        if kind == Fees::Cumulative { order.totals.fees.clone() } else { BTreeMap::new() };
    for fee in &report.fees {
        // The ledger books nothing in a market that it does not have, so that fee needs no real asset.
        let asset = fee.asset.as_deref().or(contract.map(|it| it.quote.as_str())).unwrap_or("unknown");
        let amount = match fee.basis {
            FeeBasis::Absolute => &fee.amount - &totals_so_far.remove(asset).unwrap_or_default(),
            FeeBasis::PerUnit => &fee.amount * &trade.quantity,
            FeeBasis::Rate if contract.is_some_and(|it| it.base == asset) => &fee.amount * &trade.quantity,
            FeeBasis::Rate => {
                let value = &trade.quantity * &trade.price;
                &fee.amount * &contract.map_or(value.clone(), |it| &value * &it.multiplier)
            }
        };
        *fees.entry(asset.into()).or_default() += &amount;
    }
    fees
}
