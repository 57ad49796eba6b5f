/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An attachment that another process can take over, at any moment, with its
 * open files, its locks and the writes that it has accepted. All that is kept
 * in a ledger, which must outlast the attachment.
 *
 * The heir makes no call until nfs_resume_end(), and waits for none. If a step
 * from nfs_resume_begin() on fails, it can only exit, and leave the ledger to
 * the next.
 */
#ifndef RPC_NFS_ATTACH_RESUME_H
#define RPC_NFS_ATTACH_RESUME_H

#include "rpc/nfs/core/heirs.h"
#include "rpc/nfs/ledger/records.h"

/* The first process */

/* As rdmanfs_attach(), with an empty ledger that has been taken over. */
int nfs_attach_recorded(const struct rdmanfs_target *target,
			const struct rdmanfs_options *options,
			struct ledger *ledger, struct rdmanfs **fs);
int nfs_attachment_record(struct rdmanfs *fs, const char *remoteports);
/* NULL without a ledger. */
struct ledger_attachment *nfs_attachment_record_of(const struct rdmanfs *fs);
/* After a connection has come back; for one thread at a time. */
void nfs_attachment_note_server(struct rdmanfs *fs);
/* What its heir needs for nfs_file_adopt(). */
ledger_ref nfs_file_state_record(const struct rdmanfs_file *file);

/* Its heir, in this order */

/*
 * Only reads the ledger. It connects to the same server, without a look-up, and
 * fails for lack of a connection only if "patience_ms" is 0.
 */
int nfs_reconnect(const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options, struct ledger *ledger,
		  unsigned int patience_ms, struct rdmanfs **fs);
/* Once the ledger has been taken over. */
int nfs_resume_begin(struct rdmanfs *fs);
/* For each file that was open, or closing; NULL without memory. */
struct rdmanfs_file *nfs_file_adopt(struct rdmanfs *fs,
				    const struct rdmanfs_fh *fh, int access,
				    const struct rpcrdma_cred *cred,
				    ledger_ref record, ledger_ref state_record);
/*
 * Takes over the locks and the writes of those files, and gives back all else.
 * It first calls "locked" for whoever has, or may have, locked through one.
 */
int nfs_resume_end(struct rdmanfs *fs, const struct nfs_heirs *files,
		   nfs_locked_fn locked, void *context);

#endif
