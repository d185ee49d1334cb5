//! One release from install to restore, on real PostgreSQL and Kafka, with its Pods run by [`Node`].

use crate::cluster::{Cluster, Node, random_word};
use crate::tools::{CHART, eventually, prerequisite, values_of};
use chrono::Utc;
use client::{Client, Decimal, Outcome, Request, Side, State};
use rig::{Port, Postgres};
use serde_json::{Value, json};
use std::cell::Cell;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::time::Duration;

const RELEASE: &str = "intent-ledger";
/// Two replicas of six services.
const SERVICE_PODS: usize = 12;
/// Quotes, a backslash and template syntax, which must reach the ledger as they are.
const OWNER: &str = r#"Desk "A" \ <ops> {{ .Release.Name }} #1 é"#;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn orders_fill_through_install_upgrade_rollback_and_restore() {
    let cluster = Cluster::start().await;
    let postgres = postgres_with_tls(&cluster).await;
    let ports = [(); 3].map(|()| Port::reserve().unwrap());
    let node = Node::join(&cluster);
    let story = async {
        let release = Release::install(&cluster, &node, &postgres, &ports).await;
        release.buy().await;
        let in_clear = "SELECT count(*) FILTER (WHERE NOT ssl), count(*) > 0
            FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'intent-ledger'";
        assert_eq!(postgres.run("psql", &["-Atc", in_clear]).await.unwrap().trim(), "0|t");

        release.an_upgrade_replaces_every_replica_while_orders_fill().await;
        release.a_rollback_brings_back_the_earlier_tenants().await;
        release.a_mistaken_tenant_stops_the_upgrade_before_any_replica_is_touched().await;
        release.a_restore_finds_the_order_that_the_backup_lacks(postgres).await;
        cluster.helm(&["uninstall", RELEASE], "").await.unwrap();
        assert_eq!(
            cluster.kubectl("get deployments,services,serviceaccounts,configmaps -o name").await.unwrap(),
            "serviceaccount/default"
        );
    };
    tokio::select! {
        () = story => {}
        () = node.failure() => panic!("a Pod failed"),
    }
}

struct Release<'a> {
    cluster: &'a Cluster,
    node: &'a Node,
    api_key: String,
    operator_token: String,
    fills: Cell<i64>,
}

