# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rdmanfs doctor's verdicts on a fabric that is sound, and on broken ones.

# diagnose STATUS REGEX [ARGUMENT]...
diagnose() {
	assert_status "$1" rdmanfs doctor "${@:3}"
	assert_match "$OUTPUT" "$2"
}

test_doctor_passes_a_sound_fabric() {
	assert_status 0 rdmanfs doctor --strict --json "$TEST_SERVER:$TEST_EXPORT"
	assert_eq "$(jq -r '[.ok, ([.checks[] | .check + "=" + .verdict] | unique[])] |
		join(" ")' <<<"$OUTPUT")" \
		'true bond=ok device=ok export=ok gid=ok memlock=ok memreg=note mtu=ok port=ok route=ok server=ok'
	assert_match "$OUTPUT" 'rxe_client has no usable memory windows.* [0-9.]+ [mun]s .*memreg=pool'
	assert_match "$OUTPUT" 'calls of 16 KiB and replies of [0-9.]+ KiB pass'
	assert_match "$OUTPUT" 'bond0 is active-backup, with 2 of 2 ports up.*by rxe_client port 1'
	diagnose 0 'skip +memreg' -o memreg=call "$TEST_SERVER"
}

test_doctor_names_what_is_wrong_with_the_server() {
	diagnose 1 'fail +server .*remedy: .*portlist' -o port=20050 "$TEST_SERVER"
	diagnose 1 'ok +server .*fail +export .*remedy: .*exportfs' "$TEST_SERVER:/missing"
	diagnose 1 'fail +route .*remedy: add a route.*skip +server' 198.51.100.1
}

port_is_down() { [[ $(</sys/class/net/port"$1"/bonding_slave/mii_status) == down ]]; }

test_doctor_names_what_is_wrong_with_this_machine() {
	wait_for port_is_down "$(pull_active_cable)"
	diagnose 0 'warn +bond .*1 of 2 ports up'
	diagnose 1 'warn +bond' --strict

	assert_status 1 as_user 1234 prlimit --memlock=65536 rdmanfs doctor
	assert_match "$OUTPUT" 'fail +memlock +only 64 KiB.*ulimit -l'

	assert_status 1 unshare -m sh -c 'mount -t tmpfs none /dev/infiniband && rdmanfs doctor'
	assert_match "$OUTPUT" 'fail +device .*remedy: .*/dev/infiniband'
}

set_switch_mtu() { printf "link set %s mtu $1\n" switch0 switch1 | ip -batch -; }

time_limit test_doctor_and_the_log_name_a_switch_with_a_small_mtu 180
test_doctor_and_the_log_name_a_switch_with_a_small_mtu() {
	local advice='MTU of bond0 is 9000.*ip link set bond0 mtu 1500' reader
	random_file "$TEST_SCRATCH/file" 64K
	mount_ours
	wait_for grep -q 'no usable memory windows.*memreg=pool' "$OURS_LOG"

	defer set_switch_mtu 9000
	set_switch_mtu 1500
	cp "$OURS/file" copy &
	reader=$!
	diagnose 1 "ok +server .*fail +mtu .*large calls are lost.*$advice" "$TEST_SERVER"
	wait_for 120 grep -q "$advice" "$OURS_LOG"
	set_switch_mtu 9000
	wait $reader
	assert_same copy "$TEST_SCRATCH/file"
	assert_eq "$(grep -c memreg=pool "$OURS_LOG")" 1 'the number of notes'
}
