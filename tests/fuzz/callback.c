// SPDX-License-Identifier: BSD-3-Clause
/* A call from the server, from its RPC header to the last NFSv4 operation. */
#include <errno.h>

#include "rpc/nfs/v4/lock-wait.h"
#include "rpc/service.h"
#include "tests/fuzz/fuzz.h"

/* Nothing here calls it, and the real one would bring the client in with it. */
int nfs4_errno(uint32_t status)
{
	(void)status;
	abort();
}

void nfs4_lock_notified(struct nfs4_client *client, uint64_t owner)
{
	(void)owner;
	assert(client->back.called);
}

static uint32_t recall(struct nfs4_client *client, const stateid4 *stateid,
		       const struct rdmanfs_fh *fh, bool truncate)
{
	(void)truncate;
	assert(client->back.called && fh->len && fh->len <= RDMANFS_MAX_HANDLE);
	return stateid->seqid ? NFS4ERR_BAD_STATEID : NFS4_OK;
}

static uint32_t getattr(struct nfs4_client *client, const struct rdmanfs_fh *fh,
			uint64_t *change, uint64_t *size)
{
	*change = *size = fh->len;
	return recall(client, &(stateid4){ 0 }, fh, false);
}

static void recall_any(struct nfs4_client *client, uint32_t keep,
		       uint32_t types)
{
	(void)keep;
	assert(client->back.called && types && types <= 3);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct nfs4_callback_hooks hooks = {
		.recall = recall,
		.getattr = getattr,
		.recall_any = recall_any,
	};
	static struct rdmanfs fs = { .minor_version = 2 };
	static struct nfs4_client client;
	const struct rpcrdma_service service = {
		.serve = nfs4_callback_serve,
		.context = &client,
		.program = NFS4_CALLBACK_PROGRAM,
		.lowest_version = 1,
		.highest_version = 4,
	};
	/* Half of the calls have been held for as long as they can be. */
	const struct rpcrdma_reverse_call call = { .waited_ms =
							   size & 4 ? ~0U : 0 };
	uint32_t reply[RPCRDMA_MAX_REVERSE_REPLY / 4];
	struct nfs4_offload copy = { 0 };
	SEQUENCE4args taken;
	int length;

	client = (struct nfs4_client){ .fs = &fs,
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .generation = 1,
				       .ready = true,
				       .back.hooks = &hooks };
	nfs4_slots_init(&client.slots, (sessionid4){ 0 }, 1, 70, 70);
	nfs4_slot_take(&client.slots, &taken);
	cds_hlist_add_head(&copy.link, &client.offloads);

	length = service_run(&service, call, data, size, reply);
	if (length < 0) {
		assert(length == -EBADMSG ||
		       (length == -EAGAIN && !call.waited_ms));
		return 0;
	}
	/* No reply comes near to being cut short. */
	assert(length >= 20 && length < RPCRDMA_MAX_REVERSE_REPLY - 64);
	assert(!memcmp(reply, data, sizeof(*reply)));
	assert(client.slots.target >= 1 && client.slots.target < 70);
	assert(!copy.ended || client.back.called);
	return 0;
}
