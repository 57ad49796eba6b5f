# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For the tests of the fio engine. fio itself was built with no sanitizer.

ENGINE=${LD_LIBRARY_PATH-}/fio-rdmanfs.so

# Sets FIO to the command, with the sanitizer's runtime if the engine needs one.
find_fio() {
	local runtime
	[ -z "${FIO-}" ] || return 0
	[ -e "$ENGINE" ] || fail "the engine was not built: configure --with-fio=DIR"
	runtime=$(ldd "$ENGINE" | awk '$1 ~ /^lib[at]san/ { print $3 }')
	FIO=(env "LD_PRELOAD=$runtime" "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0" fio --eta=never)
}

# run_fio STATUS FLAG...: the flags before the first --name are for all jobs.
run_fio() {
	find_fio
	assert_status "$1" "${FIO[@]}" --ioengine="external:$ENGINE" --verify_state_save=0 \
		--rdmanfs_target="$TEST_TARGET" --rdmanfs_options="$TEST_OPTIONS" "${@:2}"
}

# assert_report FILTER: true of the JSON in $OUTPUT.
assert_report() {
	sed -n '/^{/,/^}/p' <<<"$OUTPUT" | jq -es "length == 1 and (.[0] | $1)" >/dev/null ||
		fail "not $1: $(grep -E '^[^ ]|"(jobname|hostname|error|io_bytes|total_ios)"' <<<"$OUTPUT")"
}

# sizes_on_server: "NAME=BYTES ..." of every file.
sizes_on_server() { find "$TEST_SCRATCH" -type f -printf '%P=%s\n' | sort | xargs; }

# verify_on_server FLAG...: by fio's own engine, on the server's own file system.
verify_on_server() {
	assert_status 0 env -C "$TEST_SCRATCH" fio --readonly --rw=read --verify=crc32c "$@"
}

# change_byte FILE OFFSET
change_byte() {
	local old
	old=$(od -An -tu1 -j "$2" -N 1 "$1")
	printf %b "\\x$(printf %x $((old ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}
