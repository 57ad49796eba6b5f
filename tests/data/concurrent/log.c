// SPDX-License-Identifier: BSD-3-Clause
/*
 * A file for each mount, to which all its workers append at once. Each record
 * must get a place of its own, and stay there.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/route.h"
#include "tests/data/concurrent/server.h"
#include "tests/data/concurrent/stamp.h"

/* It divides a page, so a kill cannot leave half of one. */
#define RECORD 256UL
#define MAX_RECORDS (MAX_SIZE / RECORD)

struct log {
	char name[MAX_NAME];
	uint64_t key;
	atomic_uint appends;
	/* The append that ended at each place, or 0 if none is known. */
	atomic_uint places[MAX_RECORDS];
};

static struct log *logs;
static struct file kept_open;

static void prepare(void)
{
	logs = shared_renew(logs, MOUNTS * sizeof(*logs));
	for (int mount = 0; mount < MOUNTS; mount++) {
		sprintf(logs[mount].name, "log-%c", 'A' + mount);
		logs[mount].key = stamp_key(logs[mount].name);
		server_put(logs[mount].name, NULL, 0);
	}
}

static void join(void)
{
	file_open(&kept_open, logs[run.mount].name, O_RDWR | O_APPEND);
}

static bool append_to(struct log *log, struct file *file)
{
	unsigned int number = ++log->appends, earlier = 0;
	size_t count, end;

	if (number > MAX_RECORDS)
		return false;
	stamp_fill(buffer, log->key, number, 0, RECORD);
	file_set_mode(file, O_APPEND);
	count = MUST(log->name, write(file->fd, buffer, RECORD),
		     "append #%u fd %d", number, file->fd);
	end = MUST(log->name, lseek(file->fd, 0, SEEK_CUR), "tell fd %d",
		   file->fd);
	if (count != RECORD || !end || end % RECORD ||
	    end / RECORD > smaller(log->appends, MAX_RECORDS))
		violation(READS_OWN_WRITES, log->name,
			  "append #%u of %zu bytes ended at %zu", number, count,
			  end);
	if (!atomic_compare_exchange_strong(&log->places[end / RECORD - 1],
					    &earlier, number))
		violation(READS_OWN_WRITES, log->name,
			  "appends #%u and #%u both ended at %zu", earlier,
			  number, end);
	return true;
}

static bool append(void)
{
	struct log *log = &logs[run.mount];
	struct file file;
	bool appended;

	if (!one_in(4))
		return append_to(log, &kept_open);
	file_open(&file, log->name, O_RDWR | O_APPEND);
	appended = append_to(log, &file);
	file_close(&file);
	return appended;
}

/* The appends that had finished at some moment. */
struct snapshot {
	size_t count;
	unsigned int places[MAX_RECORDS];
};

static void take_snapshot(const struct log *log, struct snapshot *snapshot)
{
	size_t bound = smaller(log->appends, MAX_RECORDS);

	snapshot->count = 0;
	for (size_t i = 0; i < bound; i++) {
		snapshot->places[i] = log->places[i];
		if (snapshot->places[i])
			snapshot->count = i + 1;
	}
}

static void check(const struct log *log, const struct snapshot *snapshot,
		  long count, enum promise promise, const char *source)
{
	char record[RECORD];

	if (count != (long)(snapshot->count * RECORD))
		violation(promise, log->name, "%s gave %ld of %zu bytes",
			  source, count, snapshot->count * RECORD);
	for (size_t i = 0; i < snapshot->count; i++) {
		const char *found = buffer + i * RECORD;

		stamp_fill(record, log->key, snapshot->places[i], 0, RECORD);
		if (snapshot->places[i] && memcmp(found, record, RECORD) != 0)
			violation(promise, log->name,
				  "%s gave %s at %zu, not all of append #%u",
				  source,
				  stamp_describe(found, log->key, 0).text,
				  i * RECORD, snapshot->places[i]);
	}
}

static bool read_back(void)
{
	const struct route *route = draw_read_route(MAPPED);
	const struct log *log = &logs[run.mount];
	struct transfer transfer = { .data = buffer };
	struct snapshot snapshot;

	take_snapshot(log, &snapshot);
	transfer.length = snapshot.count * RECORD;
	check(log, &snapshot, route_read(route, &kept_open, transfer),
	      READS_OWN_WRITES, route->name);
	return snapshot.count;
}

static bool sync_log(void)
{
	const struct log *log = &logs[run.mount];
	struct snapshot snapshot;

	take_snapshot(log, &snapshot);
	file_sync(&kept_open);
	check(log, &snapshot,
	      server_read(log->name, buffer, snapshot.count * RECORD, 0),
	      SUCCESS_MEANS_STABLE, "the server");
	return snapshot.count;
}

static const struct operation operations[] = {
	{ "log append", append, 12, HAS_SPACE },
	{ "log read", read_back, 3, HAS_SPACE },
	{ "log fsync", sync_log, 2, HAS_SPACE },
	{ NULL },
};

const struct family log_family = {
	.prepare = prepare,
	.join = join,
	.operations = operations,
};
