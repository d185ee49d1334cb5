//! A loopback proxy before the test broker, which can freeze the connections that fetch.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};

const FETCH: [u8; 2] = 1u16.to_be_bytes();

pub struct Proxy {
    pub address: String,
    freezes: Arc<AtomicU32>,
}

impl Proxy {
    pub async fn before(broker: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxy = Self { address: listener.local_addr().unwrap().to_string(), freezes: Arc::default() };
        let freezes = proxy.freezes.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, broker.clone(), freezes.clone()));
            }
        });
        proxy
    }

    /// The fetching connections that are open now get no more replies. Other and new ones work.
    pub fn freeze_fetches(&self) {
        self.freezes.fetch_add(1, Relaxed);
    }
}

async fn relay(mut client: TcpStream, broker: String, freezes: Arc<AtomicU32>) -> io::Result<()> {
    let opened_after = freezes.load(Relaxed);
    let mut broker = TcpStream::connect(broker).await?;
    let (real, ours) = (advertised(broker.peer_addr()?.port()), advertised(client.local_addr()?.port()));
    let ((mut from_client, mut to_client), (mut from_broker, mut to_broker)) =
        (client.split(), broker.split());
    let fetches = AtomicU32::new(0);
    let requests = async {
        loop {
            let request = read_frame(&mut from_client).await?;
            fetches.fetch_add(request.starts_with(&FETCH).into(), Relaxed);
            write_frame(&mut to_broker, &request).await?;
        }
    };
    let replies = async {
        loop {
            let mut reply = read_frame(&mut from_broker).await?;
            // Otherwise the client would learn the broker's own port, and go around the proxy.
            while let Some(at) = reply.windows(real.len()).position(|window| window == real) {
                reply[at..at + ours.len()].copy_from_slice(&ours);
            }
            if fetches.load(Relaxed) == 0 || freezes.load(Relaxed) == opened_after {
                write_frame(&mut to_client, &reply).await?;
            }
        }
    };
    tokio::select! {
     ended = requests => ended,
     ended = replies => ended,
    }
}

fn advertised(port: u16) -> Vec<u8> {
    [b"127.0.0.1".as_slice(), &u32::from(port).to_be_bytes()].concat()
}

async fn read_frame(from: &mut ReadHalf<'_>) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; from.read_u32().await? as usize];
    from.read_exact(&mut frame).await?;
    Ok(frame)
}

async fn write_frame(to: &mut WriteHalf<'_>, frame: &[u8]) -> io::Result<()> {
    to.write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat()).await
}
