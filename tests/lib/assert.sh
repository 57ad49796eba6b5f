# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Assertions for test files. A failed one ends the test.

# fail MESSAGE
fail() {
	local i=1
	while [[ ${BASH_SOURCE[i]} == */tests/lib/* && -n ${BASH_SOURCE[i + 1]-} ]]; do
		((++i))
	done
	echo "${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}: $*" >&2
	exit 1
}

# assert COMMAND...
assert() { "$@" || fail "failed: $*"; }

# refute COMMAND...: "set -e" ignores a command that begins with "!".
refute() { ! "$@" || fail "should have failed: $*"; }

# assert_eq ACTUAL EXPECTED [WHAT]
assert_eq() { [ "$1" = "$2" ] || fail "${3:-value} is '$1', not '$2'"; }

# assert_le, assert_ge NUMBER BOUND [WHAT]
assert_le() { [ "$1" -le "$2" ] || fail "${3:-value} is $1, more than $2"; }
assert_ge() { [ "$1" -ge "$2" ] || fail "${3:-value} is $1, less than $2"; }

# assert_match TEXT REGEX
assert_match() { [[ $1 =~ $2 ]] || fail "'$1' does not match '$2'"; }

# assert_same FILE FILE
assert_same() { cmp -- "$1" "$2" || fail "$1 and $2 differ"; }

# assert_status STATUS COMMAND...: leaves both output streams in $OUTPUT.
assert_status() {
	local status=0
	OUTPUT=$("${@:2}" 2>&1) || status=$?
	((status == $1)) || fail "exit status $status, not $1: ${*:2}"$'\n'"$OUTPUT"
}

# wait_for [SECONDS] COMMAND...: until it succeeds, for 30 s by default.
wait_for() {
	local seconds=30 deadline
	if [[ $1 =~ ^[0-9]+$ ]]; then
		seconds=$1
		shift
	fi
	deadline=$((SECONDS + seconds))
	until "$@"; do
		((SECONDS <= deadline)) || fail "still false after $seconds s: $*"
		pause 0.05
	done
}

# pause SECONDS: sleep(1) without the new process, which is dear in the lab.
pause() { read -rt "$1" -u "$NEVER_READABLE" || true; }

# has_exited PID
has_exited() {
	local stat
	! { read -r stat <"/proc/$1/stat"; } 2>/dev/null || [[ ${stat##*) } == Z* ]]
}

# defer COMMAND...: runs when the test ends, however it ends; last first.
defer() { DEFERRED=("${*@Q}" "${DEFERRED[@]}"); }

# random_file FILE SIZE: a size as head(1) takes it, such as 64M.
random_file() { head -c "$2" /dev/urandom >"$1"; }

# as_user UID[:GID] COMMAND...: with no supplementary groups.
as_user() { setpriv --reuid "${1%:*}" --regid "${1#*:}" --clear-groups "${@:2}"; }

# kernel_is_at_least RELEASE
kernel_is_at_least() { printf '%s\n' "$1" "$(uname -r)" | sort -CV; }
