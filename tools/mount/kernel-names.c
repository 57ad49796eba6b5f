// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-names.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "tools/common/clock.h"
#include "tools/mount/busy.h"
#include "tools/mount/need.h"
#include "tools/mount/notifier.h"

#define RECALL_PATIENCE_NS (5 * NS_PER_SEC)
/* From the kernel's use of a name until we read the request that follows. */
#define LONGEST_WALK_NS (5 * NS_PER_SEC)

struct notice {
	struct cds_list_head link;
	struct node *dir;
	bool open;
	char names[]; /* "/name/", as busy_through() takes it */
};

/* Lending */

static bool mode_lets_all_search(const struct node *dir)
{
	const struct settings *settings = dir->mount->settings;

	return settings->cache_names && settings->dir_time.min_ns &&
	       (settings->one_user || settings->kernel_checks_modes ||
		node_is_public(dir)) &&
	       !dir->refuses;
}

static bool acl_may_forbid(const struct node *dir)
{
	return !dir->mount->settings->one_user &&
	       (dir->acl == ACL_UNKNOWN || dir->acl == ACL_PRESENT);
}

bool kernel_names_can_be_lent(const struct node *dir)
{
	return mode_lets_all_search(dir) && !acl_may_forbid(dir);
}

static void got_acl(struct request *rq, int status)
{
	struct node *dir = rq->subject;

	if (status == -EOPNOTSUPP)
		dir->acl = ACL_UNTOLD;
	else if (status != -ECANCELED && dir->generation == rq->acl_generation)
		dir->acl = status ? ACL_PRESENT : ACL_ABSENT;
	if (dir->acl == ACL_PRESENT)
		kernel_names_recall(dir);
	/* A soft mount's caller must not wait for a second time-out. */
	request_resume(rq, status == -ETIMEDOUT || status == -EIO ? status : 0);
}

static void ask_for_acl(struct request *rq, int status)
{
	struct node *dir = rq->subject;

	rq->resume = rq->after_acl;
	if (status || !mode_lets_all_search(dir) || !acl_may_forbid(dir) ||
	    dir->acl == ACL_PRESENT) {
		request_resume(rq, status);
		return;
	}
	rq->acl_generation = dir->generation;
	request_sent(rq, rdmanfs_has_acl(rq->mount->fs, &dir->fh,
					 request_call(rq, got_acl)));
}

void need_searchers(struct request *rq, struct node *dir, step_fn next)
{
	rq->after_acl = next;
	rq->subject = dir;
	if (mode_lets_all_search(dir) && acl_may_forbid(dir))
		need_attr(rq, dir, ask_for_acl);
	else
		ask_for_acl(rq, 0);
}

bool kernel_name_is_lent(const struct name *name)
{
	return name->lent.next != &name->lent;
}

static void mark_lent(struct name *name)
{
	struct kernel_inode *kernel = &name->dir->kernel;

	if (cds_list_empty(&kernel->lent))
		kernel->generation = name->dir->generation;
	if (!kernel_name_is_lent(name))
		cds_list_add_tail(&name->lent, &kernel->lent);
}

static bool is_on_loan(const struct node *node, uint64_t time)
{
	return node->kernel.lent_until &&
	       time < node->kernel.lent_until + LONGEST_WALK_NS;
}

bool kernel_may_have_walked_unasked(const struct request *rq)
{
	return is_on_loan(rq->node, rq->started);
}

static void note_loan(const struct name *name, uint64_t now)
{
	struct kernel_inode *kernel = &name->node->kernel;
	bool only = !is_on_loan(name->node, now) || kernel->lent_as == name;

	kernel->lent_as = only ? name : NULL;
	kernel->lent_until = MAX(kernel->lent_until, name->dir->valid_until);
}

double kernel_name_lend(struct name *name)
{
	const struct node *dir = name->dir;
	uint64_t now = now_ns();

	if (now >= dir->valid_until || !name_is_trusted(dir->mount, name) ||
	    !kernel_names_can_be_lent(dir) || node_opens_unasked(name->node))
		return 0;
	mark_lent(name);
	if (name->node)
		note_loan(name, now);
	return (double)(dir->valid_until - now) / NS_PER_SEC;
}

void kernel_name_moved(struct name *to, bool was_only_loan)
{
	if (!to)
		return;
	if (was_only_loan && to->node)
		to->node->kernel.lent_as = to;
	mark_lent(to);
	if (!name_is_trusted(to->dir->mount, to) ||
	    !kernel_names_can_be_lent(to->dir))
		kernel_names_recall(to->dir);
}

/* Taking back */

