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

/* Set in the number of a request that the kernel sends again; Linux 6.9 */
#define UNIQUE_RESENT (UINT64_C(1) << 63)

#define THREAD_SLOTS 1024
#define READER_SLOTS 256

struct board;
struct buffers;
struct ledger;
struct notifier;
struct sleepers;
struct spares;

/* See readers.h. */
struct reader {
	pid_t thread;
	unsigned int run; /* of files that it opened after looking them up */
	const struct fs_stub *awaited; /* looked up, and not yet opened */
	uint64_t size; /* that its small files have had */
};

/* Which requests the workers may read; see yield.h. */
enum gate {
	GATE_OPEN,
	GATE_AJAR, /* any, while the notifier may be waiting for one */
	GATE_SHUT,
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
	struct board *board;
	struct ledger *ledger;
	struct spares *spares;
	int event_fd; /* wakes the main thread */
	bool reads_check; /* the kernel drops pages by itself, at a new mtime */
	bool can_lend_absence; /* an EEXIST takes that back */
	bool may_keep_listings; /* even if told not to */
	bool can_expire_names; /* the kernel can, without dropping them */
	bool can_share_writes; /* uncached.h */
	bool initialised; /* INIT has been answered */
	bool has_inherited; /* from an earlier daemon */
	uint64_t inherited_until; /* the kernel may trust what that said */
	struct sleepers *sleepers; /* nodes.c */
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

	atomic_size_t nr_requests; /* of the kernel's, until they are freed */
	atomic_size_t nr_resent; /* among those, but for waits for locks */
	atomic_bool has_served; /* one that was not sent again */
	atomic_uint nr_readers; /* threads that are reading requests */
	_Atomic enum gate gate;
	atomic_bool writes_through; /* no write is left unstable */
	atomic_uint handle_serial;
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

/* A record keeps a pointer in 64 bits. */
static inline void *record_pointer(uint64_t bits)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)(uintptr_t)bits;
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
