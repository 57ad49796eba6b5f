# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A network that loses large packets, in one direction or in both.

ADVICE='MTU of lo is 65536.*ip link set lo mtu 1500'

# lose_large U32_MATCH...: a bucket drops each packet that is larger than it.
lose_large() {
	defer mend
	tc -batch - <<-END
		qdisc add dev lo root handle 1: htb
		class add dev lo parent 1: classid 1:1 htb rate 1gbit quantum 1500
		qdisc add dev lo parent 1:1 tbf rate 1gbit burst 1600 limit 1000000
		filter add dev lo parent 1: protocol ip u32 match $* flowid 1:1
	END
}

mend() { tc qdisc del dev lo root 2>/dev/null; }

# diagnose STATUS REGEX
diagnose() {
	assert_status "$1" rdmanfs doctor -o "$TEST_OPTIONS" "$TEST_SERVER"
	assert_match "$OUTPUT" "$2"
}

test_doctor_finds_large_calls_lost() {
	lose_large ip dport 2049 0xffff
	diagnose 1 "fail +mtu .*large calls are lost.*$ADVICE"
}

test_doctor_finds_large_replies_lost() {
	lose_large ip sport 2049 0xffff
	diagnose 1 "fail +mtu .*large replies are lost.*$ADVICE"
}

test_doctor_pings_a_server_that_has_no_large_reply() {
	local range=/proc/sys/net/ipv4/ping_group_range
	defer ganesha_stop
	ganesha_stop
	GANESHA_MINOR_VERSIONS='1, 2' ganesha_start
	diagnose 0 'ok +mtu .*pings'
	TEST_SERVER=nfs://[$TEST_SERVER6]$TEST_EXPORT diagnose 0 'ok +mtu .*pings'
	assert_status 0 as_user 1234 rdmanfs doctor --strict -o "$TEST_OPTIONS" "$TEST_SERVER"
	assert_match "$OUTPUT" 'note +mtu .*not tested'

	defer sh -c "echo $(<$range) >$range"
	echo 1234 1234 >$range
	lose_large ip protocol 1 0xff match ip icmp_type 0 0xff
	assert_status 0 as_user 1234 rdmanfs doctor --strict -o "$TEST_OPTIONS" "$TEST_SERVER"
	assert_match "$OUTPUT" "note +mtu .*large pings are lost.*$ADVICE"
}

test_the_log_names_the_mtu_once() {
	local reader
	random_file "$TEST_SCRATCH/file" 256K
	mount_ours timeo=15
	lose_large ip sport 2049 0xffff
	cp "$OURS/file" copy &
	reader=$!
	wait_for awk '/is lost.*only small calls/ { n++ } END { exit n < 2 }' "$OURS_LOG"
	mend
	wait $reader
	assert_same copy "$TEST_SCRATCH/file"
	assert_eq "$(grep -c "$ADVICE" "$OURS_LOG")" 1 'the number of hints'
}
