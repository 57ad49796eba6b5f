# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # Perl is in single quotes
# A crash of the daemon is a pause. tests/data/restart.sh has the plain cases.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"
# shellcheck source=tests/lib/restart.sh
. "${BASH_SOURCE[0]%/*}/../lib/restart.sh"
# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"

versions 3 4.2

has_call_in_flight() { restart_stat 'any(.connections[]; .in_flight > 0)' >/dev/null; }

# Runs a line of Perl in $OURS, a step at a time: "next_step" waits for us.
start_script() {
	coproc SCRIPT {
		exec perl -MFcntl -e '$| = 1; chdir shift or die;
			sub next_step { print "ready\n"; <STDIN> }
			sub say_result { print $_[0] ? "ok\n" : (grep { $!{$_} } keys %!)[0] . "\n" }' \
			-e "$1; <STDIN>" "$OURS"
	}
	script_says ready
}

script_says() {
	local line
	read -rt 30 line <&"${SCRIPT[0]}" || fail 'the script says nothing'
	assert_match "$line" "^$1\$"
}

end_script() {
	local pid=$SCRIPT_PID
	echo >&"${SCRIPT[1]}"
	wait_for has_exited "$pid"
}

# crash_after CONDITION...: the daemon dies with the script's next call done on
# the server, and unanswered. It may have others to make first.
crash_after() {
	local stopped=$OURS_PID
	freeze_server
	echo >&"${SCRIPT[1]}"
	for _ in {1..8}; do
		wait_for has_call_in_flight
		kill -STOP "$stopped"
		wait_for is_frozen "$stopped"
		thaw_server
		wait_for has_a_reply_to_read
		if "$@"; then return; fi
		freeze_server
		kill -CONT "$stopped"
		wait_for has_no_reply_to_read
	done
	fail "never true: $*"
}

has_a_reply_to_read() { ss -Htn 'dport = 2049' | awk '$2 { found = 1 } END { exit !found }'; }
has_no_reply_to_read() { ! has_a_reply_to_read; }

# kill_and_expect ANSWER: before Linux 6.9 the call fails, whatever came of it.
kill_and_expect() {
	kill_daemon
	if kernel_is_at_least 6.9; then script_says "$1"; else script_says '(EIO|ECONNABORTED)'; fi
}

test_an_append_is_not_doubled() {
	echo first >"$TEST_SCRATCH/log"
	mount_ours actimeo=600
	start_script 'sysopen LOG, "log", O_WRONLY | O_APPEND | O_SYNC or die; next_step;
		say_result syswrite LOG, "second\n"; say_result syswrite LOG, "third\n"'
	crash_after server_has log second
	kill_and_expect ok
	script_says ok
	end_script
	assert_eq "$(xargs <"$TEST_SCRATCH/log")" 'first second third'
}

test_an_append_that_had_not_begun_finds_the_end() {
	echo first >"$TEST_SCRATCH/log"
	mount_ours noac
	start_script 'sysopen LOG, "log", O_WRONLY | O_APPEND or die; next_step;
		syswrite LOG, "ours\n" or syswrite LOG, "ours\n"; say_result close LOG'
	echo theirs >>"$TEST_SCRATCH/log"
	freeze_server
	echo >&"${SCRIPT[1]}"
	wait_for has_call_in_flight
	kill_daemon
	thaw_server
	script_says ok
	end_script
	assert_eq "$(xargs <"$TEST_SCRATCH/log")" 'first theirs ours'
}

test_an_open_file_in_the_way_of_a_rename_is_never_lost() {
	local outcome
	for outcome in finished abandoned; do
		echo old >"$TEST_SCRATCH/to"
		echo new >"$TEST_SCRATCH/from"
		mount_ours actimeo=600
		start_script 'open TO, "to" or die; stat "from"; next_step; say_result rename "from", "to"'
		crash_after test ! -e "$TEST_SCRATCH/to"
		if [ $outcome = abandoned ]; then
			rm "$TEST_SCRATCH/from"
			kill_and_expect EIO
		else
			kill_and_expect ok
		fi
		end_script
		unmount_ours
		if [ $outcome = finished ] && kernel_is_at_least 6.9; then
			assert_eq "$(ls -A "$TEST_SCRATCH") $(<"$TEST_SCRATCH/to")" 'to new'
		else
			assert_eq "$(cat "$TEST_SCRATCH"/.nfs*)" old
			rm "$TEST_SCRATCH"/.nfs*
		fi
	done
}

test_a_rename_is_finished_once() {
	echo ours >"$TEST_SCRATCH/from"
	mount_ours actimeo=600
	start_script 'stat "from"; next_step; say_result rename "from", "to"'
	crash_after test -e "$TEST_SCRATCH/to"
	echo theirs >"$TEST_SCRATCH/from"
	kill_and_expect ok
	end_script
	assert_eq "$(cat "$TEST_SCRATCH"/{to,from} | xargs)" 'ours theirs'
}

