//! Has a test broker refuse a topic. The Kafka client has no call for ACLs, so the two requests are written out here.

use anyhow::{Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const CREATE_ACLS: u16 = 30;
const DELETE_ACLS: u16 = 31;

/// `broker` is `HOST:PORT`, without TLS. It must have an authorizer, as that of `scripts/kafka` has.
pub async fn forbid_topic(broker: &str, topic: &str) -> Result<()> {
    request(broker, CREATE_ACLS, topic).await
}

pub async fn allow_topic(broker: &str, topic: &str) -> Result<()> {
    request(broker, DELETE_ACLS, topic).await
}

/// In version 1, a new ACL and a filter for deletion have the same fields.
async fn request(broker: &str, api: u16, topic: &str) -> Result<()> {
    const TOPIC: u8 = 2;
    const LITERAL: u8 = 3;
    const ALL_OPERATIONS: u8 = 2;
    const DENY: u8 = 2;
    let string = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let (version, correlation_id, count) = (1u16.to_be_bytes(), 1u32.to_be_bytes(), 1u32.to_be_bytes());
    let header = [&api.to_be_bytes()[..], &version, &correlation_id, &string("rig")].concat();
    let acl =
        [&[TOPIC][..], &string(topic), &[LITERAL], &string("User:*"), &string("*"), &[ALL_OPERATIONS, DENY]];
    let frame = [&header[..], &count, &acl.concat()].concat();

    let mut connection = TcpStream::connect(broker).await?;
    connection.write_u32(frame.len() as u32).await?;
    connection.write_all(&frame).await?;
    // The length, the correlation id, the throttle time and the number of results come before the error code.
    connection.read_exact(&mut [0; 16]).await?;
    let error = connection.read_i16().await?;
    ensure!(error == 0, "Kafka answered a request about ACLs with the error {error}");
    Ok(())
}
