# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the mount's reads and writes cost, in calls and bytes.

# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"
# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

versions 4.2

has_in_flight() { mount_stat "[.connections[].in_flight] | add >= $1" >/dev/null; }

versions test_direct_writers_of_one_file_do_not_take_turns 3
test_direct_writers_of_one_file_do_not_take_turns() {
	local i writers=()
	kernel_is_at_least 6.9 || return 0
	random_file data 32k
	truncate -s 32k "$TEST_SCRATCH/file"
	mount_ours actimeo=600
	for i in {0..7}; do
		mkfifo "go$i"
		dd of="$OURS/file" bs=4k seek="$i" count=1 oflag=direct iflag=fullblock \
			conv=notrunc status=none <>"go$i" &
		writers+=($!)
		wait_for test "/proc/$!/fd/1" -ef "$OURS/file"
	done
	freeze_server
	for i in {0..7}; do dd if=data of="go$i" bs=4k skip="$i" count=1 status=none; done
	wait_for has_in_flight 8
	thaw_server
	for i in "${writers[@]}"; do assert wait "$i"; done
	assert_same data "$TEST_SCRATCH/file"
}

kib_read() { mount_stat '(.operations.READ.bytes_received // 0) / 1024 | floor'; }

test_scattered_touches_of_a_mapping_read_little() {
	local i
	truncate -s 100M "$TEST_SCRATCH/file"
	mount_ours
	{
		echo "map A $((100 << 20)) 0"
		for i in 7 2 9 0 4 8 1 6 3 5; do echo "store A $((i * 10 + 5 << 20)) 1"; done
	} | file-steps "$OURS/file" >/dev/null
	assert_le "$(kib_read)" 1290 'the KiB read'
	assert_eq "$(tr -d '\0' <"$TEST_SCRATCH/file")" AAAAAAAAAA
}

versions test_a_sequential_reader_gets_each_byte_once_in_large_reads 3 4.2
test_a_sequential_reader_gets_each_byte_once_in_large_reads() {
	random_file "$TEST_SCRATCH/file" $(((32 << 20) + 1001))
	mount_ours nconnect=2
	dd if="$OURS/file" bs=4k status=none | assert cmp - "$TEST_SCRATCH/file"
	assert_le "$(calls READ)" 42 'the number of READs'
	assert_le "$(kib_read)" $((33 << 10)) 'the KiB read'
}

# read_pages FIRST STEP LAST
read_pages() {
	seq "$@" | perl -e 'open FILE, shift or die;
		sysseek FILE, $_ << 12, 0 and sysread FILE, $_, 4096 or die for <STDIN>' "$OURS/file"
}

test_readers_who_skip_or_go_back_are_not_read_ahead_of() {
	truncate -s 64M "$TEST_SCRATCH/file"
	mount_ours
	read_pages 60 60 15360
	assert_le "$(kib_read)" 1100 'the KiB read for 256 pages'
	mount_ours
	read_pages 2048 -1 1
	assert_le "$(kib_read)" 8500 'the KiB read for 2,048 pages'
}

test_read_ahead_goes_as_far_as_its_option_says() {
	local row
	truncate -s 64M "$TEST_SCRATCH/file"
	for row in 0:0 1M:1024 16MiB:16384; do
		mount_ours "readahead=${row%:*}"
		dd if="$OURS/file" of=/dev/null bs=64k count=64 status=none
		assert_ge "$(kib_read)" $((4096 + ${row#*:} - 512)) 'the KiB read'
		assert_le "$(kib_read)" $((4096 + ${row#*:} + 800)) 'the KiB read'
	done
}

# read_on KIB: the next so many of standard input.
read_on() { dd bs=1k count="$1" iflag=fullblock status=none; }

# change_ahead COMMAND...: runs it once a reader of "file" is being read ahead of.
change_ahead() {
	random_file "$TEST_SCRATCH/file" 4M
	exec <"$OURS/file"
	read_on 1024 >/dev/null
	wait_for mount_is_idle
	"$@"
	assert cmp - <(tail -c +$((1024 * 1024 + 1)) "$TEST_SCRATCH/file")
	exec </dev/null
}

overwrite() { dd if=/dev/urandom of="$1/file" bs=4k seek=600 count=1 conv=notrunc status=none "${@:2}"; }
overwrite_and_open() { overwrite "$TEST_SCRATCH" && : <"$OURS/file"; }
overwrite_and_lock() { overwrite "$TEST_SCRATCH" && flock -s 0; }
cut_and_regrow() { truncate -s 2M "$OURS/file" && truncate -s 4M "$OURS/file"; }

test_what_was_read_ahead_hides_no_change() {
	mount_ours actimeo=600
	change_ahead overwrite "$OURS" oflag=direct
	change_ahead overwrite_and_open
	change_ahead overwrite_and_lock
	change_ahead cut_and_regrow
}

reads_in_few_calls() {
	local file before
	file=$(mktemp -p "$TEST_SCRATCH")
	truncate -s 16M "$file"
	before=$(calls READ)
	cat "$OURS/${file##*/}" >/dev/null || return
	(($(calls READ) - before < 30))
}

test_idle_readers_do_not_keep_read_ahead_from_others() {
	local i fd
	mount_ours lookupcache=positive
	for i in {1..9}; do
		truncate -s 16M "$TEST_SCRATCH/$i"
		exec {fd}<"$OURS/$i"
		read_on 1024 <&$fd >/dev/null
	done
	wait_for reads_in_few_calls
	terminate_busy_mount
}

test_what_was_just_written_is_not_fetched() {
	local options
	random_file data 8M
	for options in nowriteback writeback; do
		mount_ours $options,nconnect=2
		cp data "$OURS/$options"
		assert_same data "$OURS/$options"
		assert_eq "$(calls READ)" 0 'the number of READs'
	done
}

test_our_writes_do_not_hide_another_clients() {
	local fd
	random_file data 12k
	mount_ours
	exec {fd}>"$OURS/file"
	head -c 8k data >&$fd
	sync "$OURS/file"
	pause 0.02 # a tick of the server's clock
	printf theirs 1<>"$TEST_SCRATCH/file"
	tail -c 4k data >&$fd
	exec {fd}>&-
	assert_same "$OURS/file" "$TEST_SCRATCH/file"
}

test_uncommitted_writes_keep_to_their_option() {
	local row
	random_file data 40M
	for row in 4M:10:99 1g:0:1; do
		mount_ours "uncommitted=${row%%:*}"
		cp data "$OURS/file"
		assert_same data "$TEST_SCRATCH/file"
		row=${row#*:}
		assert_ge "$(calls COMMIT)" "${row%:*}" 'the number of COMMITs'
		assert_le "$(calls COMMIT)" "${row#*:}" 'the number of COMMITs'
	done
}

# The daemon answers each request with one writev(2).
daemon_writes() { awk '/^syscw:/ { print $2 }' "/proc/$OURS_PID/io"; }

test_a_small_append_costs_one_request_and_no_call() {
	local before
	random_file data 200000
	mount_ours
	: >"$OURS/file"
	before=$(daemon_writes)
	dd if=data of="$OURS/file" bs=100 oflag=append conv=notrunc,fsync status=none
	assert_le $(($(daemon_writes) - before)) 2200 "the daemon's writes, for 2,000 appends"
	assert_le "$(calls WRITE)" 20 'the number of WRITEs'
	assert_same data "$TEST_SCRATCH/file"
}
