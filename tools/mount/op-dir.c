// SPDX-License-Identifier: BSD-3-Clause
/* Opening directories, and finding the page that a listing needs next. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/mount/dirents.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/need.h"
#include "tools/mount/ops.h"

/* In one request; a directory that changes faster cannot be listed. */
#define MAX_RESCANS 16

static void hold_page(struct open_dir *dir, struct page *page)
{
	page_put(dir->page);
	dir->page = page;
}

static void dir_opened(struct request *rq, int status)
{
	struct fuse_file_info fi = { 0 };
	struct open_dir *dir;

	if (status) {
		reply_status(rq, status);
		return;
	}
	dir = open_dir_create(rq->node);
	if (!dir) {
		reply_status(rq, -ENOMEM);
		return;
	}
	dir->cred = *request_cred(rq);
	fi.fh = (uintptr_t)dir;
	if (fuse_reply_open(request_claim(rq), &fi))
		open_dir_destroy(dir);
	request_destroy(rq);
}

/* What follows a listing must agree with it. */
static void recall_names(struct request *rq, int status)
{
	struct node *dir = rq->node;

	if (status) {
		reply_status(rq, status);
		return;
	}
	if (dir->kernel.generation != dir->generation)
		kernel_names_recall(dir);
	need_names_recalled(rq, dir, dir_opened);
}

static void find_searchers(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		need_searchers(rq, rq->node, recall_names);
}

static void revalidate_dir(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		need_attr_for_open(rq, rq->node, find_searchers);
}

static void check_dir(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		need_access(rq, rq->node, R_OK, revalidate_dir);
}

static void open_dir(struct request *rq)
{
	need_settled(rq, rq->node, check_dir);
}

static void op_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	(void)fi;
	if (rq)
		request_start(rq, open_dir);
}

static void op_releasedir(fuse_req_t req, fuse_ino_t id,
			  struct fuse_file_info *fi)
{
	struct mount *mount = fuse_req_userdata(req);

	(void)id;
	mount_lock(mount);
	open_dir_destroy(handle_pointer(fi->fh));
	mount_unlock(mount);
	fuse_reply_err(req, 0);
}

static void seek(struct request *rq, const struct page *page)
{
	rq->list.start = (struct rdmanfs_cursor){ .cookie = rq->list.cookie };
	if (page && rq->list.cookie)
		memcpy(rq->list.start.verifier, page->end.verifier,
		       sizeof(page->end.verifier));
	listed_clear(rq->mount, &rq->list.dir->listed, rq->list.cookie);
}

static void leave_page(struct request *rq, const struct page *page)
{
	for (size_t i = 0; i < page->count; i++)
		listed_add(rq->mount, &rq->list.dir->listed,
			   page->entries[i].name);
	rq->list.cookie = page->end.cookie;
}

/* Answers from the open page if it can; else says which page comes next. */
static bool answer_from(struct request *rq, const struct page *page)
{
	ssize_t index = page ? page_index_after(page, rq->list.cookie) : -1;

	if (!page || (index < 0 && !rq->list.seeking)) {
		seek(rq, page);
		return false;
	}
	if (index >= 0) {
		size_t next = next_to_list(rq->list.dir, (size_t)index);

		if (page->eof || next < page->count) {
			reply_dirents(rq, next);
			return true;
		}
		leave_page(rq, page);
	} else if (page->eof) {
		/* The place has gone, and we cannot tell what came after it. */
		reply_status(rq, -EIO);
		return true;
	}
	rq->list.start = page->end;
	return false;
}

static void page_read(struct request *rq, int status);

static void read_page(struct request *rq)
{
	unsigned int flags =
		rq->mount->settings->readdir_plus ? RDMANFS_READDIR_PLUS : 0;

	rq->list.cursor = rq->list.start;
	request_sent(rq,
		     rdmanfs_readdir(rq->mount->fs, &rq->node->fh,
				     &rq->list.cursor, flags, &rq->list.listing,
				     &rq->result, request_call(rq, page_read)));
}

