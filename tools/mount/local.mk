# SPDX-License-Identifier: BSD-3-Clause

sbin_PROGRAMS += tools/mount/mount.rdmanfs
tools_mount_mount_rdmanfs_SOURCES = \
	tools/mount/buffers.c \
	tools/mount/buffers.h \
	tools/mount/busy.c \
	tools/mount/busy.h \
	tools/mount/caller.c \
	tools/mount/caller.h \
	tools/mount/changes.c \
	tools/mount/changes.h \
	tools/mount/check.c \
	tools/mount/check.h \
	tools/mount/daemon.c \
	tools/mount/daemon.h \
	tools/mount/dirents.c \
	tools/mount/dirents.h \
	tools/mount/guard.c \
	tools/mount/guard.h \
	tools/mount/intake.c \
	tools/mount/intake.h \
	tools/mount/kernel-attr.c \
	tools/mount/kernel-attr.h \
	tools/mount/kernel-inode.h \
	tools/mount/kernel-listings.c \
	tools/mount/kernel-listings.h \
	tools/mount/kernel-mount.h \
	tools/mount/kernel-names.c \
	tools/mount/kernel-names.h \
	tools/mount/kernel-pages.c \
	tools/mount/kernel-pages.h \
	tools/mount/kernel-refs.c \
	tools/mount/kernel-refs.h \
	tools/mount/leave.c \
	tools/mount/leave.h \
	tools/mount/log.c \
	tools/mount/log.h \
	tools/mount/main.c \
	tools/mount/mount.h \
	tools/mount/notifier.c \
	tools/mount/notifier.h \
	tools/mount/observer.c \
	tools/mount/observer.h \
	tools/mount/op-attr.c \
	tools/mount/op-dir.c \
	tools/mount/op-lock.c \
	tools/mount/op-lookup.c \
	tools/mount/op-name.c \
	tools/mount/op-open.c \
	tools/mount/op-read.c \
	tools/mount/op-write.c \
	tools/mount/ops.h \
	tools/mount/placement.c \
	tools/mount/placement.h \
	tools/mount/read-ahead.c \
	tools/mount/read-ahead.h \
	tools/mount/readers.c \
	tools/mount/readers.h \
	tools/mount/refill.c \
	tools/mount/refill.h \
	tools/mount/remount.c \
	tools/mount/remount.h \
	tools/mount/reply.c \
	tools/mount/reply.h \
	tools/mount/request.c \
	tools/mount/request.h \
	tools/mount/retries.c \
	tools/mount/retries.h \
	tools/mount/rollback.c \
	tools/mount/rollback.h \
	tools/mount/session.c \
	tools/mount/session.h \
	tools/mount/settings.c \
	tools/mount/settings.h \
	tools/mount/spares.c \
	tools/mount/spares.h \
	tools/mount/transfers.c \
	tools/mount/transfers.h \
	tools/mount/uncached.c \
	tools/mount/uncached.h \
	tools/mount/unopened.c \
	tools/mount/unopened.h \
	tools/mount/waiters.c \
	tools/mount/waiters.h \
	tools/mount/walks.c \
	tools/mount/walks.h \
	tools/mount/watch.c \
	tools/mount/watch.h \
	tools/mount/workers.c \
	tools/mount/workers.h \
	tools/mount/writeback.c \
	tools/mount/writeback.h
$(tools_mount_mount_rdmanfs_OBJECTS): | $(nfs_generated)
# The private interface of rpc/fs is not in the shared library.
tools_mount_mount_rdmanfs_LDADD = tools/common/libcommon.la \
	rpc/fs/libfs.la rpc/nfs/libnfs-core.la rpc/librpcrdma.la \
	$(FUSE_LIBS) $(MOUNT_LIBS)
