// SPDX-License-Identifier: BSD-3-Clause
/* NFSv4.1 and 4.2 as a struct nfs_version. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/v4/back-channel.h"
#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/cleanup.h"
#include "rpc/nfs/v4/dispatch.h"
#include "rpc/nfs/v4/inherit.h"
#include "rpc/nfs/v4/manager.h"
#include "rpc/nfs/v4/old-copies.h"
#include "rpc/nfs/v4/reclaim.h"
#include "rpc/nfs/v4/record.h"
#include "rpc/nfs/v4/session.h"
#include "rpc/nfs/v4/trunking.h"

#define CACHE_BYTES_PER_DELEGATION 4096

static void fit_io_size(uint32_t *size, uint32_t message_size)
{
	uint32_t room = message_size - NFS4_IO_OVERHEAD;

	room -= room % (room < 4096 ? 1024 : 4096);
	if (!*size || room < *size)
		*size = room < NFS_MAX_IO ? room : NFS_MAX_IO;
}

static int session_error(int rc, uint32_t minor_version)
{
	if (rc == -EPROTONOSUPPORT)
		return nfs_fail(rc, "the server does not offer NFSv4.%u",
				minor_version);
	if (rc == -ERANGE)
		return nfs_fail(
			-EPROTO,
			"the server's NFSv4.%u session is too small to use",
			minor_version);
	if (rc == -ERESTART)
		return nfs_fail(-EREMOTEIO,
				"the server dropped our new NFSv4.%u session",
				minor_version);
	return nfs_fail(rc, "cannot make an NFSv4.%u session: %s",
			minor_version, strerror(-rc));
}

/* A fault between its two calls may leave them at different addresses. */
static int create_first_session(struct nfs4_client *client)
{
	int rc = nfs4_session_create(client, client->home);

	if (rc == -ENOTCONN || rc == -EREMOTEIO)
		rc = nfs4_session_create(client, nfs4_trunking_choose(client));
	return rc;
}

static int join(struct nfs4_client *client)
{
	struct rdmanfs *fs = client->fs;
	int rc;

	nfs4_trunking_begin(client);
	rc = create_first_session(client);
	if (!rc)
		rc = nfs4_reclaim(client);
	if (rc)
		return session_error(rc, fs->minor_version);
	client->ready = true;

	rc = nfs4_read_root(client, &fs->root);
	if (rc == -ERESTART)
		return session_error(rc, fs->minor_version);
	if (rc)
		return nfs_fail(rc, "cannot reach the server's NFSv4 root: %s",
				strerror(-rc));
	rc = nfs4_trunking_admit(client);
	if (rc)
		return rc;
	rc = nfs4_manager_start(client);
	if (rc)
		return nfs_fail(rc, "cannot start a thread: %s", strerror(-rc));
	nfs4_trunking_review(client);
	fit_io_size(&fs->limits.rsize, client->channel.maxresponsesize);
	fit_io_size(&fs->limits.wsize, client->channel.maxrequestsize);
	return 0;
}

static void retreat(struct nfs4_client *client)
{
	int rc = 0;

	/* Sessions that were of no use would keep the client ID alive. */
	while (!rc && nfs4_cleanup_ready(client))
		rc = nfs4_cleanup_do(client);
	if (rc != -ETIMEDOUT)
		nfs4_session_leave(client);
}

static void destroy(struct rdmanfs *fs)
{
	if (!fs->state)
		return;
	nfs4_cleanups_discard(fs->state);
	nfs4_client_destroy(fs->state);
	fs->state = NULL;
}

/* Each keeps its inode cached, and those must leave room for names. */
static unsigned int delegation_limit(const struct rdmanfs_options *options)
{
	return (unsigned int)MIN(rdmanfs_options_number(options, "delegations"),
				 rdmanfs_options_number(options, "namecache") /
					 CACHE_BYTES_PER_DELEGATION);
}

static struct nfs4_client *create(struct rdmanfs *fs, bool has_remoteports)
{
	struct nfs4_client *client = nfs4_client_create(fs);

