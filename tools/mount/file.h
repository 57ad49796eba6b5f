/* SPDX-License-Identifier: BSD-3-Clause */
/* Open files: their lifetime and their lock owners. */
#ifndef TOOLS_MOUNT_FILE_H
#define TOOLS_MOUNT_FILE_H

#include "tools/mount/request.h"

#define SIZE_NEVER_IN_DOUBT UINT64_MAX

struct lock_owner;

enum {
	FILE_READS = 1 << 0,
	FILE_WRITES = 1 << 1,
};

struct open_file {
	struct rdmanfs_file *handle;
	struct node *node;
	struct request *closer; /* made at open, so that closing cannot fail */
	struct cds_list_head in_node;
	struct cds_list_head in_mount; /* while the kernel has it */
	struct rpcrdma_cred cred; /* of the open */
	struct lock_owner *lock_owners; /* who has locked through it */
	uint32_t refs; /* the kernel's and requests'; 0 while it closes */
	int flags;
	bool closing;
	/* The least that the kernel may have had since appends were right. */
	uint64_t least_size;

	/* See sync.h */
	struct cds_list_head sync_queue; /* behind the sync under way */
	uint32_t errors_by_write; /* the node's count, as each last saw it */
	uint32_t errors_by_close;
	uint32_t errors_by_fsync;
	bool dirty;
	bool in_sync;
	uint64_t dirtied_at;
	uint64_t written_at;
	uint64_t synced_at; /* when the last sync that has ended began */
};

/* For an open that is under way; an attached file counts by itself. */
void node_count_open(struct mount *mount, struct node *node, int change);

/* Before the library's open; file_attach() or file_discard() follows. */
struct open_file *file_create(struct request *rq, int flags);
void file_discard(struct open_file *file);
/* Gives it a reference, which is the kernel's once it has been handed over. */
void file_attach(struct open_file *file, struct node *node);
void file_hand_over(struct open_file *file);
/* Drops that reference. The last one closes the file on the server. */
void file_release(struct open_file *file);
void file_get(struct open_file *file);
void file_put(struct open_file *file);

/* Whether it is open for all of these FILE_* uses. */
bool file_allows(const struct open_file *file, unsigned int uses);
/* Any such file that the kernel has open, or NULL. */
struct open_file *node_file_for(struct node *node, unsigned int uses);

int file_add_lock_owner(struct open_file *file, uint64_t owner);
/* In any of the node's files. */
bool node_has_lock_owner(struct node *node, uint64_t owner);
void node_remove_lock_owner(struct node *node, uint64_t owner);

#endif
