//! Restate, with the handler and the settings in `tests/bench/restate`.

use super::{System, ensure_once_each};
use crate::http::Http;
use crate::load::wait_until;
use crate::options::Options;
use crate::stub::StubVenue;
use crate::trader::Trader;
use crate::usage::{Part, Parts};
use anyhow::{Context, Result};
use rig::{Process, ScratchDir};
use std::process::Command;

const HANDLER: &str = "127.0.0.1:19080";
// As in restate.toml.
const ADMIN: &str = "127.0.0.1:19070";
const INGRESS: &str = "127.0.0.1:19000";

pub struct Restate {
    server: Process,
    handler: Process,
    venue: StubVenue,
    trader: Trader,
    _data: ScratchDir,
}

impl Restate {
    pub async fn start(options: &Options) -> Result<Self> {
        let programs = options.restate_server.as_ref().zip(options.restate_handler.as_ref());
        let (server, handler) = programs.context("Restate is not prepared; use scripts/bench")?;
        let (data, venue) = (ScratchDir::new("bench-restate")?, StubVenue::start().await?);

        let mut handler = Command::new(handler);
        handler.args([HANDLER, &format!("{}/order", venue.url)]);
        let handler = Process::new(handler, data.path().join("handler.log"))?;
        let mut server = Command::new(server);
        server.arg("--no-logo").arg("--base-dir").arg(data.path().join("data"));
        server.arg("--config-file").arg(options.repository.join("tests/bench/restate/restate.toml"));
        let server = Process::new(server, data.path().join("server.log"))?;
        handler.spawn()?;
        server.spawn()?;

        let (admin, trader) = (Http::new(ADMIN, None)?, Trader::new(Http::new(INGRESS, None)?));
        let deploy = async || admin.post("/deployments", format!(r#"{{"uri":"http://{HANDLER}"}}"#)).await;
        let ready = async {
            wait_until("Restate has the handler", async || {
                Ok(deploy().await.is_ok_and(|reply| reply.status.is_success()))
            })
            .await?;
            wait_until("Restate takes an order", async || Ok(trader.place_on_restate().await.is_ok())).await
        };
        ready.await.with_context(|| server.log_tail(20))?;
        Ok(Self { server, handler, venue, trader, _data: data })
    }
}

impl System for Restate {
    fn name(&self) -> &'static str {
        "Restate"
    }

    fn processes(&self) -> Parts {
        Parts(vec![("server", Part::of(&self.server)), ("handler", Part::of(&self.handler))])
    }

    fn parts(&self) -> Parts {
        self.processes().with_venue_and_load(self.venue.thread.clone())
    }

    fn trader(&self) -> &Trader {
        &self.trader
    }

    async fn place(&self) -> Result<u64> {
        self.trader.place_on_restate().await
    }

    async fn verify(&self) -> Result<()> {
        ensure_once_each(self.venue.arrivals(), self.trader.acknowledged())
    }
}
