//! The operator API's requests and replies.

mod effect;
mod erasure;
mod escalations;
mod incidents;
mod intents;
mod keys;
mod money;
mod people;
mod proposals;
mod search;
mod sessions;
mod status;
mod tenants;

pub use effect::*;
pub use erasure::*;
pub use escalations::*;
pub use incidents::*;
pub use intents::*;
pub use keys::*;
pub use money::*;
pub use people::*;
pub use proposals::*;
pub use search::*;
pub use sessions::*;
pub use status::*;
pub use tenants::*;

pub const MAX_BODY_BYTES: usize = 256 << 10;
/// Of a reason, a comment or evidence.
pub const MAX_NOTE_CHARS: usize = 16_000;

/// An operator's words, for the record of actions.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Why {
    /// `note` is another name for it.
    #[serde(alias = "note")]
    pub reason: String,
}
