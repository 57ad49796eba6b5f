/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a request needs before it can go on. Each helper takes the next step at
 * once if the caches allow, and else when it is ready. The node is one that the
 * request has a reference to.
 */
#ifndef TOOLS_MOUNT_NEED_H
#define TOOLS_MOUNT_NEED_H

#include "tools/mount/request.h"

/* Attributes that have not expired. */
void need_attr(struct request *rq, struct node *node, step_fn next);

/* Attributes from a call that is made now. */
void need_new_attr(struct request *rq, struct node *node, step_fn next);

/* What open(2)'s flags ask of a file, as R_OK, W_OK and X_OK. */
int open_access_mode(int flags);
/* Fails with -EACCES unless the caller has these R_OK, W_OK and X_OK bits. */
void need_access(struct request *rq, struct node *node, int mode, step_fn next);
/* The same, but a refusal too may come from the cache. */
void test_access(struct request *rq, struct node *node, int mode, step_fn next);

/*
 * For close-to-open: attributes from after the request began. If they show a
 * change, what need_access() took from the cache is checked again.
 */
void need_attr_for_open(struct request *rq, struct node *node, step_fn next);

/*
 * The kernel does not wait for RELEASE, so close(2) returns before we have
 * dropped its locks and its silly name. This waits until we have.
 */
void need_settled(struct request *rq, struct node *node, step_fn next);
/* Returns the ticket that settles it again. */
uint64_t node_unsettle(struct node *node);
void node_settle(struct node *node, uint64_t ticket);

#endif
