// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-names.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/names.h"
#include "rpc/fs/revalidate.h"
#include "tools/common/clock.h"
#include "tools/mount/busy.h"
#include "tools/mount/kernel-listings.h"
#include "tools/mount/loans.h"
#include "tools/mount/notifier.h"

#define RECALL_PATIENCE_NS (5 * NS_PER_SEC)
/* From the kernel's use of a name until we read the request that follows. */
#define LONGEST_WALK_NS (5 * NS_PER_SEC)

struct notice {
	struct cds_list_head link;
	struct fs_inode *dir;
	struct fs_stub *stub; /* pinned, or NULL */
	struct loan_record *loan;
	char names[]; /* "/name/", as busy_through() takes it */
};

/* Lending */

static bool mode_lets_all_search(const struct fs_inode *dir)
{
	const struct settings *settings = mount_of(dir)->settings;
	const struct fs_settings *caching = &dir->cache->settings;

	return caching->cache_names && caching->dirs.min_ns &&
	       (settings->one_user || settings->kernel_checks_modes ||
		fs_inode_is_public(dir)) &&
	       !kernel_of(dir)->refuses;
}

static enum acl_state acl_of(const struct fs_inode *dir)
{
	const struct kernel_inode *kernel = kernel_of(dir);

	if (kernel->acl != ACL_UNTOLD &&
	    kernel->acl_generation != dir->generation)
		return ACL_UNKNOWN;
	return kernel->acl;
}

static bool acl_may_forbid(const struct fs_inode *dir)
{
	return !mount_of(dir)->settings->one_user &&
	       (acl_of(dir) == ACL_UNKNOWN || acl_of(dir) == ACL_PRESENT);
}

bool kernel_names_can_be_lent(const struct fs_inode *dir)
{
	return mode_lets_all_search(dir) && !acl_may_forbid(dir);
}

static void got_acl(struct fs_op *op, int status)
{
	struct fs_inode *dir = op->inode;
	struct kernel_inode *kernel = kernel_of(dir);

	if (status == -EOPNOTSUPP) {
		kernel->acl = ACL_UNTOLD;
	} else if (status != -ECANCELED &&
		   dir->generation == request_of(op)->acl_generation) {
		kernel->acl = status ? ACL_PRESENT : ACL_ABSENT;
		kernel->acl_generation = dir->generation;
	}
	if (acl_of(dir) == ACL_PRESENT)
		kernel_names_recall(dir);
	/* A soft mount's caller must not wait for a second time-out. */
	fs_op_resume(op, status == -ETIMEDOUT || status == -EIO ? status : 0);
}

static void ask_for_acl(struct fs_op *op, int status)
{
	const struct fs_inode *dir = op->inode;

	if (status || !mode_lets_all_search(dir) || !acl_may_forbid(dir) ||
	    acl_of(dir) == ACL_PRESENT) {
		fs_op_resume(op, status);
		return;
	}
	request_of(op)->acl_generation = dir->generation;
	fs_op_sent(op, rdmanfs_has_acl(op->cache->fs, fs_handle(dir),
				       fs_op_call(op, got_acl)));
}

void need_searchers(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	if (mode_lets_all_search(op->inode) && acl_may_forbid(op->inode))
		fs_need_attr(op, op->inode, ask_for_acl);
	else
		fs_op_resume(op, 0);
}

static bool is_lent_locked(const struct fs_name *name)
{
	return name->upper.next != &name->upper;
}

static void mark_lent_locked(struct fs_name *name)
{
	struct kernel_inode *kernel = kernel_of(name->dir);

	if (name->stub && cds_list_empty(&kernel->lent))
		kernel->generation = name->dir->generation;
	cds_list_move(&name->upper,
		      name->stub ? &kernel->lent : &kernel->absent);
}

static bool is_on_loan_locked(const struct kernel_stub *kernel, uint64_t time)
{
	return kernel->lent_until &&
	       time < kernel->lent_until * NS_PER_SEC + LONGEST_WALK_NS;
}

bool kernel_may_have_walked_unasked(const struct request *rq, char **text,
				    struct fs_inode **dir)
{
	const struct kernel_stub *kernel = kernel_stub_of(rq->op.inode->stub);
	bool on_loan;

