#!/usr/bin/env bash
# Usage: run.sh BUILD-FOLDER
# Installs RIB by `cmake --install`, from its .deb and from its archive, hides the build folder, and uses each as a user would.
set -euo pipefail
build=$(realpath "$1")
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
work=$(mktemp -d -t 'rib install.XXXXXX')
trap '[[ ! -d $build-hidden ]] || mv -T "$build-hidden" "$build"; rm -rf "$work"' EXIT
cd "$work"
export XDG_CACHE_HOME=$work/cache

says() {
  local output
  output=$("${@:2}")
  grep -Eq -- "$1" <<<"$output" || { printf 'FAILED: %s does not say "%s":\n%s\n' "${*:2}" "$1" "$output" && false; }
}

completes() {
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _rib "$1" "${*: -1}" "${*: -2:1}"
  echo "${COMPREPLY[*]}"
}

use() {
  local prefix=$1 PATH=$1/bin:$PATH
  rm -f s.db
  cp "$prefix/share/rib/examples/hash_table.cpp" mine.cpp
  says l1d_size rib probe --format csv -o s.db
  says ',ok,' rib run fft.3 -o s.db --runs 1 --repeats 2 --set measure.size=4KiB --set interfere1.accessed=64KiB \
    --format csv
  says '^Warm:' rib sensitivity mine.cpp -o s.db --runs 2 --up-to 16KiB
  says 'of CPU time' rib sensitivity -o s.db --runs 1 --up-to 16KiB -- gzip -c /bin/sh
  rib report s.db -o page.html
  says '<svg|image/svg' cat page.html
  says 'rib sensitivity' man -l "$prefix/share/man/man1/rib.1"
  test -f "$prefix/share/rib/experiments/fft.3.toml" -a -f "$prefix/share/rib/plots/chart.gp"
  # shellcheck source=packaging/completion.sh
  source "$prefix/share/bash-completion/completions/rib"
  says '^report$' completes rib rep
  says '^--repeats$' completes rib run --rep
  says '^caches.1 caches.2 ' completes rib run caches.
}

# Runs the blocks of the tutorial that are marked as shell commands.
follows_tutorial() {
  local PATH=$1/bin:$PATH
  cp -r "$1/share/rib/examples/tutorial" tutorial
  # shellcheck disable=SC2016
  sed -n '/^```sh$/,/^```$/{/^```/!p}' "$1/share/rib/docs/tutorial.md" >tutorial/commands
  export GIT_{AUTHOR,COMMITTER}_{NAME=Tutorial,EMAIL=tutorial@example.org}
  says 'When lukewarm' env -C tutorial bash -e commands
}

# No process of the archive, not even a plug-in's, takes a library from the system that the archive has too.
brings_libraries() {
    printf '[[interfere]]\nworkload = "fft"\n' >after.toml
  LD_DEBUG=libs LD_DEBUG_OUTPUT=$work/loaded "$1/bin/rib" explain mine.cpp --after after.toml --runs 1 --footprint f.csv \
    -o s.db >/dev/null
says "init: .*/rib/lib/libfftw3" cat loaded.*
  local library
  for library in "$1"/lib/rib/lib/lib{fftw3,papi,Zydis,sqlite3}.*; do
    says "^${library##*/} " cat "$1/share/rib/notices/README"
    if grep -E "init: (/usr)?/lib/.*/${library##*/}" loaded.*; then false; fi
  done
}

# The action's last step fails when the tutorial's change is taken back.
gates_as_action() {
  git -C tutorial commit --quiet -m "Do without streams" price.hpp
  git -C tutorial checkout --quiet HEAD^ price.hpp
  local status=0
  env -C tutorial "RUNNER_TEMP=$work/action" GITHUB_PATH=path GITHUB_STEP_SUMMARY=summary.md GATE_SUBJECT=price.cpp \
    GATE_BUILD= GATE_AGAINST=HEAD GATE_FAIL_ABOVE=3% 'GATE_OPTIONS=--under warm' "$here/../../packaging/action.sh" gate \
    >/dev/null || status=$?
  test "$status" = 1
  says 'The gate fails' cat tutorial/summary.md
}

builds_plugin() {
  cmake -S "$here/$1" -B "$1" "${@:2}" >/dev/null
  cmake --build "$1" >/dev/null
  says '^hash-table,' installed/bin/rib list workloads --plugin "$1/libplugin.so" --format csv
}

cmake --install "$build" --prefix "$work/installed" >/dev/null
cpack --config "$build/CPackConfig.cmake" -B packages >/dev/null
says 'libfftw3' dpkg-deb --field packages/rib_*.deb Depends
dpkg-deb --extract packages/rib_*.deb unpacked
test ! -e unpacked/usr/lib/rib/lib -a ! -e installed/lib/rib/lib
mkdir -p action/rib && tar -xf packages/rib-*.tar.gz -C action/rib --strip-components 1
mv -T "$build" "$build-hidden"

use "$work/action/rib"
brings_libraries "$work/action/rib"
use "$work/unpacked/usr"
follows_tutorial "$work/unpacked/usr"
gates_as_action
builds_plugin package "-DCMAKE_PREFIX_PATH=$work/installed"
builds_plugin fetched "-DRIB_REPOSITORY=file://$(git -C "$here" rev-parse --show-toplevel)" \
  "-DRIB_COMMIT=$(git -C "$here" rev-parse HEAD)"
says ',shared_loop/12,ok,' installed/bin/rib run package/suite/suite_rib.so -o s.db --runs 1 --format csv
says '^BM_MapFind/16$' installed/bin/rib bench fetched/suite.so --list
says '^checksum$' installed/bin/rib bench installed/share/rib/examples/checksum.c --list
test -f installed/share/rib/examples/rust/../../framework/sdk/rust/src/lib.rs
echo "The installed copies work"
