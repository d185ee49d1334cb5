//! What a test may choose about its world.

use protocol::faults::Faults;

pub struct Setup {
    /// Of each service.
    pub replicas: usize,
    pub file: TenantFile,
    /// The venue's faults from the start, before the ledger has asked what it can do.
    pub faults: Faults,
    /// What the venue charges on each fill.
    pub fee_rate: &'static str,
    /// For every service and command.
    pub env: Vec<(&'static str, String)>,
    /// Each puts a proxy on that link of the ledger.
    pub database_proxy: bool,
    pub kafka_proxy: bool,
    pub venue_proxy: bool,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            replicas: 1,
            file: TenantFile::default(),
            faults: Faults { no_dedup: true, ..Faults::default() },
            fee_rate: "0",
            env: Vec::new(),
            database_proxy: false,
            kafka_proxy: false,
            venue_proxy: false,
        }
    }
}

/// The venue is `sandbox`. Both tenants, and both of their markets, have the same settings.
#[derive(Clone)]
pub struct TenantFile {
    pub answer_timeout: &'static str,
    pub escalate_after: &'static str,
    pub audit_interval: &'static str,
    pub commands_per_second: Option<u32>,
    pub enforce_funds: bool,
    pub max_unknown: u32,
    pub tick: &'static str,
    pub lot: &'static str,
    pub fee_allowance: &'static str,
    /// More lines under each `[tenants.NAME]`.
    pub tenant_lines: String,
    /// More tables at the end.
    pub appendix: String,
}

impl Default for TenantFile {
    fn default() -> Self {
        Self {
            // Any shorter, and a busy machine would put healthy orders in doubt. A dropped answer needs no timer.
            answer_timeout: "5s",
            escalate_after: "1s",
            audit_interval: "2s",
            commands_per_second: None,
            enforce_funds: true,
            max_unknown: 1000,
            tick: "0.01",
            lot: "0.00000001",
            fee_allowance: "0",
            tenant_lines: String::new(),
            appendix: String::new(),
        }
    }
}

impl TenantFile {
    pub fn text(&self, venue_url: &str) -> String {
        let Self { answer_timeout, escalate_after, audit_interval, enforce_funds, max_unknown, .. } = self;
        let Self { tick, lot, fee_allowance, tenant_lines, appendix, .. } = self;
        let mut text = format!(
            "[venues.sandbox]\nurl = '{venue_url}'\nanswer_timeout = '{answer_timeout}'\n\
             escalate_after = '{escalate_after}'\naudit_interval = '{audit_interval}'\n"
        );
        text.extend(self.commands_per_second.map(|rate| format!("commands_per_second = {rate}\n")));
        for tenant in ["acme", "globex"] {
            text += &format!(
                "[tenants.{tenant}]\nsandbox = true\nenforce_funds = {enforce_funds}\n\
                 max_unknown = {max_unknown}\n{tenant_lines}\n"
            );
            for market in ["BTC-USD", "ETH-USD"] {
                text += &format!(
                    "[tenants.{tenant}.markets.{market}]\nvenue = 'sandbox'\ntick = '{tick}'\nlot = '{lot}'\n\
                     fee_allowance = '{fee_allowance}'\n"
                );
            }
        }
        text + appendix
    }
}
