# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rpcbench on real verbs, and beside the kernel's client.

# shellcheck source=tests/lib/rpcbench.sh
. "${BASH_SOURCE[0]%/*}/../lib/rpcbench.sh"

test_rpcbench_says_what_each_side_used() {
	mount_kernel
	bench randwrite -o memreg=pool --verify --count 20 --depth 4 --pairs 1 \
		"$TEST_TARGET/ours" --vs "$KERNEL/theirs"
	assert_json '.transport == "rdma" and .device == env.DEVICE and .memreg == "pool" and
		(.vs | .ops == 20 and .file_system == "nfs" and .mount_proto == "tcp" and .vers == "3")'
	bench null --count 1 "$TEST_SERVER"
	assert_match "$OUTPUT" '"memreg":"call"'
}

test_rpcbench_works_in_8_mib_of_locked_memory() {
	local limited=(prlimit --memlock=8388608 setpriv --bounding-set -ipc_lock
		rpcbench -o "$TEST_OPTIONS" --size 1m --depth 12 --count 12 --file-size 12m)
	truncate -s 12M "$TEST_SCRATCH/f"
	assert_status 0 "${limited[@]}" read "$TEST_TARGET/f"
	assert_status 0 "${limited[@]}" read -o memreg=pool "$TEST_TARGET/f"
	assert_match "$OUTPUT" 'shared for lack of locked memory'
	assert_refused 1 'locked memory|MEMLOCK' "${limited[@]}" read -o memreg=pool --verify \
		"$TEST_TARGET/f"
}

test_rpcbench_names_why_rdma_does_not_start() {
	assert_refused 1 'refused' rpcbench null -o "$TEST_OPTIONS,port=20050" "$TEST_SERVER"
	assert_refused 1 'insecure' rpcbench read -o "$TEST_OPTIONS,noresvport" "$TEST_TARGET/f"
	assert_refused 1 'RDMA device' unshare -m sh -c \
		"mount -t tmpfs none /dev/infiniband && exec rpcbench null $TEST_SERVER"
}

# Over TCP, for the reason that mount_kernel gives.
test_make_bench_prints_a_table_and_cleans_up() {
	local before began=$EPOCHSECONDS
	before=$(ls "$TEST_BACKING")
	assert_status 0 "$TEST_SRCDIR/tools/rpcbench/compare" -v 3 -p 1 -t 0.05 -f 1 -s samples \
		-o proto=tcp -r '(library|mount)-randwrite' "$TEST_SERVER:$TEST_EXPORT"
	assert_match "$OUTPUT" '\| library \| 4 KiB random write, depth 16 \| [1-9].*\| mount \| '
	assert_eq "$(ls "$TEST_BACKING")" "$before"
	OUTPUT=$(<samples)
	assert_json "$(origin_since "$began")"
}
