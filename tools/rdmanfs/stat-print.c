// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/stat-print.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/common/clock.h"
#include "tools/common/text.h"
#include "tools/common/units.h"

#define SHOWN(object, key) TEXT_SAFE(json_get_text(object, key))

static struct json_object *member(const struct json_object *object,
				  const char *key)
{
	return json_object_object_get(object, key);
}

static size_t length_of(const struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ?
		       json_object_array_length(array) :
		       0;
}

/* Prints "12 read chunks" for the key "read_chunks". */
static void print_count(const struct json_object *object, const char *key,
			bool first)
{
	printf("%s%" PRIu64 " ", first ? "" : ", ",
	       json_get_count(object, key));
	for (const char *c = TEXT_SAFE(key); *c; c++)
		putchar(*c == '_' ? ' ' : *c);
}

static void print_counts(const char *label, const struct json_object *object,
			 const char *const *keys)
{
	printf("  %-10s", label);
	for (size_t i = 0; keys[i]; i++)
		print_count(object, keys[i], !i);
	putchar('\n');
}

#define PRINT_COUNTS(label, object, ...)                                       \
	print_counts(label, object, (const char *const[]){ __VA_ARGS__, NULL })

static void print_cache(const struct json_object *cache)
{
	bool first = true;

	if (!json_object_is_type(cache, json_type_object))
		return;
	printf("  %-10s", "cache:");
	json_object_object_foreach(cache, key, value) {
		(void)value;
		print_count(cache, key, first);
		first = false;
	}
	putchar('\n');
}

static void print_connection(size_t index, const struct json_object *c)
{
	printf("\nConnection %zu: %s\n", index, SHOWN(c, "state"));
	printf("  %-10s%s from %s port %" PRIu64 " to %s port %" PRIu64 "\n",
	       "path:", SHOWN(c, "transport"), SHOWN(c, "local_address"),
	       json_get_count(c, "local_port"), SHOWN(c, "remote_address"),
	       json_get_count(c, "remote_port"));
	if (member(c, "device"))
		printf("  %-10s%s, memreg=%s, inline %" PRIu64
		       " out and %" PRIu64 " in\n",
		       "device:", SHOWN(c, "device"), SHOWN(c, "memreg"),
		       json_get_count(c, "inline_send"),
		       json_get_count(c, "inline_recv"));
	PRINT_COUNTS("load:", c, "calls", "credits", "in_flight", "queued");
	PRINT_COUNTS("faults:", c, "reconnects", "resends", "timeouts",
		     "probes", "bad_replies");
	if (member(c, "device")) {
		PRINT_COUNTS("chunks:", c, "read_chunks", "write_chunks",
			     "reply_chunks", "long_calls");
		PRINT_COUNTS("memory:", c, "registrations", "window_binds",
			     "copied_bytes");
	}
	if (member(c, "last_error"))
		printf("  %-10s%s\n", "error:", SHOWN(c, "last_error"));
}

/* One operation's counters, less those of an earlier report. */
struct op_delta {
	double ops, retrans, errors;
	double bytes_sent, bytes_received;
	double queue_ms, rtt_ms, execute_ms; /* means */
};

static double growth(const struct json_object *now,
		     const struct json_object *before, const char *key)
{
	return json_get_real(now, key) - json_get_real(before, key);
}

static struct op_delta op_delta(const struct json_object *now,
				const struct json_object *before)
{
	double ops = growth(now, before, "ops");
	double retrans = growth(now, before, "transmissions") - ops;
	double to_mean_ms = ops > 0 ? 1e-3 / ops : 0;

	return (struct op_delta){
		.ops = ops,
		.retrans = retrans > 0 ? retrans : 0,
		.errors = growth(now, before, "errors"),
		.bytes_sent = growth(now, before, "bytes_sent"),
		.bytes_received = growth(now, before, "bytes_received"),
		.queue_ms = growth(now, before, "queue_us") * to_mean_ms,
		.rtt_ms = growth(now, before, "rtt_us") * to_mean_ms,
		.execute_ms = growth(now, before, "execute_us") * to_mean_ms,
	};
}

/* The operations that were used: totals, or rates if seconds is not 0. */
static void print_operations(const struct json_object *now,
			     const struct json_object *before, double seconds)
{
	if (!json_object_is_type(now, json_type_object))
		return;
	printf("%-16s %9s %10s %10s %7s %6s %8s %8s %8s\n", "",
	       seconds > 0 ? "ops/s" : "ops", seconds > 0 ? "sent/s" : "sent",
	       seconds > 0 ? "received/s" : "received", "retrans", "errors",
	       "queue ms", "RTT ms", "exe ms");
	json_object_object_foreach(now, name, counters) {
		struct op_delta op = op_delta(counters, member(before, name));
		double per = seconds > 0 ? seconds : 1;

		if (op.ops > 0)
			printf("%-16s %9.*f %10s %10s %7.0f %6.0f %8.3f %8.3f %8.3f\n",
			       TEXT_SAFE(name), seconds > 0, op.ops / per,
			       format_size(op.bytes_sent / per).text,
			       format_size(op.bytes_received / per).text,
			       op.retrans, op.errors, op.queue_ms, op.rtt_ms,
			       op.execute_ms);
	}
}

