//! Helm and kubectl, and reading what they print.

use serde_json::Value;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../helm");
const TIMEOUT: Duration = Duration::from_secs(180);

pub fn prerequisite(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run scripts/test-deploy"))
}

/// The names of the values files in `ci/`.
pub fn examples() -> Vec<String> {
    let files = std::fs::read_dir(Path::new(CHART).join("ci")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().to_string_lossy().replace("-values.yaml", ""));
    let names = Vec::from_iter(names);
    assert!(!names.is_empty());
    names
}

pub fn values_of(example: &str) -> String {
    format!("--values={CHART}/ci/{example}-values.yaml")
}

/// Nothing of the caller's environment but PATH gets through, so no test can reach a real cluster.
pub fn tool(program: &str, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", prerequisite("PATH")).env("HOME", home);
    command.env("KUBECONFIG", home.join("kubeconfig"));
    command
}

/// What it printed, or its complaint.
pub async fn run(command: &mut Command, input: &str) -> Result<String, String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let program = command.as_std().get_program().to_owned();
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot run {program:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    // A program that gives up early leaves its input unread.
    let feed = async move { stdin.write_all(input.as_bytes()).await };
    let (_, output) = tokio::join!(feed, child.wait_with_output());
    let output = output.unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(out.trim().into()) } else { Err(out + &err) }
}

pub fn offline(program: &str) -> Command {
    tool(program, Path::new(env!("CARGO_TARGET_TMPDIR")))
}

/// An example as the release `release` in the namespace `trading`, with `more` values on top.
pub async fn template(release: &str, example: &str, more: &Value) -> Result<String, String> {
    let arguments = ["template", release, CHART, "--namespace=trading", &values_of(example), "--values=-"];
    run(offline("helm").args(arguments), &more.to_string()).await
}

pub struct Objects(pub Vec<Value>);

impl Objects {
    pub async fn parse(yaml: &str) -> Self {
        let as_json = ["patch", "--local", "--filename=-", "--type=merge", "--patch={}", "--output=json"];
        let json = run(offline("kubectl").args(as_json), yaml).await.unwrap();
        Self(serde_json::Deserializer::from_str(&json).into_iter().map(Result::unwrap).collect())
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.0.iter().filter(|object| object["kind"] == kind).collect()
    }

    pub fn one(&self, kind: &str, component: &str) -> &Value {
        let found = self.all(kind).into_iter().find(|object| component_of(object) == component);
        found.unwrap_or_else(|| panic!("there is no {kind} of `{component}`"))
    }

    /// The template of every Pod, whatever makes it.
    pub fn pods(&self) -> Vec<&Value> {
        let paths = ["/spec/template", "/spec/jobTemplate/spec/template"];
        self.0.iter().filter_map(|object| paths.iter().find_map(|path| object.pointer(path))).collect()
    }
}

pub fn component_of(object: &Value) -> &str {
    text(&object["metadata"]["labels"]["app.kubernetes.io/component"])
}

/// Empty if it is absent.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty if it is absent.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn named<'a>(items: &'a Value, name: &str) -> &'a Value {
    let found = list(items).iter().find(|item| item["name"] == name);
    found.unwrap_or_else(|| panic!("nothing is named `{name}` in {items}"))
}

pub fn selects(selector: &Value, object: &Value) -> bool {
    selector.as_object().unwrap().iter().all(|(key, value)| object["metadata"]["labels"][key] == *value)
}

/// Repeats `attempt` until it succeeds, and gives up with its last complaint.
pub async fn eventually<T>(what: &str, mut attempt: impl AsyncFnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(why) => assert!(started.elapsed() < TIMEOUT, "gave up waiting for {what}: {why}"),
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
