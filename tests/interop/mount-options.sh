# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The options that govern caches and locks.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

size_is() { [ "$(stat -c %s "$OURS/file")" = "$1" ]; }

test_attributes_are_cached_for_their_time() {
	echo a >"$TEST_SCRATCH/file"
	mount_ours actimeo=600
	assert size_is 2
	echo b >>"$TEST_SCRATCH/file"
	assert size_is 2

	mount_ours actimeo=600,acregmin=1,acregmax=1
	assert size_is 4
	echo c >>"$TEST_SCRATCH/file"
	wait_for size_is 6

	mount_ours noac
	assert size_is 6
	echo d >>"$TEST_SCRATCH/file"
	assert size_is 8
}

# Reads standard input from its start, without opening it again.
begins_with() { perl -e 'sysseek STDIN, 0, 0; sysread STDIN, $_, 3; exit($_ ne shift)' "$1"; }

test_a_file_that_stays_open_is_read_anew_in_time() {
	echo old >"$TEST_SCRATCH/file"
	mount_ours actimeo=1
	exec <"$OURS/file"
	assert begins_with old
	echo new 1<>"$TEST_SCRATCH/file"
	wait_for begins_with new
	exec </dev/null
}

test_noac_writes_through() {
	mount_ours noac
	{
		echo data
		assert_eq "$(<"$TEST_SCRATCH/file")" data
	} >"$OURS/file"
}

test_nocto_opens_from_the_cache() {
	local before
	echo old >"$TEST_SCRATCH/file"
	mount_ours nocto,actimeo=600
	assert_eq "$(<"$OURS/file") $(<"$OURS/file")" 'old old'
	before=$(calls)
	echo new >"$TEST_SCRATCH/file"
	assert_eq "$(<"$OURS/file")" old
	assert_eq "$(calls)" "$before"
}

# sees_changes LOOKUPCACHE: whether a new name shows, and a removed one goes.
sees_changes() {
	local new=no gone=no
	touch "$TEST_SCRATCH/old-$1"
	mount_ours "actimeo=600,lookupcache=$1"
	refute test -e "$OURS/new-$1"
	assert test -x "$OURS" -a -e "$OURS/old-$1"
	mv "$TEST_SCRATCH/old-$1" "$TEST_SCRATCH/new-$1"
	[ -e "$OURS/old-$1" ] || gone=yes
	[ ! -e "$OURS/new-$1" ] || new=yes
	assert_eq "$new $gone" "$2" "what lookupcache=$1 sees"
}

test_lookupcache_says_which_names_are_kept() {
	sees_changes all 'no no'
	sees_changes positive 'yes no'
	sees_changes none 'yes yes'
}

# Not "ls -l", whose calls depend on how soon its getxattr follows its stat.
list_long() { stat -c '%n %A %s %y' "$OURS"/*; }

test_listings_bring_attributes_and_are_cached() {
	local before
	touch "$TEST_SCRATCH"/file{1..50}
	mount_ours actimeo=600
	list_long >first
	assert_le "$(calls)" 15
	before=$(calls)
	list_long >second
	assert_eq "$(calls)" $((before + 1)) 'calls, with the GETATTR of the open,'
	assert_same first second
	touch "$TEST_SCRATCH/new"
	assert_match "$(ls "$OURS")" new

	mount_ours nordirplus
	assert_eq "$(ls "$OURS")" "$(ls "$TEST_SCRATCH")"
	assert_eq "$(calls READDIRPLUS)" 0
}

# assert_locks OPTIONS FLOCK FCNTL: each is "local" or "refused".
assert_locks() {
	local flock=local fcntl=local
	mount_ours "$1"
	flock -n "$OURS/file" true 2>error || flock=refused
	waiter lock "$OURS/file" </dev/null >/dev/null 2>>error || fcntl=refused
	assert_eq "$flock $fcntl" "$2 $3" "locks with $1"
	refute grep -v 'No locks available' error
	[ $flock = refused ] || refute flock "$OURS/file" flock -n "$OURS/file" true
}

test_version_3_never_locks_locally_unasked() {
	touch "$TEST_SCRATCH/file"
	ganesha_stop
	GANESHA_NLM=false ganesha_start graceless
	assert_locks lock refused refused
	assert_match "$(<"$OURS_LOG")" 'no lock service.*nolock'
	assert_locks nolock local local
	assert_locks local_lock=all local local
	assert_locks local_lock=flock local refused
	assert_locks local_lock=posix refused local
}

test_default_permissions_has_the_kernel_check_modes() {
	mknod -m 600 "$TEST_SCRATCH/null" c 1 3
	mount_ours
	refute cat "$OURS/null"
	mount_ours default_permissions
	assert cat "$OURS/null"
	refute as_user 1001 cat "$OURS/null"
}

# threads_called NAME: the daemon's, as folders of /proc.
threads_called() { grep -lx "$1" "/proc/$OURS_PID/task"/*/comm | sed 's,/comm$,,'; }

bytes_moved_by_spares() {
	threads_called rdmanfs-spare | xargs -I{} cat {}/io |
		awk '/^[rw]char/ { sum += $2 } END { print sum }'
}

spares_help_with_a_crowd() {
	seq 8 | xargs -P8 -I{} dd status=none bs=8M iflag=direct if="$OURS/file" of=copy{}
	[ "$(bytes_moved_by_spares)" -gt $((1 << 20)) ]
}

test_spare_workers_sleep_until_there_is_a_backlog() {
	head -c 8M /dev/urandom >"$TEST_SCRATCH/file"
	mount_ours workers=4
	assert dd status=none bs=4k count=100 iflag=direct if="$OURS/file" of=/dev/null
	assert_eq "$(bytes_moved_by_spares)" 0
	wait_for spares_help_with_a_crowd
	for copy in copy?; do assert_same "$copy" "$TEST_SCRATCH/file"; done
	assert_eq "$(threads_called 'rdmanfs-\(spare\|worker\)' | wc -l)" 4
}
