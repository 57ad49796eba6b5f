/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks of rdmanfs doctor, and how they give their verdicts. */
#ifndef TOOLS_RDMANFS_DOCTOR_H
#define TOOLS_RDMANFS_DOCTOR_H

#include <rdmanfs.h>
#include <stdbool.h>

#include "tools/common/json.h"

enum verdict {
	VERDICT_OK,
	VERDICT_SKIP,
	VERDICT_NOTE, /* nothing is wrong, but there is a choice to make */
	VERDICT_WARN,
	VERDICT_FAIL,
};

struct doctor {
	struct json_object *checks; /* NULL when printing for people */
	bool strict; /* a warning is a failure */
	unsigned int failures;
};

/* A note, a warning or a failure has a remedy; the others have NULL. */
void conclude(struct doctor *doctor, const char *check, enum verdict verdict,
	      const char *remedy, const char *format, ...)
	__attribute__((format(printf, 5, 6)));

/* "device", "port", "gid" and "bond". Returns whether RDMA can be tried. */
bool check_devices(struct doctor *doctor);
void check_memlock(struct doctor *doctor);
/* One interface; returns whether it is a bond. */
bool check_bond(struct doctor *doctor, const char *interface);

/* Each returns whether it is worth going on to the next. */
bool check_route(struct doctor *doctor, const struct rdmanfs_target *target,
		 const struct rdmanfs_options *options);
bool check_server(struct doctor *doctor, const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options,
		  struct rpcrdma_client **opened);

void check_mtu(struct doctor *doctor, struct rpcrdma_client *client);
void check_memreg(struct doctor *doctor, struct rpcrdma_client *client,
		  const struct rdmanfs_options *options);
void check_export(struct doctor *doctor, const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options);

#endif
