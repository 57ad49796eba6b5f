# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the drill does that needs neither a bond nor an RDMA device.

# shellcheck source=tests/lib/drill.sh
. "${BASH_SOURCE[0]%/*}/../lib/drill.sh"

# remote_drill FLAG...
remote_drill() { "${DRILL[@]}" -o "$TEST_OPTIONS" "$TEST_TARGET/file" "$@"; }

# freeze_command PID: the signal alone returns while some threads still run.
freeze_command() {
	echo "kill -STOP $1; while grep -qs '^State:.[RSD]' /proc/$1/task/*/status; do :; done"
}

test_disconnect_needs_no_root() {
	as_user 1000 "${DRILL[@]}" -o "$TEST_OPTIONS" --json --fault disconnect \
		--rounds 3 --pause 0 "$TEST_TARGET/file" >report
	assert_survived report 1 '.fault == "disconnect" and .rounds == 3 and .reconnects == 3
		and .connections == 1 and .file_size == 65536
		and .stall_ms.max >= .stall_ms.median and .reconnect_ms.median > 0'
	assert_whole_on_server file
}

test_a_round_can_wait_for_a_reconnect() {
	remote_drill --json --expect-reconnect --fault disconnect --rounds 2 >report
	assert_survived report 1 '.reconnects == 2'
	assert_status 1 remote_drill --expect-reconnect --timeout 10 \
		--fault command --inject true --check true --restore true
	assert_match "$OUTPUT" 'did not reconnect within'
}

# A reply that was on its way can cut the stall in two.
test_a_stall_is_measured_drawn_and_gated() {
	local name=$'<a&\e>'
	local stall=(--fault command --outage 0.5 --inject "$(freeze_command "$(ganesha_pid)")"
		--check true --restore "kill -CONT $(ganesha_pid)")
	remote_drill "${stall[@]}" --json --svg chart.svg --max-stall 1min \
		--vs "$TEST_TARGET/$name" >report
	assert_survived report 2 '.stall_ms.max >= 250 and .outage_ms.max >= 500 and
		(.timeline.bytes_per_sec | min == 0 and max > 0) and (.timeline.faults | length) == 1'
	assert_eq "$(grep -c '<polyline' chart.svg)" 2
	assert grep -qF '/&#60;a&#38;\x1b&#62;</text>' chart.svg
	assert_json report 'map([.verdict, .max_stall_ms]) == [["pass", 60000], ["pass", null]]'
	assert grep -q 'PASS.*within --max-stall, 1 min' chart.svg
	refute grep -q FAIL chart.svg

	assert_status 1 remote_drill "${stall[@]}" --max-stall 100
	assert_match "$OUTPUT" 'stall +median.*bad bytes +0'
	assert grep -Eq 'verdict +FAIL: .*over --max-stall, 100 ms' <<<"$OUTPUT"

	refute remote_drill "${stall[@]}" --json --svg chart.svg --max-stall 100 \
		--vs "$TEST_TARGET/other" >report
	assert_json report 'map([.verdict, .max_stall_ms, .ended_early]) ==
		[["fail", 100, false], ["pass", null, false]] and
		(.[0].failure | test("over --max-stall, 100 ms")) and .[1].failure == null'
	assert grep -q 'FAIL.*over --max-stall, 100 ms' chart.svg
}

# The stall is too short a part of the outage to count as noticed.
test_a_stall_is_never_called_hitless() {
	assert_status 0 remote_drill --fault command --outage 1.2 --check true --restore true \
		--inject "$(freeze_command "$(ganesha_pid)"); sleep 0.3; kill -CONT $(ganesha_pid)"
	refute grep hitless <<<"$OUTPUT"
	assert_match "$OUTPUT" 'verdict +PASS.*no --max-stall'
}

