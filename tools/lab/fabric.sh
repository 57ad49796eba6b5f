# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The lab's network: a client on a two-port bond, and a switch.
#
#   $CLIENT  rxe_client -- bond0 -+- port0 == switch0 -+- switch -- rxe_server  $SERVER
#                                 +- port1 == switch1 -+
#
# The devices are named after $PROVIDER, which is rxe or siw.
# Soft-RoCE works in the first network namespace only, so both ends live there,
# and policy routing makes their packets cross the bond instead of loopback.

export SERVER=192.0.2.1 CLIENT=192.0.2.2
export SERVER2=198.51.100.1 CLIENT2=198.51.100.2
export SERVER6=2001:db8::1 CLIENT6=2001:db8::2
export DEVICE=${PROVIDER}_client DEVICE2=${PROVIDER}_client2

# add_device NAME LINK
add_device() { rdma link add "$1" type "$PROVIDER" netdev "$2"; }

load_rxe() { modprobe rdma_rxe; }
load_siw() { modprobe -a crc32c_generic libcrc32c iw_cm && insmod /kernel/siw.ko; }

# Once per boot.
fabric_init() {
	modprobe bonding max_bonds=0 && modprobe ifb numifbs=0 &&
		modprobe -a sch_ingress cls_u32 act_mirred &&
		# ib_uverbs before rdma_cm, or DEVICE_REMOVAL never reaches user space.
		modprobe -a ib_uverbs rdma_ucm veth bridge && "load_$PROVIDER" &&
		sysctl -qw net.ipv4.conf.{all,default}.{accept_local=1,rp_filter=0,arp_ignore=1} &&
		ip -batch - <<-END
			link set lo up
			rule add pref 10 iif lo lookup 100
			rule add pref 20 lookup local
			rule del pref 0
		END
}

# Without a queue veth reports each lost packet to Soft-RoCE, which then fails
# even its connection-management queue pair for good. A real adapter loses
# packets silently. A link that has just lost its carrier has no queue either, so
# the connection manager's packets (UD Send Only) take a detour, after which
# nobody is told of their fate.
add_queues() {
	local link action='action mirred egress redirect dev detour'
	for link; do
		echo "qdisc add dev $link root pfifo limit 100000"
		echo "qdisc add dev $link clsact"
		echo "filter add dev $link egress protocol ip u32" \
			"match ip dport 4791 0xffff match u8 0x64 0xff at 28 $action"
		echo "filter add dev $link egress protocol ipv6 u32" \
			"match ip6 dport 4791 0xffff match u8 0x64 0xff at 48 $action"
	done | tc -batch -
}

# A veth delivers on whichever CPU sent, so packets can overtake each other. If an
# acknowledgement then lands inside an RDMA Read's response, Soft-RoCE fails the
# queue pair. This gives each flow one of the CPUs that are online.
keep_packets_in_order() {
	local queue
	[ -e /sys/devices/system/cpu/cpu1 ] || return 0
	for queue in /sys/class/net/{port?,switch?,client2,cable2}/queues/rx-*; do
		[ ! -e "$queue" ] || echo 3 >"$queue/rps_cpus" || return
	done
}

# fabric_up [BOND_OPTION]...
# With "fail_over_mac active" a cable pull raises ADDR_CHANGE.
fabric_up() {
	ip -batch - <<-END || return
		link add detour up txqueuelen 1000 type ifb
		link add bond0 mtu 9000 type bond mode active-backup miimon 100 $*
		link add switch address 02:00:00:00:00:01 mtu 9000 type bridge
		link add port0 mtu 9000 type veth peer name switch0 mtu 9000
		link set port0 master bond0
		link set switch0 master switch up
		link add port1 mtu 9000 type veth peer name switch1 mtu 9000
		link set port1 master bond0
		link set switch1 master switch up
		addr add $CLIENT/24 dev bond0
		link set bond0 up
		addr add $SERVER/24 dev switch
		link set switch up
		route add $SERVER dev bond0 src $CLIENT table 100
		route add $CLIENT dev switch src $SERVER table 100
	END
	add_queues bond0 switch &&
		add_device "$DEVICE" bond0 &&
		add_device "${PROVIDER}_server" switch
}

# Adds $CLIENT6 and $SERVER6 to the bond and the switch.
ipv6_up() {
	# Without the "oif switch" rule the server rejects every connection.
	ip -6 -batch - <<-END
		addr add $CLIENT6/64 dev bond0 nodad
		addr add $SERVER6/64 dev switch nodad
		route add $SERVER6 dev bond0 src $CLIENT6 table 100
		route add $CLIENT6 dev switch src $SERVER6 table 100
		rule flush
		rule add pref 10 iif lo lookup 100
		rule add pref 11 oif switch lookup 100
		rule add pref 20 lookup local
		rule add pref 32766 lookup main
	END
	ip -6 rule del pref 0 2>/dev/null || true
}

# Adds a path that shares nothing with the bond; "ip link set cable2 down" cuts it.
#
#   $CLIENT2  rxe_client2 -- client2 == cable2 -- server2 -- rxe_server2  $SERVER2
second_path_up() {
	ip -batch - <<-END || return
		link add client2 mtu 9000 type veth peer name cable2 mtu 9000
		link add server2 address 02:00:00:00:00:02 mtu 9000 type bridge
		link set cable2 master server2 up
		addr add $CLIENT2/24 dev client2
		link set client2 up
		addr add $SERVER2/24 dev server2
		link set server2 up
		route add $SERVER2 dev client2 src $CLIENT2 table 100
		route add $CLIENT2 dev server2 src $SERVER2 table 100
	END
	add_queues client2 server2 &&
		add_device "$DEVICE2" client2 &&
		add_device "${PROVIDER}_server2" server2
}

# Removes every RDMA device and link. Stop nfsd and all clients first.
fabric_down() {
	local path
	for path in /sys/class/infiniband/*; do
		[ ! -e "$path" ] || rdma link delete "${path##*/}"
	done
	# Deleting one end of a veth pair takes the other along, hence -force.
	for path in /sys/class/net/*/; do
		path=${path%/}
		[ "${path##*/}" = lo ] || echo "link delete ${path##*/}"
	done | ip -force -batch - 2>/dev/null || true
}
