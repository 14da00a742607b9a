#!/bin/bash
# The recipe's script. No FFTW is among its packages, so Meson chooses the built-in FFT.
set -euo pipefail

has_tests=false
[ "$(uname)" != Linux ] || [ "${CONDA_BUILD_CROSS_COMPILATION:-0}" = 1 ] || has_tests=true

# shellcheck disable=SC2086 # conda's compilers set several words
meson setup build ${MESON_ARGS:-} --prefix="$PREFIX" -Dlibdir=lib -Dtests=$has_tests -Dexamples=false
if $has_tests; then
    # What the versions of the dependencies, and the lack of a private copy, could change.
    meson test -C build --print-errorlogs base/version numeric/fft numeric/roots random/gaussian \
        random/stream io/json pld/closed_forms strategy/optimize run/dlpack run/samples \
        interface/same_bits hosts/symbols-{shared,static} hosts/fork-static reference/poisson
fi
meson configure build -Dtests=false
meson install -C build --quiet
