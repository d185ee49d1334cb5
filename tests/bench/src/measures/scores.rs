//! How rounds become one figure, and the targets that figures are held to.

use crate::bench::Bench;
use crate::options::Measure::{self, *};
use std::collections::BTreeMap;

/// Ours over Restate's, by measure.
pub type Ratios = BTreeMap<String, f64>;

/// The most that a ratio of latencies should be.
const LATENCY_TARGETS: [(Measure, Option<f64>); 5] = [
    (LoneP50, Some(0.5)),
    (P50At250, Some(0.6)),
    (P99At250, Some(1.0)),
    (StreamAt250, Some(0.7)),
    (P99At1000, None),
];
/// The least that a ratio of throughputs should be.
const THROUGHPUT_TARGETS: [(Measure, f64); 5] =
    [(Clients16, 3.0), (Clients64, 4.0), (Single, 6.0), (Fills, 5.0), (Batch, 10.0)];

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    pub fn verdict(self, figure: f64, unit: &str) -> String {
        let (is_met, side, bound) = match self {
            Self::AtMost(bound) => (figure <= bound, "at most", bound),
            Self::AtLeast(bound) => (figure >= bound, "at least", bound),
        };
        format!("target {side} {bound}{unit}: {}", if is_met { "met" } else { "MISSED" })
    }
}

/// One round's result for one measure.
struct Score {
    measure: Measure,
    ours: f64,
    theirs: Option<f64>,
}

impl Score {
    fn ratio(&self) -> Option<f64> {
        Some(self.ours / self.theirs?)
    }
}

#[derive(Default)]
pub struct Scores(Vec<Score>);

impl Scores {
    pub fn add(&mut self, measure: Measure, ours: f64, theirs: Option<f64>) {
        self.0.push(Score { measure, ours, theirs });
    }

    /// One stall of the disk decides a window, so each measure reports its median round.
    pub fn report(&self, bench: &Bench) -> Ratios {
        let latencies = LATENCY_TARGETS.map(|(measure, most)| (measure, "ms", 2, most.map(Target::AtMost)));
        let throughputs =
            THROUGHPUT_TARGETS.map(|(measure, least)| (measure, "orders/s", 0, Some(Target::AtLeast(least))));
        let mut ratios = Ratios::new();
        for (measure, unit, digits, target) in latencies.into_iter().chain(throughputs) {
            let mut rounds = Vec::from_iter(self.0.iter().filter(|score| score.measure == measure));
            if rounds.is_empty() || !bench.options.wants(measure) {
                continue;
            }
            let each =
                Vec::from_iter(rounds.iter().filter_map(|score| Some(format!("{:.2}", score.ratio()?))));
            let rank = |score: &Score| score.ratio().unwrap_or(score.ours);
            rounds.sort_by(|one, other| rank(one).total_cmp(&rank(other)));
            let median = rounds[rounds.len() / 2];
            let mut text = format!("{:.digits$} {unit}", median.ours);
            if let Some((ratio, theirs)) = median.ratio().zip(median.theirs) {
                text += &format!(", {ratio:.2}x Restate's {theirs:.digits$} (by round: {})", each.join(", "));
                text.extend(target.map(|target| format!("; {}", target.verdict(ratio, "x"))));
                ratios.insert(measure.key(), (1000.0 * ratio).round() / 1000.0);
            }
            bench.report.finding(&measure.key(), text);
        }
        ratios
    }
}

/// Of rounds that each have a figure and its words: the median one, with every round's figure after its words.
pub fn median_round(mut rounds: Vec<(f64, String)>) -> (f64, String) {
    let each = Vec::from_iter(rounds.iter().map(|(figure, _)| format!("{figure:.2}"))).join(", ");
    rounds.sort_by(|(one, _), (other, _)| one.total_cmp(other));
    let (figure, text) = &rounds[rounds.len() / 2];
    (*figure, format!("{text} (by round: {each})"))
}
