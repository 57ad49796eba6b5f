# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# mount.rdmanfs as mount(8), fstab and people use it.

# shellcheck source=tests/lib/helper.sh
. "${BASH_SOURCE[0]%/*}/../lib/helper.sh"

mount_flags() { findmnt -no OPTIONS "$TEST_TMP/$1"; }

test_mount_returns_once_usable_and_umount_ends_the_daemon() {
	local pid
	mkdir dir
	# A daemon that kept the caller's pipe would hang this.
	OUTPUT=$(mount -t rdmanfs -o "$TEST_OPTIONS" "$TEST_TARGET" dir 2>&1 7>&1)
	assert_eq "$OUTPUT" ''
	echo data >dir/file
	assert_eq "$(<"$TEST_SCRATCH/file")" data
	assert_eq "$(findmnt -no SOURCE,FSTYPE "$TEST_TMP/dir")" "$TEST_TARGET fuse.rdmanfs"
	pid=$(daemon_of dir)
	assert umount dir
	wait_for has_exited "$pid"
}

test_mount_all_twice_mounts_once() {
	mkdir 'the dir' "$TEST_SCRATCH/a, ü"
	printf '%s ' "$TEST_TARGET//a,\\040ü/ $TEST_TMP/the\\040dir rdmanfs" \
		"defaults,$TEST_OPTIONS,_netdev,nofail,intr,x-systemd.automount" 0 0 >fstab
	echo >>fstab
	assert mount -a -T fstab
	assert mount -a -T fstab
	assert_eq "$(grep -c "$TEST_TMP" /proc/self/mounts)" 1
	touch 'the dir/file'
	assert test -e "$TEST_SCRATCH/a, ü/file"
	assert_status 32 mount -T fstab "$TEST_TMP/the dir"
	assert_match "$OUTPUT" 'already mounted'
	stop_daemon 'the dir'
}

test_targets_are_taken_as_people_type_them() {
	local target
	mkdir dir "$TEST_SCRATCH/a ü"
	echo data >"$TEST_SCRATCH/a ü/file"
	for target in "[$TEST_SERVER6]:$TEST_EXPORT/$TEST_DIR/a ü" \
		"nfs://$TEST_SERVER:2049$TEST_EXPORT//$TEST_DIR/a%20%C3%BC/"; do
		assert mount.rdmanfs "$target" dir/ -o "$TEST_OPTIONS"
		assert_eq "$(<dir/file)" data
		stop_daemon dir
	done
}

test_a_line_from_proc_mounts_works() {
	local line=rw,relatime,vers=4.2,rsize=65536,wsize=32768,namlen=255,hard,proto=tcp
	line+=,timeo=600,retrans=2,sec=sys,clientaddr=127.0.0.1,local_lock=none,addr=127.0.0.1
	mkdir dir
	assert mount -t rdmanfs -o "$line" "$TEST_TARGET" dir
	assert_eq "$(rdmanfs stat --json dir | jq -c '[.vers, .rsize, .wsize]')" '["4.2",65536,32768]'
	line=$(mount_flags dir)
	stop_daemon dir
	assert mount -t rdmanfs -o "$line,$TEST_OPTIONS" "$TEST_TARGET" dir
	assert_eq "$(mount_flags dir)" "$line"
	stop_daemon dir
}

versions test_a_line_from_a_vendors_guide_works 3 4.1
test_a_line_from_a_vendors_guide_works() {
	local line=nconnect=4,mdconnect=2,spread_reads,spread_writes,noextend,remoteports=dns
	mkdir dir
	printf '%s pool.test\n' "$TEST_SERVER" "$TEST_SERVER2" >hosts
	mount --bind hosts /etc/hosts
	defer umount /etc/hosts
	RESOLV_MULTI=on assert mount -t rdmanfs -o "$TEST_OPTIONS,$line,localports_failover,max_connect=16" \
		"pool.test:$TEST_EXPORT/$TEST_DIR" dir
	echo data >dir/file
	assert_eq "$(<"$TEST_SCRATCH/file")" data
	assert_eq "$(rdmanfs stat --json dir | jq -r '[.connections[].remote_address] | sort | join(" ")')" \
		"$TEST_SERVER $TEST_SERVER $TEST_SERVER2 $TEST_SERVER2"
	stop_daemon dir
}

test_helper_flags() {
	mkdir dir
	assert mount.rdmanfs "$TEST_TARGET" dir -f -o "$TEST_OPTIONS"
	refute is_mounted "$TEST_TMP/dir"

	assert_status 0 mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS,unheard_of" -snvr
	assert_match "$OUTPUT" "mounted on $TEST_TMP/dir \(ro,vers=3,rsize="
	assert_status 1 touch dir/file
	assert_match "$OUTPUT" 'Read-only file system'
	stop_daemon dir

	assert mount.rdmanfs -o "$TEST_OPTIONS,ro" -w "$TEST_TARGET" dir
	assert touch dir/file
	stop_daemon dir
}

test_generic_options_reach_the_kernel() {
	mkdir dir
	assert mount -t rdmanfs -o "$TEST_OPTIONS" "$TEST_TARGET" dir
	assert_match "$(mount_flags dir)" '^rw,nodev,relatime,'
	assert mount.rdmanfs "$TEST_TARGET" dir -o remount,ro,nosuid
	assert_match "$(mount_flags dir)" '^ro,nosuid,nodev,'
	stop_daemon dir
	assert mount.rdmanfs "$TEST_TARGET" dir \
		-o "$TEST_OPTIONS,dev,nosuid,noexec,noatime,sync,dirsync"
	assert_match "$(mount_flags dir)" '^rw,nosuid,noexec,noatime,sync,dirsync,'
	stop_daemon dir
}

