//! The faults. Each is dealt from a shuffled deck, so every kind fires about as often. Over HTTP, those that
//! lose history have tests of their own.

use crate::stage::Stage;
use crate::{fix, isolation};
use anyhow::{Context, Result};
use protocol::faults::{Faults, Garble, Misreport, Silence};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rig::Service;
use sqlx::{query_scalar, raw_sql};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tokio::time::sleep;

const PAUSE: Duration = Duration::from_millis(500);
/// How long a fault that needs traffic waits for some.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillService,
    KillVenue,
    PauseService,
    PauseAdapter,
    LoseCommitReply,
    LosePermitReply,
    LateCommit,
    CrashPostgres,
    OldSnapshot,
    LoseWakeUps,
    RewindOffsets,
    RepublishShuffled,
    DeleteTopics,
    VenueDropsAnswers,
    VenueHoldsCommands,
    VenueGarbles,
    VenueDown,
    VenueMisreports,
    VenueRespells,
    VenueLosesCancels,
    ForeignWriter,
    SkewClock,
    LimitedVenueBacklog,
    LimitedVenueDown,
    LimitedTopicRefused,
    Fix(FixFault),
}

#[derive(Clone, Copy, Debug)]
enum FixFault {
    CutLine,
    StallAndCutLine,
    KillOwner,
    KillVenue,
    VenueCrashesAfterActing,
    RewindInbound,
    RestoreDatabase,
}
use Fault::*;

const DECK: [Fault; 25] = [
    KillService,
    KillVenue,
    PauseService,
    PauseAdapter,
    LoseCommitReply,
    LosePermitReply,
    LateCommit,
    CrashPostgres,
    OldSnapshot,
    LoseWakeUps,
    RewindOffsets,
    RepublishShuffled,
    DeleteTopics,
    VenueDropsAnswers,
    VenueHoldsCommands,
    VenueGarbles,
    VenueDown,
    VenueMisreports,
    VenueRespells,
    VenueLosesCancels,
    ForeignWriter,
    SkewClock,
    LimitedVenueBacklog,
    LimitedVenueDown,
    LimitedTopicRefused,
];

const FIX_DECK: [Fault; 16] = [
    KillService,
    PauseService,
    PauseAdapter,
    LoseCommitReply,
    LateCommit,
    CrashPostgres,
    RewindOffsets,
    RepublishShuffled,
    DeleteTopics,
    Fix(FixFault::CutLine),
    Fix(FixFault::StallAndCutLine),
    Fix(FixFault::KillOwner),
    Fix(FixFault::KillVenue),
    Fix(FixFault::VenueCrashesAfterActing),
    Fix(FixFault::RewindInbound),
    Fix(FixFault::RestoreDatabase),
];

/// When the sequence is set to 0, the next transaction that adds to the outbox dawdles in its commit.
const LATE_COMMITS: &str = "
    CREATE SEQUENCE commits_since_armed MINVALUE 0 START 2;
    CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN IF nextval('commits_since_armed') = 1 THEN PERFORM pg_sleep(1.5); END IF; RETURN NULL; END $$;
    CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON outbox INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()";

/// Returns how often each kind took effect. One that found nothing to act on is dealt again.
pub async fn fire_until(stage: &Stage, until: Instant, rng: &mut StdRng) -> Result<BTreeMap<String, u32>> {
    raw_sql(LATE_COMMITS).execute(&mut stage.connect().await?).await?;
    let (mut fired, mut deck, mut misses) = (BTreeMap::new(), Vec::<Fault>::new(), 0);
    let kinds = if stage.fix.is_some() { &FIX_DECK[..] } else { &DECK };
    while Instant::now() < until || fired.len() < kinds.len() {
        if let Some(fix) = &stage.fix {
            fix.move_prices(rng).await?;
        }
        if deck.is_empty() {
            if let Some(fix) = &stage.fix {
                fix::work_escalations(stage, fix).await?;
            }
            deck.extend(kinds);
            deck.shuffle(rng);
        }
        sleep(PAUSE).await;
        let fault = deck.remove(0);
        if fire(stage, fault, rng).await.with_context(|| format!("in the fault {fault:?}"))? {
            *fired.entry(format!("{fault:?}")).or_default() += 1;
            misses = 0;
        } else {
            deck.push(fault);
            misses += 1;
            anyhow::ensure!(misses < 10, "{fault:?} finds nothing to act on: the ledger stands still");
        }
        for replica in stage.ledger.replicas() {
            anyhow::ensure!(replica.pid().is_some(), "{} died:\n{}", replica.name(), replica.log_tail(10));
        }
    }
    Ok(fired)
}

