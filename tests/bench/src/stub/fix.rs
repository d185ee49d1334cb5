//! The stub venue over FIX 4.4: every order rests.

use super::Venue;
use anyhow::Result;
use chrono::Utc;
use fix::{Config, Event, Message, Numbers, Role, Session, Version};
use fix_orders::tag;
use std::sync::Arc;
use tokio::net::TcpListener;

pub const SETTINGS: &str = r#"fix = { version = "4.4", sender_comp_id = "LEDGER", target_comp_id = "STUB" }"#;

pub(super) async fn serve(venue: Arc<Venue>, listener: std::net::TcpListener) -> Result<()> {
    let (listener, mut numbers) = (TcpListener::from_std(listener)?, Numbers::default());
    let (_no_jobs, mut jobs) = tokio::sync::mpsc::unbounded_channel();
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let mut session =
            Session::new(Config::new(Role::Acceptor, Version::Fix44, "STUB", "LEDGER"), numbers, Utc::now());
        let answer = |event, session: &mut Session| {
            if let Event::Message(request) = event {
                session.send(report(&venue, &request), Utc::now());
            }
        };
        rig::run_fix_session(&mut session, stream, &mut jobs, answer).await.ok();
        numbers = session.numbers();
    }
}

fn report(venue: &Venue, request: &Message) -> Message {
    let (id, is_order) = (request.get(tag::CL_ORD_ID).unwrap_or_default(), request.msg_type() == "D");
    if let Some(reference) = id.parse().ok().filter(|_| is_order) {
        let arrivals = &mut venue.book().arrivals;
        *arrivals = arrivals.and(reference);
    }
    let mut report =
        Message::new("8").with(tag::ORDER_ID, id).with(tag::EXEC_ID, request.seq_num().unwrap_or_default());
    for tag in
        [tag::CL_ORD_ID, tag::ACCOUNT, tag::SYMBOL, tag::SIDE, tag::ORDER_QTY, tag::PRICE, tag::TRANSACT_TIME]
    {
        request.get(tag).iter().for_each(|value| report.push(tag, value));
    }
    report.push(tag::EXEC_TYPE, if is_order { "0" } else { "I" });
    request.get(tag::ORDER_QTY).iter().for_each(|quantity| report.push(tag::LEAVES_QTY, quantity));
    report.with(tag::ORD_STATUS, 0).with(tag::CUM_QTY, 0).with(tag::AVG_PX, 0)
}
