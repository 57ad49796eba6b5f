/* SPDX-License-Identifier: BSD-3-Clause */
/* The directory cache: each page is the answer to one READDIR. */
#ifndef TOOLS_MOUNT_PAGES_H
#define TOOLS_MOUNT_PAGES_H

#include "tools/mount/listed.h"
#include "tools/mount/node.h"

struct page_entry {
	const char *name;
	uint64_t cookie;
	uint64_t inode;
	uint32_t mode; /* 0 if unknown */
};

struct page {
	struct rdmanfs_cursor start; /* first: serves as a search key */
	struct rdmanfs_cursor end;
	struct node *dir; /* while it is cached */
	struct cds_list_head lru;
	uint64_t cached_at;
	size_t bytes;
	size_t count;
	uint32_t refs;
	bool eof;
	struct page_entry entries[];
};

/* It keeps the page that it is in, even one that is no longer true. */
struct open_dir {
	struct cds_list_head link;
	struct node *node;
	struct page *page;
	struct listed listed;
	struct rpcrdma_cred cred; /* of the open */
};

struct open_dir *open_dir_create(struct node *node);
void open_dir_destroy(struct open_dir *dir);

/* Returns a reference, or NULL. The caller sets the two cursors. */
struct page *page_create(const struct mount *mount, const struct node *dir,
			 const struct rdmanfs_listing *listing);
void page_put(struct page *page);
/* The index of the entry that follows a cookie, up to count; or -1. */
ssize_t page_index_after(const struct page *page, uint64_t cookie);

void pages_add(struct mount *mount, struct node *dir, struct page *page);
/* Returns a reference to a page that is still true, or NULL. */
struct page *pages_find(struct mount *mount, struct node *dir,
			const struct rdmanfs_cursor *start);
void pages_destroy(struct mount *mount);

#endif
