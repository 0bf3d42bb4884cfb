
struct Call {
    // What the parts of each point are multiplied by, as it comes in and as it goes out.
    before: vec2f,
    after: vec2f,
    // The number of workgroup 0, where one dispatch cannot hold them all.
    first: u32,
    // If set, the input is `sink`.
    in_place: u32,
    // Of its axis, in the study's schedule.
    stage: u32,
    // Hides a value from the compiler.
    zero: u32,
}

var<immediate> call: Call;
@group(0) @binding(0) var<storage, read> source: array<vec2f>;
@group(0) @binding(1) var<storage, read_write> sink: array<vec2f>;
@group(0) @binding(2) var<storage, read> twiddles: array<vec2f>;
@group(0) @binding(3) var<storage, read> gain_table: array<vec2f>;

fn times(a: vec2f, b: vec2f) -> vec2f {
    return product(a, b)[0];
}
