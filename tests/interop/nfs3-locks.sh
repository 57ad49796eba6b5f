# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# NFSv3's locks through restarts of Ganesha, and through the end of their mount.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"
# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"

versions 3

test_locks_outlast_lost_connections_and_a_restart() {
	mount_rival
	mount_ours
	lock_against_each_other
	locker reader "$OURS/shared"
	step reader 'set r 0 0' ok

	ss -K -t state established >/dev/null
	assert_exclusion
	step reader 'write r' ok
	assert ours_has '.state_recoveries == 0'

	ganesha_stop
	defer ganesha_stop
	GANESHA_LEASE=5 ganesha_start grace
	wait_for ours_has '.state_recoveries > 0'
	assert_exclusion
	assert_eq "$(server_locks shared)" 1
	assert ours_has '.lost_locks == 0'
	dismiss us rival reader
}

# The write is on its way before the daemon can know of the restart.
test_a_restart_that_was_missed_loses_locks() {
	mount_rival
	mount_ours
	locker us "$OURS/file"
	locker plain "$OURS/plain"
	step us 'set w 0 1' ok

	kill -STOP "$OURS_PID"
	wait_for is_frozen "$OURS_PID"
	begin_step us 'write x'
	ganesha_stop
	ganesha_start graceless
	locker rival "$RIVAL/file"
	step rival 'set w 0 1' ok
	step rival 'write r' ok
	kill -CONT "$OURS_PID"

	assert answers us EIO
	assert_lock_was_lost us
	step plain 'write p' ok
	assert_eq "$(cat "$TEST_SCRATCH"/{file,plain})" rp
	dismiss us plain rival
}

test_the_next_mount_frees_only_what_a_dead_one_held() {
	local keeper
	mount_ours
	locker alive "$OURS/alive"
	step alive 'set w 0 1' ok

	# This one is between two daemons.
	mount_ours
	locker paused "$OURS/paused"
	step paused 'set w 0 1' ok
	keeper=$OURS_KEEPER
	kill -STOP "$keeper"
	kill -KILL "$OURS_PID"
	wait_for has_exited "$OURS_PID"

	mount_ours
	locker dead "$OURS/dead"
	step dead 'set w 0 1' ok
	kill_for_good
	dismiss dead
	assert_eq "$(server_locks dead)" 1

	mount_ours
	wait_for server_has_locks 0 dead
	unmount_ours
	kill -CONT "$keeper"
	step paused 'write p' ok
	assert_eq "$(server_locks alive) $(server_locks paused)" '1 1'
	dismiss alive paused
}

test_a_mount_without_locks_leaves_the_lock_service_alone() {
	mount_ours
	echo data >"$OURS/file"
	assert_eq "$(ss -Htnp | grep -c "pid=$OURS_PID,")" 1 connections
	flock "$OURS/file" true
	assert_eq "$(ss -Htnp | grep -c "pid=$OURS_PID,")" 2 connections
}