static void advance(struct request *rq, int status)
{
	struct open_dir *dir = rq->list.dir;

	if (status) {
		reply_status(rq, status);
		return;
	}
	while (!answer_from(rq, dir->page)) {
		struct page *page =
			pages_find(rq->mount, rq->node, &rq->list.start);

		if (!page) {
			read_page(rq);
			return;
		}
		hold_page(dir, page);
	}
}

static void cache_names(struct request *rq)
{
	const struct rdmanfs_entry *entry;
	struct mount *mount = rq->mount;

	for (size_t i = 0; (entry = rdmanfs_listing_entry(rq->list.listing, i));
	     i++) {
		struct node *node;

		if (!entry->fh || !entry->attr)
			continue;
		node = node_obtain(mount, entry->fh, entry->attr, rq->sent);
		if (node && node != mount->root && node != rq->node)
			name_set(mount, rq->node, entry->name, node, true);
		node_put(mount, node);
	}
}

static struct page *take_listing(struct request *rq)
{
	struct node *dir = rq->node;
	bool current = rq->sent > dir->entries_changed_at;
	struct page *page = page_create(rq->mount, dir, rq->list.listing);

	node_update(rq->mount, dir,
		    rq->result.dir.attr.mode ? &rq->result.dir :
					       &rq->result.object,
		    rq->sent, NODE_SEEN);
	if (page) {
		page->start = rq->list.start;
		page->end = rq->list.cursor;
	}
	if (page && current) {
		pages_add(rq->mount, dir, page);
		cache_names(rq);
		if (!page->start.cookie)
			dir->entries_wanted = false;
	}
	rdmanfs_listing_destroy(rq->list.listing);
	return page;
}

/*
 * The server has withdrawn its cookies. Start from the top, and leave out the
 * names that were listed or, if we do not know them, look for the cookie.
 */
static void rescan(struct request *rq)
{
	struct listed *listed = &rq->list.dir->listed;

	if (rq->list.rescans++ == MAX_RESCANS) {
		reply_status(rq, -EIO);
		return;
	}
	rq->list.seeking = listed->incomplete;
	if (!listed->incomplete) {
		listed_start_again(listed);
		rq->list.cookie = 0;
	}
	rq->list.start = (struct rdmanfs_cursor){ 0 };
	node_invalidate(rq->node);
	read_page(rq);
}

static void page_read(struct request *rq, int status)
{
	struct page *page = status ? NULL : take_listing(rq);

	/* The kernel may have closed the directory by now. */
	if (rq->abandoned) {
		page_put(page);
		request_destroy(rq);
	} else if (status == -ESPIPE) {
		rescan(rq);
	} else if (!page) {
		reply_status(rq, status ? status : -ENOMEM);
	} else {
		hold_page(rq->list.dir, page);
		advance(rq, 0);
	}
}

static void read_dir(struct request *rq)
{
	bool rewound = !rq->list.offset && rq->list.dir->page;

	if (rewound) {
		hold_page(rq->list.dir, NULL);
		need_attr(rq, rq->node, advance);
	} else {
		advance(rq, 0);
	}
}

static void start_listing(fuse_req_t req, fuse_ino_t id, size_t size,
			  off_t offset, const struct fuse_file_info *fi,
			  bool plus)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (!rq)
		return;
	rq->list.dir = handle_pointer(fi->fh);
	rq->cred = rq->list.dir->cred;
	rq->has_groups = true;
	rq->list.size = size;
	rq->list.offset = offset;
	rq->list.cookie = cookie_of(offset);
	rq->list.plus = plus;
	request_start(rq, read_dir);
}

static void op_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		       struct fuse_file_info *fi)
{
	start_listing(req, id, size, offset, fi, false);
}

static void op_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size,
			   off_t offset, struct fuse_file_info *fi)
{
	start_listing(req, id, size, offset, fi, true);
}

void add_dir_ops(struct fuse_lowlevel_ops *ops)
{
	ops->opendir = op_opendir;
	ops->readdir = op_readdir;
	ops->readdirplus = op_readdirplus;
	ops->releasedir = op_releasedir;
}
