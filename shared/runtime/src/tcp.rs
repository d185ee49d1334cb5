//! The connection to a FIX venue.

use anyhow::{Context, Result, anyhow};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_native_tls::native_tls::{Identity, TlsConnector};

const TIMEOUT: Duration = Duration::from_secs(10);
pub const UNTRUSTED: &str = "its certificate must name the host in `url`, and come from an authority that the system trusts or SSL_CERT_FILE holds";

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub type Stream = Box<dyn Duplex>;

/// `url` is `fix://HOST:PORT`, or `fixs://HOST:PORT` for TLS. `identity` is the paths of a certificate and its key.
pub async fn connect(url: &str, identity: Option<(&str, &str)>) -> Result<Stream> {
    let connect = async {
        let (scheme, address) = url.split_once("://").context("the address has no scheme")?;
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        if scheme != "fixs" {
            return Ok(Box::new(stream) as Stream);
        }
        let mut tls = TlsConnector::builder();
        if let Some((certificate, key)) = identity {
            let read = |path| std::fs::read(path).with_context(|| format!("cannot read {path}"));
            let identity = Identity::from_pkcs8(&read(certificate)?, &read(key)?);
            tls.identity(identity.context("the client's certificate and PKCS #8 key must be PEM files")?);
        }
        let host = address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']']);
        match tokio_native_tls::TlsConnector::from(tls.build()?).connect(host, stream).await {
            Ok(stream) => Ok(Box::new(stream) as Stream),
            Err(error) if error.to_string().contains("certificate verify failed") => {
                Err(anyhow!("{UNTRUSTED}: {error}"))
            }
            Err(error) => Err(anyhow!("TLS: {error}")),
        }
    };
    tokio::time::timeout(TIMEOUT, connect).await.map_err(|_| anyhow!("no connection in time"))?
}
