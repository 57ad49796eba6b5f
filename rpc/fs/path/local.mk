# SPDX-License-Identifier: BSD-3-Clause

include_HEADERS += rpc/include/rdmanfs_fs.h
rpc_fs_libfs_la_SOURCES += \
	rpc/fs/path/attr.c \
	rpc/fs/path/attr.h \
	rpc/fs/path/connect.c \
	rpc/fs/path/cursor.c \
	rpc/fs/path/cursor.h \
	rpc/fs/path/dir.c \
	rpc/fs/path/dir.h \
	rpc/fs/path/io.c \
	rpc/fs/path/io.h \
	rpc/fs/path/list.c \
	rpc/fs/path/names.c \
	rpc/fs/path/open.c \
	rpc/fs/path/open.h \
	rpc/fs/path/ranges.c \
	rpc/fs/path/request.c \
	rpc/fs/path/request.h \
	rpc/fs/path/walk.c \
	rpc/fs/path/walk.h \
	rpc/fs/path/whole.c \
	rpc/fs/path/xattr.c
