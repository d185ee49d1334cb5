//! What is evidence, and what is not.

use crate::link::{Link, amend, cancel, command, decimal, id, terms};
use domain::{Instruction, RecordStatus};
use intent_ledger_fix_orders::StatusReply;

impl Link {
    /// With request 1 sent as an order.
    pub fn with_order() -> Self {
        let mut link = Self::new();
        link.send(1, Instruction::Place(terms())).unwrap();
        link
    }

    pub fn with_live_order() -> Self {
        let mut link = Self::with_order();
        link.hear("11=#1|37=O1|17=ack|150=0|39=0|14=0");
        link
    }

    /// The status, and the code of any reason.
    pub fn verdict(&self, number: u8) -> String {
        let Some(record) = self.record(number) else { return "none".into() };
        record
            .reason
            .iter()
            .fold(record.status.to_string(), |status, reason| format!("{status} {}", reason.code))
    }
}

#[test]
fn only_some_answers_settle_an_order() {
    for (report, expected) in [
        ("11=#1|150=0|39=0|14=0", "live"),
        ("11=#1|150=A|39=A|14=0", "none"),
        ("11=#1|150=9|39=9|14=0", "none"),
        // The stock executor's acknowledgment.
        ("11=#1|17=1|150=2|39=0|32=0|31=0|14=0|151=0", "live"),
        ("11=#1|150=8|39=8|103=3", "rejected rejected"),
        ("11=#1|150=8|39=8|103=5", "none"),
        ("11=#1|150=8|39=8|103=6", "none"),
        ("11=#1|150=I|39=8|103=5|14=0", "none"),
        ("11=#1|20=3|150=8|39=8|14=0", "none"),
        ("11=#1|150=I|39=A|14=0", "none"),
        ("11=#1|150=I|39=0|14=0", "live"),
        ("11=#1|150=C|39=C|14=0", "canceled expired"),
        ("11=#1|150=0|39=0|14=0|55=ETH-USD", "none"),
        ("11=#1|150=0|39=0|14=0|54=2", "none"),
        ("35=3|45=1|372=D|373=5", "rejected rejected"),
        ("35=3|45=1|373=5", "rejected rejected"),
        ("35=3|45=1|372=D|373=99", "none"),
        ("35=3|45=1|372=D", "none"),
        ("35=3|45=1|372=4|373=5", "none"),
        ("35=3|45=2|372=D|373=5", "none"),
        ("35=j|379=#1|372=D|380=2", "rejected rejected"),
        ("35=j|45=1|372=D|380=4", "none"),
        ("35=j|45=1|372=D|380=0", "none"),
        ("35=j|379=#1|372=H|380=3", "none"),
    ] {
        let mut link = Link::with_order();
        link.hear(report);
        assert_eq!(link.verdict(1), expected, "{report}");
    }
}

#[test]
fn a_reject_under_the_number_of_a_gap_fill_is_no_verdict() {
    let mut link = Link::with_order();
    link.with(|book, context| book.note_gap_fill(1, 3, context));
    link.hear("35=3|45=1|373=5");
    assert_eq!(link.verdict(1), "none");
}

#[test]
fn a_live_order_follows_its_reports() {
    for (report, expected) in [
        ("11=#1|150=8|39=8|103=0", "rejected rejected"),
        ("11=#1|150=8|39=8|103=0|790=0-7", "live"),
        ("11=#1|150=8|39=0|103=0", "live"),
        ("41=#1|150=8|39=8|103=0", "live"),
        ("11=theirs|37=O1|17=x|55=BTC-USD|54=1|150=F|39=1|32=1|31=12|14=1", "partial"),
        ("11=#1|150=I|39=1|38=5|14=3|151=2", "partial"),
        ("11=#1|150=3|39=3|14=0", "live"),
        ("11=#1|150=6|39=6|14=0", "live"),
        ("37=O1|17=x|150=4|39=4|14=0", "canceled"),
        ("35=3|45=1|372=D|373=5", "live"),
        ("35=9|11=#2|41=#1|39=8|102=2", "live"),
        ("11=#1|17=x|150=F|39=6|32=1|31=12|14=1", "partial"),
        ("11=#1|17=x|150=F|39=6|32=3|31=12|14=3", "filled"),
    ] {
        let mut link = Link::with_live_order();
        link.hear(report);
        assert_eq!(link.verdict(1), expected, "{report}");
    }
}

#[test]
fn a_cancel_reject_settles_only_its_request() {
    for (reason, expected) in [
        (0, "rejected order_closed"),
        (1, "rejected unknown_target"),
        (3, "rejected unknown_target"),
        (2, "rejected rejected"),
        (6, "none"),
    ] {
        let mut link = Link::with_live_order();
        link.send(2, cancel(1, None)).unwrap();
        link.hear(&format!("35=9|11=#2|41=#1|39=8|102={reason}"));
        assert_eq!((link.verdict(2), link.verdict(1)), (expected.into(), "live".into()));
    }
}

