/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A user's operation, as one compound, or rarely a few.
 *
 * An operation is a "build" function, which adds steps to suit the state that
 * we hold now, and names a "finish" function for the reply. It is built afresh
 * for each attempt, so waiting for a slot, NFS4ERR_DELAY, a lost session and a
 * refused stateid all come down to building again. Both functions run with the
 * client's lock held.
 */
#ifndef RPC_NFS_V4_CALL_H
#define RPC_NFS_V4_CALL_H

#include <limits.h>

#include "rpc/nfs/v4/acl.h"
#include "rpc/nfs/v4/lock-wait.h"
#include "rpc/nfs/v4/delegation.h"
#include "rpc/nfs/v4/rpc.h"
#include "rpc/nfs/v4/xattr-wire.h"

/* Besides an operation's status, with which it ends: */
enum {
	NFS4_SEND = INT_MIN, /* from build */
	NFS4_PARKED, /* it has been put on one of the client's lists */
	NFS4_LATER, /* from build: build again after a while */
	NFS4_AGAIN, /* from finish: build again */
};

struct nfs4_call;
typedef int (*nfs4_build_fn)(struct nfs4_call *call);
/* The status is 0 if the essential steps succeeded. */
typedef int (*nfs4_finish_fn)(struct nfs4_call *call, int status);

/* What is particular to taking or dropping a lock. */
struct nfs4_locking {
	struct nfs4_lock_owner *lock_owner;
	struct lock_range request;
	struct lock_range_reserve reserve;
	uint64_t owner; /* the lock-owner on the wire, when this was built */
	struct nfs4_lock_waiter waiter;
};

/* What is particular to writing a whole file. */
struct nfs4_whole_write {
	struct nfs4_open open; /* in no list: it is never reclaimed */
	WRITE4args write;
	WRITE4resok written;
	verifier4 verifier; /* a COMMIT's */
	stateid4 closed;
	size_t stable; /* bytes so far */
	unsigned int stalls;
	bool needs_commit;
};

/* What is particular to a file's first OPEN. */
struct nfs4_opening {
	struct nfs4_ask ask;
	void *record; /* in the ledger, until we know what came of it */
	ACCESS4resok access;
	READ4args read;
};

/* What is particular to extended attributes. */
struct nfs4_xattr_call {
	struct nfs4_value value;
	struct nfs4_supported supported;
	uint32_t listed; /* bytes, by earlier compounds */
	unsigned int rounds;
	uint64_t cookie;
};

/* What is particular to a copy. */
struct nfs4_copying {
	struct nfs4_offload offload; /* listed while "must_finish" is set */
	uint32_t epoch; /* in which that began */
	struct ledger_nfs4_copy *record; /* old-copies.h */
	uint64_t poll_due;
	unsigned int polls;
	bool cannot_poll;
	bool cannot_cancel;
	write_response4 copied;
	verifier4 verifier; /* a COMMIT's */
	unsigned int attempts;
	unsigned int retries; /* the call's, when it was last built */
	bool synchronous; /* to ask for */
	bool has_yielded; /* to a server that will not do that */
};

/* An OPEN that may have run, though we have not seen its grant. */
struct nfs4_unseen_open {
	struct nfs4_open *open; /* NULL for none */
	uint64_t owner;
	uint32_t epoch;
};

/* A struct nfs_op's state */
struct nfs4_call {
	struct nfs_op *op;
	struct nfs4_client *client;
	struct cds_list_head link;
	nfs4_build_fn build;
	void (*end)(struct nfs4_call *call); /* optional; however it ends */
	unsigned int retries;
	bool may_have_run; /* the last compound may or may not have run */
	bool must_finish; /* it is built again even if it is cancelled */
	struct nfs4_unseen_open unseen_open;
	struct nfs4_named_owners named_owners; /* in the results so far */
	unsigned int owner_polls;
	struct nfs4_rpc rpc; /* a new call is zeroed as far as its "stat" */

	/* Set by build, through the functions below */
	nfs4_finish_fn finish;
	void (*has_slot)(
		struct nfs4_call *call); /* optional; before it is sent */
	struct nfs4_open *open; /* the file's, or the one under its lock */
	stateid4 stateid;
	uint64_t open_owner;
	const uint64_t *change; /* that attribute in the reply, or NULL */
	const void *send_data;
	bool placed; /* "data" comes by direct placement */
	bool judges_stateids; /* "finish" is told of one that is refused */
	struct nfs4_data data;

	union {
		ALLOCATE4args allocate;
		CLOSE4args close;
		COPY4args copy;
		CREATE4args create;
		LISTXATTRS4args listxattrs;
		LOCK4args lock;
		LOCKT4args lockt;
		LOCKU4args locku;
		OPEN4args open;
		READ4args read;
		READDIR4args readdir;
		RENAME4args rename;
		SEEK4args seek;
		SETATTR4args setattr;
		SETXATTR4args setxattr;
		WRITE4args write;
	} args;
	union {
		ACCESS4resok access;
		COPY4resok copy;
		CREATE4resok create;
		LOCK4denied denied;
		OFFLOAD_STATUS4resok offload_status;
		OPEN4resok open;
		RENAME4resok rename;
		SEEK4resok seek;
		WRITE4resok write;
		bitmap4 attrs_set;
		change_info4 change;
		struct nfs4_acl acl;
		struct nfs4_supported supported;
		stateid4 stateid;
		verifier4 verifier;
	} result;
	uint64_t lone_change;
	union {
		struct nfs4_locking locking;
		struct nfs4_opening opening;
		struct nfs4_whole_write whole;
		struct nfs4_xattr_call xattr;
		struct nfs4_copying copying;
	};
	/* These two are a SETATTR's. */
	struct nfs4_owner new_owners[NFS4_OWNER_KINDS];
	bool sent_numbers;
	struct rpcrdma_task task;
};

/* For build. "finish" may be NULL. The compound begins with op->fh. */
void nfs4_begin(struct nfs4_call *call, enum nfs4_stat stat,
		nfs4_finish_fn finish);
/* Puts another handle before that, as the saved one. */
void nfs4_save_first(struct nfs4_call *call, const struct rdmanfs_fh *fh);
void nfs4_step(struct nfs4_call *call, enum nfs4_step_kind kind,
	       const void *args, void *result);
/* A step to happen once: the reply is cached, and later steps may fail. */
void nfs4_change(struct nfs4_call *call, enum nfs4_step_kind kind,
		 const void *args, void *result);
/* Later steps may fail without failing the operation. */
void nfs4_rest_is_optional(struct nfs4_call *call);
/* A last step, which tells the file's lock-owners its change attribute. */
void nfs4_get_change(struct nfs4_call *call);
/* Notes whose stateid is sent, in case the server refuses it. */
stateid4 nfs4_use_state(struct nfs4_call *call, struct nfs4_open *open,
			const struct nfs4_state *state);

/* For finish: notes it if the server has refused the feature, as -EOPNOTSUPP.
 */
int nfs4_note_lack(struct nfs4_call *call, enum nfs_feature feature,
		   int status);

#endif
