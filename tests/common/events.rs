//! Collects the trace events of a call.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use tracing::field::{Field, Visit};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

#[derive(Debug, Default)]
pub struct Event(BTreeMap<&'static str, String>);

impl Event {
    /// The field, or "" if the event has none.
    pub fn text(&self, field: &str) -> &str {
        self.0.get(field).map_or("", String::as_str)
    }

    pub fn number(&self, field: &str) -> usize {
        self.text(field).parse().unwrap_or_else(|_| panic!("no number {field} in {self:?}"))
    }

    pub fn is(&self, kind: &str) -> bool {
        self.text("kind") == kind
    }
}

impl Visit for Event {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name(), value.into());
    }
}

struct Collector(Arc<Mutex<Vec<Event>>>);

impl<S: tracing::Subscriber> Layer<S> for Collector {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let mut fields = Event::default();
        event.record(&mut fields);
        self.0.lock().unwrap().push(fields);
    }
}

pub fn events_of(call: impl FnOnce()) -> Vec<Event> {
    // As in `Timeline::record`.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let events = Arc::default();
    let subscriber = tracing_subscriber::registry().with(Collector(Arc::clone(&events)));
    tracing::subscriber::with_default(subscriber, call);
    std::mem::take(&mut *events.lock().unwrap())
}
