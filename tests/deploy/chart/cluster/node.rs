//! Stands in for a kubelet: runs each Pod that the API server admits as a local process, and reports its status.

use super::pod::Pod;
use super::{Api, Cluster};
use crate::tools::{component_of, list, run, selects, text};
use rig::Process;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::sleep;

const POLL: Duration = Duration::from_millis(100);

pub struct Node {
    api: Api,
    state: Arc<Mutex<State>>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct State {
    /// By name.
    ready: BTreeMap<String, Arc<Pod>>,
    /// What each Job's container that failed has printed.
    failures: Vec<String>,
    stopped: usize,
}

impl Node {
    pub fn join(cluster: &Cluster) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let task = tokio::spawn(run_pods(cluster.api.clone(), cluster.dir().join("node"), state.clone()));
        Self { api: cluster.api.clone(), state, task }
    }

    /// Of the ready Pods behind a Service.
    pub async fn urls(&self, service: &str) -> Vec<String> {
        let spec = &self.api.get(&format!("services/{service}")).await["spec"];
        let pods = self.ready().into_iter().filter(|pod| selects(&spec["selector"], &pod.object));
        pods.map(|pod| pod.url(&spec["ports"][0]["targetPort"])).collect()
    }

    /// As `kubectl exec … -- intent-ledger WORDS`.
    pub async fn exec(&self, component: &str, words: &str) -> String {
        let pod = self.ready().into_iter().find(|pod| component_of(&pod.object) == component).unwrap();
        let command = pod.command(pod.main_container(), &Vec::from_iter(words.split(' '))).await;
        run(&mut command.into(), "").await.unwrap()
    }

    pub fn ready_pods(&self) -> Vec<String> {
        self.ready().iter().map(|pod| pod.name().into()).collect()
    }

    pub fn failures(&self) -> String {
        self.state.lock().unwrap().failures.join("\n")
    }

    /// How many Pods have ended cleanly on SIGTERM.
    pub fn stopped(&self) -> usize {
        self.state.lock().unwrap().stopped
    }

    /// Ends only when a Pod has crashed, or could not start or stop.
    pub async fn failure(&self) {
        while !self.task.is_finished() {
            sleep(POLL).await;
        }
    }

    fn ready(&self) -> Vec<Arc<Pod>> {
        self.state.lock().unwrap().ready.values().cloned().collect()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn run_pods(api: Api, node_dir: PathBuf, state: Arc<Mutex<State>>) {
    let mut addresses = (1..=u8::MAX).map(|host| Ipv4Addr::new(127, 0, 1, host));
    let (mut present, mut tasks) = (BTreeMap::new(), JoinSet::new());
    loop {
        // Dropping a sender tells its Pod that it was deleted.
        let mut before = std::mem::take(&mut present);
        for object in api.pods().await {
            let uid = text(&object["metadata"]["uid"]).to_owned();
            let sender = before.remove(&uid).unwrap_or_else(|| {
                let (sender, deleted) = oneshot::channel();
                // There is no cluster DNS, so the one Pod that others call has an address that is known.
                let is_venue = component_of(&object) == "reference-venue";
                let ip = if is_venue { Ipv4Addr::LOCALHOST } else { addresses.next().unwrap() };
                let pod = Pod { object, ip, api: api.clone(), node_dir: node_dir.clone() };
                match text(&pod.object["spec"]["restartPolicy"]) {
                    "Never" => tasks.spawn(run_job(pod, state.clone())),
                    _ => tasks.spawn(run_service(pod.into(), deleted, state.clone())),
                };
                sender
            });
            present.insert(uid, sender);
        }
        drop(before);
        while let Some(outcome) = tasks.try_join_next() {
            outcome.unwrap();
        }
        sleep(POLL).await;
    }
}

async fn run_job(pod: Pod, state: Arc<Mutex<State>>) {
    for container in list(&pod.object["spec"]["initContainers"]).iter().chain([pod.main_container()]) {
        let process = start(&pod, container).await;
        if !exit_of(&process).await.success() {
            state.lock().unwrap().failures.push(process.log());
            return pod.api.report(pod.name(), json!({"phase": "Failed"})).await;
        }
    }
    pod.api.report(pod.name(), json!({"phase": "Succeeded"})).await;
}

async fn run_service(pod: Arc<Pod>, deleted: oneshot::Receiver<()>, state: Arc<Mutex<State>>) {
    let container = pod.main_container();
    let process = start(&pod, container).await;
    for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
        let get = &container[probe]["httpGet"];
        process.answers(&(pod.url(&get["port"]) + text(&get["path"]))).await.unwrap();
    }
    state.lock().unwrap().ready.insert(pod.name().into(), pod.clone());
    let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": chrono::Utc::now()});
    pod.api.report(pod.name(), json!({"phase": "Running", "conditions": [ready]})).await;

    tokio::select! {
        _ = deleted => drop(state.lock().unwrap().ready.remove(pod.name())),
        status = exit_of(&process) => panic!("{} ended with {status}:\n{}", pod.name(), process.log_tail(20)),
    }
    let pre_stop = container["lifecycle"]["preStop"]["sleep"]["seconds"].as_u64();
    sleep(Duration::from_secs(pre_stop.unwrap_or(0))).await;
    let status = process.terminate().await.unwrap();
    assert!(status.success(), "{} ended with {status}:\n{}", pod.name(), process.log_tail(20));
    state.lock().unwrap().stopped += 1;
}

async fn start(pod: &Pod, container: &Value) -> Process {
    pod.mount_volumes(container).await;
    let command = pod.command(container, &Vec::from_iter(list(&container["args"]).iter().map(text))).await;
    let process = Process::new(command, pod.root_of(container).with_extension("log")).unwrap();
    process.spawn().unwrap();
    process
}

async fn exit_of(process: &Process) -> std::process::ExitStatus {
    loop {
        match process.exit_status() {
            Some(status) => return status,
            None => sleep(POLL).await,
        }
    }
}
