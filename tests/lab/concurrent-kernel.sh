# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The concurrent test must ask for nothing that the kernel's client does not give.

# shellcheck source=tests/lib/concurrent.sh
. "${BASH_SOURCE[0]%/*}/../lib/concurrent.sh"

versions 3 4.2

test_the_checker_accepts_the_kernels_client() {
	local first
	mount_kernel
	first=$KERNEL
	# Mounts of one minor version would be one client to the server, which
	# would then recall no delegation of one for the sake of the other.
	TEST_VERS=${TEST_VERS/4.2/4.1} mount_kernel
	check_promises "$first" "$KERNEL"
}