# A command's parent is the process that makes the faults. It is killed once it is idle again,
# while the frozen server keeps the round from ending.
test_a_failure_after_the_last_round_is_in_the_report() {
	local status=0 injector command
	remote_drill --json --svg chart.svg --fault command --outage 0 --check true --inject true \
		--restore "$(freeze_command "$(ganesha_pid)"); echo \$PPID \$\$ >pids" >report &
	wait_for test -s pids
	read -r injector command <pids
	wait_for test ! -e "/proc/$command"
	kill -KILL "$injector"
	kill -CONT "$(ganesha_pid)"
	wait $! || status=$?
	assert_eq $status 1 "the exit status"
	assert_json report 'length == 1 and all(.verdict == "fail" and (.failure | test("process")))'
	assert grep -q FAIL chart.svg
}

# A lost write leaves data that was once right.
test_stale_data_is_found() {
	local file=$TEST_SCRATCH/file
	assert_status 1 remote_drill --fault command --check true --outage 0.1 --file-size 1m \
		--inject "cp $file old; while cmp -s $file old; do :; done" \
		--restore "dd if=old of=$file conv=notrunc status=none"
	assert_match "$OUTPUT" 'had [1-9][0-9]* bad bytes'
}

# Once the file is root's, writes fail, and reads still let the drill recover.
test_errors_fail_the_drill() {
	mkfifo -m 666 asked answered
	{ read -r <asked && chown 0 "$TEST_SCRATCH/file" && echo >answered; } &
	assert_status 1 as_user 1000 "${DRILL[@]}" -o "$TEST_OPTIONS" "$TEST_TARGET/file" \
		--fault command --inject 'echo >asked' --check 'cat answered' --restore true --json
	assert_match "$OUTPUT" 'had [1-9][0-9]* errors, the last: Permission denied'
	assert_match "$OUTPUT" '"verdict":"fail","failure":"[^"]*Permission denied"'
}

test_a_command_must_prove_itself() {
	# A busy machine can stall in some rounds, but not in all.
	assert_status 1 remote_drill --fault command --inject true --restore true --rounds 1000
	assert_match "$OUTPUT" 'had no effect'
	assert_status 1 remote_drill --fault command --inject true --check false --restore ': >one'
	assert_match "$OUTPUT" '--check command failed'
	assert_status 1 remote_drill --fault command --inject 'exit 3' --restore ': >two'
	assert_match "$OUTPUT" '--inject command failed with status 3'
	assert test -e one -a -e two
	assert_status 1 remote_drill --fault command --inject true --restore false --outage 0
	assert_match "$OUTPUT" 'NOT RESTORED: the --restore command failed'
}

test_any_signal_runs_the_restore_command() {
	local signal
	for signal in TERM HUP KILL; do
		"${DRILL[@]}" -o "$TEST_OPTIONS" "$TEST_TARGET/file" --fault command --pause 0 \
			--inject ': >broken; sleep 1000' --restore 'rm broken' &>/dev/null &
		wait_for test -e broken
		kill -s $signal $!
		refute wait $!
		[ $signal = KILL ] || refute test -e broken
		wait_for test ! -e broken
	done
}

test_a_hung_mount_does_not_hang_the_drill() {
	mount_ours
	defer kill -CONT "$OURS_PID"
	assert_status 1 "${DRILL[@]}" --fault command --timeout 5 --outage 0 "$OURS/file" \
		--inject "$(freeze_command "$OURS_PID")" --restore ': >restored'
	assert_match "$OUTPUT" 'NOT all read back.*did not recover within 5 s'
	assert test -e restored
	kill -CONT "$OURS_PID"
	# The abandoned I/O keeps the mount busy for a moment.
	wait_for umount -c "$OURS_ROOT" 2>/dev/null
}

# daemon_counts MOUNT_POINT
daemon_counts() { rdmanfs stat --json "$1" | jq -r '.daemon | "\(.restarts) \(.upgrades)"'; }

