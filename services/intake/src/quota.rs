//! A limit on how many of something each owner has at once.

use crate::lock;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

pub struct Quota<K> {
    most: usize,
    taken: Arc<Mutex<HashMap<K, usize>>>,
}

/// Dropping it gives it back.
pub struct Share<K: Hash + Eq> {
    owner: K,
    taken: Arc<Mutex<HashMap<K, usize>>>,
}

impl<K: Hash + Eq + Copy> Quota<K> {
    pub fn new(most: usize) -> Self {
        Self { most, taken: Arc::default() }
    }

    pub fn take(&self, owner: K) -> Option<Share<K>> {
        let mut taken = lock(&self.taken);
        let count = taken.entry(owner).or_default();
        (*count < self.most).then(|| {
            *count += 1;
            Share { owner, taken: self.taken.clone() }
        })
    }
}

impl<K: Hash + Eq> Drop for Share<K> {
    fn drop(&mut self) {
        let mut taken = lock(&self.taken);
        match taken.get_mut(&self.owner) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(taken.remove(&self.owner)),
        }
    }
}
