# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# NFSv4 sessions, state and paths against the kernel's server and client.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"
# shellcheck source=tests/lib/replay.sh
. "${BASH_SOURCE[0]%/*}/../lib/replay.sh"

needs second_path
versions 4.1
versions test_locks_outlast_a_failover_and_a_restart 4.2
time_limit 120

LEASE=10

two_paths() { echo "remoteports=$TEST_SERVER~$TEST_SERVER2"; }

our_clients() { grep -hs '^name: "rdmanfs/' /proc/fs/nfsd/clients/*/info | sort -u || true; }

# Those of earlier tests may expire at any time.
count_new_clients() { our_clients | comm -13 earlier-clients - | wc -l; }

test_each_instance_is_a_client_and_leaves_nothing_behind() {
	local first
	our_clients >earlier-clients
	mount_ours
	first=$OURS_ROOT
	mount_ours "$(two_paths),nconnect=4"
	echo data >"$OURS/file"
	assert_eq "$(count_new_clients)" 2
	unmount_ours
	unmount_ours "$first"
	assert_eq "$(count_new_clients)" 0
}

test_renames_and_creates_happen_once_across_paths() {
	assert_replays_happen_once "$(two_paths)"
}

# The kernel's client may take most of the usual grace period to reconnect, so
# this one is longer, and is cut short once both clients are back.
restart_with_long_grace() {
	assert_eq "$(</proc/sys/fs/leases-enable)" 1 'fs.leases-enable'
	nfsd_stop
	rpc.nfsd --rdma=20049 --grace-time $((6 * LEASE)) --lease-time "$LEASE" 8
	defer end_grace
}

await_rivals_reclaim() { stat -f "$RIVAL" >/dev/null; }

end_grace() {
	{ echo Y >/proc/fs/nfsd/v4_end_grace || true; } 2>/dev/null # it may be over
	echo Y >/proc/fs/lockd/nlm_end_grace # which holds up NFSv4's locks too
}

assert_both_locks_survived() {
	wait_for server_has_locks 2 file
	assert_exclusion
	assert ours_has '.lost_locks == 0'
}

test_locks_outlast_a_failover_and_a_restart() {
	mount_rival
	mount_ours
	lock_against_each_other

	pull_active_cable
	assert_exclusion
	wait_for ours_has '.connections[0].reconnects > 0'
	assert ours_has '.state_recoveries == 0'

	restart_with_long_grace
	await_rivals_reclaim
	wait_for ours_has '.state_recoveries > 0'
	end_grace
	assert_both_locks_survived
	dismiss us rival
}

# The server gives a delegation to whoever reclaims first. The kernel's client
# cannot return it in the grace period, and till then our reclaim is delayed.
test_locks_outlast_a_delegation_to_an_earlier_reclaim() {
	kernel_is_at_least 6.6 || return 0 # the server has no write delegations
	mount_rival
	# After a recall the server would not delegate that file for half a minute.
	mount_ours delegations=0
	lock_against_each_other
	locker behind "$OURS/other"
	step behind 'set w 0 1' ok

	kill -STOP "$OURS_PID"
	restart_with_long_grace
	await_rivals_reclaim
	kill -CONT "$OURS_PID"
	assert server_has_locks 1 file DELEG
	wait_for server_has_locks 1 other
	step behind 'write b' ok
	assert server_has_locks 0 file

	end_grace
	assert_both_locks_survived
	dismiss us rival behind
}

# The carrier stays up: a link that goes down can take Soft-RoCE's connection
# manager with it.
silence_second_path() { tc qdisc replace dev cable2 root netem loss 100%; }
restore_second_path() { tc qdisc del dev cable2 root 2>/dev/null || true; }

# One wait serves both: a mount that is idle, and one that is cut off.
test_a_lease_survives_idleness_but_not_an_outage() {
	local idle_until
	mount_rival
	mount_ours
	locker idle "$OURS/kept"
	step idle 'set w 0 1' ok
	idle_until=$((SECONDS + 3 * LEASE + 1))

	TEST_SERVER=$TEST_SERVER2 mount_ours
	locker us "$OURS/file"
	locker plain "$OURS/plain"
	locker rival "$RIVAL/file"
	step us 'set w 0 1' ok
	defer restore_second_path
	silence_second_path
	wait_for 60 try_step rival 'set w 0 1' ok
	step rival 'write r' ok
	restore_second_path

	assert_lock_was_lost us
	step plain 'write p' ok
	dismiss us plain rival
	assert_eq "$(cat "$TEST_SCRATCH"/{file,plain})" rp

	locker contender "$RIVAL/kept"
	((SECONDS >= idle_until)) || pause $((idle_until - SECONDS))
	step contender 'set w 0 1' EAGAIN
	step idle 'write i' ok
	dismiss idle contender
}

# carries_load CONNECTION: whether it is given many more calls.
carries_load() {
	wait_for ours_has ".connections[$1].calls > $(ours_stat ".connections[$1].calls") + 30"
}

copy_and_compare() {
	until [ -e stop ]; do
		dd if=source of="$OURS/copy$1" bs=16k oflag=direct conv=notrunc status=none
		cmp source "$TEST_SCRATCH/copy$1"
	done
}

test_load_leaves_a_deleted_device_and_returns_with_it() {
	local load=() pid
	random_file source 2M
	mount_ours "$(two_paths)"
	for pid in 1 2; do
		copy_and_compare $pid &
		load+=($!)
	done
	carries_load 1

	rdma link delete "$DEVICE2"
	wait_for ours_has '.connections[1].up | not'
	carries_load 0

	add_device "$DEVICE2" client2
	carries_load 1
	touch stop
	for pid in "${load[@]}"; do assert wait "$pid"; done
	assert ours_has '.state_recoveries == 0'
}
