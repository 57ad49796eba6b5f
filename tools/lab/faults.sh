# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Faults on the bond's cables. Never change a qdisc on bond0 or switch under
# traffic: Soft-RoCE is told of the drops (see add_queues in fabric.sh).

IMPAIRED=/run/lab/impaired

# Pulls the cable of the port that the bond is using, and prints its number.
# The server keeps each connection broken this way (about 1 MiB) until nfsd stops.
pull_active_cable() {
	local port
	read -r port </sys/class/net/bond0/bonding/active_slave
	ip link set "switch${port#port}" down && echo "${port#port}"
}

plug_cables() {
	printf 'link set %s up\n' {port,switch}{0,1} | ip -batch -
}

# impair to_server|to_client NETEM_ARG...: such as "loss 100%" or "delay 10ms".
# The carrier stays up.
impair() {
	local end
	case $1 in
	to_server) end=port ;;
	to_client) end=switch ;;
	*) echo "impair: give to_server or to_client, not '$1'" >&2 && return 2 ;;
	esac
	: >$IMPAIRED
	tc -batch - <<-END
		qdisc replace dev ${end}0 root netem limit 100000 ${*:2}
		qdisc replace dev ${end}1 root netem limit 100000 ${*:2}
	END
}

# Loses RPC replies over IPv4 but not acknowledgements, so that calls run and
# their Sends succeed.
drop_replies() {
	local cable reply
	# Send Only, and Send Only with Invalidate; or a TCP segment that ends a message.
	local replies=('ip dport 4791 0xffff match u8 '{0x04,0x17}' 0xff at 28')
	[ "$PROVIDER" != siw ] || replies=('ip sport 20049 0xffff match u8 0x08 0x08 at 33')
	: >$IMPAIRED
	for cable in switch{0,1}; do
		echo "qdisc replace dev $cable clsact"
		for reply in "${replies[@]}"; do
			echo "filter add dev $cable egress protocol ip u32 match $reply action drop"
		done
	done | tc -batch -
}

# Undoes impair and drop_replies.
heal() {
	printf 'qdisc del dev %s\n' {port,switch}{0,1}' root' switch{0,1}' clsact' |
		tc -force -batch - 2>/dev/null || true
	rm -f $IMPAIRED
}
