//! `migrate`: the schema, and the topics.

use crate::database::Database;
use anyhow::{Context, Result, anyhow};
use bus::Bus;
use protocol::topics::Topic;

#[derive(clap::Args)]
#[command(mut_arg("kafka", |kafka| kafka.required(false).default_value("").hide_default_value(true)))]
pub struct Migrate {
    #[command(flatten)]
    database: Database,
    #[command(flatten, next_help_heading = "To create the topics as well")]
    bus: bus::Settings,
}

impl Migrate {
    pub async fn run(self) -> Result<()> {
        let store = self.database.store()?;
        let bus = (!self.bus.kafka.is_empty()).then(|| Bus::new(self.bus)).transpose()?;
        store.migrate().await.context("cannot migrate the database")?;
        println!("The schema is up to date.");
        if let Some(bus) = bus {
            match bus.try_settings().await {
                // A busy broker can be slow to shake hands.
                Err(bus::Error::Unreachable(_)) => bus.try_settings().await?,
                first_try => first_try?,
            }
            let topics = Topic::all(store.setup().await?.venues.keys().map(String::as_str));
            bus.ensure_topics(&topics).await.map_err(|error| anyhow!("cannot create the topics: {error}"))?;
            println!("All {} topics exist.", topics.len());
        }
        Ok(())
    }
}
