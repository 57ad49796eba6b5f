# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Recovery at chosen moments: between a call and its reply, while the
# application sleeps, and in the midst of an earlier recovery.

# shellcheck source=tests/lib/puppet.sh
. "${BASH_SOURCE[0]%/*}/../lib/puppet.sh"

set_ports() { printf "link set %s $1\n" port0 port1 | ip -batch -; }

# A deletion that waits for us cannot be killed, so it runs in the background.
delete_device() {
	rdma link delete "$1" &
	wait_for 20 has_exited $!
	wait $!
}

server_folder_is() { [ "$(cd "$TEST_SCRATCH" && echo *)" = "$1" ]; }

versions test_a_fault_between_a_call_and_its_reply_runs_it_once 3 4.1
test_a_fault_between_a_call_and_its_reply_runs_it_once() {
	echo kept >"$TEST_SCRATCH/old"
	: >"$TEST_SCRATCH/doomed"
	puppet_start
	drop_replies
	order 'rename old new' 'remove doomed' 'create made'
	wait_for server_folder_is 'data made new'
	ask pending
	assert_eq "$REPLY" 3 "calls without a reply"

	# A second run of either call would take these away.
	: >"$TEST_SCRATCH/old"
	: >"$TEST_SCRATCH/doomed"
	pull_active_cable >/dev/null
	wait_for counted up -eq 0
	heal
	order wait
	assert counted resends -ge 3
	assert server_folder_is 'data doomed made new old'
	assert_eq "$(<"$TEST_SCRATCH/new")" kept
	puppet_stop
}

is_done() {
	ask pending
	[ "$REPLY" = 0 ]
}

test_a_call_is_done_while_the_application_sleeps_through_a_fault() {
	puppet_start
	impair to_server loss 100%
	order 'write 0'
	set_ports down
	wait_for counted up -eq 0
	heal
	refute server_has 1
	set_ports up
	# Nothing has called rpcrdma_progress() since the submission.
	wait_for server_has 1
	wait_for is_done
	order wait
	puppet_stop
}

test_an_idle_application_lets_go_of_its_device() {
	puppet_start memreg=pool
	order 'write 0' wait
	delete_device "$DEVICE"
	add_device "$DEVICE" bond0
	order 'write 1' wait 'read 0' 'read 1' wait
	assert server_has 2
	puppet_stop
}

test_children_of_a_fork_let_go_of_the_device() {
	puppet_start
	order 'fork idle' 'fork heir' 'write 0' wait 'fork idle'
	delete_device "$DEVICE"
	add_device "$DEVICE" bond0
	order 'write 1' wait
	assert server_has 2
	puppet_stop
}

test_a_device_that_we_do_not_use_can_be_removed() {
	local reconnects
	ip link add spare up type bridge
	add_device unused spare
	puppet_start
	# Its rescan after a removal opens every device that is left.
	delete_device "$DEVICE"
	add_device "$DEVICE" bond0
	order 'write 0' wait
	ask count reconnects
	reconnects=$REPLY
	delete_device unused
	order 'read 0' wait
	assert counted reconnects -eq "$reconnects"
	puppet_stop
	ip link delete spare
}

