/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The values that a file's change attribute took while our WRITEs ran.
 *
 * NFSv4 has no weak cache consistency data, so a buffered WRITE asks for the
 * attribute before and after. If such steps lead from one value to another with
 * no gap, any other client's change came within the instant in which the server
 * ran one of ours. The kernel's client takes every change around its writes for
 * its own.
 */
#ifndef RPC_NFS_WRITE_TRAIL_H
#define RPC_NFS_WRITE_TRAIL_H

#include <stdbool.h>
#include <stdint.h>

/* Replies come in any order, which leaves gaps for a while. */
#define NFS_TRAIL_STRETCHES 16

struct nfs_trail {
	unsigned int count;
	struct nfs_stretch {
		uint64_t from;
		uint64_t to;
	} stretches[NFS_TRAIL_STRETCHES];
};

void nfs_trail_add(struct nfs_trail *trail, uint64_t from, uint64_t to);
bool nfs_trail_covers(const struct nfs_trail *trail, uint64_t from,
		      uint64_t to);

#endif
