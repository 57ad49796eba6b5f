# SPDX-License-Identifier: BSD-3-Clause

rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/lock/nlm/client.h \
	rpc/nfs/lock/nlm/link.c \
	rpc/nfs/lock/nlm/link.h \
	rpc/nfs/lock/nlm/manager.c \
	rpc/nfs/lock/nlm/manager.h \
	rpc/nfs/lock/nlm/nlm.c \
	rpc/nfs/lock/nlm/nlm.h \
	rpc/nfs/lock/nlm/owner.c \
	rpc/nfs/lock/nlm/owner.h \
	rpc/nfs/lock/nlm/queue.c \
	rpc/nfs/lock/nlm/queue.h \
	rpc/nfs/lock/nlm/reach.c \
	rpc/nfs/lock/nlm/reach.h \
	rpc/nfs/lock/nlm/recovery.c \
	rpc/nfs/lock/nlm/recovery.h \
	rpc/nfs/lock/nlm/roster.c \
	rpc/nfs/lock/nlm/roster.h \
	rpc/nfs/lock/nlm/serve.c \
	rpc/nfs/lock/nlm/serve.h \
	rpc/nfs/lock/nlm/wire.c \
	rpc/nfs/lock/nlm/wire.h

dist_doc_DATA += doc/nfs3-locks.md
