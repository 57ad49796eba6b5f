# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# librdmanfs against Ganesha: volume, IPv6 and MOUNT. The export wants low ports.

export_options rw,no_root_squash,secure

versions test_buffered_writes_stay_within_their_bound 3 4.2
test_buffered_writes_stay_within_their_bound() {
	library-test buffered_writes_stay_within_their_bound
}

versions test_blocking_threads_share_the_connections 3 4.2
test_blocking_threads_share_the_connections() {
	local wait
	for wait in adaptive event; do
		TEST_OPTIONS+=,nconnect=3,wait=$wait library-test blocking_threads_share_the_connections
	done
}

versions test_ganesha_cannot_tell_of_acls 3 4.2
test_ganesha_cannot_tell_of_acls() { library-test a_server_that_hides_acls_cannot_tell; }

test_ipv6_finds_mountd() {
	TEST_TARGET="[$TEST_SERVER6]:$TEST_EXPORT/$TEST_DIR" library-test a_small_file_costs_one_write
}

test_mountport_and_mounthost_are_used() {
	TEST_OPTIONS+=,mountport=20048,mounthost=$TEST_SERVER2 library-test a_small_file_costs_one_write
	assert_status 1 rdmanfs ls -o "$TEST_OPTIONS,mountport=9,mounthost=$TEST_SERVER2" "$TEST_TARGET"
	assert_match "$OUTPUT" "mountd.*$TEST_SERVER2"
}

versions test_a_refusal_from_a_high_port_explains_insecure 3 4.2
test_a_refusal_from_a_high_port_explains_insecure() {
	assert_status 1 rdmanfs ls -o "$TEST_OPTIONS,noresvport" "$TEST_TARGET"
	assert_match "$OUTPUT" 'port above 1023.*"insecure"'
	assert_status 1 rdmanfs ls -o "$TEST_OPTIONS" "$TEST_SERVER:/no/such/export"
	assert_match "$OUTPUT" /no/such/export
	refute grep -q insecure <<<"$OUTPUT"
}
