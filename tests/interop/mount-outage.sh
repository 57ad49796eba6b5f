# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The mount while its server is away.

# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"

versions test_waiters_can_be_killed_and_their_data_is_kept 3 4.2
versions test_forced_unmount_finishes 3 4.2

test_waiters_can_be_killed_and_their_data_is_kept() {
	mount_ours
	prepare_waiters read direct fsync pause stat
	freeze_server
	release_waiters
	kill_waiters KILL
	thaw_server
	wait_for server_has fsync written
	wait_for server_has pause written
	assert_eq "$(<"$OURS/read")" 'on the server'
}

test_a_process_with_mapped_stores_can_be_killed() {
	mount_ours actimeo=600
	prepare_waiters map
	assert_eq "$(<"$OURS/map")" 'on the server' # the store will find its page
	ganesha_stop
	release_waiters
	wait_for grep -q 'is lost' "$OURS_LOG"
	kill_waiters KILL
	ganesha_start
	wait_for server_has map written
}

test_only_a_fatal_signal_ends_a_wait() {
	local how
	mount_ours
	prepare_waiters read direct fsync stat
	ganesha_stop
	release_waiters
	wait_for grep -q 'is lost' "$OURS_LOG"
	pause 1 # several of the daemon's looks at its callers
	ganesha_start
	for how in "${!WAITERS[@]}"; do
		assert wait "${WAITERS[$how]}"
		assert_eq "$(tail -n 1 "$how.out")" alarmed
	done
	assert server_has fsync written
}

test_syncs_of_one_file_take_turns_and_all_end() {
	local i callers=()
	mount_ours actimeo=600,nconnect=2
	prepare_waiters fsync
	freeze_server
	release_waiters
	for i in 0 1 2; do
		stat -c '%s %y' "$OURS/fsync" >"stat$i" &
		callers+=($!)
	done
	assert_status 124 timeout 0.5 stat "$OURS/fsync"
	thaw_server
	assert wait "${WAITERS[fsync]}"
	assert server_has fsync written
	for i in 0 1 2; do
		assert wait "${callers[i]}"
		assert_eq "$(<"stat$i")" "$(stat -c '%s %y' "$TEST_SCRATCH/fsync")"
	done
}

test_an_outage_is_logged_in_two_lines() {
	mount_ours nconnect=4
	ganesha_stop
	touch "$OURS/file" &
	wait_for grep -q 'is lost' "$OURS_LOG"
	ganesha_start
	wait $!
	wait_for grep -q 'is back' "$OURS_LOG"
	assert_eq "$(wc -l <"$OURS_LOG")" 2
	assert_match "$(<"$OURS_LOG")" \
		"server $TEST_SERVER is lost \(.+\).*server $TEST_SERVER is back after [0-9.]+ m?s \(.+\)"
}

test_callers_in_one_folder_do_not_hold_each_other() {
	local first
	mount_ours
	freeze_server
	stat "$OURS/first" &>/dev/null &
	first=$!
	assert_status 124 timeout 0.5 stat "$OURS/second"
	refute has_exited $first
	thaw_server
	refute wait $first
}

test_lazy_unmount_finishes() {
	mount_ours
	prepare_waiters direct stat
	ganesha_stop
	release_waiters
	assert timeout 10 umount -l "$OURS_ROOT"
	kill_waiters TERM
	assert_daemon_exits
	assert wait "$OURS_KEEPER"
}

test_forced_unmount_finishes() {
	mount_ours
	prepare_waiters read stat
	freeze_server
	release_waiters
	# As with the kernel's client, it is busy until the callers have left.
	timeout 10 umount -f "$OURS_ROOT" || wait_for timeout 10 umount -f "$OURS_ROOT"
	refute wait "${WAITERS[read]}"
	refute wait "${WAITERS[stat]}"
	assert_daemon_exits
}

test_data_given_up_at_unmount_is_reported() {
	mount_ours
	prepare_waiters pause
	ganesha_stop
	release_waiters
	kill_waiters TERM
	assert timeout 10 umount -l "$OURS_ROOT"
	assert_daemon_exits
	assert_match "$(<"$OURS_LOG")" 'may be lost'
}

has_a_call_in_flight() {
	rdmanfs stat --json "$OURS_ROOT" | jq -e 'any(.connections[]; .in_flight > 0)'
}

test_mapped_stores_get_their_time_at_unmount_and_are_reported() {
	local began
	mount_ours actimeo=600
	coproc WRITER { file-steps "$OURS/file"; }
	printf '%s\n' 'truncate 10' 'map A 0 10' fsync >&"${WRITER[1]}"
	for _ in 1 2 3; do read -r _ <&"${WRITER[0]}"; done
	freeze_server
	printf '%s\n' 'store B 0 10' fsync >&"${WRITER[1]}"
	wait_for has_a_call_in_flight
	began=$SECONDS
	timeout 10 umount -f "$OURS_ROOT" || wait_for timeout 10 umount -f "$OURS_ROOT"
	assert_daemon_exits
	assert_ge $((SECONDS - began)) 5 'the wait in seconds'
	assert_match "$(<"$OURS_LOG")" 'writes to inode [0-9]+ may be lost'
}

# The limit holds while they mount too, so it must outlast a stall.
test_soft_mounts_give_up() {
	local soft caller
	mount_ours soft,timeo=20,retrans=1
	soft=$OURS
	mount_ours softerr,timeo=20,retrans=1
	freeze_server
	stat "$soft/file" 2>error &
	caller=$!
	assert_status 1 stat "$OURS/file"
	assert_match "$OUTPUT" 'Connection timed out'
	refute wait $caller
	assert_match "$(<error)" 'Input/output error'
	thaw_server
	wait_for touch "$soft/file" "$OURS/file"
}

test_a_terminated_daemon_writes_its_data() {
	mount_ours
	prepare_waiters pause
	release_waiters
	rm "$OURS/pause.other"
	exec {open}<"$OURS/pause"
	ln "$OURS/pause" "$OURS/link"
	rm "$OURS/link"
	terminate_busy_mount
	exec {open}<&-
	assert server_has pause written
	assert_eq "$(ls -A "$TEST_SCRATCH")" pause
}
