# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Delegations from the kernel's server, with its client as the other party.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"

versions 4.2
time_limit 180

LEASE=10 FILES=0
# For up to a minute after many recalls, such as the concurrent test makes, the
# filter in which the server notes those files matches most others too.
BLOCKED=90

# Calls that callers wait for, by kind.
count_calls() {
	ours_stat '.operations | [.OPEN, .READ, .WRITE, .COMMIT, .GETATTR, .ACCESS] |
		map(.ops // 0 | tostring) | join(" ")'
}

# server_has READ|WRITE FILE: a delegation, which may be anyone's.
server_has() {
	grep -q "DELEG *ACTIVE *$1 .*:$(stat -c %i "$TEST_SCRATCH/$2") " /proc/locks
}

# After a recall the server delegates a file no more for a while, and after a
# reconnect none until it has tried the back channel. Sets FILE.
delegate_new_file() {
	FILE=file$((++FILES))
	echo old >"$TEST_SCRATCH/$FILE"
	if [ "$1" = READ ]; then : <"$OURS/$FILE"; else : <>"$OURS/$FILE"; fi
	server_has "$1" "$FILE"
}

# Starts "writer" on a delegated file, with data that the server has not had.
leave_dirty() {
	wait_for $BLOCKED delegate_new_file WRITE
	coproc WRITER { exec file-steps "$OURS/$FILE"; }
	LOCKER_IN[writer]=${WRITER[1]} LOCKER_OUT[writer]=${WRITER[0]}
	LOCKER_PID[writer]=$WRITER_PID
	step writer 'write a 0 8' ok
}

# The open that only we knew of still works, and nothing was lost.
assert_writer_goes_on() {
	step writer 'write b 8 2' ok
	step writer close ok
	dismiss writer
	assert_eq "$(<"$RIVAL/$FILE")" aaaaaaaabb
}

# A recall that we did not answer would end in a revocation, and not count.
assert_read_recall() {
	local recalled
	wait_for $BLOCKED delegate_new_file READ
	exec 3<"$OURS/$FILE"
	recalled=$(ours_stat .delegations_recalled)
	echo newer >"$RIVAL/$FILE"
	assert ours_has ".delegations_recalled == $recalled + 1"
	assert_eq "$(<"$OURS/$FILE")" newer
	assert_eq "$(cat <&3)" newer
	exec 3<&-
}

# The server gives CB_GETATTR 30 ms, and then recalls the delegation.
delegation_outlasts_a_stat() {
	delegate_new_file WRITE || return
	assert_eq "$(stat -c %s "$RIVAL/$FILE")" 4
	server_has WRITE "$FILE"
}

# Over TCP; the next test and the concurrent one have recalls over RDMA.
test_a_delegated_file_costs_no_calls_until_it_is_recalled() {
	local before
	mount_rival
	mount_ours proto=tcp,acregmin=1,acregmax=1
	wait_for $BLOCKED delegate_new_file READ
	assert_eq "$(<"$OURS/$FILE")" old
	before=$(count_calls)
	pause 1.1
	assert_eq "$(<"$OURS/$FILE") $(stat -c %s "$OURS/$FILE")" 'old 4'
	assert_eq "$(count_calls)" "$before"
	assert_read_recall

	kernel_is_at_least 6.6 || return 0 # the server has no write delegations
	leave_dirty
	assert_eq "$(<"$RIVAL/$FILE")" aaaaaaaa
	assert_writer_goes_on

	kernel_is_at_least 6.9 || return 0 # or no CB_GETATTR
	wait_for $BLOCKED delegation_outlasts_a_stat
	echo longer 1<>"$OURS/$FILE"
	assert_eq "$(stat --cached=never -c %s "$RIVAL/$FILE")" 7
	assert_eq "$(<"$RIVAL/$FILE")" longer
}

calls_to_read() { ours_stat '.operations | .LOOKUP.ops + .OPEN.ops + .READ.ops'; }

# Fails unless the server delegates them all. Sets FILE to the last, which is
# only looked up. It all takes one thread.
read_new_files() {
	local i granted calls
	granted=$(ours_stat .delegations_granted)
	for i in {1..7}; do echo "file$((FILES + i))" >"$TEST_SCRATCH/file$((FILES + i))"; done
	for i in {1..7}; do
		FILE=file$((++FILES))
		((i != 4)) || calls=$(calls_to_read)
		((i != 7)) || break
		read -r <"$OURS/$FILE"
		assert_eq "$REPLY" "$FILE"
	done
	ours_has ".delegations_granted == $granted + 6" || return
	assert_eq $(($(calls_to_read) - calls)) 3 'the number of calls'
	[ -e "$OURS/$FILE" ] && server_has READ "$FILE"
}

test_a_reader_of_new_files_makes_one_call_for_each() {
	mount_ours actimeo=600
	wait_for $BLOCKED read_new_files
	# That guess was wrong, and the data that came with it is not used.
	echo changed 1<>"$TEST_SCRATCH/$FILE"
	assert_eq "$(<"$OURS/$FILE")" "$(<"$TEST_SCRATCH/$FILE")"
}

end_grace() {
	{ echo Y >/proc/fs/nfsd/v4_end_grace || true; } 2>/dev/null # it may be over
	echo Y >/proc/fs/lockd/nlm_end_grace
}

test_recalls_go_on_after_a_failover_and_a_restart() {
	kernel_is_at_least 6.6 || return 0
	mount_rival
	mount_ours
	leave_dirty
	pull_active_cable
	wait_for ours_has '.connections[0].reconnects > 0'
	assert_writer_goes_on
	assert_read_recall

	leave_dirty
	nfsd_stop
	rpc.nfsd --rdma=20049 --grace-time $((6 * LEASE)) --lease-time "$LEASE" 8
	defer end_grace
	wait_for ours_has '.state_recoveries > 0'
	assert ours_has '.delegations_held == 0'
	stat -f "$RIVAL" >/dev/null
	end_grace
	assert_writer_goes_on
	assert_read_recall
}
