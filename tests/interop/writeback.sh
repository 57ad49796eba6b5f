# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The option "writeback".

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

versions 4.2

versions test_system_calls 3 4.2
test_system_calls() {
	local group groups=(writeback data rights locks)
	[ "$TEST_VERS" = 3 ] || groups+=(names sharing)
	mount_ours writeback,actimeo=600,nconnect=2
	for group in "${groups[@]}"; do
		POSIX_WRITEBACK=1 posix-cases "$group" "$OURS" "$TEST_SCRATCH"
	done
}

test_errors_are_not_used_up() {
	mount_ours writeback
	defer resize_export "$EXPORT_SIZE"
	resize_export $(($(df --output=used -k "$TEST_BACKING" | tail -n 1) + 64))k
	refute dd if=/dev/zero of="$TEST_SCRATCH/filler" bs=4k status=none
	posix-cases errors "$OURS" "$TEST_SCRATCH"
}

test_random_operations_agree_with_a_local_folder() {
	mkdir -m 777 reference
	mount_ours writeback
	DIFFER_NO_LINK_TIMES=1 differ "$(seed)" "$(volume 2000 100000)" "$OURS" reference >/dev/null
	unmount_ours
	assert_same_tree reference "$TEST_SCRATCH"
}

# Each request is at least one read(2).
daemon_reads() { awk '/^syscr:/ { print $2 }' "/proc/$OURS_PID/io"; }

test_small_writes_do_not_each_reach_the_daemon() {
	local before
	random_file data 1000000
	mount_ours writeback
	before=$(daemon_reads)
	dd if=data of="$OURS/file" bs=100 oflag=append conv=fsync status=none
	assert_le $(($(daemon_reads) - before)) 500 "the daemon's reads, for 10,000 writes"
	assert_eq "$(calls SETATTR)" 0 'the number of SETATTRs'
	assert_same data "$TEST_SCRATCH/file"
}

has_size() { [ "$(stat -c %s "$1")" = "$2" ]; }

test_stat_and_an_open_reader_follow_another_client() {
	echo one | tee "$TEST_SCRATCH"/{closed,open} >/dev/null
	mount_ours writeback,acregmax=1,acregmin=1,acdirmin=600,acdirmax=600
	assert has_size "$OURS/closed" 4
	exec <"$OURS/open"
	assert_eq "$(cat)" one
	: >"$TEST_SCRATCH/closed"
	echo two >>"$TEST_SCRATCH/open"
	wait_for has_size "$OURS/closed" 0
	wait_for has_size "$OURS/open" 8
	assert_eq "$(cat)" two
	exec </dev/null
}

test_no_open_fails_while_another_client_appends() {
	local pid appender openers=()
	echo first >"$TEST_SCRATCH/file"
	mount_ours writeback
	until [ -e enough ]; do echo more >>"$TEST_SCRATCH/file" && pause 0.002; done &
	appender=$!
	for _ in {1..4}; do
		perl -e 'open FILE, $ARGV[0] and close FILE or die $! for 1..300' "$OURS/file" &
		openers+=($!)
	done
	for pid in "${openers[@]}"; do assert wait "$pid"; done
	touch enough
	wait "$appender"
}

# write_and_stay: leaves WRITER to close the file when a line comes.
write_and_stay() {
	coproc WRITER {
		exec perl -e 'open FILE, ">", shift or die; syswrite FILE, "dirty" or die;
			$| = 1; print "\n"; <STDIN>; exit !close FILE' "$OURS/file"
	}
	read -r _ <&"${WRITER[0]}"
}

test_sigterm_saves_what_the_kernel_holds() {
	mount_ours writeback
	write_and_stay
	terminate_busy_mount
	assert_eq "$(<"$TEST_SCRATCH/file")" dirty
}

test_a_close_fails_once_the_mount_has_been_aborted() {
	local writer
	mount_ours writeback
	write_and_stay
	writer=$WRITER_PID
	refute umount -cf "$OURS_ROOT"
	wait_for has_exited "$OURS_KEEPER"
	echo >&"${WRITER[1]}"
	refute wait "$writer"
	assert umount -c "$OURS_ROOT"
}

test_it_is_refused_without_an_attribute_cache() {
	local option
	for option in noac actimeo=0; do
		assert_status 1 mount.rdmanfs -f "$TEST_TARGET" . -o writeback,$option
		assert_match "$OUTPUT" 'writeback needs'
	done
}
