// SPDX-License-Identifier: BSD-3-Clause
/*
 * Whether large packets pass, each way. Connecting and mounting need only small
 * ones, so they work through a switch whose MTU is less than ours.
 */
#include <errno.h>
#include <string.h>

#include "tools/common/units.h"
#include "tools/rdmanfs/doctor.h"
#include "tools/rdmanfs/probe.h"

/* One loss may be chance. */
#define LOSSES 2

/*
 * Returns the size that passed, or -ETIMEDOUT if only the small one does. After
 * any other error nothing is known.
 */
static int try_large(struct path *path, int (*probe)(struct path *, bool large))
{
	for (int losses = 0; probe(path, false) >= 0; losses++) {
		int rc;

		if (losses == LOSSES)
			return -ETIMEDOUT;
		rc = probe(path, true);
		if (rc != -ETIMEDOUT)
			return rc;
	}
	return -EOPNOTSUPP;
}

static void report_loss(struct doctor *doctor, const struct path *path,
			enum verdict verdict, const char *what)
{
	conclude(
		doctor, "mtu", verdict, advise_on_mtu(&path->interface).text,
		"between %s and %s large %s are lost and small ones pass: the MTUs probably differ",
		path->info.local_address, path->info.remote_address, what);
}

/*
 * A firewall may have its own rules for pings, so their loss only warns. TCP
 * agrees on smaller packets where it must, so there it is not even that.
 */
static void check_by_ping(struct doctor *doctor, struct path *path,
			  bool calls_pass)
{
	const char *local = path->info.local_address;
	const char *remote = path->info.remote_address;
	int size = try_large(path, probe_ping);

	if (size == -ETIMEDOUT)
		report_loss(doctor, path,
			    path->info.proto == RPCRDMA_PROTO_TCP ?
				    VERDICT_NOTE :
				    VERDICT_WARN,
			    "pings");
	else if (size >= 0)
		conclude(doctor, "mtu", VERDICT_OK, NULL,
			 "between %s and %s %spings of %s pass", local, remote,
			 calls_pass ? "large calls and " : "",
			 format_size(size).text);
	else if (!path_await(path, now_ns() + PATH_PATIENCE_NS))
		conclude(doctor, "mtu", VERDICT_FAIL,
			 "check the server's log and the links, and try again",
			 "%s has stopped answering %s", remote, local);
	else
		conclude(
			doctor, "mtu", VERDICT_NOTE,
			"read a large file with 'rdmanfs cat', or let this user ping the server",
			"large %s are not tested: %s serves no NFSv4.0, and cannot be pinged",
			calls_pass ? "replies" : "packets", remote);
}

static void check_path(struct doctor *doctor, struct path *path)
{
	int call = try_large(path, probe_call), reply;

	if (call == -ETIMEDOUT) {
		report_loss(doctor, path, VERDICT_FAIL, "calls");
		return;
	}
	reply = try_large(path, probe_reply);
	if (reply == -ETIMEDOUT)
		report_loss(doctor, path, VERDICT_FAIL, "replies");
	else if (call < 0 || reply < 0)
		check_by_ping(doctor, path, call >= 0);
	else
		conclude(doctor, "mtu", VERDICT_OK, NULL,
			 "between %s and %s calls of %s and replies of %s pass",
			 path->info.local_address, path->info.remote_address,
			 format_size(call).text, format_size(reply).text);
}

static bool repeats_a_path(const struct path *paths, const struct path *path)
{
	for (; paths < path; paths++)
		if (!strcmp(paths->info.local_address,
			    path->info.local_address) &&
		    !strcmp(paths->info.remote_address,
			    path->info.remote_address))
			return true;
	return false;
}

void check_mtu(struct doctor *doctor, struct rpcrdma_client *client)
{
	static struct path paths[RPCRDMA_MAX_CONNECTIONS];
	uint64_t deadline = now_ns() + PATH_PATIENCE_NS;

	for (unsigned int i = 0; i < rpcrdma_connection_count(client); i++) {
		struct path *path = &paths[i];

		path->client = client;
		path->connection = i;
		if (!path_await(path, deadline)) {
			conclude(doctor, "mtu", VERDICT_WARN,
				 "check that path's addresses and cables",
				 "connection %u is down, and not tested: %s", i,
				 path->info.last_error[0] ?
					 path->info.last_error :
					 "no answer");
		} else if (!repeats_a_path(paths, path)) {
			path->interface =
				interface_with(path->info.local_address);
			check_path(doctor, path);
		}
	}
}