# The server's device must stay, so it is hidden from user space instead.
test_the_last_device_can_be_removed() {
	local node block
	for node in /sys/class/infiniband_verbs/uverbs*; do
		[ "$(<"$node/ibdev")" != "${PROVIDER}_server" ] || break
	done
	node=/dev/infiniband/${node##*/}
	mv "$node" /dev/hidden
	defer mv /dev/hidden "$node"
	puppet_start
	mount_ours
	for block in 0 1; do
		delete_device "$DEVICE"
		order "write $block"
		add_device "$DEVICE" bond0
		order wait
	done
	assert server_has 2
	assert_same "$OURS/data" "$TEST_SCRATCH/data"
	puppet_stop
}

test_a_device_removed_during_a_reconnect_may_return_under_another_name() {
	local copy attempts
	random_file sent 256K
	mount_ours
	puppet_start
	ask count attempts
	attempts=$REPLY
	set_ports down
	order 'write 0'
	cp sent "$OURS/copy" &
	copy=$!
	wait_for counted attempts -gt "$attempts"
	delete_device "$DEVICE"
	set_ports up
	add_device renamed bond0
	order wait
	ask list device
	assert_eq "$REPLY" renamed
	assert wait $copy
	assert server_has 1
	assert_same sent "$TEST_SCRATCH/copy"
	unmount_ours
	puppet_stop
	rdma dev set renamed name "$DEVICE"
}

test_unmounting_with_the_device_gone_finishes() {
	local vers points=()
	for vers in 3 4.1; do
		mount_ours "vers=$vers"
		echo "$vers" >"$OURS/$vers"
		points+=("$OURS_ROOT")
	done
	delete_device "$DEVICE"
	defer add_device "$DEVICE" bond0
	unmount_ours "${points[0]}"
	unmount_ours "${points[1]}"
	assert_eq "$(<"$TEST_SCRATCH/4.1")" 4.1
}

test_64_connections_recover_together_each_with_its_own_quad() {
	local quad
	local -A quads=()
	puppet_start nconnect=64
	wait_for counted up -eq 64
	order 'write '{0..15}
	pull_active_cable >/dev/null
	wait_for counted reconnects -ge 64
	wait_for counted up -eq 64
	order wait 'read '{0..15} wait
	ask list quad
	for quad in $REPLY; do
		assert_match "$quad" "^$CLIENT:[1-9][0-9]*>$SERVER:20049\$"
		quads[$quad]=1
	done
	assert_eq ${#quads[@]} 64 "the number of different quads"
	assert server_has 16
	puppet_stop
}

# What the puppet holds in the kernel. The server's objects are not on this device.
read_holdings() {
	local process=/proc/${PUPPET_PID[one]} descriptors name value
	descriptors=("$process"/fd/*)
	HOLDINGS="${#descriptors[@]} descriptors"
	while read -r name value; do
		[[ $name != Vm@(Pin|Lck): ]] || HOLDINGS+=", $name $value"
	done <"$process/status"
	value=$(rdma resource show "$DEVICE")
	HOLDINGS+=", ${value#*"$DEVICE":}"
}

holdings_are() {
	read_holdings
	[ "$HOLDINGS" = "$1" ]
}

# one_fault NUMBER: with I/O in flight.
one_fault() {
	local bond=/sys/class/net/bond0/bonding active reconnects
	ask count reconnects
	reconnects=$REPLY
	order 'write 1' 'read 0'
	if (($1 % 25 == 0)); then
		delete_device "$DEVICE"
		add_device "$DEVICE" bond0
	elif (($1 % 5 == 0)); then
		read -r active <$bond/active_slave
		echo port$((1 - ${active#port})) >$bond/active_slave
	else
		# A failover's last news may have ended the connection already.
		ask drop
		assert_match "$REPLY" '^(ok|ENOTCONN)$'
	fi
	until counted reconnects -gt "$reconnects"; do pause 0.01; done
	order wait
}

time_limit test_100_faults_leak_nothing 180
test_100_faults_leak_nothing() {
	local before fault
	# Without what earlier tests left on the device, which may go at any time.
	delete_device "$DEVICE"
	add_device "$DEVICE" bond0
	puppet_start memreg=pool
	order 'write 0' wait
	read_holdings
	before=$HOLDINGS
	assert_match "$before" 'VmPin: [1-9].* qp [1-9]'
	for fault in {1..100}; do one_fault "$fault"; done
	(wait_for holdings_are "$before") || {
		read_holdings
		assert_eq "$HOLDINGS" "$before" "what it holds"
	}
	assert server_has 2
	puppet_stop
}
