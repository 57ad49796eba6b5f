# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The kernel's server can call us, after every fault. A lock that is woken by
# its notice is the proof.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"

needs second_path
versions 4.2
versions test_the_back_channel_outlasts_faults_over_tcp 4.1
time_limit 120

count_channels_up() {
	local file
	for file in /proc/fs/nfsd/clients/*/info; do
		if grep -qs '^name: "rdmanfs/' "$file" && grep -qs '^callback state: UP' "$file"; then
			echo "$file"
		fi
	done | comm -13 earlier-channels - | tee channels | wc -l
}

channel_is_up() { [ "$(count_channels_up)" = 1 ]; }

begin() {
	: >earlier-channels
	count_channels_up >/dev/null
	mv channels earlier-channels
	locker rival "$TEST_SCRATCH/file"
	mount_ours "$1"
	locker us "$OURS/file"
	assert_reachable
}

# It fails if a poll happens to get the lock first.
notice_wakes_lock() {
	local before locks notices
	before=$(ours_stat '"\(.operations.LOCK.ops // 0) \(.lock_notices)"')
	read -r locks notices <<<"$before"
	step rival 'set w 0 1' ok
	begin_step us 'wait w 0 1'
	wait_for ours_has ".operations.LOCK.ops > $locks"
	step rival 'set u 0 1' ok
	assert answers us ok
	step us 'set u 0 1' ok
	ours_has ".lock_notices > $notices"
}

assert_reachable() {
	wait_for channel_is_up
	wait_for notice_wakes_lock
}

assert_bound_again() {
	wait_for ours_has '.operations.BIND_CONN_TO_SESSION.ops > 0'
	assert_reachable
}

restart_server() {
	nfsd_stop
	nfsd_start
	wait_for ours_has '.state_recoveries > 0'
	{ echo Y >/proc/fs/nfsd/v4_end_grace || true; } 2>/dev/null # it may be over
	echo Y >/proc/fs/lockd/nlm_end_grace
	assert_reachable
}

# Each fault takes the connection that has the channel by then.
test_the_back_channel_outlasts_faults_over_rdma() {
	begin "remoteports=$TEST_SERVER2~$TEST_SERVER"
	rdma link delete "$DEVICE2"
	wait_for ours_has '.connections[0].up | not'
	assert_reachable

	pull_active_cable
	wait_for ours_has '.connections[1].reconnects > 0'
	assert_bound_again
	add_device "$DEVICE2" client2
	restart_server
	dismiss us rival
}

test_the_back_channel_outlasts_faults_over_tcp() {
	local port
	begin proto=tcp,nconnect=3
	for port in $(ours_stat '.connections[].local_port'); do
		ss -Kt sport = ":$port" dst "$TEST_SERVER" >/dev/null
	done
	assert_bound_again
	restart_server
	dismiss us rival
}