	fs_names_lock(rq->op.cache);
	on_loan = is_on_loan_locked(kernel, rq->started);
	*text = on_loan && kernel->lent_as ? strdup(kernel->lent_as->text) :
					     NULL;
	if (*text)
		*dir = fs_inode_get(kernel->lent_as->dir);
	fs_names_unlock(rq->op.cache);
	return on_loan;
}

static void note_loan_locked(struct fs_name *name, uint64_t now)
{
	struct kernel_stub *kernel = kernel_stub_of(name->stub);
	uint64_t until = howmany(name->dir->valid_until, NS_PER_SEC);
	bool only = !is_on_loan_locked(kernel, now) || kernel->lent_as == name;

	mark_lent_locked(name);
	kernel->lent_as = only ? name : NULL;
	kernel->lent_until = MAX(kernel->lent_until, MIN(until, UINT32_MAX));
}

/* The kernel follows a link that it has read without asking us again. */
static uint64_t loan_ends(const struct fs_inode *dir,
			  const struct fs_inode *inode)
{
	if (!inode)
		return mount_of(dir)->can_lend_absence ? dir->valid_until : 0;
	if (S_ISLNK(inode->attr.mode))
		return MIN(dir->valid_until, inode->valid_until);
	return kernel_opens_unasked(inode) ? 0 : dir->valid_until;
}

double kernel_name_lend(struct fs_inode *dir, const char *text,
			struct fs_inode *inode)
{
	uint64_t now = now_ns(), until = loan_ends(dir, inode);
	struct fs_name *name;
	bool trusted;

	if (now >= until || !kernel_names_can_be_lent(dir))
		return 0;
	fs_names_lock(dir->cache);
	name = fs_name_find_locked(dir, text);
	trusted = name && name->stub == (inode ? inode->stub : NULL) &&
		  fs_name_is_trusted_locked(name) && loan_note_locked(name);
	if (trusted && inode)
		note_loan_locked(name, now);
	else if (trusted)
		mark_lent_locked(name);
	fs_names_unlock(dir->cache);
	return trusted ? (double)(until - now) / NS_PER_SEC : 0;
}

void kernel_name_moved(struct fs_inode *dir, const char *name,
		       struct fs_inode *to_dir, const char *to_name)
{
	const struct fs_name *from;
	struct fs_name *to;
	bool recall = false;

	fs_names_lock(dir->cache);
	from = fs_name_find_locked(dir, name);
	to = fs_name_find_locked(to_dir, to_name);
	/* A recall that is under way will miss the name once it has moved. */
	if (from && to && (is_lent_locked(from) || kernel_of(dir)->recalls)) {
		if (to->stub && kernel_stub_of(to->stub)->lent_as == from)
			kernel_stub_of(to->stub)->lent_as = to;
		mark_lent_locked(to);
		recall = !loan_note_locked(to) ||
			 !fs_name_is_trusted_locked(to) ||
			 !kernel_names_can_be_lent(to_dir);
	}
	fs_names_unlock(dir->cache);
	if (recall)
		kernel_names_recall(to_dir);
}

void kernel_name_leaves_inode(const struct fs_name *name)
{
	struct kernel_stub *kernel = kernel_stub_of(name->stub);

	if (kernel->lent_as == name)
		kernel->lent_as = NULL;
}

/* Taking back */

static void add_notice_for_locked(struct request *job, struct fs_inode *dir,
				  const char *text, struct fs_stub *stub,
				  struct loan_record *loan)
{
	size_t size = strlen(text) + sizeof("//");
	struct notice *notice = malloc(sizeof(*notice) + size);

	if (!notice) {
		loan_end(mount_of(dir), loan);
		return;
	}
	notice->dir = fs_inode_get(dir);
	notice->stub = fs_stub_pin(stub);
	notice->loan = loan;
	(void)snprintf(notice->names, size, "/%s/", text);
	cds_list_add_tail(&notice->link, &job->recall.names);
	mount_of(dir)->nr_evictions += job->recall.evicting;
	kernel_of(dir)->evictions += job->recall.evicting;
}

static void add_notice_locked(struct request *job, struct fs_name *name)
{
	add_notice_for_locked(job, name->dir, name->text, name->stub,
			      loan_take_locked(name));
}

