//! TLS and sign-in to PostgreSQL, Kafka and venues, and what a wrong setting does to start-up.

pub mod servers;

pub use servers::Certificates;

use crate::world::{Api, BINARY, Tenant, TenantFile, buy, eventually, new_postgres, until};
use domain::State;
use rig::{Ledger, LedgerPlan, Port, Postgres, Process, ReferenceVenue, ScratchDir, Service};
use servers::{KAFKA_PASSWORD, SecureKafka, https_before, require_tls};
use std::path::Path;
use std::process::Command;

const URL: &str = "INTENT_LEDGER_DATABASE_URL";
const KAFKA: &str = "INTENT_LEDGER_KAFKA";
const CA_FILE: &str = "INTENT_LEDGER_KAFKA_CA_FILE";
const CERT_FILE: &str = "INTENT_LEDGER_KAFKA_CERT_FILE";
const KEY_FILE: &str = "INTENT_LEDGER_KAFKA_KEY_FILE";
const USERNAME: &str = "INTENT_LEDGER_KAFKA_USERNAME";
const PASSWORD: &str = "INTENT_LEDGER_KAFKA_PASSWORD";
const MECHANISM: &str = "INTENT_LEDGER_KAFKA_SASL_MECHANISM";
const REPLICATION_FACTOR: &str = "INTENT_LEDGER_REPLICATION_FACTOR";
const PREFIX: &str = "INTENT_LEDGER_TOPIC_PREFIX";

const RELAY: &[&str] = &["serve", "relay"];
const MIGRATE: &[&str] = &["migrate"];

type Variables<'a> = [(&'a str, &'a str)];

/// Runs commands with the `right` variables, and a few changed.
struct Launcher<'a> {
    dir: &'a Path,
    right: &'a Variables<'a>,
    /// No log may hold it, nor any of this file's passwords, which all begin with `secretof`.
    database_password: &'a str,
}

impl Launcher<'_> {
    fn spawn(&self, args: &[&str], changes: &Variables) -> Process {
        let mut command = Command::new(BINARY);
        command.args(args).env_clear().env("RUST_LOG", "trace");
        command.envs(self.right.iter().chain(changes).copied());
        let process =
            Process::new(command, self.dir.join(format!("{:x}.log", rand::random::<u64>()))).unwrap();
        process.spawn().unwrap();
        process
    }

    /// Neither a service nor `migrate` gets past these settings.
    async fn refuses(&self, changes: &Variables<'_>, words: &[&str]) {
        for process in [RELAY, MIGRATE].map(|args| self.spawn(args, changes)) {
            self.gives_up(&process, words).await;
        }
    }

    async fn gives_up(&self, process: &Process, words: &[&str]) {
        until(&format!("it gives up over {words:?}"), async || process.exit_status().is_some()).await;
        let log = process.log();
        assert!(!process.exit_status().unwrap().success(), "{words:?}: {log}");
        let error = log.lines().find(|line| line.starts_with("error: ")).expect(&log);
        assert!(words.iter().all(|word| error.contains(word)), "{words:?}: {error}");
        self.keeps_secrets(process);
    }

    fn keeps_secrets(&self, process: &Process) {
        let log = process.log();
        assert!(!log.contains("secretof") && !log.contains(self.database_password), "{log}");
    }
}

async fn logs(process: &Process, words: &str) {
    until(&format!("it logs `{words}`"), async || {
        assert!(process.pid().is_some(), "{}", process.log_tail(5));
        process.log().contains(words)
    })
    .await;
}

fn password_in(url: &str) -> String {
    reqwest::Url::parse(url).unwrap().password().unwrap().into()
}

