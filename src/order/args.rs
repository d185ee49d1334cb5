//! The command line of `intent-ledger order`.

use client::{
    Decimal, Filter, Kind, OrderTerms, OrderType, Ref, Request, Side, State, TimeInForce, Timestamp,
};
use domain::time_or_date;
use std::fmt::Display;
use std::time::Duration;
use strum::VariantArray;

const EXIT_CODES: &str = "\
Exit codes:
  0  the venue confirmed the intent, or a read succeeded
  1  the command failed and recorded nothing
  2  bad usage
  3  the intent is rejected for good
  4  no verdict yet: repeat under the same id, never under a new one";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Args {
    #[command(flatten)]
    pub connection: Connection,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub action: Action,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Connection {
    /// An intake's URL, or several separated by commas [default: the running `dev`]
    #[arg(long, global = true, env = "INTENT_LEDGER_URL", hide_env_values = true, value_delimiter = ',')]
    pub url: Vec<String>,
    /// The tenant's API key
    #[arg(long, global = true, env = "INTENT_LEDGER_API_KEY", hide_env_values = true)]
    pub api_key: Option<String>,
    /// The sandbox tenant whose key to use
    #[arg(long, global = true, default_value = "acme", conflicts_with_all = ["url", "api_key"])]
    pub tenant: String,
    /// The account [default: `demo` in the sandbox; every account for listings and `watch`]
    #[arg(long, global = true, env = "INTENT_LEDGER_ACCOUNT")]
    pub account: Option<String>,
    /// How long to keep trying when the ledger does not answer
    #[arg(long, global = true, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub timeout: Duration,
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Place an order, for example: place buy 0.5 BTC-USD --price 64000.10
    Place {
        #[command(flatten)]
        order: Order,
        #[command(flatten)]
        submit: Submit,
    },
    /// Show an intent
    Get {
        #[command(flatten)]
        target: Target,
        /// How long to wait for a verdict
        #[arg(long, conflicts_with = "reference", value_name = "SECONDS", default_value = "0", value_parser = seconds)]
        wait: Duration,
    },
    /// Cancel an order
    Cancel {
        #[command(flatten)]
        target: Target,
        /// Only if the order is still at this version
        #[arg(long, value_name = "VERSION")]
        expected_version: Option<u64>,
        #[command(flatten)]
        submit: Submit,
    },
    /// Change an order's price or quantity
    Amend {
        #[command(flatten)]
        amend: Amendment,
        #[command(flatten)]
        submit: Submit,
    },
    /// Cancel every order of the account
    CancelAll {
        /// Only in this market
        instrument: Option<String>,
        /// Only the orders with this tag
        #[arg(long)]
        tag: Option<String>,
        #[command(flatten)]
        submit: Submit,
    },
    /// Have every order of the account canceled unless this command is repeated in time
    CancelAllAfter {
        /// 0 disarms it
        seconds: u64,
        /// Only the orders with this tag
        #[arg(long)]
        tag: Option<String>,
    },
    /// Stop an intent for good, unless it has already gone out
    Abandon { id: String },
    /// Show an intent's steps with the evidence for each, and an order's amends, cancels and fills
    History {
        #[command(flatten)]
        target: Target,
    },
    /// List intents, oldest first
    List {
        /// States' names with commas between them, `open` for every order that can still trade, or `closed`
        #[arg(long, value_parser = in_state)]
        state: Option<Filter>,
        /// place, cancel, amend or cancel_all
        #[arg(long, value_parser = kind)]
        kind: Option<Kind>,
        /// Only in this market
        #[arg(long, alias = "market")]
        instrument: Option<String>,
        /// Only those with this tag
        #[arg(long)]
        tag: Option<String>,
        #[command(flatten)]
        page: Page,
    },
    /// List fills with their fees, and reversals
    Fills {
        /// Only in this market
        #[arg(long, alias = "market")]
        instrument: Option<String>,
        #[command(flatten)]
        rows: Rows,
    },
    /// List the changes to balances
    Movements {
        /// Only in this asset
        #[arg(long)]
        asset: Option<String>,
        #[command(flatten)]
        rows: Rows,
    },
    /// Print changes as they happen
    Watch {
        /// Begin after a listing's `event_cursor`, or an event's
        #[arg(long)]
        cursor: Option<String>,
        /// Begin with the changes made at this RFC 3339 time, or on this date
        #[arg(long, conflicts_with = "cursor", value_name = "TIME", value_parser = time_or_date)]
        from: Option<Timestamp>,
    },
    /// Show the account's balances
    Balances {
        /// The totals at this RFC 3339 time, or when this date began in UTC
        #[arg(long, value_name = "TIME", value_parser = time_or_date)]
        at: Option<Timestamp>,
    },
    /// Show the account's positions
    Positions,
    /// Show the markets, with their steps and limits
    Markets,
}

