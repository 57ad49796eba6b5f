// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/nodes.h"

#include <stdlib.h>

#include "rpc/fs/attr-cache.h"
#include "tools/common/clock.h"
#include "tools/mount/loans.h"

#define INCARNATION_SHIFT 48
#define WOKEN UINT32_MAX /* in the place of a sleeper */

/* By file handle, with open addressing; under the lock of rpc/nfs. */
struct sleepers {
	size_t count;
	size_t mask;
	ledger_ref slots[];
};

static struct mount *mount_of_stub(const struct fs_stub *stub)
{
	const struct fs_cache *cache = fs_stub_base(stub)->fs->upper;

	return cache->upper;
}

static size_t node_size(const struct mount *mount, size_t handle_length)
{
	return offsetof(struct node_record, handle) + handle_length +
	       (mount->settings->writeback ? sizeof(uint64_t) : 0);
}

static void account(const struct fs_stub *stub, bool adding)
{
	struct fs_cache *cache = fs_stub_base(stub)->fs->upper;
	size_t size =
		node_size(cache->upper, fs_stub_base(stub)->handle_length);

	cache->bytes += adding ? size : -size;
}

static mode_t type_of(const struct node_record *node)
{
	return (mode_t)(node->flags & NODE_TYPE) << NODE_TYPE_SHIFT;
}

struct node_record *node_at(const struct mount *mount, ledger_ref ref)
{
	return ledger_at(mount->ledger, ref, RECORD_NODE, node_size(mount, 0));
}

ledger_ref node_ref(const struct fs_inode *inode)
{
	return ledger_ref_of(mount_of(inode)->ledger, node_of(inode->stub));
}

fuse_ino_t node_id(const struct fs_inode *inode)
{
	const struct node_record *node = node_of(inode->stub);

	if (inode == inode->cache->root)
		return FUSE_ROOT_ID;
	if (!node)
		return 0;
	return (uint64_t)node->incarnation << INCARNATION_SHIFT |
	       node_ref(inode);
}

/* Keeping records */

void node_set_flag(const struct fs_inode *inode, uint8_t flag, bool on)
{
	struct node_record *node = node_of(inode->stub);

	if (node && on != !!(node->flags & flag))
		node->flags ^= flag;
}

void node_note(const struct fs_inode *inode)
{
	struct node_record *node = node_of(inode->stub);

	if (!node)
		return;
	node->errors_synced = (uint16_t)inode->errors_synced;
	if (mount_of(inode)->settings->writeback)
		memcpy(node->handle + node->handle_length,
		       &kernel_of(inode)->mtime, sizeof(uint64_t));
	node_set_flag(inode, NODE_UNSEEN, kernel_of(inode)->unseen);
}

void node_set_safe_size(const struct fs_inode *inode, uint64_t size)
{
	struct node_record *node = node_of(inode->stub);

	kernel_of(inode)->safe_size = size;
	if (node && S_ISREG(inode->attr.mode))
		node->safe_size = size;
}

void node_write_failed(struct fs_stub *stub)
{
	struct node_record *node = node_of(stub);
	int latest;
	unsigned int count = nfs_inode_errors(fs_stub_base(stub), &latest);

	if (!node)
		return;
	node->error = (uint8_t)-latest;
	node->errors = (uint16_t)count;
}

int node_obtain(struct fs_inode *inode)
{
	const struct rdmanfs_fh *fh;
	struct rdmanfs_fh room;
	struct node_record *node;

	if (node_of(inode->stub))
		return 0;
	fh = nfs_inode_handle(inode->base, &room);
	node = ledger_add(mount_of(inode)->ledger,
			  node_size(mount_of(inode), fh->len));
	if (!node)
		return -ENOMEM;
	node->flags = (inode->attr.mode & S_IFMT) >> NODE_TYPE_SHIFT;
	if (inode == inode->cache->root)
		node->flags |= NODE_IS_ROOT;
	node->handle_length = (uint8_t)fh->len;
	memcpy(node->handle, fh->data, fh->len);
	atomic_init(&node->stub, (uintptr_t)inode->stub);
	ledger_publish(node, RECORD_NODE);
	kernel_stub_of(inode->stub)->node = node;
	node_set_safe_size(inode, kernel_of(inode)->safe_size);
	account(inode->stub, true);
	return 0;
}

void node_stub_freed(struct fs_stub *stub)
{
	struct node_record *node = node_of(stub);
	struct mount *mount = mount_of_stub(stub);

	if (!node)
		return;
	if (S_ISDIR(type_of(node)))
		loans_drop_inherited(mount, node);
	ledger_remove(mount->ledger, node);
	account(stub, false);
}

/* Sleeping and waking */

static void add_sleeper(const struct mount *mount,
			const struct node_record *node)
{
	struct sleepers *all = mount->sleepers;
	size_t slot = nfs_table_hash(node->handle, node->handle_length, 0);

	while (all->slots[slot & all->mask])
		slot++;
	all->slots[slot & all->mask] = ledger_ref_of(mount->ledger, node);
	all->count++;
}

static struct node_record *take_sleeper(const struct mount *mount,
					const struct rdmanfs_fh *fh)
{
	struct sleepers *all = mount->sleepers;

	for (size_t at = nfs_table_hash(fh->data, fh->len, 0);; at++) {
		ledger_ref *slot = &all->slots[at & all->mask];
		struct node_record *node = node_at(mount, *slot);

		if (!*slot)
			return NULL;
		if (node && node->handle_length == fh->len &&
		    !memcmp(node->handle, fh->data, fh->len)) {
			*slot = WOKEN;
			all->count--;
			return node;
		}
	}
}

