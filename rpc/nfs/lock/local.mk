# SPDX-License-Identifier: BSD-3-Clause

rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/calls/lock.h \
	rpc/nfs/lock/range.c \
	rpc/nfs/lock/range.h \
	rpc/nfs/lock/record.c \
	rpc/nfs/lock/record.h

include rpc/nfs/lock/nlm/local.mk
