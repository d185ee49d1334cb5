//! Writes entries, and adds them to balances and positions (invariant 14).

use super::statement::Statement;
use crate::rows::{array_literal, quoted, text, uuid};
use crate::{Result, writers};
use domain::{Amounts, BalanceKey, Decimal, Entry, Postings, Timestamp};
use sqlx::PgConnection;
use std::collections::{BTreeMap, BTreeSet};

/// For money that an operator moves. It joins the writers only once it has its balances, since listings wait for those.
pub(crate) async fn post(db: &mut PgConnection, postings: &Postings, now: Timestamp) -> Result<()> {
    let (mut sums, mut entries) = (Statement::default(), Statement::default());
    add_sums(&mut sums, postings, now);
    add_entries(&mut entries, &postings.entries);
    sums.execute(db).await?;
    writers::join(db).await?;
    entries.execute(db).await.map(drop)
}

/// The name under which the statement returns a row for each assumed hold that was covered.
pub(super) const COVERED_HOLDS: &str = "covered_holds";

pub(super) fn add_assumed_holds(statement: &mut Statement, holds: &BTreeMap<BalanceKey, Decimal>) {
    add_part!(statement, "sql/hold_funds.sql", (key, amount) in holds, {
        "tenant_id": key.tenant.0,
        "account_key": uuid(key.account.0),
        "asset": key.asset.as_str(),
        "amount": text(amount),
    }, returning COVERED_HOLDS);
}

/// Adds to balances and positions, in lock order.
pub(super) fn add_sums(statement: &mut Statement, postings: &Postings, now: Timestamp) {
    add_part!(statement, "sql/post_balances.sql", (key, movement) in &postings.balances, {
        "tenant_id": key.tenant.0,
        "account_key": uuid(key.account.0),
        "asset": key.asset.as_str(),
        "total": text(&movement.total),
        "held": text(&movement.held),
    });
    add_part!(statement, "sql/post_positions.sql", (key, quantity) in &postings.positions, {
        "tenant_id": key.tenant.0,
        "account_key": uuid(key.account.0),
        "instrument": key.instrument.as_str(),
        "net_quantity": text(quantity),
        "changed_at": now,
    });
}

pub(super) fn add_entries(statement: &mut Statement, entries: &[Entry]) {
    fn assets(entry: &Entry) -> BTreeSet<&String> {
        entry.amounts.keys().chain(entry.fees.keys()).collect()
    }
    let by_asset = |entry, amounts: &Amounts| {
        array_literal(assets(entry).into_iter().map(|asset| amounts.get(asset).cloned().unwrap_or_default()))
    };
    add_part!(statement, "sql/insert_entries.sql", it in entries, {
        "tenant_id": it.account.tenant.0,
        "kind": text(&it.kind),
        "account_key": uuid(it.account.key.0),
        "ref": it.execution.as_ref().map(|it| uuid(it.order.0)),
        "venue_at": it.execution.as_ref().map(|it| it.at),
        "side": it.execution.as_ref().map(|it| text(&it.side)),
        "instrument": it.execution.as_ref().map(|it| it.instrument.as_str()),
        "fill_id": it.execution.as_ref().and_then(|it| it.fill_id.as_deref()),
        "quantity": it.execution.as_ref().map(|it| text(&it.quantity)),
        "price": it.execution.as_ref().and_then(|it| it.price.as_ref().map(text)),
        "notional": it.execution.as_ref().map(|it| text(&it.notional)),
        "assets": array_literal(assets(it).into_iter().map(|asset| quoted(asset))),
        "amounts": by_asset(it, &it.amounts),
        "fees": (!it.fees.is_empty()).then(|| by_asset(it, &it.fees)),
    });
    let names = entries.iter().filter_map(|entry| Some((entry.account, entry.account_name.as_deref()?)));
    add_part!(statement, "sql/insert_accounts.sql", (account, name) in BTreeMap::from_iter(names), {
        "account_key": uuid(account.key.0),
        "tenant_id": account.tenant.0,
        "name": *name,
    });
}