/* A file may still be closing after the kernel has forgotten its inode. */
static void mark_open_files(const struct mount *mount)
{
	const struct handle_record *file;

	ledger_for_each(file, mount->ledger, RECORD_FILE) {
		struct node_record *node = node_at(mount, file->node);

		if (node)
			node->flags |= NODE_HAS_FILES;
	}
}

static int inherit(const struct mount *mount, struct node_record *node)
{
	bool wanted = node->flags & (NODE_IS_ROOT | NODE_HAS_FILES);

	if (node->handle_length > RDMANFS_MAX_HANDLE ||
	    node_size(mount, node->handle_length) >
		    ledger_size_of(mount->ledger, node))
		return -EBADMSG;
	if (!wanted && !node->lookups) {
		ledger_remove(mount->ledger, node);
		return 0;
	}
	node->flags &= ~NODE_HAS_FILES;
	atomic_init(&node->stub, 0);
	if (S_ISDIR(type_of(node)))
		node->first_loan = 0;
	add_sleeper(mount, node);
	return 0;
}

int nodes_inherit(struct mount *mount)
{
	size_t count, slots = 2;
	const ledger_ref *refs =
		ledger_inherited(mount->ledger, RECORD_NODE, &count);
	int rc = 0;

	while (slots <= count + count / 2)
		slots *= 2;
	mount->sleepers =
		calloc(1, sizeof(struct sleepers) + slots * sizeof(ledger_ref));
	if (!mount->sleepers)
		return -ENOMEM;
	mount->sleepers->mask = slots - 1;
	mark_open_files(mount);
	for (size_t i = 0; i < count && !rc; i++) {
		struct node_record *node = node_at(mount, refs[i]);

		rc = node ? inherit(mount, node) : -EBADMSG;
	}
	return rc;
}

void nodes_destroy(struct mount *mount)
{
	free(mount->sleepers);
	mount->sleepers = NULL;
}

void node_stub_made(struct fs_stub *stub)
{
	struct mount *mount = mount_of_stub(stub);
	struct nfs_inode *base = fs_stub_base(stub);
	struct node_record *node;
	struct rdmanfs_fh fh;

	if (!mount->sleepers)
		return;
	node = take_sleeper(mount, nfs_inode_handle(base, &fh));
	if (!node)
		return;
	if (!mount->sleepers->count)
		nodes_destroy(mount);
	if (node->lookups)
		fs_stub_pin(stub);
	nfs_inode_inherit_errors(base, node->errors, -node->error);
	kernel_stub_of(stub)->node = node;
	account(stub, true);
	node->stub = (uintptr_t)stub;
}

/*
 * Without "writeback" its size begins as 0, since that of a write which never
 * ran would put the next append past the end.
 */
static void wake_file(struct fs_inode *inode, const struct node_record *node)
{
	struct kernel_inode *kernel = kernel_of(inode);

	inode->errors_seen = node->errors;
	inode->errors_reported = node->errors;
	inode->errors_synced = node->errors_synced;
	kernel->safe_size = node->safe_size;
	kernel->has_pages = true;
	kernel->outdated = true;
	kernel->dropped = true;
	kernel->unseen = node->flags & NODE_UNSEEN;
	kernel->superseded = mount_of(inode)->settings->writeback;
	kernel->may_be_long = !kernel->superseded;
	if (!kernel->superseded)
		return;
	inode->attr.size = node->safe_size;
	memcpy(&kernel->mtime, node->handle + node->handle_length,
	       sizeof(kernel->mtime));
}

void node_unpacked(struct fs_inode *inode)
{
	const struct node_record *node = node_of(inode->stub);
	uint64_t until = mount_of(inode)->inherited_until;

	if (!node || inode->attr.mode)
		return;
	inode->attr.mode = type_of(node);
	kernel_of(inode)->generation = 0;
	kernel_of(inode)->attr_until = until;
	kernel_stub_of(inode->stub)->lent_until = until / NS_PER_SEC + 1;
	if (S_ISREG(inode->attr.mode))
		wake_file(inode, node);
}

struct fs_inode *node_inode(const struct mount *mount, struct node_record *node)
{
	struct rdmanfs_fh fh;
	struct fs_inode *inode;

	if (!node)
		return NULL;
	if (node->stub)
		return fs_stub_inode(record_pointer(node->stub));
	fh.len = node->handle_length;
	memcpy(fh.data, node->handle, fh.len);
	inode = fs_inode_find(mount->cache, &fh);
	/* The server had given the handle to something else. */
	if (inode && node_of(inode->stub) != node) {
		fs_inode_put(inode);
		return NULL;
	}
	return inode;
}

struct fs_stub *node_stub(const struct mount *mount, struct node_record *node)
{
	if (node && !node->stub && node->lookups)
		fs_inode_put(node_inode(mount, node));
	return node ? record_pointer(node->stub) : NULL;
}

struct fs_stub *stub_of(const struct mount *mount, fuse_ino_t id)
{
	if (id == FUSE_ROOT_ID)
		return mount->cache->root->stub;
	return node_stub(mount, node_at(mount, (ledger_ref)id));
}

struct fs_inode *inode_get(const struct mount *mount, fuse_ino_t id)
{
	if (id == FUSE_ROOT_ID)
		return fs_inode_get(mount->cache->root);
	return node_inode(mount, node_at(mount, (ledger_ref)id));
}
