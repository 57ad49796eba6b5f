// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/silly.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/fs/entries.h"
#include "rpc/fs/settle.h"
#include "rpc/nfs/calls/cached.h"

struct fs_silly_name {
	/*
	 * Made in advance, with the rights of whoever removed the file. Its
	 * inode is the directory.
	 */
	struct fs_op remover;
	bool doomed; /* the directory counts it as unsettled */
	uint64_t file_ticket; /* the file does, once the REMOVE is due */
	char text[sizeof(".nfs") + 16 + 8];
};

static struct fs_silly_name *silly_of(struct fs_op *remover)
{
	return caa_container_of(remover, struct fs_silly_name, remover);
}

bool fs_silly_name_is(const struct fs_inode *inode, const struct fs_inode *dir,
		      const char *name)
{
	return inode && inode->silly && inode->silly->remover.inode == dir &&
	       !strcmp(inode->silly->text, name);
}

bool fs_silly_name_needed(const struct fs_inode *inode)
{
	return inode && !S_ISDIR(inode->attr.mode) && inode->opens &&
	       !inode->silly;
}

static void silly_free(struct fs_op *remover)
{
	remover->cache->nr_silly_names--;
	free(silly_of(remover));
}

static struct fs_silly_name *silly_create(struct fs_op *op,
					  struct fs_inode *dir)
{
	struct fs_silly_name *silly = calloc(1, sizeof(*silly));

	if (!silly)
		return NULL;
	op->cache->nr_silly_names++;
	fs_op_init(&silly->remover, op->cache, silly_free);
	silly->remover.inode = fs_inode_get(dir);
	silly->remover.victim = fs_inode_get(op->victim);
	silly->remover.cred = *fs_op_cred(op);
	/* With the file id in it, it can only replace a link to this file. */
	(void)snprintf(silly->text, sizeof(silly->text),
		       ".nfs%016" PRIx64 "%08" PRIx32, op->victim->attr.fileid,
		       (uint32_t)op->cache->silly_serial++);
	return silly;
}

/* A doomed name is about to go, which is worth a listing's waiting for. */
static void set_doomed(struct fs_silly_name *silly, bool doomed)
{
	struct fs_op *remover = &silly->remover;

	if (silly->doomed == doomed)
		return;
	silly->doomed = doomed;
	if (doomed)
		remover->ticket = fs_unsettle(remover->inode);
	else
		fs_settle(remover->inode, remover->ticket);
}

static void removed(struct fs_op *op, int status)
{
	fs_entry_removed(op, silly_of(op)->text, status);
	set_doomed(silly_of(op), false);
	op->victim->silly_removals--;
	op->victim->silly_removed_at = fs_now(op->cache);
	fs_settle(op->victim, silly_of(op)->file_ticket);
	fs_op_put(op);
}

static void send_remove(struct fs_op *op, int status)
{
	(void)status;
	fs_op_sent(op,
		   nfs_remove_cached(op->cache->fs, fs_handle(op->inode),
				     silly_of(op)->text, fs_base(op->victim),
				     &op->result, fs_op_call(op, removed)));
}

static void silly_remove(struct fs_silly_name *silly)
{
	struct fs_inode *file = silly->remover.victim;

	file->silly_removals++;
	silly->file_ticket = fs_unsettle(file);
	set_doomed(silly, true);
	fs_op_schedule(&silly->remover, send_remove, 0);
}

/* Holds the directory of its silly name, and returns it; or NULL. */
static struct fs_inode *hold_dir(const struct fs_inode *inode)
{
	while (inode->silly) {
		struct fs_inode *dir = inode->silly->remover.inode;

		fs_hold(dir);
		if (inode->silly && inode->silly->remover.inode == dir)
			return dir;
		fs_unhold(dir);
	}
	return NULL;
}

void fs_silly_review(struct fs_inode *inode)
{
	struct fs_inode *dir = hold_dir(inode);

	if (!dir)
		return;
	if (!inode->opens && cds_list_empty(&inode->files)) {
		silly_remove(inode->silly);
		inode->silly = NULL;
	} else {
		set_doomed(inode->silly, !inode->opens);
	}
	fs_unhold(dir);
}

void fs_silly_keep(struct fs_op *op)
{
	struct fs_inode *inode = op->victim;

	/* If two of its links were hidden at once, one is enough. */
	if (inode->silly) {
		silly_remove(op->hide.silly);
		return;
	}
	inode->silly = op->hide.silly;
	fs_silly_review(inode);
}

static void hidden(struct fs_op *op, int status)
{
	struct fs_silly_name *silly = op->hide.silly;
	struct fs_inode *dir = silly->remover.inode;

	fs_entry_renamed(op, op->victim, dir, op->hide.name, dir, silly->text,
			 status);
	if (status)
		fs_op_put(&silly->remover);
	fs_op_return(op, status);
}

void fs_silly_hide(struct fs_op *op, struct fs_inode *dir, const char *name,
		   fs_step_fn next)
{
	struct fs_silly_name *silly = silly_create(op, dir);

	if (!silly) {
		next(op, -ENOMEM);
		return;
	}
	fs_op_push(op, next);
	op->must_complete = true;
	op->hide.silly = silly;
	op->hide.name = name;
	fs_op_sent(op, nfs_rename_cached(op->cache->fs, fs_handle(dir), name,
					 fs_base(op->victim), fs_handle(dir),
					 silly->text, NULL, &op->result,
					 fs_op_call(op, hidden)));
}

static void restored(struct fs_op *op, int status)
{
	struct fs_silly_name *silly = op->hide.silly;
	struct fs_inode *dir = silly->remover.inode;

	fs_entry_renamed(op, op->victim, dir, silly->text, dir, op->hide.name,
			 status);
	/* The rename did nothing if the name had become a link to it again. */
	if (!status)
		silly_remove(silly);
	else /* better left than removed */
		fs_op_put(&silly->remover);
	fs_op_return(op, status);
}

void fs_silly_restore(struct fs_op *op, fs_step_fn next)
{
	const struct fs_silly_name *silly = op->hide.silly;
	const struct rdmanfs_fh *dir = fs_handle(silly->remover.inode);

	fs_op_push(op, next);
	fs_op_sent(op, nfs_rename_cached(op->cache->fs, dir, silly->text,
					 fs_base(op->victim), dir,
					 op->hide.name, NULL, &op->result,
					 fs_op_call(op, restored)));
}
