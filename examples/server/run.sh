#!/usr/bin/env bash
# Holds a performance model against a real server. It needs two CPUs, and takes about two minutes.
#
#   run.sh FOLDER [ROUNDS [MILLISECONDS]]
#
# It measures the models, solves the network, and runs the server with each number of clients. FOLDER, which
# must be new or empty, gets server.csv and server.svg. $RIB names rib if that is not on the path.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
rib=$(realpath "$(command -v "${RIB:-rib}")")
folder=${1:?usage: run.sh FOLDER [ROUNDS [MILLISECONDS]]}
rounds=${2:-21}
length_ms=${3:-250}
mkdir -p "$folder"
cd "$folder"
if [[ -n $(ls -A) ]]; then
  echo "run.sh: $folder is not empty; name a new folder" >&2
  exit 2
fi

# The load is the one that the network describes.
cp "$here/network.toml" .
populations=$(sed -n 's/^customers = \[\(.*\)\]/\1/p' network.toml | tr -d ,)
think_ms=$(sed -n 's/^think = "\(.*\)ms"/\1/p' network.toml)
scenarios=$(sed -n 's/^visits = //p' network.toml | uniq)
cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
client_cpu=${cpus%%[,-]*}
server_cpu=${cpus##*[,-]}
if [[ $client_cpu == "$server_cpu" ]]; then
  echo "run.sh: with one CPU the clients take time from the server, which the network leaves out" >&2
fi

for program in server clients; do "${CXX:-c++}" -std=c++20 -O2 -pthread "$here/$program.cpp" -o $program; done

# A fresh server for so many clients, whose requests have so many scenarios. It prints their throughput, and
# their response time in nanoseconds.
serve() {
  taskset -c "$server_cpu" ./server socket | {
    read -r _
    taskset -c "$client_cpu" ./clients socket "$1" "$2" "$think_ms" "$length_ms"
  }
}

# The prediction takes nothing from the server but the time of a lone client's empty request.
predict() {
  "$rib" run "$here/turn.toml" --cpu "$server_cpu" -o "stores/$1.db"
  "$rib" model "stores/$1.db" --per-op -o turn.json
  serve 1 0 | awk '{ printf "[{\"degree\": 0, \"ns\": %s}]\n", $2 }' >socket.json
  "$rib" solve network.toml --format csv >solved.csv
}

# Other load on a machine comes and goes. So each round predicts and measures anew, and the median counts.
# rounds.txt gets lines of clients, column and value.
trap '(($? == 0)) || cat rib.log >&2' EXIT
for ((round = 1; round <= rounds; ++round)); do
  echo "Round $round of $rounds" >&2
  predict "$round" >/dev/null 2>rib.log
  awk -F, 'NR == 1 { for (i = 1; i <= NF; ++i) at[$i] = i; next } {
    print $1, 3, $at["throughput_per_s"] "\n" $1, 4, $at["unshared_throughput_per_s"]
    print $1, 6, $at["response_ns"] / 1e6 "\n" $1, 7, $at["unshared_response_ns"] / 1e6
  }' solved.csv
  for clients in $populations; do
    serve "$clients" "$scenarios" | awk -v n="$clients" '{ print n, 2, $1 "\n" n, 5, $2 / 1e6 }'
  done
done >rounds.txt

echo clients,measured_per_s,predicted_per_s,unshared_per_s,measured_ms,predicted_ms,unshared_ms >server.csv
sort -k1,1n -k2,2n -k3,3g rounds.txt | awk -v rounds="$rounds" '(NR - 1) % rounds == int(rounds / 2) {
  printf "%s,%.4g%s", $2 == 2 ? $1 : "", $3, $2 == 7 ? "\n" : ""
}' >>server.csv
gnuplot "$here/server.gp"
awk -F, '{ for (i = 1; i <= NF; ++i) printf "%*s", i == 1 ? 7 : 17, $i; print "" }' server.csv
echo "The picture is $folder/server.svg" >&2
