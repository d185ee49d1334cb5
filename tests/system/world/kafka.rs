//! The world's topics on the broker that `TEST_KAFKA` names. They are deleted with the world.

use super::wait::{TIMEOUT, eventually};
use protocol::topics::Topic;
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions};

pub struct Kafka {
    pub broker: String,
    pub prefix: String,
}

pub fn client_config(broker: &str) -> ClientConfig {
    // As `Bus` does, in case this client is the first.
    openssl_sys::init();
    ClientConfig::from_iter([("bootstrap.servers".to_owned(), broker.to_owned())])
}

impl Kafka {
    pub(super) fn new() -> Self {
        let broker = std::env::var("TEST_KAFKA").expect("TEST_KAFKA names a broker; scripts/test starts one");
        Self { broker, prefix: format!("world-{:x}.", rand::random::<u64>()) }
    }

    pub fn config(&self) -> ClientConfig {
        client_config(&self.broker)
    }

    /// Forgets how far a group has read a topic. None of its members may be running.
    pub async fn rewind(&self, group: &str, topic: &Topic) {
        let admin: AdminClient<_> = self.config().create().unwrap();
        let group = format!("{}{group}.{topic}", self.prefix);
        eventually(async || {
            let deleted = admin.delete_groups(&[&group], &AdminOptions::new()).await.unwrap().remove(0);
            deleted.map_err(|error| format!("to delete {error:?}"))
        })
        .await;
    }

    /// Returns how many there were.
    pub async fn delete_topics(&self) -> usize {
        let admin: AdminClient<_> = self.config().create().unwrap();
        let Ok(cluster) = admin.inner().fetch_metadata(None, TIMEOUT) else { return 0 };
        let names = cluster.topics().iter().map(|topic| topic.name());
        let ours = Vec::from_iter(names.filter(|name| name.starts_with(&self.prefix)));
        let deleted = admin.delete_topics(&ours, &AdminOptions::new()).await;
        deleted.into_iter().flatten().flatten().count()
    }
}

impl Drop for Kafka {
    fn drop(&mut self) {
        // The test's own runtime cannot be entered from here.
        let delete =
            || tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(self.delete_topics());
        std::thread::scope(|scope| drop(scope.spawn(delete)));
    }
}
