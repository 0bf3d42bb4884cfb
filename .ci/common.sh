# Shared by the scripts here, which expect Debian, rustup, Python and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=${XDG_CACHE_HOME:-$HOME/.cache}/cellrt

step() { printf '\n== %s\n' "$*"; }

# debian PACKAGE...
debian() {
  dpkg -s "$@" >/dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq "$@" >/dev/null; }
}

# conda NAME PACKAGE...: installs the packages in $tools/NAME.
conda() {
  [ -d "$tools/$1/bin" ] || micromamba create -y -q -p "$tools/$1" -c conda-forge "${@:2}"
}

# Puts a Python with the tests' packages first on the path.
python_tools() {
  [ -x "$tools/python/bin/pip" ] || python3 -m venv "$tools/python"
  PATH=$tools/python/bin:$PATH
  python -m pip install --quiet 'pip>=25.1'
  python -m pip install --quiet --only-binary :all: --group bindings/python/pyproject.toml:dev
}

# Mesa's Vulkan device. Its loader looks for a display under XDG_RUNTIME_DIR, and complains if that is unset.
software_vulkan() {
  debian mesa-vulkan-drivers libvulkan-dev
  export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$tools}
}

# loom [--ignored]: the models of the barriers, the desk and the sleep protocol.
loom() {
  RUSTFLAGS="--cfg loom -D warnings" timeout 900 \
    cargo test -p cellrt --lib --target-dir target/loom models -- "$@"
}

# cross ARGUMENT...: cargo of a toolchain that also has the standard library's source, and that library for other systems.
cross() {
  conda rust-1.94-all {rust,rust-src,rust-std-{aarch64-unknown-linux-gnu,aarch64-apple-darwin,x86_64-pc-windows-msvc}}=1.94.0
  PATH=$tools/rust-1.94-all/bin:$PATH CARGO_TARGET_DIR=target/cross \
    CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
    cargo "$@"
}
