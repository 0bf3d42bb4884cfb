//! Recording timelines.

use cellrt::TimelineLayer;
use pyo3::prelude::*;
use tracing::subscriber::DefaultGuard;
use tracing_subscriber::prelude::*;

/// Records the calls of the thread that makes it, until it is finished.
#[pyclass(unsendable)]
pub struct Recorder {
    layer: TimelineLayer,
    guard: Option<DefaultGuard>,
}

#[pymethods]
impl Recorder {
    #[new]
    fn new() -> Self {
        let layer = TimelineLayer::new();
        let subscriber = tracing_subscriber::registry().with(layer.clone());
        Self { layer, guard: Some(tracing::subscriber::set_default(subscriber)) }
    }

    /// The file's contents, and the summary.
    fn finish(&mut self, is_svg: bool) -> PyResult<(Vec<u8>, String)> {
        self.guard = None;
        let (timeline, mut file) = (self.layer.take(), Vec::new());
        if is_svg { timeline.write_svg(&mut file) } else { timeline.write_json(&mut file) }?;
        Ok((file, timeline.summary().to_string()))
    }
}
