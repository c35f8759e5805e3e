#!/usr/bin/env bash
# Measures the published experiments, in about 20 minutes, and renews their summaries here and their main pictures
# in plots/. They take fewer samples than the files ask for; `rib run all` takes about an hour.
# With the argument "draw", it only renews those from results/catalogue.db.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
store=results/catalogue.db

if [[ ${1:-} != draw ]]; then
  rm -f "$store"
  build/rib probe -o "$store"
  build/rib run overhead.{1,2} tlb.1 caches.{1..4} fft.{1..5} fft.anomaly lzw.{1,2} -o "$store" \
    --runs 5 --repeats 3 --set warmup=1 --budget 12m
  build/rib run video.{1,2} files.{1..6} -o "$store" --runs 4 --repeats 2 --set warmup=0 --budget 9m
fi

build/rib summary "$store" --format markdown >results/catalogue.md
build/rib report "$store"
build/rib plot "$store" -o results/catalogue --format png
