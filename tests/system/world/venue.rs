//! The world's reference venue, and the faults that tests most often ask of it.

use super::{BINARY, Setup, Submitted, decimal, until};
use client::faults::VenueControl;
use protocol::faults::{Counts, Faults};
use rig::{Proxy, ReferenceVenue};
use std::path::Path;

pub struct Venue {
    pub process: ReferenceVenue,
    pub control: VenueControl,
    link: Option<Proxy>,
}

impl Venue {
    pub async fn start(dir: &Path, setup: &Setup) -> Self {
        let options = ["--control", "--house", "--fee-rate", setup.fee_rate];
        let process = ReferenceVenue::launch(BINARY.as_ref(), dir, &options).await.unwrap();
        let link =
            if setup.venue_proxy { Some(Proxy::before(process.address()).await.unwrap()) } else { None };
        let venue = Self { control: VenueControl::new(&process.url(), None), process, link };
        venue.inject(|faults| *faults = setup.faults.clone()).await;
        venue
    }

    pub fn url_for_ledger(&self) -> String {
        self.link.as_ref().map_or_else(|| self.process.url(), |proxy| format!("http://{}", proxy.address()))
    }

    pub fn link(&self) -> &Proxy {
        self.link.as_ref().expect("set `venue_proxy`")
    }

    pub async fn inject(&self, change: impl FnOnce(&mut Faults)) {
        self.control.inject(change).await.unwrap();
    }

    /// Commands take effect, and the ledger hears of it by no answer, feed, query or fence.
    pub async fn accept_then_go_silent(&self) {
        self.inject(|faults| {
            (faults.drop_share, faults.withhold_feed, faults.withhold_probes) = (1.0, true, true)
        })
        .await;
    }

    /// The next command stays on its way until [`Self::release`], and no query or fence is answered.
    pub async fn hold_next_command(&self) {
        self.inject(|faults| (faults.hold_commands, faults.withhold_probes) = (1, true)).await;
    }

    /// Ends the passing faults. It stays the same kind of venue, and held commands stay held.
    pub async fn speak_again(&self) {
        self.inject(|faults| *faults = faults.lasting()).await;
    }

    /// The held commands arrive at last.
    pub async fn release(&self) {
        assert_ne!(self.control.release().await.unwrap().commands, 0, "no command was held");
    }

    /// Trades part of a resting order, at its own price.
    pub async fn fill(&self, order: &Submitted, quantity: &str) {
        self.control.fill(&order.tenant.name, order.reference, decimal(quantity), None).await.unwrap();
    }

    pub async fn arrivals_of(&self, intent: &Submitted) -> Counts {
        self.control.arrivals_of(intent.reference).await.unwrap()
    }

    /// Waits until the intent's command has come, whether or not it is held.
    pub async fn receives(&self, intent: &Submitted) {
        until("the command arrives", async || self.arrivals_of(intent).await.commands > 0).await;
    }
}
