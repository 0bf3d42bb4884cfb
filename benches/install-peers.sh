#!/usr/bin/env bash
# Installs the libraries that `cargo bench` races against into target/peers.
# Needs pip, micromamba, cargo, make and a C compiler. Nothing else in the project needs them.
set -euo pipefail
cd "$(dirname "$0")/.."
peers=$PWD/target/peers
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$peers"

# Intel IPP, MKL and OpenMP, from Intel's own wheels.
python3 -m pip install --quiet --ignore-installed --no-deps --prefix "$peers" ipp mkl intel-openmp
for library in "$peers"/lib/libipp*.so.12; do
  ln -sf "$library" "$library.1" # the name that IPP's dispatcher looks for
done

# OpenBLAS and BLIS, each with threads that wait between calls.
micromamba create -y -q -p "$peers/blas" -c conda-forge 'libopenblas=*=*pthreads*' 'blis=*=*openmp*'

# FFTW, from the source inside the crate fftw-src: distributions' builds stop at AVX.
cargo init --quiet --vcs none --name fetch "$work"
cargo add --quiet --manifest-path "$work/Cargo.toml" fftw-src@0.8 --no-default-features
cargo vendor --quiet --manifest-path "$work/Cargo.toml" "$work/vendor" >/dev/null
cd "$work"/vendor/fftw-src/fftw-3*
find . -exec touch -r configure {} + # equal times, or make tries to rerun autoconf
for precision in enable-float disable-float; do
  cp -a . "$work/$precision"
  (
    cd "$work/$precision"
    sh configure --quiet --prefix="$work" --disable-{fortran,static,doc,dependency-tracking} \
      --enable-{sse2,avx2,avx512,shared,threads} --with-combined-threads --$precision
    keep() { make --silent -j"$(nproc)" >/dev/null && install -Dt "$peers/lib/$1" .libs/libfftw3*.so.3; }
    keep avx512
    # The same library, told that the CPU lacks AVX-512.
    printf '#include "kernel/ifftw.h"\nint X(have_simd_avx512)(void) { return 0; }\n' >simd-support/avx512.c
    keep avx2
  )
done