/* An expired name stays in the kernel's memory, but harms nobody by going. */
static void give_notices(struct fs_op *op)
{
	struct request *job = request_of(op);
	struct mount *mount = mount_of(op);
	bool drop = job->recall.evicting || !mount->can_expire_names;
	char *busy = drop ? busy_paths(mount->device,
				       BUSY_MOUNTS | BUSY_CURRENT_DIRS) :
			    NULL;
	struct notice *notice;

	cds_list_for_each_entry(notice, &job->recall.names, link) {
		bool keep = busy_through(busy, notice->names) ||
			    (notice->stub && fs_stub_is_open(notice->stub));

		if (!keep || mount->can_expire_names)
			fuse_lowlevel_notify_expire_entry(
				mount->session, node_id(notice->dir),
				notice->names + 1, strlen(notice->names) - 2,
				keep ? FUSE_LL_EXPIRE_ONLY : 0);
	}
	free(busy);
	fs_op_done(op, 0);
}

static bool must_wait(struct fs_op *op, const struct fs_inode *dir)
{
	return kernel_of(dir)->recalls ||
	       kernel_of(dir)->evictions_told < request_of(op)->evictions;
}

/* Another recall can begin before a request that was woken has run. */
static void await_recalls(struct fs_op *op, int status)
{
	if (must_wait(op, op->subject))
		fs_op_park(op, &kernel_of(op->subject)->queue);
	else
		fs_op_resume(op, status);
}

static void eviction_told(struct fs_inode *dir)
{
	fs_hold(dir);
	mount_of(dir)->nr_evictions--;
	kernel_of(dir)->evictions_told++;
	fs_op_wake_all(&kernel_of(dir)->queue, await_recalls);
	fs_unhold(dir);
}

static void notices_given(struct fs_op *op, int status)
{
	struct request *job = request_of(op);
	struct notice *notice, *next;

	(void)status;
	cds_list_for_each_entry_safe(notice, next, &job->recall.names, link) {
		if (job->recall.evicting)
			eviction_told(notice->dir);
		loan_end(mount_of(op), notice->loan);
		fs_stub_unpin(notice->stub);
		fs_inode_put(notice->dir);
		free(notice);
	}
	if (op->inode && !--kernel_of(op->inode)->recalls)
		fs_op_wake_all(&kernel_of(op->inode)->queue, await_recalls);
	fs_op_put(op);
}

/* To recall the directory's names or, without one, to evict. */
static struct request *job_create(struct mount *mount, struct fs_inode *dir)
{
	struct request *job = request_create_internal(mount, dir, NULL);

	if (job) {
		CDS_INIT_LIST_HEAD(&job->recall.names);
		job->recall.evicting = !dir;
	}
	return job;
}

/* Adds the name to a job, which is made if there is none yet. */
static struct request *take_back_locked(struct request *job,
					struct fs_name *name)
{
	if (!job)
		job = job_create(mount_of(name->dir), name->dir);
	if (job) {
		add_notice_locked(job, name);
		cds_list_del_init(&name->upper);
	}
	return job;
}

static struct request *take_back_inherited_locked(struct fs_inode *dir)
{
	struct request *job = NULL;
	struct loan_record *loan;

	while ((loan = loan_take_inherited_locked(dir))) {
		job = job ?: job_create(mount_of(dir), dir);
		if (job)
			add_notice_for_locked(job, dir, loan->text, NULL, loan);
		else
			loan_end(mount_of(dir), loan);
	}
	return job;
}

static void start_recall(struct request *job)
{
	if (!job)
		return;
	kernel_of(job->op.inode)->recalls++;
	notifier_run(&job->op, NOTIFY_IN_TURN, give_notices, notices_given);
}

void kernel_names_recall(struct fs_inode *dir)
{
	struct kernel_inode *kernel = kernel_of(dir);
	struct fs_name *name, *next;
	struct request *job;

	kernel_listing_outdate(dir);
	fs_names_lock(dir->cache);
	job = take_back_inherited_locked(dir);
	cds_list_for_each_entry_safe(name, next, &kernel->lent, upper)
		job = take_back_locked(job, name);
	cds_list_for_each_entry_safe(name, next, &kernel->absent, upper)
		job = take_back_locked(job, name);
	fs_names_unlock(dir->cache);
	start_recall(job);
}

