# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += tests/interop/drill.sh tests/interop/source-port.sh

EXTRA_DIST += tests/interop/mount-depth.sh tests/interop/owners.sh
EXTRA_DIST += tests/interop/rpcbench.sh tests/lib/rpcbench.sh
EXTRA_DIST += tests/interop/rpcbench-files.sh
# rdmanfs(1)
check_PROGRAMS += tests/interop/status-peer
tests_interop_status_peer_LDADD = tools/common/libcommon.la
EXTRA_DIST += tests/interop/rdmanfs.sh tests/interop/copy.sh
EXTRA_DIST += tests/lab/copy.sh tests/lib/copy.sh
EXTRA_DIST += tests/interop/fleet.sh tests/interop/remount.sh
EXTRA_DIST += tests/interop/mount-restart.sh tests/data/restart.sh tests/lib/restart.sh
EXTRA_DIST += tests/interop/mtu.sh
EXTRA_DIST += tests/interop/check-hw.sh

EXTRA_DIST += tests/interop/long/copy-memory.sh
.PHONY: check-cp-memory
check-cp-memory: all
	$(run_tests) -x -T 7200 ganesha \
		$(srcdir)/tests/interop/long/copy-memory.sh
