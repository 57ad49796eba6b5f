// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/reply.h"

#include <sys/param.h>

#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/names.h"

void reply_attr(struct request *rq, int status)
{
	struct stat st;
	double seconds;

	if (status < 0 || !rq->req) {
		reply_status(rq, status);
		return;
	}
	seconds = kernel_attr_tell(rq, rq->node, &st);
	/*
	 * After a refresh the kernel passes this answer on but does not take
	 * it in, and a mapping of the size that we gave would fault.
	 */
	if (rq->refreshed && rq->node->kernel.may_be_short)
		st.st_size = (off_t)MIN((uint64_t)st.st_size, rq->size_cap);
	fuse_reply_attr(request_claim(rq), &st, seconds);
	request_destroy(rq);
}

bool send_entry(struct request *rq, const struct fuse_file_info *fi)
{
	struct fuse_entry_param entry = { .ino = node_id(rq->mount,
							 rq->child) };
	fuse_req_t req = request_claim(rq);
	struct name *name;

	if (!req)
		return false;
	name = name_find(rq->mount, rq->node, rq->name);
	if (name && name->node == rq->child)
		entry.entry_timeout = kernel_name_lend(name);
	entry.attr_timeout = kernel_attr_tell(rq, rq->child, &entry.attr);
	if (fi ? fuse_reply_create(req, &entry, fi) :
		 fuse_reply_entry(req, &entry))
		return false;
	rq->child->lookups++;
	return true;
}

void reply_entry(struct request *rq, int status)
{
	if (status >= 0)
		send_entry(rq, NULL);
	reply_status(rq, status);
}