impl<'a> Release<'a> {
    async fn install(cluster: &'a Cluster, node: &'a Node, postgres: &Postgres, ports: &[Port; 3]) -> Self {
        let [ops, http, venue] = ports.each_ref().map(|port| port.address().port());
        name_the_database(cluster, postgres).await;
        cluster.put_secret("venue", json!({"token": random_word()})).await;
        let own_address = json!({"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}});
        let values = json!({
            "postgres": {"caSecret": {"name": "ledger-postgres"}},
            "kafka": {"brokers": [prerequisite("TEST_KAFKA")], "topicPrefix": random_word() + ".", "partitions": 2},
            "listenAddress": "$(POD_IP)",
            "defaults": {"replicas": 2, "opsPort": ops, "minReadySeconds": 0, "extraEnv": [own_address]},
            "intake": {"port": http, "preStopSeconds": 1},
            "console": {"port": http, "preStopSeconds": 1, "traceUrl": "https://traces.example.com/{trace_id}"},
            "jobs": {"backoffLimit": 0},
            "referenceVenue": {"port": venue, "tokenSecret": {"name": "venue"}},
            "venues": {"sandbox": {"url": ports[2].url()}},
            "tenants": {"acme": {"data_owner": OWNER, "orders_per_second": 1_000_000, "retention": {"personal_data": "90d"}}},
        });
        let install = ["install", RELEASE, CHART, "--wait", &values_of("sandbox"), "--values=-"];
        let outcome = cluster.helm(&install, &values.to_string()).await;
        let notes = outcome.unwrap_or_else(|error| panic!("{error}\n{}", node.failures()));

        let [api_key, operator_token] = ["tenant key create acme", "operator create NAME"].map(|command| {
            assert!(notes.contains(&format!("exec deploy/intent-ledger-console -- intent-ledger {command}")));
            node.exec("console", command)
        });
        let (api_key, operator_token) = (api_key.await, operator_token.await);
        let release = Self { cluster, node, api_key, operator_token, fills: Cell::new(0) };
        release.as_operator("fund acme demo 1000000000 USD").await;
        let tenants = release.tenants().await;
        assert!(tenants.contains(OWNER) && tenants.contains("orders_per_second = 1000000\n"), "{tenants}");
        release
    }

    async fn an_upgrade_replaces_every_replica_while_orders_fill(&self) {
        let market = json!({"venue": "sandbox", "tick": "0.01", "lot": "0.001"});
        let changes =
            json!({"defaults": {"threads": 2}, "tenants": {"acme": {"markets": {"ETH-USD": market}}}});
        let is_done = Cell::new(false);
        let upgrade = async {
            self.upgrade(changes).await.unwrap();
            self.await_stopped(SERVICE_PODS).await;
            is_done.set(true);
        };
        let trade = async {
            while !is_done.get() {
                self.buy().await;
            }
        };
        tokio::join!(upgrade, trade);
        self.buy().await;
        self.each_order_filled_once().await;
        let tenants = self.tenants().await;
        assert!(tenants.contains("ETH-USD") && !tenants.contains("enabled = false"), "{tenants}");
    }

    async fn a_rollback_brings_back_the_earlier_tenants(&self) {
        self.cluster.helm(&["rollback", RELEASE, "--wait"], "").await.unwrap();
        self.await_stopped(2 * SERVICE_PODS).await;
        let tenants = self.tenants().await;
        assert!(tenants.contains("enabled = false"), "{tenants}");
        self.buy().await;
    }

    async fn a_mistaken_tenant_stops_the_upgrade_before_any_replica_is_touched(&self) {
        let deployments = "get deployments -o jsonpath={.items[*].metadata.generation}";
        let before = (self.cluster.kubectl(deployments).await, self.node.ready_pods(), self.tenants().await);
        let markets = json!({"BTC-USD": {"venue": "nowhere"}});
        let changes = json!({"defaults": {"threads": 3}, "tenants": {"acme": {"markets": markets}}});
        let refusal = self.upgrade(changes).await.unwrap_err();
        assert!(refusal.contains("pre-upgrade hooks failed"), "{refusal}");
        assert!(self.node.failures().contains("names the venue `nowhere`"), "{}", self.node.failures());
        assert_eq!(
            (self.cluster.kubectl(deployments).await, self.node.ready_pods(), self.tenants().await),
            before
        );
        self.buy().await;

        self.upgrade(json!({"defaults": {"threads": 1}, "tenants": {"acme": {"markets": {"BTC-USD": {"venue": "sandbox"}}}}}))
            .await
            .unwrap();
    }

    /// The steps of docs/deployment.md.
    async fn a_restore_finds_the_order_that_the_backup_lacks(&self, postgres: Postgres) {
        let kubectl = async |words: &str| self.cluster.kubectl(words).await.unwrap();
        let backup = self.cluster.dir().join("backup");
        postgres.backup_to(&backup).await.unwrap();
        self.buy().await;

        let all = "deployments --selector=app.kubernetes.io/instance=intent-ledger";
        kubectl(&format!("scale {all} --replicas=0")).await;
        self.await_stopped(3 * SERVICE_PODS).await;
        postgres.stop().await.unwrap();
        let restored = Postgres::start(&backup).await.unwrap();
        name_the_database(self.cluster, &restored).await;
        kubectl("create job recover --from=cronjob/intent-ledger-recover").await;
        kubectl("wait job/recover --for=condition=complete --timeout=3m").await;
        kubectl(&format!("scale {all} --replicas=2")).await;
        kubectl(&format!("rollout status {all} --timeout=3m")).await;

        self.each_order_filled_once().await;
        assert!(self.as_operator("incident list").await.contains("history_lost"));
        self.buy().await;
    }

    async fn upgrade(&self, changes: Value) -> Result<String, String> {
        let upgrade = ["upgrade", RELEASE, CHART, "--wait", "--reset-then-reuse-values", "--values=-"];
        self.cluster.helm(&upgrade, &changes.to_string()).await
    }

    /// Repeats one request, at whichever intakes are ready, until it has filled.
    async fn buy(&self) {
        let request = Request::limit("demo", "BTC-USD", Side::Buy, 1.into(), 64_000.into());
        // Far enough off that it outlasts a change of consumers.
        let request = request.not_after(Utc::now() + Duration::from_secs(60));
        eventually("a fill", async || match self.client().await?.submit(&request).await.outcome {
            Outcome::Confirmed(intent) if intent.state == State::VenueConfirmedFilled => Ok(()),
            Outcome::Rejected(intent) => panic!("{intent:?}"),
            outcome => Err(format!("{outcome:?}")),
        })
        .await;
        self.fills.update(|fills| fills + 1);
    }

    async fn each_order_filled_once(&self) {
        eventually(&format!("a balance of {} BTC", self.fills.get()), async || {
            let balances = self.client().await?.balances("demo").await.map_err(|error| error.to_string())?;
            let is_right = balances["BTC"].total == Decimal::from(self.fills.get());
            is_right.then_some(()).ok_or(format!("{balances:?}"))
        })
        .await;
    }

    async fn await_stopped(&self, count: usize) {
        eventually(&format!("{count} Pods to have stopped"), async || match self.node.stopped() {
            stopped if stopped == count => Ok(()),
            stopped => Err(format!("{stopped} have")),
        })
        .await;
    }

    async fn client(&self) -> Result<Client, String> {
        let client = Client::with_urls(self.node.urls("intent-ledger-intake").await, &self.api_key);
        Ok(client.map_err(|error| error.to_string())?.deadline(Duration::from_secs(3)))
    }

    async fn as_operator(&self, words: &str) -> String {
        let console = &self.node.urls("intent-ledger-console").await[0];
        self.node
            .exec("console", &format!("{words} --console-url {console} --token {}", self.operator_token))
            .await
    }

    async fn tenants(&self) -> String {
        self.node.exec("console", "tenant list").await
    }
}

/// It borrows the API server's certificate, which is for the same address.
async fn postgres_with_tls(cluster: &Cluster) -> Postgres {
    let postgres = Postgres::start(&cluster.dir().join("postgres")).await.unwrap();
    let owner = fs::metadata(postgres.data_dir()).unwrap();
    for (source, name) in cluster.certificate().iter().zip(["server.crt", "server.key"]) {
        let file = postgres.data_dir().join(name);
        fs::copy(source, &file).unwrap();
        fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
        chown(&file, Some(owner.uid()), Some(owner.gid())).unwrap();
    }
    postgres
        .run("psql", &["-c", "ALTER SYSTEM SET ssl = on", "-c", "SELECT pg_reload_conf()"])
        .await
        .unwrap();
    postgres
}

async fn name_the_database(cluster: &Cluster, postgres: &Postgres) {
    let chain = fs::read_to_string(&cluster.certificate()[0]).unwrap();
    let authority = &chain[chain.rfind("-----BEGIN").unwrap()..];
    let data = json!({"url": postgres.url(), "ca.crt": authority});
    cluster.put_secret("ledger-postgres", data).await;
}
