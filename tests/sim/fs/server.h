/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An NFSv3 server of the tree. It counts its calls, and fails or holds back
 * those that a test chooses. It checks rights only in ACCESS and LOOKUP.
 */
#ifndef TESTS_SIM_FS_SERVER_H
#define TESTS_SIM_FS_SERVER_H

#include "rpc/nfs/v3/decode.h"
#include "tests/sim/fs/tree.h"
#include "tests/sim/server/server.h"

/* RFC 1813 2.6; the lowest are Linux's errno values too. */
enum {
	NFS3ERR_NOTEMPTY = 66,
	NFS3ERR_STALE = 70,
	NFS3ERR_BAD_COOKIE = 10003,
};

struct server {
	atomic_uint calls[NFS3_PROCEDURES];
	atomic_uint last_uid[NFS3_PROCEDURES];

	atomic_uint batch; /* entries in one listing's reply, if not 0 */
	/* The next call runs, and its reply awaits sim_server_resume(). */
	atomic_bool hold[NFS3_PROCEDURES];
	atomic_uint hold_every; /* so does each such call, if not 0 */
};

extern struct server server;

void server_reset(void);
enum sim_verdict server_handle(struct sim_call *call, void *context);
/* Lets "after" such calls pass, and answers the next "times" with a status. */
void server_fail(enum nfsproc3 procedure, uint32_t status, unsigned int after,
		 unsigned int times);

#define assert_ok(status) assert_int_equal(status, 0)
#define assert_stable(path, text)                                              \
	do {                                                                   \
		const struct tree_node found = tree_stat(path);                \
		assert_string_equal(found.stable, text);                       \
	} while (0)

#endif
