//! Headless Chromium, driven through WebDriver.

use crate::world::{Api, eventually};
use base64::prelude::{BASE64_STANDARD, Engine};
use rig::{Port, Process};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --no-proxy-server --window-size=1360,900";

/// Dropping it kills the driver's process group, and so the browser.
pub struct Browser {
    session: Api,
    _driver: Process,
    _port: Port,
}

impl Browser {
    pub async fn start(dir: &Path) -> Self {
        let port = Port::reserve().unwrap();
        let mut command = Command::new("chromedriver");
        command.arg(format!("--port={}", port.address().port())).env("TMPDIR", dir);
        let driver = Process::new(command, dir.join("chromedriver.log")).unwrap();
        driver.spawn().unwrap();
        driver.answers(&format!("{}/status", port.url())).await.unwrap();

        let mut flags = Vec::from_iter(FLAGS.split_whitespace());
        // Chromium will not start as root with its sandbox on.
        flags.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}});
        let opened: Value = Api::new(&port.url(), "").post("/session", wanted).await.expect(200).read();
        let url = format!("{}/session/{}", port.url(), opened["value"]["sessionId"].as_str().unwrap());
        Self { session: Api::new(&url, ""), _driver: driver, _port: port }
    }

    pub async fn open(&self, url: &str) {
        self.session.post("/url", json!({"url": url})).await.expect(200);
    }

    pub async fn url(&self) -> String {
        self.session.get("/url").await.read::<Value>()["value"].as_str().unwrap().into()
    }

    pub async fn click(&self, selector: &str) {
        self.session.post(&format!("{}/click", self.element(selector).await), "{}").await.expect(200);
    }

    pub async fn type_in(&self, selector: &str, text: &str) {
        self.session
            .post(&format!("{}/value", self.element(selector).await), json!({"text": text}))
            .await
            .expect(200);
    }

    /// Types, and presses Enter.
    pub async fn enter(&self, selector: &str, text: &str) {
        self.type_in(selector, &format!("{text}\u{e007}")).await;
    }

    /// Waits until an element shows this text.
    pub async fn sees(&self, selector: &str, text: &str) {
        eventually(async || {
            let reply = self.session.get(&format!("{}/text", self.element(selector).await)).await;
            let is_shown = reply.read::<Value>()["value"].as_str().is_some_and(|shown| shown.contains(text));
            if is_shown { Ok(()) } else { Err(format!("for {text} in {selector}: {}", reply.text)) }
        })
        .await;
    }

    pub async fn choose(&self, select: &str, value: &str) {
        self.click(&format!("{select} option[value='{value}']")).await;
    }

    /// A window cannot be as narrow as a phone, so the viewport is set instead.
    pub async fn set_viewport(&self, width: u32, height: u32) {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        let command = json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": size});
        self.session.post("/goog/cdp/execute", command).await.expect(200);
    }

    /// Runs as the driver, so the page's ban on scripts does not apply.
    pub async fn evaluate(&self, script: &str) -> Value {
        let reply = self.session.post("/execute/sync", json!({"script": script, "args": []})).await;
        reply.expect(200).read::<Value>()["value"].take()
    }

    /// A PNG file of the viewport.
    pub async fn screenshot(&self) -> Vec<u8> {
        let reply: Value = self.session.get("/screenshot").await.expect(200).read();
        BASE64_STANDARD.decode(reply["value"].as_str().unwrap()).unwrap()
    }

    pub async fn count(&self, selector: &str) -> usize {
        self.find(selector).await.len()
    }

    async fn element(&self, selector: &str) -> String {
        let first = async || self.find(selector).await.into_iter().next().ok_or(format!("for {selector}"));
        format!("/element/{}", eventually(first).await[ELEMENT].as_str().unwrap())
    }

    /// None while a page is loading.
    async fn find(&self, selector: &str) -> Vec<Value> {
        let found = self.session.post("/elements", json!({"using": "css selector", "value": selector})).await;
        found.read::<Value>()["value"].as_array().cloned().unwrap_or_default()
    }
}