#[derive(clap::Args)]
pub struct Page {
    /// From this RFC 3339 time on, or from this date in UTC
    #[arg(long, value_name = "TIME", value_parser = time_or_date)]
    from: Option<Timestamp>,
    /// Before this time or date
    #[arg(long, value_name = "TIME", value_parser = time_or_date)]
    to: Option<Timestamp>,
    /// Begin with the newest
    #[arg(long)]
    newest_first: bool,
    /// The most rows to show
    #[arg(long, default_value_t = 100)]
    limit: u32,
    /// Continue an earlier listing
    #[arg(long)]
    cursor: Option<String>,
}

impl Page {
    pub fn narrow(self, filter: Filter) -> Filter {
        let filter = if self.newest_first { filter.newest_first() } else { filter };
        let filter = narrowed(narrowed(filter, self.from, Filter::from), self.to, Filter::to);
        narrowed(filter, self.cursor.as_deref(), Filter::after).limit(self.limit)
    }
}

/// Applies `by` if its option was given.
pub fn narrowed<T>(filter: Filter, option: Option<T>, by: impl Fn(Filter, T) -> Filter) -> Filter {
    option.into_iter().fold(filter, by)
}

#[derive(clap::Args)]
pub struct Rows {
    #[command(flatten)]
    pub page: Page,
    /// Print every row as CSV, as of one moment
    #[arg(long, conflicts_with_all = ["json", "limit", "cursor"])]
    pub csv: bool,
}

#[derive(clap::Args)]
pub struct Submit {
    /// The intent id. Repeating a command under the same id is always safe [default: a random one]
    #[arg(long)]
    pub id: Option<String>,
    /// Only if this earlier intent is rejected and has no other replacement
    #[arg(long, value_name = "ID")]
    pub replaces: Option<String>,
    /// How long to wait for a verdict
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub wait: Duration,
}

#[derive(clap::Args)]
pub struct Order {
    /// buy or sell
    #[arg(value_parser = any_case::<Side>)]
    side: Side,
    /// In the base asset or, with --sum, in the quote asset
    quantity: Decimal,
    /// A market, such as BTC-USD
    instrument: String,
    /// The limit or, with --market, the worst acceptable price
    #[arg(long, required_unless_present_any = ["market", "sum"])]
    price: Option<Decimal>,
    /// A market order
    #[arg(long)]
    market: bool,
    /// A market buy that spends at most QUANTITY of the quote asset
    #[arg(long, conflicts_with = "stop_price")]
    sum: bool,
    /// Make it a stop-limit order or, with --market, a stop order, which waits until the market trades at this price
    #[arg(long, value_name = "PRICE")]
    stop_price: Option<Decimal>,
    /// gtc, ioc, fok, day or gtd [default: gtc; ioc for a market order; gtd with --expires-at]
    #[arg(long, value_parser = any_case::<TimeInForce>)]
    time_in_force: Option<TimeInForce>,
    /// Have the venue cancel it at this RFC 3339 time
    #[arg(long, value_name = "TIME")]
    expires_at: Option<Timestamp>,
    /// Let it only make the account's position smaller
    #[arg(long)]
    reduce_only: bool,
    /// A label by which orders can be listed and canceled together
    #[arg(long)]
    tag: Option<String>,
    /// Have the venue reject it if it would trade at once
    #[arg(long)]
    post_only: bool,
    /// Never send it after this RFC 3339 time [default: 30 s after the receipt]
    #[arg(long, value_name = "TIME")]
    not_after: Option<Timestamp>,
}