	fs->state = client;
	if (!client)
		return NULL;
	client->many_addresses =
		has_remoteports && rpcrdma_connection_count(fs->client) > 1;
	client->delegations.limit = delegation_limit(fs->options);
	return client;
}

static int attach(struct rdmanfs *fs, struct nfs_attach *request)
{
	struct nfs4_client *client = create(fs, request->config->remoteports);
	int rc;

	if (!client || nfs4_record_add_client(client)) {
		destroy(fs);
		return nfs_fail(-ENOMEM, "out of memory");
	}
	request->covered = 0;
	nfs4_back_channel_begin(client);

	pthread_mutex_lock(&client->lock);
	rc = join(client);
	if (rc && rc != -ETIMEDOUT)
		retreat(client);
	pthread_mutex_unlock(&client->lock);
	if (rc) {
		nfs4_trunking_end(client);
		nfs4_back_channel_end(client);
		destroy(fs);
	}
	return rc;
}

static int inherit(struct rdmanfs *fs)
{
	struct nfs4_client *client =
		create(fs, rdmanfs_options_text(fs->options, "remoteports"));

	return client ? nfs4_inherit_client(client) : -ENOMEM;
}

static int adopt(struct rdmanfs_file *file, ledger_ref record)
{
	return nfs4_inherit_open(file->fs->state, file, record);
}

static int resume(struct rdmanfs *fs, const struct nfs_heirs *files,
		  nfs_locked_fn locked, void *context)
{
	struct nfs4_client *client = fs->state;
	int rc = nfs4_inherit_rest(client, files, locked, context) ?:
			 nfs4_inherit_copies(client);

	if (rc)
		return rc;
	nfs4_back_channel_begin(client);
	pthread_mutex_lock(&client->lock);
	nfs4_trunking_begin(client);
	rc = nfs4_manager_start(client);
	pthread_mutex_unlock(&client->lock);
	return rc;
}

static ledger_ref state_record(const struct rdmanfs_file *file)
{
	return ledger_ref_of(file->fs->ledger, nfs4_open_of(file)->record);
}

static void detach(struct rdmanfs *fs)
{
	nfs4_manager_stop(fs->state);
	nfs4_trunking_end(fs->state);
	nfs4_back_channel_end(fs->state);
}

static void forget(struct rdmanfs_file *file)
{
	struct nfs4_client *client = file->fs->state;

	pthread_mutex_lock(&client->lock);
	nfs4_file_forget(client, file);
	pthread_mutex_unlock(&client->lock);
}

static bool open_at_once(struct rdmanfs_file *file)
{
	struct nfs4_client *client = file->fs->state;
	bool opened;

	pthread_mutex_lock(&client->lock);
	opened = nfs4_delegation_open(client, file);
	pthread_mutex_unlock(&client->lock);
	return opened;
}

static bool close_at_once(struct rdmanfs_file *file)
{
	struct nfs4_client *client = file->fs->state;
	bool closed;

	pthread_mutex_lock(&client->lock);
	closed = nfs4_open_close_late(client, nfs4_open_of(file));
	pthread_mutex_unlock(&client->lock);
	return closed;
}

