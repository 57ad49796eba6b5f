# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The option noopen, with which the kernel opens files by itself.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

versions 3 4.2

test_cached_files_are_read_without_the_daemon() {
	head -c 5M /dev/urandom >"$TEST_SCRATCH/large"
	echo small >"$TEST_SCRATCH/small"
	mount_ours ro,noopen,actimeo=600
	for _ in 1 2; do
		assert_same "$OURS/large" "$TEST_SCRATCH/large"
		assert_eq "$(<"$OURS/small")" small
	done
	assert cmp <(dd status=none bs=64k iflag=direct if="$OURS/large") "$TEST_SCRATCH/large"
	kill -STOP "$OURS_PID"
	wait_for grep -q ') T ' "/proc/$OURS_PID/stat"
	timeout -s KILL 20 cat "$OURS/small" "$OURS/large" >copy &
	wait_for has_exited $!
	kill -CONT "$OURS_PID"
	assert cmp copy <(cat "$TEST_SCRATCH"/{small,large})
}

holds() { [ "$(<"$OURS/file")" = "$1" ]; }

test_changes_show_when_the_attributes_expire() {
	echo old >"$TEST_SCRATCH/file"
	mount_ours ro,noopen,actimeo=1
	assert holds old
	echo new 1<>"$TEST_SCRATCH/file"
	wait_for holds new
	echo replaced >"$TEST_SCRATCH/next"
	mv "$TEST_SCRATCH"/{next,file}
	wait_for holds replaced
}

test_modes_guard_cached_data() {
	echo secret >"$TEST_SCRATCH/file"
	chown 1001 "$TEST_SCRATCH/file"
	chmod 600 "$TEST_SCRATCH/file"
	install -m 711 /bin/true "$TEST_SCRATCH/program"
	mount_ours ro,noopen
	assert_eq "$(as_user 1001 cat "$OURS/file")" secret
	refute as_user 1002 cat "$OURS/file"
	assert as_user 1002 env "$OURS/program"
}

all_are_closed() { [ -z "$(find "/proc/$(ganesha_pid)/fd" -lname "$TEST_SCRATCH/*")" ]; }

versions test_files_are_closed_in_time 4.2
test_files_are_closed_in_time() {
	for name in {1..20}; do echo "$name" >"$TEST_SCRATCH/$name"; done
	mount_ours ro,noopen
	assert_eq "$(cat "$OURS"/{1..20})" "$(seq 20)"
	assert_eq "$(calls OPEN)" 20
	wait_for all_are_closed
}

test_nothing_makes_it_writable() {
	echo old >"$TEST_SCRATCH/file"
	refute mount.rdmanfs "$TEST_SERVER:$TEST_EXPORT" . -f -o noopen 2>error
	assert_match "$(<error)" "'noopen' needs 'ro'"
	mount_ours ro,noopen
	assert mount -i -o remount,rw "$OURS_ROOT"
	refute tee "$OURS/file" <<<new
	refute tee -a "$OURS/file" <<<new
	refute tee "$OURS/other" <<<new
	assert_eq "$(ls "$TEST_SCRATCH") $(<"$TEST_SCRATCH/file")" 'file old'
}

test_a_change_shows_that_keeps_the_size_and_mtime() {
	echo old >"$TEST_SCRATCH/file"
	echo new >next
	touch -d 2020-01-01 "$TEST_SCRATCH/file" next
	mount_ours ro,noopen,actimeo=1
	assert holds old
	cp -p next "$TEST_SCRATCH/file"
	wait_for holds new
}

as_member() { setpriv --reuid 1002 --regid 1002 --groups 1001 "$@"; }

test_a_refused_reader_harms_none_with_more_groups() {
	echo secret >"$TEST_SCRATCH/file"
	chown 1001:1001 "$TEST_SCRATCH/file"
	chmod 640 "$TEST_SCRATCH/file"
	mount_ours ro,noopen
	refute as_user 1002 cat <"$OURS/file"
	assert_eq "$(as_member cat "$OURS/file")" secret
}
