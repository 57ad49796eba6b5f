# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The half of tests/run that is inside the guest or the namespaces: runs the
# lines of WORK/plan that WORK/results does not answer yet. A new process costs
# tens of milliseconds in the lab, so it keeps to builtins where it can.
#
# A fixture defines:
#   fixture_init                           once; sets TEST_SERVER and the like
#   fixture_offers EXPORT_OPTIONS NEEDS    whether it can be set up that way
#   fixture_ready EXPORT_OPTIONS NEEDS     before each test: set up, or repair
#   fixture_check                          optional: ends a test that passed
#   fixture_log                            after a failure
set -u

WORK=$1
# It kills every process that appears during a test.
if (($$ != 1)) && [ ! -e /run/lab/main ]; then
	echo "worker.sh: only tests/run may start this" >&2
	exit 2
fi

# shellcheck source=tests/lib/declare.sh
. "$TEST_SRCDIR/tests/lib/declare.sh"
# shellcheck source=tests/lib/assert.sh
. "$TEST_SRCDIR/tests/lib/assert.sh"
# shellcheck source=tests/lib/mount.sh
. "$TEST_SRCDIR/tests/lib/mount.sh"
# shellcheck source=tools/lab/stage.sh
. "$TEST_SRCDIR/tools/lab/stage.sh"
fixture_check() { true; }
# shellcheck source=/dev/null
. "$TEST_SRCDIR/tests/lib/$TEST_FIXTURE.sh"

run_deferred() {
	local status=$? command
	trap - ERR
	set +e
	for command in "${DEFERRED[@]}"; do eval "$command"; done
	exit "$status"
}

# test_main FILE TEST: in the test's own subshell.
test_main() {
	set -eEo pipefail +m
	shopt -s inherit_errexit
	DEFERRED=()
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
	trap run_deferred EXIT
	cd "$TEST_TMP"
	# shellcheck source=/dev/null
	. "$1"
	"$2"
	unmount_all_ours
	fixture_check
}

# Kills the user processes that are not in OLD_PROCESSES.
kill_strays() {
	local pid stat fields strays=()
	for pid in /proc/[0-9]*; do
		[[ $OLD_PROCESSES != *" $pid "* ]] || continue
		{ read -r stat <"$pid/stat"; } 2>/dev/null || continue
		read -ra fields <<<"${stat##*) }"
		((fields[6] & 0x200000)) || strays+=("${pid#/proc/}") # PF_KTHREAD
	done
	((${#strays[@]})) || return 0
	kill -KILL "${strays[@]}"
	# A caller whose request the daemon has read dies only after the daemon.
	for pid in "${strays[@]}"; do
		for _ in {1..40}; do
			has_exited "$pid" && break
			pause 0.05
		done
	done
} 2>/dev/null

# Forcing aborts a FUSE connection, which frees whatever waits on it.
unmount_strays() {
	local point points=()
	while read -r _ point _; do
		[[ $point != "$TEST_TMP"/* ]] || points=("${point@E}" "${points[@]}")
	done </proc/self/mounts
	for point in "${points[@]}"; do
		timeout -s KILL 10 umount -ci "$point" 2>/dev/null || umount -cifl "$point"
	done
}

show_processes() {
	ps -eLo pid,tid,stat,wchan:24,args |
		awk '$3 ~ /D/ || $5 !~ /^(\[|ganesha|rpc\.|rpcbind|nfsdcld)/' | cut -c-160
}

# run_limited FILE TEST SECONDS LOG
run_limited() {
	local pid timer first status
	set -m # or the test would ignore SIGINT
	if [ -n "$VERBOSE" ]; then
		test_main "$1" "$2" </dev/null &
	else
		test_main "$1" "$2" </dev/null &>>"$4" &
	fi
	pid=$!
	set +m
	pause "$3" &
	timer=$!
	wait -n -p first $pid $timer
	status=$?
	if [ "${first-}" != $timer ]; then
		{ kill -KILL $timer && wait $timer; } 2>/dev/null
		return $status
	fi
	{ echo "stopped at the time limit of $3 s, with:" && show_processes; } >>"$4"
	disown $pid
	return 1
}

show_failure() {
	local file
	for file in "$1/output" "$TEST_TMP"/ours*.log "$1"/sanitizer.*; do
		[ -s "$file" ] || continue
		echo "--- ${file##*/}"
		tail -n 120 "$file"
	done
	fixture_log
}

# run_test FILE TEST VERSION SECONDS: sets RESULT.
run_test() {
	local dir=$LOCAL/$((++COUNT)) start=${EPOCHREALTIME/./} tenths name processes
	export TEST_VERS=$3 TEST_OPTIONS=$FIXTURE_OPTIONS,vers=$3${EXTRA_OPTIONS:+,$EXTRA_OPTIONS}
	export TEST_DIR=test-${WORK##*.}-$COUNT TEST_TMP=$dir/tmp
	export TEST_SCRATCH=$TEST_BACKING/$TEST_DIR TEST_TARGET=$TEST_SERVER:$TEST_EXPORT/$TEST_DIR
	export {A,T}SAN_OPTIONS="log_path=$dir/sanitizer"
	export UBSAN_OPTIONS=log_path=$dir/sanitizer:print_stacktrace=1
	mkdir -m 777 "$dir" "$TEST_TMP" "$TEST_SCRATCH" || exit
	[[ $features != *disk* ]] || sync -f "$TEST_SCRATCH" # to outlive a crash
	processes=(/proc/[0-9]*)
	OLD_PROCESSES=" ${processes[*]} "

	# Not in a condition, which would switch "set -e" off in the test.
	if [ -n "$VERBOSE" ]; then
		run_limited "$1" "$2" "$4" "$dir/output"
	else
		run_limited "$1" "$2" "$4" "$dir/output" 2>/dev/null
	fi
	case $? in 0) RESULT=ok ;; *) RESULT=FAIL ;; esac
	! compgen -G "$dir/sanitizer.*" >/dev/null || RESULT=FAIL

	tenths=$(((${EPOCHREALTIME/./} - start) / 100000)) name=${1#"$TEST_SRCDIR"/tests/}
	printf '%-4s %4d.%ds  %s %s v%s\n' $RESULT $((tenths / 10)) $((tenths % 10)) \
		"$name" "${2#test_}" "$3"
	kill_strays
	[ $RESULT = ok ] || show_failure "$dir" | sed 's/^/    /'
	echo $RESULT >>"$WORK/results"
	unmount_strays
	rm -rf --one-file-system "$dir" "$TEST_SCRATCH"
}

trap 'exit 130' INT TERM
umask 022
export LC_ALL=C.UTF-8 PATH=$PATH:/usr/sbin:/sbin
LOCAL=$WORK/local
fixture_init || exit
mkdir -p "$LOCAL"
[ -p "$LOCAL/never" ] || mkfifo "$LOCAL/never"
# shellcheck disable=SC2034 # for pause
exec {NEVER_READABLE}<>"$LOCAL/never"

mapfile -t finished <"$WORK/results"
COUNT=${#finished[@]}
mapfile -t -s "$COUNT" plan <"$WORK/plan"
for line in "${plan[@]}"; do
	IFS='|' read -r file name vers limit exports features <<<"$line"
	if ! fixture_offers "$exports" "$features"; then
		echo "skip          ${file#"$TEST_SRCDIR"/tests/} ${name#test_} v$vers:" \
			"needs $features${features:+ }$exports"
		echo skip >>"$WORK/results"
		continue
	fi
	: >"$WORK/running"
	fixture_ready "$exports" "$features" || exit
	run_test "$file" "$name" "$vers" "$limit"
done