test_a_removal_and_a_link_are_finished() {
	touch "$TEST_SCRATCH"/{doomed,source}
	mount_ours actimeo=600
	start_script 'stat for "doomed", "source"; next_step; say_result unlink "doomed";
		stat "source"; next_step; say_result link "source", "link"'
	crash_after test ! -e "$TEST_SCRATCH/doomed"
	kill_and_expect ok
	script_says ready
	crash_after test -e "$TEST_SCRATCH/link"
	kill_and_expect ok
	end_script
	assert_eq "$(stat -c %h "$TEST_SCRATCH/source")" 2
}

test_a_removal_spares_what_took_the_name() {
	: >"$TEST_SCRATCH/name"
	mount_ours actimeo=600
	start_script 'stat "name"; next_step; say_result unlink "name"'
	crash_after test ! -e "$TEST_SCRATCH/name"
	echo theirs >"$TEST_SCRATCH/name"
	kill_and_expect EIO
	end_script
	assert server_has name theirs
}

test_a_name_that_may_be_anothers_is_not_claimed() {
	mount_ours actimeo=600
	start_script 'next_step; say_result mkdir "lock";
		next_step; say_result sysopen FILE, "file", O_CREAT | O_EXCL'
	crash_after test -d "$TEST_SCRATCH/lock"
	kill_and_expect EIO
	script_says ready
	crash_after test -e "$TEST_SCRATCH/file"
	kill_and_expect EIO
	end_script
}

is_locked_for_rival() { ! try_step rival 'get w 0 1' ok; }

# has_bytes_to_read PID
has_bytes_to_read() { ss -Htnp | awk -v pid="pid=$1," '$2 && index($0, pid) { found = 1 } END { exit !found }'; }

# NFSv3's locks have a connection of their own, which is in no statistics.
# shellcheck disable=SC2317,SC2329 # crash_after calls them
watch_the_lock_service() {
	flock "$OURS/file" true
	wait_for server_has_locks 0 file
	has_call_in_flight() { has_bytes_to_read "$(ganesha_pid)"; }
	has_a_reply_to_read() { has_bytes_to_read "$OURS_PID"; }
}

versions test_a_lock_and_an_unlock_are_finished 3 4.2
test_a_lock_and_an_unlock_are_finished() {
	: >"$TEST_SCRATCH/file"
	mount_rival
	mount_ours actimeo=600
	locker rival "$RIVAL/file"
	[ "$TEST_VERS" != 3 ] || watch_the_lock_service
	start_script 'open FILE, "+<", "file" or die; next_step; say_result flock FILE, 6;
		next_step; say_result flock FILE, 8'
	crash_after is_locked_for_rival
	kill_and_expect ok
	script_says ready
	assert is_locked_for_rival
	crash_after try_step rival 'get w 0 1' ok
	kill_and_expect ok
	step rival 'set w 0 1' ok
	assert ours_has '.lost_locks == 0'
	end_script
	dismiss rival
}

test_a_write_does_not_undo_a_later_direct_one() {
	mount_ours
	coproc WRITER { exec file-steps "$OURS/file"; }
	steps 'write A 0 1048576'
	wait_for test -s "$TEST_SCRATCH/file"
	perl -MFcntl -e 'open FILE, "+<&=", 3; fcntl FILE, F_SETFL, O_DIRECT; sysseek FILE, 4096, 0;
		syswrite FILE, "B" x 4096 or die; kill KILL => shift' "$OURS_PID" 3<>"/proc/$WRITER_PID/fd/3"
	wait_for has_another_daemon
	steps fsync close
	assert_eq "$(contents "$TEST_SCRATCH/file")" ABA
}

test_writes_outlast_the_server_and_two_daemons() {
	mount_ours
	coproc WRITER { exec file-steps "$OURS/file"; }
	steps 'write A 0 1' fsync
	ganesha_stop
	steps 'write B 0 3000000' 'write C 3000000 10'
	kill_daemon
	kill_daemon
	assert_ge "$(restart_stat .uncommitted_bytes)" 3000010
	ganesha_start
	steps fsync close
	assert_eq "$(contents "$TEST_SCRATCH/file")" BC
	assert restart_stat '.stalls | .count == 1 and .current_seconds == 0 and .seconds > 0'
}

test_a_failed_write_is_still_reported_once() {
	mount_ours
	resize_export 1m
	defer resize_export "$EXPORT_SIZE"
	start_script 'use IO::Handle; open FILE, ">", "file" or die; syswrite FILE, "x" x 2**20 for 1 .. 2; stat FILE;
		next_step; say_result(FILE->sync); next_step; say_result(FILE->sync)'
	kill_daemon
	echo >&"${SCRIPT[1]}"
	script_says ENOSPC
	script_says ready
	# A kill just after the answer could have it reported once more.
	upgrade_daemon
	kill_daemon
	echo >&"${SCRIPT[1]}"
	script_says ok
	end_script
}

