//! All Kafka.
