//! The forms of a ClOrdID. All but the counter follow from the intent's ref, so the same intent has the same ClOrdID
//! even after the database has lost it.

use domain::{Ref, Timestamp};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum IdForm {
    /// The ref: 32 hex digits.
    Hex,
    /// The ref as a version 4 UUID: 36 characters.
    Uuid,
    /// The ref's first 100 bits: 20 digits and capital letters.
    Short,
    /// A number that rises, and is never behind the clock's microseconds: 16 digits.
    Counter,
}

const SHORT_DIGITS: u32 = 20;
const SHORT_RADIX: u32 = 32;
const BITS_LEFT_OUT_OF_SHORT: u32 = 128 - 5 * SHORT_DIGITS;
const UUID_FIXED_BITS: u128 = 0xf << 76 | 0b11 << 62;
const UUID_VERSION_AND_VARIANT: u128 = 4 << 76 | 0b10 << 62;

impl IdForm {
    /// The ClOrdID of a new request. `counter` is the last number that was used.
    pub fn next(self, reference: Ref, counter: &mut i64, now: Timestamp) -> String {
        if self != Self::Counter {
            return self.of(reference);
        }
        *counter = now.timestamp_micros().max(*counter + 1);
        counter.to_string()
    }

    /// A counter does not follow from a ref, so the ref itself stands in for it.
    pub fn of(self, reference: Ref) -> String {
        let bits = u128::from_be_bytes(reference.0);
        match self {
            Self::Hex | Self::Counter => reference.to_string(),
            Self::Uuid => {
                let hex = format!("{:032x}", bits & !UUID_FIXED_BITS | UUID_VERSION_AND_VARIANT);
                [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
            }
            Self::Short => (1..=SHORT_DIGITS)
                .filter_map(|place| {
                    char::from_digit((bits >> (128 - 5 * place)) as u32 % SHORT_RADIX, SHORT_RADIX)
                })
                .map(|digit| digit.to_ascii_uppercase())
                .collect(),
        }
    }

    /// A narrow range that holds every ref whose ClOrdID is `id`.
    pub fn refs_of(self, id: &str) -> Option<RangeInclusive<Ref>> {
        let (bits, unknown) = match self {
            Self::Hex => (u128::from_be_bytes(id.parse::<Ref>().ok()?.0), 0),
            Self::Uuid => (u128::from_be_bytes(Ref::echoed(id)?.0), u128::MAX >> 48),
            Self::Short => (
                u128::from_str_radix(id, SHORT_RADIX).ok()? << BITS_LEFT_OUT_OF_SHORT,
                (1 << BITS_LEFT_OUT_OF_SHORT) - 1,
            ),
            Self::Counter => return None,
        };
        Some(Ref((bits & !unknown).to_be_bytes())..=Ref((bits | unknown).to_be_bytes()))
    }
}
