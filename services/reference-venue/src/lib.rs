//! A price-time matching engine behind the venue protocol.
