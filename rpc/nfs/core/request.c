// SPDX-License-Identifier: BSD-3-Clause
/*
 * Requests come from a pool and go back to it, so a call seldom allocates. The
 * pool lists them all, in use or idle, which is how a cancel finds them, and
 * counts them, which is how detach knows that all have ended. A blocking call
 * is an ordinary one whose callback wakes its caller.
 */
#include "rpc/nfs/core/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/waiters.h"
#include "rpc/sized.h"

#define SHARDS 16
#define MAX_IDLE 1024 /* requests that a shard keeps for reuse */
#define SHARED_REFS 4

/*
 * One reference to a file, for all of a shard's requests on it. Threads that
 * read the same file would otherwise write to its count twice for each call.
 */
struct shared_ref {
	struct rdmanfs_file *file; /* under the shard's lock; stale if unused */
	atomic_uint requests; /* rises only under that lock */
};

/* A thread keeps to one shard, so that threads seldom share a lock. */
struct nfs_shard {
	_Alignas(128) pthread_mutex_t lock;
	struct cds_list_head all;
	struct nfs_request *idle;
	unsigned int count;
	unsigned int idle_count;
	struct shared_ref refs[SHARED_REFS];
};

struct nfs_pool {
	struct nfs_shard shards[SHARDS];
};

struct waiter {
	struct rpcrdma_client *client;
	int woken;
	int status;
};

/* Not for a list's head, which is less aligned than a request must be. */
static struct nfs_request *request_at(struct cds_list_head *link)
{
	return cds_list_entry(link, struct nfs_request, link);
}

static void destroy(struct nfs_request *request)
{
	free(request->own_write);
	free(request);
}

int nfs_pool_create(struct rdmanfs *fs)
{
	fs->pool = aligned_alloc(_Alignof(struct nfs_pool), sizeof(*fs->pool));
	if (!fs->pool)
		return -ENOMEM;
	for (int i = 0; i < SHARDS; i++) {
		struct nfs_shard *shard = &fs->pool->shards[i];

		pthread_mutex_init(&shard->lock, NULL);
		CDS_INIT_LIST_HEAD(&shard->all);
		shard->idle = NULL;
		shard->count = 0;
		shard->idle_count = 0;
		memset(shard->refs, 0, sizeof(shard->refs));
	}
	return 0;
}

void nfs_pool_destroy(struct rdmanfs *fs)
{
	if (!fs->pool)
		return;
	for (int i = 0; i < SHARDS; i++) {
		struct nfs_shard *shard = &fs->pool->shards[i];

		for (struct nfs_request *next; shard->idle;
		     shard->idle = next) {
			next = shard->idle->next_idle;
			destroy(shard->idle);
		}
		pthread_mutex_destroy(&shard->lock);
	}
	free(fs->pool);
}

bool nfs_pool_idle(struct rdmanfs *fs)
{
	bool idle = true;

	for (int i = 0; idle && i < SHARDS; i++) {
		struct nfs_shard *shard = &fs->pool->shards[i];

		pthread_mutex_lock(&shard->lock);
		idle = shard->idle_count == shard->count;
		pthread_mutex_unlock(&shard->lock);
	}
	return idle;
}

/* A NULL key stands for all. */
static void cancel_in(struct nfs_shard *shard, const void *key)
{
	struct cds_list_head *link;

	pthread_mutex_lock(&shard->lock);
	for (link = shard->all.next; link != &shard->all; link = link->next) {
		struct nfs_request *request = request_at(link);
		const struct nfs_version *version = request->op.fs->version;

		if (!request->cancellable ||
		    (key && request->cancel_key != key))
			continue;
		request->op.cancelled = true;
		nfs_waiter_cancel(request);
		if (version->cancel)
			version->cancel(&request->op);
	}
	pthread_mutex_unlock(&shard->lock);
}

void rdmanfs_cancel(struct rdmanfs *fs, const void *context)
{
	if (nfs_is_inherited(fs))
		return;
	for (int i = 0; context && i < SHARDS; i++)
		cancel_in(&fs->pool->shards[i], context);
}

void nfs_pool_stop(struct rdmanfs *fs)
{
	fs->stopped = true;
	for (int i = 0; i < SHARDS; i++)
		cancel_in(&fs->pool->shards[i], NULL);
}

static struct nfs_shard *my_shard(struct nfs_pool *pool)
{
	static _Thread_local size_t end; /* of the shard, in bytes */
	static atomic_uint threads;

