/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The mount's records in the ledger. They are a released format: see
 * doc/ledger.md before changing any. Fields that are the "daemon's own" mean
 * nothing to the next.
 */
#ifndef TOOLS_MOUNT_RECORDS_H
#define TOOLS_MOUNT_RECORDS_H

#include "rpc/fs/lasting.h"

enum {
	RECORD_NODE = LEDGER_FIRST_UPPER_KIND,
	RECORD_FILE,
	RECORD_DIR,
	RECORD_LOAN,
	RECORD_RETRY,
	RECORD_NAME_INTENT,
	RECORD_APPEND_INTENT,
	RECORD_WAITER,
};

#define NODE_TYPE_SHIFT 12

enum {
	NODE_TYPE = 0x0f, /* S_IFMT, shifted */
	NODE_IS_ROOT = 1 << 4,
	NODE_UNSEEN = 1 << 5, /* as in struct kernel_inode */
	NODE_TAKES_MAPPED_WRITES = 1 << 6, /* one is unanswered */
	NODE_HAS_FILES = 1 << 7, /* the daemon's own */
};

/* An inode that the kernel has, or had. A node id is its place. */
struct node_record {
	uint8_t kind;
	uint8_t flags;
	_Atomic uint8_t error; /* errno of the latest write that failed */
	uint8_t handle_length;
	_Atomic uint16_t incarnation; /* writeback.h */
	_Atomic uint16_t errors;
	_Atomic uint64_t lookups; /* the kernel's references */
	union {
		uint64_t safe_size; /* of a regular file */
		ledger_ref first_loan; /* of a directory; the daemon's own */
	};
	_Atomic uint64_t stub; /* the daemon's own */
	uint16_t errors_synced;
	uint8_t handle[]; /* then, with "writeback", 8 bytes: the kernel's mtime
			   */
};

enum {
	HANDLE_RELEASED = 1 << 0, /* and not yet closed */
	HANDLE_UNCACHED = 1 << 1, /* these three: struct kernel_file */
	HANDLE_FILLS_PAGES = 1 << 2,
	HANDLE_LOST_WRITES = 1 << 3,
	HANDLE_WRITE_EXTENDS = 1 << 4, /* these two: struct direct_write */
	HANDLE_WRITE_FAILED = 1 << 5,
	HANDLE_USES_LISTING = 1 << 6, /* kernel-listings.h */
};

/* An open file or directory. A file handle is its place and its serial. */
struct handle_record {
	uint8_t kind;
	uint8_t flags;
	uint16_t errors_by_write; /* these three: struct fs_error_marks */
	uint16_t errors_by_close;
	uint16_t errors_by_fsync;
	uint32_t serial;
	ledger_ref node;
	ledger_ref state; /* the library's */
	int32_t open_flags;
	uint64_t unique; /* of the request that opened it */
	uint64_t node_id; /* through which */
	uint64_t object; /* the daemon's own */
	uint64_t last_append; /* the unique of the latest that was placed */
	uint64_t write_end; /* these three: struct direct_write */
	uint64_t write_least_size;
	int32_t write_thread;
	struct rpcrdma_cred cred;
};

/* A name, or its absence, that the kernel may use without asking */
struct loan_record {
	uint8_t kind;
	uint8_t reserved[3];
	ledger_ref dir;
	uint32_t until; /* in seconds of CLOCK_MONOTONIC */
	ledger_ref next; /* the daemon's own */
	char text[];
};

/* See retries.h. */
struct retry_record {
	uint8_t kind;
	uint8_t reserved[3];
	int32_t thread;
	uint64_t until;
	ledger_ref node;
	ledger_ref opened; /* the node at which the first try failed */
	uint64_t made_by; /* a request's unique */
	uint64_t taken_by; /* likewise, or 0 */
};

/* A request that must not run twice, and has begun; see intents.h. */
struct intent_record {
	uint8_t kind;
	uint8_t reserved[3];
	ledger_ref silly_name; /* that made way for it; the daemon's own */
	uint64_t unique;
	uint64_t offset; /* where an append goes */
	struct rdmanfs_fh object[]; /* what a name led to; empty if unknown */
};

/* A request for a lock, as it was read, that a daemon left to its heir */
struct waiter_record {
	uint8_t kind;
	uint8_t reserved[7];
	uint64_t request[];
};

#endif
