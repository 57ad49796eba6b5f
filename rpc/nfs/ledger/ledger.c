// SPDX-License-Identifier: BSD-3-Clause
/*
 * The file is a series of chunks. The first has the header, and each other has
 * records of one size, or blocks of one size. Only what the header says of the
 * chunks, and each record's kind, must survive: the lists of what is free are
 * the process's own. Addresses for all of it are reserved at the start, so
 * nothing moves as it grows.
 */
#include "rpc/nfs/ledger/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "rdmanfs"
#define UNIT 8 /* of a ledger_ref, and of small records' sizes */
#define CHUNK LEDGER_MAX_SIZE
#define MAX_CHUNKS 4096
#define MAX_SMALL 512 /* larger sizes are powers of two */
#define NR_SIZES (MAX_SMALL / UNIT + 14)
#define HOLDS_BLOCKS (UINT32_C(1) << 31)
/* Of the addresses that the process may have */
#define ADDRESS_SHARE 4
#define MARK_READINGS 3

struct chunk {
	uint32_t size; /* of each part, with HOLDS_BLOCKS; 0 if it is free */
	uint32_t used; /* parts that have ever been */
};

struct header {
	char magic[sizeof(MAGIC)];
	uint32_t format;
	uint32_t generation;
	ledger_ref root;
	uint32_t reserved[11];
	struct chunk chunks[MAX_CHUNKS];
};

struct free_record {
	uint8_t kind;
	ledger_ref next;
};

struct refs {
	ledger_ref *each;
	size_t count;
	size_t room;
};

struct pool {
	pthread_mutex_t lock; /* taken after any but the ledger's own */
	uint32_t chunk; /* whose unused parts come next, or 0 */
	ledger_ref first_free; /* of records */
	struct refs free_blocks;
};

struct ledger {
	int fd;
	char *base;
	struct header *header;
	uint32_t max_chunks;

	pthread_mutex_t lock; /* over growth */
	_Atomic uint32_t nr_chunks;
	struct pool records[NR_SIZES];
	struct pool blocks[NR_SIZES];

	struct refs inherited[LEDGER_KINDS];
	bool has_old_blocks[MAX_CHUNKS];
};

static int refs_add(struct refs *refs, ledger_ref ref)
{
	if (refs->count == refs->room) {
		size_t room = MAX(2 * refs->room, 64);
		ledger_ref *each =
			reallocarray(refs->each, room, sizeof(*each));

		if (!each)
			return -ENOMEM;
		refs->each = each;
		refs->room = room;
	}
	refs->each[refs->count++] = ref;
	return 0;
}

static void refs_clear(struct refs *refs)
{
	free(refs->each);
	*refs = (struct refs){ 0 };
}

/* Returns its pool's index, and rounds it up. */
static unsigned int classify(size_t *size)
{
	unsigned int index = MAX_SMALL / UNIT;
	size_t rounded = MAX_SMALL;

	if (*size <= MAX_SMALL) {
		*size = roundup(MAX(*size, UNIT), UNIT);
		return *size / UNIT;
	}
	for (; rounded < *size; rounded *= 2)
		index++;
	*size = rounded;
	return index;
}

static void *place_of(const struct ledger *ledger, ledger_ref ref)
{
	return ledger->base + (size_t)ref * UNIT;
}

ledger_ref ledger_ref_of(const struct ledger *ledger, const void *place)
{
	return place ? ((const char *)place - ledger->base) / UNIT : 0;
}

static struct chunk *chunk_of(const struct ledger *ledger, const void *place)
{
	return &ledger->header
			->chunks[((const char *)place - ledger->base) / CHUNK];
}

size_t ledger_size_of(const struct ledger *ledger, const void *record)
{
	return chunk_of(ledger, record)->size & ~HOLDS_BLOCKS;
}

