//! The rules on their own, with no server and no clock.

mod any_records;
mod cancels;
mod entries;
mod evidence;
mod ledger;
mod limits;
mod markets;
mod records;
mod spelling;
mod terms;
mod transitions;
mod unreadable_rows;
mod withdrawals;
