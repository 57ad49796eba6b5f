// SPDX-License-Identifier: BSD-3-Clause
/* An attached export: what it tells about itself, and its end. */
#include "rpc/nfs/attach/attachment.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/core/error.h"
#include "rpc/nfs/core/inherited.h"
#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/sync.h"
#include "rpc/sized.h"

#define DRAIN_STEP_MS 50
#define SILENCE_MS 2000
#define DRAIN_LIMIT_MS 20000

/* AUTH_SYS has room for the first 16 groups only. */
static int read_process_cred(struct rpcrdma_cred *cred)
{
	int count = getgroups(0, NULL);
	gid_t *groups = calloc(MAX(count, 1), sizeof(*groups));

	if (!groups)
		return -ENOMEM;
	count = count > 0 ? getgroups(count, groups) : 0;
	cred->uid = geteuid();
	cred->gid = getegid();
	for (int i = 0; i < MIN(count, RPCRDMA_MAX_GROUPS); i++)
		cred->groups[cred->ngroups++] = groups[i];
	free(groups);
	return 0;
}

struct rdmanfs *nfs_attachment_create(const struct nfs_version *version,
				      const struct rdmanfs_options *options)
{
	struct rdmanfs *fs = calloc(1, sizeof(*fs));

	if (!fs)
		return NULL;
	fs->generation = nfs_fork_generation;
	fs->version = version;
	pthread_mutex_init(&fs->lock, NULL);
	CDS_INIT_LIST_HEAD(&fs->files);
	CDS_INIT_LIST_HEAD(&fs->open_inodes);
	if (rdmanfs_options_copy(options, &fs->options) ||
	    read_process_cred(&fs->cred) || nfs_pool_create(fs) ||
	    nfs_write_freelists_create(fs) ||
	    nfs_table_init(&fs->inode_table)) {
		nfs_attachment_destroy(fs);
		return NULL;
	}
	return fs;
}

void nfs_attachment_destroy(struct rdmanfs *fs)
{
	fs->timeout_ms = SILENCE_MS;
	if (fs->version_attached)
		fs->version->detach(fs);
	if (fs->client)
		rpcrdma_close(fs->client);
	if (fs->state)
		fs->version->destroy(fs);
	nfs_table_destroy(&fs->inode_table);
	nfs_budget_destroy(fs);
	nfs_write_freelists_destroy(fs);
	nfs_pool_destroy(fs);
	rdmanfs_options_destroy(fs->options);
	pthread_mutex_destroy(&fs->lock);
	free(fs->top_path);
	free(fs->subpath);
	free(fs);
}

int nfs_attachment_discard(struct rdmanfs *fs, int error)
{
	char *why = strdup(rdmanfs_last_error());

	if (error == -ETIMEDOUT && fs->client)
		rpcrdma_shutdown(fs->client);
	/* Taking leave may fail too, and overwrite the message. */
	nfs_attachment_destroy(fs);
	nfs_fail(error, "%s", why ?: strerror(-error));
	free(why);
	return error;
}

void nfs_attachment_drain(struct rdmanfs *fs,
			  enum nfs_pending (*pending)(struct rdmanfs *fs))
{
	uint64_t start = nfs_now_ms(), heard = start;
	enum nfs_pending left;

	while ((left = pending(fs)) != NFS_NOTHING_PENDING) {
		if (rpcrdma_progress(fs->client, DRAIN_STEP_MS) > 0)
			heard = nfs_now_ms();
		if (left == NFS_DATA_PENDING)
			start = heard = nfs_now_ms();
		else if (nfs_now_ms() - heard > SILENCE_MS ||
			 heard - start > DRAIN_LIMIT_MS)
			rpcrdma_shutdown(fs->client);
	}
}

/* No data is at stake any more. */
static enum nfs_pending requests_pending(struct rdmanfs *fs)
{
	return nfs_pool_idle(fs) ? NFS_NOTHING_PENDING : NFS_CALLS_PENDING;
}

static void ignore_status(void *context, int status)
{
	(void)context;
	(void)status;
}

static void close_files(struct rdmanfs *fs)
{
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .done = ignore_status };
	struct rdmanfs_file *file;

	while ((file = nfs_file_any(fs))) {
		if (rdmanfs_close(file, &call)) {
			nfs_file_unpublish(file);
			nfs_file_destroy(file);
		}
	}
}

int rdmanfs_detach(struct rdmanfs *fs)
{
	int rc;

	if (!fs)
		return 0;
	if (nfs_is_inherited(fs))
		return nfs_refuse_inherited();
	if (rpcrdma_in_callback())
		return -EDEADLK;
	nfs_pool_stop(fs);
	rc = nfs_inode_for_each_open(fs, nfs_writeback_drain);
	/* Callbacks may close files themselves, so theirs come first. */
	nfs_attachment_drain(fs, requests_pending);
	fs->timeout_ms = SILENCE_MS;
	close_files(fs);
	nfs_attachment_drain(fs, requests_pending);
	nfs_attachment_destroy(fs);
	return rc;
}

struct rpcrdma_client *rdmanfs_client(const struct rdmanfs *fs)
{
	return fs->client;
}

const struct rdmanfs_fh *rdmanfs_root(const struct rdmanfs *fs)
{
	return &fs->root;
}

const char *rdmanfs_subpath(const struct rdmanfs *fs)
{
	return fs->subpath;
}

const struct rdmanfs_options *rdmanfs_options_of(const struct rdmanfs *fs)
{
	return fs->options;
}

int rdmanfs_info(struct rdmanfs *fs, struct rdmanfs_info *info)
{
	const struct rdmanfs_info ours = {
		.version = fs->version->number,
		.minor_version = fs->minor_version,
		.rsize = fs->limits.rsize,
		.wsize = fs->limits.wsize,
		.name_max = fs->limits.name_max,
		.link_max = fs->limits.link_max,
		.max_file_size = fs->limits.max_file_size,
		.uncommitted_bytes = fs->early_bytes,
		.rewrites = fs->rewrites,
		.state_recoveries = fs->state_recoveries,
		.lost_locks = fs->lost_locks,
		.lock_notices = fs->lock_notices,
		.delegations_held = fs->delegations.held,
		.delegations_granted = fs->delegations.granted,
		.delegations_recalled = fs->delegations.recalled,
	};

	if (nfs_is_inherited(fs))
		return nfs_refuse_inherited();
	return sized_copy_out(info, &ours, sizeof(ours));
}

const char *rdmanfs_stat_name(const struct rdmanfs *fs, unsigned int index)
{
	const struct nfs_version *version = fs->version;

	return index < version->stat_count ? version->stat_names[index] : NULL;
}
