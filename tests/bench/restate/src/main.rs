//! The benchmark's job on Restate: `restate-handler LISTEN_ADDRESS VENUE_URL`.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::server::conn::http2;
use hyper::{Request, Uri};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioIo};
use restate_sdk::hyper::HyperEndpoint;
use restate_sdk::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Error = Box<dyn std::error::Error + Send + Sync>;

struct Orders {
    http: Client<HttpConnector, Full<Bytes>>,
    venue: Uri,
}

#[service]
impl Orders {
    /// Two journalled steps: "about to send", and the venue call.
    #[handler]
    async fn place(&self, ctx: Context<'_>, order: Bytes) -> HandlerResult<Bytes> {
        ctx.run(|| async { Ok(()) }).await?;
        let send = || async { Ok(send(self, order).await.map_err(|e| TerminalError::new(e.to_string()))?) };
        Ok(ctx.run(send).await?)
    }
}

async fn send(orders: &Orders, order: Bytes) -> Result<Bytes, Error> {
    let request = Request::post(&orders.venue).header("content-type", "application/json");
    let response = orders.http.request(request.body(Full::new(order))?).await?;
    if !response.status().is_success() {
        return Err(format!("the venue answered {}", response.status()).into());
    }
    Ok(response.into_body().collect().await?.to_bytes())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [listen, venue] = &arguments[..] else {
        return Err("usage: restate-handler LISTEN_ADDRESS VENUE_URL".into());
    };
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    let orders =
        Orders { http: Client::builder(TokioExecutor::new()).build(connector), venue: venue.parse()? };

    // The SDK's own HttpServer leaves Nagle's algorithm on, which would slow Restate down.
    let endpoint = HyperEndpoint::new(Endpoint::builder().bind(orders).build());
    let listener = tokio::net::TcpListener::bind(listen).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let server = http2::Builder::new(TokioExecutor::new());
        tokio::spawn(server.serve_connection(TokioIo::new(stream), endpoint.clone()));
    }
}
