//! The reference venue, through its engine and over HTTP.

mod conservation;
mod control;
mod journal;
mod matching;
mod order_types;
mod outcomes;
mod routes;
mod support;