#[tokio::test]
async fn a_malformed_setting_stops_start_up_while_every_server_is_down() {
    let (dir, nobody) = (ScratchDir::new("connections").unwrap(), Port::reserve().unwrap());
    let (files, nobody) = (Certificates::make_in(dir.path()), nobody.address().to_string());
    let url = format!("postgres://ledger:secretofpostgres@{nobody}/ledger");
    let right = [(URL, &*url), (KAFKA, &nobody), (USERNAME, "ledger"), (PASSWORD, KAFKA_PASSWORD)];
    let launcher = Launcher { dir: dir.path(), right: &right, database_password: "secretofpostgres" };
    let [ca, cert, other_key, junk, missing] =
        ["ca.pem", "host.pem", "stranger.key", "junk.pem", "missing.pem"].map(|name| files.path(name));

    for (url, word) in [
        (url.replace("postgres://", "mysql://"), "postgres://USER"),
        (url.replace("secretof", "secretof/"), "percent-encoded"),
        (format!("{url}?sslmode=verify"), "sslmode must be"),
        (format!("{url}?sslmode=verify-ca&sslrootcert={ca}"), "use verify-full"),
        (format!("{url}?sslmod=verify-full"), "no parameters but sslmode"),
        (format!("{url}?sslpassword=secretofkey"), "no parameters but"),
        (format!("{url}?sslmode=verify-full&sslrootcert={missing}"), "cannot read its sslrootcert"),
        (format!("{url}?sslmode=require&sslrootcert={ca}"), "verifies nothing"),
    ] {
        launcher.refuses(&[(URL, &url)], &["--database-url", word]).await;
    }
    let wrong: [(&Variables, _); 12] = [
        (
            &[("PGSSLROOTCERT", &ca), (URL, &format!("{url}?sslmode=require"))],
            "PGSSLROOTCERT verifies nothing",
        ),
        (&[("PGSSLMODE", "verify")], "PGSSLMODE must be"),
        (&[("PGSSLROOTCERT", &missing)], "cannot read PGSSLROOTCERT"),
        (&[(KAFKA, &format!("sasl_ssl://ledger:secretofkafka@{nobody}"))], "--kafka must be"),
        (&[(CA_FILE, &missing)], "--kafka-ca-file"),
        (&[(CA_FILE, &junk)], "--kafka-ca-file"),
        (&[(CERT_FILE, &cert)], "--kafka-key-file"),
        (&[(CERT_FILE, &cert), (KEY_FILE, &other_key)], "--kafka-key-file"),
        (&[(MECHANISM, "gssapi")], "--kafka-sasl-mechanism"),
        (&[(MECHANISM, "plain")], "--kafka-tls"),
        (&[(PREFIX, "a/b")], "--topic-prefix"),
        (&[(REPLICATION_FACTOR, "0")], "--replication-factor"),
    ];
    for (changes, word) in wrong {
        launcher.refuses(changes, &[word]).await;
    }
    for file in [&missing, &junk] {
        let adapter = launcher.spawn(&["serve", "venue-adapter"], &[("SSL_CERT_FILE", file)]);
        launcher.gives_up(&adapter, &["SSL_CERT_FILE"]).await;
    }
}

#[tokio::test]
async fn postgres_is_waited_for_unless_it_rules_the_url_out() {
    let dir = ScratchDir::new("connections").unwrap();
    let [port, no_kafka] = [(); 2].map(|()| Port::reserve().unwrap());
    let (files, data) = (Certificates::make_in(dir.path()), dir.path().join("postgres"));
    let postgres = new_postgres(&data, &port).await;
    let (url, password) = (format!("{}?sslmode=verify-full", postgres.url()), password_in(&postgres.url()));
    let trusting = |ca| format!("{url}&sslrootcert={}", files.path(ca));
    let right = [(URL, &*trusting("ca.pem")), (KAFKA, &no_kafka.address().to_string())];
    let launcher = Launcher { dir: dir.path(), right: &right, database_password: &password };
    launcher.refuses(&[], &["--database-url", "sslmode needs TLS"]).await;

    require_tls(postgres, &files).await;
    let early = launcher.spawn(RELAY, &[]);
    logs(&early, "reach the database: failed").await;
    let _postgres = Postgres::start(&data).await.unwrap();

    for (url, word) in [
        (trusting("ca.pem").replace(&password, "secretofnobody"), "password authentication failed"),
        (trusting("ca.pem").replace("/postgres?", "/absent?"), "does not exist"),
        (trusting("ca.pem").replace("127.0.0.1", "localhost"), "must name the host"),
        (trusting("stranger.pem"), "certificate verify failed"),
        (trusting("junk.pem"), "must be PEM"),
        (url.clone(), "certificate verify failed"),
        (url.replace("verify-full", "disable"), "no encryption"),
    ] {
        launcher.refuses(&[(URL, &url)], &["--database-url", word]).await;
    }

    let bundle = files.path("bundle.pem");
    let migrate = launcher.spawn(MIGRATE, &[(URL, &url), ("SSL_CERT_FILE", &bundle), (KAFKA, "")]);
    until("it has migrated", async || migrate.exit_status().is_some()).await;
    assert!(migrate.exit_status().unwrap().success(), "{}", migrate.log());
    logs(&early, "reach the database: working again").await;
    launcher.keeps_secrets(&early);
}

