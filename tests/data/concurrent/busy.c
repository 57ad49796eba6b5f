// SPDX-License-Identifier: BSD-3-Clause
/*
 * Files of fixed size that all workers of one mount write and read at once,
 * while the other mount opens and reads them. A cell has one writer at a time,
 * so its writes are in order, and a read must find one between the last that
 * had finished before it and the last that had begun by its end. A
 * punched hole counts as a write of zeros.
 */
#include <fcntl.h>
#include <stdio.h>

#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/route.h"
#include "tests/data/concurrent/server.h"
#include "tests/data/concurrent/stamp.h"

#define CELL 512UL
#define MAX_CELLS (1280 * 1024 / CELL)

/* How far a cell's writes have come. Each holds the number of a write. */
enum stage {
	BEGUN,
	FINISHED,
	SYNCED,
	PUBLISHED,
	PUNCH_BEGUN,
	STAGES
};

struct busy {
	char name[MAX_NAME];
	uint64_t key;
	size_t cell_count;
	/* No client keeps mappings coherent with concurrent direct I/O. */
	unsigned int barred_routes;
	atomic_uint writes;
	atomic_int holders[MAX_CELLS];
	atomic_uint stages[STAGES][MAX_CELLS];
};

static const struct {
	size_t cell_count;
	unsigned int barred_routes;
} shapes[] = {
	{ 24, DIRECT },
	{ 24, MAPPED },
	{ MAX_CELLS, DIRECT },
	{ MAX_CELLS, MAPPED },
};

#define FILES ARRAY_SIZE(shapes)

/* Some cells of a file, and the oldest write that each may still hold. */
struct span {
	struct busy *busy;
	struct file *file; /* open for the whole round, on the writing mount */
	size_t first, count;
	uint32_t oldest[MAX_CELLS];
};

static struct busy (*models)[FILES];
static struct file files[FILES];

static void prepare(void)
{
	models = shared_renew(models, MOUNTS * sizeof(*models));
	for (size_t i = 0; i < MOUNTS * FILES; i++) {
		struct busy *busy = &models[i / FILES][i % FILES];
		size_t size = shapes[i % FILES].cell_count * CELL;

		sprintf(busy->name, "busy-%c%zu", (int)('A' + i / FILES),
			i % FILES);
		busy->key = stamp_key(busy->name);
		busy->cell_count = size / CELL;
		busy->barred_routes = shapes[i % FILES].barred_routes;
		busy->writes = 1;
		for (int stage = 0; stage < PUNCH_BEGUN; stage++) {
			for (size_t cell = 0; cell < busy->cell_count; cell++)
				atomic_init(&busy->stages[stage][cell], 1);
		}
		stamp_fill(buffer, busy->key, 1, 0, size);
		server_put(busy->name, buffer, size);
	}
}

static void join(void)
{
	for (size_t i = 0; i < FILES; i++) {
		const struct busy *busy = &models[run.mount][i];

		file_open(&files[i], busy->name, O_RDWR);
		if (!(busy->barred_routes & MAPPED) && one_in(2))
			file_map(&files[i], busy->cell_count * CELL);
	}
}

static void draw_span(struct span *span, int mount)
{
	size_t i = draw(FILES), size = models[mount][i].cell_count * CELL;

	span->busy = &models[mount][i];
	span->file = &files[i];
	span->count = (draw_length(size) + CELL - 1) / CELL;
	span->first = draw(size / CELL - span->count + 1);
}

/* So that a check covers the recent writes of many workers. */
static void widen(struct span *span)
{
	span->count = smaller(span->busy->cell_count, span->count + 256);
	span->first =
		smaller(span->first, span->busy->cell_count - span->count);
}

static void expect_stage(struct span *span, enum stage stage)
{
	for (size_t i = 0; i < span->count; i++)
		span->oldest[i] = span->busy->stages[stage][span->first + i];
}

static void reach_stage(const struct span *span, enum stage stage)
{
	for (size_t i = 0; i < span->count; i++) {
		atomic_uint *cell = &span->busy->stages[stage][span->first + i];
		unsigned int seen = *cell;

		while (seen < span->oldest[i] &&
		       !atomic_compare_exchange_weak(cell, &seen,
						     span->oldest[i]))
			;
	}
}

