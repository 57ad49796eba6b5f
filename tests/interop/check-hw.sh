# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The report of "make check-hw", over TCP.

time_limit 120

# check_hw STATUS EXPORT: the programs under test stand for a build.
check_hw() {
	mkdir build
	cp -a "$WORK"/stage/bin/{rdmanfs,mount.rdmanfs,rpcbench} "$WORK/stage/lib" build/
	touch build/config.status
	assert_status "$1" "$TEST_SRCDIR/tests/check-hw" build report "$TEST_SERVER:$2" \
		-o proto=tcp -v "$TEST_VERS" -n '^test_rpcbench_writes_of_each_kind'
	assert_match "$(<report)" "kernel: Linux.*== Adapters ==.*ok +server"
	[[ $OUTPUT == *"$(<report)"* ]] || fail "the screen lacks the report: $OUTPUT"
}

# Whether the kernel's client is there to compare with depends on the machine.
MEASURED='== Registrations.*4 KiB direct read +2[0-9][0-9] +0.00 .*create 3 KiB.*== Speed'

test_check_hw_reports_and_leaves_nothing_behind() {
	BACKING=$TEST_SCRATCH check_hw 0 "$TEST_EXPORT/$TEST_DIR"
	assert_match "$(<report)" "== Tests ==.1 passed, 0 failed.*$MEASURED"
	assert_eq "$(ls -A "$TEST_SCRATCH")" ''
}

test_check_hw_reports_when_a_test_fails() {
	BACKING=$TEST_TMP check_hw 1 "$TEST_EXPORT/$TEST_DIR"
	assert_match "$(<report)" "0 passed, 1 failed.FAIL .*writes_of_each_kind.*$MEASURED"
}

test_check_hw_reports_when_doctor_fails() {
	check_hw 1 /missing
	assert_match "$(<report)" 'fail +export.*Not run'
}
