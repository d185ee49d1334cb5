//! The least HTTP client that will do, since its CPU counts against the system that it measures.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderMap, HeaderValue};
use hyper::http::request::Builder;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use std::cell::RefCell;
use std::net::SocketAddr;
use tokio::net::TcpStream;

type Connection = SendRequest<Full<Bytes>>;

pub struct Http {
    address: SocketAddr,
    authorization: Option<HeaderValue>,
    idle: RefCell<Vec<Connection>>,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn expect(self, status: StatusCode) -> Result<Self> {
        ensure!(self.status == status, "expected {status}, got {}: {}", self.status, self.excerpt());
        Ok(self)
    }

    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_slice(&self.body).with_context(|| format!("unexpected reply: {}", self.excerpt()))
    }

    pub fn excerpt(&self) -> String {
        String::from_utf8_lossy(&self.body[..self.body.len().min(1000)]).into_owned()
    }
}

impl Http {
    pub fn new(url: &str, token: Option<&str>) -> Result<Self> {
        let address = url.trim_start_matches("http://").trim_end_matches('/').parse()?;
        let authorization = token.map(|token| format!("Bearer {token}").try_into()).transpose()?;
        Ok(Self { address, authorization, idle: RefCell::default() })
    }

    pub fn request(&self, method: Method, path: &str) -> Builder {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(HOST, HeaderValue::from_static("127.0.0.1"))
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        match &self.authorization {
            Some(authorization) => request.header(AUTHORIZATION, authorization),
            None => request,
        }
    }

    /// Any status but 200 is an error.
    pub async fn get(&self, path: &str) -> Result<Reply> {
        let reply = self.send(self.request(Method::GET, path), Bytes::new()).await?;
        reply.expect(StatusCode::OK).with_context(|| format!("GET {path}"))
    }

    pub async fn post(&self, path: &str, body: impl Into<Bytes>) -> Result<Reply> {
        self.send(self.request(Method::POST, path), body).await
    }

    pub async fn send(&self, request: Builder, body: impl Into<Bytes>) -> Result<Reply> {
        let mut connection = self.connection().await?;
        let response = connection.send_request(request.body(Full::new(body.into()))?).await?;
        let (head, body) = response.into_parts();
        let body = body.collect().await?.to_bytes();
        self.idle.borrow_mut().push(connection);
        Ok(Reply { status: head.status, headers: head.headers, body })
    }

    /// For a reply that does not end.
    pub async fn open(&self, request: Builder) -> Result<Response<Incoming>> {
        Ok(self.connection().await?.send_request(request.body(Full::default())?).await?)
    }

    /// Closes the idle connections, which would otherwise weigh on the next measurement.
    pub fn hang_up(&self) {
        self.idle.take();
    }

    async fn connection(&self) -> Result<Connection> {
        let next_idle = || self.idle.borrow_mut().pop();
        while let Some(mut connection) = next_idle() {
            if connection.ready().await.is_ok() {
                return Ok(connection);
            }
        }
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        let (connection, driver) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(driver);
        Ok(connection)
    }
}
