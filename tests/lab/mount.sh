# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the mount needs real RDMA, or the kernel's server, to show.

# shellcheck source=tests/lib/helper.sh
. "${BASH_SOURCE[0]%/*}/../lib/helper.sh"
# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"

test_a_closed_port_and_a_missing_device_are_named() {
	mkdir dir
	assert_fails 'refused' "$TEST_TARGET" dir port=20050
	assert_fails /nothing "$TEST_SERVER:/nothing" dir
	mount -t tmpfs hidden /dev/infiniband
	defer umount /dev/infiniband
	assert_fails 'RDMA device' "$TEST_TARGET" dir
}

test_a_foreground_mount_waits_for_its_device() {
	local helper
	mkdir dir
	mount -t tmpfs hidden /dev/infiniband
	defer umount -q /dev/infiniband
	mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS,retry=1" 2>error &
	helper=$!
	wait_for test -s error
	assert_match "$(<error)" 'RDMA device.*retrying for 1 min'
	umount /dev/infiniband
	assert wait $helper
	stop_daemon dir
}

test_hard_links_are_protected_as_the_kernel_says() {
	local setting=/proc/sys/fs/protected_hardlinks
	defer sysctl -q "fs.protected_hardlinks=$(<$setting)"
	install -m 644 /dev/null "$TEST_SCRATCH/theirs"
	install -m 666 /dev/null "$TEST_SCRATCH/shared"
	install -m 400 -o 1001 /dev/null "$TEST_SCRATCH/mine"
	mount_ours
	echo 1 >$setting
	assert_status 1 as_user 1001 ln "$OURS/theirs" "$OURS/link"
	assert_match "$OUTPUT" 'Operation not permitted'
	refute test -e "$TEST_SCRATCH/link"
	assert as_user 1001 ln "$OURS/shared" "$OURS/shared2"
	assert as_user 1001 ln "$OURS/mine" "$OURS/mine2"
	echo 0 >$setting
	assert as_user 1001 ln "$OURS/theirs" "$OURS/link"
}

versions test_cached_names_do_not_get_round_an_acl 3 4.2
test_cached_names_do_not_get_round_an_acl() {
	mkdir "$TEST_SCRATCH/dir"
	echo secret >"$TEST_SCRATCH/dir/file"
	setfacl -m u:1002:--- "$TEST_SCRATCH/dir"
	mount_ours actimeo=600
	assert as_user 1001 ls -l "$OURS/dir"
	assert as_user 1001 cat "$OURS/dir/file"
	assert_status 1 as_user 1002 cat "$OURS/dir/file"
	assert_match "$OUTPUT" 'Permission denied'
}

# as_limited_user KIB COMMAND...
as_limited_user() { (ulimit -l "$1" && as_user 65534 "${@:2}"); }

test_an_ordinary_user_needs_only_8_mib_of_locked_memory() {
	local kib memreg pid size
	mkdir -m 777 dir
	RUN_AS=65534 assert_fails insecure "$TEST_TARGET" dir
	server_export rw,no_root_squash,insecure
	defer server_export
	for memreg in auto:8192:9M pool:8192:9M auto:1024:2M; do
		IFS=: read -r memreg kib size <<<"$memreg"
		random_file data "$size"
		assert as_limited_user "$kib" mount.rdmanfs "$TEST_TARGET" dir \
			-o "$TEST_OPTIONS,memreg=$memreg"
		as_user 65534 sh -ec "cp data dir/$memreg; dd if=dir/$memreg of=dir/$memreg-direct \
			bs=$size iflag=direct oflag=direct status=none"
		assert_same data "$TEST_SCRATCH/$memreg-direct"
		pid=$(daemon_of dir)
		assert as_user 65534 fusermount3 -u dir
		wait_for has_exited "$pid"
	done
	assert_status 32 as_limited_user 64 mount.rdmanfs "$TEST_TARGET" dir -o "$TEST_OPTIONS"
	assert_match "$OUTPUT" '64 KiB'
	assert_match "$OUTPUT" 'ulimit -l'
	refute is_mounted "$TEST_TMP/dir"
}

test_waiters_die_and_unmount_finishes_with_the_cables_out() {
	mount_ours
	prepare_waiters read direct stat
	ip link set switch0 down
	ip link set switch1 down
	release_waiters
	kill_waiters KILL
	assert umount -f "$OURS_ROOT"
	assert_daemon_exits
}

test_the_daemon_logs_to_syslog_and_flushes_io() {
	local pid flags
	mkdir dir
	busybox syslogd -n -O "$TEST_TMP/syslog" &
	defer rm -f /dev/log
	wait_for test -S /dev/log
	assert mount -t rdmanfs -o "$TEST_OPTIONS" "$TEST_TARGET" dir
	pid=$(daemon_of dir)
	read -r _ _ _ _ _ _ _ _ flags _ <"/proc/$pid/stat"
	assert_ge $((flags & 0x80000)) 1 PF_MEMALLOC_NOIO
	nfsd_stop
	wait_for grep -q "mount.rdmanfs.*$TEST_TMP/dir: server $TEST_SERVER is lost" syslog
	nfsd_start
	wait_for grep -q 'is back after' syslog
	stop_daemon dir
}

has_room() { (($(stat -f -c %a "$1") > 0)); }

versions test_a_full_disk_is_reported 3 4.2
test_a_full_disk_is_reported() {
	local small=$TEST_SCRATCH/small
	mkdir dir "$small"
	mount -t tmpfs -o size=256k small "$small"
	defer umount -l "$small"
	exportfs -o rw,no_root_squash,insecure,fsid=77 "*:$small"
	defer exportfs -u "*:$small"
	assert mount.rdmanfs "$TEST_TARGET/small" dir -o "$TEST_OPTIONS"
	for how in oflag=direct conv=fsync conv=notrunc; do
		assert_status 1 dd if=/dev/zero of=dir/file bs=128k count=4 $how
		assert_match "$OUTPUT" 'No space left on device'
		assert_eq "$(stat -c %s dir/file)" "$(stat -c %s "$small/file")"
		rm dir/file
		wait_for has_room "$small" # the server closes a removed file later
	done
	echo fits >dir/file
	assert_eq "$(<"$small/file")" fits
	stop_daemon dir
}