test_bad_usage_has_status_1() {
	mkdir dir
	assert_refused 1 usage "$TEST_TARGET"
	assert_refused 1 -Z "$TEST_TARGET" dir -Z
	assert_refused 1 "unknown option 'hrad'" "$TEST_TARGET" dir -o hrad
	assert_refused 1 rsize=big "$TEST_TARGET" dir -o rsize=big
	assert_refused 1 sec=krb5p "$TEST_TARGET" dir -s -o sec=krb5p
	assert_refused 1 xprtsec=tls "$TEST_TARGET" dir -o xprtsec=tls
	assert_refused 1 vers=4.0 "$TEST_TARGET" dir -o vers=4.0
	assert_refused 1 memreg "$TEST_TARGET" dir -o tcp,memreg=pool
	assert_refused 1 'names no export' "$TEST_SERVER" dir
	assert_refused 1 %zz "nfs://$TEST_SERVER/a%zz" dir
}

test_a_fake_mount_refuses_what_a_real_one_does() {
	mkdir dir
	touch file
	assert_refused 32 'file: Not a directory' -f "$TEST_TARGET" file -o "$TEST_OPTIONS"
	assert_refused 1 memreg -f "$TEST_TARGET" dir -o tcp,memreg=pool
	assert_refused 32 refused -f "$TEST_TARGET" dir -o "$TEST_OPTIONS,port=2050,bg"
	assert_refused 32 /nothing -f "$TEST_SERVER:/nothing" dir -o "$TEST_OPTIONS"
	assert_refused 32 'not an rdmanfs mount' -f "$TEST_TARGET" dir -o remount
	RUN_AS=65534 assert_refused 32 'dir: Permission denied' -f "$TEST_TARGET" dir -o "$TEST_OPTIONS"
	chown 65534 dir
	assert as_user 65534 mount.rdmanfs -f "$TEST_TARGET" dir -o "$TEST_OPTIONS"
	echo '#user_allow_other' >fuse.conf
	assert_status 32 unshare -m sh -c 'mount --bind fuse.conf /etc/fuse.conf && exec "$@"' - \
		setpriv --reuid 65534 mount.rdmanfs -f "$TEST_TARGET" dir -o "$TEST_OPTIONS,allow_other"
	assert_match "$OUTPUT" "needs 'user_allow_other'"
	assert_status 32 setpriv --bounding-set -sys_admin --inh-caps -sys_admin \
		mount.rdmanfs -f "$TEST_TARGET" dir -o "$TEST_OPTIONS"
	assert_match "$OUTPUT" CAP_SYS_ADMIN
	mount_ours
	assert_status 32 mount.rdmanfs -f "$TEST_SERVER:$TEST_EXPORT" "$OURS_ROOT" -o "$TEST_OPTIONS"
	assert_match "$OUTPUT" 'already mounted'
}

versions test_failures_have_status_32 3 4.2
test_failures_have_status_32() {
	mkdir dir
	touch file "$TEST_SCRATCH/file"
	assert_fails 'missing: No such file' "$TEST_TARGET" missing
	assert_fails 'file: Not a directory' "$TEST_TARGET" file
	assert_fails 'refused' "$TEST_TARGET" dir port=2050
	assert_fails 'nowhere\.invalid' nowhere.invalid:/export dir
	assert_fails /nothing "$TEST_SERVER:/nothing" dir
	assert_fails "$TEST_DIR/file" "$TEST_TARGET/file" dir
}

test_a_foreground_mount_waits_for_its_server() {
	mkdir dir
	ganesha_stop
	mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS" 2>error &
	local helper=$!
	wait_for grep -q 'retrying for 2 min' error
	ganesha_start
	assert wait $helper
	stop_daemon dir
}

test_a_background_mount_appears_with_its_server() {
	mkdir dir
	ganesha_stop
	assert_status 0 mount -t rdmanfs -o "$TEST_OPTIONS,bg" "$TEST_TARGET" dir
	assert_match "$OUTPUT" 'retrying in the background'
	refute is_mounted "$TEST_TMP/dir"
	ganesha_start
	wait_for is_mounted "$TEST_TMP/dir"
	assert touch dir/file
	stop_daemon dir
}

test_a_helper_that_is_killed_leaves_nothing_trying() {
	local helper child
	mkdir dir
	ganesha_stop
	mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS" 2>error &
	helper=$!
	wait_for test -s error
	child=$(ps -o pid= --ppid $helper)
	kill -KILL $helper
	wait_for has_exited $((child))
}

test_an_ordinary_user_mounts_for_that_user_alone() {
	local pid
	mkdir dir
	chown 65534 dir
	assert as_user 65534 mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS"
	as_user 65534 sh -c 'echo data >dir/file'
	assert_eq "$(stat -c '%u %s' "$TEST_SCRATCH/file")" '65534 5'
	refute as_user 1002 cat dir/file
	pid=$(daemon_of dir)
	assert as_user 65534 fusermount3 -u dir
	wait_for has_exited "$pid"
}
