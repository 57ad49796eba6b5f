# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Processes that wait for a mount; see tests/data/waiter.c.

declare -A WAITERS=() WAITER_INPUT=() # by HOW

is_frozen() { ! grep -qv ') T ' "/proc/$1/task"/*/stat; }

# These two are for Ganesha.
freeze_server() {
	kill -STOP "$(ganesha_pid)"
	wait_for is_frozen "$(ganesha_pid)"
}

thaw_server() { kill -CONT "$(ganesha_pid)"; }

# server_has FILE TEXT
server_has() { grep -q "^$2" "$TEST_SCRATCH/$1"; }

# prepare_waiters HOW...: each opens a file of that name, and writes to HOW.out.
prepare_waiters() {
	local how input
	for how; do
		echo 'on the server' >"$TEST_SCRATCH/$how"
		: >"$TEST_SCRATCH/$how.other"
		mkfifo "$how.in"
		waiter "$how" "$OURS/$how" <"$how.in" &>"$how.out" &
		WAITERS[$how]=$!
		exec {input}>"$how.in"
		WAITER_INPUT[$how]=$input
		wait_for test -s "$how.out"
	done
}

is_waiting() {
	local stat
	read -r stat <"/proc/$1/stat"
	# Its first SIGALRM has come, and cannot be delivered.
	[[ ${stat##*) } == D* ]] && grep -q '^ShdPnd:.*2000$' "/proc/$1/status"
}

# Once the server is away: has them all go on, as far as they can.
release_waiters() {
	local how
	for how in "${!WAITERS[@]}"; do echo >&"${WAITER_INPUT[$how]}"; done
	for how in "${!WAITERS[@]}"; do
		[[ $how != @(pause|map|msync|fsync) ]] || wait_for grep -q written "$how.out"
		[[ $how == @(pause|map) ]] || wait_for is_waiting "${WAITERS[$how]}"
	done
}

# kill_waiters SIGNAL: they must die of it.
kill_waiters() {
	local pid status
	kill "-$1" "${WAITERS[@]}"
	for pid in "${WAITERS[@]}"; do
		wait_for has_exited "$pid"
		wait "$pid" && status=0 || status=$?
		assert_eq "$status" $((128 + $(kill -l "$1"))) "a waiter's status"
	done
}

# The daemon must exit, although it may have had to give up data.
assert_daemon_exits() {
	wait_for has_exited "$OURS_PID"
	refute is_mounted "$OURS_ROOT"
}
