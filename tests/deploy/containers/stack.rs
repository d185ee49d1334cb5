//! A deployed ledger: PostgreSQL, Kafka, the venue and each service in a container of its own.
//!
//! They share the host's loopback, where an address outlasts a restart. A mapped port would not.

use crate::engine::{self, Plan, data_volume, eventually, kafka_image, ledger_image, postgres_image, run};
use client::Client;
use client::faults::VenueControl;
use client::operator::{Funding, OperatorClient};
use rig::Port;
use std::time::Duration;
use testcontainers::core::WaitFor;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, Healthcheck, ImageExt};

pub const ACCOUNT: &str = "desk";
pub const FUNDS: i64 = 1_000_000_000;
/// A longer pause of the venue makes orders UNKNOWN.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Stack {
    pub containers: Vec<(&'static str, ContainerAsync<GenericImage>)>,
    pub client: Client,
    pub operator: OperatorClient,
    pub venue: VenueControl,
    _ports: Ports,
}

struct Ports {
    postgres: Port,
    kafka: Port,
    kafka_controller: Port,
    venue: Port,
    intake: Port,
    console: Port,
}

impl Stack {
    pub async fn start() -> Self {
        let [postgres, kafka, kafka_controller, venue, intake, console] =
            std::array::from_fn(|_| Port::reserve().unwrap());
        let ports = Ports { postgres, kafka, kafka_controller, venue, intake, console };

        let (postgres, kafka) = tokio::join!(ports.postgres().start(), ports.kafka().start());
        let mut containers = vec![("postgres", postgres.unwrap()), ("kafka", kafka.unwrap())];

        run(ports.command(&["migrate"])).await;
        // The engine copies no file into a read-only container.
        let apply = ports.command(&["tenant", "apply", "/tenants.toml"]).with_readonly_rootfs(false);
        run(apply.with_copy_to("/tenants.toml", ports.tenant_file())).await;
        let key = run(ports.command(&["tenant", "key", "create", "acme"])).await;
        let token = run(ports.command(&["operator", "create", "tester"])).await;

        for (name, plan) in ports.services() {
            containers.push((name, plan.start().await.unwrap()));
        }
        let stack = Self {
            containers,
            client: Client::new(&ports.intake.url(), &key).unwrap(),
            operator: OperatorClient::new(&ports.console.url(), &token).unwrap(),
            venue: VenueControl::new(&ports.venue.url(), None),
            _ports: ports,
        };
        let funding = Funding {
            funding_id: "first".into(),
            account: ACCOUNT.into(),
            asset: "USD".into(),
            amount: FUNDS.into(),
        };
        stack
            .until("the account is funded", async || stack.operator.fund("acme", &funding).await.is_ok())
            .await;
        stack
    }

    /// Shows every container's log if it gives up.
    pub async fn until(&self, what: &str, holds: impl AsyncFnMut() -> bool) {
        if !eventually(holds).await {
            for (name, container) in &self.containers {
                eprintln!("--- {name}\n{}", engine::logs(container).await);
            }
            panic!("gave up waiting until {what}");
        }
    }
}

impl Ports {
    fn postgres(&self) -> Plan {
        // Over TCP, since the official image first runs a server that has only a socket.
        let ready = Healthcheck::cmd(["pg_isready", "--host=127.0.0.1", "--username=ledger"])
            .with_interval(Duration::from_secs(1))
            .with_start_period(engine::TIMEOUT);
        postgres_image()
            .with_network("host")
            .with_cmd(["postgres", "-c", "listen_addresses=127.0.0.1"])
            .with_env_var("PGPORT", self.postgres.address().port().to_string())
            .with_env_var("POSTGRES_USER", "ledger")
            .with_env_var("POSTGRES_PASSWORD", "test")
            .with_health_check(ready)
            .with_ready_conditions(vec![WaitFor::healthcheck()])
    }

    fn kafka(&self) -> Plan {
        let (broker, controller) = (self.kafka.address(), self.kafka_controller.address());
        let settings = [
            ("CLUSTER_ID", "IntentLedgerTestsKafkQ"),
            ("KAFKA_NODE_ID", "1"),
            ("KAFKA_PROCESS_ROLES", "broker,controller"),
            ("KAFKA_LISTENERS", &format!("PLAINTEXT://{broker},CONTROLLER://{controller}")),
            ("KAFKA_ADVERTISED_LISTENERS", &format!("PLAINTEXT://{broker}")),
            ("KAFKA_CONTROLLER_LISTENER_NAMES", "CONTROLLER"),
            ("KAFKA_CONTROLLER_QUORUM_VOTERS", &format!("1@{controller}")),
            ("KAFKA_LOG_DIRS", "/tmp/kafka-logs"),
            ("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false"),
            ("KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS", "0"),
            ("KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS", "1"),
            ("KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR", "1"),
            ("KAFKA_HEAP_OPTS", "-Xms256m -Xmx512m"),
            ("KAFKA_JVM_PERFORMANCE_OPTS", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"),
        ];
        let started = WaitFor::message_on_stdout("Kafka Server started");
        let plan = kafka_image().with_network("host").with_ready_conditions(vec![started]);
        settings.into_iter().fold(plan, |plan, (name, value)| plan.with_env_var(name, value))
    }

    fn services(&self) -> [(&'static str, Plan); 7] {
        let serve = |service| (service, self.command(&["serve", service]));
        let serve_at = |service, port: &Port, options: &[&str]| {
            let listen = ["serve", service, "--listen", &port.address().to_string()];
            self.command(&[&listen, options].concat())
        };
        let venue = serve_at("reference-venue", &self.venue, &["--data-dir=/data", "--house", "--control"]);
        [
            ("venue", venue.with_mount(data_volume())),
            ("intake", serve_at("intake", &self.intake, &[])),
            serve("relay"),
            serve("dispatcher"),
            serve("venue-adapter"),
            serve("reconciler"),
            ("console", serve_at("console", &self.console, &[])),
        ]
    }

    fn command(&self, arguments: &[&str]) -> Plan {
        let database_url = format!("postgres://ledger:test@{}/ledger", self.postgres.address());
        ledger_image()
            .with_network("host")
            .with_cmd(arguments.iter().copied())
            .with_env_var("INTENT_LEDGER_DATABASE_URL", database_url)
            .with_env_var("INTENT_LEDGER_KAFKA", self.kafka.address().to_string())
    }

    fn tenant_file(&self) -> Vec<u8> {
        let (url, timeout) = (self.venue.url(), ANSWER_TIMEOUT.as_millis());
        let file = format!(
            r#"
            venues.main = {{ url = "{url}", answer_timeout = "{timeout}ms" }}

            [tenants.acme]
            sandbox = true
            markets.BTC-USD = {{ venue = "main", tick = "1", lot = "1" }}
            "#
        );
        file.into()
    }
}
