# SPDX-License-Identifier: BSD-3-Clause

nfs_generated += rpc/nfs/v4/nfs4_prot.h rpc/nfs/v4/nfs4_prot_xdr.c
EXTRA_DIST += rpc/nfs/v4/nfs4_prot.x

rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/v4/acl-decode.c \
	rpc/nfs/v4/acl.c \
	rpc/nfs/v4/acl.h \
	rpc/nfs/v4/attr-encode.c \
	rpc/nfs/v4/attr.c \
	rpc/nfs/v4/attr.h \
	rpc/nfs/v4/back-channel.c \
	rpc/nfs/v4/back-channel.h \
	rpc/nfs/v4/build.h \
	rpc/nfs/v4/call.c \
	rpc/nfs/v4/call.h \
	rpc/nfs/v4/callback.c \
	rpc/nfs/v4/callback.h \
	rpc/nfs/v4/cleanup.c \
	rpc/nfs/v4/cleanup.h \
	rpc/nfs/v4/client.c \
	rpc/nfs/v4/client.h \
	rpc/nfs/v4/compound.c \
	rpc/nfs/v4/compound.h \
	rpc/nfs/v4/control.c \
	rpc/nfs/v4/control.h \
	rpc/nfs/v4/delegation-return.c \
	rpc/nfs/v4/delegation-return.h \
	rpc/nfs/v4/delegation.c \
	rpc/nfs/v4/delegation.h \
	rpc/nfs/v4/dispatch.c \
	rpc/nfs/v4/dispatch.h \
	rpc/nfs/v4/file.c \
	rpc/nfs/v4/idmap.c \
	rpc/nfs/v4/idmap.h \
	rpc/nfs/v4/inherit.c \
	rpc/nfs/v4/inherit.h \
	rpc/nfs/v4/lock-wait.c \
	rpc/nfs/v4/lock-wait.h \
	rpc/nfs/v4/lock.c \
	rpc/nfs/v4/make-way.c \
	rpc/nfs/v4/make-way.h \
	rpc/nfs/v4/manager.c \
	rpc/nfs/v4/manager.h \
	rpc/nfs/v4/names.c \
	rpc/nfs/v4/open.c \
	rpc/nfs/v4/owners.c \
	rpc/nfs/v4/owners.h \
	rpc/nfs/v4/path-check.c \
	rpc/nfs/v4/path-check.h \
	rpc/nfs/v4/reclaim.c \
	rpc/nfs/v4/reclaim.h \
	rpc/nfs/v4/record.c \
	rpc/nfs/v4/record.h \
	rpc/nfs/v4/recovery.c \
	rpc/nfs/v4/recovery.h \
	rpc/nfs/v4/rpc.c \
	rpc/nfs/v4/rpc.h \
	rpc/nfs/v4/session.c \
	rpc/nfs/v4/session.h \
	rpc/nfs/v4/slot.c \
	rpc/nfs/v4/slot.h \
	rpc/nfs/v4/state.c \
	rpc/nfs/v4/state.h \
	rpc/nfs/v4/trunking.c \
	rpc/nfs/v4/trunking.h \
	rpc/nfs/v4/unfinished.c \
	rpc/nfs/v4/unfinished.h \
	rpc/nfs/v4/unseen-open.c \
	rpc/nfs/v4/unseen-open.h \
	rpc/nfs/v4/version.c \
	rpc/nfs/v4/whole-file.c \
	rpc/nfs/v4/wire.c \
	rpc/nfs/v4/wire.h
