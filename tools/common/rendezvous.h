/* SPDX-License-Identifier: BSD-3-Clause */
/* How one process finds another that serves a mount, by the mount's device. */
#ifndef TOOLS_COMMON_RENDEZVOUS_H
#define TOOLS_COMMON_RENDEZVOUS_H

#include <sys/types.h>

/* Programs of every release look for these names. */
#define RENDEZVOUS_DAEMON "rdmanfs"
#define RENDEZVOUS_KEEPER "rdmanfs-keeper"

/* Each returns a blocking descriptor, closed on exec, or a negative errno. */
int rendezvous_listen(const char *role, dev_t device);
/* -EACCES if the peer is neither root nor our user; -EINVAL after shutdown. */
int rendezvous_accept(int listener);
/*
 * Reaches the newest listener that runs as "owner" or as root, without waiting.
 *   -ESRCH  there is none
 */
int rendezvous_connect(const char *role, dev_t device, uid_t owner);

#endif
