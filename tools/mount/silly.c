// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/silly.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/mount/entries.h"
#include "tools/mount/need.h"

struct silly_name {
	struct node *dir;
	/* Made in advance, with the rights of whoever removed the file. */
	struct request *remover;
	bool doomed; /* the directory counts it as unsettled */
	char text[sizeof(".nfs") + 16 + 8];
};

bool silly_name_is(const struct node *node, const struct node *dir,
		   const char *name)
{
	return node && node->silly && node->silly->dir == dir &&
	       !strcmp(node->silly->text, name);
}

bool silly_name_needed(const struct node *node)
{
	return node && !S_ISDIR(node->attr.mode) && node->opens && !node->silly;
}

static struct silly_name *silly_create(struct request *rq, struct node *dir)
{
	struct silly_name *silly = calloc(1, sizeof(*silly));

	if (!silly)
		return NULL;
	silly->remover = request_create_internal(rq->mount);
	if (!silly->remover) {
		free(silly);
		return NULL;
	}
	rq->mount->nr_silly_names++;
	silly->dir = dir;
	silly->remover->node = node_get(dir);
	silly->remover->victim = node_get(rq->victim);
	silly->remover->cred = *request_cred(rq);
	silly->remover->hide.silly = silly;
	/* With the file id in it, it can only replace a link to this file. */
	(void)snprintf(silly->text, sizeof(silly->text),
		       ".nfs%016" PRIx64 "%08" PRIx32, rq->victim->attr.fileid,
		       rq->mount->silly_serial++);
	return silly;
}

/* A doomed name is about to go, which is worth a listing's waiting for. */
static void set_doomed(struct silly_name *silly, bool doomed)
{
	if (silly->doomed == doomed)
		return;
	silly->doomed = doomed;
	if (doomed)
		silly->remover->ticket = node_unsettle(silly->dir);
	else
		node_settle(silly->dir, silly->remover->ticket);
}

static void silly_destroy(struct silly_name *silly)
{
	set_doomed(silly, false);
	silly->remover->mount->nr_silly_names--;
	request_destroy(silly->remover);
	free(silly);
}

static void removed(struct request *rq, int status)
{
	entry_removed(rq, rq->victim, rq->node, rq->hide.silly->text, status);
	silly_destroy(rq->hide.silly);
}

static void silly_remove(struct mount *mount, struct node *node)
{
	struct silly_name *silly = node->silly;
	struct request *rq;

	if (!silly)
		return;
	set_doomed(silly, true);
	node->silly = NULL;
	rq = silly->remover;
	request_sent(rq,
		     rdmanfs_remove(mount->fs, &silly->dir->fh, silly->text,
				    &rq->result, request_call(rq, removed)));
}

void silly_review(struct mount *mount, struct node *node)
{
	if (!node->opens && cds_list_empty(&node->files))
		silly_remove(mount, node);
	else if (node->silly)
		set_doomed(node->silly, !node->opens);
}

static void hidden(struct request *rq, int status)
{
	struct silly_name *silly = rq->hide.silly;

	entry_renamed(rq, rq->victim, silly->dir, rq->hide.name, silly->dir,
		      silly->text, status);
	if (status)
		silly_destroy(silly);
	rq->resume(rq, status);
}

void silly_keep(struct request *rq)
{
	struct node *node = rq->victim;

	/* If two of its links were hidden at once, one is enough. */
	silly_remove(rq->mount, node);
	node->silly = rq->hide.silly;
	silly_review(rq->mount, node);
}

void silly_hide(struct request *rq, struct node *dir, const char *name,
		step_fn next)
{
	struct silly_name *silly = silly_create(rq, dir);

	if (!silly) {
		next(rq, -ENOMEM);
		return;
	}
	rq->resume = next;
	rq->must_complete = true;
	rq->hide.silly = silly;
	rq->hide.name = name;
	request_sent(rq, rdmanfs_rename(rq->mount->fs, &dir->fh, name, &dir->fh,
					silly->text, &rq->result,
					request_call(rq, hidden)));
}

static void restored(struct request *rq, int status)
{
	struct silly_name *silly = rq->hide.silly;

	entry_renamed(rq, rq->victim, silly->dir, silly->text, silly->dir,
		      rq->hide.name, status);
	/* If it is still there, it is better left than removed. */
	silly_destroy(silly);
	rq->resume(rq, status);
}

void silly_restore(struct request *rq, step_fn next)
{
	const struct silly_name *silly = rq->hide.silly;

	rq->resume = next;
	request_sent(rq,
		     rdmanfs_rename(rq->mount->fs, &silly->dir->fh, silly->text,
				    &silly->dir->fh, rq->hide.name, &rq->result,
				    request_call(rq, restored)));
}
