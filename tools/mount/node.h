/* SPDX-License-Identifier: BSD-3-Clause */
/* Objects on the server, with their cached attributes and rights. */
#ifndef TOOLS_MOUNT_NODE_H
#define TOOLS_MOUNT_NODE_H

#include "tools/mount/kernel-inode.h"
#include "tools/mount/mount.h"

struct grant;
struct name;
struct silly_name;

/* Counts of failed writes; see sync.h. */
struct write_errors {
	int latest;
	uint32_t count;
	uint32_t reported; /* to any caller, or to the log */
	uint32_t synced; /* to an fsync */
};

/* Whether a directory's mode tells who may search it. */
enum acl_state {
	ACL_UNKNOWN,
	ACL_ABSENT,
	ACL_PRESENT,
	ACL_UNTOLD, /* the server cannot say */
};

/* Times are now_ns(). "sent" is always when the call in question was made. */
struct node {
	struct rdmanfs_fh fh; /* first: a handle serves as a search key */
	struct mount *mount;
	uint32_t refs; /* from names, pages, open files and requests */
	uint64_t lookups; /* the kernel's references */

	struct rdmanfs_attr attr; /* the size includes our unsent writes */
	uint64_t updated_at;
	uint64_t expired_at; /* when we last learnt that attr is behind */
	uint64_t modified_at; /* when a write of ours last ended */
	uint64_t valid_until;
	uint64_t lifetime; /* grows while the object stays the same */
	uint32_t generation; /* counts changes that may not be ours; never 0 */
	struct grant *grants; /* most recently used first */

	struct name *name; /* the latest that led here, or NULL */
	struct kernel_inode kernel;
	bool indexed;
	bool stale;
	bool entries_wanted; /* listings are followed by look-ups */

	/* Closes and removals under way, also those of silly names in it. */
	uint32_t unsettled;
	uint64_t tickets;
	struct cds_list_head settle_queue;

	int opens; /* by the kernel, those under way included */

	/* Regular files */
	struct cds_list_head files;
	struct cds_list_head reads; /* in flight; see transfers.h */
	struct cds_list_head writes;
	struct write_errors errors;
	uint64_t watch_after; /* see watch.h */
	uint32_t removals; /* of its names, under way */
	uint32_t writers; /* writes in flight, and files with unsynced ones */
	struct silly_name *silly;

	/* Directories */
	void *names; /* tsearch(3), by text */
	void *pages; /* tsearch(3), by first cookie */
	uint64_t entries_changed_at;
	enum acl_state acl;
	bool refuses; /* someone, since its mode or owner last changed */

	char *link_text;
};

enum node_news {
	NODE_SEEN,
	NODE_MODIFIED, /* by the call that brought the news */
	NODE_TRUNCATED, /* likewise, and attr.size has been set */
};

/* Finds or makes the node and returns a reference, or NULL. */
struct node *node_obtain(struct mount *mount, const struct rdmanfs_fh *fh,
			 const struct rdmanfs_attr *attr, uint64_t sent);
struct node *node_get(struct node *node);
void node_put(struct mount *mount, struct node *node);
void node_forget(struct mount *mount, struct node *node, uint64_t lookups);
void nodes_destroy(struct mount *mount);

struct node *node_of(const struct mount *mount, fuse_ino_t id);
fuse_ino_t node_id(const struct mount *mount, const struct node *node);

/* Takes in what a call found, unless a later call has overtaken it. */
void node_update(struct mount *mount, struct node *node,
		 const struct rdmanfs_change *change, uint64_t sent,
		 enum node_news news);
/* After our own truncation; "seen" if it succeeded, as the kernel will hear. */
void node_truncated(struct node *node, uint64_t size, bool seen);
/* The attributes must be fetched before they are trusted again. */
void node_expire(struct node *node);
/* So must the data, or the names and the listing. */
void node_doubt_data(struct node *node);
/* Both of those. */
void node_invalidate(struct node *node);
/* The same, and what the kernel has must go before the next open. */
void node_outdate(struct node *node);
bool node_is_fresh(const struct node *node);

/* Whether a directory's mode lets everyone search it. */
bool node_is_public(const struct node *dir);
/* The kernel opens these by itself, so a LOOKUP is our only say in it. */
bool node_opens_unasked(const struct node *node);

uint64_t inode_number(const struct mount *mount,
		      const struct rdmanfs_attr *attr);
void node_stat(const struct mount *mount, const struct node *node,
	       struct stat *st);

#endif
