// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/backlog.h"

#include <errno.h>
#include <linux/fuse.h>
#include <stdlib.h>
#include <unistd.h>

#include "rpc/fs/silly.h"
#include "tools/mount/buffers.h"
#include "tools/mount/intake.h"
#include "tools/mount/records.h"

static int add(struct backlog *backlog, const struct fuse_in_header *request)
{
	struct fuse_in_header *copy;

	if (backlog->count == backlog->room) {
		size_t room = 2 * backlog->room + 64;
		struct fuse_in_header **requests =
			reallocarray(backlog->requests, room,
				     sizeof(struct fuse_in_header *));

		if (!requests)
			return -ENOMEM;
		backlog->requests = requests;
		backlog->room = room;
	}
	copy = malloc(request->len);
	if (!copy)
		return -ENOMEM;
	memcpy(copy, request, request->len);
	backlog->requests[backlog->count++] = copy;
	return 0;
}

/* The kernel puts these between the others as it sees fit. */
static bool jumps_queue(const struct fuse_in_header *request)
{
	return request->opcode == FUSE_INTERRUPT ||
	       request->opcode == FUSE_FORGET ||
	       request->opcode == FUSE_BATCH_FORGET;
}

static bool is_sent_again(const struct fuse_in_header *request)
{
	return (request->unique & UNIQUE_RESENT) && !jumps_queue(request);
}

static int take_waiters(struct mount *mount, bool wanted,
			struct backlog *backlog)
{
	struct waiter_record *waiter;
	int rc = 0;

	ledger_for_each(waiter, mount->ledger, RECORD_WAITER) {
		const struct fuse_in_header *request = (void *)waiter->request;
		size_t room =
			ledger_size_of(mount->ledger, waiter) - sizeof(*waiter);

		if (wanted && !rc)
			rc = room < sizeof(*request) || room < request->len ?
				     -EBADMSG :
				     add(backlog, request);
		ledger_remove(mount->ledger, waiter);
	}
	return rc;
}

/* As far as the first that is new. */
static int read_again(struct mount *mount, struct backlog *backlog)
{
	int fd = fuse_session_fd(mount->session), rc = 0;
	size_t size;
	struct fuse_in_header *request = receive_area(mount, &size);

	if (!request)
		return -ENOMEM;
	while (!rc && read(fd, request, size) >= (ssize_t)sizeof(*request)) {
		rc = add(backlog, request);
		if (is_sent_again(request))
			backlog->nr_unanswered++;
		else if (!jumps_queue(request))
			break;
	}
	receive_area_release(mount);
	return rc;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_age(const void *a, const void *b)
{
	const struct fuse_in_header *first = *(struct fuse_in_header *const *)a;
	const struct fuse_in_header *second =
		*(struct fuse_in_header *const *)b;

	return compare(!is_sent_again(first), !is_sent_again(second))	?:
		       compare(jumps_queue(first), jumps_queue(second)) ?:
		       compare(first->unique, second->unique);
}

int backlog_read(struct mount *mount, bool handed_over, struct backlog *backlog)
{
	int rc = take_waiters(mount, handed_over, backlog);

	/* One of those may have been sent again to an earlier daemon. */
	for (size_t i = 0; i < backlog->count; i++)
		backlog->nr_unanswered += is_sent_again(backlog->requests[i]);
	rc = rc ?: read_again(mount, backlog);
	if (!rc && backlog->count)
		qsort(backlog->requests, backlog->count,
		      sizeof(struct fuse_in_header *), by_age);
	return rc;
}

static int has_unique(const void *key, const void *element)
{
	return compare(*(const uint64_t *)key | UNIQUE_RESENT,
		       (*(struct fuse_in_header *const *)element)->unique);
}

static struct fuse_in_header **find(const struct backlog *backlog,
				    uint64_t unique)
{
	if (!backlog->nr_unanswered)
		return NULL;
	return bsearch(&unique, backlog->requests, backlog->nr_unanswered,
		       sizeof(struct fuse_in_header *), has_unique);
}

bool backlog_has(const struct backlog *backlog, uint64_t unique)
{
	return find(backlog, unique);
}

/* Those of requests that have been answered, or given up, are dropped. */
static void match_intents(struct mount *mount, const struct backlog *backlog,
			  uint8_t kind, struct intent_record **intents)
{
	size_t size = sizeof(struct intent_record), index = 0;
	struct intent_record *intent;

	if (kind == RECORD_NAME_INTENT)
		size += sizeof(intent->object[0]);
	while ((intent = ledger_next(mount->ledger, kind, size, &index))) {
		struct fuse_in_header **request = find(backlog, intent->unique);

		intent->silly_name = 0;
		if (request && (kind == RECORD_APPEND_INTENT) ==
				       ((*request)->opcode == FUSE_WRITE))
			intents[request - backlog->requests] = intent;
		else
			ledger_remove(mount->ledger, intent);
	}
}

/* If an earlier try made one too, one of the names is left behind. */
static void match_silly_names(struct mount *mount,
			      const struct backlog *backlog,
			      struct intent_record **intents)
{
	struct ledger_silly_name *name;

	ledger_for_each(name, mount->ledger, LEDGER_SILLY_NAME) {
		struct fuse_in_header **request = find(backlog, name->tag);
		struct intent_record *intent =
			request ? intents[request - backlog->requests] : NULL;

		if (!fs_silly_awaits_rename(name))
			continue;
		if (intent && !intent->silly_name)
			intent->silly_name = ledger_ref_of(mount->ledger, name);
		else
			ledger_remove(mount->ledger, name);
	}
}

int backlog_begin(struct mount *mount, struct backlog *backlog)
{
	struct intent_record **intents =
		calloc(backlog->count + 1, sizeof(struct intent_record *));

	if (!intents)
		return -ENOMEM;
	match_intents(mount, backlog, RECORD_NAME_INTENT, intents);
	match_intents(mount, backlog, RECORD_APPEND_INTENT, intents);
	match_silly_names(mount, backlog, intents);
	for (size_t i = 0; i < backlog->count; i++) {
		intake_one(mount, backlog->requests[i], intents[i]);
		free(backlog->requests[i]);
	}
	free(intents);
	free(backlog->requests);
	*backlog = (struct backlog){ 0 };
	return 0;
}
