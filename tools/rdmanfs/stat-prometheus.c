// SPDX-License-Identifier: BSD-3-Clause
/*
 * The format wants a family's samples together, so each family goes through all
 * the mounts. The label "dev" keeps apart mounts that lie on top of each other.
 */
#include "tools/rdmanfs/stat-prometheus.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/text.h"
#include "tools/common/util.h"

struct family {
	const char *name; /* a counter's ends in "_total" */
	void (*print)(const struct family *family,
		      const struct json_object *report,
		      struct json_object *part);
	const char *part; /* of the report; NULL for its top level */
	const char *key;
	const char *help;
};

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text);

	return length >= strlen(end) &&
	       !strcmp(text + length - strlen(end), end);
}

/* Safe text is valid UTF-8 and has no newline. */
static void print_label(char before, const char *name, const char *value)
{
	printf("%c%s=\"", before, name);
	for (const char *c = TEXT_SAFE(value); *c; c++) {
		if (*c == '\\' || *c == '"')
			putchar('\\');
		putchar(*c);
	}
	putchar('"');
}

static void begin_sample(const struct family *family,
			 const struct json_object *report)
{
	printf("rdmanfs_%s", family->name);
	print_label('{', "mountpoint", json_get_text(report, "mountpoint"));
	print_label(',', "target", json_get_text(report, "target"));
	print_label(',', "dev", json_get_text(report, "dev"));
}

/* What a report lacks has no sample, rather than a false 0. */
static void print_sample(const struct family *family,
			 const struct json_object *report,
			 const struct json_object *source, const char *label,
			 const char *value)
{
	const char *key = family->key;

	if (!json_object_object_get(source, key))
		return;
	begin_sample(family, report);
	if (label)
		print_label(',', label, value);
	if (ends_with(key, "_us"))
		printf("} %.6f\n", json_get_real(source, key) / 1e6);
	else if (ends_with(key, "seconds"))
		printf("} %.3f\n", json_get_real(source, key));
	else
		printf("} %" PRIu64 "\n", json_get_count(source, key));
}

static void once(const struct family *family, const struct json_object *report,
		 struct json_object *part)
{
	print_sample(family, report, part, NULL, NULL);
}

static void each_connection(const struct family *family,
			    const struct json_object *report,
			    struct json_object *part)
{
	if (!json_object_is_type(part, json_type_array))
		return;
	for (size_t i = 0; i < json_object_array_length(part); i++) {
		char index[24];

		snprintf(index, sizeof(index), "%zu", i);
		print_sample(family, report, json_object_array_get_idx(part, i),
			     "connection", index);
	}
}

static void each_operation(const struct family *family,
			   const struct json_object *report,
			   struct json_object *part)
{
	if (!json_object_is_type(part, json_type_object))
		return;
	json_object_object_foreach(part, name, counters) {
		if (json_get_count(counters, "ops"))
			print_sample(family, report, counters, "operation",
				     name);
	}
}

static void is_up(const struct family *family, const struct json_object *report,
		  struct json_object *part)
{
	begin_sample(family, report);
	printf("} %d\n", !strcmp(json_get_text(part, family->key), "up"));
}

static void describe(const struct family *family,
		     const struct json_object *report, struct json_object *part)
{
	begin_sample(family, report);
	print_label(',', "state", json_get_text(report, "state"));
	print_label(',', "vers", json_get_text(report, "vers"));
	print_label(',', "version", json_get_text(part, family->key));
	puts("} 1");
}

