/* SPDX-License-Identifier: BSD-3-Clause */
/* One batch of directory entries, as a READDIR decoder fills it. */
#ifndef RPC_NFS_LISTING_H
#define RPC_NFS_LISTING_H

#include "rpc/nfs/core/ops.h"

struct rdmanfs_listing {
	/* The decoder sets these two. */
	uint8_t verifier[NFS_VERIFIER_BYTES];
	bool eof;

	int error; /* why an entry was refused */
	size_t seen; /* entries, with "." and ".." */
	uint64_t last_cookie;
	struct rdmanfs_entry **entries;
	size_t count;
	size_t room;
};

struct rdmanfs_listing *nfs_listing_create(void);

/* Empties it. A decoder begins with this, since it may run again. */
void nfs_listing_reset(struct rdmanfs_listing *listing);

/*
 * Copies an entry whose name has "length" bytes and needs no NUL; skips "." and
 * "..". False for a name that no file can have, or without memory.
 */
bool nfs_listing_add(struct rdmanfs_listing *listing,
		     const struct rdmanfs_entry *entry, size_t length);

#endif
