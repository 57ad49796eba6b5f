# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The mount's promises while the server, its callers or the daemon itself fail.

# shellcheck source=tests/lib/restart.sh
. "${BASH_SOURCE[0]%/*}/../lib/restart.sh"
# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"
# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

has_calls_waiting() { mount_stat 'any(.connections[]; .in_flight + .queued > 0)' >/dev/null; }

test_an_fsync_waits_for_the_stores_of_a_file_that_is_closing() {
	local syncer
	mount_ours actimeo=600
	coproc WRITER { exec file-steps "$OURS/file"; }
	steps 'truncate 10' 'map A 0 10' fsync close
	mkfifo go
	perl -MIO::Handle -e 'open FILE, "<", shift; $| = 1; print "open"; <STDIN>;
		exit !FILE->sync' "$OURS/file" <>go >opened &
	syncer=$!
	wait_for test -s opened
	steps 'store A 0 10' # that open dropped the page
	ganesha_stop
	wait_for grep -q 'is lost' "$OURS_LOG"
	steps 'store B 0 10'
	kill "$WRITER_PID"
	wait_for has_calls_waiting
	echo >go
	pause 1 # for it to return, if it would
	refute has_exited $syncer
	ganesha_start
	assert wait $syncer
	assert server_has file BBBBBBBBBB
}

test_a_survivor_is_not_misled_by_a_process_killed_in_msync() {
	local survivor
	mount_ours actimeo=600
	prepare_waiters msync
	assert_eq "$(<"$OURS/msync")" 'on the server' # the store will find its page
	coproc WRITER { exec file-steps "$OURS/msync"; }
	survivor=$WRITER_PID
	steps fsync
	freeze_server
	release_waiters
	kill_waiters KILL
	echo fsync >&"${WRITER[1]}"
	refute read -rt 1 _ <&"${WRITER[0]}"
	refute has_exited "$survivor"
	thaw_server
	assert read -r _ <&"${WRITER[0]}"
	assert server_has msync written
	kill "$survivor"
	wait_for has_exited "$survivor"
}

# kill_and_thaw PID: the server sees its calls only once it has gone.
kill_and_thaw() {
	kill -KILL "$1"
	wait_for has_exited "$1"
	thaw_server
	wait_for mount_is_idle
}

test_a_killed_direct_writer_truncates_nothing() {
	local writer
	mount_ours actimeo=600
	mkfifo go
	dd of="$OURS/file" bs=4k seek=100 oflag=direct conv=notrunc <>go &
	writer=$!
	wait_for test -e "/proc/$writer/fd/1" -a "/proc/$writer/fd/1" -ef "$OURS/file"
	echo theirs >"$TEST_SCRATCH/file"
	freeze_server
	head -c 4k /dev/zero >go
	wait_for has_calls_waiting
	kill_and_thaw $writer
	assert server_has file theirs
}

test_an_append_comes_after_that_of_a_killed_process() {
	local killed survivor
	mount_ours actimeo=600
	exec {killed}>>"$OURS/file"
	echo first >&$killed
	sync "$OURS/file"
	exec {killed}>&-
	mkfifo killed survivor
	dd of="$OURS/file" oflag=append,dsync conv=notrunc bs=64 <>killed &
	killed=$!
	dd of="$OURS/file" oflag=append conv=notrunc bs=64 count=1 <>survivor &
	survivor=$!
	wait_for test "/proc/$killed/fd/1" -ef "$OURS/file" -a "/proc/$survivor/fd/1" -ef "$OURS/file"
	freeze_server
	echo 'from the one that was killed' >killed
	wait_for has_calls_waiting
	kill -KILL $killed
	wait_for has_exited $killed
	echo last >survivor
	pause 1 # for it to be placed, if it would
	thaw_server
	assert wait $survivor
	wait_for mount_is_idle
	assert_match "$(tr '\n' / <"$TEST_SCRATCH/file")" '^first/(from the one that was killed/)?last/$'
}

waits_for_a_page() { grep -q ') D ' "/proc/$1/stat"; }

# The kernel takes in a listing's attributes only as it copies the entries out.
# Here it is held up by the lister's buffer, a page of a daemon that is stopped.
test_an_append_is_not_misplaced_by_a_listing_under_way() {
	local stopped lister
	mount_ours
	stopped=$OURS_PID
	coproc WRITER { exec file-steps "$OURS/buffer"; }
	lister=$WRITER_PID
	steps 'truncate 65536' 'map A 65536 0'
	mkdir "$TEST_SCRATCH/folder"
	seq 1000 >"$TEST_SCRATCH/folder/file"
	mount_ours actimeo=600
	assert test -s "$OURS/folder/file"
	echo first >"$TEST_SCRATCH/folder/file"
	# The daemon learns the size, but its notice spoils this answer.
	ls "$OURS/folder"
	kill -STOP "$stopped"
	wait_for is_frozen "$stopped"
	echo "list $OURS/folder" >&"${WRITER[1]}"
	wait_for waits_for_a_page "$lister"
	echo last | dd of="$OURS/folder/file" oflag=append conv=notrunc,nocreat status=none
	kill -CONT "$stopped"
	assert read -r _ <&"${WRITER[0]}"
	assert_same <(printf 'first\nlast\n') "$TEST_SCRATCH/folder/file"
	kill "$lister"
	wait_for has_exited "$lister"
}

