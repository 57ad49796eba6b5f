# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Runs the program of tests/data/concurrent, and makes the faults that it asks for.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/workload.sh"

LOAD_SECONDS=${TEST_SECONDS:-$(volume 15 300)}
# The program reports a hang by itself, well before this.
time_limit $((LOAD_SECONDS + 300))

ganesha_pause_server() { kill -STOP "$(ganesha_pid)"; }
ganesha_resume_server() { kill -CONT "$(ganesha_pid)"; }
ganesha_stop_server() { ganesha_stop; }

# With NLM its grace period cannot be cut short, so there NFSv3 has none.
ganesha_start_server() {
	if [ "$TEST_VERS" = 3 ]; then ganesha_start graceless; else ganesha_start grace; fi
}

# Kernel threads cannot be stopped, but they can be cut off.
lab_pause_server() { impair to_server loss 100%; }
lab_resume_server() { heal; }
lab_pull_cable() { pull_active_cable; }
lab_plug_cables() { plug_cables; }
lab_stop_server() { note_recoveries && nfsd_stop; }
lab_crash_server() { note_recoveries && server_crash; }

declare -A RECOVERIES=() # of each of our mounts on NFSv3, before the restart
WITNESSES=() # descriptors that hold a lock meanwhile

recoveries() { OURS_ROOT=$1 mount_stat .state_recoveries; }
has_recovered() { (($(recoveries "$1") > RECOVERIES[$1])); }

# Only a mount that holds a lock has anything to recover, so each gets one.
note_recoveries() {
	local point fd
	[ "$TEST_VERS" = 3 ] || return 0
	for point in "${!DAEMONS[@]}"; do
		exec {fd}<>"$point/$TEST_DIR/lock"
		flock -s "$fd"
		WITNESSES+=("$fd")
		RECOVERIES[$point]=$(recoveries "$point")
	done
}

# A client may take most of the usual grace period to reconnect. The server ends
# this longer one once all are back, provided that lockd's is over.
lab_start_server() {
	local point fd
	rpc.nfsd --rdma=20049 --grace-time 30 --lease-time 10 8
	for point in "${!RECOVERIES[@]}"; do wait_for has_recovered "$point"; done
	echo Y >/proc/fs/lockd/nlm_end_grace
	for fd in "${WITNESSES[@]}"; do exec {fd}>&-; done
	WITNESSES=()
}

# Leaves a little room, so that the disk fills in the middle of a write.
fill_disk() {
	local used
	# It refuses a size below what is in use, which can still grow.
	until used=$(df --output=used -k "$TEST_BACKING" | tail -n 1) &&
		resize_export $((used + 16))k 2>/dev/null; do
		pause 0.05
	done
}

serve_requests() {
	local request
	while read -r request; do
		case $request in
		fill_disk) fill_disk ;;
		free_disk) resize_export "$EXPORT_SIZE" ;;
		*) "${TEST_FIXTURE}_$request" ;;
		esac </dev/null >&2
		echo 'done'
	done
}

# Before Linux 6.6 a place in a tmpfs is the number of entries ahead of it.
server_keeps_places() {
	[ "$(stat -fc %T "$TEST_SCRATCH")" != tmpfs ] || kernel_is_at_least 6.6
}

# feature_flags FOLDER: the lab's server is known to have them; others are asked.
feature_flags() {
	local acl=system.nfs4_acl
	[ "$TEST_VERS" != 3 ] || acl=system.posix_acl_access
	if [ "$TEST_FIXTURE" = lab ]; then
		echo -a $acl
		[ "$TEST_VERS" = 4.2 ] || return 0
		echo -h
		! kernel_is_at_least 6.6 || echo -x # on a tmpfs
		return
	fi
	: >"$1/probe"
	! fallocate -l 1 "$1/probe" || echo -h
	! setfattr -n user.probe "$1/probe" || echo -x
	rm "$1/probe"
} 2>/dev/null

# check_promises FOLDER FOLDER FAULTS: the test's folder, through two mounts.
check_promises() {
	local faults=$3 flags=() checker
	[ "$TEST_FIXTURE" != hardware ] || faults=kill,none,daemon-upgrade+daemon-kill
	# An older kernel fails the requests that a killed daemon had read.
	kernel_is_at_least 6.9 || faults=${faults//+daemon-kill/}
	[ -z "$TEST_WINDOWS" ] || faults=${faults/pause,/} # it loses packets
	read -ra flags <<<"$(feature_flags "$1" | xargs) ${TEST_CONCURRENT-}"
	flags+=(-l)
	[ "$TEST_VERS" != 3 ] || flags+=(-u)
	[ "$TEST_FIXTURE:$TEST_VERS" != ganesha:3 ] || flags+=(-g)
	# Only the kernel's server is known to delegate.
	[[ $TEST_FIXTURE != lab || $TEST_VERS == 3 ]] || flags+=(-r)
	[[ ,$TEST_OPTIONS, != *,writeback,* ]] || flags+=(-w)
	server_keeps_places || flags+=(-p)
	mkfifo requests answers
	concurrent -s "$(seed)" -t "$LOAD_SECONDS" -f "$faults" "${flags[@]}" \
		"$1" "$2" "$TEST_SCRATCH" >requests <answers &
	checker=$!
	serve_requests <requests >answers
	wait $checker || fail "the checker ended with status $?"
}

# check_our_promises OPTIONS [FAULTS]
check_our_promises() {
	local first point
	mount_ours "$1"
	first=$OURS
	mount_ours "$1"
	check_promises "$first" "$OURS" "${2:-kill,full,pause,restart,daemon-upgrade+daemon-kill}"
	for point in "${!DAEMONS[@]}"; do
		grep -H VmHWM "/proc/$(rdmanfs stat --json "$point" | jq .pid)/status"
	done
}

# check_promises_beside_kernel OPTIONS FAULTS
check_promises_beside_kernel() {
	mount_ours "$1"
	mount_kernel
	TEST_CONCURRENT="-m ${TEST_CONCURRENT-}" check_promises "$OURS" "$KERNEL" "$2"
}

# check_kernels_promises OPTIONS [FAULTS]
check_kernels_promises() {
	local first
	# After a restart the server can give a delegation to the first client that
	# reclaims. It then keeps the other waiting until its locks are lost.
	defer sysctl -qw fs.leases-enable=1
	sysctl -qw fs.leases-enable=0
	mount_kernel "$1"
	first=$KERNEL
	# Mounts of one minor version would be one client to the server, with
	# one session and one lease.
	TEST_VERS=${TEST_VERS/4.2/4.1} mount_kernel "$1"
	# It writes mapped stores out only when a file turns from read(2) or
	# write(2) to direct I/O. On NFSv3 nothing here tells it of a restart.
	[ "$TEST_VERS" != 3 ] || TEST_CONCURRENT="-g ${TEST_CONCURRENT-}"
	TEST_CONCURRENT="-m -b ${TEST_CONCURRENT-}" check_promises "$first" "$KERNEL" \
		"${2:-kill,full,pause,restart,none}"
}
