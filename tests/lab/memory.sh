# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What is registered, and what a limit on locked memory leaves.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

export_options rw,no_root_squash,insecure

# Soft-RoCE's windows break if it retransmits, as a stalled CPU would make it.
WINDOWS=memreg=window,ack_timeout=22

versions test_a_rootless_container_writes_more_than_it_may_lock 3
test_a_rootless_container_writes_more_than_it_may_lock() {
	local options
	random_file data 9M
	mkdir dir
	for options in "$WINDOWS" "$WINDOWS,nconnect=16"; do
		# shellcheck disable=SC2016 # the inner shell expands them
		assert prlimit --memlock=8388608 unshare -Urm sh -ec '
			mount.rdmanfs "$1" dir -o "$2,noresvport"
			trap "umount dir" EXIT
			dd if=data of=dir/copy bs=1M conv=fsync status=none' \
			- "$TEST_TARGET" "$TEST_OPTIONS,$options"
		assert_same data "$TEST_SCRATCH/copy"
		rm "$TEST_SCRATCH/copy"
	done
}

versions test_with_windows_a_mount_registers_nothing_for_a_call 3 4.2
test_with_windows_a_mount_registers_nothing_for_a_call() {
	local size
	random_file data 1200K
	touch "$TEST_SCRATCH"/name-{1..200}
	ln -s name-1 "$TEST_SCRATCH/link"
	mount_ours "$WINDOWS,inline=1024"
	assert ls -l "$OURS"
	for size in 5K 100K 500K 1200K; do
		head -c $size data >part
		cp part "$OURS/$size"
		assert_same part "$TEST_SCRATCH/$size"
		dd if="$OURS/$size" iflag=direct bs=$size status=none | assert_same part -
	done
	assert mount_stat '.connections[0] | .registrations == 0 and .reply_chunks > 0'
}

versions test_the_example_copies_through_device_memory 4.2
test_the_example_copies_through_device_memory() {
	random_file "$TEST_SCRATCH/from" 4200001
	assert device-copy "$TEST_TARGET" "$TEST_OPTIONS" from to
	assert_same "$TEST_SCRATCH/from" "$TEST_SCRATCH/to"
	assert_status 1 device-copy "$TEST_TARGET" "$TEST_OPTIONS" from to 0
	assert_match "$OUTPUT" 'cannot use this dma-buf'
}