scratch_has() { [ "$(find "$TEST_SCRATCH" -mindepth 1 -printf '%f\n' | cut -c-4 | xargs)" = "$1" ]; }

test_open_files_that_lose_their_names_stay_until_closed() {
	echo before >"$TEST_SCRATCH/before"
	echo after >"$TEST_SCRATCH/after"
	mount_ours actimeo=600
	exec {before}<"$OURS/before" {after}<"$OURS/after"
	rm "$OURS/before"
	kill_daemon
	unlink "$OURS/after"
	assert scratch_has '.nfs .nfs'
	kill_daemon
	assert_eq "$(cat <&"$before") $(cat <&"$after")" 'before after'
	exec {before}<&- {after}<&-
	wait_for scratch_has ''
}

test_names_and_pages_that_the_kernel_held_are_taken_back() {
	mkdir "$TEST_SCRATCH/dir"
	echo old | tee "$TEST_SCRATCH"/dir/{goes,changes,replaced} >/dev/null
	mount_ours actimeo=600
	cat "$OURS"/dir/* >/dev/null
	refute test -e "$OURS/dir/comes"
	kill_daemon
	wait_for has_a_coarse_clock_ticked
	rm "$TEST_SCRATCH/dir/goes"
	echo longer | tee "$TEST_SCRATCH"/dir/{comes,changes,new} >/dev/null
	mv "$TEST_SCRATCH"/dir/{new,replaced}
	assert_eq "$(cat "$OURS"/dir/{changes,replaced} | xargs)" 'longer longer'
	assert_eq "$(env -C "$OURS/dir" ls | xargs)" 'changes comes replaced'
	assert test -e "$OURS/dir/comes"
	refute test -e "$OURS/dir/goes"
}

has_a_coarse_clock_ticked() { touch "$TEST_SCRATCH/tick" && [ "$TEST_SCRATCH/tick" -nt "$TEST_SCRATCH/dir" ]; }

test_a_listing_goes_on() {
	env -C "$TEST_SCRATCH" touch {1..5000}
	mount_ours
	start_script 'opendir DIR, "." or die; $seen{readdir DIR}++ for 1 .. 100; next_step;
		$seen{$_}++ for readdir DIR; print scalar(grep { $_ == 1 } values %seen), "\n"'
	kill_daemon
	echo >&"${SCRIPT[1]}"
	script_says 5002
	end_script
}

test_the_kernels_own_cache_is_written() {
	mount_ours writeback
	coproc WRITER { exec file-steps "$OURS/file"; }
	steps 'write A 0 10000' fsync 'write B 10000 10000'
	kill_daemon
	steps 'write C 20000 10000' close
	assert_eq "$(contents "$TEST_SCRATCH/file") $(contents "$OURS/file")" 'ABC ABC'
}

versions test_the_kernels_own_mtime_stays_its_own 4.2
test_the_kernels_own_mtime_stays_its_own() {
	local before
	mount_ours writeback,actimeo=600
	start_script 'open FILE, ">", "file" or die; syswrite FILE, "x";
		select undef, undef, undef, 0.05; close FILE; next_step;
		say_result rename "file", "moved"'
	before=$(stat -c %y "$TEST_SCRATCH/file")
	upgrade_daemon
	echo >&"${SCRIPT[1]}"
	script_says ok
	assert_eq "$(stat -c %y "$TEST_SCRATCH/moved")" "$before"
	end_script
}

test_callers_can_be_killed_while_the_server_is_away() {
	local waiter
	mount_ours actimeo=600
	prepare_waiters read direct fsync
	ganesha_stop
	release_waiters
	kill_daemon
	kill -KILL "${WAITERS[@]}" || true
	for waiter in "${WAITERS[@]}"; do wait_for has_exited "$waiter"; done
	ganesha_start
	wait_for 45 server_has fsync written
}

versions test_either_process_replaces_the_other 3
test_either_process_replaces_the_other() {
	local keeper
	mount_ours
	exec {file}>"$OURS/file"
	unset 'DAEMONS[$OURS_ROOT]'
	kill -KILL "$OURS_KEEPER"
	wait_for restart_stat ".daemon.keeper_pid != $OURS_KEEPER"
	echo one >&"$file"
	kill_daemon
	echo two >&"$file"
	upgrade_daemon
	exec {file}>&-
	assert_eq "$(xargs <"$TEST_SCRATCH/file")" 'one two'
	keeper=$(restart_stat .daemon.keeper_pid)
	# Not every machine lets even root lower it.
	if (echo -1000 >/proc/self/oom_score_adj) 2>/dev/null; then
		assert_eq "$(cat "/proc/"{"$keeper","$OURS_PID"}/oom_score_adj | xargs)" '-1000 -1000'
	fi
	assert umount "$OURS_ROOT"
	wait_for has_exited "$keeper"
}

kill_any_daemon() {
	local children=()
	read -ra children <"/proc/$OURS_KEEPER/task/$OURS_KEEPER/children" || true
	kill -KILL "${children[@]}" || true
	has_exited "$OURS_KEEPER"
} 2>/dev/null

versions test_a_daemon_that_keeps_dying_is_given_up_and_replaced 3
test_a_daemon_that_keeps_dying_is_given_up_and_replaced() {
	mount_ours
	exec {file}<"$OURS"
	wait_for 50 kill_any_daemon
	refute wait "$OURS_KEEPER"
	assert grep -q 'after a pause' "$OURS_LOG"
	assert grep -q 'died of signal 9 (Killed); giving up' "$OURS_LOG"
	assert_status 1 touch "$OURS_ROOT/file"
	assert_match "$OUTPUT" 'not connected'

	unset 'DAEMONS[$OURS_ROOT]'
	assert mount.rdmanfs "$TEST_SERVER:$TEST_EXPORT" "$OURS_ROOT/" -o "$TEST_OPTIONS"
	assert_eq "$(grep -c " $OURS_ROOT " /proc/self/mounts)" 1 'the number of mounts'
	echo new >"$OURS/file"
	assert server_has file new
	OURS_KEEPER=$(restart_stat .daemon.keeper_pid)
	assert umount "$OURS_ROOT"
	wait_for has_exited "$OURS_KEEPER"
}

versions test_sighup_ends_nothing 3
test_sighup_ends_nothing() {
	mount_ours
	kill -HUP "$OURS_KEEPER" "$OURS_PID"
	wait_for awk '/SIGHUP/ { count++ } END { exit count != 2 }' "$OURS_LOG"
	echo ckpt >"$OURS/ckpt"
	assert server_has ckpt ckpt
	assert restart_stat ".pid == $OURS_PID"
}

versions test_sigterm_leaves_a_busy_mount_dead 3
test_sigterm_leaves_a_busy_mount_dead() {
	mount_ours
	coproc WRITER { exec file-steps "$OURS/file"; }
	steps 'write A 0 10'
	kill "$OURS_KEEPER"
	assert wait "$OURS_KEEPER"
	assert server_has file A
	assert_status 1 touch "$OURS_ROOT/ckpt"
	assert_match "$OUTPUT" 'not connected'
	unset 'DAEMONS[$OURS_ROOT]'
	assert umount -l "$OURS_ROOT"
	assert_eq "$(ls -A "$OURS_ROOT")" ''
}

versions test_sigterm_unmounts_an_idle_mount 3
test_sigterm_unmounts_an_idle_mount() {
	mount_ours
	kill "$OURS_PID"
	assert wait "$OURS_KEEPER"
	refute is_mounted "$OURS_ROOT"
}

# install_program LINE: a script in the place of the program that was mounted.
install_program() {
	printf '#!/bin/sh\n%s\n' "$1" >new
	chmod +x new
	mv new sbin/mount.rdmanfs
}

versions test_an_upgrade_takes_the_installed_program_if_it_starts 4.2
test_an_upgrade_takes_the_installed_program_if_it_starts() {
	local program libraries
	mount_ours
	program=$(readlink "/proc/$OURS_PID/exe")
	libraries=$(tr '\0' '\n' <"/proc/$OURS_PID/environ" | sed -n 's/^LD_LIBRARY_PATH=//p')
	mkdir sbin
	cp "$program" sbin/mount.rdmanfs
	LD_LIBRARY_PATH=$libraries PATH=$PWD/sbin:$PATH mount_ours
	exec {file}>"$OURS/file"

	install_program 'exit 7'
	assert_status 1 rdmanfs upgrade "$OURS_ROOT"
	assert_match "$OUTPUT" 'sbin/mount.rdmanfs exited with status 7; the old daemon carries on'
	rm sbin/mount.rdmanfs
	assert_status 1 rdmanfs upgrade "$OURS_ROOT"
	assert_match "$OUTPUT" 'No such file'
	assert restart_stat ".pid == $OURS_PID"
	echo one >&"$file"
	kill_daemon

	install_program "exec '$program' \"\$@\""
	upgrade_daemon
	echo two >&"$file"
	install_program 'exit 7'
	kill_daemon
	assert_eq "$(readlink "/proc/$OURS_PID/exe")" "$program"
	exec {file}>&-
	assert_eq "$(xargs <"$TEST_SCRATCH/file")" 'one two'
}
