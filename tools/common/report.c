// SPDX-License-Identifier: BSD-3-Clause
#include "tools/common/report.h"

#include "tools/common/clock.h"
#include "tools/common/text.h"

/* The key is the field's name. */
#define ADD_COUNT(object, source, field)                                       \
	json_add_count(object, #field, (source)->field)

static void add_path(struct json_object *object,
		     const struct rpcrdma_connection_info *info)
{
	bool rdma = info->proto == RPCRDMA_PROTO_RDMA;

	json_add_text(object, "state", info->state);
	json_add_bool(object, "up", info->up);
	json_add_text(object, "transport", rpcrdma_proto_name(info->proto));
	json_add_text(object, "device", rdma ? info->device : NULL);
	json_add_text(object, "memreg",
		      rdma ? rpcrdma_memreg_name(info->memreg) : NULL);
	json_add_bool(object, "remote_invalidation", info->remote_invalidation);
	json_add_text(object, "local_address", info->local_address);
	ADD_COUNT(object, info, local_port);
	json_add_text(object, "remote_address", info->remote_address);
	ADD_COUNT(object, info, remote_port);
	json_add_text(object, "last_error",
		      info->last_error[0] ? info->last_error : NULL);
	ADD_COUNT(object, info, inline_send);
	ADD_COUNT(object, info, inline_recv);
	ADD_COUNT(object, info, credits);
	ADD_COUNT(object, info, in_flight);
	ADD_COUNT(object, info, queued);
}

static void add_counters(struct json_object *object,
			 const struct rpcrdma_connection_info *info)
{
	ADD_COUNT(object, info, calls);
	ADD_COUNT(object, info, reconnects);
	ADD_COUNT(object, info, connect_attempts);
	ADD_COUNT(object, info, resends);
	ADD_COUNT(object, info, timeouts);
	ADD_COUNT(object, info, probes);
	ADD_COUNT(object, info, bad_replies);
	ADD_COUNT(object, info, inline_calls);
	ADD_COUNT(object, info, read_chunks);
	ADD_COUNT(object, info, write_chunks);
	ADD_COUNT(object, info, reply_chunks);
	ADD_COUNT(object, info, long_calls);
	ADD_COUNT(object, info, copied_bytes);
	ADD_COUNT(object, info, registrations);
	ADD_COUNT(object, info, window_binds);
	ADD_COUNT(object, info, local_invalidations);
	ADD_COUNT(object, info, remote_invalidations);
	ADD_COUNT(object, info, doorbells);
}

struct json_object *report_connections(struct rpcrdma_client *client)
{
	struct json_object *array = json_object_new_array();

	for (unsigned int i = 0; i < rpcrdma_connection_count(client); i++) {
		struct rpcrdma_connection_info info = { .size = sizeof(info) };
		struct json_object *object = json_object_new_object();

		rpcrdma_connection_info(client, i, &info);
		add_path(object, &info);
		add_counters(object, &info);
		json_object_array_add(array, object);
	}
	return array;
}

static void add_operations(struct json_object *operations, struct rdmanfs *fs)
{
	for (unsigned int i = 0; i < RPCRDMA_MAX_STATS; i++) {
		struct rpcrdma_op_stats stats = { .size = sizeof(stats) };
		const char *name = rdmanfs_stat_name(fs, i);
		struct json_object *object;

		if (!name || rpcrdma_op_stats(rdmanfs_client(fs), i, &stats))
			continue;
		object = json_add_object(operations, name);
		ADD_COUNT(object, &stats, ops);
		ADD_COUNT(object, &stats, transmissions);
		ADD_COUNT(object, &stats, timeouts);
		ADD_COUNT(object, &stats, bytes_sent);
		ADD_COUNT(object, &stats, bytes_received);
		json_add_count(object, "queue_us", stats.queue_ns / NS_PER_US);
		json_add_count(object, "rtt_us", stats.rtt_ns / NS_PER_US);
		json_add_count(object, "execute_us",
			       stats.execute_ns / NS_PER_US);
		ADD_COUNT(object, &stats, errors);
	}
}

struct json_object *report_attachment(struct rdmanfs *fs)
{
	const struct rdmanfs_options *options = rdmanfs_options_of(fs);
	struct json_object *report = json_object_new_object();
	struct rdmanfs_info info = { .size = sizeof(info) };
	char list[TEXT_MAX];

	rdmanfs_options_format(options, list, sizeof(list));
	json_add_text(report, "options", list);
	json_add_text(report, "vers", rdmanfs_options_text(options, "vers"));

	rdmanfs_info(fs, &info);
	ADD_COUNT(report, &info, rsize);
	ADD_COUNT(report, &info, wsize);
	ADD_COUNT(report, &info, uncommitted_bytes);
	ADD_COUNT(report, &info, rewrites);
	ADD_COUNT(report, &info, state_recoveries);
	ADD_COUNT(report, &info, lost_locks);
	ADD_COUNT(report, &info, lock_notices);
	ADD_COUNT(report, &info, delegations_held);
	ADD_COUNT(report, &info, delegations_granted);
	ADD_COUNT(report, &info, delegations_recalled);

	json_object_object_add(report, "connections",
			       report_connections(rdmanfs_client(fs)));
	add_operations(json_add_object(report, "operations"), fs);
	return report;
}
