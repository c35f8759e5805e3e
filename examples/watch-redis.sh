#!/usr/bin/env bash
# How much slower than warm is a SET inside Redis, when the server is busy and when it is nearly idle?
#
#   examples/watch-redis.sh [STORE]
#
# It needs redis-server, redis-cli and redis-benchmark. The server listens only on a Unix socket in a temporary folder.
# RIB names the program, if it is not on the PATH.
set -euo pipefail
store=${1:-results/rib.db}
folder=$(mktemp -d)
socket=$folder/redis.sock
stop_server() { redis-cli -s "$socket" shutdown nosave 2>/dev/null || true; }
trap 'stop_server; rm -r "$folder"' EXIT

# Usage: watch_under CLIENT...
watch_under() {
  "${RIB:-rib}" watch setCommand -o "$store" -- \
    redis-server --port 0 --unixsocket "$socket" --save '' --dir "$folder" >/dev/null &
  local rib=$!
  until [[ -S $socket ]]; do kill -0 "$rib" && sleep 0.05 || exit 1; done
  "$@" >/dev/null
  stop_server
  wait "$rib"
}

echo "Busy, with 32 commands in each request:" >&2
watch_under redis-benchmark -s "$socket" -t set -n 4000000 -c 4 -P 32 -q

echo "Nearly idle, with 1 ms between requests:" >&2
watch_under redis-cli -s "$socket" -r 3000 -i 0.001 set key value
