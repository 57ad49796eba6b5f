# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Each way to have systemd or autofs mount, and a shutdown with busy mounts.

before_boot() {
	add_to_fstab /mnt/net _netdev
	add_to_fstab /mnt/gather _netdev,writeback
	add_to_fstab /mnt/idle _netdev,vers=3
	add_to_fstab /mnt/local nofail
	add_to_fstab /mnt/auto _netdev,x-systemd.automount,x-systemd.idle-timeout=3
	cp -a /run/stage/autofs/usr/{sbin,lib} /run/stage/autofs/lib /usr/
	echo '/mnt/maps /etc/auto.lab --timeout=3' >/etc/auto.master
	echo "data -fstype=rdmanfs,nconnect=2 $SERVER:$EXPORT" >/etc/auto.lab
}

test_a_netdev_line_waits_for_modules_network_and_adapter() {
	assert_eq "$(grep -xE 'ib_uverbs|rdma_ucm' /run/lab/modules-at-boot | xargs)" "rdma_ucm ib_uverbs"
	assert_logged_in_order "Inserted module 'rdma_ucm'" 'Reached target network-online' \
		'Mounting mnt-net' 'Mounted mnt-net' 'Reached target remote-fs.target'
	assert_reaches_server /mnt/net
	assert_reaches_server /mnt/idle
}

test_a_nofail_line_without_netdev_begins_early_and_keeps_trying() {
	assert_logged_in_order 'Mounting mnt-local' 'Starting lab-network'
	wait_for is_mounted /mnt/local
	assert_reaches_server /mnt/local
}

test_an_automount_unit_mounts_on_use_and_expires() {
	refute is_mounted /mnt/auto
	assert_mounts_on_use_and_expires /mnt/auto
}

test_an_autofs_map_mounts_on_use_and_expires() {
	systemctl start autofs
	assert_mounts_on_use_and_expires /mnt/maps/data
}

assert_mounts_on_use_and_expires() {
	for _ in first again; do
		assert_reaches_server "$1"
		wait_for is_unmounted "$1"
		wait_for nothing_serves "$1"
	done
}

nothing_serves() { ! pgrep -f "mount.rdmanfs .* $1 " >/dev/null; }

test_a_busy_autofs_mount_outlives_a_restart_of_autofs() {
	systemctl start autofs
	cd /mnt/maps/data || return
	systemctl restart autofs
	assert_reaches_server .
}

test_stopping_the_shutdown_service_by_hand_ends_no_mount() {
	local pid
	pid=$(report /mnt/net .pid)
	systemctl restart rdmanfs-shutdown
	assert_eq "$(report /mnt/net .pid)" "$pid"
}

before_poweroff() {
	start_holder on-net /mnt/net -p RequiresMountsFor=/mnt/net
	start_holder on-gather /mnt/gather -p RequiresMountsFor=/mnt/gather
	start_holder on-local /mnt/local -p After=network.target
	systemctl start autofs
	start_holder on-map /mnt/maps/data -p After=autofs.service
	# It names no mount, and takes longer to stop than a busy mount would wait.
	systemd-run -qu slow -p After=network.target -p RemainAfterExit=yes \
		-p 'ExecStop=sh -c "sleep 8 && echo checkpoint >/mnt/net/slow"' true
}

finally_idle_mounts_went_before_the_network() {
	assert_logged_in_order 'Unmounted mnt-idle' 'Stopping lab-network' 'Stopped systemd-modules-load'
}

finally_busy_mounts_sent_their_writes() {
	local name
	assert_logged_in_order 'Failed unmounting mnt-net'
	assert_daemons_ended_before_the_network
	for name in net gather local map; do
		assert_eq "$(<"$BACKING/on-$name")" "last words" "on-$name"
	done
}

finally_a_slow_service_kept_its_mount() { assert_eq "$(<"$BACKING/slow")" checkpoint; }

finally_nothing_waited_for_a_time_limit() { assert_no_unit_timed_out; }
