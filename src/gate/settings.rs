//! The settings that `gate` and `venue check` share: how to reach a test venue, and what to order there.

use anyhow::{Result, ensure};
use domain::Decimal;
use fix_orders::Dialect;
use gate::{TestOrder, TestVenue};
use protocol::gate::CONTROLS;
use setup::values;

#[derive(clap::Args)]
pub struct TestSettings {
    /// The test address's bearer token or FIX password. No ledger may use it, since the drills void its generation
    #[arg(long, env = "INTENT_LEDGER_TEST_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    test_token: Option<String>,
    /// The account that places the test orders
    #[arg(long, default_value = "demo", value_parser = account)]
    account: String,
    /// Their limit: a bid that the venue takes and nobody hits [default: about 1]
    #[arg(long, value_parser = values::positive)]
    price: Option<Decimal>,
    /// Their quantity [default: about 0.001]
    #[arg(long, value_parser = values::positive)]
    quantity: Option<Decimal>,
    /// Also test fills and fees, by buying twice that quantity at this limit. If that rests, a second account sells
    #[arg(long, value_parser = values::positive, value_name = "PRICE")]
    fill_price: Option<Decimal>,
    /// For a FIX address, the inside of its `fix` table. These keys replace those of the tenant file's
    #[arg(long, value_name = "KEYS")]
    fix: Option<String>,
}

impl TestSettings {
    pub fn token(&self) -> Option<&str> {
        self.test_token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    pub fn dialect(&self, url: &str, stored: Option<&Dialect>) -> Result<Option<Dialect>> {
        setup::fix::for_address("--fix", url, self.fix.as_deref(), stored)
    }

    pub fn venue(
        &self,
        url: &str,
        dialect: Option<Dialect>,
        tenant: &str,
        instrument: &str,
        tick: &Decimal,
        lot: &Decimal,
    ) -> Result<TestVenue> {
        let amount = |flag, given: &Option<Decimal>, step, least: &str| {
            let amount = given.clone().unwrap_or(TestOrder::round_amount(step, &least.parse()?));
            ensure!(amount.is_multiple_of(step), "{flag} must be a multiple of {step}");
            Ok(amount)
        };
        let order = TestOrder {
            tenant: tenant.into(),
            account: self.account.clone(),
            instrument: instrument.into(),
            price: amount("--price", &self.price, tick, "1")?,
            quantity: amount("--quantity", &self.quantity, lot, "0.001")?,
            tick: tick.clone(),
            fill_price: self.fill_price.clone(),
        };
        TestVenue::new(url, self.token(), dialect, order)
    }
}

fn account(name: &str) -> Result<String, domain::InvalidName> {
    domain::check_account(name).map(|()| name.into())
}

/// Not a parser for clap, whose error would quote the URL, and a password in it.
pub fn url(flag: &str, text: &str) -> Result<String> {
    let advice =
        |complaint: String| complaint.replace("`token_env` or `token_file`", "INTENT_LEDGER_TEST_TOKEN");
    values::url(text.trim()).map_err(|complaint| anyhow::anyhow!("{flag} {}", advice(complaint)))
}

pub fn tenant_name(text: &str) -> values::Checked<String> {
    values::name(&text.to_ascii_lowercase())
}

pub fn control(text: &str) -> Result<u8, &'static str> {
    let number =
        text.trim().parse().ok().filter(|number| (1..=CONTROLS.len()).contains(&usize::from(*number)));
    number.ok_or("must be a control's number, from 1 to 13")
}
