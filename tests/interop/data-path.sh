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
