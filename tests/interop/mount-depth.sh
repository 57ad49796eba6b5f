# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A mount has as many READs in flight as its credits allow.

# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"
# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

# Ganesha's 64 slots would be the limit on NFSv4.
versions 3

has_in_flight() { mount_stat "[.connections[].in_flight] | add >= $1" >/dev/null; }

has_read() { (($(calls READ) > 0)); }

# fills_the_credits SIZE NCONNECT CREDITS
fills_the_credits() {
	local all=$(($2 * $3)) reader
	truncate -s 1G "$TEST_SCRATCH/file"
	mount_ours "nconnect=$2,credits=$3"
	rpcbench randread --size "$1" --depth $((all + 50)) --time 600 --warmup 0 "$OURS/file" &
	reader=$!
	wait_for has_read
	freeze_server
	wait_for has_in_flight $all
	thaw_server
	kill $reader
	wait_for has_exited $reader
}

test_small_reads_fill_four_connections() { fills_the_credits 4k 4 160; }

test_middling_reads_fill_four_connections() { fills_the_credits 128k 4 128; }

test_large_reads_fill_one_connection() { fills_the_credits 1m 1 128; }

test_large_reads_fill_four_connections() { fills_the_credits 1m 4 40; }
