//! What is particular to one venue: the `fix` table of the tenant file. `docs/fix.md` explains each setting.

use crate::{IdForm, Schedule};
use domain::Features;
use fix::{Config, Role, Version};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;
use std::time::Duration;

const STATUS_REQUESTS_PER_SECOND: u32 = 50;

pub type Tags = BTreeMap<u32, String>;

/// It holds no secret. The password is the venue's token.
#[serde_as]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dialect {
    #[serde_as(as = "DisplayFromStr")]
    pub version: Version,
    pub sender_comp_id: String,
    pub target_comp_id: String,
    pub username: Option<String>,
    pub heartbeat_seconds: u32,
    pub reset: Reset,
    pub schedule: Option<Schedule>,
    pub cl_ord_id: IdForm,
    pub account: AccountTemplate,
    pub features: Features,
    /// What marks an order as post-only, and as reduce-only.
    pub post_only: Tags,
    pub reduce_only: Tags,
    pub fees: Fees,
    /// The values of BusinessRejectReason after which the venue has certainly not acted.
    pub final_business_rejects: BTreeSet<u32>,
    /// Zero for a venue that must not be asked. `None` leaves it to the venue's `commands_per_second`.
    pub status_requests_per_second: Option<u32>,
    pub logon_tags: Tags,
    pub header_tags: Tags,
    /// On orders and amends.
    pub order_tags: Tags,
    /// On every message that has a Symbol.
    pub symbol_tags: Tags,
    /// A PEM file with the certificate that the ledger shows, and one with its key.
    pub certificate_file: Option<String>,
    pub key_file: Option<String>,
}

/// When the sequence numbers return to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Reset {
    Never,
    /// At the start of each period of the schedule, on both sides and without a message.
    Schedule,
    Logon,
}

/// What the fees in a report of a trade stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Fees {
    PerTrade,
    Cumulative,
}

impl Dialect {
    /// With defaults that suit a stock QuickFIX acceptor.
    pub fn new(version: Version, sender_comp_id: &str, target_comp_id: &str) -> Self {
        Self {
            version,
            sender_comp_id: sender_comp_id.into(),
            target_comp_id: target_comp_id.into(),
            username: None,
            heartbeat_seconds: 30,
            reset: Reset::Never,
            schedule: None,
            cl_ord_id: IdForm::Hex,
            // An account's name is unique only within its tenant, and a tenant must not reach another's account.
            account: AccountTemplate("{tenant}:{account}".into()),
            features: Features::new(),
            post_only: [(crate::tag::EXEC_INST, "6".into())].into(),
            reduce_only: Tags::new(),
            fees: Fees::PerTrade,
            final_business_rejects: [2, 3, 5, 6].into(),
            status_requests_per_second: None,
            logon_tags: Tags::new(),
            header_tags: Tags::new(),
            order_tags: Tags::new(),
            symbol_tags: Tags::new(),
            certificate_file: None,
            key_file: None,
        }
    }

    /// Sequence numbers belong to this, and start again when it changes.
    pub fn session_id(&self) -> String {
        format!("{} {} to {}", self.version, self.sender_comp_id, self.target_comp_id)
    }

    pub fn status_rate(&self, commands_per_second: Option<u32>) -> u32 {
        let usual = commands_per_second.map_or(STATUS_REQUESTS_PER_SECOND, |rate| rate.div_ceil(10));
        self.status_requests_per_second.unwrap_or(usual.min(STATUS_REQUESTS_PER_SECOND))
    }

    pub fn client_certificate(&self) -> Option<(&str, &str)> {
        self.certificate_file.as_deref().zip(self.key_file.as_deref())
    }

    pub fn session_config(&self, password: Option<&str>) -> Config {
        let credentials = [(fix::tag::USERNAME, self.username.as_deref()), (fix::tag::PASSWORD, password)];
        let credentials = credentials.into_iter().filter_map(|(tag, value)| Some((tag, value?.to_owned())));
        let mut config =
            Config::new(Role::Initiator, self.version, &self.sender_comp_id, &self.target_comp_id);
        config.heartbeat = Duration::from_secs(self.heartbeat_seconds.into());
        config.reset_on_logon = self.reset == Reset::Logon;
        config.logon_fields = credentials.chain(self.logon_tags.clone()).collect();
        config.header_fields = self.header_tags.clone().into_iter().collect();
        config
    }
}

/// The value of the Account tag, in which `{tenant}` and `{account}` stand for those names. Empty leaves the tag out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccountTemplate(String);

impl FromStr for AccountTemplate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rest = text.replace("{tenant}", "").replacen("{account}", "", 1);
        let is_valid =
            text.len() <= 200 && !rest.contains(|c: char| c.is_control() || matches!(c, '{' | '}'));
        is_valid
            .then(|| Self(text.into()))
            .ok_or("must be one line, whose only placeholders are {tenant} and one {account}")
    }
}

impl AccountTemplate {
    pub(crate) fn fill(&self, tenant: &str, account: &str) -> String {
        self.0.replace("{tenant}", tenant).replace("{account}", account)
    }

    /// The account of `tenant` that the venue calls `stated`, if the template tells accounts apart.
    pub(crate) fn account_in<'a>(&self, tenant: &str, stated: &'a str) -> Option<&'a str> {
        let template = self.0.replace("{tenant}", tenant);
        let (prefix, suffix) = template.split_once("{account}")?;
        stated.strip_prefix(prefix)?.strip_suffix(suffix).filter(|name| domain::check_account(name).is_ok())
    }
}
