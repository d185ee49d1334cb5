//! The proxy for a FIX venue. It is the scratch ledger's acceptor, and passes messages to and from the gate's own
//! session with the venue. So a drill can kill the ledger, or lose a message for good, without ending that session.

use super::{Call, Item, Link};
use crate::scratch::VENUE;
use crate::venue::FixVenue;
use anyhow::Result;
use chrono::Utc;
use domain::Ref;
use fix::{Config, Event, Message, Numbers, Role, Session};
use fix_orders::tag;
use protocol::venue::{Answer, Outcome};
use rig::FixJob;
use std::collections::HashMap;
use std::sync::Arc;
use store::Store;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

struct Relay {
    link: Arc<Link>,
    venue: Arc<FixVenue>,
    store: Store,
    /// The ledger's requests by their ClOrdIDs, each with the number of its last message about it.
    requests: HashMap<String, (Ref, u64)>,
    /// They wait while the ledger is away.
    to_ledger: mpsc::UnboundedSender<FixJob>,
    stalled: Vec<Message>,
}

pub(super) async fn serve(
    listener: TcpListener,
    link: Arc<Link>,
    venue: Arc<FixVenue>,
    store: Store,
) -> Result<()> {
    let ((to_ledger, mut jobs), (from_ledger, mut requests)) =
        (mpsc::unbounded_channel(), mpsc::unbounded_channel());
    let (mut reports, mut faults) = (venue.tap(), link.faults.subscribe());
    let config = Config::new(
        Role::Acceptor,
        venue.dialect.version,
        &venue.dialect.target_comp_id,
        &venue.dialect.sender_comp_id,
    );
    let accept = async {
        let mut numbers = Numbers::default();
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            let mut session = Session::new(config.clone(), numbers, Utc::now());
            let pass_on = |event, _: &mut _| {
                if let Event::Message(message) = event {
                    from_ledger.send(message).ok();
                }
            };
            // A drill may have killed the ledger.
            rig::run_fix_session(&mut session, stream, &mut jobs, pass_on).await.ok();
            numbers = session.numbers();
        }
    };
    let mut relay = Relay { link, venue, store, requests: HashMap::new(), to_ledger, stalled: Vec::new() };
    let pass_on = async {
        loop {
            tokio::select! {
                Some(request) = requests.recv() => relay.pass_request(&request).await?,
                Some((report, id)) = reports.recv() => relay.pass_report(&report, id),
                _ = faults.changed() => relay.flush(),
            }
        }
    };
    tokio::select! {
        failed = accept => failed,
        failed = pass_on => failed,
    }
}

impl Relay {
    async fn pass_request(&mut self, message: &Message) -> Result<()> {
        self.link.traffic().requests.push(message.to_text());
        let Some(id) = message.get(tag::CL_ORD_ID) else { return Ok(()) };
        let Some(command) = self.store.fix_command(VENUE, id).await? else { return Ok(()) };
        self.requests.insert(id.into(), (command.reference, message.seq_num().unwrap_or_default()));
        let (faults, body) = (*self.link.faults.borrow(), copy(message, |_| None));
        let (call, is_lost) = if message.msg_type() == "H" {
            (Call::Query, faults.lose_queries)
        } else {
            (Call::Command, faults.hold_commands)
        };
        let mut traffic = self.link.traffic();
        traffic.items.push(Item { call, reference: command.reference, was_delivered: false, answer: None });
        if call == Call::Command {
            self.link.venue.remember(std::slice::from_ref(&command));
            traffic.fix_messages.insert(command.reference, body.clone());
            traffic.commands.push(command.clone());
            traffic.items.last_mut().into_iter().for_each(|item| item.was_delivered = !is_lost);
        }
        drop(traffic);
        if !is_lost {
            self.venue.relay(body, (call == Call::Command).then_some(&command));
        }
        Ok(())
    }

    /// Only what is about the scratch ledger's own requests.
    fn pass_report(&mut self, message: &Message, id: Option<String>) {
        let Some(&(reference, seq_num)) = id.and_then(|id| self.requests.get(&id)) else { return };
        let is_status =
            message.get(tag::EXEC_TYPE) == Some("I") || message.get(tag::EXEC_TRANS_TYPE) == Some("3");
        let (call, outcome) = match (is_status, message.get(tag::ORD_STATUS)) {
            (true, Some("8")) => (Call::Query, Outcome::NotFound),
            (true, _) => (Call::Query, Outcome::Found),
            (false, _) => (Call::Command, Outcome::Accepted),
        };
        let (tenant, record) =
            (self.link.venue.order.tenant.clone(), self.venue.versions(reference).last().cloned());
        let is_it = |item: &&mut Item| (item.call, item.reference) == (call, reference);
        if let Some(item) = self.link.traffic().items.iter_mut().rfind(is_it) {
            // A query counts as delivered only with its answer, as over HTTP.
            (item.was_delivered, item.answer) = (true, Some(Answer { tenant, reference, outcome, record }));
        }

        let faults = *self.link.faults.borrow();
        if is_status || !faults.lose_answers {
            self.stalled.push(copy(message, |tag| match tag {
                tag::REF_SEQ_NUM => Some(seq_num.to_string()),
                tag::ORD_STATUS if is_status && faults.misstate_snapshot => Some("8".into()),
                _ => None,
            }));
            self.flush();
        }
    }

    fn flush(&mut self) {
        if !self.link.faults.borrow().stall_answers {
            for message in self.stalled.drain(..) {
                self.to_ledger.send(Box::new(|session| _ = session.send(message, Utc::now()))).ok();
            }
        }
    }
}

/// The body of a message, with the values that `replace` gives.
fn copy(message: &Message, replace: impl Fn(u32) -> Option<String>) -> Message {
    const ENCODED_TEXT: [u32; 2] = [354, 355];
    let body = message
        .fields()
        .filter(|(tag, _)| !tag::is_header(*tag) && *tag != tag::CHECK_SUM && !ENCODED_TEXT.contains(tag));
    body.fold(Message::new(message.msg_type()), |copy, (tag, value)| {
        copy.with(tag, replace(tag).unwrap_or_else(|| String::from_utf8_lossy(value).into()))
    })
}
