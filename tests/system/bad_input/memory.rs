//! A cap on the memory of a world's processes. One that asks for more aborts.

use crate::world::{Setup, World};
use rig::{Process, Service};
use std::process::Command;

/// What each process may take beyond what it has when idle.
pub const HEADROOM: usize = 192 << 20;
/// The cap counts what is mapped, and the allocator may keep a buffer's mapping after it is freed. So the adapter, which
/// reads replies of up to 64 MiB one after another, gets room for two more.
const ADAPTERS_HEADROOM: usize = HEADROOM + (128 << 20);
/// Left to itself, the allocator maps a gigabyte at the start, which no later cap would limit.
const SMALL_ARENAS: (&str, &str) = ("MIMALLOC_ARENA_RESERVE", "32MiB");

pub async fn capped_world(change: impl FnOnce(&mut Setup)) -> World {
    let world = World::with(|setup| {
        setup.env.push((SMALL_ARENAS.0, SMALL_ARENAS.1.into()));
        change(setup);
    })
    .await;
    for replica in world.ledger.replicas() {
        cap(replica, if replica.service == Service::VenueAdapter { ADAPTERS_HEADROOM } else { HEADROOM });
    }
    world
}

pub async fn cap_venue(world: &World) {
    let venue = &world.venue.process;
    venue.set_env(SMALL_ARENAS.0, SMALL_ARENAS.1);
    venue.kill();
    venue.start().await.unwrap();
    cap(venue, HEADROOM);
}

fn cap(process: &Process, headroom: usize) {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.pid().unwrap())).unwrap();
    let data = status.lines().find_map(|line| line.strip_prefix("VmData:")?.strip_suffix("kB")).unwrap();
    limit(process, "data", (data.trim().parse::<usize>().unwrap() << 10) + headroom);
}

pub fn limit(process: &Process, resource: &str, most: usize) {
    let arguments = [format!("--pid={}", process.pid().unwrap()), format!("--{resource}={most}")];
    assert!(Command::new("prlimit").args(arguments).status().unwrap().success());
}
