// SPDX-License-Identifier: BSD-3-Clause
/*
 * mount.rdmanfs itself, in the foreground, on simulated verbs and the idle
 * server. It is linked with --wrap=main.
 *
 *   idle-mount DIR [OPTIONS]
 */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/sim/bench/idle-server.h"
#include "tests/sim/server/export.h"
#include "tools/mount/process.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

/* The keeper runs us again, with the arguments that it was given. */
static int run_daemon(char **argv)
{
	static struct sim_mountd mountd;
	char *args[] = { argv[0], argv[1], argv[2],	   argv[3], argv[4],
			 argv[5], "-o",	   mountd.options, NULL };
	int status;

	/* A real registration faults its pages in, and a copy then costs less.
	 */
	if (mlockall(MCL_FUTURE))
		err(1, "mlockall");
	idle_server_start();
	sim_mountd_start(&mountd);
	status = __real_main(sizeof(args) / sizeof(*args) - 1, args);
	return sim_take_violation() ? 1 : status;
}

int __wrap_main(int argc, char **argv)
{
	char *args[] = { argv[0], SIM_EXPORT_TARGET,
			 argv[1], "-oforeground",
			 "-o",	  argc > 2 ? argv[2] : "",
			 NULL };

	if (getenv(ROLE_VARIABLE))
		return run_daemon(argv);
	if (argc < 2 || argc > 3)
		errx(2, "usage: idle-mount DIR [OPTIONS]");
	return __real_main(sizeof(args) / sizeof(*args) - 1, args);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
