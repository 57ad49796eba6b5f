// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/dirents.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "rpc/fs/dir.h"
#include "rpc/fs/names.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-listings.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/kernel-refs.h"
#include "tools/mount/writeback.h"

/*
 * An offset is the server's cookie, so that seekdir(3) survives changes. Small
 * ones move up to make room for "." and ".."; large ones might overflow.
 */
#define NR_DOTS 2
#define LARGE_COOKIE (UINT64_C(1) << 62)
/* While this many names wait to be evicted, a listing lends no more. */
#define MAX_EVICTIONS 16384

struct dirents {
	struct request *rq;
	char *data;
	size_t used;
	struct fs_stub **given; /* each is a look-up, if the answer is taken */
	size_t nr_given;
};

static off_t offset_of(uint64_t cookie)
{
	return (off_t)(cookie < LARGE_COOKIE ? cookie + NR_DOTS : cookie);
}

uint64_t cookie_of(off_t offset)
{
	uint64_t cookie = (uint64_t)offset;

	if (cookie <= NR_DOTS)
		return 0;
	return cookie < LARGE_COOKIE ? cookie - NR_DOTS : cookie;
}

/* With no room, it only gives the size. */
static size_t put_dirent(const struct dirents *out, size_t room,
			 const char *text, const struct fuse_entry_param *entry,
			 off_t next)
{
	const struct request *rq = out->rq;
	char *place = room ? out->data + out->used : NULL;

	return rq->dirents.plus ? fuse_add_direntry_plus(rq->req, place, room,
							 text, entry, next) :
				  fuse_add_direntry(rq->req, place, room, text,
						    &entry->attr, next);
}

/*
 * The kernel takes these attributes in only as it copies the entries out, and
 * not at all if a write or a notice comes first. So a size that is in doubt
 * stays so. A recall waits for the caller's lock on the directory.
 */
static void lend(struct dirents *out, const char *text,
		 struct fuse_entry_param *entry)
{
	struct fs_inode *dir = out->rq->op.inode;
	struct fs_inode *inode = fs_name_hold(dir, text, NULL);

	if (!inode)
		return;
	entry->entry_timeout = kernel_name_lend(dir, text, inode);
	if (entry->entry_timeout > 0 && node_obtain(inode))
		entry->entry_timeout = 0;
	if (entry->entry_timeout > 0) {
		writeback_give_inode(out->rq, inode);
		entry->ino = node_id(inode);
		entry->attr_timeout =
			kernel_attr_tell(NULL, inode, &entry->attr);
		writeback_limit_name(inode, entry);
		/* We shall not hear whether it is looked at. */
		dir->entries_wanted = true;
		kernel_refs_add(inode);
		out->given[out->nr_given++] = inode->stub;
	}
	fs_unhold(inode);
	fs_inode_put(inode);
}

static bool add_dirent(struct dirents *out, const struct fs_dirent *from,
		       uint32_t type, off_t next)
{
	const struct request *rq = out->rq;
	struct fuse_entry_param entry = { .attr = { .st_ino = from->number,
						    .st_mode = type } };
	size_t room = rq->dirents.size - out->used;

	if (put_dirent(out, 0, from->name, &entry, next) > room)
		return false;
	if (mount_of(&rq->op)->nr_evictions > MAX_EVICTIONS)
		kernel_listing_outdate(rq->op.inode);
	else if (rq->dirents.plus)
		lend(out, from->name, &entry);
	out->used += put_dirent(out, room, from->name, &entry, next);
	return true;
}

static void add_dots(struct dirents *out)
{
	const struct fs_inode *dir = out->rq->op.inode;
	struct fs_inode *parent = fs_names_parent(dir);
	const struct fs_dirent dots[NR_DOTS] = {
		{ ".", 0, dir->number },
		{ "..", 0, parent ? parent->number : dir->number },
	};

	fs_inode_put(parent);
	for (uint64_t i = (uint64_t)out->rq->dirents.offset; i < NR_DOTS; i++)
		add_dirent(out, &dots[i], S_IFDIR, (off_t)i + 1);
}

static void send_dirents(struct dirents *out)
{
	const struct fs_dir *dir = out->rq->op.list.dir;
	const struct fs_dirent *entries = dir->batch->entries;
	size_t index = out->rq->op.list.index;

	add_dots(out);
	while (index < dir->batch->count &&
	       add_dirent(out, &entries[index], fs_dirent_type(&entries[index]),
			  offset_of(entries[index].cookie)))
		index = fs_dir_next(dir, index + 1);
	if (fuse_reply_buf(request_claim(out->rq), out->data, out->used))
		for (size_t i = 0; i < out->nr_given; i++)
			kernel_refs_forget(out->given[i], 1);
}

void reply_dirents(struct fs_op *op, int status)
{
	struct dirents out = { .rq = request_of(op) };

	if (!status) {
		out.data = malloc(out.rq->dirents.size);
		out.given = calloc(op->list.dir->batch->count + NR_DOTS,
				   sizeof(struct fs_stub *));
	}
	if (out.data && out.given)
		send_dirents(&out);
	free(out.data);
	free(out.given);
	reply_status(op, status ?: -ENOMEM); /* unless it has been answered */
}