static struct formatted seconds_in(const struct json_object *object,
				   const char *key)
{
	double seconds = json_get_real(object, key);

	/* A report's times are in whole milliseconds. */
	return seconds > 0 ? format_duration(seconds * NS_PER_SEC) :
			     (struct formatted){ "under 1 ms" };
}

/* What the keeper counts, through all the mount's daemons. */
static void print_history(const struct json_object *report)
{
	const struct json_object *daemon = member(report, "daemon");
	const struct json_object *stalls = member(report, "stalls");

	if (!daemon)
		return;
	printf("  %-10sversion %s, %" PRIu64 " restarts, %" PRIu64 " upgrades",
	       "daemon:", SHOWN(daemon, "version"),
	       json_get_count(daemon, "restarts"),
	       json_get_count(daemon, "upgrades"));
	if (json_get_real(daemon, "paused_seconds") > 0)
		printf(", paused for %s in all and %s last time",
		       seconds_in(daemon, "paused_seconds").text,
		       seconds_in(daemon, "last_pause_seconds").text);
	printf("\n  %-10s%" PRIu64, "stalls:", json_get_count(stalls, "count"));
	if (json_get_real(stalls, "seconds") > 0)
		printf(", %s in all, the longest %s",
		       seconds_in(stalls, "seconds").text,
		       seconds_in(stalls, "longest_seconds").text);
	if (json_get_real(stalls, "current_seconds") > 0)
		printf("; stalled now, for %s",
		       seconds_in(stalls, "current_seconds").text);
	putchar('\n');
}

/* Prints all that is known of a mount whose daemon gave no report. */
static bool print_trouble(const struct json_object *report)
{
	if (!member(report, "error"))
		return false;
	printf("%s mounted on %s: %s\n", SHOWN(report, "target"),
	       SHOWN(report, "mountpoint"), SHOWN(report, "state"));
	printf("  %-10s%s\n", "error:", SHOWN(report, "error"));
	print_history(report);
	return true;
}

void print_totals(const struct json_object *report)
{
	const struct json_object *connections = member(report, "connections");

	if (print_trouble(report))
		return;
	printf("%s mounted on %s\n", SHOWN(report, "target"),
	       SHOWN(report, "mountpoint"));
	printf("  %-10s%s\n", "options:", SHOWN(report, "options"));
	printf("  %-10s%s, process %" PRIu64 "\n",
	       "age:", seconds_in(report, "age_seconds").text,
	       json_get_count(report, "pid"));
	print_history(report);
	PRINT_COUNTS("writes:", report, "uncommitted_bytes", "rewrites");
	PRINT_COUNTS("state:", report, "state_recoveries", "lost_locks",
		     "lock_notices");
	PRINT_COUNTS("", report, "delegations_held", "delegations_granted",
		     "delegations_recalled");
	print_cache(member(report, "cache"));
	for (size_t i = 0; i < length_of(connections); i++)
		print_connection(i, json_object_array_get_idx(connections, i));
	putchar('\n');
	print_operations(member(report, "operations"), NULL, 0);
}

/* A counter or a flag, over all connections. */
static uint64_t sum(const struct json_object *report, const char *key)
{
	const struct json_object *connections = member(report, "connections");
	uint64_t total = 0;

	for (size_t i = 0; i < length_of(connections); i++)
		total += json_get_count(
			json_object_array_get_idx(connections, i), key);
	return total;
}

void print_summary(const struct json_object *report)
{
	if (print_trouble(report))
		return;
	printf("%s mounted on %s: up\n", SHOWN(report, "target"),
	       SHOWN(report, "mountpoint"));
	printf("  %-10s%s\n", "options:", SHOWN(report, "options"));
	printf("  %-10s%" PRIu64 " of %zu connections up, %" PRIu64
	       " calls waiting, %" PRIu64 " lost locks\n",
	       "state:", sum(report, "up"),
	       length_of(member(report, "connections")),
	       sum(report, "in_flight") + sum(report, "queued"),
	       json_get_count(report, "lost_locks"));
	print_history(report);
}

static void print_news(const struct json_object *report,
		       const struct json_object *before, const char *part,
		       const char *key, const char *words)
{
	double count = growth(member(report, part), member(before, part), key);

	if (count > 0)
		printf(", %.0f %s", count, words);
}

void print_rates(const struct json_object *report,
		 const struct json_object *before)
{
	/* Each daemon counts its traffic from 0. */
	bool same_daemon = json_get_count(report, "pid") ==
				   json_get_count(before, "pid") &&
			   growth(report, before, "age_seconds") >= 0;
	const struct json_object *base = same_daemon ? before : NULL;

	if (!print_trouble(report)) {
		printf("%s mounted on %s: %" PRIu64
		       " of %zu connections up, %" PRIu64
		       " reconnects, %" PRIu64 " calls waiting",
		       SHOWN(report, "target"), SHOWN(report, "mountpoint"),
		       sum(report, "up"),
		       length_of(member(report, "connections")),
		       sum(report, "reconnects") - sum(base, "reconnects"),
		       sum(report, "in_flight") + sum(report, "queued"));
		print_news(report, before, "daemon", "restarts", "restarts");
		print_news(report, before, "daemon", "upgrades", "upgrades");
		print_news(report, before, "stalls", "count", "stalls");
		putchar('\n');
		print_operations(member(report, "operations"),
				 member(base, "operations"),
				 growth(report, base, "age_seconds"));
	}
	putchar('\n');
}
