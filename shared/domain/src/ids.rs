//! Identities. A client's own ids stay in Postgres; all else sees a keyed hash of them (invariant 11).

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::{fmt, str::FromStr};
use utoipa::ToSchema;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("must be {0}")]
pub struct InvalidName(&'static str);

/// A client's name for an intent. It has no `Serialize`, `Deref` or `AsRef`, so a search for
/// `expose` finds every way out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct IntentId(Box<str>);

impl IntentId {
    /// For SQL parameters, the ref's HMAC and replies to the owning tenant.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for IntentId {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let visible = (1..=128).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic());
        if visible && !is_dot_segment(text) {
            Ok(Self(text.into()))
        } else {
            Err(InvalidName("1 to 128 visible ASCII characters, and not \".\" or \"..\""))
        }
    }
}

impl fmt::Debug for IntentId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("<intent id>")
    }
}

pub fn check_account(name: &str) -> Result<(), InvalidName> {
    if (1..=128).contains(&name.len()) && !name.contains(char::is_control) && !is_dot_segment(name) {
        Ok(())
    } else {
        Err(InvalidName("1 to 128 bytes with no control characters, and not \".\" or \"..\""))
    }
}

/// The rule for the name of a market or an asset, and for a venue's symbol.
pub fn check_market_name(name: &str) -> Result<(), InvalidName> {
    if is_short_text(name) && !is_dot_segment(name) {
        Ok(())
    } else {
        Err(InvalidName("1 to 64 characters with no control characters, and not \".\" or \"..\""))
    }
}

fn is_short_text(text: &str) -> bool {
    (1..=64).contains(&text.chars().take(65).count()) && !text.contains(char::is_control)
}

/// A client's label for a group of its orders. It is as private as an [`IntentId`].
#[derive(Clone, PartialEq, Eq)]
pub struct Tag(Box<str>);

impl Tag {
    /// For SQL parameters, and the payload.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for Tag {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let tag = is_short_text(text).then(|| Self(text.into()));
        tag.ok_or(InvalidName("1 to 64 characters with no control characters"))
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("<tag>")
    }
}

/// URL libraries collapse these in a path, even when percent-encoded.
fn is_dot_segment(name: &str) -> bool {
    matches!(name, "." | "..")
}

macro_rules! hex_id {
    ($(#[$doc:meta])* $name:ident, $bytes:literal, $form:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
        #[schema(value_type = String)]
        pub struct $name(pub [u8; $bytes]);

        impl FromStr for $name {
            type Err = InvalidName;

            fn from_str(text: &str) -> Result<Self, InvalidName> {
                let mut bytes = [0; $bytes];
                hex::decode_to_slice(text, &mut bytes).map_err(|_| InvalidName($form))?;
                Ok(Self(bytes))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let mut digits = [0; 2 * $bytes];
                hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
                f.pad(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Cow::<str>::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    };
}

hex_id! {
    /// An intent's public name, 32 hex digits: the start of HMAC-SHA-256(tenant's salt, intent id).
    Ref, 16, "32 hex digits"
}
hex_id! {
    /// An account's name in keys and on topics, 32 hex digits. It outlives erasure of the name.
    AccountKey, 16, "32 hex digits"
}
hex_id! {
    /// The SHA-256 of the canonical payload, 64 hex digits.
    PayloadHash, 32, "64 hex digits"
}

impl Ref {
    /// A ref that the ledger gave, as a venue returns it: in either letter case, perhaps with a UUID's hyphens.
    pub fn echoed(text: &str) -> Option<Self> {
        text.parse().or_else(|_| text.trim().replace('-', "").parse()).ok()
    }

    /// An order of a venue's own making can have any string for a ref. Its hash stands in, so that its money is
    /// booked. Stored refs depend on this: never change it.
    pub fn of_venues_own(name: &str) -> Self {
        name.parse().unwrap_or_else(|_| {
            let hash = PayloadHash::of(name);
            Self(std::array::from_fn(|index| hash.0[index]))
        })
    }
}

impl PayloadHash {
    pub fn of(canonical: &str) -> Self {
        Self(Sha256::digest(canonical).into())
    }
}

impl AccountKey {
    /// Picks the Kafka partition, which keeps one account's intents in order (invariant 9).
    pub fn lane(self) -> u32 {
        u32::from_be_bytes([self.0[0], self.0[1], self.0[2], self.0[3]])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct TenantId(pub i32);

/// Names an account. Its order is the order in which rows are locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AccountId {
    pub key: AccountKey,
    pub tenant: TenantId,
}

/// An intent's identity (invariant 1). Its order is the order in which rows are locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct IntentKey {
    #[serde(rename = "tenant_id")]
    pub tenant: TenantId,
    #[serde(rename = "ref")]
    pub reference: Ref,
}

/// A tenant's fixed secret, from which its refs and account keys follow.
#[derive(Clone)]
pub struct Salt {
    mac: Hmac<Sha256>,
    fingerprint: u64,
}

impl Salt {
    pub fn new(secret: &[u8]) -> Self {
        let hash = Sha256::digest(secret);
        Self {
            mac: Hmac::new_from_slice(secret).expect("HMAC takes a key of any length"),
            fingerprint: u64::from_be_bytes(std::array::from_fn(|index| hash[index])),
        }
    }

    /// Tells this salt from another.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn reference(&self, id: &IntentId) -> Ref {
        Ref(self.digest(&[id.expose().as_bytes()]))
    }

    // The prefixes below contain a space, which no intent id does, so no two kinds collide.
    pub fn account(&self, name: &str) -> AccountKey {
        AccountKey(self.digest(&[b"account ", name.as_bytes()]))
    }

    /// The ref of an id that belongs to one account.
    pub fn reference_in(&self, account: AccountKey, id: &IntentId) -> Ref {
        Ref(self.digest(&[b"intent of ", &account.0, id.expose().as_bytes()]))
    }

    /// What is stored in place of a transfer's id.
    pub fn transfer(&self, id: &str) -> [u8; 16] {
        self.digest(&[b"transfer ", id.as_bytes()])
    }

    /// What is stored in place of a funding's id.
    pub fn funding(&self, id: &str) -> [u8; 16] {
        self.digest(&[b"funding ", id.as_bytes()])
    }

    /// The ref of a cancel that the ledger issues by itself.
    pub fn issued_cancel(&self, order: Ref, seq: i64, at: crate::Timestamp) -> Ref {
        Ref(self.digest(&[b"cancel ", &order.0, &seq.to_be_bytes(), &at.timestamp_micros().to_be_bytes()]))
    }

    /// The ref of a `cancel_all` that the ledger issues by itself.
    pub fn issued_cancel_all(&self, seq: i64, at: crate::Timestamp) -> Ref {
        Ref(self.digest(&[b"cancel_all ", &seq.to_be_bytes(), &at.timestamp_micros().to_be_bytes()]))
    }

    fn digest(&self, parts: &[&[u8]]) -> [u8; 16] {
        let mac =
            parts.iter().fold(self.mac.clone(), |mac, part| mac.chain_update(part)).finalize().into_bytes();
        std::array::from_fn(|index| mac[index])
    }
}

impl fmt::Debug for Salt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("<salt>")
    }
}
