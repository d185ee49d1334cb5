//! The command line. `scripts/bench` passes its own on, and sets the hidden options.

use clap::{Parser, ValueEnum};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Measure {
    /// Median latency of a lone order, against Restate
    LoneP50,
    /// Median latency at 250 orders/s, open loop, against Restate
    #[value(name = "p50_at_250")]
    P50At250,
    /// p99 latency at 250 orders/s, open loop, against Restate
    #[value(name = "p99_at_250")]
    P99At250,
    /// Median time to the acknowledgment's event at 250 orders/s, against Restate's `p50_at_250`
    #[value(name = "stream_at_250")]
    StreamAt250,
    /// p99 latency at 1,000 orders/s, open loop, against Restate
    #[value(name = "p99_at_1000")]
    P99At1000,
    /// Orders/s with 16 clients, against Restate
    #[value(name = "clients_16")]
    Clients16,
    /// Orders/s with 64 clients, against Restate
    #[value(name = "clients_64")]
    Clients64,
    /// Orders/s at best, one a request, against Restate
    Single,
    /// The same when every order fills with a fee, against Restate's `single`
    Fills,
    /// Orders/s in batches of 100, against Restate's `single`
    Batch,
    /// Latency against offered load for both systems, as a plot
    Curve,
    /// From a resting order's fill at the venue to the client's event, against a lone order
    FillToEvent,
    /// What 2 ms on each round trip to PostgreSQL adds to a lone order, and so the round trips in series
    RoundTrips,
    /// Disk for a closed order with one fill, before and after retention
    Disk,
    /// Every order on one account
    OneAccount,
    /// A venue that takes 50 ms to answer
    SlowVenue,
    /// A market maker on the reference venue: place, amend, cancel, a tenth filling
    Mix,
    /// CPU at rest, and the five services' peak memory
    Idle,
    /// One cancel_all over many open orders
    CancelAll,
    /// A halt that cancels many open orders over a fifth as many accounts, against one account's cancel_all
    HaltCancel,
    /// Throughput with every limit on, against none
    Limits,
    /// Throughput with 100,000 keys against one, and how soon a revocation takes effect
    Keys,
    /// A lone order and throughput over FIX, against HTTP
    Fix,
    /// Time for many UNKNOWN intents to settle once the venue is back
    Unknown,
    /// Throughput and delivery latency with 1,000 event streams open
    Streams,
    /// A quiet tenant's p99 while another, limited to 500 orders/s, offers 5,000
    Fairness,
    /// How long orders stall after kill -9 of one of two replicas
    Failover,
    /// Far more orders than the ledger can take, with cancels among them
    Overload,
    /// A cancel and another tenant's order, behind 2,000 orders at a venue that takes 50 a second
    Backlog,
    /// 500 orders at once at a venue that answers 429 above 50 a second
    RateLimit,
    /// A healthy venue's median beside a dead venue, a refused topic, a flooding feed and a large cancel_all
    Neighbours,
    /// The cost of an order's 16,000th fill
    ManyFills,
    /// Applying 200,000 markets, and a new key each second in that catalog
    Catalog,
    /// CPU for an order while a snapshot is held, for half of --soak-seconds
    Snapshot,
    /// 50 venues and two replicas of each service, on 100 connections
    Venues,
    /// How soon orders flow after the broker has restarted
    BrokerRestart,
    /// What scraped metrics and 1% tracing add to the CPU per order
    Telemetry,
    /// Filtered listings, fills, movements, exports and verify, at a fiftieth and at a fifth of --stored
    Reads,
    /// Those and every other call, at the same sizes
    Calls,
    /// Listings among a fifth of --stored
    Listing,
    /// Orders/s with --stored intents, a fiftieth of them open
    Large,
    /// Orders/s and the outbox, minute by minute
    Soak,
}

impl Measure {
    /// As on the command line and in JSON.
    pub fn key(self) -> String {
        self.to_possible_value().unwrap_or_default().get_name().into()
    }
}

pub const AGAINST_RESTATE: [Measure; 10] = {
    use Measure::*;
    [LoneP50, P50At250, P99At250, StreamAt250, P99At1000, Clients16, Clients64, Single, Fills, Batch]
};

/// Times the ledger, and Restate on the same job
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
pub struct Options {
    /// What to measure [default: everything]
    #[arg(value_name = "MEASURE", ignore_case = true)]
    measures: Vec<Measure>,
    /// Run the first ten measures, and end with their ratios, ours over Restate's, as one line of JSON
    #[arg(long, conflicts_with_all = ["measures", "ledger_only"])]
    pub json: bool,
    /// The length of one timed window
    #[arg(long, default_value_t = 5, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=3600))]
    seconds: u64,
    /// How often the first ten measures, fill_to_event, round_trips and fairness are taken. The median round counts
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub rounds: u8,
    /// Leave Restate out
    #[arg(long)]
    ledger_only: bool,
    /// Use this many clients for one order a request, instead of the best of several
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=8192))]
    pub clients: Option<u16>,
    /// Time this intent-ledger binary, instead of building one
    #[arg(long, env = "BENCH_BINARY", hide_env = true, value_name = "PATH")]
    pub binary: PathBuf,
    /// Intents in the largest ledger
    #[arg(long, default_value_t = 5_000_000, value_name = "N", value_parser = clap::value_parser!(u64).range(50_000..))]
    pub stored: u64,
    /// Orders for cancel_all and unknown, and for each step of disk
    #[arg(long, default_value_t = 10_000, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    pub orders: u32,
    /// The length of the soak, which is reported in tenths
    #[arg(long, default_value_t = 600, value_name = "N", value_parser = clap::value_parser!(u64).range(10..=86_400))]
    pub soak_seconds: u64,
    /// Where curve writes its plot
    #[arg(long, default_value = "latency.svg", value_name = "FILE")]
    pub plot: PathBuf,

    /// Only print "restate" if this run needs it
    #[arg(long, hide = true)]
    pub name_peer: bool,
    #[arg(long, env = "BENCH_REPOSITORY", hide = true)]
    pub repository: PathBuf,
    #[arg(long, env = "BENCH_RESTATE_SERVER", hide = true)]
    pub restate_server: Option<PathBuf>,
    #[arg(long, env = "BENCH_RESTATE_HANDLER", hide = true)]
    pub restate_handler: Option<PathBuf>,
}

impl Options {
    pub fn wants(&self, measure: Measure) -> bool {
        if self.json {
            AGAINST_RESTATE.contains(&measure)
        } else {
            self.measures.is_empty() || self.measures.contains(&measure)
        }
    }

    pub fn wants_any(&self, measures: &[Measure]) -> bool {
        measures.iter().any(|measure| self.wants(*measure))
    }

    pub fn needs_restate(&self) -> bool {
        !self.ledger_only && (self.wants_any(&AGAINST_RESTATE) || self.wants(Measure::Curve))
    }

    pub fn window(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }

    /// The numbers of clients to try.
    pub fn sweep(&self, usual: &[usize]) -> Vec<usize> {
        self.clients.map_or(usual.to_vec(), |clients| vec![clients.into()])
    }
}
