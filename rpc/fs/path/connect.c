// SPDX-License-Identifier: BSD-3-Clause
/* Connecting and disconnecting, and what is only passed on to the client. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/fs/path/dir.h"
#include "rpc/fs/setup.h"
#include "rpc/nfs/attach/attachment.h"
#include "rpc/nfs/attach/resolve.h"
#include "rpc/nfs/core/error.h"
#include "rpc/nfs/core/inherited.h"

#define MAX_IDLE 256 /* requests that are kept for reuse */

static void note_loss(struct fs_inode *inode, int error)
{
	struct rdmanfs_fs *fs = inode->cache->upper;

	fs->lost = error;
}

static const struct fs_observer observer = {
	.file_size = sizeof(struct rdmanfs_fs_file),
	.writes_lost = note_loss,
};

static void destroy(struct rdmanfs_fs *fs)
{
	freelist_destroy(&fs->idle);
	pthread_mutex_destroy(&fs->lock);
	free(fs->root_path);
	free(fs);
}

static struct rdmanfs_fs *create(const char *root_path)
{
	struct rdmanfs_fs *fs = calloc(1, sizeof(*fs));

	if (!fs)
		return NULL;
	pthread_mutex_init(&fs->lock, NULL);
	CDS_INIT_LIST_HEAD(&fs->active);
	freelist_init(&fs->idle, sizeof(struct path_request), MAX_IDLE);
	CDS_INIT_LIST_HEAD(&fs->waiters);
	CDS_INIT_LIST_HEAD(&fs->dirs);
	fs->root_path = strdup(strcmp(root_path, "/") ? root_path : "");
	if (fs->root_path)
		return fs;
	destroy(fs);
	return NULL;
}

/* Takes over the attachment. */
static int add_caches(struct rdmanfs *attachment, const char *path, bool above,
		      struct rdmanfs_fs **connected)
{
	struct rdmanfs_fs *fs = NULL;
	int rc;

	if (!above || !nfs_raise_root(attachment, path))
		fs = create(above ? attachment->top_path : path);
	if (!fs) {
		rdmanfs_detach(attachment);
		return path_fail(-ENOMEM);
	}
	fs->client = rdmanfs_client(attachment);
	rc = fs_cache_create(
		attachment,
		&(struct fs_user){ .observer = &observer, .upper = fs },
		&fs->cache);
	if (rc) {
		destroy(fs);
		return nfs_fail(rc, "%s: %s", path, strerror(-rc));
	}
	*connected = fs;
	return 0;
}

int rdmanfs_fs_connect_in(struct rpcrdma_context *context, const char *target,
			  const char *options, unsigned int flags,
			  struct rdmanfs_fs **fs)
{
	bool above = flags & RDMANFS_FS_ABOVE;
	struct rdmanfs_options *settings = NULL;
	struct rdmanfs_target *parsed = NULL;
	struct rdmanfs *attachment;
	int rc;

	if (flags & ~RDMANFS_FS_ABOVE)
		return nfs_fail(-EINVAL, "unknown connect flags %#x", flags);
	if (!target)
		return nfs_fail(-EINVAL, "no target: write SERVER:/EXPORT");
	rc = rdmanfs_target_parse(target, &parsed);
	rc = rc ?: rdmanfs_options_create(RDMANFS_OPTIONS_CACHES, &settings);
	rc = rc ?: rdmanfs_options_parse(settings, options);
	rc = rc	   ?:
		     rdmanfs_attach_in(context, parsed, settings,
				       above ? RDMANFS_ATTACH_ABOVE : 0,
				       &attachment);
	rc = rc	   ?:
		     add_caches(attachment, rdmanfs_target_path(parsed), above,
				fs);
	rdmanfs_options_destroy(settings);
	rdmanfs_target_destroy(parsed);
	return rc;
}

int rdmanfs_fs_connect(const char *target, const char *options,
		       unsigned int flags, struct rdmanfs_fs **fs)
{
	return rdmanfs_fs_connect_in(NULL, target, options, flags, fs);
}

