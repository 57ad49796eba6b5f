// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/intents.h"

#include <errno.h>

#include "rpc/fs/lookup.h"
#include "rpc/fs/names.h"
#include "rpc/fs/silly.h"

static int intend(struct request *rq, uint8_t kind,
		  const struct fs_inode *object)
{
	bool has_name = kind == RECORD_NAME_INTENT;
	struct intent_record *intent;

	if (rq->intent)
		return 0;
	intent = ledger_add(mount_of(&rq->op)->ledger,
			    sizeof(*intent) +
				    has_name * sizeof(intent->object[0]));
	if (!intent)
		return -ENOMEM;
	intent->unique = rq->unique;
	if (!has_name)
		intent->offset = rq->op.io.offset;
	else if (object)
		nfs_inode_handle(object->base, intent->object);
	ledger_publish(intent, kind);
	rq->intent = intent;
	return 0;
}

int intend_append(struct request *rq)
{
	struct handle_record *file = kernel_file_of(rq->op.file)->record;
	int rc = intend(rq, RECORD_APPEND_INTENT, NULL);

	if (!rc && rq->unique > file->last_append)
		file->last_append = rq->unique;
	return rc;
}

/* Pieces that are moved wait for the earlier ones, so that one was not. */
bool append_has_its_place(const struct request *rq)
{
	return rq->had_begun ||
	       (rq->resent &&
		rq->unique < kernel_file_of(rq->op.file)->record->last_append);
}

int intend_to_make(struct request *rq)
{
	return intend(rq, RECORD_NAME_INTENT, NULL);
}

int status_of_making(const struct request *rq, int status)
{
	return rq->had_begun && status == -EEXIST ? -EIO : status;
}

static void drop_child(struct fs_op *op)
{
	fs_unhold(op->child);
	fs_inode_put(op->child);
	op->child = NULL;
	op->attr_fetched = NULL;
}

/* After a look-up: whether it found what the name had led to. */
static bool found_object(struct fs_op *op, int status)
{
	const struct request *rq = request_of(op);
	bool found =
		!status && rq->had_begun &&
		!nfs_handle_compare(rq->intent->object, fs_handle(op->child));

	drop_child(op);
	return found;
}

static void look_up_if_needed(struct fs_op *op, fs_step_fn next)
{
	if (request_of(op)->had_begun ||
	    (mount_of(op)->has_inherited &&
	     !fs_name_peek(op->inode, op->name).set_at))
		fs_lookup_on_server(op, next);
	else
		next(op, -ENOENT);
}

static void intend_to_move(struct fs_op *op)
{
	int rc;

	op->child = fs_name_hold(op->inode, op->name, NULL);
	rc = intend(request_of(op), RECORD_NAME_INTENT, op->child);
	drop_child(op);
	fs_op_resume(op, rc);
}

static void judge_source(struct fs_op *op, int status)
{
	const struct request *rq = request_of(op);
	bool still_there = found_object(op, status);

	if (status && status != -ENOENT && status != -ELOOP)
		fs_op_resume(op, status);
	else if (!rq->had_begun)
		intend_to_move(op);
	else if (still_there)
		fs_op_resume(op, 0);
	else if (op->to_name ? rq->found_at_target : status == -ENOENT)
		fs_op_resume(op, ALREADY_DONE);
	else
		fs_op_resume(op, -EIO);
}

void need_to_remove(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	look_up_if_needed(op, judge_source);
}

static void swap_names(struct fs_op *op)
{
	struct fs_inode *dir = op->inode;
	const char *name = op->name;

	op->inode = op->other;
	op->name = op->to_name;
	op->other = dir;
	op->to_name = name;
}

static void judge_target(struct fs_op *op, int status)
{
	request_of(op)->found_at_target = found_object(op, status);
	swap_names(op);
	if (status && status != -ENOENT && status != -ELOOP)
		fs_op_resume(op, status);
	else
		look_up_if_needed(op, judge_source);
}

void need_to_rename(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	swap_names(op);
	look_up_if_needed(op, judge_target);
}

void rename_ended(const struct request *rq, int status)
{
	struct mount *mount = mount_of(&rq->op);
	struct ledger_silly_name *name =
		rq->had_begun ? ledger_at(mount->ledger, rq->intent->silly_name,
					  LEDGER_SILLY_NAME, sizeof(*name)) :
				NULL;

	if (!name)
		return;
	name->makes_way = status != 0;
	if (status || fs_silly_adopt(mount->cache, name))
		ledger_remove(mount->ledger, name);
}

static void judge_link(struct fs_op *op, int status)
{
	if (!status && op->child == op->other) {
		fs_op_resume(op, ALREADY_DONE);
		return;
	}
	drop_child(op);
	fs_op_resume(op, status == -ENOENT ? 0 : status);
}

void need_to_link(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	if (request_of(op)->had_begun)
		fs_lookup_on_server(op, judge_link);
	else
		fs_op_resume(op, intend_to_make(request_of(op)));
}
