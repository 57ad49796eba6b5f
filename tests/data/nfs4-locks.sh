# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# fcntl() and flock() through the mount, against another client.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"

versions 3 4.1 4.2
versions test_two_sqlite_writers_lose_no_update 4.1

check_ranges() {
	step rival 'get w 0 10' 'w 0 10'
	step us 'get r 0 0' 'w 10 10'
	step us 'set u 3 2' ok
	step rival 'set w 3 2' ok
	step rival 'set w 2 1' EAGAIN
	step us 'set r 100 0' ok
	step rival 'set r 200 1' ok
	step rival 'set w 5000000000 1' EAGAIN
	# Some kernels' lockd leaves shared locks out of its answer.
	[ "$TEST_FIXTURE $TEST_VERS" = 'lab 3' ] || step rival 'get w 5000000000 1' 'r 100 0'

	# Processes on one mount are different owners, and any close() unlocks.
	step neighbour 'set w 0 1' EAGAIN
	step us touch ok
	step neighbour 'set w 0 1' ok
	step neighbour 'set u 0 0' ok
}

lock_calls_reach() { ours_has ".operations.LOCK.ops >= $1"; }

# The statistics leave out NFSv3's lock service.
begin_waiting() {
	local before
	if [ "$TEST_VERS" = 3 ]; then
		begin_wait us 'wait w 10 1'
	else
		before=$(ours_stat .operations.LOCK.ops)
		begin_step us 'wait w 10 1'
		wait_for lock_calls_reach $((before + 2))
	fi
}

check_waiting() {
	begin_waiting
	kill -USR1 "${LOCKER_PID[us]}"
	assert answers us EINTR

	begin_waiting
	step rival 'set u 0 0' ok
	assert answers us ok
	step rival 'set r 10 1' EAGAIN
	step us 'set u 0 0' ok
}

check_flock() {
	step us 'flock r' ok
	step rival 'flock r' ok
	step neighbour 'flock w' EAGAIN
	step rival 'flock u' ok
	step us 'flock w' ok
	step us touch ok
	step rival 'flock r' EAGAIN
	dismiss us
	wait_for try_step rival 'flock w' ok
	step neighbour 'flock r' EAGAIN
}

test_locks_exclude_another_client_and_the_reverse() {
	mount_rival
	mount_ours
	lock_against_each_other
	locker neighbour "$OURS/file"
	check_ranges
	check_waiting
	check_flock
	dismiss neighbour rival
}

# add_up DATABASE WRITER COUNT
add_up() {
	local i
	{
		echo '.timeout 60000'
		for ((i = 0; i < $3; i++)); do
			echo "BEGIN IMMEDIATE; UPDATE total SET n = n + 1;
				INSERT INTO log SELECT n, '$2', randomblob(900) FROM total; COMMIT;"
		done
	} | sqlite3 -bail "$1"
}

test_two_sqlite_writers_lose_no_update() {
	local count=100 writer
	[ "$TEST_FIXTURE" != lab ] || count=15
	sqlite3 "$TEST_SCRATCH/db" 'CREATE TABLE total(n); INSERT INTO total VALUES(0);
		CREATE TABLE log(n INTEGER PRIMARY KEY, writer, filler)'
	mount_rival
	mount_ours
	add_up "$RIVAL/db" rival $count &
	writer=$!
	assert add_up "$OURS/db" us $count
	assert wait $writer
	assert_eq "$(sqlite3 "$TEST_SCRATCH/db" 'SELECT n, (SELECT count(*) FROM log),
		(SELECT * FROM pragma_integrity_check) FROM total')" "$((2 * count))|$((2 * count))|ok"
}
