/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The caches of one attachment, under the mount and under the path API.
 *
 * Work is done by operations (op.h), which run in steps under the locks of the
 * inodes that they are about (locking.h). The three locks here are taken after
 * any inode's, one at a time, and never held over a call to the server.
 */
#ifndef RPC_FS_CACHE_H
#define RPC_FS_CACHE_H

#include <pthread.h>
#include <rdmanfs.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <urcu/list.h>

#include "rpc/nfs/core/table.h"

struct fs_cache;
struct fs_file;
struct fs_inode;
struct fs_name;
struct fs_stub;

#define FS_STUB_LOCKS 64
#define FS_MAX_FSIDS 256

struct fs_lifetime {
	uint64_t min_ns;
	uint64_t max_ns;
};

/* From the options of nfs(5). */
struct fs_settings {
	struct fs_lifetime files;
	struct fs_lifetime dirs;
	size_t max_bytes;
	bool cache_names;
	bool cache_missing_names;
	bool close_to_open;
	bool readdir_plus;
};

/*
 * For a user that keeps copies of its own, as the kernel does. Each is called
 * under the locks of the inodes that it is given, and may be NULL.
 */
struct fs_observer {
	size_t stub_size; /* of stub->upper */
	size_t inode_size; /* of inode->upper */
	size_t file_size; /* of file->upper */

	/*
	 * See stub.h; these two may take no lock. The first comes with each
	 * last reference, and says whether stub->upper now has all that
	 * matters. It may raise the time that will come back as
	 * inode->updated_at.
	 */
	bool (*pack)(const struct fs_inode *inode, uint64_t *latest);
	void (*unpacked)(struct fs_inode *inode);
	/* These three come as in struct nfs_inode_class. */
	void (*stub_made)(struct fs_stub *stub);
	void (*stub_freed)(struct fs_stub *stub);
	void (*write_failed)(struct fs_stub *stub);

	void (*attr_outdated)(struct fs_inode *inode);
	/* The data, or the names, are known to be false, not only in doubt. */
	void (*contents_outdated)(struct fs_inode *inode);
	void (*contents_doubted)(struct fs_inode *inode); /* a new generation */
	void (*rights_changed)(struct fs_inode *inode);
	/* Before it takes a size that the user has had no part in. */
	void (*resizing)(struct fs_inode *inode, uint64_t size);
	/* "told" if the user's truncation succeeded, and it will hear so. */
	void (*truncated)(struct fs_inode *inode, uint64_t size, bool told);
	/* The user has let go of one of its files. */
	void (*released)(struct fs_inode *inode);
	/* It has been closed, and its writes have settled. */
	void (*closed)(struct fs_file *file);
	/* A file has been closed with an error that no caller was given. */
	void (*writes_lost)(struct fs_inode *inode, int error);
	/* The new name is cached, and the old one still is. */
	void (*renamed)(struct fs_inode *dir, const char *name,
			struct fs_inode *to_dir, const char *to_name);

	/* These have only the names' lock. */
	bool (*has_data)(
		const struct fs_stub *stub); /* that would go with a name */
	void (*name_leaves_inode)(const struct fs_name *name);
	void (*names_evicted)(struct fs_cache *cache,
			      struct cds_list_head *names);
};

#define fs_notify(cache, event, ...)                                           \
	((cache)->observer->event ? (cache)->observer->event(__VA_ARGS__) :    \
				    (void)0)

struct fs_cache {
	/* Constant */
	struct rdmanfs *fs;
	struct rdmanfs_info info;
	struct fs_settings settings;
	/* In ns. Events with equal readings may have come in either order. */
	uint64_t (*clock)(void);
	const struct fs_observer *observer;
	void *upper;
	struct fs_inode *root;
	uint64_t root_fsid;
	bool server_checks_opens;

	pthread_mutex_t names_lock; /* see names.h */
	struct nfs_table name_table;
	struct cds_list_head names; /* least recently used first */
	struct cds_list_head spared; /* likewise; see evict.h */
	size_t nr_spared;

	pthread_mutex_t listings_lock; /* see listings.h */
	struct nfs_table batch_table;
	struct cds_list_head batches; /* least recently used first */

	pthread_mutex_t stub_locks[FS_STUB_LOCKS]; /* taken after any other */
	_Atomic uint64_t
		fsids[FS_MAX_FSIDS]; /* of stubs; 0 is first, or free */

	pthread_mutex_t opens_lock;
	struct cds_list_head files; /* that the user has open */
	struct cds_list_head dirs; /* likewise */

	atomic_size_t bytes; /* of names, stubs, inodes, rights and listings */
	atomic_size_t nameless_bytes; /* among those, of stubs with no name */
	_Atomic uint64_t evicted_names;
	atomic_size_t nr_ops;
	atomic_size_t nr_writes; /* that the library has not completed */
	atomic_size_t nr_silly_names;
	atomic_size_t nr_inodes;
	atomic_size_t nr_names;
	atomic_size_t nr_access_entries;
	atomic_size_t listing_bytes;
	atomic_size_t listed_room;
	atomic_size_t first_read_bytes;
	atomic_uint silly_serial;
};

/* What malloc(3) takes for an object, with a header and rounding. */
static inline size_t fs_heap_size(size_t size)
{
	return (size + sizeof(size_t) + 15) & ~(size_t)15;
}

static inline uint64_t fs_now(const struct fs_cache *cache)
{
	return cache->clock();
}

#endif
