# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The concurrent test must ask for nothing that the kernel's client does not give.

# shellcheck source=tests/lib/concurrent.sh
. "${BASH_SOURCE[0]%/*}/../lib/concurrent.sh"

versions 3 4.2

test_the_checker_accepts_the_kernels_client() { check_kernels_promises nconnect=1; }