/* A name that is distrusted is being made, and the kernel will hear of it. */
void kernel_absences_recall(struct fs_inode *dir)
{
	struct fs_name *name, *next;
	struct request *job = NULL;

	fs_names_lock(dir->cache);
	cds_list_for_each_entry_safe(name, next, &kernel_of(dir)->absent, upper)
		if (name->generation)
			job = take_back_locked(job, name);
	fs_names_unlock(dir->cache);
	start_recall(job);
}

void kernel_name_tried(const struct request *rq, struct fs_inode *dir,
		       const char *text, int status)
{
	struct request *job = NULL;
	struct fs_name *name;

	if (!status && rq->req)
		return;
	fs_names_lock(dir->cache);
	name = fs_name_find_locked(dir, text);
	if (name && is_lent_locked(name))
		job = take_back_locked(NULL, name);
	fs_names_unlock(dir->cache);
	start_recall(job);
}

static void wait_ended(struct fs_op *op, int status)
{
	request_of(op)->parked_until = 0;
	fs_op_return(op, status);
}

void need_names_recalled(struct fs_op *op, struct fs_inode *dir,
			 fs_step_fn next)
{
	fs_op_push(op, next);
	if (!must_wait(op, dir)) {
		fs_op_resume(op, 0);
		return;
	}
	fs_op_push(op, wait_ended);
	request_of(op)->parked_until = now_ns() + RECALL_PATIENCE_NS;
	op->subject = dir;
	await_recalls(op, 0);
}

void need_names_settled(struct fs_op *op, fs_step_fn next)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	struct fs_cache *cache = op->cache;
	struct fs_name *name;

	fs_names_lock(cache);
	if (kernel->evicted_names != cache->evicted_names)
		cds_list_for_each_entry_reverse(name, &kernel->lent, upper)
			fs_name_move_locked(name, &cache->names);
	kernel->evicted_names = cache->evicted_names;
	request_of(op)->evictions = kernel->evictions;
	fs_names_unlock(cache);
	need_names_recalled(op, op->inode, next);
}

/* The kernel keeps an inode, and so ours, until it is short of memory. */
void kernel_names_evict(struct fs_cache *cache, struct cds_list_head *names)
{
	struct mount *mount = cache->upper;
	struct request *job = job_create(mount, NULL);
	struct fs_name *name;

	mount->has_evicted = true;
	cds_list_for_each_entry(name, names, lru)
		if (job && (name->stub ? kernel_knows_stub(name->stub) :
					 is_lent_locked(name)))
			add_notice_locked(job, name);
		else
			loan_end(mount, loan_take_locked(name));
	if (job)
		notifier_run(&job->op, NOTIFY_IN_TURN, give_notices,
			     notices_given);
}

/* Refusing */

static void refused(struct fs_op *op, int has_mounts)
{
	struct request *rq = request_of(op);

	free(rq->refusal.path);
	reply_status(op, has_mounts ? -ENOMEM : rq->refusal.status);
}

static void look_for_mounts(struct fs_op *op)
{
	char *busy = busy_paths(mount_of(op)->device, BUSY_MOUNTS);
	bool has_mounts = busy_through(busy, request_of(op)->refusal.path);

	free(busy);
	fs_op_done(op, has_mounts);
}

static bool kernel_may_have_name(struct fs_inode *dir, const char *text)
{
	const struct fs_name *name;
	bool has;

	fs_names_lock(dir->cache);
	name = fs_name_find_locked(dir, text);
	has = name ? name->stub && kernel_knows_stub(name->stub) :
		     mount_of(dir)->has_evicted;
	fs_names_unlock(dir->cache);
	return has;
}

/*
 * The kernel drops a name that it has, and unmounts what is below, if its
 * LOOKUP fails for anyone with anything but ENOMEM or EINTR.
 */
void reply_refusal(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	if (!rq->req || !kernel_may_have_name(op->inode, op->name)) {
		reply_status(op, status);
		return;
	}
	rq->refusal.status = status;
	rq->refusal.path = fs_names_path(op->inode, op->name);
	if (rq->refusal.path)
		notifier_run(op, NOTIFY_AT_ONCE, look_for_mounts, refused);
	else
		reply_status(op, -ENOMEM);
}
