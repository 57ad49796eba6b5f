# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A slow server is not a dead path, and a dead path is not the only one.
# Freezing the export's file system blocks each server thread that writes.

# shellcheck source=tests/lib/puppet.sh
. "${BASH_SOURCE[0]%/*}/../lib/puppet.sh"

needs disk second_path
time_limit 120

thaw() { fsfreeze -u "$EXPORT" 2>/dev/null; }

freeze() {
	defer thaw
	fsfreeze -f "$EXPORT"
}

# The counters of the server's reply cache.
reply_cache() {
	local name hits misses
	while read -r name hits misses _; do
		[ "$name" != rc ] || break
	done </proc/net/rpc/nfsd
	CACHE_HITS=$hits CACHE_MISSES=$misses
}

cache_passed() {
	reply_cache
	local counter=CACHE_$1
	((${!counter} > $2))
}

test_a_slow_remove_whose_resend_is_dropped_completes() {
	local hits misses
	: >"$TEST_SCRATCH/doomed"
	puppet_start
	freeze
	reply_cache
	hits=$CACHE_HITS misses=$CACHE_MISSES
	order 'remove doomed'
	wait_for cache_passed MISSES "$misses"
	order drop
	# The resend finds the original still running, and gets no reply.
	wait_for cache_passed HITS "$hits"
	thaw
	order wait
	assert counted resends -ge 2
	refute test -e "$TEST_SCRATCH/doomed"
	puppet_stop
}

# What the puppet has done so far. A guest cannot tell its own CPU time from the
# time that its host gave to others, so only the counts are exact.
read_effort() {
	local task ns name value
	ask count attempts
	ATTEMPTS=$REPLY NOW_MS=$((${EPOCHREALTIME/./} / 1000)) CPU_MS=0 SLEEPS=0
	for task in "/proc/${PUPPET_PID[$PUPPET]}"/task/*; do
		read -r ns _ <"$task/schedstat"
		CPU_MS=$((CPU_MS + ns / 1000000))
		while read -r name value; do
			[ "$name" != voluntary_ctxt_switches: ] || SLEEPS=$((SLEEPS + value))
		done <"$task/status"
	done
}

# assert_effort_is_small SECONDS: any news of a link brings back the short
# back-off, which is at least 100 ms after the first few attempts.
assert_effort_is_small() {
	local attempts ms cpu sleeps
	read_effort
	attempts=$ATTEMPTS ms=$NOW_MS cpu=$CPU_MS sleeps=$SLEEPS
	pause "$1"
	read_effort
	attempts=$((ATTEMPTS - attempts)) ms=$((NOW_MS - ms))
	cpu=$((CPU_MS - cpu)) sleeps=$((SLEEPS - sleeps))
	echo "in $ms ms: $attempts attempts, $sleeps sleeps, $cpu ms of CPU"
	assert_ge $attempts 1 "the number of attempts"
	assert_le $attempts $((ms / 100 + 20)) "the number of attempts"
	assert_le $sleeps $((30 * (attempts + 1))) "the number of sleeps"
	assert_le $cpu $((ms / 2)) "the CPU time in ms, which shows a thread that spins,"
}

# Each needs 20 s, so the two share them, on separate paths.
test_a_blocked_server_causes_no_reconnect_and_a_long_outage_costs_little() {
	mkdir "$TEST_SCRATCH/other"
	PUPPET=cut_off puppet_start '' "$SERVER2:$EXPORT/$TEST_DIR/other"
	puppet_start
	freeze
	# More than the server has threads, so that it answers no probe either.
	order 'write '{0..15}

	PUPPET=cut_off
	ip link set cable2 down
	order 'write 0'
	wait_for counted up -eq 0
	pause 10
	assert_effort_is_small 10
	ip link set cable2 up

	PUPPET=one
	ask pending
	assert_eq "$REPLY" 16 "calls without a reply"
	thaw
	order wait
	assert counted probes -gt 0
	assert counted reconnects -eq 0
	assert server_has 16
	puppet_stop
	PUPPET=cut_off
	order wait 'read 0' wait
	puppet_stop
}

second_path_has_carried_more_than() {
	order 'write '{0..7} wait
	ask list calls
	((${REPLY#* } > $1 + 8))
}

# Being up is not enough. A path whose first attempt failed, or that came back,
# takes calls only when it has been admitted and has lasted a while.
await_load_on_second_path() {
	ask list calls
	wait_for second_path_has_carried_more_than "${REPLY#* }"
}

second_path_has_calls_in_flight() {
	ask list in_flight
	((${REPLY#* } > 0))
}

versions test_the_other_path_takes_over_from_a_deleted_device 4.1
test_the_other_path_takes_over_from_a_deleted_device() {
	puppet_start "remoteports=$SERVER~$SERVER2"
	await_load_on_second_path
	ask list device
	assert_eq "$REPLY" "$DEVICE $DEVICE2"
	: >"$TEST_SCRATCH/data"
	freeze
	order 'write '{0..7}
	wait_for second_path_has_calls_in_flight
	rdma link delete "$DEVICE2"
	thaw
	order wait 'write '{8..15} wait
	assert counted resends -gt 0
	assert counted up -eq 1
	assert server_has 16

	add_device "$DEVICE2" client2
	await_load_on_second_path
	puppet_stop
}
