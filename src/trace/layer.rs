//! Turning trace events back into intervals.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::{Interval, Kind, Timeline};

/// A `tracing-subscriber` layer that collects a [`Timeline`]. It filters nothing out for other
/// layers, and needs the target `cellrt` enabled at `TRACE`. Clones share one timeline.
///
/// ```
/// use cellrt::{Complex, Fft, TimelineLayer};
/// use tracing_subscriber::prelude::*;
///
/// let layer = TimelineLayer::new();
/// let subscriber = tracing_subscriber::registry().with(layer.clone()); // .with(your own layers)
/// tracing::subscriber::set_global_default(subscriber)?;
/// Fft::<f32>::new(64)?.forward_in_place(&mut [Complex::ONE; 64])?;
/// assert!(layer.take().intervals.iter().any(|interval| interval.name == "transform"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct TimelineLayer {
    /// Its times count from `epoch` until it is taken.
    timeline: Arc<Mutex<Timeline>>,
    epoch: Instant,
    capacity: usize,
}

/// When a call's span was opened.
struct Opened(Instant);

impl Default for TimelineLayer {
    fn default() -> Self {
        Self::with_capacity(Self::CAPACITY)
    }
}

impl TimelineLayer {
    pub(crate) const CAPACITY: usize = 1 << 19;

    /// A layer that keeps up to 524,288 intervals.
    pub fn new() -> Self {
        Self::default()
    }

    /// A layer that keeps up to `capacity` intervals, and counts later ones as dropped.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { timeline: Arc::default(), epoch: Instant::now(), capacity }
    }

    /// All that finished calls have recorded since the last `take`, from its first interval on.
    pub fn take(&self) -> Timeline {
        let mut timeline = std::mem::take(&mut *self.timeline.lock());
        let first = timeline.intervals.iter().map(|interval| interval.ns.start).min().unwrap_or(0);
        for Interval { ns, .. } in &mut timeline.intervals {
            *ns = ns.start - first..ns.end - first;
        }
        timeline
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TimelineLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id).filter(|_| attributes.metadata().target() == "cellrt")
        {
            span.extensions_mut().replace(Opened(Instant::now()));
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let span = context.event_span(event).filter(|_| event.metadata().target() == "cellrt");
        let Some(opened) = span.and_then(|span| Some(span.extensions().get::<Opened>()?.0)) else {
            return;
        };
        let mut fields = Fields::default();
        event.record(&mut fields);
        let Fields { kind, name, spe, start, end, dropped, crowded, self_served, details } = fields;
        let mut timeline = self.timeline.lock();
        timeline.crowded |= crowded;
        timeline.self_served |= self_served;
        timeline.dropped += dropped;
        let Some(kind) = kind else { return };
        if timeline.intervals.len() == self.capacity {
            timeline.dropped += 1;
            return;
        }
        let origin = (opened - self.epoch).as_nanos() as u64;
        timeline.intervals.push(Interval {
            spe,
            kind,
            name,
            ns: origin + start..origin + end,
            details,
        });
    }
}

#[derive(Default)]
struct Fields {
    kind: Option<Kind>,
    name: String,
    spe: usize,
    start: u64,
    end: u64,
    dropped: u64,
    crowded: bool,
    self_served: bool,
    details: Vec<(&'static str, u64)>,
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        // `kind` comes first, and names the interval unless a later field does.
        self.name = match field.name() {
            "kind" if value == "stall" => "DMA stall".into(),
            "on" => format!("{value} wait"),
            _ => value.into(),
        };
        if field.name() == "kind" {
            self.kind = match value {
                "job" => Some(Kind::Job),
                "stage" => Some(Kind::Stage),
                "get" | "put" => Some(Kind::Transfer),
                "signal" => Some(Kind::Signal),
                "arrive" => Some(Kind::Arrive),
                "stall" => Some(Kind::Stall),
                "wait" => Some(Kind::Wait),
                _ => None,
            };
        }
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        match field.name() {
            "spe" => self.spe = value as usize,
            "start_ns" => self.start = value,
            "end_ns" => self.end = value,
            "count" => self.dropped = value,
            name => self.details.push((name, value)),
        }
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        *if field.name() == "crowded" { &mut self.crowded } else { &mut self.self_served } = value;
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}
