// SPDX-License-Identifier: BSD-3-Clause
/*
 * There is a pool for each of three sizes, and it grows as it is needed. Writes
 * and read-ahead keep to a fixed budget. A READ that somebody waits for may go
 * beyond it, as far as it takes to have one in flight for each credit.
 */
#include "tools/mount/buffers.h"

#include <errno.h>
#include <linux/fuse.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/units.h"
#include "tools/mount/board.h"

#define MAX_BUDGET (96U << 20)
#define MAX_EXTRA (1U << 30) /* for reads */
#define RAM_PER_EXTRA 8
#define USUAL_CREDITS 64 /* if no connection is up */
#define MAX_PLAIN_BYTES (64U << 20)
#define MAX_IO_SIZE (1U << 20)
#define MIN_IO_SIZE (64U << 10)
#define MIN_BUDGET (256U << 10)
#define SMALL_SIZE (16U << 10)
#define SMALL_PER_CHUNK 16
#define MAX_SMALL 512
#define MEDIUM_SIZE (128U << 10) /* the kernel's usual read-ahead */
#define MEDIUM_PER_CHUNK 8
/* Before a large buffer's data: room for the request, keeping the alignment. */
#define HEADROOM 4096
#define WRITE_HEADER                                                           \
	(sizeof(struct fuse_in_header) + sizeof(struct fuse_write_in))

/* One allocation, and so one registration. */
struct chunk {
	struct chunk *next;
	void *plain; /* its memory, unless that is the library's */
	struct buffer buffers[];
};

struct buffer_pool {
	pthread_mutex_t *lock;
	size_t size;
	size_t headroom;
	size_t per_chunk;
	bool plain;
	size_t count;
	size_t limit;
	size_t read_limit;
	struct chunk *chunks;
	struct cds_list_head free; /* most recently used first */
	struct cds_list_head waiters;
};

struct buffers {
	pthread_mutex_t lock; /* over the pools; taken after an inode's */
	struct buffer_pool small;
	struct buffer_pool medium; /* only for reads; unused if of size 0 */
	struct buffer_pool large;
	atomic_size_t receiving; /* large ones that workers hold */
	atomic_size_t ahead; /* and that read-ahead does */
};

static atomic_size_t plain_bytes;
static __thread struct buffer *receive_buffer;
static __thread char *receive_spare;

/* Those that are not up yet are taken to get what the best one got. */
static size_t credits(const struct mount *mount)
{
	unsigned int connections = rpcrdma_connection_count(mount->client);
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	size_t most = 0;

	for (unsigned int i = 0; i < connections; i++)
		if (!rpcrdma_connection_info(mount->client, i, &info))
			most = MAX(most, info.credits);
	return (most ?: USUAL_CREDITS) * connections;
}

/* The library then copies small payloads, unless they are in its buffers. */
static bool registers_for_each_call(const struct mount *mount)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	return !rpcrdma_connection_info(mount->client, 0, &info) &&
	       info.memreg == RPCRDMA_MEMREG_CALL;
}

