use chrono::TimeDelta;
use intent_ledger_fix::{Event, Message, ParseError, Role, Version, parse_timestamp, tag, timestamp};

use crate::peer::{config, frame};

fn parse(body: impl AsRef<[u8]>) -> Result<Message, ParseError> {
    Message::parse(&frame(Version::Fix44, body))
}

#[test]
fn a_version_reads_as_it_is_written() {
    assert_eq!(Version::ALL.map(|version| version.to_string()), ["4.2", "4.4", "5.0SP2"]);
    assert_eq!(["4.2", "4.4", "5.0SP2"].map(str::parse), Version::ALL.map(Ok));
    assert!("4.3".parse::<Version>().is_err());
}

#[test]
fn repeated_fields_keep_their_order() {
    let message = parse("35=8|34=007|136=2|137=1.5|138=USD|137=2|138=BTC|").unwrap();
    let fees: Vec<_> = message.fields().filter(|field| field.0 == 137).map(|field| field.1).collect();
    assert_eq!(fees, [&b"1.5"[..], b"2"]);
    assert_eq!((message.msg_type(), message.seq_num(), message.get(138)), ("8", Some(7), Some("USD")));
}

#[test]
fn a_data_field_may_hold_any_byte() {
    let message = parse(b"35=8|354=7|355=\xff|11=x\0|58=after|").unwrap();
    assert!(message.fields().any(|field| field == (355, b"\xff\x0111=x\0")));
    assert_eq!([355, 11, 58].map(|tag| message.get(tag)), [None, None, Some("after")]);
    assert!(message.to_text().contains("|355=��11=x�|58=after|"));
}

#[test]
fn only_one_whole_sound_frame_parses() {
    let whole = frame(Version::Fix44, "35=0|");
    for length in 0..whole.len() {
        assert_eq!(Message::parse(&whole[..length]), Err(ParseError::Frame));
    }
    assert_eq!(Message::parse(&whole.repeat(2)), Err(ParseError::Frame));
    assert_eq!(parse("34=1|35=0|"), Err(ParseError::Frame));
    for body in
        ["35=8|x=1|", "35=8|0=1|", "35=8|4294967296=1|", "35=8||", "35=8|95=2|96=a|", "35=8|95=8|96=a|"]
    {
        assert_eq!(parse(body), Err(ParseError::Field), "{body}");
    }
}

#[test]
fn credentials_are_never_shown() {
    let secrets = [554, 925, 96, 1402, 1404, 91];
    let logon = secrets.iter().fold(Message::new("A"), |logon, &tag| logon.with(tag, "hunter2"));
    let logon = logon.with(tag::USERNAME, "a|b");
    assert!(logon.to_text().starts_with("35=A|554=***|925=***|95=7|96=***|"));
    assert!(logon.to_text().ends_with("|553=a¦b"));

    let mut config = config(Role::Initiator);
    config.logon_fields.push((tag::PASSWORD, "hunter2".into()));
    let unreadable = Event::Unreadable { text: "58=hunter2".into(), why: String::new() };
    let shown = format!("{} {logon:?} {config:?} {unreadable:?}", logon.to_text());
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_timestamp_has_from_seconds_to_nanoseconds() {
    let second = parse_timestamp("20240229-23:59:59").unwrap();
    assert_eq!(second.timestamp(), 1_709_251_199);
    for (fraction, nanos) in
        [(".5", 500_000_000), (".012", 12_000_000), (".000000007", 7), (".000000007999", 7)]
    {
        let parsed = parse_timestamp(&format!("20240229-23:59:59{fraction}"));
        assert_eq!(parsed, Some(second + TimeDelta::nanoseconds(nanos)));
    }
    assert_eq!(timestamp(second + TimeDelta::microseconds(7_999)).to_string(), "20240229-23:59:59.007");
    assert_eq!(parse_timestamp("20240229-23:59:60"), parse_timestamp("20240301-00:00:00"));
}

#[test]
fn a_malformed_timestamp_is_refused() {
    let times =
        ["24:00:00", "00:00:61", "00:00:00.", "00:00:00Z", "00:00:+1", "00:00:0é", "00:00:00.0000000000000"];
    let others = ["", "20240229", "20230229-00:00:00", "20240229T00:00:00"].map(String::from);
    for text in times.map(|time| format!("20240229-{time}")).into_iter().chain(others) {
        assert_eq!(parse_timestamp(&text), None, "{text}");
    }
}