void *ledger_at(const struct ledger *ledger, ledger_ref ref, uint8_t kind,
		size_t size)
{
	uint64_t offset = (uint64_t)ref * UNIT;
	uint32_t stride;

	if (offset / CHUNK >= ledger->nr_chunks)
		return NULL;
	stride = ledger->header->chunks[offset / CHUNK].size;
	if (!stride || (stride & HOLDS_BLOCKS) || stride < size ||
	    (uint32_t)(offset % CHUNK) % stride ||
	    (uint8_t)ledger->base[offset] != kind)
		return NULL;
	return ledger->base + offset;
}

/* Opening */

int ledger_create(void)
{
	static const struct header empty = { MAGIC, .format = LEDGER_FORMAT };
	int fd = memfd_create("rdmanfs-ledger", MFD_CLOEXEC), rc;

	if (fd < 0)
		return -errno;
	if (!ftruncate(fd, CHUNK) &&
	    pwrite(fd, &empty, offsetof(struct header, chunks), 0) > 0)
		return fd;
	rc = -errno;
	close(fd);
	return rc;
}

static uint32_t chunks_allowed(void)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &limit);
	return MIN(MIN(limit.rlim_cur, SIZE_MAX) / ADDRESS_SHARE / CHUNK,
		   MAX_CHUNKS);
}

static int reach(struct ledger *ledger, uint64_t chunks)
{
	if (chunks > ledger->max_chunks)
		return -ENOMEM;
	if (mprotect(ledger->base, chunks * CHUNK, PROT_READ | PROT_WRITE))
		return -errno;
	ledger->nr_chunks = chunks;
	return 0;
}

static int reach_end(struct ledger *ledger)
{
	struct stat st;

	if (fstat(ledger->fd, &st))
		return -errno;
	return st.st_size < (off_t)CHUNK ? -EBADMSG :
					   reach(ledger, st.st_size / CHUNK);
}

static int map(struct ledger *ledger)
{
	size_t size = ledger->max_chunks * CHUNK;
	void *base = mmap(NULL, size, PROT_NONE, MAP_SHARED, ledger->fd, 0);
	int rc;

	if (base == MAP_FAILED)
		return -errno;
	ledger->base = base;
	ledger->header = base;
	/* A core dump would fill its holes. */
	madvise(base, size, MADV_DONTDUMP);
	rc = reach_end(ledger);
	if (rc)
		return rc;
	if (memcmp(ledger->header->magic, MAGIC, sizeof(MAGIC)) != 0)
		return -EBADMSG;
	return ledger->header->format > LEDGER_LATEST_FORMAT ?
		       -EPROTONOSUPPORT :
		       0;
}

int ledger_open(int fd, struct ledger **opened)
{
	struct ledger *ledger = calloc(1, sizeof(*ledger));
	int rc;

	if (!ledger)
		return -ENOMEM;
	ledger->fd = fd;
	ledger->max_chunks = chunks_allowed();
	pthread_mutex_init(&ledger->lock, NULL);
	for (size_t i = 0; i < NR_SIZES; i++) {
		pthread_mutex_init(&ledger->records[i].lock, NULL);
		pthread_mutex_init(&ledger->blocks[i].lock, NULL);
	}
	rc = map(ledger);
	if (rc)
		ledger_close(ledger);
	else
		*opened = ledger;
	return rc;
}

void ledger_close(struct ledger *ledger)
{
	if (!ledger)
		return;
	if (ledger->base)
		munmap(ledger->base, ledger->max_chunks * CHUNK);
	for (size_t i = 0; i < NR_SIZES; i++) {
		pthread_mutex_destroy(&ledger->records[i].lock);
		pthread_mutex_destroy(&ledger->blocks[i].lock);
		refs_clear(&ledger->blocks[i].free_blocks);
	}
	for (size_t i = 0; i < LEDGER_KINDS; i++)
		refs_clear(&ledger->inherited[i]);
	pthread_mutex_destroy(&ledger->lock);
	free(ledger);
}

void ledger_raise_format(struct ledger *ledger, uint32_t format)
{
	ledger->header->format = MAX(ledger->header->format, format);
	ledger_fence();
}

