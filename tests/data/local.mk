# SPDX-License-Identifier: BSD-3-Clause

# The mount's workloads
check_PROGRAMS += tests/data/differ/differ tests/data/file-steps
tests_data_differ_differ_SOURCES = \
	tests/data/differ/differ.h \
	tests/data/differ/draw.c \
	tests/data/differ/main.c \
	tests/data/differ/operations.c
EXTRA_DIST += tests/lib/workload.sh tests/data/close-to-open.sh \
	tests/data/workload.sh \
	tests/data/workload-users.sh tests/interop/workload.sh \
	tests/lab/workload.sh tests/lab/workload-crash.sh

EXTRA_DIST += tests/data/rpcbench.sh tests/data/rpcbench-files.sh
EXTRA_DIST += tests/data/rdmanfs.sh

# librdmanfs
check_PROGRAMS += tests/data/library/library-test
tests_data_library_library_test_SOURCES = \
	tests/data/library/acl.c \
	tests/data/library/clnt.c \
	tests/data/library/fixture.c \
	tests/data/library/fixture.h \
	tests/data/library/main.c \
	tests/data/library/names.c \
	tests/data/library/paths.c \
	tests/data/library/ranges.c \
	tests/data/library/sizes.c \
	tests/data/library/threads.c \
	tests/data/library/writes.c
library_stubs = tests/data/library/stubs.h tests/data/library/stubs_clnt.c \
	tests/data/library/stubs_xdr.c
nodist_tests_data_library_library_test_SOURCES = $(library_stubs)
tests_data_library_library_test_LDADD = rpc/nfs/librdmanfs.la \
	rpc/librpcrdma.la $(TIRPC_LIBS) $(CMOCKA_LIBS)
$(tests_data_library_library_test_OBJECTS): | $(library_stubs)
CLEANFILES += $(library_stubs)
EXTRA_DIST += tests/data/library/stubs.x tests/data/library.sh \
	tests/interop/library.sh tests/lab/library.sh tests/lab/library-crash.sh \
	tests/lab/library-attach.sh
# Its whole-file calls, which are private
check_PROGRAMS += tests/data/library/whole-file-test
tests_data_library_whole_file_test_SOURCES = tests/data/library/fixture.c \
	tests/data/library/whole-file.c
tests_data_library_whole_file_test_LDADD = rpc/nfs/libnfs-core.la \
	rpc/librpcrdma.la $(CMOCKA_LIBS)
# Its path API
include tests/data/by-path/local.mk
check_PROGRAMS += tests/data/loader
tests_data_loader_SOURCES = doc/examples/loader.c
tests_data_loader_LDADD = rpc/nfs/librdmanfs.la rpc/librpcrdma.la
check_PROGRAMS += tests/data/device-copy
tests_data_device_copy_SOURCES = doc/examples/device-copy.c
tests_data_device_copy_LDADD = rpc/nfs/librdmanfs.la rpc/librpcrdma.la
EXTRA_DIST += tests/data/by-path.sh
# Both, in a process that forks
check_PROGRAMS += tests/data/fork/fork-test
tests_data_fork_fork_test_SOURCES = \
	tests/data/fork/family.c \
	tests/data/fork/family.h \
	tests/data/fork/inherited.c \
	tests/data/fork/main.c \
	tests/data/library/fixture.c
tests_data_fork_fork_test_LDADD = rpc/nfs/librdmanfs.la rpc/librpcrdma.la \
	$(TIRPC_LIBS) $(CMOCKA_LIBS)
EXTRA_DIST += tests/data/fork.sh
# The mount's semantics
check_PROGRAMS += tests/data/posix/posix-cases tests/data/waiter
# TSan holds signals back, and this program reports whether one came.
tests_data_waiter_CFLAGS = $(AM_CFLAGS) -fno-sanitize=thread
tests_data_posix_posix_cases_SOURCES = \
	tests/data/posix/data.c \
	tests/data/posix/errors.c \
	tests/data/posix/locks.c \
	tests/data/posix/main.c \
	tests/data/posix/names.c \
	tests/data/posix/posix.h \
	tests/data/posix/rights.c \
	tests/data/posix/routes.c \
	tests/data/posix/sharing.c \
	tests/data/posix/writeback.c
tests_data_posix_posix_cases_LDADD = $(CMOCKA_LIBS)
EXTRA_DIST += tests/interop/data-path.sh tests/interop/writeback.sh
EXTRA_DIST += tests/data/mount-posix.sh tests/interop/mount-helper.sh \
	tests/interop/mount-noopen.sh \
	tests/interop/mount-options.sh tests/interop/mount-outage.sh \
	tests/interop/mount-secure.sh tests/lab/mount.sh \
	tests/data/promises.sh tests/interop/promises.sh \
	tests/interop/mount-memory.sh tests/interop/mount-names.sh \
	tests/lib/helper.sh tests/lib/waiter.sh
# NFSv4 locks, sessions and paths
check_PROGRAMS += tests/data/lock-steps tests/data/nfs4-replay
tests_data_nfs4_replay_LDADD = rpc/nfs/librdmanfs.la rpc/librpcrdma.la
EXTRA_DIST += tests/lib/locks.sh tests/lib/replay.sh tests/data/nfs4-locks.sh \
	tests/data/nfs4-mount.sh tests/interop/nfs4.sh tests/lab/nfs4.sh \
	tests/lab/back-channel.sh
EXTRA_DIST += tests/data/number.h
