// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/bench/idle-server.h"

#include <err.h>
#include <string.h>

#include "tests/sim/server/export.h"

/* RFC 1813 */
enum {
	LOOKUP = 3,
	ACCESS = 4,
	READ = 6,
	WRITE = 7,
	READDIR = 16
};
#define FILE_SYNC 2
#define ALL_RIGHTS 0x3f

/* The words of a header that has one segment, to read or to write. */
enum {
	XID,
	RDMA_VERSION,
	CREDITS,
	HAS_READ = 4,
	HAS_WRITE = 5,
	READ_KEY = 6,
	READ_LENGTH = 7,
	WRITE_KEY = 7,
	WRITE_LENGTH = 8,
	HEADER_WORDS = 13,
	PROCEDURE = HEADER_WORDS + 5
};

struct read_reply {
	uint32_t header[HEADER_WORDS];
	uint32_t xid, direction, accepted[4];
	uint32_t status, has_attr, attr[SIM_EXPORT_ATTR_WORDS];
	uint32_t count, eof, data_len;
};

struct write_reply {
	uint32_t header[7];
	uint32_t xid, direction, accepted[4];
	uint32_t status, has_before, size_before[2], times_before[4];
	uint32_t has_attr, attr[SIM_EXPORT_ATTR_WORDS];
	uint32_t count, committed, verifier[2];
};

static struct read_reply canned_read;
static struct write_reply canned_write;

static uint32_t key_to_invalidate(uint32_t key)
{
	return sim_server_stats.client_invalidates ? ntohl(key) : 0;
}

static int answer_read(struct sim_peer *peer, const uint32_t *call)
{
	struct read_reply reply = canned_read;

	memcpy(reply.header, call, sizeof(reply.header));
	reply.header[CREDITS] = htonl(IDLE_SERVER_CREDITS);
	reply.xid = call[XID];
	reply.count = reply.data_len = call[WRITE_LENGTH];
	return sim_peer_send(peer, &reply, sizeof(reply),
			     key_to_invalidate(call[WRITE_KEY]));
}

static int answer_write(struct sim_peer *peer, const uint32_t *call)
{
	struct write_reply reply = canned_write;

	reply.header[XID] = reply.xid = call[XID];
	reply.header[RDMA_VERSION] = call[RDMA_VERSION];
	reply.header[CREDITS] = htonl(IDLE_SERVER_CREDITS);
	reply.count = call[READ_LENGTH];
	return sim_peer_send(peer, &reply, sizeof(reply),
			     key_to_invalidate(call[READ_KEY]));
}

/* These two pass by the scripted server, which would cost more than we do. */
static bool answer_io(struct sim_peer *peer, const uint8_t *message, size_t len,
		      void *context)
{
	const uint32_t *call = (const void *)message;
	int rc;

	(void)context;
	if (len <= PROCEDURE * sizeof(*call))
		return false;
	if (call[HAS_READ] && call[PROCEDURE] == htonl(WRITE))
		rc = answer_write(peer, call);
	else if (call[HAS_WRITE] && call[PROCEDURE] == htonl(READ))
		rc = answer_read(peer, call);
	else
		return false;
	if (rc)
		errx(1, "a reply was refused");
	return true;
}

static enum sim_verdict serve(struct sim_call *call, void *context)
{
	const struct {
		uint32_t status, has_attr, rights;
	} access = { .rights = htonl(ALL_RIGHTS) };
	const struct {
		uint32_t status, has_attr, verifier[2], has_entry, eof;
	} listing = { .eof = htonl(1) };
	struct {
		uint32_t status, handle_len, handle;
		uint32_t has_attr, attr[SIM_EXPORT_ATTR_WORDS], has_dir_attr;
	} lookup = { .handle_len = htonl(4), .has_attr = htonl(1) };

	sim_export_attr(lookup.attr, false);
	if (call->rpc.rm_call.cb_proc == LOOKUP)
		xdr_opaque(&call->results, (char *)&lookup, sizeof(lookup));
	else if (call->rpc.rm_call.cb_proc == ACCESS)
		xdr_opaque(&call->results, (char *)&access, sizeof(access));
	else if (call->rpc.rm_call.cb_proc == READDIR)
		xdr_opaque(&call->results, (char *)&listing, sizeof(listing));
	else
		return sim_export_serve(call, context);
	return SIM_REPLY;
}

void idle_server_start(void)
{
	canned_read.direction = canned_write.direction = htonl(REPLY);
	canned_read.has_attr = canned_write.has_attr = htonl(1);
	sim_export_attr(canned_read.attr, false);
	sim_export_attr(canned_write.attr, false);
	canned_write.has_before = htonl(1);
	canned_write.size_before[0] = htonl(1);
	canned_write.committed = htonl(FILE_SYNC);

	sim_device_add(&sim_mlx5, 1);
	sim_stop_counting();
	sim_server_start(
		&(struct sim_server_config){ .handle = serve,
					     .intercept = answer_io,
					     .credits = IDLE_SERVER_CREDITS });
}