/* A lock of the open file, which /proc/locks shows in every namespace */
int ledger_mark(struct ledger *ledger, uint64_t mark)
{
	struct flock lock = { .l_type = F_RDLCK,
			      .l_start = (off_t)mark,
			      .l_len = 1 };

	return fcntl(ledger->fd, F_OFD_SETLK, &lock) ? -errno : 0;
}

static bool locks_show(const char *range)
{
	FILE *locks = fopen("/proc/locks", "re");
	bool found = !locks;
	char line[256];

	while (!found && fgets(line, sizeof(line), locks))
		found = strstr(line, range);
	if (locks) {
		found |= !!ferror(locks);
		(void)fclose(locks);
	}
	return found;
}

bool ledger_mark_exists(uint64_t mark)
{
	char range[48];

	(void)snprintf(range, sizeof(range), " %" PRIu64 " %" PRIu64 "\n", mark,
		       mark);
	/* A reading can miss a line while other locks end. */
	for (int i = 0; i < MARK_READINGS; i++)
		if (locks_show(range))
			return true;
	return false;
}

uint32_t ledger_generation(const struct ledger *ledger)
{
	return ledger->header->generation;
}

void ledger_set_root(struct ledger *ledger, const void *record)
{
	ledger->header->root = ledger_ref_of(ledger, record);
}

ledger_ref ledger_root(const struct ledger *ledger)
{
	return ledger->header->root;
}

/* Allocation */

/* Returns 0 if there is no room. */
static uint32_t new_chunk(struct ledger *ledger, uint32_t size)
{
	struct chunk *chunks = ledger->header->chunks;
	uint32_t index = 1;

	pthread_mutex_lock(&ledger->lock);
	while (index < ledger->nr_chunks && chunks[index].size)
		index++;
	if (index == ledger->nr_chunks &&
	    (index == ledger->max_chunks ||
	     ftruncate(ledger->fd, (off_t)((index + 1) * CHUNK)) ||
	     reach(ledger, index + 1)))
		index = 0;
	if (index) {
		chunks[index].used = 0;
		ledger_fence();
		chunks[index].size = size;
	}
	pthread_mutex_unlock(&ledger->lock);
	return index;
}

static void *take_unused_locked(struct ledger *ledger, struct pool *pool,
				size_t size, uint32_t flags)
{
	struct chunk *chunks = ledger->header->chunks;

	if (!pool->chunk || chunks[pool->chunk].used == CHUNK / size)
		pool->chunk = new_chunk(ledger, size | flags);
	if (!pool->chunk)
		return NULL;
	return ledger->base + pool->chunk * CHUNK +
	       chunks[pool->chunk].used++ * size;
}

void *ledger_add(struct ledger *ledger, size_t size)
{
	struct free_record *record;
	struct pool *pool;

	if (size > LEDGER_MAX_SIZE)
		return NULL;
	pool = &ledger->records[classify(&size)];
	pthread_mutex_lock(&pool->lock);
	if (pool->first_free) {
		record = place_of(ledger, pool->first_free);
		pool->first_free = record->next;
	} else {
		record = take_unused_locked(ledger, pool, size, 0);
	}
	pthread_mutex_unlock(&pool->lock);
	return record ? memset(record, 0, size) : NULL;
}

static void push_free(struct ledger *ledger, struct pool *pool,
		      struct free_record *record)
{
	record->next = pool->first_free;
	pool->first_free = ledger_ref_of(ledger, record);
}

void ledger_remove(struct ledger *ledger, void *record)
{
	struct pool *pool;
	size_t size;

	if (!record)
		return;
	ledger_publish(record, 0);
	size = ledger_size_of(ledger, record);
	pool = &ledger->records[classify(&size)];
	pthread_mutex_lock(&pool->lock);
	push_free(ledger, pool, record);
	pthread_mutex_unlock(&pool->lock);
}

void *ledger_block_take(struct ledger *ledger, size_t size)
{
	struct pool *pool;
	struct refs *idle;
	void *block;

	if (size < LEDGER_MIN_BLOCK || size > LEDGER_MAX_SIZE)
		return NULL;
	pool = &ledger->blocks[classify(&size)];
	idle = &pool->free_blocks;
	pthread_mutex_lock(&pool->lock);
	block = idle->count ?
			place_of(ledger, idle->each[--idle->count]) :
			take_unused_locked(ledger, pool, size, HOLDS_BLOCKS);
	pthread_mutex_unlock(&pool->lock);
	return block;
}