# At a tenth of a second for each file, this would take a minute.
test_a_killed_process_does_not_wait_for_each_of_its_files() {
	local writer
	mount_ours
	perl -e 'for (1 .. 600) { open $files[$_], ">", "$ARGV[0]/$_" or die }
		syswrite $files[$_], "written" or die for 1 .. 600;
		$| = 1; print "done"; sleep' "$OURS" >written &
	writer=$!
	wait_for test -s written
	freeze_server
	kill_and_thaw $writer
	wait_for server_has 600 written
}

versions test_a_listing_is_whole_when_the_server_withdraws_its_cookies 3 4.2
test_a_listing_is_whole_when_the_server_withdraws_its_cookies() {
	local keep_one_in
	defer ganesha_stop
	ganesha_stop
	GANESHA_COOKIE_VERIFIER=true ganesha_start
	mount_ours
	for keep_one_in in 9999 3; do
		mkdir "$OURS/$keep_one_in"
		seq -f 'name%05.0f' 3000 >expected
		env -C "$TEST_SCRATCH/$keep_one_in" xargs touch <expected
		perl -le 'chdir shift; $keep = shift; opendir DIR, "."; $! = 0;
			while ($_ = readdir DIR) { /name/ or next; print; unlink if ++$n % $keep }' \
			"$OURS/$keep_one_in" $keep_one_in | sort >listed
		assert_same expected listed
	done
}

versions test_a_close_is_not_held_back_by_other_io 4.2
test_a_close_is_not_held_back_by_other_io() {
	local load
	truncate -s 64M "$TEST_SCRATCH/large"
	mount_ours
	fio --name=load --filename="$OURS/large" --ioengine=libaio --direct=1 --iodepth=256 \
		--rw=randread --bs=64k --time_based --runtime=600 >/dev/null &
	load=$!
	wait_for mount_stat '.operations.READ.ops > 256' >/dev/null
	perl -e 'chdir shift; for (1 .. 40) { mkdir $_; open FILE, ">", "$_/file" or die;
		unlink "$_/file"; close FILE; rmdir or die "rmdir in round $_: $!" }' "$OURS"
	kill $load
	wait $load || true
}

versions test_sigterm_ends_the_daemon_whatever_its_callers_wait_for 3 4.2
test_sigterm_ends_the_daemon_whatever_its_callers_wait_for() {
	local how
	mount_ours actimeo=600
	prepare_waiters open list read direct stat fsync
	freeze_server
	release_waiters
	kill "$OURS_PID"
	assert wait "$OURS_KEEPER"
	assert grep -q 'may be lost' "$OURS_LOG"
	for how in "${!WAITERS[@]}"; do refute wait "${WAITERS[$how]}"; done
}

versions test_sigterm_saves_mapped_stores 3 4.2
test_sigterm_saves_mapped_stores() {
	mount_ours
	coproc WRITER { exec file-steps "$OURS/file"; }
	steps 'truncate 3000000' 'map A 0 3000000' close
	terminate_busy_mount
	assert_eq "$(tr -d A <"$TEST_SCRATCH/file" | wc -c)" 0 'the number of lost bytes'
}

has_a_stuck_thread() { grep -q ') D ' "/proc/$1/task"/*/stat; }

# The unlock has the daemon wait for the page that the reader has locked.
versions test_a_killed_daemon_dies_with_its_callers 4.2
test_a_killed_daemon_dies_with_its_callers() {
	local reader locker stuck
	truncate -s 20M "$TEST_SCRATCH/file"
	mount_ours actimeo=600
	mkfifo unlock fetch
	perl -e 'open FILE, "+<", shift; flock FILE, 2 or die; $| = 1; print "locked";
		<STDIN>; flock FILE, 8' "$OURS/file" <>unlock >locked &
	locker=$!
	wait_for test -s locked
	perl -e 'open FILE, "<", shift; sysseek FILE, 1e7, 0; $| = 1; print "open";
		<STDIN>; sysread FILE, $_, 1' "$OURS/file" <>fetch >opened &
	reader=$!
	wait_for test -s opened
	freeze_server
	echo >fetch
	wait_for has_calls_waiting
	echo >unlock
	wait_for has_a_stuck_thread "$OURS_PID"
	stuck=$OURS_PID
	kill_daemon
	kill -KILL $reader $locker || true
	wait_for has_exited $reader
	wait_for has_exited $locker
	wait_for test ! -e "/proc/$stuck"
	thaw_server
}
