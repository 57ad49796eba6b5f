# SPDX-License-Identifier: BSD-3-Clause

rpc_nfs_libnfs_core_la_SOURCES += \
	rpc/nfs/lock/range.c \
	rpc/nfs/lock/range.h
