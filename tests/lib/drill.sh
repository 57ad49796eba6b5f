# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For tests of "rpcbench drill", and of recovery by means of it.

# Short, and light on the lab. Later flags win.
DRILL=(rpcbench drill --yes --rounds 1 --outage 0.3 --pause 0.1 --timeout 40
	--depth 2 --file-size 64k --overwrite)

# assert_json FILE FILTER: the jq filter holds for the array of all lines.
assert_json() {
	jq -es "$2" "$1" >/dev/null ||
		fail "not true: $2"$'\n'"$(jq -c 'del(.timeline)' "$1")"
}

# assert_survived FILE LINES [FILTER]: and the filter holds for every line.
assert_survived() {
	assert_json "$1" "length == $2 and all(.errors == 0 and .bad_bytes == 0 and
		.read_back and .failure == null and .rounds > 0 and (${3:-true}))"
}

# assert_whole_on_server NAME...: every word of these files is the drill's, and
# in its place, as the server's own file system has them.
assert_whole_on_server() {
	local name
	for name; do
		assert rpcbench read --verify --buffered --size 64k --count 1 \
			"$TEST_SCRATCH/$name" >/dev/null
	done
}

# Sets CLIENTS to six: the library and a mount, on each NFS version.
start_clients() {
	local vers
	CLIENTS=(-o vers=3 "$TEST_TARGET/library3")
	for vers in 4.1 4.2; do
		CLIENTS+=(--vs "$TEST_TARGET/library$vers" --vs-options "vers=$vers")
	done
	for vers in 3 4.1 4.2; do
		mount_ours "vers=$vers"
		CLIENTS+=(--vs "$OURS/mount$vers")
	done
}

RECONNECTED_IN_EACH_ROUND='.transport == "local" or (.transport == "rdma" and .reconnects >= .rounds)'

# survive FAULTS FLAG...: each library client reconnects after each fault.
survive() {
	local commas=${1//[^,]/}
	"${DRILL[@]}" --json --expect-reconnect --fault "$@" "${CLIENTS[@]}" >report
	assert_survived report $((6 * (${#commas} + 1))) "$RECONNECTED_IN_EACH_ROUND"
}
