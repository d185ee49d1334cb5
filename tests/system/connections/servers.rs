//! PostgreSQL, Kafka and a venue that insist on TLS, with certificates from a private authority.

use crate::world::{client_config, until};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rig::{Port, Postgres, Process};
use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio_native_tls::{TlsAcceptor, native_tls};

pub const KAFKA_PASSWORD: &str = "secretofkafka";

/// `ca` has signed `host`, which is for 127.0.0.1. `stranger` has signed only itself, and so has
/// `impostor`, under the name of `ca`.
const MAKE_CERTIFICATES: &str = r#"
    new() {
        name=$1; shift
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$name" \
            -config /dev/null -keyout "$name.key" -out "$name.pem" "$@"
    }
    new ca -addext basicConstraints=critical,CA:true
    new stranger -addext basicConstraints=critical,CA:true
    new impostor -subj /CN=ca
    new host -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1
    cat host.key host.pem >keystore.pem
    cat stranger.pem ca.pem >bundle.pem
    echo 'not a certificate' >junk.pem"#;

pub struct Certificates(PathBuf);

impl Certificates {
    pub fn make_in(dir: &Path) -> Self {
        let made = Command::new("sh").args(["-ec", MAKE_CERTIFICATES]).current_dir(dir).output().unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        Self(dir.into())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.join(name).display().to_string()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }
}

/// Stops the server. From its next start it takes nothing but SCRAM over TLS.
pub async fn require_tls(postgres: Postgres, certificates: &Certificates) {
    let data = postgres.data_dir();
    postgres.stop().await.unwrap();
    let owner = data.metadata().unwrap().uid();
    for (name, content) in [
        ("server.crt", certificates.read("host.pem")),
        ("server.key", certificates.read("host.key")),
        ("postgresql.auto.conf", "ssl = on\n".into()),
        ("pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n".into()),
    ] {
        let path = data.join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        chown(&path, Some(owner), None).unwrap();
    }
}

pub struct SecureKafka {
    process: Process,
    pub secure: Port,
    pub plain: Port,
    _controller: Port,
}

impl SecureKafka {
    /// Does not start it.
    pub fn new(dir: &Path, certificates: &Certificates) -> Self {
        let [secure, plain, controller] = [(); 3].map(|()| Port::reserve().unwrap());
        let number = |port: &Port| port.address().port().to_string();
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/kafka"));
        command.arg(number(&plain)).env("KAFKA_DATA", dir.join("kafka")).envs([
            ("KAFKA_CONTROLLER_PORT", number(&controller)),
            ("KAFKA_SECURE_PORT", number(&secure)),
            ("KAFKA_PASSWORD", KAFKA_PASSWORD.into()),
            ("KAFKA_KEYSTORE", certificates.path("keystore.pem")),
            ("KAFKA_CLIENT_CA", certificates.path("ca.pem")),
        ]);
        let process = Process::new(command, dir.join("kafka.log")).unwrap();
        Self { process, secure, plain, _controller: controller }
    }

    pub async fn start(&self) {
        self.process.spawn().unwrap();
        // The first start on a machine downloads it, so only the broker's own start has a deadline.
        while self.process.pid().is_some() && !self.process.log().contains("Starting Kafka") {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        until("Kafka is up", async || {
            assert!(self.process.pid().is_some(), "{}", self.process.log_tail(30));
            self.process.log().contains("Kafka Server started")
        })
        .await;
    }

    pub fn partitions_of(&self, topic: &str) -> usize {
        let client: BaseConsumer = client_config(&self.plain.address().to_string()).create().unwrap();
        client.fetch_metadata(Some(topic), Duration::from_secs(60)).unwrap().topics()[0].partitions().len()
    }
}

/// The URL of a proxy that ends TLS in front of `target`, for as long as the test runs.
pub async fn https_before(target: SocketAddr, certificates: &Certificates) -> String {
    let identity =
        native_tls::Identity::from_pkcs8(&certificates.read("host.pem"), &certificates.read("host.key"));
    let acceptor = TlsAcceptor::from(native_tls::TlsAcceptor::new(identity.unwrap()).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let acceptor = acceptor.clone();
            tokio::spawn(async move {
                let mut client = acceptor.accept(client).await?;
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(target).await?).await?;
                anyhow::Ok(())
            });
        }
    });
    url
}
