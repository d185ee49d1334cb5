//! The key for the MACs on the topics. It changes when PostgreSQL restarts, and so is read with every new
//! connection and every refresh of the catalog.

use crate::rows::bytes;
use crate::{Result, Store};
use protocol::topics::{KeyRefresh, TopicKey, TopicKeys};
use std::sync::PoisonError;

impl Store {
    pub(crate) fn keep_topic_key(&self, key: Vec<u8>) -> Result<()> {
        *self.topic_key.write().unwrap_or_else(PoisonError::into_inner) = Some(TopicKey(bytes(key)?));
        Ok(())
    }
}

impl TopicKeys for Store {
    fn current(&self) -> Option<TopicKey> {
        self.topic_key.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn refresh(&self) -> KeyRefresh<'_> {
        Box::pin(async { self.refresh_venues().await.map(drop).map_err(|error| error.to_string()) })
    }
}
