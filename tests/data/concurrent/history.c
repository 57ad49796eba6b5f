// SPDX-License-Identifier: BSD-3-Clause
/* The latest calls of each process, and the report of a violation. */
#include "tests/data/concurrent/history.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/data/concurrent/run.h"

#define KEPT 2048
#define SHOWN 60

struct event {
	int64_t began, ended;
	long result;
	int worker, mount;
	char name[MAX_NAME];
	char text[96];
};

/* One for each worker and its children, so a hung call is never pushed out. */
struct ring {
	atomic_uint count;
	struct event events[KEPT];
};

static const char *const promise_names[PROMISES] = {
	[CALLS_SUCCEED] = "a hard mount fails no valid call",
	[SUCCESS_MEANS_STABLE] = "promise 1, success means stable",
	[ERROR_IS_NOT_USED_UP] = "promise 2, an error is not used up",
	[READS_OWN_WRITES] = "promise 3, a mount reads its own writes",
	[OPEN_SEES_CLOSED] =
		"promise 4, an open or a lock sees what another client finished",
	[CLOSE_COMES_FIRST] = "promise 5, what follows a close comes after it",
	[NAMES_ASK_THE_SERVER] =
		"promise 6, making a name asks the server and a listing is whole",
	[LOCKS_EXCLUDE] = "a lock has one holder",
	[NOTHING_HANGS] = "nothing hangs",
	[MOUNT_OUTLIVES_DAEMON] =
		"a daemon ends only when it is made to, and another follows",
};

static struct ring *rings;
static atomic_uint *violations;
static int64_t start, own_latest_began;

void history_init(void)
{
	rings = shared_renew(NULL, (WORKERS + 1) * sizeof(*rings));
	violations = shared_renew(NULL, PROMISES * sizeof(*violations));
	start = now_us();
}

void history_clear(void)
{
	for (int worker = 0; worker <= WORKERS; worker++)
		rings[worker].count = 0;
}

struct event *history_begin(const char *name, const char *format, ...)
{
	struct ring *ring = &rings[run.worker];
	struct event *event = &ring->events[ring->count++ % KEPT];
	va_list args;

	event->ended = 0;
	event->worker = run.worker;
	event->mount = run.mount;
	snprintf(event->name, sizeof(event->name), "%s", name);
	va_start(args, format);
	vsnprintf(event->text, sizeof(event->text), format, args);
	va_end(args);
	own_latest_began = event->began = now_us();
	return event;
}

long history_end(struct event *event, long result)
{
	result = result == -1 ? -errno : result;
	event->result = result;
	event->ended = now_us();
	return result;
}

long history_end_ok(struct event *event, long result)
{
	result = history_end(event, result);
	if (result < 0)
		violation(CALLS_SUCCEED, event->name, "%s: %s", event->text,
			  strerror(-result));
	return result;
}

static const struct event *latest(int worker)
{
	unsigned int count = rings[worker].count;

	return count ? &rings[worker].events[(count - 1) % KEPT] : NULL;
}

int64_t history_waiting_us(int worker)
{
	const struct event *event = latest(worker);

	return event && !event->ended ? now_us() - event->began : 0;
}

int64_t history_began_us(void)
{
	return own_latest_began;
}

const char *history_latest_name(int worker)
{
	const struct event *event = latest(worker);

	return event ? event->name : EVERY_FILE;
}

static void print_event(FILE *out, const struct event *event)
{
	fprintf(out, "  %11.6f ", (event->began - start) / 1e6);
	if (event->ended)
		fprintf(out, "%11.6f ", (event->ended - start) / 1e6);
	else
		fprintf(out, "%11s ", "unfinished");
	if (event->worker == COORDINATOR)
		fprintf(out, "--  %s", event->text);
	else
		fprintf(out, "%c%d  %s", 'A' + event->mount, event->worker,
			event->text);
	if (event->ended && event->result < 0)
		fprintf(out, " = %s", strerrorname_np(-event->result));
	else if (event->ended && event->result)
		fprintf(out, " = %ld", event->result);
	fputc('\n', out);
}

static int by_beginning(const void *a, const void *b)
{
	const struct event *first = a, *second = b;

	return (first->began > second->began) - (first->began < second->began);
}

static void print_history(FILE *out, const char *name)
{
	static struct event found[(WORKERS + 1) * KEPT];
	size_t count = 0;

	for (int worker = 0; worker <= WORKERS; worker++) {
		size_t kept = smaller(rings[worker].count, KEPT);

		for (size_t i = 0; i < kept; i++) {
			const struct event *event = &rings[worker].events[i];

			if (!strcmp(event->name, name) ||
			    !strcmp(event->name, EVERY_FILE))
				found[count++] = *event;
		}
	}
	qsort(found, count, sizeof(found[0]), by_beginning);
	fprintf(out, "  %11s %11s mount and worker, call\n", "began", "ended");
	for (size_t i = 0; i < count; i++) {
		if (i + SHOWN >= count || !found[i].ended ||
		    found[i].worker == COORDINATOR)
			print_event(out, &found[i]);
	}
}

void violation(enum promise promise, const char *name, const char *format, ...)
{
	static char buffer[1 << 16];
	bool is_first = violations[promise]++ == 0;
	va_list args;

	/* One write, so that two reports do not mix. */
	setvbuf(stderr, buffer, _IOFBF, sizeof(buffer));
	if (is_first)
		print_history(stderr, name);
	fprintf(stderr,
		"VIOLATION of \"%s\"\n  round-%u/%s: ", promise_names[promise],
		run.round, name);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, "\n  at %.6f in \"%s\"", (now_us() - start) / 1e6,
		run.operation);
	if (run.worker != COORDINATOR)
		fprintf(stderr, " by %c%d", 'A' + run.mount, run.worker);
	fprintf(stderr, ", fault \"%s\", seed %lu\n", run.fault, run.seed);
	fflush(stderr);
	_exit(1);
}

unsigned int violations_summary(void)
{
	unsigned int sum = 0;

	for (int promise = 0; promise < PROMISES; promise++) {
		unsigned int count = violations[promise];

		if (count)
			fprintf(stderr, "%u violations of \"%s\"\n", count,
				promise_names[promise]);
		sum += count;
	}
	return sum;
}
