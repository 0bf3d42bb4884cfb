//! The CPU's butterflies as WGSL functions: they run on the recording back end, and each node of the tape
//! becomes a line.

use crate::kernels::butterfly::dft;
use crate::kernels::complex::Cx;
use crate::simd::Spu;
use crate::simd::tape::{self, Action, Math, Node, Quad, Source};

type Taped = Cx<Spu<f32>>;

/// `product`, and each of `dft2` to `dft16` that `body` calls. All take points, and return an array of them.
pub fn called_in(body: &str) -> String {
    let butterflies = [butterfly::<2>, butterfly::<4>, butterfly::<8>, butterfly::<16>];
    let called =
        (1..).zip(butterflies).filter(|(bits, _)| body.contains(&format!("dft{}(", 1 << bits)));
    let product = function("product", |[a, b]| [a.times(b)]);
    called.fold(product, |text, (_, butterfly)| text + &butterfly())
}

fn butterfly<const RADIX: usize>() -> String {
    function(&format!("dft{RADIX}"), |x: [Taped; RADIX]| {
        let mut y = x;
        dft::<_, RADIX>(|j| x[j], |k, value| y[k] = value);
        y
    })
}

/// The tape of `kernel`, over a store that has its inputs and then its outputs.
fn record<const IN: usize, const OUT: usize>(
    kernel: impl Fn([Taped; IN]) -> [Taped; OUT],
) -> Vec<Node> {
    let mut store = vec![Quad::default(); 2 * (IN + OUT)];
    let store = std::ptr::from_mut(&mut store[..]);
    let points = store.cast::<Taped>();
    // SAFETY: the store is ours alone. It has room for the points, each of which is two quads of any bits.
    let mut passes = unsafe {
        tape::record(store, false, || {
            let outputs = kernel(points.cast::<[Taped; IN]>().read());
            points.add(IN).cast::<[Taped; OUT]>().write(outputs);
        })
    };
    passes.remove(0).nodes
}

fn function<const IN: usize, const OUT: usize>(
    name: &str,
    kernel: impl Fn([Taped; IN]) -> [Taped; OUT],
) -> String {
    let inputs: Vec<_> = (0..IN).map(|j| format!("x{j}: vec2f")).collect();
    let mut text = format!("\nfn {name}({}) -> array<vec2f, {OUT}> {{\n", inputs.join(", "));
    text += &format!("    var y: array<vec2f, {OUT}>;\n");
    let part = |place: usize| ["x", "y"][place % 2];
    for (i, Node { action, sources }) in record(kernel).into_iter().enumerate() {
        let [a, b, c] = [0, 1, 2].map(|j| match sources.get(j) {
            Some(Source::Node(index)) => format!("v{index}"),
            Some(Source::Literal(quad)) => format!("({:e}f)", f32::from_bits(quad[0])),
            None => String::new(),
        });
        let line = match action {
            Action::Load(place) => format!("let v{i} = x{}.{}", place / 2, part(place)),
            Action::Store(place) => format!("y[{}].{} = {a}", place / 2 - IN, part(place)),
            Action::Math(Math::Add) => format!("let v{i} = {a} + {b}"),
            Action::Math(Math::Sub) => format!("let v{i} = {a} - {b}"),
            Action::Math(Math::Mul) => format!("let v{i} = {a} * {b}"),
            Action::Math(Math::MulAdd) => format!("let v{i} = fma({a}, {b}, {c})"),
            Action::Math(Math::MulSub) => format!("let v{i} = fma({a}, {b}, -{c})"),
            Action::Math(Math::NegMulAdd) => format!("let v{i} = fma(-{a}, {b}, {c})"),
            Action::Shuffle(_) => unreachable!("butterflies have only arithmetic"),
        };
        text += &format!("    {line};\n");
    }
    text + "    return y;\n}\n"
}
