# SPDX-License-Identifier: BSD-3-Clause

# Simulated verbs and the scripted server, linked in place of rdma-core
check_LTLIBRARIES += tests/sim/libsim.la
tests_sim_libsim_la_SOURCES = \
	tests/sim/server/call.c tests/sim/server/call.h \
	tests/sim/server/server.c tests/sim/server/server.h \
	tests/sim/server/wire.c tests/sim/server/wire.h \
	tests/sim/verbs/async.c tests/sim/verbs/cm.c tests/sim/verbs/cq.c \
	tests/sim/verbs/context.c \
	tests/sim/verbs/device.c tests/sim/verbs/fabric.c \
	tests/sim/verbs/fault.c tests/sim/verbs/internal.h \
	tests/sim/verbs/command.c tests/sim/verbs/locked.c \
	tests/sim/verbs/gpu.c tests/sim/verbs/memory.c tests/sim/verbs/names.c \
	tests/sim/verbs/object.c tests/sim/verbs/profile.c \
	tests/sim/verbs/qp.c tests/sim/verbs/queue.c tests/sim/verbs/sim.h
tests_sim_libsim_la_LIBADD = $(TIRPC_LIBS)

# The fixture. A test links $(sim_ldadd) with $(sim_ldflags).
check_LTLIBRARIES += tests/sim/libworld.la
tests_sim_libworld_la_SOURCES = tests/sim/job.c tests/sim/job.h \
	tests/sim/job_server.c tests/sim/job_server.h \
	tests/sim/pattern.c tests/sim/pattern.h \
	tests/sim/world.c tests/sim/world.h
sim_ldadd = tests/sim/libworld.la rpc/librpc-core.la tests/sim/libsim.la \
	$(CMOCKA_LIBS)
sim_ldflags = -Wl,--wrap=memlock_limit,--wrap=getrlimit

# The longest first, for a parallel run.
sim_tests = \
	tests/sim/schedule_test \
	tests/sim/black_hole_test \
	tests/sim/call_test \
	tests/sim/chunk_test \
	tests/sim/context_test \
	tests/sim/hostile_test \
	tests/sim/internal_test \
	tests/sim/memreg_test \
	tests/sim/neighbour_test \
	tests/sim/path_test \
	tests/sim/queue_test \
	tests/sim/recovery_test \
	tests/sim/removal_test \
	tests/sim/reverse_test \
	tests/sim/rule_test \
	tests/sim/staging_test \
	tests/sim/state_test \
	tests/sim/strict_test \
	tests/sim/tcp_test \
	tests/sim/thread_test \
	tests/sim/waiting_test
check_PROGRAMS += $(sim_tests)
TESTS += $(sim_tests)
tests_sim_black_hole_test_LDADD = $(sim_ldadd)
tests_sim_black_hole_test_LDFLAGS = $(sim_ldflags)
tests_sim_call_test_LDADD = $(sim_ldadd)
tests_sim_call_test_LDFLAGS = $(sim_ldflags)
tests_sim_chunk_test_LDADD = $(sim_ldadd)
tests_sim_chunk_test_LDFLAGS = $(sim_ldflags)
tests_sim_context_test_LDADD = $(sim_ldadd)
tests_sim_context_test_LDFLAGS = $(sim_ldflags)
tests_sim_hostile_test_LDADD = $(sim_ldadd)
tests_sim_hostile_test_LDFLAGS = $(sim_ldflags)
tests_sim_internal_test_LDADD = $(sim_ldadd)
tests_sim_internal_test_LDFLAGS = $(sim_ldflags)
tests_sim_memreg_test_LDADD = $(sim_ldadd)
tests_sim_memreg_test_LDFLAGS = $(sim_ldflags)
tests_sim_neighbour_test_LDADD = $(sim_ldadd)
tests_sim_neighbour_test_LDFLAGS = $(sim_ldflags)
tests_sim_path_test_LDADD = $(sim_ldadd)
tests_sim_path_test_LDFLAGS = $(sim_ldflags)
tests_sim_queue_test_LDADD = $(sim_ldadd)
tests_sim_queue_test_LDFLAGS = $(sim_ldflags)
tests_sim_recovery_test_LDADD = $(sim_ldadd)
tests_sim_recovery_test_LDFLAGS = $(sim_ldflags)
tests_sim_removal_test_LDADD = $(sim_ldadd)
tests_sim_removal_test_LDFLAGS = $(sim_ldflags)
tests_sim_reverse_test_LDADD = $(sim_ldadd)
tests_sim_reverse_test_LDFLAGS = $(sim_ldflags)
tests_sim_rule_test_LDADD = $(sim_ldadd)
tests_sim_rule_test_LDFLAGS = $(sim_ldflags)
tests_sim_schedule_test_LDADD = $(sim_ldadd)
tests_sim_schedule_test_LDFLAGS = $(sim_ldflags)
tests_sim_staging_test_LDADD = $(sim_ldadd)
tests_sim_staging_test_LDFLAGS = $(sim_ldflags)
tests_sim_state_test_LDADD = $(sim_ldadd)
tests_sim_state_test_LDFLAGS = $(sim_ldflags)
tests_sim_strict_test_LDADD = $(sim_ldadd)
tests_sim_strict_test_LDFLAGS = $(sim_ldflags)
tests_sim_tcp_test_LDADD = $(sim_ldadd)
tests_sim_tcp_test_LDFLAGS = $(sim_ldflags)
tests_sim_thread_test_LDADD = $(sim_ldadd)
tests_sim_thread_test_LDFLAGS = $(sim_ldflags)
tests_sim_waiting_test_LDADD = $(sim_ldadd)
tests_sim_waiting_test_LDFLAGS = $(sim_ldflags)

