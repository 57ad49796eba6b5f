/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One mounted export.
 *
 * Nothing in the daemon waits for the server. A worker for each connection
 * reads FUSE requests and runs the library's callbacks; a request is a chain of
 * steps (request.h) between calls. The main thread frees callers that were
 * killed and watches open files, and the notifier's threads make the calls into
 * the kernel that can block.
 */
#ifndef TOOLS_MOUNT_MOUNT_H
#define TOOLS_MOUNT_MOUNT_H

#define FUSE_USE_VERSION 312

#include <fuse_lowlevel.h>
#include <pthread.h>
#include <rdmanfs.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <urcu/list.h>

#include "tools/mount/settings.h"

#define THREAD_SLOTS 1024

struct buffers;
struct guard;
struct node;
struct notifier;

struct mount {
	/* Constant while the workers run. */
	const struct settings *settings;
	struct rdmanfs *fs;
	struct rpcrdma_client *client;
	struct rdmanfs_info info;
	struct fuse_session *session;
	struct node *root;
	uint64_t root_fsid;
	dev_t device;
	struct buffers *buffers;
	struct notifier *notifier;
	struct guard *guard;
	int event_fd; /* wakes the main thread */
	bool can_expire_names; /* the kernel can, without dropping them */
	bool initialised; /* INIT has been answered */
	uint64_t watched_at; /* the main thread's own */

	/*
	 * Held for reading from before a request is read until it is known not
	 * to be a background one, or has been taken up.
	 */
	pthread_rwlock_t intake;

	/*
	 * Guards the rest, and every node, name, page, open file, buffer pool
	 * and request. File data is never copied or submitted under it.
	 */
	pthread_mutex_t lock;
	struct cds_list_head waiting; /* requests that owe an answer */
	struct cds_list_head unlocked; /* requests to go on after the unlock */
	struct cds_list_head postponed; /* until the next waiters_check() */
	struct cds_list_head retries; /* see retries.h */
	struct cds_list_head files; /* that the kernel has open */
	struct cds_list_head dirs; /* likewise */
	struct cds_list_head names; /* least recently used first */
	struct cds_list_head pages; /* likewise */
	void *nodes; /* tsearch(3), by file handle */
	size_t nr_requests;
	size_t nr_writes; /* that the library has not completed */
	size_t nr_silly_names;
	size_t nr_write_backs; /* of mappings, as we leave */
	size_t nr_watches; /* under way */
	size_t nr_evictions; /* names that the kernel has yet to let go of */
	size_t nr_nodes;
	size_t nr_names;
	size_t nr_grants;
	size_t page_bytes;
	size_t listed_room;
	uint64_t lost_at; /* 0 while a connection is up */
	uint32_t silly_serial;
	bool has_evicted; /* the kernel may have names that we have not */
	atomic_bool stopping; /* only mapped writes are served */
	pid_t killed[THREAD_SLOTS]; /* a hint, by thread id; see waiters.c */
};

/* FUSE keeps our pointers as 64-bit node ids and file handles. */
static inline void *handle_pointer(uint64_t handle)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)(uintptr_t)handle;
}

#endif
