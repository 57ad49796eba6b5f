/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The library's records in a ledger. They are a released format: see
 * doc/ledger.md before changing any. A "file" is the place of the record that
 * the layer above keeps for an open file.
 */
#ifndef RPC_NFS_LEDGER_RECORDS_H
#define RPC_NFS_LEDGER_RECORDS_H

#include <rdmanfs.h>

#include "rpc/nfs/ledger/ledger.h"

enum {
	LEDGER_ATTACHMENT = 1,
	LEDGER_EXTENT = 2,
	LEDGER_MOUNTD = 3,
	LEDGER_NFS4_CLIENT = 4,
	LEDGER_NFS4_OPEN = 5,
	LEDGER_NFS4_DELEGATION = 6,
	LEDGER_NFS4_UNWANTED_LOCKS = 7,
	LEDGER_NFS4_OPENING = 8,
	LEDGER_NFS4_LOCK_OWNER = 9,
	LEDGER_RANGES = 10,
	LEDGER_SILLY_NAME = 11,
	/* Format 2: see ledger_raise_format() */
	LEDGER_NLM_CLIENT = 12,
	LEDGER_NLM_OWNER = 13,
	LEDGER_NFS4_COPY = 14,
	LEDGER_FIRST_UPPER_KIND = 32,
};

/* The root record */
struct ledger_attachment {
	uint8_t kind;
	uint8_t version;
	uint8_t minor_version;
	uint8_t current_address;
	uint32_t rsize;
	uint32_t wsize;
	uint32_t readdir_size;
	uint32_t name_max;
	uint32_t link_max;
	uint64_t max_file_size;
	uint64_t root_fsid;
	struct rdmanfs_fh root;
	char addresses[2][64]; /* the server's, as last reached */
	uint32_t reserved;
	char remoteports[];
};

/* Bytes that have been accepted, and are not known to be stable */
struct ledger_extent {
	uint8_t kind;
	uint8_t reserved[3];
	ledger_ref file;
	ledger_ref data;
	uint32_t reserved2;
	uint64_t order; /* where two of a file overlap, the higher counts */
	uint64_t origin; /* the offset that "data" stands for */
	uint64_t start;
	uint64_t end;
};

/* Whom to tell that an NFSv3 export is no longer mounted */
struct ledger_mountd {
	uint8_t kind;
	uint8_t reserved;
	uint16_t port;
	char address[68];
	char path[];
};

struct ledger_bytes {
	uint32_t len;
	char data[1024];
};

#define LEDGER_NFS4_SLOTS 1024

struct ledger_nfs4_client {
	uint8_t kind;
	uint8_t reclaim_due;
	uint8_t reserved[2];
	uint32_t epoch;
	uint32_t create_sequence;
	uint32_t lease_seconds;
	uint64_t verifier;
	uint64_t clientid;
	uint64_t minor_id;
	uint32_t max_request;
	uint32_t max_response;
	uint32_t max_cached;
	uint32_t max_operations;
	char sessions[2][16]; /* zeros for none */
	char owner[128];
	struct ledger_bytes major_id;
	struct ledger_bytes scope;
	/* The first session's slots: an unanswered call's sequence, or 0 */
	uint32_t unanswered[LEDGER_NFS4_SLOTS];
};

struct ledger_stateid {
	uint64_t owner;
	uint32_t epoch; /* in which it was granted; 0 for none */
	char other[12];
};

/*
 * An open, a delegation or unwanted locks; all that no file claims is given
 * back. Or an OPEN that may have run: of the name in "fh", unless it is empty.
 */
struct ledger_nfs4_state {
	uint8_t kind;
	uint8_t reserved[3];
	uint32_t access;
	struct ledger_stateid id;
	struct rpcrdma_cred cred;
	struct rdmanfs_fh fh;
	char name[];
};

enum {
	LEDGER_LOCK_NONE,
	LEDGER_LOCK_READ,
	LEDGER_LOCK_WRITE,
	LEDGER_LOCK_UNLOCK,
};

struct ledger_range {
	uint64_t first;
	uint64_t last;
	ledger_ref file;
	uint32_t type;
};

struct ledger_nfs4_lock_owner {
	uint8_t kind;
	uint8_t lost;
	uint8_t reserved[2];
	ledger_ref open;
	ledger_ref ranges;
	uint32_t recovered_epoch;
	uint64_t caller_id;
	uint64_t change;
	struct ledger_stateid id;
	struct ledger_range request; /* that may have run */
};

/* Never changed, but replaced */
struct ledger_ranges {
	uint8_t kind;
	uint8_t reserved[3];
	ledger_ref lock_owner;
	uint64_t count;
	struct ledger_range each[];
};

/* A COPY as it was sent, which the server may still be running */
struct ledger_nfs4_copy {
	uint8_t kind;
	uint8_t synchronous;
	uint8_t is_offloaded; /* its reply has been seen, and gave "offload" */
	uint8_t reserved;
	uint32_t epoch;
	uint32_t slot;
	uint32_t sequence;
	char session[16];
	char source_stateid[16]; /* these three: a seqid, and the rest */
	char stateid[16];
	char offload[16];
	uint64_t source_offset;
	uint64_t offset;
	uint64_t count;
	struct rpcrdma_cred cred;
	struct rdmanfs_fh source;
	struct rdmanfs_fh fh;
	uint32_t reserved2;
};

/* How an NFSv3 server's lock service knows us */
struct ledger_nlm_client {
	uint8_t kind;
	uint8_t reserved[3];
	uint32_t block; /* of owners' numbers */
	uint64_t token;
	char server[64];
	char source[64];
};

/* The server may hold more for it than its ranges. */
struct ledger_nlm_owner {
	uint8_t kind;
	uint8_t lost;
	uint8_t reserved[2];
	uint32_t svid;
	ledger_ref ranges;
	uint32_t reserved2;
	uint64_t caller_id;
	uint32_t server_port; /* these two: when it last had its locks */
	uint32_t server_state;
	struct rpcrdma_cred cred;
	struct rdmanfs_fh fh;
};

struct ledger_silly_name {
	uint8_t kind;
	uint8_t exists; /* otherwise the RENAME may or may not have run */
	uint8_t makes_way; /* for a rename, which may have to put it back */
	uint8_t reserved[5];
	uint64_t tag; /* of the operation that made it */
	struct rpcrdma_cred cred;
	struct rdmanfs_fh dir;
	struct rdmanfs_fh file;
	char text[32];
};

/* Whether the text that a record has, or ends with, ends within it. */
static inline bool ledger_text_is_whole(const struct ledger *ledger,
					const void *record, const char *text)
{
	const char *end = (const char *)record + ledger_size_of(ledger, record);

	for (; text < end; text++)
		if (!*text)
			return true;
	return false;
}

static inline bool ledger_handle_is_whole(const struct rdmanfs_fh *fh)
{
	return fh->len <= RDMANFS_MAX_HANDLE;
}

static inline bool ledger_cred_is_whole(const struct rpcrdma_cred *cred)
{
	return cred->ngroups <= RPCRDMA_MAX_GROUPS;
}

#endif
