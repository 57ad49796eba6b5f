# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Read by every bash in the guest: the whole lab, up and down.

# shellcheck source=tools/lab/fabric.sh
. "${BASH_SOURCE[0]%/*}/fabric.sh"
# shellcheck source=tools/lab/server.sh
. "${BASH_SOURCE[0]%/*}/server.sh"
# shellcheck source=tools/lab/faults.sh
. "${BASH_SOURCE[0]%/*}/faults.sh"

# lab_boot EXPORT_OPTIONS [FEATURE]...
lab_boot() {
	# shellcheck source=tools/lab/stage.sh
	. /run/stage/stage.sh
	if ! { use_stage /run/stage && fabric_init && modprobe fuse && chmod 666 /dev/fuse &&
		server_init && lab_up "$@"; }; then
		echo "lab: cannot set up the fabric and the server" >&2
		return 1
	fi
	start_second_cpu
}

# Comes last, because loading modules patches kernel code, which QEMU can show
# half done to a second CPU.
start_second_cpu() {
	[ -e /sys/devices/system/cpu/cpu1 ] || return 0
	echo 1 >/sys/devices/system/cpu/cpu1/online && keep_packets_in_order
}

# lab_up EXPORT_OPTIONS [FEATURE]...
lab_up() {
	local feature bond=()
	[[ " ${*:2} " != *" fail_over_mac "* ]] || bond=(fail_over_mac active)
	fabric_up "${bond[@]}" || return
	for feature in "${@:2}"; do
		[ "$feature" = fail_over_mac ] || "${feature}_up" || return
	done
	keep_packets_in_order && server_up "$1"
}

lab_down() {
	server_down
	fabric_down
}

lab_shell() {
	cat <<-END
		The server exports $SERVER:$EXPORT over RDMA. Try:
		  mount -t rdmanfs $SERVER:$EXPORT /mnt
		  rpcbench null $SERVER
		  pull_active_cable; plug_cables
		"exit" throws the guest away.
	END
	bash --rcfile <(echo ". $BASH_ENV; PS1='lab:\w# '") -i
}
