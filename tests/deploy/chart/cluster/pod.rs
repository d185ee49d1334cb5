//! A Pod's containers as local commands, with the arguments, variables and files of its spec and no others.

use super::Api;
use crate::tools::{list, named, prerequisite, text};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where the chart mounts volumes. Each container has a working directory of its own that stands for its
/// root, so these paths are led through `/proc/self/cwd`, and a file that it does not mount is missing.
const MOUNT_POINTS: [&str; 2] = ["/etc/intent-ledger", "/var/lib/intent-ledger"];

pub struct Pod {
    pub object: Value,
    /// Each has its own loopback address, so replicas can use the same ports.
    pub ip: Ipv4Addr,
    pub api: Api,
    pub node_dir: PathBuf,
}

impl Pod {
    pub fn name(&self) -> &str {
        text(&self.object["metadata"]["name"])
    }

    pub fn main_container(&self) -> &Value {
        &self.object["spec"]["containers"][0]
    }

    pub fn url(&self, port_name: &Value) -> String {
        let port = named(&self.main_container()["ports"], text(port_name));
        format!("http://{}:{}", self.ip, port["containerPort"])
    }

    pub fn root_of(&self, container: &Value) -> PathBuf {
        self.node_dir.join(format!("{}-{}", self.name(), text(&container["name"])))
    }

    /// The image's entry point with `arguments`, in `container`.
    pub async fn command(&self, container: &Value, arguments: &[&str]) -> Command {
        assert!(container["command"].is_null() && container["envFrom"].is_null());
        let mut variables = Vec::new();
        for variable in list(&container["env"]) {
            let source = &variable["valueFrom"];
            let value = match text(&source["fieldRef"]["fieldPath"]) {
                _ if source.is_null() => expand(text(&variable["value"]), &variables),
                "" => self.secret(&source["secretKeyRef"]["name"], &source["secretKeyRef"]["key"]).await,
                "status.podIP" => self.ip.to_string(),
                path => text(path.split('.').fold(&self.object, |object, key| &object[key])).into(),
            };
            variables.push((text(&variable["name"]), value));
        }
        let mut command = Command::new(fs::canonicalize(prerequisite("DEPLOY_BINARY")).unwrap());
        command.args(arguments.iter().map(|argument| expand(argument, &variables)));
        command.env_clear().envs(variables).current_dir(self.root_of(container));
        command
    }

    pub async fn mount_volumes(&self, container: &Value) {
        let root = self.root_of(container);
        fs::create_dir_all(&root).unwrap();
        for mount in list(&container["volumeMounts"]) {
            let place = root.join(text(&mount["mountPath"]).trim_start_matches('/'));
            fs::create_dir_all(&place).unwrap();
            let volume = named(&self.object["spec"]["volumes"], text(&mount["name"]));
            for source in list(&volume["projected"]["sources"]) {
                self.project(source, &place).await;
            }
        }
    }

    async fn project(&self, source: &Value, place: &Path) {
        for item in list(&source["secret"]["items"]) {
            let file = place.join(text(&item["path"]));
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, self.secret(&source["secret"]["name"], &item["key"]).await).unwrap();
        }
        if let Some(name) = source["configMap"]["name"].as_str() {
            let config_map = self.api.get(&format!("configmaps/{name}")).await;
            for (file, content) in config_map["data"].as_object().unwrap() {
                fs::write(place.join(file), relocate(text(content))).unwrap();
            }
        }
    }

    async fn secret(&self, name: &Value, key: &Value) -> String {
        let secret = self.api.get(&format!("secrets/{}", text(name))).await;
        let encoded = secret["data"][text(key)].as_str().unwrap_or_else(|| panic!("{name} has no {key}"));
        String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
    }
}

/// Replaces `$(NAME)`, as a kubelet does.
fn expand(text: &str, variables: &[(&str, String)]) -> String {
    variables.iter().fold(relocate(text), |text, (name, value)| text.replace(&format!("$({name})"), value))
}

fn relocate(text: &str) -> String {
    MOUNT_POINTS.iter().fold(text.into(), |text, path| text.replace(path, &format!("/proc/self/cwd{path}")))
}
