/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A COMPOUND (RFC 8881 section 16.2) as a list of steps, and its two XDR
 * routines. This layer knows only bytes, so it can be fuzzed alone.
 */
#ifndef RPC_NFS_V4_COMPOUND_H
#define RPC_NFS_V4_COMPOUND_H

#include "rpc/nfs/v4/attr.h"

/* Only a compound that walks a path has more than the first. */
#define NFS4_MIN_STEPS 8
#define NFS4_MAX_STEPS 32

/* RFC 8881 section 16.2.3.1.2 */
#define NFS4_CURRENT_STATEID ((stateid4){ .seqid = 1 })

/* Each with the type of its arguments -> its result, where it has them. */
enum nfs4_step_kind {
	NFS4_ACCESS, /* uint32_t -> ACCESS4resok */
	NFS4_CLOSE, /* CLOSE4args -> stateid4 */
	NFS4_COMMIT, /* -> verifier4 */
	NFS4_CREATE, /* CREATE4args -> CREATE4resok */
	NFS4_CREATE_SESSION, /* CREATE_SESSION4args -> CREATE_SESSION4resok */
	NFS4_DELEGRETURN, /* stateid4 */
	NFS4_DESTROY_CLIENTID, /* uint64_t */
	NFS4_DESTROY_SESSION, /* sessionid4 */
	NFS4_EXCHANGE_ID, /* EXCHANGE_ID4args -> EXCHANGE_ID4resok */
	NFS4_FREE_STATEID, /* stateid4 */
	NFS4_GETATTR, /* -> struct rdmanfs_attr */
	NFS4_GETFH, /* -> struct rdmanfs_fh */
	NFS4_GET_LEASE, /* -> uint32_t */
	NFS4_GET_LIMITS, /* -> struct nfs_limits */
	NFS4_GET_STATFS, /* -> struct rdmanfs_statfs */
	NFS4_IF_DIRECTORY, /* fails with NFS4ERR_NOT_SAME if it is not one */
	NFS4_IF_NOT_DIRECTORY, /* fails with NFS4ERR_SAME if it is one */
	NFS4_LINK, /* the name -> change_info4 */
	NFS4_LOCK, /* LOCK4args -> stateid4 */
	NFS4_LOCKT, /* LOCKT4args -> LOCK4denied, after NFS4ERR_DENIED */
	NFS4_LOCKU, /* LOCKU4args -> stateid4 */
	NFS4_LOOKUP, /* the name */
	NFS4_LOOKUPP,
	NFS4_OPEN, /* OPEN4args -> OPEN4resok */
	NFS4_PUTFH, /* struct rdmanfs_fh */
	NFS4_PUTROOTFH,
	NFS4_READ, /* READ4args -> struct nfs4_data */
	NFS4_READDIR, /* READDIR4args -> struct rdmanfs_listing */
	NFS4_READLINK, /* -> struct nfs4_data */
	NFS4_RECLAIM_COMPLETE,
	NFS4_REMOVE, /* the name -> change_info4 */
	NFS4_RENAME, /* RENAME4args -> RENAME4resok */
	NFS4_SAVEFH,
	NFS4_SEQUENCE, /* SEQUENCE4args -> SEQUENCE4resok */
	NFS4_SETATTR, /* SETATTR4args -> bitmap4 */
	NFS4_TEST_STATEID, /* TEST_STATEID4args -> TEST_STATEID4resok */
	NFS4_WRITE, /* WRITE4args -> WRITE4resok */
	NFS4_GET_CHANGE, /* -> uint64_t */
	NFS4_GET_ACL, /* -> struct nfs4_acl; the caller adds to reply_max */
	NFS4_RESTOREFH,
	NFS4_BIND_CONN_TO_SESSION, /* BIND_CONN_TO_SESSION4 -> the same */
	NFS4_GET_BRIEF, /* -> struct rdmanfs_attr: type, change and size */
	NFS4_GET_SUPPORTED, /* -> struct nfs4_supported */
	/* The caller adds to reply_max for the next three. */
	NFS4_GET_ACL_VALUE, /* -> struct nfs4_value */
	NFS4_GETXATTR, /* the name -> struct nfs4_value */
	NFS4_LISTXATTRS, /* LISTXATTRS4args -> struct nfs4_value */
	NFS4_SET_ACL_VALUE, /* struct nfs4_value -> bitmap4 */
	NFS4_SETXATTR, /* SETXATTR4args -> change_info4 */
	NFS4_REMOVEXATTR, /* the name -> change_info4 */
	NFS4_ALLOCATE, /* ALLOCATE4args */
	NFS4_DEALLOCATE, /* ALLOCATE4args */
	NFS4_SEEK, /* SEEK4args -> SEEK4resok */
	NFS4_CLONE, /* CLONE4args */
	NFS4_COPY, /* COPY4args -> COPY4resok */
	NFS4_OFFLOAD_STATUS, /* stateid4 -> OFFLOAD_STATUS4resok */
	NFS4_OFFLOAD_CANCEL, /* stateid4 */
	NFS4_STEP_KINDS
};

struct nfs4_data {
	void *buffer; /* the caller sets these two */
	uint32_t room;
	uint32_t len;
	bool_t eof;
};

struct nfs4_step {
	enum nfs4_step_kind kind;
	const void *args;
	void *result;
};

struct nfs4_compound {
	uint32_t minor_version;
	uint32_t count;
	uint32_t reply_max; /* without READ and READLINK data, or entries */
	/* The list that NFS4_GETATTR and NFS4_READDIR add to; they need one. */
	struct nfs4_named_owners *named_owners;
	/* From the reply */
	uint32_t succeeded; /* steps */
	uint32_t status; /* of the step after those; NFS4_OK if there is none */
	struct nfs4_step steps[NFS4_MAX_STEPS];
};

void nfs4_compound_init(struct nfs4_compound *compound, uint32_t minor_version);

/* Arguments are read when the compound is encoded. */
void nfs4_add(struct nfs4_compound *compound, enum nfs4_step_kind kind,
	      const void *args, void *result);
/* A LOOKUP for each of "count" strings in a row. Returns the one after them. */
const char *nfs4_add_lookups(struct nfs4_compound *compound, const char *names,
			     unsigned int count);

/* Whether the last step of that kind was sent, and succeeded. */
bool nfs4_compound_ran(const struct nfs4_compound *compound,
		       enum nfs4_step_kind kind);

bool_t nfs4_compound_encode(XDR *xdrs, void *object);
bool_t nfs4_compound_decode(XDR *xdrs, void *object);

/* 0 or -errno, for a status that recovery has not dealt with. */
int nfs4_errno(uint32_t status);

#endif
