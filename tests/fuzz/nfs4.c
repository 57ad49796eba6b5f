// SPDX-License-Identifier: BSD-3-Clause
/* The results of an NFSv4 COMPOUND of one to three steps of any kind. */
#include "rpc/nfs/v4/acl.h"
#include "rpc/nfs/v4/compound.h"
#include "rpc/nfs/v4/xattr-wire.h"
#include "tests/fuzz/results.h"

#define MAX_STEPS 3

/* Each result gets just its own size, so that an overrun is seen. */
static const size_t result_sizes[NFS4_STEP_KINDS] = {
	[NFS4_ACCESS] = sizeof(ACCESS4resok),
	[NFS4_BIND_CONN_TO_SESSION] = sizeof(BIND_CONN_TO_SESSION4),
	[NFS4_CLOSE] = sizeof(stateid4),
	[NFS4_COMMIT] = sizeof(verifier4),
	[NFS4_CREATE] = sizeof(CREATE4resok),
	[NFS4_CREATE_SESSION] = sizeof(CREATE_SESSION4resok),
	[NFS4_EXCHANGE_ID] = sizeof(EXCHANGE_ID4resok),
	[NFS4_GETATTR] = sizeof(struct rdmanfs_attr),
	[NFS4_GETFH] = sizeof(struct rdmanfs_fh),
	[NFS4_GET_BRIEF] = sizeof(struct rdmanfs_attr),
	[NFS4_GET_CHANGE] = sizeof(uint64_t),
	[NFS4_GET_ACL] = sizeof(struct nfs4_acl),
	[NFS4_GET_LEASE] = sizeof(uint32_t),
	[NFS4_GET_LIMITS] = sizeof(struct nfs_limits),
	[NFS4_GET_STATFS] = sizeof(struct rdmanfs_statfs),
	[NFS4_LINK] = sizeof(change_info4),
	[NFS4_LOCK] = sizeof(stateid4),
	[NFS4_LOCKT] = sizeof(LOCK4denied),
	[NFS4_LOCKU] = sizeof(stateid4),
	[NFS4_OPEN] = sizeof(OPEN4resok),
	[NFS4_READ] = sizeof(struct nfs4_data),
	[NFS4_READLINK] = sizeof(struct nfs4_data),
	[NFS4_REMOVE] = sizeof(change_info4),
	[NFS4_RENAME] = sizeof(RENAME4resok),
	[NFS4_SEQUENCE] = sizeof(SEQUENCE4resok),
	[NFS4_SETATTR] = sizeof(bitmap4),
	[NFS4_TEST_STATEID] = sizeof(TEST_STATEID4resok),
	[NFS4_WRITE] = sizeof(WRITE4resok),
	[NFS4_GET_SUPPORTED] = sizeof(struct nfs4_supported),
	[NFS4_GET_ACL_VALUE] = sizeof(struct nfs4_value),
	[NFS4_GETXATTR] = sizeof(struct nfs4_value),
	[NFS4_LISTXATTRS] = sizeof(struct nfs4_value),
	[NFS4_SET_ACL_VALUE] = sizeof(bitmap4),
	[NFS4_SETXATTR] = sizeof(change_info4),
	[NFS4_REMOVEXATTR] = sizeof(change_info4),
	[NFS4_SEEK] = sizeof(SEEK4resok),
	[NFS4_COPY] = sizeof(COPY4resok),
	[NFS4_OFFLOAD_STATUS] = sizeof(OFFLOAD_STATUS4resok),
};

/* No decoder calls it, and the real one would bring the client in with it. */
int nfs_status_errno(uint32_t status)
{
	(void)status;
	abort();
}

static bool brings_data(enum nfs4_step_kind kind)
{
	return kind == NFS4_READ || kind == NFS4_READLINK;
}

static bool brings_value(enum nfs4_step_kind kind)
{
	return kind == NFS4_GET_ACL_VALUE || kind == NFS4_GETXATTR ||
	       kind == NFS4_LISTXATTRS;
}

/* The kernel fails a whole list for one name that is empty or unended. */
static void check_value(const struct nfs4_value *value, bool is_list)
{
	if (value->too_long)
		return;
	assert(value->len <= DATA_ROOM);
	for (size_t at = 0, length; is_list && at < value->len;
	     at += length + 1) {
		length = strnlen(value->buffer + at, value->len - at);
		assert(length > strlen("user.") && at + length < value->len);
		assert(!strncmp(value->buffer + at, "user.", strlen("user.")));
	}
}

static void check_step(const struct nfs4_step *step)
{
	if (step->kind == NFS4_GETATTR)
		check_attr(step->result);
	else if (step->kind == NFS4_GETFH)
		check_handle(step->result);
	else if (brings_data(step->kind))
		assert(((struct nfs4_data *)step->result)->len <= DATA_ROOM);
	else if (brings_value(step->kind))
		check_value(step->result, step->kind == NFS4_LISTXATTRS);
}

static void check_and_free(struct nfs4_named_owner *list)
{
	while (list) {
		struct nfs4_named_owner *named = list;

		assert(*named->id == NFS4_UNKNOWN_ID);
		assert(!strpbrk(named->owner.name, "/\n"));
		list = named->next;
		free(named);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *owned[MAX_STEPS] = { NULL };
	struct freelist spares;
	struct nfs4_named_owners named = { .spares = &spares };
	struct nfs4_compound compound;
	struct results results;

	if (!results_begin(&results, data, size))
		return 0;
	freelist_init(&spares, sizeof(struct nfs4_named_owner), 0);
	nfs4_compound_init(&compound, 1);
	compound.named_owners = &named;
	for (int i = 0; i < MAX_STEPS && results.asked[i] < NFS4_STEP_KINDS;
	     i++) {
		enum nfs4_step_kind kind = results.asked[i];

		if (result_sizes[kind])
			owned[i] = calloc(1, result_sizes[kind]);
		if (owned[i] && brings_data(kind))
			*(struct nfs4_data *)owned[i] =
				(struct nfs4_data){ .buffer = results.data,
						    .room = DATA_ROOM };
		if (owned[i] && brings_value(kind))
			*(struct nfs4_value *)owned[i] =
				(struct nfs4_value){ .buffer = results.data,
						     .room = DATA_ROOM };
		nfs4_add(&compound, kind, NULL,
			 kind == NFS4_READDIR ? results.listing : owned[i]);
		if (brings_value(kind))
			break; /* it must come last */
	}

	if (nfs4_compound_decode(&results.stream.xdr, &compound)) {
		assert(compound.succeeded <= compound.count);
		assert((compound.succeeded == compound.count) ==
		       (compound.status == NFS4_OK));
		for (uint32_t i = 0; i < compound.succeeded; i++)
			check_step(&compound.steps[i]);
	}
	check_and_free(named.first);
	freelist_destroy(&spares);
	for (int i = 0; i < MAX_STEPS; i++)
		free(owned[i]);
	results_end(&results);
	return 0;
}
