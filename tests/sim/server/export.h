/* SPDX-License-Identifier: BSD-3-Clause */
/* As much of an NFSv3 server as it takes to attach an export. */
#ifndef TESTS_SIM_SERVER_EXPORT_H
#define TESTS_SIM_SERVER_EXPORT_H

#include <pthread.h>
#include <rdmanfs.h>

#include "tests/sim/server/server.h"

#define SIM_EXPORT_ATTR_WORDS 21
#define SIM_EXPORT_ROOT 0x726f6f74 /* the one word of its handle */
#define SIM_EXPORT_TARGET "127.0.0.1:/export"

/* MOUNT needs real TCP, so a thread answers it on a loopback port. */
struct sim_mountd {
	int listener;
	pthread_t thread;
	char options[64]; /* that lead a client to it */
};

void sim_mountd_start(struct sim_mountd *mountd);
void sim_mountd_stop(struct sim_mountd *mountd);

/* Attaches the running server with vers=3 and these options. */
int sim_export_attach(const char *options, struct rdmanfs **fs);
int sim_export_attach_in(struct rpcrdma_context *context, const char *list,
			 struct rdmanfs **fs);

/*
 * A handler, or the fallback of one: GETATTR, FSINFO and PATHCONF, with
 * transfers of 1 MiB. The root is a directory, and all else is a huge file.
 */
enum sim_verdict sim_export_serve(struct sim_call *call, void *context);

/* A fattr3, in network order. */
void sim_export_attr(uint32_t words[SIM_EXPORT_ATTR_WORDS], bool directory);

#endif