async fn fire(stage: &Stage, fault: Fault, rng: &mut StdRng) -> Result<bool> {
    let Stage { ledger, control, kafka, .. } = stage;
    let service = Service::ALL[rng.random_range(0..5)];
    let (replica, a_while) = (rng.random_range(0..2), Duration::from_millis(rng.random_range(500..3_000)));
    match fault {
        KillService => ledger.replica(service, replica).restart().await?,
        KillVenue => {
            stage.venue.kill();
            // It replays its whole journal, which late in a long run can outlast one wait.
            if stage.venue.start().await.is_err() {
                stage.venue.start().await?;
            }
        }
        PauseService | PauseAdapter => {
            let is_adapter = matches!(fault, PauseAdapter);
            let paused = ledger.replica(if is_adapter { Service::VenueAdapter } else { service }, replica);
            paused.freeze()?;
            // An adapter sleeps until what it was sending is UNKNOWN, and perhaps fenced.
            sleep(if is_adapter { a_while + Duration::from_secs(6) } else { a_while }).await;
            paused.thaw()?;
        }
        LoseCommitReply => return Ok(lose_reply(stage, b"COMMIT").await),
        // The permit is the one statement whose last parameter is the venue's name and that comes often.
        LosePermitReply => return Ok(lose_reply(stage, b"\0\0\0\x07sandbox\0\x01\0\x01").await),
        LateCommit => {
            raw_sql("SELECT setval('commits_since_armed', 0)").execute(&mut stage.connect().await?).await?;
        }
        CrashPostgres => stage.crash_postgres().await?,
        OldSnapshot => {
            let mut db = stage.connect().await?;
            raw_sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM outbox").execute(&mut db).await?;
            // It outlasts the next few faults.
            tokio::spawn(async move { raw_sql("SELECT pg_sleep(20)").execute(&mut db).await });
        }
        LoseWakeUps => {
            let end = "SELECT count(pg_terminate_backend(pid)) > 0 FROM pg_stat_activity WHERE query LIKE '%LISTEN%' AND pid <> pg_backend_pid()";
            return Ok(query_scalar(end).fetch_one(&mut stage.connect().await?).await?);
        }
        RewindOffsets => {
            let groups = [
                (Service::Dispatcher, "dispatcher.intents"),
                (Service::VenueAdapter, "venue-adapter.commands.sandbox"),
                (Service::Reconciler, "reconciler.reports"),
            ];
            let (service, group) = *groups.choose(rng).context("there are groups")?;
            futures_util::future::try_join_all(
                ledger.replicas_of(service).map(|replica| replica.terminate()),
            )
            .await?;
            // A replica that an earlier fault killed stays in the group until its session ends.
            let is_rewound = happens(async || kafka.rewind(group).await.unwrap_or(false)).await;
            ledger.start().await?;
            return Ok(is_rewound);
        }
        RepublishShuffled => return kafka.republish(rng).await,
        DeleteTopics => return kafka.delete_topics().await,
        VenueDropsAnswers => {
            let silence = if rng.random() { Silence::Close } else { Silence::Hang };
            let drop = |it: &mut Faults| {
                (it.drop_answers, it.silence, it.withhold_feed, it.deny_queries) = (2, silence, true, 20)
            };
            return misbehave(stage, drop, |it| it.drop_answers < 2, a_while).await;
        }
        VenueHoldsCommands => {
            let was_held =
                misbehave(stage, |it| it.hold_commands = 20, |it| it.hold_commands < 20, a_while).await?;
            control.release().await?;
            return Ok(was_held);
        }
        VenueGarbles => {
            let garble =
                [Garble::NoVersion, Garble::TooFew, Garble::Html, Garble::ServerError].choose(rng).copied();
            return misbehave(
                stage,
                |it| (it.garble, it.delay_ms) = (garble, 300),
                |it| it.garble.is_none(),
                PAUSE,
            )
            .await;
        }
        VenueDown => return misbehave(stage, |it| it.link_down = true, |_| true, a_while).await,
        VenueMisreports => {
            let how = Misreport::ALL.choose(rng).copied();
            misbehave(stage, |it| it.misreport = how, |_| true, PAUSE).await?;
            control.correct().await?;
        }
        VenueRespells => {
            let respell = |it: &mut Faults| (it.respell_feed, it.omit_unchanged_fees) = (true, true);
            return misbehave(stage, respell, |_| true, a_while).await;
        }
        VenueLosesCancels => {
            let hold = |it: &mut Faults| (it.hold_commands, it.hold_kind) = (3, "cancel".parse().ok());
            let was_held = misbehave(stage, hold, |it| it.hold_commands < 3, PAUSE).await?;
            control.discard().await?;
            return Ok(was_held);
        }
        ForeignWriter => return kafka.forge_reports().await,
        LimitedVenueBacklog => return isolation::backlog_keeps_its_order_and_its_place(stage).await,
        LimitedVenueDown => return isolation::dead_venue_stops_no_other(stage).await,
        LimitedTopicRefused => return isolation::refused_topic_stops_no_other(stage).await,
        Fix(fault) => return fire_at_fix(stage, fault, a_while).await,
        SkewClock => {
            let skewed = ledger.replica(service, replica);
            skewed.set_env("FAKETIME", if rng.random() { "+10m" } else { "-10m" });
            skewed.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
            skewed.set_env("LD_PRELOAD", &libfaketime()?.to_string_lossy());
            // libfaketime cannot reach librdkafka's timed waits, which then spin or oversleep. A service that needs
            // Kafka may therefore never get ready, and the fault does not wait for that.
            skewed.kill();
            skewed.spawn()?;
            sleep(a_while + Duration::from_secs(5)).await;
            skewed.set_env("LD_PRELOAD", "");
            skewed.restart().await?;
        }
    }
    Ok(true)
}

