# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# NFSv4 sessions and state against Ganesha.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"
# shellcheck source=tests/lib/replay.sh
. "${BASH_SOURCE[0]%/*}/../lib/replay.sh"

versions 4.1
versions test_locks_outlast_a_failover_idle_leases_and_a_restart 4.2

TWO_PATHS=remoteports=127.0.0.1-127.0.0.2,localports=127.0.0.3-127.0.0.4
# Ganesha counts whole seconds, and renewals and reclaims must outlast a stall.
LEASE=5

restart_with_short_lease() {
	ganesha_stop
	GANESHA_LEASE=$LEASE ganesha_start "$@"
	defer ganesha_stop
}

test_renames_and_creates_happen_once_across_paths() {
	assert_replays_happen_once $TWO_PATHS
}

test_locks_outlast_a_failover_idle_leases_and_a_restart() {
	restart_with_short_lease grace
	mount_rival
	mount_ours $TWO_PATHS
	lock_against_each_other

	ss -K src 127.0.0.3 >/dev/null
	wait_for ours_has '.connections[0].reconnects > 0'
	assert_exclusion

	pause $((3 * LEASE))
	assert_exclusion
	assert ours_has '.state_recoveries == 0'

	restart_with_short_lease grace
	wait_for ours_has '.state_recoveries > 0'
	assert_exclusion
	assert ours_has '.lost_locks == 0'
	dismiss us rival
}

test_after_an_outage_files_are_reopened_and_locks_are_lost() {
	restart_with_short_lease
	mount_rival
	mount_ours
	locker us "$OURS/file"
	locker plain "$OURS/plain"
	locker rival "$RIVAL/file"
	step us 'set w 0 1' ok

	kill -STOP "$OURS_PID"
	step rival 'wait w 0 1' ok
	step rival 'write r' ok
	kill -CONT "$OURS_PID"

	assert_lock_was_lost us
	step plain 'write p' ok
	assert_eq "$(cat "$TEST_SCRATCH"/{file,plain})" rp
	dismiss us plain rival
}

test_a_restart_without_grace_loses_locks() {
	mount_rival
	mount_ours
	locker us "$OURS/file"
	locker rival "$RIVAL/file"
	step us 'set w 0 1' ok
	ganesha_stop
	ganesha_start graceless
	step rival 'set w 0 1' ok
	assert_lock_was_lost us
	dismiss us rival
}

test_a_lost_lock_stops_other_descriptors_until_one_of_them_closes() {
	mount_ours
	locker us "$OURS/file"
	locker neighbour "$OURS/file"
	step us 'set w 0 1' ok
	step us switch ok
	ganesha_stop
	ganesha_start graceless
	step us 'write x' EIO
	step neighbour 'write n' EIO
	assert_eq "$(cat "$TEST_SCRATCH/file")" ''

	step us touch ok
	locker later "$OURS/file"
	step later 'set w 0 1' ok
	step later 'write l' ok
	assert_eq "$(cat "$TEST_SCRATCH/file")" l
	dismiss us neighbour later
}
