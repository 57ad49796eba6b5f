# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Each fault, through the library and under the mount, on every NFS version.
# All six clients go through a fault together. Nothing here asserts a time.

# shellcheck source=tests/lib/drill.sh
. "${BASH_SOURCE[0]%/*}/../lib/drill.sh"

time_limit 120

# A fault of the bond takes Soft-RoCE's GID or port away, and so every connection.
# Soft-iWARP reports neither, and its connections are TCP's, which may outlive it.
if [ "${PROVIDER-}" = siw ]; then
	RECONNECT=() RECONNECTED=".fault != \"device-remove\" or $RECONNECTED_IN_EACH_ROUND"
else
	RECONNECT=(--expect-reconnect) RECONNECTED=$RECONNECTED_IN_EACH_ROUND
fi

# survive_on_bond FAULTS FLAG...
survive_on_bond() {
	local commas=${1//[^,]/}
	"${DRILL[@]}" --json "${RECONNECT[@]}" --bond bond0 --fault "$@" "${CLIENTS[@]}" >report
	assert_survived report $((6 * (${#commas} + 1))) "$RECONNECTED"
}

test_bond_faults_lose_nothing() {
	start_clients
	survive_on_bond port-down,switch-active,flap,all-ports-down
	assert_whole_on_server library3 mount4.2
}

# Long enough for the neighbour entry of the server to fail.
test_a_long_loss_of_all_ports_loses_nothing() {
	start_clients
	survive_on_bond all-ports-down --outage 4.5
	assert_whole_on_server library3 mount4.1
}

test_device_removal_loses_nothing() {
	start_clients
	survive device-remove --device "$DEVICE" --rounds 2
	assert_whole_on_server library4.1 mount3
}

test_a_server_restart_loses_nothing() {
	start_clients
	survive command --inject 'bash -c nfsd_stop' --restore 'bash -c nfsd_start'
	assert_whole_on_server library4.2 mount4.1
}

# A connection may outlive the loss, so the proof is in the cables' counters.
survive_loss() {
	local cables='^qdisc (netem|clsact) .* dev (port|switch)[01] '
	local dropped="tc -s qdisc | grep -EA1 '$cables' | grep -q 'dropped [1-9]'"
	"${DRILL[@]}" --json --fault command --inject "bash -c '$1'" \
		--check "until $dropped; do sleep 0.1; done" \
		--restore 'bash -c heal' --outage 2 "${CLIENTS[@]}" >report
	assert_survived report 6
}

test_silent_loss_and_loss_of_replies_lose_nothing() {
	start_clients
	survive_loss 'impair to_server loss 100% && impair to_client loss 100%'
	survive_loss drop_replies
}

# The server is then in the midst of RDMA Reads and Writes.
test_faults_under_large_transfers_lose_nothing() {
	local rounds=1
	[ "$PROVIDER" != siw ] || rounds=3 # to end as many connections
	mount_ours
	"${DRILL[@]}" --json "${RECONNECT[@]}" --fault port-down,all-ports-down,device-remove \
		--rounds $rounds --bond bond0 --device "$DEVICE" --size 512k --file-size 2m \
		-o vers=3 "$TEST_TARGET/library" --vs "$OURS/mount" >report
	assert_survived report 6 "$RECONNECTED"
	# Any one fault may come when both replies are in.
	assert_json report 'map(.resends) | add > 0'
}

test_dropped_connections_lose_nothing() {
	"${DRILL[@]}" --json --fault disconnect --rounds 3 --pause 0 \
		-o vers=3,memreg=pool "$TEST_TARGET/a" \
		--vs "$TEST_TARGET/b" --vs-options vers=4.1,nconnect=2 \
		--vs "$TEST_TARGET/c" --vs-options vers=4.2 >report
	assert_survived report 3 '.rounds_noticed == 3 and .reconnects >= 3'
}
