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

#include <rdmanfs.h>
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

/* Adds a call's step, if it has one and the server has not vouched for it. */
static inline void nfs_trail_note(struct nfs_trail *trail,
				  const struct rdmanfs_change *change)
{
	if (!change->atomic && change->change_before && change->attr.mode)
		nfs_trail_add(trail, change->change_before,
			      change->attr.change);
}

#endif
