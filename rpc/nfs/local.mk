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
rpc_nfs_libnfs_core_la_LIBADD = $(TIRPC_LIBS) $(NFSIDMAP_LIBS)
$(rpc_nfs_libnfs_core_la_OBJECTS): | $(nfs_generated)

lib_LTLIBRARIES += rpc/nfs/librdmanfs.la
include_HEADERS += rpc/include/rdmanfs.h
rpc_nfs_librdmanfs_la_SOURCES =
rpc_nfs_librdmanfs_la_LIBADD = rpc/nfs/libnfs-core.la rpc/librpcrdma.la
# nodelete: a look-up of a name can outlive the last attachment.
rpc_nfs_librdmanfs_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/rpc/abi/librdmanfs.map
EXTRA_rpc_nfs_librdmanfs_la_DEPENDENCIES = rpc/abi/librdmanfs.map

rpc_nfs_libnfs_core_la_SOURCES = \
	rpc/nfs/acl.c \
	rpc/nfs/acl.h \
	rpc/nfs/attach.c \
	rpc/nfs/attachment.c \
	rpc/nfs/attachment.h \
	rpc/nfs/attr.c \
	rpc/nfs/budget.c \
	rpc/nfs/budget.h \
	rpc/nfs/commit.c \
	rpc/nfs/inode.c \
	rpc/nfs/inode.h \
	rpc/nfs/listing.c \
	rpc/nfs/listing.h \
	rpc/nfs/lock.c \
	rpc/nfs/names.c \
	rpc/nfs/open.c \
	rpc/nfs/ops.c \
	rpc/nfs/ops.h \
	rpc/nfs/rangemap.c \
	rpc/nfs/rangemap.h \
	rpc/nfs/read.c \
	rpc/nfs/readdir.c \
	rpc/nfs/request.c \
	rpc/nfs/request.h \
	rpc/nfs/resolve.c \
	rpc/nfs/resolve.h \
	rpc/nfs/sync.c \
	rpc/nfs/thread.h \
	rpc/nfs/write.c \
	rpc/nfs/writeback.c \
	rpc/nfs/writeback.h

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
	rpc/nfs/v3/service.c \
	rpc/nfs/v3/service.h

# NFSv4.1 and 4.2
include rpc/nfs/v4/local.mk

# Options, targets and errors
rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/error.c \
	rpc/nfs/error.h \
	rpc/nfs/options-parse.c \
	rpc/nfs/options-table.c \
	rpc/nfs/options-table.h \
	rpc/nfs/options.c \
	rpc/nfs/options.h \
	rpc/nfs/target.c
