# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The mount under faults, and beside the kernel's client.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"
# shellcheck source=tests/lib/server-calls.sh
. "${BASH_SOURCE[0]%/*}/../lib/server-calls.sh"

versions 3 4.1 4.2
time_limit 180

has_reconnected() { mount_stat "[.connections[].reconnects] | add >= $1" >/dev/null; }
has_no_silly_names() { [ -z "$(find "$TEST_SCRATCH" -name '.nfs*')" ]; }

# The server stays up: across its restart v3 cannot make a call happen once.
inject_fault() {
	case $(($1 % 3)) in
	0) pull_active_cable >/dev/null && pause 0.3 && plug_cables ;;
	1) rdma link delete "$DEVICE" && add_device "$DEVICE" bond0 ;;
	2) impair to_client loss 100% && pause 0.3 && pull_active_cable >/dev/null &&
		heal && pause 0.3 && plug_cables ;;
	esac
	wait_for links_are_up # or the next fault may find no active cable
}

test_random_operations_agree_with_a_local_folder_under_faults() {
	local count=3000 progress faults=0
	[ "$TEST_VERS" = 3 ] || count=$(volume 1000 3000)
	mkdir -m 777 reference
	mount_ours
	differ "$(seed)" "$count" "$OURS" reference | while read -r progress; do
		((progress % 300 != 100)) || inject_fault $((faults++))
	done
	# The last closes can meet the last fault, and an unmount waits only briefly.
	wait_for has_reconnected $((count / 1000))
	wait_for has_no_silly_names
	unmount_ours
	assert_same_tree reference "$TEST_SCRATCH"
}

# work_in CLIENT DIR
work_in() {
	count_calls "$1_untar" tar -xf tree.tar -C "$2"
	count_calls "$1_ls" ls -lR "$2/tree"
	commit_tree "$2/tree"
	count_calls "$1_status" plain_git -C "$2/tree" status --porcelain
	count_calls "$1_rm" rm -rf "$2/tree"
}

workload_versions test_calls_are_within_a_fifth_of_the_kernel_clients 3
test_calls_are_within_a_fifth_of_the_kernel_clients() {
	local -A CALLS
	local step calls bound over=''
	make_tree tree "$(volume 100 500)"
	tar -cf tree.tar --mtime=2020-01-01 tree
	mount_kernel actimeo=600
	work_in kernel "$KERNEL"
	umount "$KERNEL_ROOT"
	mount_ours actimeo=600
	work_in ours "$OURS"
	for step in untar ls status rm; do
		calls=${CALLS[ours_$step]} bound=${CALLS[kernel_$step]}
		echo "$step: $calls calls, the kernel's client $bound"
		((calls * 5 <= bound * 6)) || over+=" $step"
	done
	assert_eq "$over" "" "the list of steps that cost too much"
}