impl Order {
    pub fn request(self, account: &str) -> Request {
        let order_type = match (self.market || self.sum, self.stop_price.is_some()) {
            (false, false) => OrderType::Limit,
            (true, false) => OrderType::Market,
            (true, true) => OrderType::Stop,
            (false, true) => OrderType::StopLimit,
        };
        let mut terms = OrderTerms::new(account, &self.instrument, self.side, order_type, self.quantity);
        if self.sum {
            terms.quote_quantity = terms.quantity.take();
        }
        terms.price = self.price;
        terms.stop_price = self.stop_price;
        terms.time_in_force =
            self.time_in_force.or(self.expires_at.map(|_| TimeInForce::Gtd)).unwrap_or(terms.time_in_force);
        terms.expires_at = self.expires_at;
        terms.post_only = self.post_only;
        terms.reduce_only = self.reduce_only;

        let mut order = Request::order(&terms);
        if let Some(tag) = &self.tag {
            order = order.tag(tag);
        }
        if let Some(time) = self.not_after {
            order = order.not_after(time);
        }
        order
    }
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Target {
    /// Its intent id
    pub target: Option<String>,
    /// Its ref, in place of its id
    #[arg(long = "ref", value_name = "REF")]
    pub reference: Option<Ref>,
}

impl Target {
    pub fn cancel(self) -> Request {
        self.reference.map_or_else(|| Request::cancel(&self.target.unwrap_or_default()), Request::cancel_ref)
    }

    fn amend(self, expected_version: u64) -> Request {
        match self.reference {
            Some(reference) => Request::amend_ref(reference, expected_version),
            None => Request::amend(&self.target.unwrap_or_default(), expected_version),
        }
    }
}

#[derive(clap::Args)]
pub struct Amendment {
    #[command(flatten)]
    target: Target,
    /// The order's version, as `order get` shows it. If it has moved on, the amend is rejected
    #[arg(long, value_name = "VERSION")]
    expected_version: u64,
    /// The new price
    #[arg(long, required_unless_present = "quantity")]
    price: Option<Decimal>,
    /// The new total, fills included
    #[arg(long)]
    quantity: Option<Decimal>,
    /// Never send it after this RFC 3339 time [default: 30 s after the receipt]
    #[arg(long, value_name = "TIME")]
    not_after: Option<Timestamp>,
}

impl Amendment {
    pub fn request(self) -> Request {
        let mut amend = self.target.amend(self.expected_version);
        if let Some(price) = self.price {
            amend = amend.price(price);
        }
        if let Some(quantity) = self.quantity {
            amend = amend.quantity(quantity);
        }
        if let Some(time) = self.not_after {
            amend = amend.not_after(time);
        }
        amend
    }
}

fn any_case<T: VariantArray + Display + Copy>(word: &str) -> Result<T, String> {
    let found = T::VARIANTS.iter().find(|variant| variant.to_string().eq_ignore_ascii_case(word));
    let names = || Vec::from_iter(T::VARIANTS.iter().map(T::to_string)).join(", ");
    found.copied().ok_or_else(|| format!("must be one of {}", names()))
}

fn in_state(names: &str) -> Result<Filter, String> {
    match names.to_ascii_lowercase().as_str() {
        "open" => Ok(Filter::default().open()),
        "closed" => Ok(Filter::default().closed()),
        _ => {
            let states =
                names.split(',').map(|name| any_case(name.trim())).collect::<Result<Vec<State>, _>>();
            Ok(Filter::default()
                .states(&states.map_err(|complaint| format!("{complaint}, or open or closed"))?))
        }
    }
}

fn kind(name: &str) -> Result<Kind, &'static str> {
    name.to_ascii_lowercase()
        .replace('-', "_")
        .parse()
        .map_err(|_| "must be place, cancel, amend or cancel_all")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("must be a number of seconds, such as 5 or 0.5")
}
