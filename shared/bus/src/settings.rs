//! Where Kafka is, and how to authenticate to it.

use anyhow::{Context, bail, ensure};
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use std::fmt;

const DEFAULT_PARTITIONS: u16 = 1;
/// Our flag and librdkafka's key.
const FILES: [(&str, &str); 3] = [
    ("--kafka-ca-file", "ssl.ca.location"),
    ("--kafka-cert-file", "ssl.certificate.location"),
    ("--kafka-key-file", "ssl.key.location"),
];

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// Kafka brokers, separated by commas
    #[arg(long, env = "INTENT_LEDGER_KAFKA", value_name = "HOST:PORT")]
    pub kafka: String,
    /// Put before the name of every topic and consumer group
    #[arg(long, env = "INTENT_LEDGER_TOPIC_PREFIX", default_value = "", value_name = "PREFIX")]
    pub topic_prefix: String,
    /// Partitions of each topic that is created. With one, batches are largest, and further dispatchers and reconcilers stand by
    #[arg(long, env = "INTENT_LEDGER_PARTITIONS", default_value_t = DEFAULT_PARTITIONS, value_name = "N")]
    pub partitions: u16,
    /// Replicas of each topic that is created [default: 3, or the broker's default if there are fewer brokers]
    #[arg(long, env = "INTENT_LEDGER_REPLICATION_FACTOR", value_name = "N")]
    pub replication_factor: Option<u8>,
    /// Connect to Kafka by TLS; any --kafka-*-file implies it
    #[arg(long, env = "INTENT_LEDGER_KAFKA_TLS", value_parser = clap::builder::BoolishValueParser::new())]
    pub kafka_tls: bool,
    /// PEM CA certificates for the brokers [default: the system's]
    #[arg(long, env = "INTENT_LEDGER_KAFKA_CA_FILE", value_name = "FILE")]
    pub kafka_ca_file: Option<String>,
    /// PEM client certificate
    #[arg(long, env = "INTENT_LEDGER_KAFKA_CERT_FILE", value_name = "FILE")]
    pub kafka_cert_file: Option<String>,
    /// PEM private key of the client certificate
    #[arg(long, env = "INTENT_LEDGER_KAFKA_KEY_FILE", value_name = "FILE")]
    pub kafka_key_file: Option<String>,
    /// SASL mechanism, given a user name [default: scram-sha-512]
    #[arg(long, env = "INTENT_LEDGER_KAFKA_SASL_MECHANISM", ignore_case = true, value_name = "MECHANISM")]
    pub kafka_sasl_mechanism: Option<SaslMechanism>,
    /// SASL user name
    #[arg(long, env = "INTENT_LEDGER_KAFKA_USERNAME", hide_env_values = true, value_name = "NAME")]
    pub kafka_username: Option<String>,
    /// SASL password; prefer the variable, since other users can read a command line
    #[arg(long, env = "INTENT_LEDGER_KAFKA_PASSWORD", hide_env_values = true, value_name = "PASSWORD")]
    pub kafka_password: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SaslMechanism {
    Plain,
    #[value(name = "scram-sha-256")]
    ScramSha256,
    #[value(name = "scram-sha-512")]
    ScramSha512,
}

#[derive(Clone)]
pub struct Secret(String);

impl From<String> for Secret {
    fn from(secret: String) -> Self {
        Self(secret)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("<secret>")
    }
}

impl Settings {
    pub fn new(brokers: &str) -> Self {
        Self {
            kafka: brokers.into(),
            topic_prefix: String::new(),
            partitions: DEFAULT_PARTITIONS,
            replication_factor: None,
            kafka_tls: false,
            kafka_ca_file: None,
            kafka_cert_file: None,
            kafka_key_file: None,
            kafka_sasl_mechanism: None,
            kafka_username: None,
            kafka_password: None,
        }
    }

    pub(crate) fn check(&self) -> anyhow::Result<()> {
        let is_broker = |broker: &str| {
            let (host, port) = broker.trim().rsplit_once(':').unwrap_or_default();
            !host.is_empty() && !host.contains(['/', '@']) && port.parse::<u16>().is_ok()
        };
        ensure!(
            self.kafka.split(',').all(is_broker),
            "--kafka must be HOST:PORT, or several with commas between"
        );
        let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
        ensure!(
            self.topic_prefix.len() <= 100 && self.topic_prefix.chars().all(is_legal),
            "--topic-prefix takes up to 100 letters, digits, `.`, `_` and `-`"
        );
        ensure!(self.partitions > 0, "--partitions must be at least 1");
        ensure!(self.replication_factor != Some(0), "--replication-factor must be at least 1");
        Ok(())
    }

    /// librdkafka's settings for TLS and SASL.
    pub(crate) fn security(&self) -> anyhow::Result<ClientConfig> {
        let mut config = ClientConfig::new();
        let mut tls = self.kafka_tls;
        ensure!(
            self.kafka_cert_file.is_some() == self.kafka_key_file.is_some(),
            "--kafka-cert-file and --kafka-key-file go together"
        );
        let files = [&self.kafka_ca_file, &self.kafka_cert_file, &self.kafka_key_file];
        for ((flag, key), file) in FILES.into_iter().zip(files) {
            let Some(file) = file else { continue };
            std::fs::File::open(file).with_context(|| format!("{flag}: cannot read {file}"))?;
            config.set(key, file);
            tls = true;
        }
        let protocol = match (&self.kafka_username, &self.kafka_password, self.kafka_sasl_mechanism) {
            (None, None, None) if tls => "ssl",
            (None, None, None) => "plaintext",
            (Some(username), Some(password), mechanism) => {
                let mechanism = match mechanism {
                    Some(SaslMechanism::Plain) if !tls => {
                        bail!(
                            "--kafka-sasl-mechanism plain sends the password as it is, so it needs --kafka-tls"
                        )
                    }
                    Some(SaslMechanism::Plain) => "PLAIN",
                    Some(SaslMechanism::ScramSha256) => "SCRAM-SHA-256",
                    Some(SaslMechanism::ScramSha512) | None => "SCRAM-SHA-512",
                };
                config.set("sasl.mechanism", mechanism);
                config.set("sasl.username", username).set("sasl.password", &password.0);
                if tls { "sasl_ssl" } else { "sasl_plaintext" }
            }
            _ => bail!("SASL authentication to Kafka needs both --kafka-username and --kafka-password"),
        };
        config.set("security.protocol", protocol);
        Ok(config)
    }
}

/// Names the flag behind librdkafka's refusal to build a client.
pub(crate) fn blame(error: KafkaError) -> anyhow::Error {
    let text = error.to_string();
    let file = FILES.into_iter().find(|(_, key)| text.contains(key));
    let flag = file.map_or("the --kafka-* settings for TLS or SASL", |(flag, _)| flag);
    anyhow::anyhow!("{flag} cannot be used: {text}")
}
