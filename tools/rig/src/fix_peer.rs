//! Runs a FIX session that stores nothing, for the gate and for stub venues.

use chrono::Utc;
use fix::{Closed, Event, Session};
use std::io;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc::UnboundedReceiver;

/// Something to do with the session, once it is logged on.
pub type FixJob = Box<dyn FnOnce(&mut Session) + Send>;

/// Runs until the connection ends.
pub async fn run_fix_session(
    session: &mut Session,
    stream: impl AsyncRead + AsyncWrite,
    jobs: &mut UnboundedReceiver<FixJob>,
    mut on_event: impl FnMut(Event, &mut Session),
) -> io::Result<Closed> {
    let (mut reader, mut writer) = tokio::io::split(stream);
    let (mut input, mut output) = (vec![0; 256 << 10], Vec::new());
    loop {
        for event in session.take_events() {
            if let Event::Closed(closed) = event {
                output.append(&mut session.take_output());
                return writer.write_all(&output).await.map(|()| closed);
            }
            on_event(event, session);
        }
        output.append(&mut session.take_output());
        let until_tick = (session.next_tick() - Utc::now()).to_std().unwrap_or_default();
        tokio::select! {
            biased;
            written = writer.write(&output), if !output.is_empty() => drop(output.drain(..written?)),
            read = reader.read(&mut input) => match read? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                length => session.receive(&input[..length], Utc::now()),
            },
            Some(job) = jobs.recv(), if session.is_logged_on() => job(session),
            () = tokio::time::sleep(until_tick) => session.tick(Utc::now()),
        }
    }
}
