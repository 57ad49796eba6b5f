# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# librdmanfs on what only RDMA has: chunks, registration and locked memory.

needs ipv6
export_options rw,no_root_squash,insecure

test_each_registration_mode_is_exact() {
	local mode
	for mode in call pool; do
		LIBRARY_STRIDE=97 TEST_OPTIONS+=,memreg=$mode library-test \
			every_size_is_written_exactly every_size_is_read_exactly \
			large_transfers_are_exact
	done
}

test_memory_windows_carry_every_chunk() {
	TEST_OPTIONS+=,memreg=window,$NO_RETRANSMITS
	library-test only_what_needs_a_chunk_offers_one \
		a_listing_comes_by_reply_chunk rpcgen_stubs_run_unchanged
}

versions test_ipv6 3 4.2
test_ipv6() {
	TEST_TARGET="[$TEST_SERVER6]:$TEST_EXPORT/$TEST_DIR" \
		library-test only_what_needs_a_chunk_offers_one
}

versions test_acls_are_told_from_modes 3 4.2
test_acls_are_told_from_modes() {
	library-test acls_beyond_the_mode_are_found a_long_acl_keeps_the_connection
	TEST_OPTIONS+=,inline=1024 library-test a_long_acl_keeps_the_connection
	TEST_OPTIONS=proto=tcp,vers=$TEST_VERS library-test a_long_acl_keeps_the_connection
}

test_buffered_writes_fit_in_8_mib_of_locked_memory() {
	ulimit -l 8192
	as_user 1000 library-test buffered_writes_stay_within_their_bound
}

# chunks GREP_ARGUMENT...: how many packets of the capture match.
chunks() { grep -c "$@" packets || true; }

captured_the_end() { grep -qa the-last-name capture.pcap; }

time_limit test_tshark_dissects_every_chunk_type 120
test_tshark_dissects_every_chunk_type() {
	local capture
	TEST_OPTIONS+=,$NO_RETRANSMITS # which would repeat pieces of a chunk
	tcpdump -Z root -i bond0 -U --immediate-mode -s 4400 -B 65536 -w capture.pcap \
		udp port 4791 2>tcpdump.log &
	capture=$!
	wait_for grep -q listening tcpdump.log
	# No NFSv3 listing: nfsd sends its last 8 bytes in an RDMA Write of their
	# own, which tshark 4.0 at times leaves out when it reassembles the chunk.
	library-test only_what_needs_a_chunk_offers_one rpcgen_stubs_run_unchanged
	TEST_OPTIONS+=,vers=4.1 library-test only_what_needs_a_chunk_offers_one \
		a_listing_comes_by_reply_chunk
	refute rdmanfs cat -o "$TEST_OPTIONS" "$TEST_TARGET/the-last-name"
	wait_for captured_the_end
	kill -INT $capture
	wait $capture

	tshark -2 -n -r capture.pcap -Y 'rpcordma || _ws.malformed' -T fields -E separator=' ' \
		-e rpcordma.msg_type -e rpcordma.reads_count -e rpcordma.writes_count \
		-e rpcordma.reply_count -e _ws.malformed >packets
	sort packets | uniq -c
	assert_eq "$(chunks -i malformed)" 0 "the number of malformed packets"
	assert_ge "$(chunks '^0 0 0 0')" 10 "inline messages"
	assert_ge "$(chunks '^0 1 0 0')" 2 "calls with a Read chunk"
	assert_ge "$(chunks '^0 0 1 0')" 4 "messages with a Write chunk"
	assert_ge "$(chunks '^1 0 0 1')" 2 "replies in a Reply chunk"
	assert_ge "$(chunks '^1 [1-9]')" 2 "long calls"
}
