//! Moves the outbox to Kafka.
