//! Timelines: the layer, the summary and the two file formats.

mod common;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cellrt::{Bus, Fft, Interval, Kind, Timeline, TimelineLayer};
use common::{noise, runtime};
use serde_json::Value;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

fn of_thesis(spes: usize) -> Timeline {
    let mut fft =
        Fft::<f32>::new(4096).unwrap().on(&runtime(spes, Bus::Dma)).partitions(16).unwrap();
    Timeline::record(|| (0..2).for_each(|_| fft.forward_in_place(&mut noise(4096, 1)).unwrap())).1
}

fn json(timeline: &Timeline) -> Value {
    let mut bytes = Vec::new();
    timeline.write_json(&mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// The texts of the picture, and the number of its rectangles.
fn svg(timeline: &Timeline) -> (Vec<String>, usize) {
    let mut bytes = Vec::new();
    timeline.write_svg(&mut bytes).unwrap();
    let document = roxmltree::Document::parse(std::str::from_utf8(&bytes).unwrap()).unwrap();
    let named = |name| document.descendants().filter(move |node| node.has_tag_name(name));
    (named("text").map(|node| node.text().unwrap().into()).collect(), named("rect").count())
}

fn interval(kind: Kind, name: &str, ns: std::ops::Range<u64>) -> Interval {
    Interval { spe: 0, kind, name: name.into(), ns, details: Vec::new() }
}

#[test]
fn the_summary_of_a_known_timeline() {
    let mut timeline = Timeline::default();
    timeline.intervals = vec![
        interval(Kind::Job, "job", 0..1000),
        interval(Kind::Stage, "outer", 100..700),
        interval(Kind::Stage, "inner", 200..300),
        interval(Kind::Stall, "DMA stall", 400..500),
        interval(Kind::Wait, "barrier wait", 800..950),
        interval(Kind::Transfer, "get", 0..250),
        interval(Kind::Transfer, "put", 200..500),
    ];
    let summary = timeline.summary();
    let s = summary.spes[0];
    assert_eq!(
        [s.total, s.compute, s.stall, s.wait, s.transfer, s.hidden],
        [1000, 500, 100, 150, 500, 300]
    );
    let text = summary.to_string();
    assert!(
        text.lines()
            .nth(1)
            .unwrap()
            .split_whitespace()
            .eq(["0", "1.0", "50%", "10%", "15%", "25%", "60%"])
    );
}

#[test]
fn chrome_events_hold_every_interval_and_nest_on_named_tracks() {
    let timeline = of_thesis(3);
    let trace = json(&timeline);
    let (mut names, mut open, mut slices, mut bytes) =
        (BTreeMap::new(), BTreeMap::<_, Vec<u64>>::new(), 0, 0);
    for event in trace["traceEvents"].as_array().unwrap() {
        let track = event["tid"].as_u64();
        if event["name"] == "thread_name" {
            names.insert(track, event["args"]["name"].as_str().unwrap());
        } else if event["ph"] == "X" {
            let [start, len] =
                ["ts", "dur"].map(|key| (event[key].as_f64().unwrap() * 1e3).round() as u64);
            let open = open.entry(track).or_default();
            open.retain(|&end| end > start);
            assert!(open.iter().all(|&end| start + len <= end), "{event}");
            open.push(start + len);
            assert_eq!(
                names[&track].contains("DMA"),
                event["cat"] == "Transfer" || event["cat"] == "Signal"
            );
            (slices, bytes) = (slices + 1, bytes + event["args"]["bytes"].as_u64().unwrap_or(0));
        }
    }
    // Twice: SPEs 0 and 1 both fetch the interleaved input; to solvers; to combiners; out.
    assert_eq!((slices, bytes), (timeline.intervals.len(), 2 * 5 * 8 * 4096));
    assert!(
        names.into_values().filter(|name| !name.contains("DMA")).eq(["SPE 0", "SPE 1", "SPE 2"])
    );
}

#[test]
fn the_picture_has_a_legend_and_says_when_spes_outnumber_cores() {
    let (texts, _) = svg(&of_thesis(8));
    for wanted in ["partition", "solve", "combine", "get", "put", "barrier wait", "SPE 7"] {
        assert!(texts.iter().any(|text| text == wanted), "{wanted} in {texts:?}");
    }
    let crowded = runtime(8, Bus::Dma).cores() < 8;
    assert_eq!(texts.iter().any(|text| text.contains("outnumbered cores")), crowded);
}

#[test]
fn names_stay_text() {
    const NAME: &str = "</text><script>\"&\\ µ\n\u{1}";
    let runtime = runtime(1, Bus::Direct);
    let program = |spe: &cellrt::Spe, ()| {
        let _stage = spe.stage(NAME, 0);
        Ok(())
    };
    let (_, timeline) = Timeline::record(|| runtime.run([()], program));
    assert!(
        json(&timeline)["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["name"] == NAME)
    );
    assert!(svg(&timeline).0.contains(&NAME.replace(['\n', '\u{1}'], "\u{fffd}")));
}

#[test]
fn empty_and_dense_timelines_make_small_valid_pictures() {
    let mut timeline = Timeline::default();
    assert_eq!(
        (svg(&timeline).1, json(&timeline)["traceEvents"].as_array().unwrap().len()),
        (1, 1)
    );
    timeline.intervals =
        (0..100_000).map(|i| interval(Kind::Stage, &i.to_string(), i..i + 1)).collect();
    let (texts, rectangles) = svg(&timeline);
    assert!(texts.len() < 30 && rectangles < 2000);
}

#[test]
fn the_layer_is_bounded_and_leaves_other_layers_their_events() {
    struct Counter(Arc<AtomicUsize>);
    impl<S: tracing::Subscriber> Layer<S> for Counter {
        fn on_event(&self, _: &tracing::Event<'_>, _: Context<'_, S>) {
            self.0.fetch_add(1, Relaxed);
        }
    }
    let (layer, seen) = (TimelineLayer::with_capacity(4), Arc::new(AtomicUsize::new(0)));
    let subscriber = tracing_subscriber::registry().with(Counter(seen.clone())).with(layer.clone());
    tracing::subscriber::with_default(subscriber, || {
        tracing::info!(kind = "stage", "not ours");
        // A job and ten pieces of one row.
        Fft::<f32>::new(4096).unwrap().forward_in_place(&mut noise(10 * 4096, 1)).unwrap();
    });
    let timeline = layer.take();
    assert_eq!((timeline.intervals.len(), timeline.dropped, seen.load(Relaxed)), (4, 7, 12));
    assert_eq!(json(&timeline)["otherData"]["dropped"], 7);
    assert!(timeline.summary().to_string().contains("7 records"));
    assert_eq!(layer.take(), Timeline::default());
}

#[test]
fn an_overflowing_timeline_keeps_the_start_of_every_spe_and_its_notes() {
    let (layer, runtime) = (TimelineLayer::with_capacity(300), runtime(3, cellrt::Bus::Dma));
    let program = |spe: &cellrt::Spe, _| {
        for round in 0..70_000 {
            drop(spe.stage("tick", round));
            if round < 10 {
                spe.arrive().and(spe.wait_barrier())?;
            }
        }
        Ok(())
    };
    let subscriber = tracing_subscriber::registry().with(layer.clone());
    tracing::subscriber::with_default(subscriber, || runtime.run(0..3, program)).unwrap();
    let timeline = layer.take();
    assert!((0..3).all(|spe| timeline.intervals.iter().any(|interval| interval.spe == spe)));
    assert!(
        timeline.dropped > 3 * 70_000 - 300
            && json(&timeline)["otherData"]["dropped"] == timeline.dropped
    );
    assert_eq!(timeline.self_served, !runtime.has_engine());
}

#[test]
fn a_file_is_whole_though_its_writer_is_never_flushed_or_dropped() {
    let timeline = of_thesis(2);
    let [mut trace, mut picture] = [(); 2].map(|()| std::io::BufWriter::new(Vec::new()));
    timeline.write_json(&mut trace).and(timeline.write_svg(&mut picture)).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(trace.get_ref()).unwrap(), json(&timeline));
    assert!(picture.get_ref().ends_with(b"</svg>\n"));
}
