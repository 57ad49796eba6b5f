# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The lab's own network must make no faults that nobody asked for.

out_of_sequence() { cat /sys/class/infiniband/*/ports/1/hw_counters/out_of_seq_request | xargs; }

test_the_cables_keep_packets_in_order() {
	local before
	before=$(out_of_sequence)
	rpcbench randwrite -o "$TEST_OPTIONS" --size 8k --depth 16 --count 5000 --file-size 1m \
		"$TEST_TARGET/file"
	assert_eq "$(out_of_sequence)" "$before" 'the count of packets out of sequence'
}
