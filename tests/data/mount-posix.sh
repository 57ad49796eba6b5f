# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# System calls on the mount; the cases are in posix/.

versions test_system_calls 3 4.1 4.2

# Caches that never expire must not hide anything.
test_system_calls() {
	local group groups=(names data rights locks)
	mount_ours actimeo=600,nconnect=2
	for group in "${groups[@]}"; do posix-cases "$group" "$OURS" "$TEST_SCRATCH"; done
}

test_a_spinning_mount_moves_data() {
	random_file data 300k
	mount_ours wait=spin
	cp data "$OURS/file"
	assert_same data "$TEST_SCRATCH/file"
}
