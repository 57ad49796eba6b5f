# SPDX-License-Identifier: BSD-3-Clause

# NFSv4.1 against a model of a server
nfs4_model = \
	tests/sim/nfs4/message.h \
	tests/sim/nfs4/model-callback.c \
	tests/sim/nfs4/model-names.c \
	tests/sim/nfs4/model-ranges.c \
	tests/sim/nfs4/model-session.c \
	tests/sim/nfs4/model-state.c \
	tests/sim/nfs4/model-xattrs.c \
	tests/sim/nfs4/model.c \
	tests/sim/nfs4/model.h
check_PROGRAMS += tests/sim/nfs4/nfs4
TESTS += tests/sim/nfs4/nfs4
EXTRA_DIST += tests/sim/nfs4/.clang-format
tests_sim_nfs4_nfs4_SOURCES = $(own_allocations) $(nfs4_model) \
	tests/sim/nfs4/acl.c \
	tests/sim/nfs4/back-channel.c \
	tests/sim/nfs4/callback.c \
	tests/sim/nfs4/fixture.c \
	tests/sim/nfs4/fixture.h \
	tests/sim/nfs4/hostile.c \
	tests/sim/nfs4/inherit.c \
	tests/sim/nfs4/leaving.c \
	tests/sim/nfs4/lost-lock.c \
	tests/sim/nfs4/offload.c \
	tests/sim/nfs4/owners.c \
	tests/sim/nfs4/ranges.c \
	tests/sim/nfs4/reclaim.c \
	tests/sim/nfs4/refusal.c \
	tests/sim/nfs4/session.c \
	tests/sim/nfs4/state.c \
	tests/sim/nfs4/unseen-open.c \
	tests/sim/nfs4/whole-file.c \
	tests/sim/nfs4/write-back.c \
	tests/sim/nfs4/xattrs.c
tests_sim_nfs4_nfs4_LDFLAGS = $(own_allocations_ldflags)
tests_sim_nfs4_nfs4_LDADD = rpc/nfs/libnfs-core.la rpc/librpc-core.la \
	tests/sim/libsim.la $(CMOCKA_LIBS)
