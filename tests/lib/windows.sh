# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2034 # the fixture and tests read the variables
# Memory windows on Soft-RoCE, for "tests/run -w".

# A retransmission runs a window's bind again, which ends the connection. Where
# nothing is lost, only a stalled CPU would cause one.
NO_RETRANSMITS=ack_timeout=22 # 17 s

# Counts the server's RDMA Reads and Writes by their key. Soft-RoCE numbers its
# windows from 2^19, and a key is that number and one more byte.
count_transfers() {
	local opcode key
	for key in 1:0x08 2:0x00; do
		for opcode in 0x06 0x0a 0x0c; do # Write First, Write Only, Read Request
			echo "filter add dev switch egress pref ${key%:*} protocol ip u32" \
				"match ip dport 4791 0xffff match u8 $opcode 0xff at 28" \
				"match u8 ${key#*:} 0x08 at 48 action pass index ${key%:*}"
		done
	done | tc -batch -
}

# Sets BY_WINDOW and BY_REGION.
note_transfers() {
	local counts
	counts=$(tc -s actions list action gact)
	[[ $counts =~ index\ 1\ [^S]*Sent\ [0-9]+\ bytes\ ([0-9]+) ]] && BY_WINDOW=${BASH_REMATCH[1]}
	[[ $counts =~ index\ 2\ [^S]*Sent\ [0-9]+\ bytes\ ([0-9]+) ]] && BY_REGION=${BASH_REMATCH[1]}
}

assert_windows_carried_the_data() {
	local windows=$BY_WINDOW regions=$BY_REGION
	assert note_transfers
	windows=$((BY_WINDOW - windows)) regions=$((BY_REGION - regions))
	((windows == 0)) || : >"$WORK/windows-were-used"
	if [ -n "${USES_DEVICE_MEMORY-}" ]; then # to which no window can be bound
		assert_ge $windows 1 "the number of transfers through a window"
	else
		assert_eq $regions 0 "the number of transfers that went round the windows"
	fi
}
