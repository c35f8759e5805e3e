#!/usr/bin/env bash
# Usage: run.sh [SECONDS]. Fuzzes sizes, ranges, durations and --set. Needs clang-16 and libclang-rt-16-dev.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
cmake -B build-fuzz -DCMAKE_CXX_COMPILER=clang++-16 -DRIB_TESTS=ON -DRIB_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug \
  '-DCMAKE_CXX_FLAGS_DEBUG=-O1 -g1 -fsanitize=fuzzer-no-link,float-cast-overflow'
cmake --build build-fuzz --parallel "$(nproc)" --target rib_fuzzer

mkdir -p build-fuzz/corpus
cd build-fuzz
number=0
for seed in '1.5 MiB' '4*L2' 'L3/2' '1h30m' '2%' '1e3' 'measure.size=[0, {from="4KiB", to=L2, times=2}]' \
  'measure.number={from=-1,to=2,step=0.5}' $'measure.count=1,2\nmeasure.range={same_as=size}' 'runs=3' \
  $'interfere1.workload=w\ninterfere.placement=sibling\ninterfere1.size={same_as="measure.size"}' \
  $'baseline.flag=yes\nplot.x=measure.choice\nmeasure.choice=[one,two]'; do
  number=$((number + 1))
  printf %s "$seed" >"corpus/seed-$number"
done
tests/rib_fuzzer -max_total_time="${1:-180}" -max_len=200 -timeout=20 corpus
