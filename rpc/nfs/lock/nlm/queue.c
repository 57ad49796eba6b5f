// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/nlm/queue.h"

#include <sys/param.h>

#include "rpc/nfs/core/inode.h"

/* A close has made its data safe, and the manager sees to what is left. */
void nlm_call_end(struct nlm_client *client, struct nlm_call *call, int status)
{
	if (client->serving == call)
		client->serving = NULL;
	cds_list_del(&call->link);
	nfs_op_complete_later(call->op,
			      call->op->proc == NFS_CLOSE ? 0 : status);
}

void nlm_call_sleep(struct nlm_client *client, struct nlm_call *call)
{
	call->due = nfs_now_ms() + nlm_backoff_ms(call->polls++);
	client->next_poll = MIN(client->next_poll, call->due);
	cds_list_del(&call->link);
	cds_list_add_tail(&call->link, &client->asleep);
}

static bool end_if_on(struct nlm_client *client, struct cds_list_head *list,
		      const struct nfs_op *op, int status)
{
	struct nlm_call *call;

	cds_list_for_each_entry(call, list, link) {
		if (call->op == op) {
			nlm_call_end(client, call, status);
			return true;
		}
	}
	return false;
}

/* One that is settling has taken effect. */
void nlm_call_cancel(struct nlm_client *client, const struct nfs_op *op)
{
	if (!end_if_on(client, &client->ready, op, -ECANCELED) &&
	    !end_if_on(client, &client->asleep, op, -ECANCELED))
		end_if_on(client, &client->settling, op, 0);
}

static void make_ready(struct nlm_client *client, struct nlm_call *call)
{
	call->since = nfs_now_ms();
	cds_list_del(&call->link);
	cds_list_add_tail(&call->link, &client->ready);
}

void nlm_calls_poll(struct nlm_client *client)
{
	uint64_t now = nfs_now_ms();
	struct nlm_call *call, *next;

	if (now < client->next_poll)
		return;
	client->next_poll = UINT64_MAX;
	cds_list_for_each_entry_safe(call, next, &client->asleep, link) {
		if (call->due <= now)
			make_ready(client, call);
		else
			client->next_poll = MIN(client->next_poll, call->due);
	}
}

void nlm_call_await_settling(struct nlm_client *client, struct nlm_call *call)
{
	struct nlm_call *waiter, *next;

	call->ticket = client->tickets;
	cds_list_del(&call->link);
	cds_list_add_tail(&call->link, &client->settling);
	cds_list_for_each_entry_safe(waiter, next, &client->asleep, link)
		if (waiter->op->file->inode == call->op->file->inode)
			make_ready(client, waiter);
}

void nlm_calls_settled(struct nlm_client *client)
{
	uint64_t unsettled = UINT64_MAX;
	struct nlm_call *call, *next;

	if (!cds_list_empty(&client->doubted))
		unsettled = cds_list_first_entry(&client->doubted,
						 struct nlm_owner, doubt_link)
				    ->first_ticket;
	cds_list_for_each_entry_safe(call, next, &client->settling, link) {
		if (call->ticket >= unsettled)
			return;
		nlm_call_end(client, call, call->error);
	}
}

void nlm_calls_blame(struct nlm_client *client, const struct nlm_owner *owner,
		     int error)
{
	struct nlm_call *call;

	cds_list_for_each_entry(call, &client->settling, link)
		if (call->op->proc == NFS_LOCK &&
		    call->op->lock.owner == owner->caller_id &&
		    !nfs_handle_compare(call->op->fh, &owner->fh))
			call->error = error;
}

static void fail_on(struct nlm_client *client, struct cds_list_head *list,
		    uint64_t since, int error)
{
	struct nlm_call *call, *next;

	cds_list_for_each_entry_safe(call, next, list, link) {
		/* A downgrade has taken effect, whatever the server has. */
		bool is_made = list == &client->settling &&
			       call->request.type == F_RDLCK;

		if (call->since <= since)
			nlm_call_end(client, call, is_made ? 0 : error);
	}
}

void nlm_calls_fail(struct nlm_client *client, uint64_t since, int error)
{
	fail_on(client, &client->ready, since, error);
	fail_on(client, &client->settling, since, error);
}