static int discard(const struct ledger *ledger, size_t offset, size_t size)
{
	return fallocate(ledger->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			 (off_t)offset, (off_t)size);
}

void ledger_block_give(struct ledger *ledger, void *block)
{
	size_t size = ledger_size_of(ledger, block);
	struct pool *pool = &ledger->blocks[classify(&size)];

	discard(ledger, (char *)block - ledger->base, size);
	pthread_mutex_lock(&pool->lock);
	/* Without memory only its addresses are lost. */
	refs_add(&pool->free_blocks, ledger_ref_of(ledger, block));
	pthread_mutex_unlock(&pool->lock);
}

/* Taking over */

static int scan_records(struct ledger *ledger, uint32_t index)
{
	const struct chunk *chunk = &ledger->header->chunks[index];
	char *start = ledger->base + index * CHUNK;
	size_t size = chunk->size;
	struct pool *pool;
	int rc = 0;

	if (size > LEDGER_MAX_SIZE)
		return -EBADMSG;
	pool = &ledger->records[classify(&size)];
	if (size != chunk->size || chunk->used > CHUNK / size)
		return -EBADMSG;
	if (chunk->used < CHUNK / size)
		pool->chunk = index;
	for (size_t i = 0; i < chunk->used && !rc; i++) {
		struct free_record *record = (void *)(start + i * size);

		if (record->kind >= LEDGER_KINDS)
			rc = -EBADMSG;
		else if (record->kind)
			rc = refs_add(&ledger->inherited[record->kind],
				      ledger_ref_of(ledger, record));
		else
			push_free(ledger, pool, record);
	}
	return rc;
}

int ledger_take_over(struct ledger *ledger)
{
	int rc = reach_end(ledger);

	for (uint32_t i = 1; i < ledger->nr_chunks && !rc; i++) {
		uint32_t size = ledger->header->chunks[i].size;

		if (size & HOLDS_BLOCKS)
			ledger->has_old_blocks[i] = true;
		else if (size)
			rc = scan_records(ledger, i);
	}
	if (!rc)
		ledger->header->generation++;
	return rc;
}

const ledger_ref *ledger_inherited(const struct ledger *ledger, uint8_t kind,
				   size_t *count)
{
	*count = ledger->inherited[kind].count;
	return ledger->inherited[kind].each;
}

void *ledger_next(const struct ledger *ledger, uint8_t kind, size_t size,
		  size_t *index)
{
	const struct refs *refs = &ledger->inherited[kind];
	void *record = NULL;

	while (!record && *index < refs->count)
		record = ledger_at(ledger, refs->each[(*index)++], kind, size);
	return record;
}

const void *ledger_inherited_data(const struct ledger *ledger, ledger_ref ref,
				  uint64_t offset, uint64_t size)
{
	uint64_t start = (uint64_t)ref * UNIT, room = CHUNK - start % CHUNK;

	if (start / CHUNK >= ledger->nr_chunks ||
	    !ledger->has_old_blocks[start / CHUNK] || offset > room ||
	    size > room - offset)
		return NULL;
	return ledger->base + start + offset;
}

void ledger_adopted(struct ledger *ledger)
{
	for (size_t i = 0; i < LEDGER_KINDS; i++)
		refs_clear(&ledger->inherited[i]);
	/* Records may go there next, and must find zeros. */
	for (uint32_t i = 1; i < ledger->nr_chunks; i++) {
		if (!ledger->has_old_blocks[i] ||
		    discard(ledger, i * CHUNK, CHUNK))
			continue;
		ledger->has_old_blocks[i] = false;
		pthread_mutex_lock(&ledger->lock);
		ledger->header->chunks[i].size = 0;
		pthread_mutex_unlock(&ledger->lock);
	}
}
