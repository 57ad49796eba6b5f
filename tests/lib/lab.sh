# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2034 # worker.sh reads the variables
# The fixture for the lab, which tests/run has booted for the first test.

# shellcheck source=tests/lib/windows.sh
. "${BASH_SOURCE[0]%/*}/windows.sh"

fixture_init() {
	export TEST_SERVER=$SERVER TEST_SERVER2=$SERVER2 TEST_SERVER6=$SERVER6
	export TEST_EXPORT=$EXPORT TEST_BACKING=$EXPORT
	FIXTURE_OPTIONS=proto=rdma LOCAL=/var/tmp/tests LAB_SETUP=$BOOTED_WITH HEALTHY_STATE=''
	[ -z "$TEST_WINDOWS" ] || FIXTURE_OPTIONS+=,memreg=window,$NO_RETRANSMITS
}

EXPORT_SIZE=50% RESIZED=/run/lab/resized

# resize_export SIZE: $EXPORT_SIZE is the usual one. Not with "disk".
resize_export() {
	: >$RESIZED
	mount -o "remount,size=$1" "$EXPORT" || return
	[ "$1" != $EXPORT_SIZE ] || rm $RESIZED
}

fixture_offers() { true; }

# Sets LAB_STATE to all that a test may have broken.
read_lab_state() {
	local file lines
	printf -v LAB_STATE '%s ' /sys/class/infiniband/* /dev/infiniband/*
	for file in /sys/class/net/*/{operstate,mtu,bonding/{mode,slaves,miimon,fail_over_mac}} \
		/sys/class/net/port?/bonding_slave/mii_status \
		/sys/class/infiniband/*/ports/1/{state,gids/1} \
		/proc/fs/nfsd/{threads,portlist} /var/lib/nfs/etab; do
		lines=()
		mapfile -t lines <"$file"
		LAB_STATE+="$file=${lines[*]} "
	done
	[[ $(rdma resource show qp) != *'GSI state ERR'* ]] || LAB_STATE+=cm-is-dead
} 2>/dev/null

lab_is_healthy() {
	read_lab_state
	[ "$LAB_STATE" = "$HEALTHY_STATE" ]
}

# A link's state follows its cable with a delay.
links_are_up() {
	local file state
	for file in /sys/class/net/{bond0,switch*,port?,client2,server2}/operstate \
		/sys/class/net/port?/bonding_slave/mii_status; do
		[ -e "$file" ] || continue
		read -r state <"$file"
		[ "$state" = up ] || return
	done
}

# Mends the usual damage, which is quicker than building the lab again.
lab_repair() {
	local threads
	[ ! -e "$IMPAIRED" ] || heal
	lab_is_healthy && return
	plug_cables || return
	[ ! -e /sys/class/net/cable2 ] || ip link set cable2 up
	read -r threads </proc/fs/nfsd/threads
	((threads)) || nfsd_start
	(wait_for 3 links_are_up) && lab_is_healthy
} 2>/dev/null

# Whom a deletion waits for: a module in brackets, or a process.
show_device_holders() {
	local pid kind
	for pid in $(pidof rdma); do
		echo "$(tr '\0' ' ' <"/proc/$pid/cmdline")waits in $(<"/proc/$pid/wchan")"
	done
	for kind in cm_id qp ctx; do timeout -s KILL 5 rdma resource show $kind; done
} 2>&1

fixture_ready() {
	[ ! -e $RESIZED ] || resize_export $EXPORT_SIZE
	if [ "$LAB_SETUP" != "$1|$2" ] || { [ -n "$HEALTHY_STATE" ] && ! lab_repair; }; then
		# The kernel's client can block a device's deletion, even unmounted.
		if ! timeout -s KILL 20 bash -c "lab_down; lab_up ${1@Q} $2"; then
			echo "The fabric cannot be taken down; the next test gets a new guest."
			show_device_holders | sed 's/^/    /'
			: >"$WORK/new-guest"
			return 1
		fi
		LAB_SETUP="$1|$2" HEALTHY_STATE=''
	fi
	if [ -z "$HEALTHY_STATE" ]; then
		wait_for links_are_up
		read_lab_state
		HEALTHY_STATE=$LAB_STATE
		[ -z "$TEST_WINDOWS" ] || count_transfers || return
	fi
	[ -z "$TEST_WINDOWS" ] || note_transfers
	# No client of an earlier test will come back to reclaim its state.
	{ echo Y >/proc/fs/nfsd/v4_end_grace; } 2>/dev/null
	{ echo Y >/proc/fs/lockd/nlm_end_grace; } 2>/dev/null
	read -r TEST_BEGAN _ </proc/uptime
}

fixture_check() { [ -z "$TEST_WINDOWS" ] || assert_windows_carried_the_data; }

fixture_log() {
	dmesg | awk -F'[][]' -v began="$TEST_BEGAN" '$2 + 0 >= began + 0' | tail -n 30
}
