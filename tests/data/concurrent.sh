# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Several processes on two mounts, through faults. See concurrent/main.c.

# shellcheck source=tests/lib/concurrent.sh
. "${BASH_SOURCE[0]%/*}/../lib/concurrent.sh"

versions 3 4.2
if [ -n "$TEST_WINDOWS" ]; then # half as many runs, to keep CI short
	workload_versions test_promises_hold_on_one_connection 3
	workload_versions test_promises_hold_on_four_connections 4.2
fi

test_promises_hold_on_one_connection() {
	if [ "$TEST_FIXTURE" = ganesha ]; then
		export GANESHA_COOKIE_VERIFIER=true
		defer ganesha_stop
		ganesha_stop
		ganesha_start graceless
	fi
	check_our_promises nconnect=1,workers=6
}

test_promises_hold_on_four_connections() { check_our_promises nconnect=4; }
