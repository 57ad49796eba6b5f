/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Our record of what the kernel holds of an inode. Three facts shape its use:
 *
 * - The kernel drops a file's pages only when told to. If it learns first that
 *   the file has grown, it shows the zeros that pad its old last page.
 * - It ignores the attributes in an answer if a write or a notice has come
 *   between the request and the answer, and does not tell us.
 * - An OPEN or a lock carries no size, yet sendfile(2), mappings and appends go
 *   by the size that the kernel has.
 */
#ifndef TOOLS_MOUNT_KERNEL_INODE_H
#define TOOLS_MOUNT_KERNEL_INODE_H

#include "rpc/fs/file.h"
#include "tools/mount/mount.h"
#include "tools/mount/records.h"

#define SIZE_NEVER_IN_DOUBT UINT64_MAX

/* The latest write(2), as far as rollback.h needs it. */
struct direct_write {
	uint64_t end;
	uint64_t least_size; /* that the kernel may have had before it */
	pid_t thread;
	bool extends;
	bool failed;
};

/* Whether a directory's mode tells who may search it. */
enum acl_state {
	ACL_UNKNOWN,
	ACL_ABSENT,
	ACL_PRESENT,
	ACL_UNTOLD, /* the server cannot say */
};

/* Every cached file has one: fields for files in use go in kernel_inode. */
struct kernel_stub {
	struct node_record *_Atomic node; /* nodes.h */

	/* Its own names, under the names' lock; kernel-names.h */
	const struct fs_name *lent_as; /* NULL unless it was only this one */
	uint32_t lent_until; /* the latest of their time-outs, in seconds */

	/* From kernel_inode, as it was when last used; observer.c */
	atomic_bool has_pages;
	bool has_attr : 1;
	bool disturbed : 1;
	bool contents_in_doubt : 1;
	bool outdated : 1;
	bool superseded : 1;
	bool unseen : 1;
};

_Static_assert(sizeof(struct kernel_stub) <= 24, "every cached file has one");

/*
 * Under the inode's lock, but for what is the names' lock's. It goes with the
 * inode's last reference (rpc/fs/stub.h), so a field that matters while the
 * file is neither open nor asked about needs a line in pack(), in observer.c.
 */
struct kernel_inode {
	uint64_t attr_until; /* it may trust its attributes until then */
	uint64_t disturbed_at; /* it may ignore answers to older requests */
	uint32_t generation; /* the inode's, when its contents were true */
	bool outdated; /* they are known to be false, not only in doubt */
	struct cds_list_head queue; /* requests behind a refresh or a recall */

	/* Regular files; kernel-attr.h and kernel-pages.h */
	bool has_pages;
	bool refreshing;
	bool cut; /* truncated since that refresh began */
	bool may_be_short; /* its size, against the inode's */
	bool may_be_long;
	bool superseded; /* these four: writeback.h */
	bool unseen; /* it has yet to be given this node id */
	uint32_t last_tries; /* OPENs under way that are retries */
	uint64_t mtime;
	uint64_t safe_size; /* up to where its pages are not padding */
	uint64_t watch_after; /* watch.h */
	struct cds_list_head reads; /* in flight; transfers.h */
	struct cds_list_head writes;
	struct direct_write direct_write;
	uint32_t drops; /* under way */
	/* Since the last WRITE was answered; refill.h */
	bool dropped;
	pid_t filled_by; /* 0 unless it was one thread */
	uint64_t filled_start;
	uint64_t filled_end;

	/* Directories; kernel-names.h */
	uint32_t recalls; /* under way */
	uint64_t evictions; /* of its names; the names' lock */
	uint64_t evicted_names; /* the cache's, at the last OPENDIR; likewise */
	uint64_t evictions_told;
	enum acl_state acl;
	uint32_t acl_generation; /* the inode's, when that was found */
	bool refuses; /* someone, since its mode or owner last changed */
	bool probing; /* walks.h */
	struct cds_list_head lent; /* with a time-out; the names' lock */
	struct cds_list_head absent; /* likewise, those that lead nowhere */

	/* Its copy of a listing; kernel-listings.h */
	uint64_t listing; /* of which, as fs_dir_keep_listing() says */
	_Atomic uint64_t listing_until;
	uint32_t listers; /* open directories that use it */
	bool listing_begun;
};

#define MAX_STREAMS 4

/* READs through one open file that follow on; read-ahead.h */
struct stream {
	uint64_t start;
	uint64_t length; /* of them all */
	uint64_t next;
	uint64_t fetched;
};

struct kernel_file {
	struct handle_record *record; /* handles.h; NULL with "noopen" */
	struct stream streams[MAX_STREAMS]; /* the latest first */
	/* The least that the kernel may have had since appends were right. */
	uint64_t least_size;
	uint64_t kept_until; /* unopened.h */
	fuse_ino_t node; /* through which it was opened */
	bool lost_writes; /* since that became stale; writeback.h */
	bool uncached; /* uncached.h */
	bool fills_pages; /* even so, for a mapping; refill.h */
};

static inline struct kernel_inode *kernel_of(const struct fs_inode *inode)
{
	return (struct kernel_inode *)inode->upper;
}

static inline struct kernel_stub *kernel_stub_of(const struct fs_stub *stub)
{
	return (struct kernel_stub *)stub->upper;
}

static inline struct node_record *node_of(const struct fs_stub *stub)
{
	return kernel_stub_of(stub)->node;
}

static inline bool kernel_knows_stub(const struct fs_stub *stub)
{
	const struct node_record *node = node_of(stub);

	return node && node->lookups;
}

static inline bool kernel_knows(const struct fs_inode *inode)
{
	return kernel_knows_stub(inode->stub);
}

static inline struct kernel_file *kernel_file_of(const struct fs_file *file)
{
	return (struct kernel_file *)file->upper;
}

/* The kernel opens these by itself, so a LOOKUP is our only say in it. */
static inline bool kernel_opens_unasked(const struct fs_inode *inode)
{
	uint32_t mode = inode->attr.mode;

	return S_ISFIFO(mode) || (mount_of(inode)->settings->devices &&
				  (S_ISCHR(mode) || S_ISBLK(mode)));
}

#endif
