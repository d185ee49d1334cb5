//! Queries and fences. They have their own topic, so they never queue behind orders, and the
//! reconciler repeats them without limit, so one that fails here is simply reported.

use crate::link::{LARGEST_BATCH, Link, Status};
use crate::wire::Wire;
use domain::IntentKey;
use futures_util::{StreamExt, stream};
use protocol::topics::{Call, Envelope, Probe, Topic};
use protocol::venue::Question;
use runtime::Shutdown;
use runtime::trace::{Hop, SpanKind};
use std::collections::HashSet;
use std::sync::Arc;
use tokio::task::JoinSet;

const BATCHES_AT_ONCE: usize = 8;
const CALLS_PER_BATCH: usize = 4;

pub async fn run(link: &Arc<Link<impl Wire>>, stop: &Shutdown) {
    let mut consumer =
        link.bus.leader::<Probe>(Topic::Probes(link.name.clone()), "venue-adapter", link.store.clone());
    let mut calls = JoinSet::new();
    let consume = async {
        loop {
            let batch = consumer.next_batch(LARGEST_BATCH).await;
            let mut seen = HashSet::new();
            let distinct =
                batch.into_iter().filter(|probe| seen.insert((probe.message.intent, probe.message.fence)));
            let (fences, queries): (Vec<_>, Vec<_>) = distinct.partition(|probe| probe.message.fence);
            for (call, probes) in [(Call::Fence, fences), (Call::Query, queries)] {
                let intents = probes.into_iter().map(|probe| probe.map(|it| it.intent)).collect();
                let link = link.clone();
                calls.spawn(async move { link.ask(call, intents).await });
            }
            consumer.done();
            while calls.try_join_next().is_some() {}
            while calls.len() >= BATCHES_AT_ONCE {
                calls.join_next().await;
            }
        }
    };
    stop.run_until_cancelled::<_>(consume).await;
    consumer.close().await;
}

impl<W: Wire> Link<W> {
    /// Queries or fences these intents, and reports the answers. While the link is down it does nothing.
    pub async fn ask(&self, call: Call, mut intents: Vec<Envelope<IntentKey>>) {
        let limit = tokio::select! {
            limit = self.when_up() => limit,
            () = self.status_is(Status::is_down) => return,
        };
        let calls = std::iter::from_fn(|| {
            let some: Vec<_> = intents.drain(..limit.min(intents.len())).collect();
            (!some.is_empty()).then(|| self.ask_once(call, some))
        });
        stream::iter(calls.collect::<Vec<_>>()).buffer_unordered(CALLS_PER_BATCH).collect::<()>().await;
    }

    async fn ask_once(&self, call: Call, mut intents: Vec<Envelope<IntentKey>>) {
        let catalog = self.store.catalog();
        intents.retain(|asked| catalog.tenant(asked.message.tenant).is_some());
        let name = format!("venue {call}");
        let follow = |asked: &mut Envelope<_>| {
            Hop::follow(&name, SpanKind::Client, &mut asked.trace, asked.claim_epoch)
        };
        let hops: Vec<_> = intents.iter_mut().map(follow).collect();
        let question = |asked: &Envelope<IntentKey>| {
            Some(Question {
                tenant: catalog.tenant(asked.message.tenant)?.name.clone(),
                reference: asked.message.reference,
                claim_epoch: (call == Call::Fence).then(|| asked.claim_epoch.unwrap_or_default().max(1)),
                traceparent: asked.trace.as_ref().map(|trace| trace.traceparent.clone()),
            })
        };
        let questions = intents.iter().filter_map(question).collect();
        let asked = self.asking();
        let reply = if call == Call::Fence {
            self.wire.fence(questions).await
        } else {
            self.wire.query(questions).await
        };
        drop(hops);
        self.publish_or_warn(&asked, &self.reports_of(call, intents, reply).await).await;
    }
}
