/* SPDX-License-Identifier: BSD-3-Clause */
/* Weak cache consistency data (RFC 1813 2.6) over several calls. */
#ifndef RPC_NFS_WRITE_SPAN_H
#define RPC_NFS_WRITE_SPAN_H

#include <rdmanfs.h>
#include <stdbool.h>

/* The attributes around some changes that may have run in any order. */
struct nfs_span {
	struct rdmanfs_change change;
	uint64_t covered; /* the sum of the steps that the changes made */
	unsigned int count;
	bool has_gap;
};

void nfs_span_add(struct nfs_span *span, const struct rdmanfs_change *change);

#endif