static void add_notice(struct request *job, const struct name *name)
{
	size_t size = strlen(name->text) + sizeof("//");
	struct notice *notice = malloc(sizeof(*notice) + size);

	if (!notice)
		return;
	notice->dir = node_get(name->dir);
	notice->open = name->node && name->node->opens;
	(void)snprintf(notice->names, size, "/%s/", name->text);
	cds_list_add_tail(&notice->link, &job->recall.names);
	job->mount->nr_evictions += job->recall.evicting;
}

/* An expired name stays in the kernel's memory, but harms nobody by going. */
static void give_notices(struct request *job)
{
	struct mount *mount = job->mount;
	bool drop = job->recall.evicting || !mount->can_expire_names;
	char *busy = drop ? busy_paths(mount->device,
				       BUSY_MOUNTS | BUSY_CURRENT_DIRS) :
			    NULL;
	struct notice *notice;

	cds_list_for_each_entry(notice, &job->recall.names, link) {
		bool keep = notice->open || busy_through(busy, notice->names);

		if (!keep || mount->can_expire_names)
			fuse_lowlevel_notify_expire_entry(
				mount->session, node_id(mount, notice->dir),
				notice->names + 1, strlen(notice->names) - 2,
				keep ? FUSE_LL_EXPIRE_ONLY : 0);
	}
	free(busy);
	request_done(job, 0);
}

static void go_on(struct request *rq)
{
	request_resume(rq, 0);
}

static void notices_given(struct request *job, int status)
{
	struct notice *notice, *next;

	(void)status;
	cds_list_for_each_entry_safe(notice, next, &job->recall.names, link) {
		job->mount->nr_evictions -= job->recall.evicting;
		node_put(job->mount, notice->dir);
		free(notice);
	}
	if (job->node && !--job->node->kernel.recalls)
		requests_release(&job->node->kernel.queue, go_on);
	request_destroy(job);
}

static struct request *job_create(struct mount *mount, bool evicting)
{
	struct request *job = request_create_internal(mount);

	if (job) {
		CDS_INIT_LIST_HEAD(&job->recall.names);
		job->recall.evicting = evicting;
	}
	return job;
}

void kernel_names_recall(struct node *dir)
{
	struct name *name, *next;
	struct request *job;

	if (cds_list_empty(&dir->kernel.lent))
		return;
	job = job_create(dir->mount, false);
	if (!job)
		return;
	cds_list_for_each_entry_safe(name, next, &dir->kernel.lent, lent) {
		add_notice(job, name);
		cds_list_del_init(&name->lent);
	}
	job->node = node_get(dir);
	dir->kernel.recalls++;
	notifier_run(job, NOTIFY_IN_TURN, give_notices, notices_given);
}

void need_names_recalled(struct request *rq, struct node *dir, step_fn next)
{
	rq->resume = next;
	if (!dir->kernel.recalls || rq->abandoned) {
		request_resume(rq, 0);
		return;
	}
	request_park(rq, &dir->kernel.queue);
	rq->parked_until = now_ns() + RECALL_PATIENCE_NS;
}

/* The kernel keeps an inode, and so our node, until it is short of memory. */
void kernel_names_evict(struct mount *mount, struct cds_list_head *names)
{
	struct request *job = job_create(mount, true);
	struct name *name;

	mount->has_evicted = true;
	if (!job)
		return;
	cds_list_for_each_entry(name, names, lru)
		if (name->node ? name->node->lookups :
				 kernel_name_is_lent(name))
			add_notice(job, name);
	notifier_run(job, NOTIFY_IN_TURN, give_notices, notices_given);
}

/* Refusing */

static void refused(struct request *rq, int has_mounts)
{
	free(rq->refusal.path);
	reply_status(rq, has_mounts ? -ENOMEM : rq->refusal.status);
}

static void look_for_mounts(struct request *rq)
{
	char *busy = busy_paths(rq->mount->device, BUSY_MOUNTS);
	bool has_mounts = busy_through(busy, rq->refusal.path);

	free(busy);
	request_done(rq, has_mounts);
}

/*
 * The kernel drops a name that it has, and unmounts what is below, if its
 * LOOKUP fails for anyone with anything but ENOMEM or EINTR.
 */
void reply_refusal(struct request *rq, int status)
{
	const struct name *name = name_find(rq->mount, rq->node, rq->name);

	if (!rq->req || !(name ? name->node && name->node->lookups :
				 rq->mount->has_evicted)) {
		reply_status(rq, status);
		return;
	}
	rq->refusal.status = status;
	rq->refusal.path = names_path(rq->node, rq->name);
	if (rq->refusal.path)
		notifier_run(rq, NOTIFY_AT_ONCE, look_for_mounts, refused);
	else
		reply_status(rq, -ENOMEM);
}
