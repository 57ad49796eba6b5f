# SPDX-License-Identifier: BSD-3-Clause

noinst_LTLIBRARIES += rpc/fs/libfs.la
$(rpc_fs_libfs_la_OBJECTS): | $(nfs_generated)
rpc_nfs_librdmanfs_la_LIBADD += rpc/fs/libfs.la

rpc_fs_libfs_la_SOURCES = \
	rpc/fs/access-cache.c \
	rpc/fs/access-cache.h \
	rpc/fs/adopt.c \
	rpc/fs/adopt.h \
	rpc/fs/attr-cache.c \
	rpc/fs/attr-cache.h \
	rpc/fs/attr.c \
	rpc/fs/attr.h \
	rpc/fs/cache.h \
	rpc/fs/dir.c \
	rpc/fs/dir.h \
	rpc/fs/entries.c \
	rpc/fs/entries.h \
	rpc/fs/evict.c \
	rpc/fs/evict.h \
	rpc/fs/file-lock.c \
	rpc/fs/file-lock.h \
	rpc/fs/file.c \
	rpc/fs/file.h \
	rpc/fs/first-read.c \
	rpc/fs/first-read.h \
	rpc/fs/inode.h \
	rpc/fs/io.c \
	rpc/fs/io.h \
	rpc/fs/lasting.h \
	rpc/fs/listed.c \
	rpc/fs/listed.h \
	rpc/fs/listings.c \
	rpc/fs/listings.h \
	rpc/fs/locking.c \
	rpc/fs/locking.h \
	rpc/fs/lookup.c \
	rpc/fs/lookup.h \
	rpc/fs/names.c \
	rpc/fs/names.h \
	rpc/fs/namespace.c \
	rpc/fs/namespace.h \
	rpc/fs/op.c \
	rpc/fs/op.h \
	rpc/fs/open-ahead.c \
	rpc/fs/open-ahead.h \
	rpc/fs/open.c \
	rpc/fs/open.h \
	rpc/fs/ranges.c \
	rpc/fs/ranges.h \
	rpc/fs/revalidate.c \
	rpc/fs/revalidate.h \
	rpc/fs/settle.c \
	rpc/fs/settle.h \
	rpc/fs/setup.c \
	rpc/fs/setup.h \
	rpc/fs/silly.c \
	rpc/fs/silly.h \
	rpc/fs/stub.c \
	rpc/fs/stub.h \
	rpc/fs/sync.c \
	rpc/fs/sync.h \
	rpc/fs/xattr-cache.c \
	rpc/fs/xattr-cache.h \
	rpc/fs/xattr.c \
	rpc/fs/xattr.h

include rpc/fs/path/local.mk
