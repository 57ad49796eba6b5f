# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The concurrent test on a server that loses what was not committed.

# shellcheck source=tests/lib/concurrent.sh
. "${BASH_SOURCE[0]%/*}/../lib/concurrent.sh"

versions 3 4.2
needs disk

test_promises_hold_through_crashes() { check_our_promises nconnect=4 crash; }

versions test_the_checker_accepts_the_kernels_client_through_crashes 4.2
test_the_checker_accepts_the_kernels_client_through_crashes() {
	check_kernels_promises nconnect=1 crash
}
