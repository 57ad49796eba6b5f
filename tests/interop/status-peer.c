// SPDX-License-Identifier: BSD-3-Clause
/*
 * Either end of a mount's status socket, for a user who does not own the mount.
 *
 *   status-peer serve DIR   offers a false report until it is killed
 *   status-peer ask DIR     asks as if it were the owner; 0 if it is answered
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/status.h"
#include "tools/common/util.h"

static struct json_object *false_report(void *context)
{
	(void)context;
	return json_object_new_object();
}

int main(int argc, char **argv)
{
	struct status_server *server;
	struct json_object *report;
	dev_t device;

	if (argc != 3 || status_device(argv[2], &device))
		return EXIT_USAGE;
	if (!strcmp(argv[1], "ask")) {
		if (status_fetch(device, geteuid(), &report))
			return EXIT_FAILURE;
		json_object_put(report);
		return EXIT_SUCCESS;
	}
	if (status_serve(device, false_report, NULL, &server))
		return EXIT_FAILURE;
	puts("serving");
	fflush(stdout);
	pause();
	status_stop(server);
	return EXIT_SUCCESS;
}
