# SPDX-License-Identifier: BSD-3-Clause

# Options, targets, and what the programs share
check_PROGRAMS += tests/unit/options tests/unit/target tests/unit/tools-common
TESTS += tests/unit/options tests/unit/target tests/unit/tools-common
EXTRA_DIST += tests/unit/unit.h
tests_unit_options_LDADD = rpc/nfs/libnfs-core.la $(CMOCKA_LIBS)
tests_unit_target_LDADD = rpc/nfs/libnfs-core.la $(CMOCKA_LIBS)
tests_unit_tools_common_LDADD = tools/common/libcommon.la $(CMOCKA_LIBS)

# rpcbench
check_PROGRAMS += tests/unit/rpcbench-math tests/unit/rpcbench-worker
TESTS += tests/unit/rpcbench-math tests/unit/rpcbench-worker
tests_unit_rpcbench_math_SOURCES = tests/unit/rpcbench-math.c
tests_unit_rpcbench_math_LDADD = tools/rpcbench/libbench.la $(CMOCKA_LIBS)
tests_unit_rpcbench_worker_SOURCES = tests/unit/rpcbench-worker.c
tests_unit_rpcbench_worker_LDADD = tools/rpcbench/libbench.la $(CMOCKA_LIBS)
check_PROGRAMS += tests/unit/round-trip
TESTS += tests/unit/round-trip
tests_unit_round_trip_LDADD = rpc/nfs/libnfs-core.la rpc/librpc-core.la \
	$(CMOCKA_LIBS)

# The hash table
check_PROGRAMS += tests/unit/table
TESTS += tests/unit/table
tests_unit_table_LDADD = rpc/nfs/libnfs-core.la $(CMOCKA_LIBS)

# Uncommitted data
check_PROGRAMS += tests/unit/rangemap
TESTS += tests/unit/rangemap
tests_unit_rangemap_LDADD = rpc/nfs/libnfs-core.la $(CMOCKA_LIBS)
# NFSv4's record of locked ranges
check_PROGRAMS += tests/unit/lock-range
TESTS += tests/unit/lock-range
tests_unit_lock_range_LDADD = rpc/nfs/libnfs-core.la $(CMOCKA_LIBS)
# The cache of NFSv4's owners
check_PROGRAMS += tests/unit/idmap
TESTS += tests/unit/idmap
tests_unit_idmap_LDADD = rpc/nfs/libnfs-core.la $(CMOCKA_LIBS)
tests/unit/idmap.$(OBJEXT): | $(nfs_generated)

# The CPUs of the mount's workers
check_PROGRAMS += tests/unit/placement
TESTS += tests/unit/placement
tests_unit_placement_SOURCES = tests/unit/placement.c tools/mount/placement.c
tests_unit_placement_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_placement_LDADD = $(CMOCKA_LIBS)
tests_unit_placement_LDFLAGS = -Wl,--wrap=sched_getaffinity

# What one daemon leaves for the next
check_PROGRAMS += tests/unit/ledger-format
TESTS += tests/unit/ledger-format
tests_unit_ledger_format_LDADD = rpc/nfs/libnfs-core.la $(CMOCKA_LIBS)
