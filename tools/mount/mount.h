/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One mounted export.
 *
 * Nothing in the daemon waits for the server. Workers read FUSE requests and
 * run the library's callbacks; a request is a chain of steps (request.h)
 * between calls. The main thread frees callers that were
 * killed and watches open files, and the notifier's threads make the calls into
 * the kernel that can block.
 */
#ifndef TOOLS_MOUNT_MOUNT_H
#define TOOLS_MOUNT_MOUNT_H

#define FUSE_USE_VERSION 312

#include <fuse_lowlevel.h>

#include "rpc/fs/cache.h"
#include "tools/mount/settings.h"

#define THREAD_SLOTS 1024
#define READER_SLOTS 256

struct buffers;
struct guard;
struct notifier;
struct spares;

/* See readers.h. */
struct reader {
	pid_t thread;
	unsigned int run; /* of files that it opened after looking them up */
	fuse_ino_t awaited; /* looked up, and not yet opened */
	uint64_t size; /* that its small files have had */
};

struct mount {
	/* Constant while the workers run. */
	const struct settings *settings;
	struct fs_cache *cache;
	struct rpcrdma_client *client;
	struct fuse_session *session;
	dev_t device;
	struct buffers *buffers;
	struct notifier *notifier;
	struct guard *guard;
	struct spares *spares;
	int event_fd; /* wakes the main thread */
	bool reads_check; /* the kernel drops pages by itself, at a new mtime */
	bool can_lend_absence; /* an EEXIST takes that back */
	bool may_keep_listings; /* even if told not to */
	bool can_expire_names; /* the kernel can, without dropping them */
	bool can_share_writes; /* uncached.h */
	bool initialised; /* INIT has been answered */
	uint64_t watched_at; /* the main thread's own */
	uint64_t mtu_advised_at; /* the event callback's own */

	/*
	 * Held for reading from before a request is read until it is known not
	 * to be a background one, or has been taken up.
	 */
	pthread_rwlock_t intake;

	pthread_mutex_t lock; /* over these four; taken after an inode's */
	struct cds_list_head waiting; /* requests that owe an answer */
	struct cds_list_head postponed; /* until the next waiters_check() */
	struct cds_list_head retries; /* see retries.h */
	struct reader readers[READER_SLOTS];

	atomic_size_t nr_write_backs; /* of mappings, as we leave */
	atomic_size_t nr_kept_files; /* see unopened.h */
	atomic_size_t nr_watches; /* under way */
	atomic_size_t nr_evictions; /* names that the kernel has yet to drop */
	_Atomic uint64_t nr_lookups; /* these two: requests, so far */
	_Atomic uint64_t nr_readdirs;
	_Atomic uint64_t lost_at; /* 0 while a connection is up */
	atomic_bool has_evicted; /* the kernel may have names that we lack */
	atomic_bool stopping; /* only mapped writes are served */
	_Atomic pid_t killed[THREAD_SLOTS]; /* a hint; see waiters.c */
};

/* Of an inode or an operation. */
#define mount_of(object) ((struct mount *)(object)->cache->upper)

/* FUSE keeps our pointers as 64-bit node ids and file handles. */
static inline void *handle_pointer(uint64_t handle)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)(uintptr_t)handle;
}

/*
 * With no lock: waits until the workers have taken up each close(2), read-ahead
 * and write that they have read from the kernel.
 */
static inline void mount_await_intake(struct mount *mount)
{
	pthread_rwlock_wrlock(&mount->intake);
	pthread_rwlock_unlock(&mount->intake);
}

#endif
