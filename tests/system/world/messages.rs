//! Messages that a test puts on the world's topics, as a Kafka that repeats and delays would.

use super::{Submitted, World, eventually};
use domain::{IntentKey, TenantId};
use protocol::topics::{Announcement, Envelope, Probe, Topic};
use serde::Serialize;

impl World {
    /// Has the adapter query the venue now.
    pub async fn send_query(&self, intent: &Submitted) {
        let probe = Probe { intent: self.key_of(intent).await, fence: false };
        self.publish(Topic::Probes("sandbox".into()), None, probe).await;
    }

    /// Has a dispatcher claim the intent anew, if it is still unsent under this epoch.
    pub async fn announce_again(&self, intent: &Submitted, epoch: u32) {
        let announcement = Announcement {
            intent: self.key_of(intent).await,
            venue: "sandbox".into(),
            lane: 0,
            purpose: Default::default(),
        };
        self.publish(Topic::Intents, Some(epoch), announcement).await;
    }

    /// Delivers the intent's command to the adapter once more.
    pub async fn command_again(&self, intent: &Submitted, epoch: u32) {
        self.publish(Topic::Commands("sandbox".into()), Some(epoch), self.key_of(intent).await).await;
    }

    async fn key_of(&self, intent: &Submitted) -> IntentKey {
        let id = sqlx::query_scalar("SELECT id FROM tenant WHERE name = $1").bind(&intent.tenant.name);
        IntentKey { tenant: TenantId(id.fetch_one(&self.db).await.unwrap()), reference: intent.reference }
    }

    async fn publish(&self, topic: Topic, claim_epoch: Option<u32>, message: impl Serialize) {
        let topic_prefix = self.kafka.prefix.clone();
        let bus = bus::Bus::new(bus::Settings { topic_prefix, ..bus::Settings::new(&self.kafka.broker) });
        let (producer, batch) =
            (bus.unwrap().producer(self.store()), [Envelope { lane: 0, claim_epoch, trace: None, message }]);
        eventually(async || {
            producer.ready(&topic).await;
            producer.send(&topic, &batch).await.map_err(|error| error.to_string())
        })
        .await;
    }
}
