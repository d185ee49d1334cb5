//! A real Kubernetes control plane on loopback. It has no scheduler and no kubelet: [`Node`] stands in.

mod node;
mod pod;

pub use node::Node;

use crate::tools::{eventually, list, run, tool};
use reqwest::{Certificate, Method, RequestBuilder};
use rig::{Port, Process, ScratchDir};
use serde_json::{Value, json};
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

pub const NAMESPACE: &str = "trading";
const CONTROLLERS: &str = "deployment,replicaset,statefulset,job,serviceaccount,garbagecollector";

pub struct Cluster {
    pub api: Api,
    _servers: [Process; 3],
    _ports: [Port; 3],
    dir: ScratchDir,
}

/// Reads and writes in [`NAMESPACE`].
#[derive(Clone)]
pub struct Api {
    http: reqwest::Client,
    url: String,
    token: String,
}

impl Cluster {
    /// Its namespace enforces the restricted Pod Security level.
    pub async fn start() -> Self {
        let dir = ScratchDir::new("cluster").unwrap();
        let home = dir.path();
        let ports = [(); 3].map(|()| Port::reserve().unwrap());
        let [etcd_port, peer_port, api_port] = &ports;
        let (etcd_url, peer_url) = (etcd_port.url(), peer_port.url());
        let (url, token) = (format!("https://{}", api_port.address()), random_word());

        fs::write(home.join("tokens.csv"), format!("{token},admin,admin,system:masters\n")).unwrap();
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": "apiserver.crt"}}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin", "namespace": NAMESPACE}}],
        });
        fs::write(home.join("kubeconfig"), kubeconfig.to_string()).unwrap();

        let etcd = serve(
            home,
            &format!(
                "etcd --data-dir=etcd --listen-client-urls={etcd_url} --advertise-client-urls={etcd_url}
                 --listen-peer-urls={peer_url} --initial-advertise-peer-urls={peer_url}
                 --initial-cluster=default={peer_url}"
            ),
        );
        etcd.answers(&format!("{etcd_url}/health")).await.unwrap();
        // It makes its own certificate first, and that key can sign the accounts' tokens too.
        let api_server = serve(
            home,
            &format!(
                "kube-apiserver --etcd-servers={etcd_url} --bind-address=127.0.0.1 --secure-port={}
                 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=.
                 --service-cluster-ip-range=10.96.0.0/24 --token-auth-file=tokens.csv --authorization-mode=RBAC
                 --service-account-issuer={url} --service-account-key-file=apiserver.key
                 --service-account-signing-key-file=apiserver.key --allow-privileged",
                api_port.address().port()
            ),
        );
        eventually("the API server", async || {
            assert!(api_server.pid().is_some(), "{}", api_server.log_tail(20));
            run(tool("kubectl", home).args(["get", "--raw=/readyz"]), "").await
        })
        .await;
        let controllers = serve(
            home,
            &format!(
                "kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false
                 --controllers={CONTROLLERS}"
            ),
        );

        let authorities = Certificate::from_pem_bundle(&fs::read(home.join("apiserver.crt")).unwrap());
        let http = reqwest::Client::builder().no_proxy().tls_certs_only(authorities.unwrap());
        let api = Api { http: http.build().unwrap(), url, token };
        let cluster = Self { api, _servers: [controllers, api_server, etcd], _ports: ports, dir };
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        let metadata = json!({"name": NAMESPACE, "labels": labels});
        cluster.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).await.unwrap();
        eventually("the controllers", async || cluster.kubectl("get serviceaccount default").await).await;
        cluster
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// A certificate for 127.0.0.1 with its authority's, and its key.
    pub fn certificate(&self) -> [PathBuf; 2] {
        ["apiserver.crt", "apiserver.key"].map(|file| self.dir().join(file))
    }

    pub async fn kubectl(&self, words: &str) -> Result<String, String> {
        run(tool("kubectl", self.dir()).args(words.split_whitespace()), "").await
    }

    pub async fn helm(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        run(tool("helm", self.dir()).args(arguments), input).await
    }

    /// An unknown field is an error.
    pub async fn apply(&self, objects: impl ToString) -> Result<String, String> {
        let arguments = ["apply", "--server-side", "--validate=strict", "--filename=-"];
        run(tool("kubectl", self.dir()).args(arguments), &objects.to_string()).await
    }

    pub async fn put_secret(&self, name: &str, data: Value) {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
        self.apply(secret).await.unwrap();
    }
}

impl Api {
    pub async fn get(&self, path: &str) -> Value {
        let reply = self.request(Method::GET, path).send().await.unwrap();
        reply.error_for_status().unwrap().json().await.unwrap()
    }

    pub async fn pods(&self) -> Vec<Value> {
        list(&self.get("pods").await["items"]).to_vec()
    }

    async fn report(&self, pod: &str, status: Value) {
        let request = self.request(Method::PATCH, &format!("pods/{pod}/status"));
        let request = request.header("content-type", "application/merge-patch+json");
        let status = request.json(&json!({"status": status})).send().await.unwrap().status();
        assert!(status.is_success() || status == 404, "the status of {pod} got {status}");
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}/api/v1/namespaces/{NAMESPACE}/{path}", self.url);
        self.http.request(method, url).bearer_auth(&self.token)
    }
}

pub fn random_word() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

fn serve(home: &Path, command_line: &str) -> Process {
    let mut words = command_line.split_whitespace();
    let program = words.next().unwrap();
    let mut command = tool(program, home).into_std();
    command.args(words).current_dir(home);
    let server = Process::new(command, home.join(format!("{program}.log"))).unwrap();
    server.spawn().unwrap();
    server
}
