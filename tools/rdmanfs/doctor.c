// SPDX-License-Identifier: BSD-3-Clause
/* rdmanfs doctor: the checks in order, from this machine out to the export. */
#include "tools/rdmanfs/doctor.h"

#include <stdlib.h>

#include "tools/common/message.h"
#include "tools/common/util.h"
#include "tools/rdmanfs/command.h"

/* A server that stops answering is a verdict, and no reason to wait. */
#define IMPATIENT "softerr,timeo=50,retrans=0"

static void skip(struct doctor *doctor, const char *check, const char *reason)
{
	conclude(doctor, check, VERDICT_SKIP, NULL, "%s", reason);
}

static bool check_machine(struct doctor *doctor,
			  const struct rdmanfs_options *options)
{
	static const char *const checks[] = { "device", "port", "gid", "bond",
					      "memlock" };
	bool usable;

	if (rdmanfs_options_number(options, "tcp")) {
		for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
			skip(doctor, checks[i], "not needed with proto=tcp");
		return true;
	}
	usable = check_devices(doctor);
	check_memlock(doctor);
	return usable;
}

static void run_checks(struct doctor *doctor,
		       const struct rdmanfs_target *target,
		       const struct rdmanfs_options *options)
{
	struct rpcrdma_client *client = NULL;
	const char *obstacle = NULL;

	if (!check_machine(doctor, options))
		obstacle = "there is no RDMA device to use";
	if (!target)
		obstacle = "no server was named";

	if (obstacle)
		skip(doctor, "route", obstacle);
	else if (!check_route(doctor, target, options))
		obstacle = "there is no route to the server";

	if (obstacle)
		skip(doctor, "server", obstacle);
	else if (!check_server(doctor, target, options, &client))
		obstacle = "there is no connection to the server";

	if (obstacle) {
		skip(doctor, "mtu", obstacle);
		skip(doctor, "memreg", obstacle);
	} else {
		check_mtu(doctor, client);
		check_memreg(doctor, client, options);
		rpcrdma_close(client);
	}

	if (obstacle)
		skip(doctor, "export", obstacle);
	else if (!rdmanfs_target_path(target))
		skip(doctor, "export", "no export was named");
	else
		check_export(doctor, target, options);
}

int command_doctor(const struct invocation *invocation)
{
	struct rdmanfs_target *target = NULL;
	struct json_object *report = NULL;
	struct doctor doctor = { .strict = invocation->strict };

	if (invocation->nr_operands &&
	    rdmanfs_target_parse(invocation->operands[0], &target))
		return fail(EXIT_USAGE, "%s", rdmanfs_last_error());
	rdmanfs_options_parse(invocation->options, IMPATIENT);
	if (invocation->json) {
		report = json_object_new_object();
		doctor.checks = json_add_array(report, "checks");
	}

	run_checks(&doctor, target, invocation->options);

	if (report) {
		json_add_bool(report, "ok", !doctor.failures);
		json_print_line(report);
		json_object_put(report);
	}
	rdmanfs_target_destroy(target);
	return doctor.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
