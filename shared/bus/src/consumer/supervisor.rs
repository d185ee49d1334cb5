//! A thread for each consumer that builds its client, measures its lag, and replaces the client
//! when it makes no progress or its topic was wiped (invariant 8).

use super::instance::{Fault, Instance, Role};
use super::progress::Progress;
use crate::Error;
use crate::cluster::{Cluster, Offsets};
use protocol::topics::Topic;
use rdkafka::Offset;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};
use tokio::sync::watch;

const CHECK_EVERY: Duration = Duration::from_secs(1);
const LOOK_FOR_TOPIC_EVERY: Duration = Duration::from_millis(200);
const WARN_EVERY: Duration = Duration::from_secs(10);

/// The owner's end. Dropping it stops the supervisor.
pub struct Supervision {
    instance: watch::Receiver<Option<Arc<Instance>>>,
    wake: mpsc::Sender<()>,
    all_closed: tokio::sync::mpsc::Receiver<()>,
}

impl Supervision {
    pub async fn instance(&mut self) -> Arc<Instance> {
        loop {
            if let Some(instance) = self.instance.borrow_and_update().clone() {
                return instance;
            }
            self.replaced().await;
        }
    }

    pub async fn replaced(&mut self) {
        self.instance.changed().await.expect("the supervisor outlives its consumer");
    }

    /// Asks for a check now.
    pub fn wake(&self) {
        let _ = self.wake.send(());
    }

    pub async fn stop(self) {
        let Self { instance, wake, mut all_closed } = self;
        drop((instance, wake));
        all_closed.recv().await;
    }
}

pub fn start(cluster: Arc<Cluster>, topic: &Topic, role: Role) -> Supervision {
    let (current, instance) = watch::channel(None);
    let (wake, woken) = mpsc::channel();
    let (open, all_closed) = tokio::sync::mpsc::channel(1);
    let mut supervisor = Supervisor {
        topic: cluster.name_of(topic),
        resume: if matches!(role, Role::Listener) { None } else { Some(Offsets::new()) },
        lag: metrics::gauge!("ledger_consumer_lag", "topic" => topic.to_string()),
        rebuilds: metrics::counter!("ledger_consumer_rebuilds_total", "topic" => topic.to_string()),
        cluster,
        role,
        current,
        woken,
        open,
    };
    let tokio = tokio::runtime::Handle::current();
    let supervise = move || {
        // A client starts a task of its own.
        let _entered = tokio.enter();
        let Stopped = supervisor.run();
    };
    thread::Builder::new().name("kafka-supervisor".into()).spawn(supervise).expect("a thread can start");
    Supervision { instance, wake, all_closed }
}

/// The consumer is gone.
struct Stopped;

struct Supervisor {
    cluster: Arc<Cluster>,
    topic: String,
    role: Role,
    /// Where the next instance starts, if not in a group. `None` is the end; no entry is the beginning.
    resume: Option<Offsets>,
    current: watch::Sender<Option<Arc<Instance>>>,
    woken: mpsc::Receiver<()>,
    open: tokio::sync::mpsc::Sender<()>,
    lag: metrics::Gauge,
    rebuilds: metrics::Counter,
}

impl Supervisor {
    fn run(&mut self) -> Stopped {
        loop {
            let Ok(fault) = self.run_instance() else { return Stopped };
            self.current.send_replace(None);
            self.rebuilds.increment(1);
            tracing::warn!(topic = self.topic, ?fault, "rebuilding a Kafka consumer");
            if fault == Fault::TopicWiped {
                self.resume = Some(Offsets::new());
            }
            if self.pause(LOOK_FOR_TOPIC_EVERY).is_err() {
                return Stopped;
            }
        }
    }

    fn run_instance(&mut self) -> Result<Fault, Stopped> {
        let mut warned_at = Instant::now();
        let (instance, mut progress) = loop {
            match self.open() {
                Ok(opened) => break opened,
                Err(error) if warned_at.elapsed() >= WARN_EVERY => {
                    tracing::warn!(topic = self.topic, %error, "a Kafka consumer is waiting to start");
                    warned_at = Instant::now();
                }
                Err(_) => {}
            }
            self.pause(LOOK_FOR_TOPIC_EVERY)?;
        };
        self.current.send_replace(Some(instance.clone()));
        loop {
            self.pause(CHECK_EVERY).inspect_err(|Stopped| instance.leave_group())?;
            match self.check(&instance, &mut progress) {
                Ok(Some(fault)) => return Ok(fault),
                Err(Error::MissingTopic(_)) => return Ok(Fault::TopicWiped),
                // With the broker out of reach, a new client would do no better.
                Ok(None) | Err(_) => {}
            }
        }
    }

    fn open(&mut self) -> Result<(Arc<Instance>, Progress), Error> {
        let ends = self.cluster.offsets(&self.topic, Offset::End).inspect_err(|error| {
            // All of a topic that does not exist yet is new, also to a listener.
            if let Error::MissingTopic(_) = error {
                self.resume = Some(Offsets::new());
            }
        })?;
        let start = self.resume.get_or_insert_with(|| ends.clone());
        for partition in ends.keys() {
            start.entry(*partition).or_default();
        }
        let instance = Instance::open(&self.cluster, &self.topic, &self.role, start, self.open.clone())?;
        Ok((Arc::new(instance), Progress::new(ends)))
    }

    fn check(&mut self, instance: &Instance, progress: &mut Progress) -> Result<Option<Fault>, Error> {
        if let Some(fault) = instance.fault() {
            return Ok(Some(fault));
        }
        if let Err(fault) = progress.check_topic(&self.cluster.offsets(&self.topic, Offset::End)?) {
            return Ok(Some(fault));
        }
        let resume = self.resume.get_or_insert_default();
        let mut positions = instance.positions(resume)?;
        if progress.lag(&positions) > 0 {
            // What retention has removed is not lag.
            for (partition, first) in self.cluster.offsets(&self.topic, Offset::Beginning)? {
                positions.entry(partition).and_modify(|position| *position = first.max(*position));
            }
        }
        resume.extend(&positions);
        self.lag.set(progress.lag(&positions) as f64);
        Ok(progress.check_positions(&positions, instance.is_awaited()).err())
    }

    fn pause(&self, length: Duration) -> Result<(), Stopped> {
        match self.woken.recv_timeout(length) {
            Ok(()) | Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => Err(Stopped),
        }
    }
}
