//! What the settings change.

use crate::link::{Link, decimal, terms};
use domain::{Instruction, OrderTerms, OrderType, Ref, TimeInForce, Timestamp};
use intent_ledger_fix_orders::{IdForm, Schedule};

fn time(text: &str) -> Timestamp {
    format!("2027-{text}:00Z").parse().unwrap()
}

#[test]
fn each_order_type_has_its_tags() {
    type Change = fn(&mut OrderTerms);
    let cases: &[(Change, &str)] = &[
        (|_| {}, "38=3|40=2|44=12|59=1"),
        (
            |it| (it.order_type, it.price, it.time_in_force) = (OrderType::Market, None, TimeInForce::Ioc),
            "38=3|40=1|59=3",
        ),
        (|it| it.order_type = OrderType::Market, "38=3|40=2|44=12|59=3"),
        (|it| (it.order_type, it.stop_price) = (OrderType::Stop, it.price.take()), "38=3|40=3|99=12|59=1"),
        (
            |it| (it.order_type, it.stop_price) = (OrderType::Stop, Some(decimal("11"))),
            "38=3|40=4|44=12|99=11|59=1",
        ),
        (|it| it.quote_quantity = it.quantity.take(), "152=3|40=2|44=12|59=1"),
        (
            |it| (it.time_in_force, it.expires_at) = (TimeInForce::Gtd, Some(time("02-03T04:05"))),
            "59=6|126=20270203-04:05:00.000",
        ),
        (|it| (it.post_only, it.reduce_only) = (true, true), "59=1|18=6 E"),
    ];
    for (change, expected) in cases {
        let (mut link, mut order) = (Link::new(), terms());
        link.dialect.reduce_only.insert(18, "E".into());
        change(&mut order);
        let message = link.send(1, Instruction::Place(order)).unwrap();
        assert!(
            message.contains("|1=acme:demo|55=BTC-USD|54=1|") && message.ends_with(expected),
            "{message}"
        );
    }
}

#[test]
fn a_cl_ord_id_leads_back_to_its_ref_and_a_counter_rises() {
    let reference: Ref = "ffeeddccbbaa99887766554433221100".parse().unwrap();
    for (form, expected) in [
        (IdForm::Hex, "ffeeddccbbaa99887766554433221100"),
        (IdForm::Uuid, "ffeeddcc-bbaa-4988-b766-554433221100"),
        (IdForm::Short, "VVNDRJ5RLACOGTR6AL23"),
    ] {
        assert_eq!(form.of(reference), expected);
        assert!(form.refs_of(expected).unwrap().contains(&reference));
    }
    let (mut counter, now) = (0, time("01-01T00:00"));
    let ids = [(); 2].map(|()| IdForm::Counter.next(reference, &mut counter, now));
    assert_eq!(ids, ["1798761600000000", "1798761600000001"]);
}

#[test]
fn a_schedule_follows_its_time_zone() {
    let schedule = |start: &str, end: &str, days: &[&str]| Schedule {
        start: start.parse().unwrap(),
        end: end.parse().unwrap(),
        days: days.iter().map(|day| day.parse().unwrap()).collect(),
        time_zone: "America/New_York".parse().unwrap(),
    };
    let (daily, weekly) =
        (schedule("09:00", "17:00", &["Mon", "Fri"]), schedule("Sun 17:00", "Fri 17:00", &[]));
    // Summer time begins on Sunday 14 March.
    for (schedule, now, expected) in [
        (&daily, "03-12T15:00", Some(("03-12T14:00", "03-12T22:00"))),
        (&daily, "03-12T22:00", None),
        (&daily, "03-13T15:00", None),
        (&daily, "03-15T13:00", Some(("03-15T13:00", "03-15T21:00"))),
        (&weekly, "03-13T15:00", None),
        (&weekly, "03-17T03:00", Some(("03-14T21:00", "03-19T21:00"))),
        (&schedule("02:30", "02:30", &[]), "03-14T12:00", Some(("03-14T07:30", "03-15T06:30"))),
    ] {
        assert_eq!(schedule.period(time(now)), expected.map(|(start, end)| time(start)..time(end)), "{now}");
    }
}