	if (!end)
		end = (threads++ % SHARDS + 1) * sizeof(*pool->shards);
	return (struct nfs_shard *)(void *)((char *)pool->shards + end) - 1;
}

static __attribute__((noinline)) bool grow_locked(struct rdmanfs *fs,
						  struct nfs_shard *shard)
{
	struct nfs_request *request =
		calloc(1, sizeof(*request) + fs->version->op_size);

	if (!request)
		return false;
	request->op.fs = fs;
	request->op.state = request->state;
	request->shard = shard;
	cds_list_add(&request->link, &shard->all);
	shard->count++;
	shard->idle = request;
	shard->idle_count++;
	return true;
}

static __attribute__((noinline)) struct shared_ref *
find_ref_locked(struct nfs_shard *shard, struct rdmanfs_file *file)
{
	for (int i = 0; i < SHARED_REFS; i++)
		if (shard->refs[i].file == file)
			return &shard->refs[i];
	for (int i = 0; i < SHARED_REFS; i++) {
		if (!shard->refs[i].requests) {
			shard->refs[i].file = file;
			return &shard->refs[i];
		}
	}
	return NULL;
}

static inline struct shared_ref *hold_file_locked(struct nfs_shard *shard,
						  struct rdmanfs_file *file)
{
	struct shared_ref *ref = shard->refs;

	if (ref->file != file)
		ref = find_ref_locked(shard, file);
	if (!ref || !ref->requests++)
		nfs_file_get(file);
	return ref;
}

static inline void release_file(struct rdmanfs_file *file,
				struct shared_ref *ref)
{
	if (!ref || !--ref->requests)
		nfs_file_put(file);
}

static inline __attribute__((always_inline)) struct nfs_request *
get(struct rdmanfs *fs, struct rdmanfs_file *file, enum nfs_proc proc,
    const struct rdmanfs_call *call)
{
	struct nfs_shard *shard = my_shard(fs->pool);
	struct nfs_request *request;

	pthread_mutex_lock(&shard->lock);
	if (!shard->idle && !grow_locked(fs, shard)) {
		pthread_mutex_unlock(&shard->lock);
		return NULL;
	}
	request = shard->idle;
	shard->idle = request->next_idle;
	shard->idle_count--;
	request->op.proc = proc;
	atomic_store_explicit(&request->op.cancelled, false,
			      memory_order_relaxed);
	request->cancel_key = call->context;
	request->cancellable = proc != NFS_WRITE && proc != NFS_CLOSE;
	request->file_ref = file ? hold_file_locked(shard, file) : NULL;
	pthread_mutex_unlock(&shard->lock);

	request->op.file = NULL;
	request->op.result = NULL;
	request->op.done = nfs_request_finish;
	request->done = call->done;
	request->context = call->context;
	request->user_result = NULL;
	request->file = file;
	request->inode = NULL;
	return request;
}

static __attribute__((noinline)) void
shrink_and_unlock(struct nfs_request *request)
{
	cds_list_del(&request->link);
	request->shard->count--;
	pthread_mutex_unlock(&request->shard->lock);
	destroy(request);
}

static inline void recycle(struct nfs_request *request)
{
	struct nfs_shard *shard = request->shard;

	pthread_mutex_lock(&shard->lock);
	if (shard->idle_count == MAX_IDLE) {
		shrink_and_unlock(request);
		return;
	}
	request->cancellable = false;
	request->next_idle = shard->idle;
	shard->idle = request;
	shard->idle_count++;
	pthread_mutex_unlock(&shard->lock);
}

void nfs_request_put(struct nfs_request *request)
{
	struct rdmanfs_file *file = request->file;
	struct shared_ref *file_ref = request->file_ref;
	struct nfs_inode *inode = request->inode;

	/* First, since a cancel may reach the inode through the request. */
	recycle(request);
	if (inode)
		nfs_inode_put(inode);
	if (file)
		release_file(file, file_ref);
}

void nfs_request_want_result(struct nfs_request *request)
{
	nfs_result_clear(&request->result);
	request->op.result = &request->result;
}

struct nfs_request *nfs_request_take(struct rdmanfs_file *file,
				     enum nfs_proc proc,
				     const struct rdmanfs_call *call)
{
	struct nfs_request *request = get(file->fs, file, proc, call);

	if (request)
		nfs_op_set_file(&request->op, file);
	return request;
}

