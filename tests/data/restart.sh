# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What lasts through a crash or an upgrade of the daemon, on any server.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"
# shellcheck source=tests/lib/restart.sh
. "${BASH_SOURCE[0]%/*}/../lib/restart.sh"

versions test_open_files_and_unstable_writes_carry_on 3 4.2
test_open_files_and_unstable_writes_carry_on() {
	local replace letter=A
	mount_ours
	mkdir "$OURS/current"
	cd "$OURS/current" || return
	coproc WRITER { exec file-steps file; }
	steps 'truncate 3000000' 'map A 0 3000000' fsync
	for replace in kill_daemon upgrade_daemon; do
		letter=$(tr AC CE <<<"$letter")
		steps 'write x 100 2000000' "write $letter 0 2500000" 'store B 2500000 400000' 'write y 2999000 1000'
		$replace
		steps 'store D 2900000 99000' fsync
		assert_eq "$(contents "$TEST_SCRATCH/current/file")" "${letter}BDy"
		assert_eq "$(contents file)" "${letter}BDy"
		assert_eq "$(ls)" file
		steps 'write z 0 3000000' fsync
	done
	steps close
	assert_eq "$(restart_stat '.daemon | "\(.restarts) \(.upgrades)"')" '1 1'
	kill "$WRITER_PID"
	wait_for has_exited "$WRITER_PID"
}

versions test_locks_and_their_waiters_carry_on 3 4.2
test_locks_and_their_waiters_carry_on() {
	local replace
	: >"$TEST_SCRATCH/file"
	mount_rival
	mount_ours
	lock_against_each_other
	locker waiter "$OURS/file"
	for replace in upgrade_daemon kill_daemon; do
		begin_wait waiter 'wait w 10 10'
		$replace
		assert_exclusion
		if [ $replace = kill_daemon ] && ! kernel_is_at_least 6.9; then
			refute answers waiter ok
			begin_step waiter 'wait w 10 10'
		fi
		step rival 'set u 10 10' ok
		assert answers waiter ok
		step rival 'set w 10 1' EAGAIN
		step waiter 'set u 0 0' ok
		step rival 'set w 10 10' ok
	done
	step us touch ok
	step rival 'set w 0 10' ok
	assert ours_has '.lost_locks == 0'
	dismiss us rival waiter
}
