# SPDX-License-Identifier: BSD-3-Clause

# rpc/fs, on an NFSv3 server of a tree in memory and on the model of NFSv4
check_PROGRAMS += tests/sim/fs/fs
TESTS += tests/sim/fs/fs
$(tests_sim_fs_fs_OBJECTS): | $(nfs_generated)
tests_sim_fs_fs_LDADD = tests/sim/libexport.la rpc/fs/libfs.la \
	rpc/nfs/libnfs-core.la $(sim_ldadd)
tests_sim_fs_fs_LDFLAGS = $(sim_ldflags)
tests_sim_fs_fs_SOURCES = \
	tests/sim/fs/abandon.c \
	tests/sim/fs/access.c \
	tests/sim/fs/attr.c \
	tests/sim/fs/bounds.c \
	tests/sim/fs/delegation.c \
	tests/sim/fs/errors.c \
	tests/sim/fs/fixture.c \
	tests/sim/fs/fixture.h \
	tests/sim/fs/listing.c \
	tests/sim/fs/locks.c \
	tests/sim/fs/names.c \
	tests/sim/fs/open.c \
	tests/sim/fs/request.c \
	tests/sim/fs/request.h \
	tests/sim/fs/server.c \
	tests/sim/fs/server.h \
	tests/sim/fs/silly.c \
	tests/sim/fs/stale.c \
	tests/sim/fs/threads.c \
	tests/sim/fs/tree.c \
	tests/sim/fs/tree.h \
	tests/sim/fs/user.c \
	tests/sim/fs/user.h \
	tests/sim/fs/xattrs.c \
	$(nfs4_model)

# The path API, on the same two
check_PROGRAMS += tests/sim/fs/by-path
TESTS += tests/sim/fs/by-path
$(tests_sim_fs_by_path_OBJECTS): | $(nfs_generated)
tests_sim_fs_by_path_LDADD = $(tests_sim_fs_fs_LDADD)
tests_sim_fs_by_path_LDFLAGS = $(sim_ldflags)
tests_sim_fs_by_path_SOURCES = \
	tests/sim/fs/by-path.c \
	tests/sim/fs/server.c \
	tests/sim/fs/tree.c \
	$(nfs4_model)