#[test]
fn amends_chain_their_ids_and_a_fill_under_an_old_one_is_the_same_orders() {
    let mut link = Link::with_live_order();
    assert!(link.send(2, amend(1, 1, "11")).unwrap().contains(&format!("|41={}|", id(1))));
    link.hear("11=#2|41=#1|150=E|39=E|38=3|44=11|14=0");
    link.hear("11=#1|17=t|150=F|39=E|32=1|31=12|14=1");
    assert_eq!((link.verdict(2), link.verdict(1)), ("none".into(), "partial".into()));

    link.hear("11=#2|41=#1|17=r|150=5|39=1|38=3|44=11|14=1");

    let order = link.record(2).unwrap().target.unwrap();
    assert_eq!((link.verdict(2), order.version, order.price), ("applied".into(), 3, Some(decimal("11"))));
    assert_eq!(
        (link.send(3, amend(1, 2, "10")), link.verdict(3)),
        (None, "rejected version_mismatch".into())
    );
    assert!(link.send(4, cancel(1, Some(3))).unwrap().contains(&format!("|41={}|", id(2))));
    link.hear("11=#4|41=#2|17=c|150=4|39=4|14=1");
    assert_eq!((link.verdict(4), link.verdict(1)), ("applied".into(), "canceled".into()));
}

#[test]
fn a_lost_amend_is_applied_by_its_terms_or_moot_once_its_order_closes() {
    let lost = || {
        let mut link = Link::with_live_order();
        link.send(2, amend(1, 1, "11")).unwrap();
        link
    };
    let mut link = lost();
    link.hear("11=#2|150=I|39=0|38=3|44=12|14=0");
    assert_eq!(link.verdict(2), "none");
    link.hear("11=#2|150=I|39=0|38=3|44=11|14=0");
    assert_eq!(link.verdict(2), "applied");

    let mut link = lost();
    assert_eq!(link.hear("11=#2|150=I|39=8|103=5|14=0").status_replies, [StatusReply::NotFound(id(2))]);
    link.hear("11=#1|17=t|150=F|39=2|32=3|31=12|14=3");
    for (connection, expected) in [(1, "none"), (2, "rejected order_closed")] {
        link.connection = connection;
        link.with(|book, context| book.settle_if_moot(&id(2), context));
        assert_eq!(link.verdict(2), expected);
    }
}

#[test]
fn a_cl_ord_id_that_was_heard_is_not_sent_and_its_intent_gets_the_order() {
    let mut link = Link::new();
    let changes = link.hear("11=#1|37=O1|17=t|55=BTC-USD|54=1|38=3|44=12|150=F|39=1|32=1|31=12|14=1");
    assert!(changes.has_unknown_id && changes.records.is_empty() && changes.incidents.len() == 1);

    assert_eq!(link.send(1, Instruction::Place(terms())), None);

    let changes = link.book.take_changes();
    assert_eq!((changes.records[0].status, changes.incidents.len()), (RecordStatus::Partial, 1));
}

#[test]
fn an_amend_of_an_order_that_never_went_out_is_rejected_unsent() {
    let mut link = Link::new();
    assert_eq!(link.send(2, amend(1, 1, "11")), None);
    let changes = link.book.take_changes();
    assert_eq!(changes.records[0].reason.as_ref().unwrap().code, "unknown_target");
    assert!(changes.requests.contains(&id(2)));
}

#[test]
fn an_amend_that_overtook_its_order_keeps_its_one_verdict() {
    let mut link = Link::new();
    assert_eq!(link.send(2, amend(1, 1, "11")), None);
    let refusal = link.book.take_changes().records.remove(0);
    link.send(1, Instruction::Place(terms())).unwrap();
    link.hear("11=#1|37=O1|17=t|150=F|39=2|32=3|31=12|14=3");

    // As for a query about the amend.
    let (key, command) = command(2, amend(1, 1, "11"));
    link.with(|book, context| {
        book.presume_sent(key, &command, context);
        book.settle_if_moot(&id(2), context);
    });

    assert_eq!(link.record(2), Some(refusal));
    assert!(link.book.changes().records.is_empty());
}

#[test]
fn an_order_keeps_its_first_and_its_latest_messages() {
    let mut link = Link::with_order();
    for number in 1..=30 {
        link.hear(&format!("11=#1|150=A|39=A|17={number}|58=<a>\n{}", "é".repeat(2_000)));
    }
    let log = link.book.request(&id(1)).unwrap().messages.as_ref().unwrap();
    let (sent, heard): (Vec<_>, Vec<_>) = log.messages().partition(|message| !message.is_inbound);
    assert!(sent.len() == 1 && sent[0].text.starts_with("34=1|35=D|"), "{sent:?}");
    assert_eq!(heard.len(), 19);
    for (message, number) in heard.iter().zip((1..=3).chain(15..=30)) {
        assert!(message.text.contains(&format!("|17={number}|58=<a>")) && message.text.len() <= 2_000);
    }
}
