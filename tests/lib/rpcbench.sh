# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For the tests of rpcbench.

# bench ARG...: through the library, with a small file. Sets $OUTPUT to the JSON.
bench() {
	assert_status 0 rpcbench -o "$TEST_OPTIONS" --file-size 256k --json "$@"
}

# bench_files ARG...: the same for "rpcbench files".
bench_files() {
	assert_status 0 rpcbench files -o "$TEST_OPTIONS" --json "$@"
}

# assert_json FILTER: true of each line of $OUTPUT, of which there are some.
assert_json() {
	jq -es "length > 0 and all($1)" <<<"$OUTPUT" >/dev/null ||
		fail "not $1: $OUTPUT"
}

# origin_since EPOCH: a filter, true of a record that was made here since then.
origin_since() {
	echo ".host == \"$(uname -n)\" and \"rpcbench \(.version)\" == \"$(rpcbench --version)\" and
		(.time | fromdate | $1 <= . and . <= $EPOCHSECONDS)"
}

# assert_refused STATUS REGEX COMMAND...: with one line that names the cause.
assert_refused() {
	assert_status "$1" "${@:3}"
	assert_match "$OUTPUT" "^rpcbench: [^"$'\n'"]*($2)[^"$'\n'"]*$"
}
