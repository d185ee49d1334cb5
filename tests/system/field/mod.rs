//! Cases from the field: each of these has gone wrong in some trading system.

mod doubt;
mod plumbing;
mod records;
mod requests;
