/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The messages of NLM 4 (RFC 1813 appendix II) and NSM that we use. This needs
 * no client, so that it can be fuzzed alone.
 */
#ifndef RPC_NFS_LOCK_NLM_WIRE_H
#define RPC_NFS_LOCK_NLM_WIRE_H

#include <rdmanfs.h>
#include <stdbool.h>

#define NLM_PROGRAM 100021
#define NLM_VERSION 4
#define NSM_PROGRAM 100024
#define NSM_VERSION 1
#define NSM_STAT 1

#define NLM_ADDRESS_SIZE 64
/* A cookie and a holder's name of MAX_NETOBJ_SZ each, and the fixed fields */
#define NLM_REPLY_BYTES (2 * MAX_NETOBJ_SZ + 36)

enum nlm_procedure {
	NLM_TEST = 1,
	NLM_LOCK = 2,
	NLM_UNLOCK = 4,
	NLM_UNMONITORED_LOCK = 22,
};

enum nlm_status {
	NLM_GRANTED,
	NLM_DENIED,
	NLM_DENIED_NOLOCKS,
	NLM_BLOCKED,
	NLM_DENIED_GRACE_PERIOD,
	NLM_DEADLOCK,
	NLM_ROFS,
	NLM_STALE_FH,
	NLM_FBIG,
	NLM_FAILED,
};

/* A server tells owners apart by any of these, and by their svid. */
struct nlm_identity {
	uint64_t token; /* random */
	char server[NLM_ADDRESS_SIZE];
	char source[NLM_ADDRESS_SIZE];
};

struct nlm_message {
	enum nlm_procedure procedure;
	const struct nlm_identity *identity;
	struct rpcrdma_cred cred;
	struct rdmanfs_fh fh;
	uint32_t svid;
	uint64_t first;
	uint64_t last; /* UINT64_MAX: to the end */
	bool exclusive;
	bool reclaim;

	/* The reply */
	uint32_t status;
	struct rdmanfs_lock holder; /* if a TEST was denied */
};

/* Both take a struct nlm_message. */
bool_t nlm_encode(XDR *xdrs, void *object);
bool_t nlm_decode(XDR *xdrs, void *object);

/* SM_STAT. The result is a uint32_t: the server's state number, or 0. */
bool_t nsm_encode_stat(XDR *xdrs, void *unused);
bool_t nsm_decode_stat(XDR *xdrs, void *state);

#endif