/* Judges the "count" bytes that "source" has put in the buffer. */
static void check(const struct span *span, long count, enum promise promise,
		  const char *source)
{
	const struct busy *busy = span->busy;

	if (count != (long)(span->count * CELL))
		violation(promise, busy->name,
			  "%s gave %ld of %zu bytes at %zu", source, count,
			  span->count * CELL, span->first * CELL);
	for (size_t i = 0; i < span->count; i++) {
		uint32_t newest = busy->stages[BEGUN][span->first + i];
		bool punched = busy->stages[PUNCH_BEGUN][span->first + i] >=
			       span->oldest[i];

		for (size_t at = i * CELL; at < (i + 1) * CELL; at += WORD) {
			size_t offset = span->first * CELL + at;

			if (stamp_is_within(buffer + at, busy->key, offset,
					    span->oldest[i], newest, punched))
				continue;
			violation(
				promise, busy->name,
				"%s gave %s at %zu, not a write from #%u to #%u",
				source,
				stamp_describe(buffer + at, busy->key, offset)
					.text,
				offset, span->oldest[i], newest);
		}
	}
}

static void check_server(const struct span *span)
{
	check(span,
	      server_read(span->busy->name, buffer, span->count * CELL,
			  span->first * CELL),
	      SUCCESS_MEANS_STABLE, "the server");
	reach_stage(span, SYNCED);
}

static struct transfer transfer_of(const struct span *span)
{
	return (struct transfer){ .data = buffer,
				  .offset = span->first * CELL,
				  .length = span->count * CELL };
}

static void check_read(const struct span *span, struct file *file,
		       enum promise promise)
{
	const struct route *route = draw_read_route(span->busy->barred_routes);

	check(span, route_read(route, file, transfer_of(span)), promise,
	      route->name);
}

static void release_cells(const struct span *span, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		span->busy->holders[span->first + i] = 0;
}

/*
 * Cuts the span to the cells that are free, in multiples of "unit", and claims
 * those for a new write. Returns its number, or 0.
 */
static uint32_t begin_write(struct span *span, size_t unit)
{
	size_t count = 0;
	uint32_t write;

	while (count < span->count &&
	       claim(&span->busy->holders[span->first + count]))
		count++;
	span->count = count - count % unit;
	release_cells(span, span->count, count);
	if (!span->count)
		return 0;
	write = ++span->busy->writes;
	for (size_t i = 0; i < span->count; i++)
		span->oldest[i] = write;
	reach_stage(span, BEGUN);
	return write;
}

static void end_write(const struct span *span)
{
	reach_stage(span, FINISHED);
	release_cells(span, 0, span->count);
}

static bool write_by(const struct route *route, struct span *span,
		     struct file *file, size_t unit)
{
	uint32_t write = begin_write(span, unit);
	struct transfer transfer = transfer_of(span);

	if (!write)
		return false;
	transfer.write = write;
	stamp_fill(buffer, span->busy->key, write, transfer.offset,
		   transfer.length);
	route_write(route, file, transfer);
	end_write(span);
	if (route->traits & STABLE)
		check_server(span);
	return true;
}

static bool write_span(struct span *span, struct file *file)
{
	return write_by(draw_write_route(span->busy->barred_routes | COPIES),
			span, file, 1);
}

/*
 * Draws a span for the server to change, and returns its unit. No client keeps
 * that apart from a mapped store to the same page; the kernel's has pages of
 * any size. And a crash can undo a hole's edges.
 */
static size_t draw_span_for_server(struct span *span)
{
	size_t unit = SERVER_BLOCK / CELL;

	do
		draw_span(span, run.mount);
	while (!(span->busy->barred_routes & MAPPED) && on_kernels_client());
	if (span->busy->barred_routes & MAPPED &&
	    !(run.conditions & SERVER_CRASHES) && one_in(2))
		return 1;
	span->first -= span->first % unit;
	span->count += (unit - span->count % unit) % unit;
	return unit;
}

static bool copy_and_read_back(void)
{
	struct span span;
	size_t unit = draw_span_for_server(&span);

	if (!write_by(copy_route, &span, span.file, unit))
		return false;
	check_read(&span, span.file, READS_OWN_WRITES);
	return true;
}