/// One test, since a broker is slow to start.
#[tokio::test]
async fn an_order_fills_over_tls_and_only_with_the_right_settings() {
    let (dir, port) = (ScratchDir::new("connections").unwrap(), Port::reserve().unwrap());
    let (files, data) = (Certificates::make_in(dir.path()), dir.path().join("postgres"));
    require_tls(new_postgres(&data, &port).await, &files).await;
    let postgres = Postgres::start(&data).await.unwrap();
    let kafka = SecureKafka::new(dir.path(), &files);
    let venue = ReferenceVenue::launch(BINARY.as_ref(), dir.path(), &["--house"]).await.unwrap();
    let (ca, brokers) = (files.path("ca.pem"), kafka.secure.address().to_string());
    let url = format!("{}?sslmode=verify-full&sslrootcert={ca}", postgres.url());
    let right =
        [(URL, &*url), (KAFKA, &brokers), (CA_FILE, &ca), (USERNAME, "ledger"), (PASSWORD, KAFKA_PASSWORD)];
    let launcher = Launcher { dir: dir.path(), right: &right, database_password: &password_in(&url) };

    let [early, early_and_wrong] =
        [KAFKA_PASSWORD, "secretofnobody"].map(|password| launcher.spawn(RELAY, &[(PASSWORD, password)]));
    for relay in [&early, &early_and_wrong] {
        logs(relay, "reach Kafka: failed").await;
    }
    kafka.start().await;
    logs(&early, "reach Kafka: working again").await;
    launcher.keeps_secrets(&early);
    drop(early);
    launcher.gives_up(&early_and_wrong, &["--kafka-password"]).await;
    kafka_refuses_each_wrong_setting(&launcher, &kafka, &files).await;

    let file = TenantFile { enforce_funds: false, ..TenantFile::default() };
    let more = [(REPLICATION_FACTOR, "1"), ("INTENT_LEDGER_PARTITIONS", "3")];
    let plan = LedgerPlan {
        binary: BINARY.into(),
        dir: dir.path().into(),
        database_url: url.clone(),
        kafka: brokers.clone(),
        topic_prefix: "secure.".into(),
        tenant_file: file.text(&https_before(venue.address(), &files).await),
        replicas: 1,
        env: right.iter().chain(&more).map(|(name, value)| (name.to_string(), value.to_string())).collect(),
    };
    // `migrate` does not wait, and a young broker on a busy machine can be slow to shake hands.
    let ledger =
        eventually(async || Ledger::prepare(plan.clone()).await.map_err(|error| error.to_string())).await;
    // The relay also shows a client certificate.
    ledger.replica(Service::Relay, 0).set_env(CERT_FILE, &files.path("host.pem"));
    ledger.replica(Service::Relay, 0).set_env(KEY_FILE, &files.path("host.key"));
    ledger.start().await.unwrap();

    // One venue's certificate must not stop the adapter, which serves the others too.
    let adapter = ledger.replica(Service::VenueAdapter, 0);
    logs(adapter, "SSL_CERT_FILE").await;
    assert!(adapter.terminate().await.unwrap().success());
    adapter.set_env("SSL_CERT_FILE", &files.path("bundle.pem"));
    adapter.start().await.unwrap();

    let key = ledger.create_key("acme").await.unwrap();
    let acme = Tenant::new("acme", Api::new(&ledger.replica(Service::Intake, 0).url(), &key));
    acme.place(buy("0.5", "64000")).await.reaches(State::VenueConfirmedFilled).await;
    ledger.replicas().iter().for_each(|replica| launcher.keeps_secrets(replica));
    assert_eq!(kafka.partitions_of("secure.intents"), 3);

    // Once the topics exist, too few brokers may only mean that one is away.
    ledger.replica(Service::Relay, 0).set_env(REPLICATION_FACTOR, "2");
    ledger.replica(Service::Relay, 0).restart().await.unwrap();
}

async fn kafka_refuses_each_wrong_setting(
    launcher: &Launcher<'_>,
    kafka: &SecureKafka,
    files: &Certificates,
) {
    let [stranger, impostor, its_key] =
        ["stranger.pem", "impostor.pem", "impostor.key"].map(|name| files.path(name));
    let wrong: [(&Variables, _); 7] = [
        (&[(PASSWORD, "secretofnobody")], "--kafka-password"),
        (&[(USERNAME, "nobody")], "--kafka-username"),
        (&[(MECHANISM, "scram-sha-256")], "--kafka-sasl-mechanism"),
        (&[(CA_FILE, &stranger)], "--kafka-ca-file"),
        (&[(KAFKA, &format!("localhost:{}", kafka.secure.address().port()))], "must name the host"),
        (&[(CERT_FILE, &impostor), (KEY_FILE, &its_key)], "--kafka-cert-file"),
        (&[(REPLICATION_FACTOR, "2")], "--replication-factor"),
    ];
    // Only a service tries until it has the broker's reason, which can be slow or lost in a hang-up.
    for (changes, word) in wrong {
        launcher.gives_up(&launcher.spawn(RELAY, changes), &[word]).await;
    }
    launcher.gives_up(&launcher.spawn(MIGRATE, &[(PASSWORD, "secretofnobody")]), &["--kafka"]).await;

    // A listener without TLS just hangs up, which proves nothing: a service warns, and goes on trying.
    let plain = [(KAFKA, &*kafka.plain.address().to_string())];
    logs(&launcher.spawn(RELAY, &plain), "--kafka-tls").await;
    launcher.gives_up(&launcher.spawn(MIGRATE, &plain), &["--kafka-tls"]).await;
}
