/* SPDX-License-Identifier: BSD-3-Clause */
/* An owner's ranges in the ledger, and taking them over. */
#ifndef RPC_NFS_LOCK_RECORD_H
#define RPC_NFS_LOCK_RECORD_H

#include "rpc/nfs/core/heirs.h"
#include "rpc/nfs/ledger/records.h"
#include "rpc/nfs/lock/range.h"

void lock_record_range(struct ledger_range *to, const struct lock_range *from);
/* Replaces the record at *place, which is in the owner's; or fails for room. */
int lock_record_ranges(struct ledger *ledger, const void *owner,
		       ledger_ref *place, struct cds_list_head *ranges);
void lock_record_no_ranges(struct ledger *ledger, ledger_ref *place);

/* The arguments of nfs_resume_end() */
struct lock_adoption {
	struct ledger *ledger;
	const struct nfs_heirs *files;
	nfs_locked_fn locked;
	void *context;
};

/* Removes the records of ranges that no owner of this kind points to. */
void lock_drop_unused_ranges(struct ledger *ledger, uint8_t owner_kind);
/* Its file is NULL unless that has this handle, and was adopted. */
struct lock_range lock_adopt_range(const struct lock_adoption *adoption,
				   const struct rdmanfs_fh *fh,
				   const struct ledger_range *record);
/* Tells the layer above that the owner has locked through the file. */
int lock_adopt_owner(const struct lock_adoption *adoption,
		     const struct rdmanfs_file *file, uint64_t owner);
/* Both, for each recorded range. Those that have a file join "ranges". */
int lock_adopt_ranges(const struct lock_adoption *adoption, ledger_ref record,
		      const struct rdmanfs_fh *fh, uint64_t owner,
		      struct cds_list_head *ranges);

#endif
