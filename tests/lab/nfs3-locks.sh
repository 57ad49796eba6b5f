# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# NFSv3's locks against the kernel's lockd, which here serves its client too.

# shellcheck source=tests/lib/locks.sh
. "${BASH_SOURCE[0]%/*}/../lib/locks.sh"

end_grace() { echo Y >/proc/fs/lockd/nlm_end_grace; }

# The grace period lasts until end_grace.
start_with_long_grace() {
	rpc.nfsd --rdma=20049 --grace-time 60 --lease-time 10 8
	defer end_grace
}

has_recovered() { OURS_ROOT=$1 ours_has '.state_recoveries > 0 and .lost_locks == 0'; }

# add WRITER [COMMAND]: one transaction, which runs COMMAND before it commits.
add() {
	echo "BEGIN IMMEDIATE; UPDATE total SET n = n + 1; INSERT INTO log SELECT n, '$1' FROM total;"
	[ $# = 1 ] || echo ".system $2"
	echo 'COMMIT;'
}

writer() { sqlite3 -bail -cmd '.timeout 60000' "$1"; }

test_sqlite_survives_a_cable_pull_and_a_restart() {
	local first first_root first_pid second fault
	sqlite3 "$TEST_SCRATCH/db" 'CREATE TABLE total(n); INSERT INTO total VALUES(0);
		CREATE TABLE log(n INTEGER PRIMARY KEY, writer)'
	mount_ours
	first=$OURS first_root=$OURS_ROOT
	mount_ours
	mkfifo inside go
	for fault in cable restart; do
		add first 'echo >inside; cat go' | writer "$first/db" &
		first_pid=$!
		read -r <inside
		if [ $fault = cable ]; then
			add second | writer "$OURS/db" &
			second=$!
			pull_active_cable
			wait_for ours_has '.connections[0].reconnects > 0 or (.connections[0].up | not)'
		else
			nfsd_stop
			assert_eq "$(server_locks db)" 0 'locks of a server that is down'
			start_with_long_grace
			add second | writer "$OURS/db" &
			second=$!
			wait_for has_recovered "$first_root"
			end_grace
		fi
		refute sqlite3 "$TEST_SCRATCH/db" 'BEGIN IMMEDIATE' 2>/dev/null
		: >go
		assert wait "$first_pid"
		assert wait "$second"
	done
	assert_eq "$(sqlite3 "$TEST_SCRATCH/db" 'SELECT n, (SELECT group_concat(writer) FROM log),
		(SELECT * FROM pragma_integrity_check) FROM total')" '4|first,second,first,second|ok'
}

# Linux's lockd knows all of these by one address.
test_a_dead_mounts_locks_are_freed_and_no_others() {
	mount_kernel
	locker kernel "$KERNEL/file"
	locker server "$TEST_SCRATCH/file"
	mount_ours
	locker alive "$OURS/file"
	mount_ours
	locker dead "$OURS/file"
	step kernel 'set w 0 1' ok
	step server 'set w 1 1' ok
	step alive 'set w 2 1' ok
	step dead 'set w 3 1' ok
	step dead 'set w 0 1' EAGAIN
	step dead 'set w 1 1' EAGAIN
	step dead 'set w 2 1' EAGAIN
	kill_for_good
	dismiss dead
	step server 'set w 3 1' EAGAIN

	mount_ours
	wait_for try_step server 'set w 3 1' ok
	assert_eq "$(server_locks file)" 4
	dismiss kernel server alive
}

restore_statd() { rpc.statd --no-notify; }

test_a_user_locks_without_statd_and_hears_of_a_loss() {
	local statd daemon
	nfsd_stop # first, since lockd takes leave of statd
	statd=$(</run/rpc.statd.pid)
	kill "$statd"
	defer restore_statd
	wait_for has_exited "$statd"
	nfsd_start
	end_grace

	server_export rw,no_root_squash,insecure
	defer server_export rw,no_root_squash,secure
	chmod 666 /dev/fuse
	chmod 777 "$TEST_SCRATCH" .
	install -d -o 1000 dir
	assert as_user 1000 mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS"
	LOCKER_AS=1000 locker us dir/file
	locker server "$TEST_SCRATCH/file"
	step us 'set r 0 1' ok
	step server 'set w 0 1' EAGAIN

	echo text >"$TEST_SCRATCH/roots"
	chmod 644 "$TEST_SCRATCH/roots"
	assert as_user 1000 flock -s dir/roots sh -c 'rdmanfs upgrade dir && dd if=dir/roots iflag=direct status=none'
	daemon=$(as_user 1000 rdmanfs stat --json dir | jq -er .pid)

	kill -STOP "$daemon"
	nfsd_stop
	nfsd_start
	end_grace
	step server 'write s' ok
	kill -CONT "$daemon"
	step us 'write u' EIO
	assert_eq "$(cat "$TEST_SCRATCH/file")" s
	dismiss us server
	assert umount -c dir
}
