# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The drill touches only what was named, and puts it back.

# shellcheck source=tests/lib/drill.sh
. "${BASH_SOURCE[0]%/*}/../lib/drill.sh"
# shellcheck source=tests/lib/puppet.sh
. "${BASH_SOURCE[0]%/*}/../lib/puppet.sh"

# drill FLAG...
drill() { "${DRILL[@]}" "$@" "$TEST_TARGET/file"; }

# spare_bond [OPTION]...: "spare", on spare0 to spare2, which carries nothing.
spare_bond() {
	local i
	[ -e teardown ] || defer ip -force -batch "$TEST_TMP/teardown"
	printf 'link delete %s\n' spare spare{0,1,2} >teardown
	{
		echo "link add spare type bond miimon 20 ${*:-mode active-backup}"
		for i in 0 1 2; do
			echo "link add far$i up type veth peer name spare$i"
			echo "link set spare$i master spare"
		done
		echo "link set spare up"
	} | ip -batch -
	wait_for ports_are up up up
}

ports_are() {
	local port state states=()
	for port in spare{0,1,2}; do
		read -r state <"/sys/class/net/$port/bonding_slave/mii_status"
		states+=("$state")
	done
	[ "${states[*]}" = "$*" ]
}

# failures PORT...: how often each has lost its link.
failures() {
	local port count counts=()
	for port; do
		read -r count <"/sys/class/net/$port/carrier_down_count"
		counts+=("$count")
	done
	echo "${counts[*]}"
}

active_is() {
	local active
	read -r active </sys/class/net/spare/bonding/active_slave
	[ "$active" = "$1" ]
}

test_only_the_named_bond_is_touched_and_all_of_it_restored() {
	local others
	spare_bond
	ip link set spare2 down
	wait_for ports_are up up down
	others=$(failures port0 port1)
	drill --json --fault port-down,flap,all-ports-down,switch-active \
		--bond spare --outage 0.1 --pause 0 >report
	assert_survived report 4
	# A host that stalls can cost Soft-RoCE a connection, but not one for each fault.
	assert_json report 'map(.reconnects) | add <= 1'
	assert_eq "$(failures port0 port1)" "$others"
	assert ports_are up up down
	assert active_is spare0
}

test_each_port_takes_its_turn_where_all_carry_load() {
	local mode before after i
	for mode in 802.3ad balance-xor; do
		spare_bond mode $mode
		read -ra before <<<"$(failures spare{0,1,2})"
		drill --fault port-down --bond spare --rounds 3 --outage 0 --pause 0 >/dev/null
		read -ra after <<<"$(failures spare{0,1,2})"
		for i in 0 1 2; do
			assert_eq $((after[i] - before[i])) 1 "spare$i's failures"
		done
		assert_status 2 drill --fault switch-active --bond spare
		assert_match "$OUTPUT" 'no active port'
		[ $mode = balance-xor ] || ip -batch teardown
	done
}

test_a_dry_run_and_a_refusal_change_nothing() {
	local before faults=(--fault 'all-ports-down,device-remove' --bond bond0 --device "$DEVICE")
	before="$(failures port0 port1) $(rdma dev show "$DEVICE")"
	assert_status 0 rpcbench drill "${faults[@]}" --dry-run "$TEST_TARGET/file"
	assert_match "$OUTPUT" "all ports of bond0 \(port0, port1\).*$PROVIDER device $DEVICE.* to bond0"
	assert_status 2 rpcbench drill "${faults[@]}" "$TEST_TARGET/file"
	assert_match "$OUTPUT" 'give --yes'
	refute test -e "$TEST_SCRATCH/file"

	assert_status 2 drill --fault port-down --bond switch
	assert_match "$OUTPUT" 'switch is not a bond'
	assert_status 2 drill --fault port-down,device-remove --bond bond0 --device "$PROVIDER"
	assert_match "$OUTPUT" "no RDMA device '$PROVIDER'"
	assert_status 1 setpriv --bounding-set -net_admin "${DRILL[@]}" \
		--fault all-ports-down --bond bond0 "$TEST_TARGET/file"
	assert_match "$OUTPUT" CAP_NET_ADMIN
	refute grep -q RESTORED <<<"$OUTPUT"
	assert_eq "$(failures port0 port1) $(rdma dev show "$DEVICE")" "$before"
}

test_a_bond_with_a_default_route_needs_force() {
	local flags=(--fault switch-active --bond spare --outage 0 --pause 0)
	spare_bond
	ip route add default dev spare
	assert_status 2 drill "${flags[@]}"
	assert_match "$OUTPUT" 'spare carries a default route.*--force'
	assert_status 0 drill "${flags[@]}" --force
	assert_status 0 drill --fault port-down --bond bond0 --dry-run

	# Also as one hop of two, by IPv6, through a bridge on the bond.
	defer ip link delete above
	ip -6 -batch - <<-END
		link add above up type bridge
		link set spare master above
		route add default nexthop via fe80::1 dev far0 nexthop via fe80::2 dev above
	END
	ip route delete default dev spare
	assert_status 2 drill "${flags[@]}"
	assert_match "$OUTPUT" 'default route'
}

test_a_bond_with_one_good_port_is_refused() {
	spare_bond
	printf 'link set %s down\n' far1 far2 | ip -batch -
	wait_for ports_are up down down
	assert_status 2 drill --fault port-down --bond spare
	assert_match "$OUTPUT" 'too few ports up: 1'
}

test_a_signal_restores_the_bond() {
	local signal status
	spare_bond
	for signal in INT KILL; do
		"${DRILL[@]}" --fault port-down --bond spare --outage 1h "$TEST_TARGET/file" &>output &
		wait_for ports_are down up up
		kill -s $signal $!
		status=0
		wait $! || status=$?
		if [ $signal = INT ]; then
			assert_eq $status 1
			assert grep -q 'stopped by SIGINT' output
			assert ports_are up up up
		fi
		wait_for ports_are up up up
		wait_for active_is spare0
	done
}

# A stopped process holds the device as the kernel's client would, but can be
# made to let go. A recent Soft-RoCE takes the device from it, as an adapter's
# driver does, so there the process wakes to find its verbs dead.
test_a_deletion_that_hangs_does_not_hang_the_drill() {
	local flags=(-o proto=tcp --fault device-remove --device "$DEVICE" --outage 0)
	puppet_start hard
	kill -STOP "${PUPPET_PID[one]}"
	if grep -q " ${PROVIDER}_disassociate_ucontext" /proc/kallsyms; then
		assert_status 0 drill "${flags[@]}"
	else
		assert_status 1 drill "${flags[@]}" --timeout 1
		assert_match "$OUTPUT" 'something holds the device.*NOT RESTORED yet'
	fi
	kill -CONT "${PUPPET_PID[one]}"
	wait_for counted reconnects -ge 1
	wait_for test -e "/sys/class/infiniband/$DEVICE"
	order 'write 0' wait
	puppet_stop
}