static const struct family families[] = {
	{ "up", is_up, NULL, "state", "Whether the mount's daemon answers." },
	{ "mount_info", describe, "daemon", "version",
	  "The state, and the versions of NFS and of the daemon." },
	{ "lost_locks_total", once, NULL, "lost_locks",
	  "Locks that the server no longer held for us." },
	{ "state_recoveries_total", once, NULL, "state_recoveries",
	  "Recoveries of NFSv4 state." },
	{ "rewrites_total", once, NULL, "rewrites",
	  "WRITEs repeated because the server lost them." },
	{ "uncommitted_bytes", once, NULL, "uncommitted_bytes",
	  "Written data that is not yet stable." },
	{ "delegations", once, NULL, "delegations_held", "Delegations held." },
	{ "delegations_recalled_total", once, NULL, "delegations_recalled",
	  "Delegations that the server recalled." },
	{ "daemon_age_seconds", once, NULL, "age_seconds",
	  "Time since this daemon started." },
	{ "restarts_total", once, "daemon", "restarts",
	  "Daemons started because one had died." },
	{ "upgrades_total", once, "daemon", "upgrades",
	  "Hand-overs to a new daemon." },
	{ "paused_seconds_total", once, "daemon", "paused_seconds",
	  "Time spent between daemons." },
	{ "stalls_total", once, "stalls", "count",
	  "Times with no connection or no daemon." },
	{ "stalled_seconds_total", once, "stalls", "seconds",
	  "Time spent in stalls." },
	{ "longest_stall_seconds", once, "stalls", "longest_seconds",
	  "The longest stall." },
	{ "current_stall_seconds", once, "stalls", "current_seconds",
	  "The stall that is going on, or 0." },
	{ "cache_bytes", once, "cache", "bytes",
	  "Memory that cached names take." },
	{ "cache_evicted_names_total", once, "cache", "evicted_names",
	  "Names dropped for lack of room." },
	{ "connection_up", each_connection, "connections", "up",
	  "Whether the connection is up." },
	{ "connection_calls_in_flight", each_connection, "connections",
	  "in_flight", "Calls sent and not yet answered." },
	{ "connection_calls_queued", each_connection, "connections", "queued",
	  "Calls waiting to be sent." },
	{ "connection_calls_total", each_connection, "connections", "calls",
	  "Calls made." },
	{ "connection_reconnects_total", each_connection, "connections",
	  "reconnects", "Times it was made again." },
	{ "connection_resends_total", each_connection, "connections", "resends",
	  "Calls sent again." },
	{ "connection_timeouts_total", each_connection, "connections",
	  "timeouts", "Calls not answered in time." },
	{ "connection_bad_replies_total", each_connection, "connections",
	  "bad_replies", "Replies that could not be used." },
	{ "operations_total", each_operation, "operations", "ops",
	  "Operations completed." },
	{ "operation_errors_total", each_operation, "operations", "errors",
	  "Operations that failed." },
	{ "operation_transmissions_total", each_operation, "operations",
	  "transmissions", "Times that they were sent." },
	{ "operation_sent_bytes_total", each_operation, "operations",
	  "bytes_sent", "Bytes sent." },
	{ "operation_received_bytes_total", each_operation, "operations",
	  "bytes_received", "Bytes received." },
	{ "operation_queue_seconds_total", each_operation, "operations",
	  "queue_us", "Time spent waiting to be sent." },
	{ "operation_rtt_seconds_total", each_operation, "operations", "rtt_us",
	  "Time from sending to the reply." },
	{ "operation_execute_seconds_total", each_operation, "operations",
	  "execute_us", "Time from start to end." },
};

void print_prometheus(const struct json_object *reports)
{
	for (const struct family *family = families;
	     family < families + ARRAY_SIZE(families); family++) {
		printf("# HELP rdmanfs_%s %s\n", family->name, family->help);
		printf("# TYPE rdmanfs_%s %s\n", family->name,
		       ends_with(family->name, "_total") ? "counter" : "gauge");
		for (size_t i = 0; i < json_object_array_length(reports); i++) {
			struct json_object *report =
				json_object_array_get_idx(reports, i);

			family->print(family, report,
				      family->part ?
					      json_object_object_get(
						      report, family->part) :
					      report);
		}
	}
}
