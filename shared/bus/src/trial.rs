//! Trying the settings on the brokers, to tell a wrong one from a Kafka that is not up yet.

use crate::Error;
use crate::client::lock;
use crate::cluster::Cluster;
use protocol::topics::Topic;
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::metadata::Metadata;
use std::sync::Mutex;
use std::time::Duration;

/// A question sits out its whole timeout even once the connection has failed, so the first ones are short.
const TIMEOUTS_MS: [u64; 6] = [100, 200, 400, 800, 1600, 3200];
const EVERY_ADDRESS_TRIED: Duration = Duration::from_millis(800);
/// librdkafka times its waits by the wall clock, which can be set back.
pub const LONGEST: Duration = Duration::from_secs(8);

/// Blocks.
pub fn run(cluster: &Cluster) -> Result<(), Error> {
    let topic = cluster.name_of(&Topic::Intents);
    // A question that timed out must not close the connection.
    let client: BaseConsumer<Failures> =
        cluster.config(&[("socket.max.fails", "0")]).create_with_context(Failures::default())?;
    let mut last_reason = "it hung up, or stayed silent".to_owned();
    for timeout in TIMEOUTS_MS.map(Duration::from_millis) {
        if let Ok(metadata) = client.fetch_metadata(Some(&topic), timeout) {
            return check_replicas(&metadata, cluster.settings.replication_factor);
        }
        while client.poll(Duration::from_millis(10)).is_some() {}
        let mut all_are_down = false;
        for (code, reason) in lock(&client.context().0).drain(..) {
            if let Some(advice) = advice(code, &reason) {
                return Err(Error::WrongSetting(format!("{advice}: {reason}")));
            } else if code == RDKafkaErrorCode::AllBrokersDown {
                all_are_down = true;
            } else {
                last_reason = reason;
            }
        }
        // A host's other address, such as IPv4 after IPv6, is tried a little later.
        if all_are_down && timeout >= EVERY_ADDRESS_TRIED {
            break;
        }
    }
    Err(Error::Unreachable(last_reason))
}

/// Once the topics exist, a broker that is away for a while must not stop a service from starting.
fn check_replicas(metadata: &Metadata, factor: Option<u8>) -> Result<(), Error> {
    let brokers = metadata.brokers().len();
    let error = metadata.topics().first().and_then(|topic| topic.error()).map(RDKafkaErrorCode::from);
    match (factor, error) {
        (Some(factor), Some(RDKafkaErrorCode::UnknownTopicOrPartition)) if usize::from(factor) > brokers => {
            Err(Error::TooFewBrokers { factor, brokers })
        }
        _ => Ok(()),
    }
}

/// The same codes also come from a broker that stops in the middle of a handshake, so the text decides.
fn advice(code: RDKafkaErrorCode, reason: &str) -> Option<&'static str> {
    let says = |words| reason.contains(words);
    let is_sign_in = code == RDKafkaErrorCode::Authentication;
    if says("certificate verify failed") {
        Some(
            "a broker's certificate must name the host in --kafka, and come from an authority in --kafka-ca-file",
        )
    } else if ["alert bad certificate", "alert certificate", "alert unknown ca"].into_iter().any(says) {
        Some("Kafka wants a --kafka-cert-file that it trusts")
    } else if is_sign_in && says("Unsupported SASL mechanism") {
        Some("Kafka does not offer this --kafka-sasl-mechanism")
    } else if is_sign_in && says("not valid in current SASL state") {
        Some("this listener takes no --kafka-username")
    } else if is_sign_in && says("Authentication failed") {
        Some("Kafka refuses --kafka-username and --kafka-password")
    } else {
        None
    }
}

#[derive(Default)]
struct Failures(Mutex<Vec<(RDKafkaErrorCode, String)>>);

impl ClientContext for Failures {
    fn log(&self, _: RDKafkaLogLevel, _: &str, _: &str) {}

    fn error(&self, error: KafkaError, reason: &str) {
        lock(&self.0).extend(error.rdkafka_error_code().map(|code| (code, reason.into())));
    }
}

impl ConsumerContext for Failures {}