async fn fire_at_fix(stage: &Stage, fault: FixFault, a_while: Duration) -> Result<bool> {
    let fix = stage.fix.as_ref().context("the run is not over FIX")?;
    match fault {
        FixFault::CutLine | FixFault::StallAndCutLine => {
            if !fix::is_logged_on(stage).await {
                return Ok(false);
            }
            if matches!(fault, FixFault::StallAndCutLine) {
                // What either side writes meanwhile is lost.
                fix.line.stall();
                fix.move_prices(&mut rand::make_rng()).await?;
                sleep(a_while).await;
            }
            fix.line.cut();
            sleep(PAUSE).await;
            fix.line.heal();
        }
        FixFault::KillOwner => return fix::kill_owner(stage).await,
        FixFault::KillVenue => fix.restart_venue().await?,
        FixFault::VenueCrashesAfterActing => return fix.crash_after_acting().await,
        FixFault::RewindInbound => return fix::rewind_inbound(stage).await,
        FixFault::RestoreDatabase => return fix::restore_database(stage, fix).await,
    }
    Ok(true)
}

async fn lose_reply(stage: &Stage, request: &[u8]) -> bool {
    let before = stage.database_link.lost_replies();
    stage.database_link.lose_reply_to(request);
    let was_lost = happens(async || stage.database_link.lost_replies() > before).await;
    stage.database_link.heal();
    was_lost
}

/// Keeps the venue's fault on until it has fired, and `longer`.
async fn misbehave(
    stage: &Stage,
    fault: impl FnOnce(&mut Faults),
    has_fired: impl Fn(&Faults) -> bool,
    longer: Duration,
) -> Result<bool> {
    stage.control.inject(fault).await?;
    let has_fired =
        happens(async || stage.control.faults().await.is_ok_and(|faults| has_fired(&faults))).await;
    sleep(longer).await;
    stage.control.inject(|faults| *faults = faults.lasting()).await?;
    Ok(has_fired)
}

pub async fn happens(has_happened: impl AsyncFn() -> bool) -> bool {
    let started = Instant::now();
    while !has_happened().await {
        if started.elapsed() > TIMEOUT {
            return false;
        }
        sleep(Duration::from_millis(50)).await;
    }
    true
}

fn libfaketime() -> Result<PathBuf> {
    let directories =
        std::fs::read_dir("/usr/lib")?.flatten().map(|entry| entry.path()).chain(["/usr/lib".into()]);
    let mut candidates = directories.map(|directory| directory.join("faketime/libfaketimeMT.so.1"));
    candidates.find(|path| path.exists()).context("libfaketime is not installed")
}
