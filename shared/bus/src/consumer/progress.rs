//! Telling a stuck consumer from an idle or a busy one.

use super::instance::Fault;
use crate::cluster::Offsets;
use std::collections::BTreeMap;

/// Checks in which a partition had lag and did not move, although the owner was waiting.
const STRIKES: u8 = 4;

/// What earlier checks of one instance saw.
pub struct Progress {
    ends: Offsets,
    /// The position and the strikes of each partition that had lag.
    behind: BTreeMap<i32, (i64, u8)>,
}

impl Progress {
    pub fn new(ends: Offsets) -> Self {
        Self { ends, behind: BTreeMap::new() }
    }

    pub fn check_topic(&mut self, ends: &Offsets) -> Result<(), Fault> {
        // A partition's end never moves back, unless it is another partition of the same name.
        if self.ends.iter().any(|(partition, earlier)| ends.get(partition).is_none_or(|end| end < earlier)) {
            return Err(Fault::TopicWiped);
        }
        if ends.len() > self.ends.len() {
            return Err(Fault::PartitionsAdded);
        }
        self.ends.clone_from(ends);
        Ok(())
    }

    /// In records.
    pub fn lag(&self, positions: &Offsets) -> i64 {
        positions.iter().map(|(&partition, &position)| self.lag_of(partition, position)).sum()
    }

    pub fn check_positions(&mut self, positions: &Offsets, awaited: bool) -> Result<(), Fault> {
        let earlier = std::mem::take(&mut self.behind);
        for (&partition, &position) in positions {
            let strikes = match earlier.get(&partition) {
                _ if self.lag_of(partition, position) == 0 => continue,
                Some(&(before, strikes)) if before == position => strikes + u8::from(awaited),
                _ => 0,
            };
            if strikes >= STRIKES {
                return Err(Fault::NoProgress);
            }
            self.behind.insert(partition, (position, strikes));
        }
        Ok(())
    }

    fn lag_of(&self, partition: i32, position: i64) -> i64 {
        self.ends.get(&partition).map_or(0, |end| (end - position).max(0))
    }
}
