//! Durations as the tenant file spells them.

use super::values::Checked;
use chrono::TimeDelta;
use domain::Keep;

const DAY: i64 = 86_400_000;
const YEAR: i64 = DAY * 1461 / 4;

/// One of a venue's timers.
pub fn timer(text: &str) -> Checked<TimeDelta> {
    let time = milliseconds(text).ok_or("must be a duration with its unit, such as \"500ms\" or \"5s\"")?;
    let is_in_range = (10..=7 * DAY).contains(&time);
    Ok(is_in_range.then(|| TimeDelta::milliseconds(time)).ok_or("must be between 10ms and 7d")?)
}

pub fn retention(text: &str) -> Checked<Keep> {
    if text.eq_ignore_ascii_case("forever") {
        return Ok(Keep::Forever);
    }
    // Six months taken for six minutes would erase data that must be kept.
    if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit.eq_ignore_ascii_case("m")) {
        return Err("has the unit `m`, which is ambiguous; write `min` or `months`".into());
    }
    let time = milliseconds(text).ok_or("must be \"forever\" or a duration such as \"90d\" or \"7y\"")?;
    let is_in_range = (1000..=1000 * YEAR).contains(&time);
    Ok(is_in_range
        .then(|| Keep::For(TimeDelta::seconds(time / 1000)))
        .ok_or("must be between 1s and 1000y")?)
}

fn milliseconds(text: &str) -> Option<i64> {
    let time = humantime::parse_duration(&text.to_ascii_lowercase()).ok()?;
    Some(time.as_millis().try_into().unwrap_or(i64::MAX))
}

/// In the largest unit that loses nothing.
pub fn spell(time: TimeDelta) -> String {
    let time = time.num_milliseconds();
    let units = [(YEAR, "y"), (DAY, "d"), (3_600_000, "h"), (60_000, "min"), (1000, "s")];
    let (size, unit) = units.into_iter().find(|(size, _)| time % size == 0).unwrap_or((1, "ms"));
    format!("{}{unit}", time / size)
}

pub fn spell_retention(keep: Keep) -> String {
    match keep {
        Keep::For(time) => spell(time),
        Keep::Forever => "forever".into(),
    }
}