static int create(struct rdmanfs *fs, struct rdmanfs_file *file,
		  enum nfs_proc proc, struct rdmanfs_result *result,
		  const struct rdmanfs_call *call, struct nfs_request **request)
{
	struct rdmanfs_call room;
	struct nfs_request *new;
	int rc;

	call = nfs_call_input(call, &room);
	rc = call ? nfs_call_check(fs, proc, result, call) : -EINVAL;
	if (rc)
		return rc;
	new = file ? nfs_request_take(file, proc, call) :
		     get(fs, NULL, proc, call);
	if (!new)
		return -ENOMEM;
	new->user_result = result;
	if (result)
		nfs_request_want_result(new);
	*request = new;
	return 0;
}

int nfs_request_create(struct rdmanfs *fs, enum nfs_proc proc,
		       struct rdmanfs_result *result,
		       const struct rdmanfs_call *call,
		       struct nfs_request **request)
{
	return create(fs, NULL, proc, result, call, request);
}

int nfs_request_on_handle(struct rdmanfs *fs, enum nfs_proc proc,
			  const struct rdmanfs_fh *fh,
			  struct rdmanfs_result *result,
			  const struct rdmanfs_call *call,
			  struct nfs_request **request)
{
	struct rdmanfs_call room;
	struct nfs_request *new;
	int rc;

	call = nfs_call_input(call, &room);
	if (!call || !nfs_handle_valid(fh))
		return -EINVAL;
	rc = nfs_request_create(fs, proc, result, call, &new);
	if (rc)
		return rc;
	new->cred = call->cred ? *call->cred : fs->cred;
	if (new->cred.ngroups > RPCRDMA_MAX_GROUPS) {
		nfs_request_put(new);
		return -EINVAL;
	}
	new->op.cred = &new->cred;
	new->fh = *fh;
	new->op.fh = &new->fh;
	if (!result)
		nfs_request_want_result(new);
	*request = new;
	return 0;
}

int nfs_request_on_file(struct rdmanfs_file *file, enum nfs_proc proc,
			struct rdmanfs_result *result,
			const struct rdmanfs_call *call,
			struct nfs_request **request)
{
	return create(file->fs, file, proc, result, call, request);
}

struct nfs_request *nfs_request_part(struct nfs_request *parent)
{
	struct rdmanfs_call call = { .context = (void *)parent->cancel_key };
	struct nfs_request *part;

	part = get(parent->op.fs, NULL, parent->op.proc, &call);
	if (!part)
		return NULL;
	nfs_op_set_file(&part->op, parent->file);
	if (parent->op.result)
		nfs_request_want_result(part);
	return part;
}

void nfs_request_forbid_cancel(struct nfs_request *request)
{
	pthread_mutex_lock(&request->shard->lock);
	request->cancellable = false;
	request->op.cancelled = false;
	pthread_mutex_unlock(&request->shard->lock);
}

static void wake(void *context, int status)
{
	struct waiter *waiter = context;

	waiter->status = status;
	rpcrdma_wake(waiter->client, &waiter->woken);
}

int nfs_request_run_blocking(struct nfs_request *request,
			     void (*first)(struct nfs_request *request))
{
	struct waiter waiter = { .client = request->op.fs->client };

	request->done = wake;
	// cppcheck-suppress autoVariables ; the request ends before we return
	request->context = &waiter;
	first(request);
	/* It can neither time out nor, as was checked, be in a callback. */
	rpcrdma_wait(waiter.client, &waiter.woken, -1);
	return waiter.status;
}

void nfs_request_start(struct nfs_request *request)
{
	nfs_op_start(&request->op);
}

void nfs_request_start_if(struct nfs_request *request, bool worth_asking)
{
	if (worth_asking)
		nfs_op_start(&request->op);
	else
		nfs_op_complete_later(&request->op, -EOPNOTSUPP);
}

void nfs_request_finish(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct rdmanfs_file *file = request->file;
	struct shared_ref *file_ref = request->file_ref;
	struct nfs_inode *inode = request->inode;
	rdmanfs_done_fn done = request->done;
	void *context = request->context;

	if (request->user_result)
		sized_copy_out(request->user_result, &request->result,
			       sizeof(request->result));
	/* The callback's next request finds this one, still in the cache. */
	recycle(request);
	if (inode)
		nfs_inode_put(inode);
	done(context, status);
	if (file)
		release_file(file, file_ref);
}
