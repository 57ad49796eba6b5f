# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The concurrent test must ask for nothing that the kernel's client does not give.
# Beside ours, each of the two has the other's delegations recalled.

# shellcheck source=tests/lib/concurrent.sh
. "${BASH_SOURCE[0]%/*}/../lib/concurrent.sh"

versions 3 4.2

test_the_checker_accepts_the_kernels_client() { check_kernels_promises nconnect=1; }

# No restart: that client's delegations can then cost us our locks (doc/nfs4.md).
versions test_promises_hold_through_recalls_beside_the_kernels_client 4.2
test_promises_hold_through_recalls_beside_the_kernels_client() {
	check_promises_beside_kernel nconnect=2 failover+daemon-kill+daemon-upgrade,pause,kill
}