# Attaching an NFSv3 export; link it ahead of rpc/nfs/libnfs-core.la.
check_LTLIBRARIES += tests/sim/libexport.la
tests_sim_libexport_la_SOURCES = tests/sim/server/export.c \
	tests/sim/server/export.h

# Counting the library's allocations; link these with $(own_allocations_ldflags).
own_allocations = tests/sim/allocations.c tests/sim/allocations.h \
	tests/sim/own-allocations.c
own_allocations_ldflags = \
	-Wl,--wrap=sim_post_send,--wrap=ibv_reg_mr,--wrap=ibv_reg_mr_iova2

# The library's own cost
idle_server = tests/sim/bench/idle-server.c tests/sim/bench/idle-server.h
EXTRA_PROGRAMS += tests/sim/bench/read-cost
tests_sim_bench_read_cost_SOURCES = tests/sim/bench/read_cost.c \
	$(idle_server) tests/sim/allocations.c
tests_sim_bench_read_cost_LDADD = tests/sim/libexport.la \
	rpc/nfs/libnfs-core.la rpc/librpc-core.la tests/sim/libsim.la
EXTRA_PROGRAMS += tests/sim/bench/registration-cost
tests_sim_bench_registration_cost_SOURCES = \
	tests/sim/bench/registration_cost.c $(idle_server)
tests_sim_bench_registration_cost_LDADD = $(tests_sim_bench_read_cost_LDADD)
CLEANFILES += tests/sim/bench/registration-cost
EXTRA_DIST += tests/sim/bench/run tests/sim/.clang-format
CLEANFILES += tests/sim/bench/read-cost bench-sim.*

.PHONY: bench-sim
bench-sim: tests/sim/bench/read-cost tests/sim/bench/registration-cost
	$(srcdir)/tests/sim/bench/run tests/sim/bench

# What FUSE itself allows
EXTRA_PROGRAMS += tests/sim/bench/bare-fuse
tests_sim_bench_bare_fuse_LDADD = $(FUSE_LIBS)
CLEANFILES += tests/sim/bench/bare-fuse

# The mount's own ceiling, beside that
EXTRA_PROGRAMS += tests/sim/bench/idle-mount
tests_sim_bench_idle_mount_SOURCES = tests/sim/bench/idle-mount.c \
	$(idle_server) $(tools_mount_mount_rdmanfs_SOURCES)
tests_sim_bench_idle_mount_LDADD = tests/sim/libexport.la \
	tools/common/libcommon.la rpc/fs/libfs.la rpc/nfs/libnfs-core.la \
	rpc/librpc-core.la tests/sim/libsim.la $(FUSE_LIBS) $(MOUNT_LIBS)
tests_sim_bench_idle_mount_LDFLAGS = -Wl,--wrap=main
EXTRA_DIST += tests/sim/bench/ceiling
CLEANFILES += tests/sim/bench/idle-mount

.PHONY: bench-ceiling
bench-ceiling: tests/sim/bench/idle-mount tests/sim/bench/bare-fuse \
		tools/rpcbench/rpcbench
	@$(srcdir)/tests/sim/bench/ceiling . '$(PAIRS)' '$(SAMPLE)' '$(OPTIONS)'

include tests/sim/nfs4/local.mk

# librdmanfs against the scripted server
check_LTLIBRARIES += tests/sim/nfs/libfiler.la
tests_sim_nfs_libfiler_la_SOURCES = tests/sim/nfs/filer.c tests/sim/nfs/filer.h
sim_nfs_tests = tests/sim/nfs/model_test tests/sim/nfs/reply_test \
	tests/sim/nfs/write_test tests/sim/nfs/acl_test \
	tests/sim/nfs/inode_test tests/sim/nfs/idle_test \
	tests/sim/nfs/sharing_test tests/sim/nfs/allocation_test \
	tests/sim/nfs/device_test
sim_nfs_ldadd = tests/sim/nfs/libfiler.la tests/sim/libexport.la \
	rpc/nfs/libnfs-core.la $(sim_ldadd)
check_PROGRAMS += $(sim_nfs_tests)
TESTS += $(sim_nfs_tests)
tests_sim_nfs_acl_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_acl_test_LDFLAGS = $(sim_ldflags)
tests_sim_nfs_allocation_test_SOURCES = tests/sim/nfs/allocation_test.c \
	$(own_allocations)
tests_sim_nfs_allocation_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_allocation_test_LDFLAGS = $(sim_ldflags) \
	$(own_allocations_ldflags)
tests_sim_nfs_device_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_device_test_LDFLAGS = $(sim_ldflags)
tests_sim_nfs_idle_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_idle_test_LDFLAGS = $(sim_ldflags)
tests_sim_nfs_inode_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_inode_test_LDFLAGS = $(sim_ldflags)
tests_sim_nfs_model_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_model_test_LDFLAGS = $(sim_ldflags)
tests_sim_nfs_reply_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_reply_test_LDFLAGS = $(sim_ldflags)
tests_sim_nfs_sharing_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_sharing_test_LDFLAGS = $(sim_ldflags)
tests_sim_nfs_write_test_LDADD = $(sim_nfs_ldadd)
tests_sim_nfs_write_test_LDFLAGS = $(sim_ldflags)
$(tests_sim_nfs_libfiler_la_OBJECTS) $(sim_nfs_tests:=.$(OBJEXT)): | $(nfs_generated)

include tests/sim/nlm/local.mk
