//! Numbers, durations and actions, as the pages write them.

use domain::Decimal;
use protocol::operator::Verb;
use std::fmt::Display;

/// A count or an amount, with its thousands set apart.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let first = usize::from(text.starts_with('-'));
    let mut at = text.find(['.', ' ']).unwrap_or(text.len());
    while at > first + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

/// A change, with its sign.
pub fn signed(amount: &Decimal) -> String {
    format!("{}{}", if amount.is_positive() { "+" } else { "" }, grouped(amount))
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// In its two largest units.
pub fn duration(seconds: i64) -> String {
    let both = |large, unit, small, part| match small {
        0 => format!("{large} {unit}"),
        _ => format!("{large} {unit} {small} {part}"),
    };
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds} s"),
        60..3_600 => both(seconds / 60, "min", seconds % 60, "s"),
        3_600..86_400 => both(seconds / 3_600, "h", seconds / 60 % 60, "min"),
        _ => both(seconds / 86_400, "d", seconds / 3_600 % 24, "h"),
    }
}

pub fn past(verb: Verb) -> &'static str {
    match verb {
        Verb::CreateOperator => "added",
        Verb::ChangeOperator => "changed",
        Verb::IssueToken => "issued",
        Verb::RevokeToken => "revoked",
        Verb::Fund => "funded",
        Verb::Requery => "asked the venue",
        Verb::Assign => "assigned it",
        Verb::Comment => "commented",
        Verb::Propose => "made",
        Verb::Approve => "approved",
        Verb::Decline => "declined",
        Verb::Resolve => "resolved",
        Verb::Halt => "halted",
        Verb::Resume => "resumed",
        Verb::SetNumbers => "changed the FIX numbers",
        Verb::Cancel => "canceled",
        Verb::Transfer => "transferred",
        Verb::ChangeVenue | Verb::ChangeTenant => "set up",
        Verb::RetireVenue => "retired",
        Verb::CreateKey => "made",
        Verb::RevokeKey => "revoked",
        Verb::WithdrawRisk => "withdrew the accepted risk in",
        Verb::Recover => "declared history lost",
        Verb::Erase => "erased",
        Verb::RecordGate => "recorded the gate for",
        Verb::AcceptRisk => "accepted the risk in",
    }
}
