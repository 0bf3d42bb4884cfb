//! What a barrier costs.

use std::time::Duration;

use hdrhistogram::Histogram;

use super::Fault;
use super::episode::{Episode, Part, Times};
use super::script::Pattern;

/// The outcome of a test. Its figures leave out the episodes that were crowded onto one core, and
/// the one with a fault.
///
/// ```
/// let report = cellrt::lab::Lab::new().rounds(1000).test_variant(cellrt::Variant::Central)?;
/// println!("{:?} from the last arrival to the last exit", report.latency.median);
/// assert_eq!(report.rounds, 1000);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The threads that met.
    pub spes: usize,
    /// The rounds of the episodes that ended well.
    pub rounds: u64,
    /// The first fault, if the barrier has one.
    pub fault: Option<Fault>,
    /// From the last arrival to the last exit, with one reading of the clock in it. Only rounds
    /// without work between arriving and waiting count.
    pub latency: Percentiles,
    /// From the first exit to the last, in the same rounds.
    pub exit_spread: Percentiles,
    /// The CPU time of all SPEs per round, their work included, where the system says.
    pub cpu_time: Option<Duration>,
    /// The messages of all SPEs per round, if the barrier counts them.
    pub messages: Option<f64>,
    /// The time per round that working between arriving and waiting saved, against the same episode
    /// with that work after the wait: the median over such pairs.
    pub hidden: Duration,
    /// The median time of a signal between two SPEs during the test, if they have two cores. A
    /// virtual machine's cores move, so compare only reports in which this is alike.
    pub signal: Option<Duration>,
}

/// A distribution of times, to three digits. [`Report`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Percentiles {
    pub median: Duration,
    pub p99: Duration,
    pub p99_9: Duration,
    pub max: Duration,
}

/// Nanoseconds, in memory that does not grow with their number.
pub struct Distribution(Histogram<u64>);

impl Default for Distribution {
    fn default() -> Self {
        Self(Histogram::new(3).expect("three digits are within its range"))
    }
}

impl Distribution {
    pub fn add(&mut self, nanoseconds: u64) {
        self.0.record(nanoseconds).expect("it grows to fit");
    }

    fn percentiles(&self) -> Percentiles {
        let [median, p99, p99_9, max] = [0.5, 0.99, 0.999, 1.0]
            .map(|quantile| Duration::from_nanos(self.0.value_at_quantile(quantile)));
        Percentiles { median, p99, p99_9, max }
    }
}

/// A report in the making.
#[derive(Default)]
pub struct Figures {
    pub rounds: u64,
    /// The rounds that the sums below are of.
    measured: u64,
    cpu: Option<Duration>,
    messages: Option<u64>,
    latency: Distribution,
    exit_spread: Distribution,
    hidden: Distribution,
    pub signal: Distribution,
    /// The rounds and nanoseconds of the last split episode.
    split: (usize, u64),
}

impl Figures {
    /// Adds an episode that ended well.
    pub fn add(&mut self, episode: &Episode) {
        let (pattern, rounds) = (episode.script.pattern, episode.script.rounds);
        self.rounds += rounds as u64;
        if pattern == Pattern::Crowded {
            return;
        }
        let costs = || episode.parts.iter().filter_map(|part| part.costs.get());
        self.measured += rounds as u64;
        self.cpu = costs().map(|costs| costs.cpu).chain(self.cpu.map(Some)).sum();
        self.messages = costs().map(|costs| costs.messages).chain(self.messages.map(Some)).sum();

        let range = |times: fn(&Part) -> &Times, round| {
            let times = episode.parts.iter().filter_map(|part| times(part).get(round));
            times.fold((u64::MAX, 0), |(first, last), time| (first.min(time), last.max(time)))
        };
        let end = costs().map(|costs| costs.end).max().unwrap_or(0);
        let length = end.saturating_sub(range(|part| &part.arriving, 0).0);
        if pattern == Pattern::Split {
            self.split = (rounds, length);
            return;
        }
        if pattern == Pattern::Fused && self.split.0 == rounds {
            self.hidden.add(length.saturating_sub(self.split.1) / rounds as u64);
        }
        for round in 0..rounds {
            let (first_exit, last_exit) = range(|part| &part.passed, round);
            self.latency.add(last_exit.saturating_sub(range(|part| &part.arriving, round).1));
            self.exit_spread.add(last_exit.saturating_sub(first_exit));
        }
    }

    pub fn report(&self, spes: usize, fault: Option<Fault>) -> Report {
        Report {
            spes,
            rounds: self.rounds,
            fault,
            latency: self.latency.percentiles(),
            exit_spread: self.exit_spread.percentiles(),
            cpu_time: self.cpu.map(|cpu| cpu.div_f64(self.measured as f64)),
            messages: self.messages.map(|messages| messages as f64 / self.measured as f64),
            hidden: self.hidden.percentiles().median,
            signal: (!self.signal.0.is_empty()).then(|| self.signal.percentiles().median),
        }
    }
}