static const nfs4_build_fn builders[NFS_PROC_COUNT] = {
	[NFS_GETATTR] = nfs4_build_getattr,
	[NFS_SETATTR] = nfs4_build_setattr,
	[NFS_ACCESS] = nfs4_build_access,
	[NFS_HAS_ACL] = nfs4_build_has_acl,
	[NFS_LOOKUP] = nfs4_build_lookup,
	[NFS_READLINK] = nfs4_build_readlink,
	[NFS_MKDIR] = nfs4_build_make,
	[NFS_SYMLINK] = nfs4_build_make,
	[NFS_MKNOD] = nfs4_build_make,
	[NFS_LINK] = nfs4_build_link,
	[NFS_REMOVE] = nfs4_build_remove,
	[NFS_RMDIR] = nfs4_build_remove,
	[NFS_RENAME] = nfs4_build_rename,
	[NFS_STATFS] = nfs4_build_statfs,
	[NFS_LIMITS] = nfs4_build_limits,
	[NFS_READDIR] = nfs4_build_readdir,
	[NFS_OPEN] = nfs4_build_open,
	[NFS_OPEN_NAME] = nfs4_build_open_name,
	[NFS_CREATE] = nfs4_build_create,
	[NFS_CLOSE] = nfs4_build_close,
	[NFS_READ] = nfs4_build_read,
	[NFS_WRITE] = nfs4_build_write,
	[NFS_COMMIT] = nfs4_build_commit,
	[NFS_LOCK] = nfs4_build_lock,
	[NFS_TEST_LOCK] = nfs4_build_test_lock,
	[NFS_READ_WHOLE] = nfs4_build_read_whole,
	[NFS_WRITE_WHOLE] = nfs4_build_write_whole,
	[NFS_GET_XATTR] = nfs4_build_get_xattr,
	[NFS_SET_XATTR] = nfs4_build_set_xattr,
	[NFS_ALLOCATE] = nfs4_build_allocate,
	[NFS_DEALLOCATE] = nfs4_build_allocate,
	[NFS_SEEK] = nfs4_build_seek,
	[NFS_COPY] = nfs4_build_copy,
};

static int start(struct nfs_op *op)
{
	return nfs4_call_start(op, builders[op->proc]);
}

#define NAME(stat) [NFS4_STAT_##stat] = #stat

static const char *const stat_names[NFS4_STAT_COUNT] = {
	NAME(NULL),
	NAME(READ),
	NAME(WRITE),
	NAME(COMMIT),
	NAME(OPEN),
	NAME(CLOSE),
	NAME(SETATTR),
	NAME(FSINFO),
	NAME(LOCK),
	NAME(LOCKT),
	NAME(LOCKU),
	NAME(ACCESS),
	NAME(GETATTR),
	NAME(LOOKUP),
	NAME(LOOKUP_ROOT),
	NAME(REMOVE),
	NAME(RENAME),
	NAME(LINK),
	NAME(SYMLINK),
	NAME(CREATE),
	NAME(STATFS),
	NAME(READLINK),
	NAME(READDIR),
	NAME(DELEGRETURN),
	NAME(EXCHANGE_ID),
	NAME(CREATE_SESSION),
	NAME(DESTROY_SESSION),
	NAME(SEQUENCE),
	NAME(RECLAIM_COMPLETE),
	NAME(TEST_STATEID),
	NAME(FREE_STATEID),
	NAME(DESTROY_CLIENTID),
	NAME(GETACL),
	NAME(READ_WHOLE),
	NAME(WRITE_WHOLE),
	NAME(BIND_CONN_TO_SESSION),
	NAME(SETACL),
	NAME(GETXATTR),
	NAME(SETXATTR),
	NAME(LISTXATTRS),
	NAME(REMOVEXATTR),
	NAME(SERVER_CAPS),
	NAME(ALLOCATE),
	NAME(DEALLOCATE),
	NAME(SEEK),
	NAME(CLONE),
	NAME(COPY),
	NAME(OFFLOAD_STATUS),
	NAME(OFFLOAD_CANCEL),
};

const struct nfs_version nfs4_version = {
	.number = 4,
	.client_flags = RPCRDMA_ADMIT_MANUALLY | RPCRDMA_REVERSE_CALLS,
	.op_size = sizeof(struct nfs4_call),
	.inode_size = sizeof(struct nfs4_inode),
	.file_size = sizeof(struct nfs4_file),
	.stat_names = stat_names,
	.stat_count = NFS4_STAT_COUNT,
	.attach = attach,
	.detach = detach,
	.destroy = destroy,
	.start = { [0 ... NFS_SET_XATTR] = start,
		   [NFS_ALLOCATE... NFS_COPY] = start },
	.cancel = nfs4_call_cancel,
	.forget = forget,
	.open_at_once = open_at_once,
	.close_at_once = close_at_once,
	.inherit = inherit,
	.adopt = adopt,
	.resume = resume,
	.state_record = state_record,
};
