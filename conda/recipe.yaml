# For rattler-build, with conda-forge as the only channel: see tests/packaging/conda.
package:
  name: libdpamp
  version: 0.3.0

source:
  path: ..

build:
  number: 0
  skip: win
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - meson
    - ninja
    - pkg-config
    - python
  host:
    - check
    - dlpack
    - json-c
    - libsodium
    - mpfr
    - nlopt
    - sleef
  ignore_run_exports:
    by_name:
      - check
      - libstdcxx
  run_exports:
    - ${{ pin_subpackage('libdpamp', upper_bound='x') }}

tests:
  - files:
      source:
        - docs/examples/shortest.c
    requirements:
      run:
        - ${{ compiler('c') }}
        - ${{ stdlib('c') }}
    script:
      - $CC $CFLAGS -o shortest docs/examples/shortest.c $LDFLAGS -ldpamp
      - ./shortest | grep -Ex 'mean 0\.(4[5-9]|5[0-5])'
      - dpamp calibrate --schedule poisson --rate 0.01 --steps 200 --epsilon 2 --delta 1e-5 | grep 'sigma  *0\.77'

about:
  summary: Batches, noise and accounting for differentially private training
  license: Apache-2.0
  license_file: COPYING
