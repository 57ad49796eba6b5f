// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/dirents.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"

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
	struct node **given; /* each is a look-up, if the answer is taken */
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

size_t next_to_list(const struct open_dir *dir, size_t index)
{
	while (index < dir->page->count &&
	       listed_before(&dir->listed, dir->page->entries[index].name))
		index++;
	return index;
}

/* With no room, it only gives the size. */
static size_t put_dirent(const struct dirents *out, size_t room,
			 const char *text, const struct fuse_entry_param *entry,
			 off_t next)
{
	const struct request *rq = out->rq;
	char *place = room ? out->data + out->used : NULL;

	return rq->list.plus ? fuse_add_direntry_plus(rq->req, place, room,
						      text, entry, next) :
			       fuse_add_direntry(rq->req, place, room, text,
						 &entry->attr, next);
}

static void lend(struct dirents *out, const char *text,
		 struct fuse_entry_param *entry)
{
	const struct request *rq = out->rq;
	struct name *name = name_find(rq->mount, rq->node, text);

	if (!name || !name->node || rq->mount->nr_evictions > MAX_EVICTIONS)
		return;
	entry->entry_timeout = kernel_name_lend(name);
	if (!entry->entry_timeout)
		return;
	entry->ino = node_id(rq->mount, name->node);
	entry->attr_timeout = kernel_attr_tell(rq, name->node, &entry->attr);
	out->given[out->nr_given++] = name->node;
}

static bool add_dirent(struct dirents *out, const struct page_entry *from,
		       off_t next)
{
	struct fuse_entry_param entry = { .attr = { .st_ino = from->inode,
						    .st_mode = from->mode } };
	size_t room = out->rq->list.size - out->used;

	if (put_dirent(out, 0, from->name, &entry, next) > room)
		return false;
	if (out->rq->list.plus)
		lend(out, from->name, &entry);
	out->used += put_dirent(out, room, from->name, &entry, next);
	return true;
}

static void add_dots(struct dirents *out)
{
	const struct request *rq = out->rq;
	const struct node *dir = rq->node;
	const struct node *parent = dir->name ? dir->name->dir : dir;
	const struct page_entry dots[NR_DOTS] = {
		{ ".", 0, inode_number(rq->mount, &dir->attr), S_IFDIR },
		{ "..", 0, inode_number(rq->mount, &parent->attr), S_IFDIR },
	};

	for (uint64_t i = (uint64_t)rq->list.offset; i < NR_DOTS; i++)
		add_dirent(out, &dots[i], (off_t)i + 1);
}

static void send_dirents(struct dirents *out, size_t index)
{
	const struct open_dir *dir = out->rq->list.dir;
	const struct page_entry *entries = dir->page->entries;

	add_dots(out);
	while (index < dir->page->count &&
	       add_dirent(out, &entries[index],
			  offset_of(entries[index].cookie)))
		index = next_to_list(dir, index + 1);
	if (!fuse_reply_buf(request_claim(out->rq), out->data, out->used))
		for (size_t i = 0; i < out->nr_given; i++)
			out->given[i]->lookups++;
}

void reply_dirents(struct request *rq, size_t index)
{
	struct dirents out = {
		.rq = rq,
		.data = malloc(rq->list.size),
		.given = calloc(rq->list.dir->page->count + 1,
				sizeof(struct node *)),
	};

	if (out.data && out.given)
		send_dirents(&out, index);
	free(out.data);
	free(out.given);
	reply_status(rq, -ENOMEM); /* unless it has been answered */
}
