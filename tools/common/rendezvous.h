/* SPDX-License-Identifier: BSD-3-Clause */
/* How one process finds another that serves a mount, by the mount's device. */
#ifndef TOOLS_COMMON_RENDEZVOUS_H
#define TOOLS_COMMON_RENDEZVOUS_H

#include <sys/types.h>

#include "tools/common/json.h"

/* Programs of every release look for these names. */
#define RENDEZVOUS_DAEMON "rdmanfs"
#define RENDEZVOUS_KEEPER "rdmanfs-keeper"

/* Each returns a blocking descriptor, closed on exec, or a negative errno. */
int rendezvous_listen(const char *role, dev_t device);
/* -EACCES if the peer is neither root nor our user; -EINVAL after shutdown. */
int rendezvous_accept(int listener);
/*
 * Reaches the newest listener that runs as "owner" or as root, without waiting.
 *   -ESRCH      there is none, among the processes that we can see
 *   -EXDEV      it seems to be in a network namespace that we may not enter
 *   -ETIMEDOUT  it has long stopped accepting
 */
int rendezvous_connect(const char *role, dev_t device, uid_t owner);

/*
 * Reads a listener's answer, one object, which the caller puts.
 *   -EACCES      it hung up, as it does on all but its owner and root
 *   -ECONNRESET  it ended first
 *   -ETIMEDOUT   it does not answer
 */
int rendezvous_receive(int fd, uid_t owner, int seconds,
		       struct json_object **object);
bool rendezvous_admits_us(uid_t owner);

#endif
