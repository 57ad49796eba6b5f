/* SPDX-License-Identifier: BSD-3-Clause */
/* Answers that carry attributes or a name, and so leave them with the kernel.
 */
#ifndef TOOLS_MOUNT_REPLY_H
#define TOOLS_MOUNT_REPLY_H

#include "tools/mount/request.h"

/* Each of these answers, and destroys the request. */
void reply_attr(struct request *rq, int status);
void reply_entry(struct request *rq, int status); /* about "child" */

/* Only answers; with "fi", a CREATE. False if nobody took the answer. */
bool send_entry(struct request *rq, const struct fuse_file_info *fi);

#endif