static bool punch_and_read_back(void)
{
	struct span span;
	size_t unit = draw_span_for_server(&span);
	uint32_t write = begin_write(&span, unit);

	if (!write)
		return false;
	reach_stage(&span, PUNCH_BEGUN);
	NOTE(span.busy->name, "the next hole is write #%u", write);
	file_punch(span.file, span.first * CELL, span.count * CELL);
	end_write(&span);
	check_read(&span, span.file, READS_OWN_WRITES);
	return true;
}

/* It must change nothing, whatever others are writing there. */
static bool allocate_and_read(void)
{
	struct span span;

	draw_span(&span, run.mount);
	expect_stage(&span, FINISHED);
	file_allocate(span.file, span.first * CELL, span.count * CELL);
	check_read(&span, span.file, READS_OWN_WRITES);
	return true;
}

static bool write_and_read_back(void)
{
	struct span span;

	draw_span(&span, run.mount);
	if (!write_span(&span, span.file))
		return false;
	if (one_in(2))
		check_read(&span, span.file, READS_OWN_WRITES);
	return true;
}

static bool read_own(void)
{
	struct span span;

	draw_span(&span, run.mount);
	expect_stage(&span, FINISHED);
	/* It makes the kernel take in attributes while writes are under way. */
	if (one_in(3) && file_size(span.file) != span.busy->cell_count * CELL)
		violation(READS_OWN_WRITES, span.busy->name,
			  "the size has changed");
	check_read(&span, span.file, READS_OWN_WRITES);
	return true;
}

static void sync_span(struct span *span)
{
	widen(span);
	expect_stage(span, FINISHED);
	file_sync(span->file);
	check_server(span);
}

static bool sync_all_writers(void)
{
	struct span span;

	draw_span(&span, run.mount);
	sync_span(&span);
	return true;
}

static bool open_write_close(struct span *span)
{
	struct file file;
	bool written;

	file_open(&file, span->busy->name, O_RDWR);
	written = write_span(span, &file);
	file_close(&file);
	if (written)
		check_server(span);
	return written;
}

static bool write_and_close(void)
{
	struct span span;

	draw_span(&span, run.mount);
	return open_write_close(&span);
}

/*
 * A reader may have seen the file's time between two writes of one tick. So
 * only a write in a later tick binds it to notice the earlier ones.
 */
static bool publish(void)
{
	struct span span, last;

	draw_span(&span, run.mount);
	sync_span(&span);
	server_await_tick();
	last.busy = span.busy;
	last.first = draw(span.busy->cell_count);
	last.count = 1;
	if (!open_write_close(&last))
		return false;
	reach_stage(&span, PUBLISHED);
	NOTE(span.busy->name,
	     "the other mount must see what that fsync covered");
	return true;
}

static bool read_from_afar(void)
{
	struct span span;
	struct file file;

	draw_span(&span, (run.mount + 1) % MOUNTS);
	widen(&span);
	expect_stage(&span, PUBLISHED);
	file_open(&file, span.busy->name, O_RDONLY);
	check_read(&span, &file, OPEN_SEES_CLOSED);
	file_close(&file);
	return true;
}

/* No late or repeated write has undone what was stable. */
static void audit(void)
{
	for (size_t i = 0; i < MOUNTS * FILES; i++) {
		struct span span = { .busy = &models[i / FILES][i % FILES] };

		span.count = span.busy->cell_count;
		expect_stage(&span, SYNCED);
		check_server(&span);
	}
}

static const struct operation operations[] = {
	{ "busy write", write_and_read_back, 40, 0 },
	{ "busy read", read_own, 30, 0 },
	{ "busy copy", copy_and_read_back, 5, HAS_SPACE },
	{ "busy punch", punch_and_read_back, 6, HAS_SPACE | HAS_HOLES },
	{ "busy allocate", allocate_and_read, 2, HAS_SPACE | HAS_HOLES },
	{ "busy fsync", sync_all_writers, 6, 0 },
	{ "busy close", write_and_close, 5, 0 },
	{ "busy publish", publish, 4, 0 },
	{ "busy open from afar", read_from_afar, 10, 0 },
	{ NULL },
};

const struct family busy_family = {
	.prepare = prepare,
	.audit = audit,
	.join = join,
	.operations = operations,
};