# Each mount is struck once in a round, however many targets it has.
test_daemons_are_killed_and_upgraded() {
	local first first_root
	mount_ours
	first=$OURS first_root=$OURS_ROOT
	mount_ours vers=4.2
	assert_status 0 "${DRILL[@]}" --dry-run --fault daemon-kill "$first/one"
	assert_match "$OUTPUT" "kill the daemon of the mount that has $first/one"
	"${DRILL[@]}" --json --fault daemon-kill,command,daemon-upgrade --rounds 2 --outage 0 \
		--inject true --check true --restore true "$first/one" --vs "$first/two" \
		--vs "$OURS/three" --vs "$TEST_TARGET/four" --vs-options "$TEST_OPTIONS" >report
	assert_survived report 12 '.rounds == 2 and .stall_ms.median > 0'
	assert_eq "$(daemon_counts "$first_root")" '2 2'
	assert_eq "$(daemon_counts "$OURS_ROOT")" '2 2'
	assert_whole_on_server one two three four

	assert_status 2 as_user 1000 "${DRILL[@]}" --fault daemon-kill "$OURS/five"
	assert_match "$OUTPUT" "only the mount's owner"
}

test_a_short_timeout_leaves_time_to_start() {
	kill -STOP "$(ganesha_pid)"
	{ pause 0.5 && kill -CONT "$(ganesha_pid)"; } &
	assert_status 1 remote_drill --fault command --inject 'sleep 1000' --restore true \
		--timeout 0.1
	assert_match "$OUTPUT" 'the --inject command did not end|command hangs'
}

test_it_asks_on_a_terminal() {
	local drill="rpcbench drill --fault disconnect --rounds 1 --pause 0 --file-size 64k"
	drill+=" -o $TEST_OPTIONS $TEST_TARGET/file"
	assert_status 2 script -qec "$drill" /dev/null <<<n
	assert_match "$OUTPUT" "own connections.*Go ahead.*nothing was done"
	refute test -e "$TEST_SCRATCH/file"
	assert_status 0 script -qec "$drill" /dev/null <<<' Yes '

	echo precious >"$TEST_SCRATCH/file"
	# shellcheck disable=SC2086 # a command line
	assert_status 1 $drill --yes
	assert_match "$OUTPUT" --overwrite
	assert_eq "$(<"$TEST_SCRATCH/file")" precious
}

# refused REGEX FLAG...
refused() {
	assert_status 2 rpcbench drill --yes "${@:2}"
	assert_match "$OUTPUT" "^rpcbench: [^"$'\n'"]*$1[^"$'\n'"]*\$"
}

test_bad_usage_gets_one_line() {
	local target=$TEST_TARGET/file
	refused 'name a fault' "$target"
	refused 'name a TARGET' --fault disconnect
	refused "unknown fault 'port'" --fault 'disconnect, port' "$target"
	refused 'needs --bond' --fault Flap "$target"
	refused 'needs --device' --fault device-remove "$target"
	refused '--restore CMD' --fault command --inject true "$target"
	refused 'need --fault command' --fault disconnect --inject true "$target"
	refused 'local path' --fault disconnect file
	refused 'has no daemon' --fault daemon-kill "$target"
	refused 'file: it is not on an rdmanfs mount' --fault daemon-upgrade file
	refused 'No such file' --fault daemon-kill no/where
	refused '--bond is given twice' --fault flap --bond a --bond b "$target"
	refused "no interface 'nosuch'" --fault flap --bond nosuch "$target"
	refused "--rounds '0'" --fault disconnect --rounds 0 "$target"
	refused "--outage '-1'" --fault disconnect --outage -1 "$target"
	refused 'at least --size times --depth' --fault disconnect --file-size 4k "$target"
	refused 'named twice' --fault disconnect --vs "$target" "$target"
	refused nosuch --fault disconnect -o nosuch "$target"
	refused '--svg' --fault disconnect --svg no/where.svg "$target"
	refute test -e "$TEST_SCRATCH/file"
}
