//! Queues that take turns, so that a long one delays a short one by no more than a turn.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

pub struct FairQueue<K, T> {
    /// The keys that have something waiting, in the order of their turns.
    turns: VecDeque<K>,
    queues: HashMap<K, VecDeque<T>>,
    len: usize,
}

impl<K, T> Default for FairQueue<K, T> {
    fn default() -> Self {
        Self { turns: VecDeque::new(), queues: HashMap::new(), len: 0 }
    }
}

impl<K: Clone + Eq + Hash, T> FairQueue<K, T> {
    pub fn push(&mut self, key: K, item: T) {
        self.len += 1;
        let queue = self.queues.entry(key).or_insert_with_key(|key| {
            self.turns.push_back(key.clone());
            VecDeque::new()
        });
        queue.push_back(item);
    }

    /// The oldest item of the key whose turn it is.
    pub fn pop(&mut self) -> Option<T> {
        let key = self.turns.pop_front()?;
        let queue = self.queues.get_mut(&key)?;
        let item = queue.pop_front()?;
        self.len -= 1;
        if queue.is_empty() {
            self.queues.remove(&key);
        } else {
            self.turns.push_back(key);
        }
        Some(item)
    }

    /// Empties the queues that are `wanted`, given their keys and lengths, out of turn.
    pub fn drain_where(&mut self, wanted: impl Fn(&K, usize) -> bool) -> Vec<T> {
        let queues = self.queues.extract_if(|key, queue| wanted(key, queue.len()));
        let items = Vec::from_iter(queues.flat_map(|(_, queue)| queue));
        self.turns.retain(|key| self.queues.contains_key(key));
        self.len -= items.len();
        items
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many items each key has waiting, for those that have any.
    pub fn lengths(&self) -> impl Iterator<Item = (&K, usize)> {
        self.queues.iter().map(|(key, queue)| (key, queue.len()))
    }
}
