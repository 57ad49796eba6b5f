# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A boot with a wrong line in fstab, and a shutdown without the server.

before_boot() {
	add_to_fstab /mnt/local x-systemd.mount-timeout=5
	add_to_fstab /mnt/net _netdev
	add_to_fstab /mnt/gather _netdev,writeback
	add_to_fstab /mnt/idle _netdev
	add_unit emergency.service <<-END
		[Unit]
		DefaultDependencies=no
		[Service]
		ExecStart=/run/lab/call mend_fstab_and_go_on
	END
}

# As an administrator would, in the emergency shell.
mend_fstab_and_go_on() {
	sed -i '\|/mnt/local|d' /etc/fstab
	systemctl daemon-reload
	systemctl --no-block start multi-user.target
}

test_a_line_without_netdev_stops_the_boot() {
	assert_logged_in_order 'Failed to mount mnt-local' 'Reached target emergency' 'Starting lab-network'
	refute is_mounted /mnt/local
	refute pgrep -f 'mount.rdmanfs .* /mnt/local '
}

before_poweroff() {
	start_holder on-net /mnt/net -p RequiresMountsFor=/mnt/net
	start_holder on-gather /mnt/gather -p RequiresMountsFor=/mnt/gather
	assert_reaches_server /mnt/idle
	impair to_server loss 100%
}

finally_the_daemons_gave_up_and_said_so() {
	assert_daemons_ended_before_the_network
	assert_logged_in_order '/mnt/net: .*lost'
	assert_logged_in_order '/mnt/gather: .*lost'
}

finally_nothing_waited_for_a_time_limit() { assert_no_unit_timed_out; }
