// SPDX-License-Identifier: BSD-3-Clause
/* Large calls and large replies, on the connection that NFS would use. */
#include <errno.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/rdmanfs/probe.h"

#define AWAIT_STEP_MS 10

#define SMALL_PADDING 64
#define LARGE_PADDING 16384
#define REPLY_ROOM 32768
/* Twice what an MTU of 1500 lets through. */
#define LEAST_LARGE_REPLY 3000

/* RFC 7530 */
enum {
	NFS_PROGRAM = 100003,
	COMPOUND = 1,
	OP_GETATTR = 9,
	OP_PUTROOTFH = 24,
};

/* All that are cheap: no ACL, owner, quota, location or count of free space. */
#define ATTRS_0 0xde1fa7ffU
#define ATTRS_1 0x00b8a20fU

bool path_await(struct path *path, uint64_t deadline_ns)
{
	path->info.size = sizeof(path->info);
	while (!rpcrdma_connection_info(path->client, path->connection,
					&path->info) &&
	       !path->info.up && now_ns() < deadline_ns)
		rpcrdma_progress(path->client, AWAIT_STEP_MS);
	return path->info.up;
}

static int call_on(struct path *path, struct rpcrdma_request *request)
{
	int rc;

	if (!path_await(path, now_ns() + PATH_PATIENCE_NS))
		return -ENOTCONN;
	request->size = sizeof(*request);
	request->flags = RPCRDMA_CALL_PINNED;
	request->connection = (uint16_t)path->connection;
	request->timeout_ms = PROBE_TIMEOUT_MS;
	rc = rpcrdma_call(path->client, request);
	/* An adapter that sees a gap in its packets gives up at once. */
	return rc == -ENOTCONN ? -ETIMEDOUT : rc;
}

static bool_t put_padding(XDR *xdrs, void *size)
{
	static char zeroes[LARGE_PADDING];

	return xdr_opaque(xdrs, zeroes, *(const u_int *)size);
}

int probe_call(struct path *path, bool large)
{
	u_int size = large ? LARGE_PADDING : SMALL_PADDING;
	struct rpcrdma_request null = { .encode = put_padding, .args = &size };
	int rc = call_on(path, &null);

	/* A server that refuses the call has read it. */
	return !rc || rc == -EINVAL || rc == -EACCES ? (int)size : rc;
}

static bool put_words(XDR *xdrs, uint32_t *words, u_int count)
{
	return xdr_vector(xdrs, (char *)words, count, sizeof(*words),
			  (xdrproc_t)xdr_uint32_t);
}

/* Minor version 0, which needs no session and so no state on the server. */
static bool_t put_getattrs(XDR *xdrs, void *object)
{
	uint32_t count = *(const uint32_t *)object;
	uint32_t head[] = { 0, 0, 1 + count, OP_PUTROOTFH };
	uint32_t getattr[] = { OP_GETATTR, 2, ATTRS_0, ATTRS_1 };
	bool ok = put_words(xdrs, head, ARRAY_SIZE(head));

	while (ok && count--)
		ok = put_words(xdrs, getattr, ARRAY_SIZE(getattr));
	return ok;
}

static bool_t count_bytes(XDR *xdrs, void *object)
{
	int *bytes = object;
	uint32_t word;

	for (*bytes = 0; xdr_uint32_t(xdrs, &word);)
		*bytes += sizeof(word);
	return TRUE;
}

static int get_root_attributes(struct path *path, uint32_t times)
{
	struct rpcrdma_cred cred = { .uid = geteuid(), .gid = getegid() };
	int bytes = 0;
	struct rpcrdma_request compound = {
		.program = NFS_PROGRAM,
		.version = 4,
		.procedure = COMPOUND,
		.cred = &cred,
		.encode = put_getattrs,
		.args = &times,
		.decode = count_bytes,
		.result = &bytes,
		.reply_max = REPLY_ROOM,
	};

	return call_on(path, &compound) ?: bytes;
}

int probe_reply(struct path *path, bool large)
{
	/* Linux takes 50 operations in a compound, and older servers 16. */
	static const uint32_t times[] = { 48, 15 };

	if (!large)
		return get_root_attributes(path, 1);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		int rc = get_root_attributes(path, times[i]);

		if (rc == -ETIMEDOUT || rc >= LEAST_LARGE_REPLY)
			return rc;
	}
	return -EOPNOTSUPP;
}
