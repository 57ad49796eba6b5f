# SPDX-License-Identifier: BSD-3-Clause

# rpcgen makes NAME.h, NAME_xdr.c and NAME_clnt.c from NAME.x. It works in the
# source's folder, so that they include the header by its bare name.
run_rpcgen = $(AM_V_GEN)$(MKDIR_P) $(@D) && \
	(cd $(<D) && $(RPCGEN) $(1) $(<F)) >$@.tmp && mv $@.tmp $@
%.h: %.x
	$(call run_rpcgen,-h)
%_xdr.c: %.x
	$(call run_rpcgen,-c)
%_clnt.c: %.x
	$(call run_rpcgen,-l)

# What rpcgen makes for the library.
nfs_generated =
BUILT_SOURCES += $(nfs_generated)
CLEANFILES += $(nfs_generated)

noinst_LTLIBRARIES += rpc/nfs/libnfs-core.la
nodist_rpc_nfs_libnfs_core_la_SOURCES = $(nfs_generated)
rpc_nfs_libnfs_core_la_LIBADD = $(TIRPC_LIBS) $(NFSIDMAP_LIBS) \
	$(URCU_CDS_LIBS) $(URCU_LIBS) $(XXHASH_LIBS)
$(rpc_nfs_libnfs_core_la_OBJECTS): | $(nfs_generated)

lib_LTLIBRARIES += rpc/nfs/librdmanfs.la
include_HEADERS += rpc/include/rdmanfs.h
rpc_nfs_librdmanfs_la_SOURCES =
rpc_nfs_librdmanfs_la_LIBADD = rpc/nfs/libnfs-core.la rpc/librpcrdma.la
# nodelete: a look-up of a name can outlive the last attachment.
rpc_nfs_librdmanfs_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/rpc/abi/librdmanfs.map
EXTRA_rpc_nfs_librdmanfs_la_DEPENDENCIES = rpc/abi/librdmanfs.map

# What all the rest builds on
rpc_nfs_libnfs_core_la_SOURCES = \
	rpc/nfs/core/clock.h \
	rpc/nfs/core/error.c \
	rpc/nfs/core/error.h \
	rpc/nfs/core/freelist.c \
	rpc/nfs/core/freelist.h \
	rpc/nfs/core/heirs.c \
	rpc/nfs/core/heirs.h \
	rpc/nfs/core/inherited.c \
	rpc/nfs/core/inherited.h \
	rpc/nfs/core/inode.c \
	rpc/nfs/core/inode.h \
	rpc/nfs/core/listing.c \
	rpc/nfs/core/listing.h \
	rpc/nfs/core/ops.c \
	rpc/nfs/core/ops.h \
	rpc/nfs/core/posix-acl.c \
	rpc/nfs/core/posix-acl.h \
	rpc/nfs/core/request.c \
	rpc/nfs/core/request.h \
	rpc/nfs/core/support.c \
	rpc/nfs/core/support.h \
	rpc/nfs/core/table.c \
	rpc/nfs/core/table.h \
	rpc/nfs/core/thread.h

# Options and targets
rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/options/dns.c \
	rpc/nfs/options/dns.h \
	rpc/nfs/options/options.c \
	rpc/nfs/options/options.h \
	rpc/nfs/options/parse.c \
	rpc/nfs/options/table.c \
	rpc/nfs/options/table.h \
	rpc/nfs/options/target.c

# Attaching
rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/attach/attach.c \
	rpc/nfs/attach/attachment.c \
	rpc/nfs/attach/attachment.h \
	rpc/nfs/attach/plan.c \
	rpc/nfs/attach/plan.h \
	rpc/nfs/attach/resolve.c \
	rpc/nfs/attach/resolve.h \
	rpc/nfs/attach/resume.c \
	rpc/nfs/attach/resume.h

# What outlasts the process
rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/ledger/ledger.c \
	rpc/nfs/ledger/ledger.h \
	rpc/nfs/ledger/records.h

# Writes and write-back
rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/write/alter.c \
	rpc/nfs/write/alter.h \
	rpc/nfs/write/budget.c \
	rpc/nfs/write/budget.h \
	rpc/nfs/write/commit.c \
	rpc/nfs/write/commit.h \
	rpc/nfs/write/direct.c \
	rpc/nfs/write/direct.h \
	rpc/nfs/write/extent.c \
	rpc/nfs/write/extent.h \
	rpc/nfs/write/journal.h \
	rpc/nfs/write/queue.c \
	rpc/nfs/write/queue.h \
	rpc/nfs/write/rangemap.c \
	rpc/nfs/write/rangemap.h \
	rpc/nfs/write/replay.c \
	rpc/nfs/write/replay.h \
	rpc/nfs/write/span.c \
	rpc/nfs/write/span.h \
	rpc/nfs/write/state.c \
	rpc/nfs/write/state.h \
	rpc/nfs/write/sweep.c \
	rpc/nfs/write/sweep.h \
	rpc/nfs/write/sync.c \
	rpc/nfs/write/sync.h \
	rpc/nfs/write/trail.c \
	rpc/nfs/write/trail.h \
	rpc/nfs/write/waiters.c \
	rpc/nfs/write/waiters.h \
	rpc/nfs/write/write.c \
	rpc/nfs/write/writeback.c \
	rpc/nfs/write/writeback.h

# The other calls
rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/calls/acl.c \
	rpc/nfs/calls/attr.c \
	rpc/nfs/calls/cached.h \
	rpc/nfs/calls/lock.c \
	rpc/nfs/calls/names.c \
	rpc/nfs/calls/open.c \
	rpc/nfs/calls/ranges.c \
	rpc/nfs/calls/read.c \
	rpc/nfs/calls/readdir.c \
	rpc/nfs/calls/whole-file.c \
	rpc/nfs/calls/whole-file.h \
	rpc/nfs/calls/xattr.c \
	rpc/nfs/calls/xattr.h

# What the locks of both versions share
include rpc/nfs/lock/local.mk

# NFSv3 and MOUNT
nfs_generated += rpc/nfs/v3/nfs3_prot.h rpc/nfs/v3/nfs3_prot_xdr.c
EXTRA_DIST += rpc/nfs/v3/nfs3_prot.x
rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/v3/acl-decode.c \
	rpc/nfs/v3/acl.c \
	rpc/nfs/v3/acl.h \
	rpc/nfs/v3/decode.c \
	rpc/nfs/v3/decode.h \
	rpc/nfs/v3/encode.c \
	rpc/nfs/v3/encode.h \
	rpc/nfs/v3/mount.c \
	rpc/nfs/v3/mount.h \
	rpc/nfs/v3/nfs3.c \
	rpc/nfs/v3/posix-acl-wire.c \
	rpc/nfs/v3/service.c \
	rpc/nfs/v3/service.h

# NFSv4.1 and 4.2
include rpc/nfs/v4/local.mk
