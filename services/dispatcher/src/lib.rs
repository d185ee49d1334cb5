//! Claims intents.
