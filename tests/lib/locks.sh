# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2034 # test files read the variables
# Processes that hold locks, on any version. See lock-steps.c.

declare -A LOCKER_IN=() LOCKER_OUT=() LOCKER_PID=()

# locker NAME FILE: as the user LOCKER_AS, if that is set.
locker() {
	local to from
	mkfifo "$TEST_TMP/$1".{in,out}
	exec {to}<>"$TEST_TMP/$1.in" {from}<>"$TEST_TMP/$1.out"
	${LOCKER_AS:+setpriv --reuid "$LOCKER_AS" --regid "$LOCKER_AS" --clear-groups} \
		lock-steps "$2" <&"$to" >&"$from" &
	LOCKER_PID[$1]=$! LOCKER_IN[$1]=$to LOCKER_OUT[$1]=$from
	step "$1" '' ok
}

# dismiss NAME...: ends them, and so their locks.
dismiss() {
	local name
	for name; do
		kill "${LOCKER_PID[$name]}"
		wait "${LOCKER_PID[$name]}" || true
	done
}

# begin_step NAME STEP
begin_step() { echo "$2" >&"${LOCKER_IN[$1]}"; }

# begin_wait NAME STEP: returns once it is inside F_SETLKW.
begin_wait() {
	begin_step "$@"
	wait_for grep -q '^[0-9]* 0x[0-9a-f]* 0x7 ' "/proc/${LOCKER_PID[$1]}/syscall"
}

# answers NAME ANSWER: waits for the next answer, and leaves it in $ANSWER.
answers() {
	read -rt 40 -u "${LOCKER_OUT[$1]}" ANSWER || fail "$1 does not answer"
	[ "$ANSWER" = "$2" ]
}

# try_step NAME STEP ANSWER
try_step() { begin_step "$1" "$2" && answers "$1" "$3"; }

# step NAME STEP ANSWER
step() { try_step "$@" || fail "$1, '$2': $ANSWER, not $3"; }

# Starts "us" and "rival" on one file, each with a range of it locked.
lock_against_each_other() {
	locker us "$OURS/file"
	locker rival "$RIVAL/file"
	step us 'set w 0 10' ok
	step rival 'set w 10 10' ok
	assert_exclusion
}

assert_exclusion() {
	step rival 'set r 9 1' EAGAIN
	step us 'set r 10 1' EAGAIN
	step us 'write u' ok
}

# ours_stat JQ_FILTER
ours_stat() { rdmanfs stat --json "$OURS_ROOT" | jq -er "$1"; }
ours_has() { ours_stat "$1" >/dev/null; }

# assert_lock_was_lost NAME: it held the first byte, which "rival" has taken.
assert_lock_was_lost() {
	step "$1" 'write x' EIO
	step "$1" switch ok
	step "$1" 'write y' EIO
	step "$1" 'set w 0 1' EIO
	assert_eq "$(ours_stat .lost_locks)" 1 'lost locks'
	step "$1" 'set u 0 0' ok
	step "$1" 'set w 0 1' EAGAIN
}

# server_locks FILE [POSIX|DELEG]: how many the server's kernel has on it.
server_locks() {
	local major minor inode id
	read -r major minor inode < <(stat -c '%Hd %Ld %i' "$TEST_SCRATCH/$1")
	printf -v id %02x:%02x:%s "$major" "$minor" "$inode"
	grep -Ec ": (${2:-POSIX|OFDLCK}).* $id " /proc/locks || true
}

# server_has_locks COUNT FILE [POSIX|DELEG]
server_has_locks() { [ "$(server_locks "${@:2}")" = "$1" ]; }

# Ends the latest mount's keeper and daemon at once, and takes the mount away.
kill_for_good() {
	kill -STOP "$OURS_PID"
	kill -KILL "$OURS_KEEPER" "$OURS_PID"
	wait "$OURS_KEEPER" || true
	wait_for has_exited "$OURS_PID"
	assert umount -cl "$OURS_ROOT"
}
