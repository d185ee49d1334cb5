//! The rules on their own, with no server and no clock.

mod any_records;
mod cancels;
mod ledger;
mod records;
mod spelling;
mod withdrawals;
