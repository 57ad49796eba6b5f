/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Blocking compounds, for attaching and for the manager. All are called
 * with the client's lock held, and drop it while they wait.
 *
 * They return 0 once the server has answered, with its verdict in the
 * compound's status; -ERESTART if the session is lost; or the RPC's error.
 */
#ifndef RPC_NFS_V4_CONTROL_H
#define RPC_NFS_V4_CONTROL_H

#include <errno.h>

#include "rpc/nfs/v4/rpc.h"

#define NFS4_ANY_CONNECTION (-1)

struct nfs4_control {
	struct nfs4_client *client;
	/* These may be changed after nfs4_control_init(). */
	const struct rpcrdma_cred *cred;
	int connection;
	unsigned int timeout_ms;
	/* -EINPROGRESS for a DELAY or GRACE, so that other work goes on. */
	bool yields;

	struct nfs4_rpc rpc;
};

/* Begins a compound on the manager's slot, or one without a SEQUENCE. */
void nfs4_control_init(struct nfs4_control *control, struct nfs4_client *client,
		       enum nfs4_stat stat);
void nfs4_control_init_alone(struct nfs4_control *control,
			     struct nfs4_client *client, enum nfs4_stat stat);
/* The same as the first, on a slot of that table. */
void nfs4_control_init_in(struct nfs4_control *control,
			  struct nfs4_client *client, enum nfs4_stat stat,
			  struct nfs4_slots *slots);
/* The same as the first, on a file and as the user who opened it. It yields. */
void nfs4_control_init_file(struct nfs4_control *control,
			    struct nfs4_client *client, enum nfs4_stat stat,
			    const struct rdmanfs_fh *fh,
			    const struct rpcrdma_cred *cred);

/* Runs it, waiting out NFS4ERR_DELAY and NFS4ERR_GRACE. */
int nfs4_control_send(struct nfs4_control *control);
/* The same, after adding a last step. */
int nfs4_control_run(struct nfs4_control *control, enum nfs4_step_kind kind,
		     const void *args, void *result);

/* Folds the server's verdict into what nfs4_control_run() returned. */
int nfs4_control_errno(const struct nfs4_control *control, int rc);

/* Whether it was given up, as on a soft mount, for lack of a reply. */
static inline bool nfs4_unanswered(int rc)
{
	return rc == -EIO || rc == -ETIMEDOUT;
}

/* Gives the reply's status flags. */
int nfs4_renew_lease(struct nfs4_client *client, uint32_t *flags);

/*
 * Makes one slot whose call was given up usable again. -EINPROGRESS: the server
 * is still running a user's call there.
 */
int nfs4_settle_slot(struct nfs4_client *client, struct nfs4_slots *slots);

#endif
