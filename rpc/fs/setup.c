// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/setup.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/dir.h"
#include "rpc/fs/file.h"
#include "rpc/fs/names.h"
#include "rpc/nfs/attach/resume.h"
#include "rpc/nfs/core/clock.h"

/* The class's size depends on the observer, so each cache has its own. */
struct owned_cache {
	struct fs_cache cache;
	struct nfs_inode_class inode_class;
};

static struct fs_lifetime lifetime_from(const struct rdmanfs_options *options,
					const char *min, const char *max)
{
	uint64_t least = (uint64_t)rdmanfs_options_number(options, min);
	uint64_t most = (uint64_t)rdmanfs_options_number(options, max);

	return (struct fs_lifetime){ MIN(least, most) * NS_PER_SEC,
				     most * NS_PER_SEC };
}

void fs_settings_from(struct fs_settings *settings,
		      const struct rdmanfs_options *options)
{
	const char *names = rdmanfs_options_text(options, "lookupcache");

	*settings = (struct fs_settings){
		.files = lifetime_from(options, "acregmin", "acregmax"),
		.dirs = lifetime_from(options, "acdirmin", "acdirmax"),
		.max_bytes =
			(size_t)rdmanfs_options_number(options, "namecache"),
		.cache_names = strcmp(names, "none") != 0,
		.cache_missing_names = !strcmp(names, "all"),
		.close_to_open = rdmanfs_options_number(options, "cto") > 0,
		.readdir_plus = rdmanfs_options_number(options, "rdirplus") > 0,
	};
}

static int cache_init(struct owned_cache *owned, struct rdmanfs *fs,
		      const struct fs_user *user)
{
	static const struct fs_observer nobody;
	struct fs_cache *cache = &owned->cache;

	cache->fs = fs;
	cache->observer = user->observer ?: &nobody;
	cache->upper = user->upper;
	cache->clock = user->clock ?: nfs_now_ns;
	cache->info.size = sizeof(cache->info);
	rdmanfs_info(fs, &cache->info);
	fs_settings_from(&cache->settings, rdmanfs_options_of(fs));
	cache->server_checks_opens = fs->version->start[NFS_OPEN];
	cache->silly_serial = (uint32_t)fs_now(cache);
	pthread_mutex_init(&cache->names_lock, NULL);
	pthread_mutex_init(&cache->listings_lock, NULL);
	pthread_mutex_init(&cache->opens_lock, NULL);
	for (size_t i = 0; i < FS_STUB_LOCKS; i++)
		pthread_mutex_init(&cache->stub_locks[i], NULL);
	CDS_INIT_LIST_HEAD(&cache->names);
	CDS_INIT_LIST_HEAD(&cache->spared);
	CDS_INIT_LIST_HEAD(&cache->batches);
	CDS_INIT_LIST_HEAD(&cache->files);
	CDS_INIT_LIST_HEAD(&cache->dirs);

	owned->inode_class = (struct nfs_inode_class){
		.size = sizeof(struct fs_stub) + cache->observer->stub_size,
		.init = fs_stub_init,
		.release = fs_stub_release,
		.undelegated = fs_stub_undelegated,
		.failed = fs_stub_failed,
	};
	fs->inode_class = &owned->inode_class;
	fs->upper = cache;
	return nfs_table_init(&cache->name_table) ?:
		       nfs_table_init(&cache->batch_table);
}

static int find_root(struct fs_cache *cache)
{
	const struct rdmanfs_fh *fh = rdmanfs_root(cache->fs);
	struct rdmanfs_result result = { .size = sizeof(result) };
	uint64_t sent = fs_now(cache);
	int rc = rdmanfs_getattr(cache->fs, fh, &result, NULL);

	if (rc)
		return rc;
	if (!S_ISDIR(result.object.attr.mode))
		return -ENOTDIR;
	cache->root_fsid = result.object.attr.fsid;
	if (cache->fs->ledger)
		nfs_attachment_record_of(cache->fs)->root_fsid =
			cache->root_fsid;
	cache->root = fs_inode_obtain(cache, fh, &result.object.attr, sent);
	if (!cache->root)
		return -ENOMEM;
	fs_unhold(cache->root);
	return 0;
}

static int inherit_root(struct fs_cache *cache)
{
	cache->root_fsid = nfs_attachment_record_of(cache->fs)->root_fsid;
	cache->root = fs_inode_find(cache, rdmanfs_root(cache->fs));
	return cache->root ? 0 : -ENOMEM;
}

int fs_cache_inherit(struct rdmanfs *fs, const struct fs_user *user,
		     struct fs_cache **cache)
{
	struct owned_cache *owned = calloc(1, sizeof(*owned));

	if (!owned)
		return -ENOMEM;
	*cache = &owned->cache;
	return cache_init(owned, fs, user) ?: inherit_root(*cache);
}

int fs_cache_create(struct rdmanfs *fs, const struct fs_user *user,
		    struct fs_cache **cache)
{
	struct owned_cache *owned = calloc(1, sizeof(*owned));
	int rc;

	if (!owned) {
		rdmanfs_detach(fs);
		return -ENOMEM;
	}
	rc = cache_init(owned, fs, user) ?: find_root(&owned->cache);
	if (rc)
		fs_cache_detach(&owned->cache);
	else
		*cache = &owned->cache;
	return rc;
}

static void visit_upper(struct nfs_inode *base, void *context)
{
	void (**visit)(struct fs_stub * stub) = context;

	(*visit)(fs_stub_of(base));
}

void fs_stubs_for_each(struct fs_cache *cache,
		       void (*visit)(struct fs_stub *stub))
{
	nfs_inode_for_each_pinned(cache->fs, visit_upper, &visit);
}

void fs_cache_close_all(struct fs_cache *cache)
{
	struct fs_file *file, *next_file;
	struct fs_dir *dir, *next_dir;

	cds_list_for_each_entry_safe(file, next_file, &cache->files, in_cache)
		fs_file_release(file);
	cds_list_for_each_entry_safe(dir, next_dir, &cache->dirs, in_cache)
		fs_dir_close(dir);
}

int fs_cache_detach(struct fs_cache *cache)
{
	int rc;

	fs_listings_clear(cache);
	fs_names_clear(cache);
	fs_inode_put(cache->root);
	rc = rdmanfs_detach(cache->fs);
	nfs_table_destroy(&cache->name_table);
	nfs_table_destroy(&cache->batch_table);
	pthread_mutex_destroy(&cache->names_lock);
	pthread_mutex_destroy(&cache->listings_lock);
	pthread_mutex_destroy(&cache->opens_lock);
	for (size_t i = 0; i < FS_STUB_LOCKS; i++)
		pthread_mutex_destroy(&cache->stub_locks[i]);
	free(cache);
	return rc;
}
