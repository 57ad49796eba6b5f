# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The mount belongs to the service or session from which mount(8) was run.

before_boot() {
	mkdir /mnt/{idle,busy,session,own}
	mask_units user@.service
}

# in_service NAME COMMAND...
in_service() { systemd-run -qu "$1" -p Type=oneshot -p RemainAfterExit=yes "${@:2}"; }

test_stopping_a_service_unmounts_its_idle_mount() {
	in_service idle mount -t rdmanfs "$SERVER:$EXPORT" /mnt/idle
	assert_reaches_server /mnt/idle
	systemctl stop idle
	refute is_mounted /mnt/idle
}

test_stopping_a_service_flushes_its_busy_mount_and_leaves_it_dead() {
	in_service busy mount -t rdmanfs "$SERVER:$EXPORT" /mnt/busy
	start_holder holder /mnt/busy
	systemctl stop holder
	systemctl stop busy
	assert_eq "$(property busy Result)" success
	assert_eq "$(<"$BACKING/holder")" "last words"
	assert_status 1 touch /mnt/busy/file
	assert_match "$OUTPUT" 'not connected'
	mount -t rdmanfs "$SERVER:$EXPORT" /mnt/busy
	assert_reaches_server /mnt/busy
}

test_a_mount_outlives_a_logout_but_not_the_end_of_its_session() {
	local session
	systemd-run -q --wait runuser -l root -c "mount -t rdmanfs $SERVER:$EXPORT /mnt/session"
	session=$(grep -oP 'session-\K\w+(?=\.scope)' "/proc/$(report /mnt/session .pid)/cgroup")
	wait_for is_closing "$session"
	assert_reaches_server /mnt/session
	systemctl stop "session-$session.scope"
	refute is_mounted /mnt/session
}

is_closing() { [ "$(loginctl show-session --value -p State "$1")" = closing ]; }

test_a_mount_in_a_scope_of_its_own_outlives_its_caller() {
	in_service own systemd-run --scope mount -t rdmanfs "$SERVER:$EXPORT" /mnt/own
	systemctl stop own
	assert_reaches_server /mnt/own
}
