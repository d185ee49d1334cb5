//! Arbitrary commands and reports, for the property test and for `scripts/fuzz-fix fold`.

use crate::link::{Link, amend, cancel, id, terms};
use domain::{Instruction, Kind, Record, Ref};
use intent_ledger_fix_orders::Request;
use std::collections::{HashMap, HashSet};

const IDS: &[&str] = &["#0", "#1", "#2", "#3", "#4", "other"];
const AMOUNTS: &[&str] =
    &["0", "1", "2", "3", "0.5", "11", "12", "-1", "x", "999999999999999999999999.000000000000000000000001"];
const EXEC_IDS: &[&str] = &["a", "b", "c", "d", "e"];
const CODES: &[&str] = &["0", "1", "2", "3", "5", "6"];
const FIELDS: &[(u32, &[&str])] = &[
    (35, &["8", "8", "8", "8", "8", "8", "8", "9", "3", "j"]),
    (11, IDS),
    (150, &["0", "F", "F", "F", "2", "4", "5", "8", "A", "D", "G", "H", "I", "C", "3"]),
    (39, &["0", "1", "1", "2", "4", "8", "A", "E", "C", "3"]),
    (17, EXEC_IDS),
    (32, AMOUNTS),
    (31, AMOUNTS),
    (14, AMOUNTS),
    (19, EXEC_IDS),
];
const RARE_FIELDS: &[(u32, &[&str])] = &[
    (41, IDS),
    (379, IDS),
    (37, IDS),
    (45, CODES),
    (20, CODES),
    (102, CODES),
    (103, CODES),
    (373, CODES),
    (380, CODES),
    (372, &["D", "F", "G", "H", "4"]),
    (55, &["BTC-USD", "X"]),
    (54, &["1", "2"]),
    (6, AMOUNTS),
    (38, AMOUNTS),
    (44, AMOUNTS),
    (151, AMOUNTS),
    (12, AMOUNTS),
    (13, CODES),
    (137, AMOUNTS),
    (891, CODES),
    (60, &["20270101-00:00:00", "00000101-00:00:00"]),
];

pub fn play(choices: &[u8]) {
    let (mut link, mut choices) = (Link::new(), choices.iter().map(|choice| usize::from(*choice)));
    let (mut sent, mut latest) = (HashSet::new(), HashMap::<Ref, Record>::new());
    while let Some(step) = choices.next() {
        let mut pick = |count: usize| choices.next().unwrap_or_default() % count;
        let (number, target, version) = (pick(5) as u8, pick(2) as u8, pick(3) as u64);
        let mut is_reversal = false;
        let instruction = match step % 12 {
            0 | 1 => Some(Instruction::Place(terms())),
            2 => Some(cancel(target, Some(version).filter(|version| *version > 0))),
            3 => Some(amend(target, version, "11")),
            _ => None,
        };
        let records = if let Some(instruction) = instruction {
            let is_sent = link.send(number, instruction).is_some();
            assert!(!is_sent || sent.insert(number), "a ClOrdID was sent twice");
            link.book.take_changes().records
        } else {
            let rare = Vec::from_iter((0..pick(6)).map(|_| &RARE_FIELDS[pick(RARE_FIELDS.len())]));
            let fields = FIELDS
                .iter()
                .chain(rare)
                .map(|(tag, values)| format!("{tag}={}", values[pick(values.len())]));
            let report = Vec::from_iter(fields).join("|");
            is_reversal = ["|150=G", "|150=H", "|20=1", "|20=2"].iter().any(|field| report.contains(field));
            let records = link.hear(&report).records;
            let repeat = link.hear(&report).records;
            assert!(repeat.is_empty(), "a repeat of {report} made {repeat:?}");
            records
        };
        for record in records {
            record.check().unwrap();
            if let Some(earlier) = latest.insert(record.reference, record.clone()) {
                assert_eq!((record.kind, record.version), (Kind::Place, earlier.version + 1));
                assert!(is_reversal || record.filled_quantity >= earlier.filled_quantity);
            }
        }
        if let Some(request) = link.book.request(&id(number)) {
            let stored = serde_json::to_string(request).unwrap();
            assert_eq!(
                serde_json::to_string(&serde_json::from_str::<Request>(&stored).unwrap()).unwrap(),
                stored
            );
        }
    }
}
