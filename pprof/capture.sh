#!/usr/bin/env bash
# Starts a broker on free ports, loads it, saves a CPU profile and prints its top functions.
set -euo pipefail

if (($# != 4)); then
	echo "usage: $0 WARREN WORKLOAD SECONDS OUTPUT" >&2
	exit 2
fi
warren=$1 workload=$2 seconds=$3 output=$4

scratch=$(mktemp -d)
stop() {
	for job in $(jobs -pr); do kill "$job" || true; done
	wait
	rm -rf "$scratch"
}
trap stop EXIT
trap 'exit 130' INT TERM

mkfifo "$scratch/stdout"
"$warren" serve --amqp 127.0.0.1:0 --http 127.0.0.1:0 --data "$scratch/data" --log-level warn >"$scratch/stdout" &
exec 3<"$scratch/stdout"

amqp='' profiles=''
while [[ -z $amqp || -z $profiles ]]; do
	read -r -t 30 -u 3 line || { echo "the broker did not start" >&2; exit 1; }
	case $line in
	*amqp://*) read -r amqp _ <<<"amqp://${line#*amqp://}" ;;
	*/debug/pprof/) profiles=${line##* } ;;
	esac
done

# The first use of pprof builds it, which must not eat into the load's time.
go tool -n pprof >/dev/null
PPROF_TMPDIR=$scratch go tool pprof -proto -output "$output" "${profiles}profile?seconds=$seconds" 2>"$scratch/log" &
recorder=$!
"$warren" bench --url "$amqp" --duration "${seconds}s" "$workload" &
wait $!
wait $recorder || { cat "$scratch/log" >&2; exit 1; }

go tool pprof -top -nodecount 25 "$output"
echo "Saved $output. Explore it with: go tool pprof -http localhost:0 $output"
