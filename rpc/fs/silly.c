// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/silly.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/entries.h"
#include "rpc/fs/settle.h"
#include "rpc/nfs/calls/cached.h"

struct fs_silly_name {
	/*
	 * Made in advance, with the rights of whoever removed the file. Its
	 * inode is the directory.
	 */
	struct fs_op remover;
	struct ledger_silly_name *record; /* or NULL */
	bool unsure; /* an earlier process may not have made it */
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
	       (!inode->silly || inode->silly->unsure);
}

static void silly_free(struct fs_op *remover)
{
	ledger_remove(remover->cache->fs->ledger, silly_of(remover)->record);
	remover->cache->nr_silly_names--;
	free(silly_of(remover));
}

static struct fs_silly_name *silly_alloc(struct fs_inode *dir,
					 struct fs_inode *file,
					 const struct rpcrdma_cred *cred)
{
	struct fs_silly_name *silly = calloc(1, sizeof(*silly));

	if (!silly)
		return NULL;
	dir->cache->nr_silly_names++;
	fs_op_init(&silly->remover, dir->cache, silly_free);
	silly->remover.inode = fs_inode_get(dir);
	silly->remover.victim = fs_inode_get(file);
	silly->remover.cred = *cred;
	return silly;
}

/* Without room, a later process leaves the name behind. */
static void add_record(const struct fs_op *op, struct fs_silly_name *silly)
{
	struct ledger *ledger = op->cache->fs->ledger;
	struct ledger_silly_name *record = ledger_add(ledger, sizeof(*record));

	if (!record)
		return;
	record->makes_way = op->to_name != NULL;
	record->tag = op->tag;
	record->cred = silly->remover.cred;
	nfs_inode_handle(silly->remover.inode->base, &record->dir);
	nfs_inode_handle(silly->remover.victim->base, &record->file);
	memcpy(record->text, silly->text, sizeof(silly->text));
	ledger_publish(record, LEDGER_SILLY_NAME);
	silly->record = record;
}

static struct fs_silly_name *silly_create(struct fs_op *op,
					  struct fs_inode *dir)
{
	struct fs_silly_name *silly =
		silly_alloc(dir, op->victim, fs_op_cred(op));

	if (!silly)
		return NULL;
	/* With the file id in it, it can only replace a link to this file. */
	(void)snprintf(silly->text, sizeof(silly->text),
		       ".nfs%016" PRIx64 "%08" PRIx32, op->victim->attr.fileid,
		       (uint32_t)op->cache->silly_serial++);
	if (op->cache->fs->ledger)
		add_record(op, silly);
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

/* If two of its links were hidden at once, one is enough. */
static void keep(struct fs_silly_name *silly)
{
	struct fs_inode *inode = silly->remover.victim, *dir;

	if (inode->silly && (silly->unsure || !inode->silly->unsure)) {
		silly_remove(silly);
		return;
	}
	dir = hold_dir(inode);
	if (dir)
		silly_remove(inode->silly);
	inode->silly = silly;
	fs_unhold(dir);
	fs_silly_review(inode);
}

void fs_silly_keep(struct fs_op *op)
{
	if (op->hide.silly->record)
		op->hide.silly->record->exists = true;
	keep(op->hide.silly);
}

int fs_silly_adopt(struct fs_cache *cache, struct ledger_silly_name *record)
{
	struct fs_inode *dir = fs_inode_find(cache, &record->dir);
	struct fs_inode *file = fs_inode_find(cache, &record->file);
	struct fs_silly_name *silly =
		dir && file ? silly_alloc(dir, file, &record->cred) : NULL;

	if (silly) {
		silly->record = record;
		silly->unsure = !record->exists;
		memcpy(silly->text, record->text, sizeof(silly->text) - 1);
		fs_hold(dir);
		fs_hold(file);
		keep(silly);
		fs_unhold(file);
		fs_unhold(dir);
	}
	fs_inode_put(file);
	fs_inode_put(dir);
	return silly ? 0 : -ENOMEM;
}

int fs_silly_adopt_all(struct fs_cache *cache)
{
	struct ledger_silly_name *record;
	int rc = 0;

	ledger_for_each(record, cache->fs->ledger, LEDGER_SILLY_NAME) {
		if (!ledger_handle_is_whole(&record->dir) ||
		    !ledger_handle_is_whole(&record->file) ||
		    !ledger_cred_is_whole(&record->cred))
			ledger_remove(cache->fs->ledger, record);
		else if (!fs_silly_awaits_rename(record))
			rc = rc ?: fs_silly_adopt(cache, record);
	}
	return rc;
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
