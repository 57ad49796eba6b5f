// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/server/export.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <urcu/compiler.h>

#define TRANSFER (1U << 20)
#define LAST_FRAGMENT 0x80000000U

/* RFC 1813 */
enum {
	GETATTR = 1,
	FSINFO = 19,
	PATHCONF = 20
};
enum {
	NF3REG = 1,
	NF3DIR = 2
};

void sim_export_attr(uint32_t words[SIM_EXPORT_ATTR_WORDS], bool directory)
{
	memset(words, 0, SIM_EXPORT_ATTR_WORDS * sizeof(*words));
	words[0] = htonl(directory ? NF3DIR : NF3REG);
	words[1] = htonl(0777);
	words[2] = htonl(1); /* links */
	words[5] = htonl(directory ? 0 : 1); /* the size's upper half */
	words[14] = htonl(directory ? 1 : 2); /* the file id's lower half */
}

static void put_words(XDR *xdrs, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		xdr_uint32_t(xdrs, &(uint32_t){ words[i] });
}

static void put_attr(struct sim_call *call)
{
	uint32_t attr[SIM_EXPORT_ATTR_WORDS], len = 0, handle = 0, status = 0;

	if (xdr_uint32_t(&call->args, &len) && len == sizeof(handle))
		xdr_uint32_t(&call->args, &handle);
	sim_export_attr(attr, handle == SIM_EXPORT_ROOT);
	xdr_uint32_t(&call->results, &status);
	xdr_opaque(&call->results, (char *)attr, sizeof(attr));
}

enum sim_verdict sim_export_serve(struct sim_call *call, void *context)
{
	/* Each begins with NFS3_OK and no attributes. */
	static const uint32_t fsinfo[] = {
		0,    0,	TRANSFER,  TRANSFER,   4096, TRANSFER, TRANSFER,
		4096, TRANSFER, INT32_MAX, UINT32_MAX, 0,    1,	       0x1b
	};
	static const uint32_t pathconf[] = { 0, 0, 32000, 255, 1, 1, 0, 1 };

	(void)context;
	switch (call->rpc.rm_call.cb_proc) {
	case NULLPROC:
		break;
	case GETATTR:
		put_attr(call);
		break;
	case FSINFO:
		put_words(&call->results, fsinfo, CAA_ARRAY_SIZE(fsinfo));
		break;
	case PATHCONF:
		put_words(&call->results, pathconf, CAA_ARRAY_SIZE(pathconf));
		break;
	default:
		call->reply.acpted_rply.ar_stat = PROC_UNAVAIL;
	}
	return SIM_REPLY;
}

/* Gives MNT's answer to any call; NULL's caller reads none of it. */
static bool answer_mount(int fd)
{
	uint32_t reply[] = { 0,
			     0,
			     htonl(REPLY),
			     0,
			     0,
			     0,
			     0,
			     0,
			     htonl(4),
			     htonl(SIM_EXPORT_ROOT),
			     htonl(1),
			     htonl(AUTH_SYS) };
	uint32_t call[1024], mark;
	ssize_t len;

	if (recv(fd, &mark, sizeof(mark), MSG_WAITALL) != sizeof(mark))
		return false;
	len = ntohl(mark) & ~LAST_FRAGMENT;
	if (len < 4 || (size_t)len > sizeof(call) ||
	    recv(fd, call, len, MSG_WAITALL) != len)
		return false;
	reply[0] = htonl(LAST_FRAGMENT | (sizeof(reply) - sizeof(mark)));
	reply[1] = call[0];
	return send(fd, reply, sizeof(reply), MSG_NOSIGNAL) == sizeof(reply);
}

static void *serve_mount(void *listener)
{
	int fd;

	while ((fd = accept(*(int *)listener, NULL, NULL)) >= 0) {
		while (answer_mount(fd))
			continue;
		close(fd);
	}
	return NULL;
}

void sim_mountd_start(struct sim_mountd *mountd)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t len = sizeof(address);

	mountd->listener = listener;
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, len) ||
	    getsockname(listener, (struct sockaddr *)&address, &len) ||
	    listen(listener, 1) ||
	    pthread_create(&mountd->thread, NULL, serve_mount,
			   &mountd->listener)) {
		perror("the MOUNT responder");
		abort();
	}
	snprintf(mountd->options, sizeof(mountd->options),
		 "vers=3,noresvport,mountport=%u", ntohs(address.sin_port));
}

void sim_mountd_stop(struct sim_mountd *mountd)
{
	shutdown(mountd->listener, SHUT_RDWR);
	pthread_join(mountd->thread, NULL);
	close(mountd->listener);
}

int sim_export_attach_in(struct rpcrdma_context *context, const char *list,
			 struct rdmanfs **fs)
{
	struct rdmanfs_options *options = NULL;
	struct rdmanfs_target *target = NULL;
	struct sim_mountd mountd;
	int rc;

	sim_mountd_start(&mountd);
	rc = rdmanfs_options_create(RDMANFS_OPTIONS_MOUNT, &options);
	rc = rc ?: rdmanfs_options_parse(options, mountd.options);
	rc = rc ?: rdmanfs_options_parse(options, list);
	rc = rc ?: rdmanfs_target_parse(SIM_EXPORT_TARGET, &target);
	rc = rc ?: rdmanfs_attach_in(context, target, options, 0, fs);
	rdmanfs_target_destroy(target);
	rdmanfs_options_destroy(options);
	sim_mountd_stop(&mountd);
	return rc;
}

int sim_export_attach(const char *options, struct rdmanfs **fs)
{
	return sim_export_attach_in(NULL, options, fs);
}