static size_t budget(const struct mount *mount, size_t reads)
{
	size_t ram = (size_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	size_t wanted =
		reads * (SMALL_SIZE + MEDIUM_SIZE + HEADROOM + MAX_IO_SIZE);
	size_t bytes =
		MAX_BUDGET + MIN(wanted, MIN(ram / RAM_PER_EXTRA, MAX_EXTRA));

	if (settings_flag(mount->settings, "tcp"))
		return bytes;
	return rpcrdma_memlock_reserve(mount->client, 0, bytes);
}

/* Lets it hold that many reads, as far as *extra pays for them. */
static void allow_reads(struct buffer_pool *pool, size_t reads, size_t *extra)
{
	size_t stride = pool->headroom + pool->size;
	size_t more = MIN(reads - MIN(reads, pool->limit), *extra / stride);

	pool->read_limit = pool->limit + more;
	*extra -= more * stride;
}

static int pool_grow(struct mount *mount, struct buffer_pool *pool)
{
	size_t stride = pool->headroom + pool->size;
	struct chunk *chunk = malloc(sizeof(*chunk) +
				     pool->per_chunk * sizeof(struct buffer));
	size_t bytes = pool->per_chunk * stride;
	void *memory;

	if (!chunk ||
	    (pool->plain ?
		     posix_memalign(&memory, getpagesize(), bytes) :
		     rpcrdma_buffer_alloc(mount->client, bytes, &memory))) {
		free(chunk);
		pool->limit = MIN(pool->limit, pool->count);
		pool->read_limit = pool->count;
		return -ENOMEM;
	}
	/* A server may claim bytes that it never wrote. */
	chunk->plain = pool->plain ? memset(memory, 0, bytes) : NULL;
	for (size_t i = 0; i < pool->per_chunk; i++) {
		struct buffer *buffer = &chunk->buffers[i];

		buffer->data = (char *)memory + i * stride + pool->headroom;
		buffer->pool = pool;
		buffer->populated = false;
		cds_list_add_tail(&buffer->link, &pool->free);
	}
	chunk->next = pool->chunks;
	pool->chunks = chunk;
	pool->count += pool->per_chunk;
	return 0;
}

static int pool_init(struct mount *mount, struct buffer_pool *pool,
		     struct buffer_pool shape)
{
	*pool = shape;
	pool->lock = &mount->buffers->lock;
	CDS_INIT_LIST_HEAD(&pool->free);
	CDS_INIT_LIST_HEAD(&pool->waiters);
	return pool_grow(mount, pool);
}

static struct buffer *pool_take_within(struct mount *mount,
				       struct buffer_pool *pool, size_t limit)
{
	struct buffer *buffer;

	if (cds_list_empty(&pool->free) &&
	    (pool->count >= limit || pool_grow(mount, pool)))
		return NULL;
	buffer = cds_list_first_entry(&pool->free, struct buffer, link);
	cds_list_del(&buffer->link);
	return buffer;
}

static struct buffer *pool_take(struct mount *mount, struct buffer_pool *pool)
{
	return pool_take_within(mount, pool, pool->limit);
}

static void pool_release(struct buffer_pool *pool)
{
	for (struct chunk *next; pool->chunks; pool->chunks = next) {
		next = pool->chunks->next;
		free(pool->chunks->plain);
		free(pool->chunks);
	}
}

int buffers_create(struct mount *mount)
{
	/* Each worker holds a large buffer while it waits for a request. */
	size_t reads =
		credits(mount) + MAX(mount->settings->workers,
				     rpcrdma_connection_count(mount->client));
	size_t all = budget(mount, reads);
	size_t promised = mount->board ? mount->board->max_write : 0;
	size_t bytes = MIN(all, MAX_BUDGET), extra = all - bytes;
	struct buffer_pool small = {
		.size = SMALL_SIZE,
		.per_chunk = SMALL_PER_CHUNK,
		.plain = registers_for_each_call(mount),
		.limit = MIN(bytes / 4 / SMALL_SIZE, MAX_SMALL),
	};
	struct buffer_pool medium = {
		.size = MEDIUM_SIZE,
		.per_chunk = MEDIUM_PER_CHUNK,
	};
	struct buffer_pool large = {
		.size = MAX_IO_SIZE,
		.headroom = HEADROOM,
		.per_chunk = 1,
	};

	if (bytes < MAX(MIN_BUDGET, 2 * promised))
		return fail(
			-ENOMEM,
			"locked memory is limited to %s, and a mount needs %s: raise it with \"ulimit -l\", or memlock in limits.conf(5)",
			format_size(4.0 * (double)bytes).text,
			format_size(4.0 * (double)MAX(MIN_BUDGET, 2 * promised))
				.text);
	while (large.size > MAX(MIN_IO_SIZE, promised) &&
	       large.size > bytes / 8)
		large.size /= 2;
	large.limit = bytes / 4 * 3 / (HEADROOM + large.size);
	allow_reads(&small, reads, &extra);
	allow_reads(&medium, reads, &extra);
	allow_reads(&large, reads, &extra);

	mount->buffers = calloc(1, sizeof(*mount->buffers));
	if (!mount->buffers)
		return fail(-ENOMEM, "%s", strerror(ENOMEM));
	pthread_mutex_init(&mount->buffers->lock, NULL);
	if (pool_init(mount, &mount->buffers->small, small) ||
	    pool_init(mount, &mount->buffers->large, large) ||
	    (medium.read_limit > large.limit &&
	     pool_init(mount, &mount->buffers->medium, medium)))
		return fail(-ENOMEM, "%s", rpcrdma_last_error());
	return 0;
}

void buffers_destroy(struct buffers *buffers)
{
	if (!buffers)
		return;
	pool_release(&buffers->small);
	pool_release(&buffers->medium);
	pool_release(&buffers->large);
	free(buffers);
}

size_t buffers_io_size(const struct buffers *buffers)
{
	return buffers->large.size;
}

static struct buffer_pool *pool_for(struct buffers *buffers, size_t size,
				    bool read)
{
	if (size <= SMALL_SIZE)
		return &buffers->small;
	return read && size <= buffers->medium.size ? &buffers->medium :
						      &buffers->large;
}

static void need(struct fs_op *op, bool read, fs_step_fn next)
{
	struct buffer_pool *pool =
		pool_for(mount_of(op)->buffers, op->io.size, read);
	struct request *rq = request_of(op);
	bool waits;

	fs_op_push(op, next);
	if (op->io.size > pool->size || op->abandoned) {
		fs_op_resume(op, -EINVAL);
		return;
	}
	pthread_mutex_lock(pool->lock);
	rq->buffer = pool_take_within(mount_of(op), pool,
				      read ? pool->read_limit : pool->limit);
	waits = rq->awaits_buffer = !rq->buffer;
	if (waits)
		cds_list_add_tail(&rq->queue, &pool->waiters);
	pthread_mutex_unlock(pool->lock);
	if (!waits)
		fs_op_resume(op, 0);
}

void need_buffer(struct fs_op *op, fs_step_fn next)
{
	need(op, false, next);
}

void need_buffer_to_read(struct fs_op *op, fs_step_fn next)
{
	need(op, true, next);
}

static void leave_queue_locked(struct request *rq)
{
	cds_list_del(&rq->queue);
	rq->awaits_buffer = false;
}

void buffer_stop_waiting(struct request *rq)
{
	struct buffers *buffers = mount_of(&rq->op)->buffers;
	bool waited;

	pthread_mutex_lock(&buffers->lock);
	waited = rq->awaits_buffer;
	if (waited)
		leave_queue_locked(rq);
	pthread_mutex_unlock(&buffers->lock);
	if (waited)
		fs_op_schedule(&rq->op, fs_op_resume, 0);
}

static void pool_give(struct buffer_pool *pool, struct buffer *buffer)
{
	struct request *rq = NULL;

	pthread_mutex_lock(pool->lock);
	if (cds_list_empty(&pool->waiters)) {
		cds_list_add(&buffer->link, &pool->free);
	} else {
		rq = cds_list_first_entry(&pool->waiters, struct request,
					  queue);
		leave_queue_locked(rq);
		rq->buffer = buffer;
	}
	pthread_mutex_unlock(pool->lock);
	if (rq)
		fs_op_schedule(&rq->op, fs_op_resume, 0);
}

void buffer_drop(struct buffer **buffer)
{
	struct buffer *old = *buffer;

	*buffer = NULL;
	if (old && old->pool) {
		pool_give(old->pool, old);
	} else if (old) {
		plain_bytes -= old->size;
		free(old);
	}
}

static size_t share_for_ahead(const struct buffers *buffers)
{
	return buffers->large.limit * 2 / 5;
}

struct buffer *buffer_for_ahead(struct mount *mount)
{
	struct buffers *buffers = mount->buffers;
	struct buffer *buffer = NULL;

	pthread_mutex_lock(&buffers->lock);
	if (buffers->ahead < share_for_ahead(buffers))
		buffer = pool_take(mount, &buffers->large);
	if (buffer)
		buffers->ahead++;
	pthread_mutex_unlock(&buffers->lock);
	return buffer;
}

void buffer_drop_ahead(struct mount *mount, struct buffer **buffer)
{
	if (*buffer)
		mount->buffers->ahead--;
	buffer_drop(buffer);
}

bool buffers_are_scarce(struct buffers *buffers)
{
	bool scarce;

	pthread_mutex_lock(&buffers->lock);
	scarce = buffers->ahead > share_for_ahead(buffers) / 2;
	pthread_mutex_unlock(&buffers->lock);
	return scarce;
}

bool buffers_overflow(void)
{
	return plain_bytes > MAX_PLAIN_BYTES;
}

/* Idle workers must leave some for READ, even if the pool cannot grow later. */
static bool can_spare_a_buffer(struct mount *mount)
{
	struct buffer_pool *pool = &mount->buffers->large;
	size_t receiving = mount->buffers->receiving;

	return receiving < pool->limit / 2 &&
	       (receiving + 1 < pool->count || !pool_grow(mount, pool));
}

/*
 * A killed process takes no page fault, so the kernel would fail the request
 * that it was reading into such a page, and not send it again.
 */
static void populate(char *area, size_t size)
{
	size_t skip = (uintptr_t)area % getpagesize();

	if (area)
		madvise(area - skip, skip + size, MADV_POPULATE_WRITE);
}

void *receive_area(struct mount *mount, size_t *size)
{
	struct buffers *buffers = mount->buffers;

	*size = WRITE_HEADER + buffers->large.size;
	if (!receive_buffer) {
		pthread_mutex_lock(&buffers->lock);
		if (can_spare_a_buffer(mount))
			receive_buffer = pool_take(mount, &buffers->large);
		if (receive_buffer)
			buffers->receiving++;
		pthread_mutex_unlock(&buffers->lock);
	}
	if (receive_buffer) {
		if (!receive_buffer->populated)
			populate(receive_buffer->data - WRITE_HEADER, *size);
		receive_buffer->populated = true;
		return receive_buffer->data - WRITE_HEADER;
	}
	if (!receive_spare) {
		receive_spare = malloc(*size);
		populate(receive_spare, *size);
	}
	return receive_spare;
}

static struct buffer *take_receive_buffer(struct mount *mount)
{
	struct buffer *buffer = receive_buffer;

	if (buffer)
		mount->buffers->receiving--;
	receive_buffer = NULL;
	return buffer;
}

void receive_area_release(struct mount *mount)
{
	struct buffer *buffer = take_receive_buffer(mount);

	buffer_drop(&buffer);
	free(receive_spare);
	receive_spare = NULL;
}

struct buffer *receive_area_keep(struct mount *mount, const char *data,
				 size_t size, bool pinned)
{
	struct buffer *buffer = NULL;

	if (size > SMALL_SIZE && receive_buffer && data == receive_buffer->data)
		return take_receive_buffer(mount);
	if (pinned && size <= SMALL_SIZE) {
		pthread_mutex_lock(&mount->buffers->lock);
		buffer = pool_take(mount, &mount->buffers->small);
		pthread_mutex_unlock(&mount->buffers->lock);
	}
	if (buffer) {
		memcpy(buffer->data, data, size);
		return buffer;
	}
	buffer = malloc(sizeof(*buffer) + size);
	if (!buffer)
		return NULL;
	*buffer = (struct buffer){ .data = memcpy(buffer + 1, data, size),
				   .size = size };
	plain_bytes += size;
	return buffer;
}
