#!/usr/bin/env bash
# Runs rib submit against a real two-node Slurm. Needs root, for a network namespace of its own: the daemons
# listen on every address. Usage: tests/slurm/run.sh build/rib
set -euo pipefail
rib=$(realpath "$1")
[[ ${2:-} == --inside ]] || exec unshare --net "$0" "$rib" --inside
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # without a second address Slurm resolves no host

cluster=$(mktemp -d)
daemons=()
finish() {
  local status=$?
  ((status == 0)) || tail -n 20 "$cluster"/*.log "$cluster"/*/*.parts/*/*.log >&2 || true
  scancel --name=rib || true
  kill "${daemons[@]}" || true
  wait
  rm -rf "$cluster"
}
trap finish EXIT

expect() {
  [[ $2 == "$3" ]] || { echo "FAILED: $1: expected '$3', got '$2'" >&2 && exit 1; }
  echo "ok: $1"
}
await() {
  for _ in {1..600}; do
    "$@" && return
    sleep 0.2
  done
  echo "FAILED: waited in vain for: $*" >&2
  exit 1
}

chmod 755 "$cluster"
export SLURM_CONF=$cluster/slurm.conf XDG_CACHE_HOME=$cluster/cache
cat >"$SLURM_CONF" <<EOF
ClusterName=rib
SlurmctldHost=localhost
AuthInfo=socket=$cluster/munge.sock,cred_expire=5
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool-%n
SlurmctldPidFile=$cluster/ctld.pid
SlurmdPidFile=$cluster/%n.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=n1 NodeAddr=127.0.0.1 NodeHostname=localhost Port=17001 CPUs=1
NodeName=n2 NodeAddr=127.0.0.1 NodeHostname=localhost Port=17002 CPUs=1
PartitionName=day Nodes=n1 Default=YES
PartitionName=night Nodes=ALL
EOF
start() {
  "${@:2}" >"$cluster/$1.log" 2>&1 &
  daemons+=($!)
}
mungekey --create --keyfile "$cluster/munge.key"
start munged munged --foreground --socket "$cluster/munge.sock" --key-file "$cluster/munge.key" \
  --pid-file "$cluster/munged.pid" --seed-file "$cluster/munged.seed"
await test -S "$cluster/munge.sock"
start slurmctld slurmctld -D
start n1 slurmd -D -N n1
start n2 slurmd -D -N n2
nodes_are_idle() { [[ $(sinfo --noheader --partition night --states idle --format %D) == 2 ]]; }
await nodes_are_idle

mkdir "$cluster/it's 100%j \$HOME"
cd "$cluster/it's 100%j \$HOME"
printf '%s\n' 'repeats = 5' '[measure]' 'workload = "pointer-chase"' 'size = ["4KiB", "8KiB"]' >'my chase.toml'
query() { sqlite3 -cmd '.timeout 10000' "$@"; }

# Only the partition that is passed through to sbatch has both nodes.
submit=("$rib" submit 'my chase.toml' -o both.db --runs 40 --tasks 4 --wait -- --partition night)
"${submit[@]}"
expect "every sample is merged" "$(query both.db 'SELECT count(*) FROM samples')" 400
expect "the nodes stay apart" "$(query both.db 'SELECT group_concat(n) FROM (SELECT substr(name, 1, 2) AS n FROM machine ORDER BY 1)')" n1,n2
"$rib" merge both.db.parts/*/*.db -o both.db
expect "merging again adds nothing" "$(query both.db 'SELECT count(*) FROM samples')" 400

job=$("$rib" submit 'my chase.toml' -o requeued.db --runs 300 --tasks 1)
runs() { query requeued.db.parts/*/1.db 'SELECT count(*) FROM worker' 2>/dev/null || echo 0; }
has_begun() { compgen -G 'requeued.db.parts/*/1.db' >/dev/null && (($(runs) >= 3)); }
await has_begun
scontrol requeue "${job}_1"
has_stopped() { grep -q '^Stopped' requeued.db.parts/*/1.log; }
await has_stopped
expect "the task was stopped part-way" "$(($(runs) < 300))" 1
has_ended() { [[ -z $(squeue --noheader) ]]; }
await has_ended
"$rib" merge requeued.db.parts/*/*.db -o requeued.db
expect "a requeued task resumes" "$(query requeued.db 'SELECT count(*) FROM samples')" 3000
expect "it ran twice" "$(grep -c '^Measuring' requeued.db.parts/*/1.log)" 2

status=0
"$rib" submit 'my chase.toml' -o refused.db -- --partition nowhere || status=$?
expect "sbatch's refusal is passed on" "$status" 1
