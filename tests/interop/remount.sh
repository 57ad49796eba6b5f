# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A remount applies what it can, and refuses the rest.

# shellcheck source=tests/lib/helper.sh
. "${BASH_SOURCE[0]%/*}/../lib/helper.sh"

# begin [OPTIONS]: mounts on "dir".
begin() {
	mkdir -p dir
	assert mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS${1:+,$1}"
}

# remount OPTIONS [FLAG]
remount() { mount.rdmanfs "$TEST_TARGET" dir -o "remount,$1" "${@:2}"; }

flags() { findmnt -no OPTIONS "$TEST_TMP/dir"; }
everything() { flags && rdmanfs stat --json dir | jq -c '[.pid, .options]'; }

test_what_cannot_change_is_refused_by_name_and_nothing_changes() {
	local before option flag
	begin rsize=65536
	before=$(everything)
	for option in vers=4.1 vers=4 proto=rdma port=2050 rsize=131072 wsize=4096 readahead=0 \
		writeback nolock noacl local_lock=flock nordirplus default_permissions acregmin=0 \
		acregmax=0 noac dirsync noresvport remoteports=127.0.0.2 localports=127.0.0.2 noopen; do
		for flag in -f -n; do
			assert_status 32 remount "ro,soft,$option" $flag
			assert_match "$OUTPUT" "cannot apply '$option'"
		done
	done
	assert_status 32 mount.rdmanfs "$TEST_SERVER:$TEST_EXPORT" dir -o remount,ro
	assert_match "$OUTPUT" "cannot change $TEST_TARGET to"
	mkdir dir/below
	assert_status 32 mount.rdmanfs "$TEST_TARGET" dir/below -o remount,ro
	assert_match "$OUTPUT" 'not a mount point'
	assert_eq "$(everything)" "$before"
	stop_daemon dir

	begin ro,noopen
	assert_status 32 remount rw
	assert_match "$OUTPUT" "cannot apply 'rw'"
	stop_daemon dir
}

versions test_what_is_only_repeated_needs_no_new_daemon 4.2
test_what_is_only_repeated_needs_no_new_daemon() {
	local pid
	mkdir dir
	echo "$TEST_TARGET $TEST_TMP/dir rdmanfs tcp,vers=4,rsize=1M,wsize=5000,noac,noatime,soft,nconnect=2,bg,_netdev" >fstab
	assert mount -T fstab "$TEST_TMP/dir"
	pid=$(daemon_of dir)
	assert mount -T fstab -o remount,ro "$TEST_TMP/dir"
	assert_match "$(flags)" '^ro,nodev,noatime,sync,'
	assert remount "$(flags),rw"
	assert_match "$(flags)" '^rw,nodev,noatime,sync,'
	assert remount ro -f
	assert remount atime
	assert_match "$(flags)" '^rw,nodev,relatime,sync,'
	assert_eq "$(daemon_of dir)" "$pid"
	stop_daemon dir
}

options() { rdmanfs stat --json dir | jq -r '.options + " \(.connections | length)"'; }

versions test_the_daemons_options_are_applied_and_last 3 4.2
test_the_daemons_options_are_applied_and_last() {
	local before
	begin actimeo=600
	exec 3>dir/file
	echo one >&3
	before=$(everything)
	assert remount soft,nconnect=8 -f
	assert_status 1 remount memreg=pool -f
	assert_status 32 remount noexec,memreg=pool
	assert_match "$OUTPUT" "'memreg' needs proto=rdma"
	assert_eq "$(everything)" "$before"

	assert remount soft,nconnect=8
	assert_match "$(options)" 'acregmin=600,.*,soft,.* 8$'
	assert remount timeo=100,actimeo=1,noexec
	assert_match "$(flags)" ,noexec,
	before=$(daemon_of dir)
	kill -KILL "$before"
	wait_for has_exited "$before"
	echo two >&3
	exec 3>&-
	assert_eq "$(xargs <"$TEST_SCRATCH/file")" 'one two'
	assert_match "$(options)" 'acregmin=1,.*,soft,.*timeo=100,.* 8$'
	stop_daemon dir
}

test_sync_reaches_both_the_kernel_and_the_daemon() {
	begin
	exec 3>dir/file
	assert remount sync
	assert_match "$(flags) $(options)" ',sync,.* sync,'
	echo data >&3
	assert_eq "$(<"$TEST_SCRATCH/file")" data
	exec 3>&-
	assert remount rw
	assert_match "$(flags) $(options)" '^rw,nodev,relatime,user_id.* async,'
	stop_daemon dir
}

test_an_ordinary_user_changes_the_daemons_options_only() {
	mkdir dir
	chown 65534 dir
	assert as_user 65534 mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS"
	assert_status 32 as_user 65534 mount.rdmanfs "$TEST_TARGET" dir -o remount,ro,softerr
	assert_match "$OUTPUT" 'only root'
	assert as_user 65534 mount.rdmanfs "$TEST_TARGET" dir -o remount,nconnect=2
	assert_match "$(options)" ',hard,.* 2$'
	stop_daemon dir
}