static enum nfs_pending pending(const struct fs_cache *cache, bool idle)
{
	if (idle)
		return NFS_NOTHING_PENDING;
	return cache->nr_writes || cache->fs->early_writes ? NFS_DATA_PENDING :
							     NFS_CALLS_PENDING;
}

static enum nfs_pending requests_pending(struct rdmanfs *attachment)
{
	const struct fs_cache *cache = attachment->upper;
	struct rdmanfs_fs *fs = cache->upper;
	bool idle;

	pthread_mutex_lock(&fs->lock);
	idle = cds_list_empty(&fs->active);
	pthread_mutex_unlock(&fs->lock);
	return pending(cache, idle);
}

static enum nfs_pending ops_pending(struct rdmanfs *attachment)
{
	const struct fs_cache *cache = attachment->upper;

	return pending(cache, !cache->nr_ops);
}

int rdmanfs_fs_disconnect(struct rdmanfs_fs *fs)
{
	int rc;

	if (!fs)
		return 0;
	if (nfs_is_inherited(fs->cache->fs))
		return nfs_refuse_inherited();
	if (rpcrdma_in_callback())
		return path_fail(-EDEADLK);
	path_requests_stop(fs);
	/* Callbacks may close files themselves, so theirs come first. */
	nfs_attachment_drain(fs->cache->fs, requests_pending);
	path_dirs_close_all(fs);
	fs_cache_close_all(fs->cache);
	nfs_attachment_drain(fs->cache->fs, ops_pending);
	rc = fs_cache_detach(fs->cache) ?: fs->lost;
	destroy(fs);
	return rc ? nfs_fail(rc, "writes were lost: %s", strerror(-rc)) : 0;
}

const char *rdmanfs_fs_root_path(const struct rdmanfs_fs *fs)
{
	return fs->root_path;
}

struct rdmanfs *rdmanfs_fs_attachment(const struct rdmanfs_fs *fs)
{
	return fs->cache->fs;
}

void rdmanfs_fs_batch_begin(struct rdmanfs_fs *fs)
{
	rpcrdma_batch_begin(fs->client);
}

void rdmanfs_fs_batch_end(struct rdmanfs_fs *fs)
{
	rpcrdma_batch_end(fs->client);
}

int rdmanfs_fs_progress(struct rdmanfs_fs *fs, int timeout_ms)
{
	if (nfs_is_inherited(fs->cache->fs))
		return nfs_refuse_inherited();
	return rpcrdma_progress(fs->client, timeout_ms);
}

int rdmanfs_fs_fd(const struct rdmanfs_fs *fs)
{
	if (nfs_is_inherited(fs->cache->fs))
		return nfs_refuse_inherited();
	return rpcrdma_fd(fs->client);
}

static int pass_on(int rc)
{
	return rc ? nfs_fail(rc, "%s", rpcrdma_last_error()) : 0;
}

int rdmanfs_fs_buffer_alloc(struct rdmanfs_fs *fs, size_t size, void **buffer)
{
	return pass_on(rpcrdma_buffer_alloc(fs->client, size, buffer));
}

int rdmanfs_fs_buffer_register(struct rdmanfs_fs *fs, void *buffer, size_t size)
{
	return pass_on(rpcrdma_buffer_register(fs->client, buffer, size));
}

int rdmanfs_fs_device_buffer_register(struct rdmanfs_fs *fs, void *buffer,
				      size_t size)
{
	return pass_on(
		rpcrdma_device_buffer_register(fs->client, buffer, size));
}

int rdmanfs_fs_dmabuf_register(struct rdmanfs_fs *fs, int fd, uint64_t offset,
			       size_t size, void **buffer)
{
	return pass_on(
		rpcrdma_dmabuf_register(fs->client, fd, offset, size, buffer));
}

int rdmanfs_fs_buffer_release(struct rdmanfs_fs *fs, void *buffer)
{
	return pass_on(rpcrdma_buffer_release(fs->client, buffer));
}
