// SPDX-License-Identifier: BSD-3-Clause
/*
 * mountd is asked at the address that NFS has reached, on a connection that
 * lasts only for the question. If it refuses the path and a directory above
 * will do, each parent is tried in turn; the first refusal is the one reported.
 */
#include "rpc/nfs/v3/mount.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/ledger/records.h"
#include "rpc/nfs/v3/decode.h"
#include "rpc/nfs/v3/service.h"

#define MOUNT_PROGRAM 100005
#define MOUNT_VERSION 3
#define MOUNTPROC_MNT 1
#define MOUNTPROC_UMNT 3
#define MNTPATHLEN 1024

#define MOUNT_TIMEOUT_MS 4000
#define UNMOUNT_TIMEOUT_MS 1000

struct mountd {
	struct nfs3_service service;
	char address[NI_MAXHOST];
	char path[MNTPATHLEN + 1];
};

static bool_t put_path(XDR *xdrs, void *object)
{
	char *path = object;

	return xdr_string(xdrs, &path, MNTPATHLEN);
}

static bool_t get_nothing(XDR *xdrs, void *object)
{
	(void)xdrs;
	(void)object;
	return TRUE;
}

/* A name may stand for several servers: ask the one that NFS has reached. */
static int choose_address(struct rdmanfs *fs, const struct rpcrdma_config *nfs,
			  struct mountd *mountd)
{
	const char *host = rdmanfs_options_text(fs->options, "mounthost");
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
	struct rpcrdma_connection_info info;
	int rc;

	if (!host) {
		host = nfs3_find_live_connection(fs->client, &info) ?
			       info.remote_address :
			       nfs->server;
		hints.ai_family = nfs->family;
	}
	rc = getaddrinfo(host, NULL, &hints, &found);
	if (!rc) {
		rc = getnameinfo(found->ai_addr, found->ai_addrlen,
				 mountd->address, sizeof(mountd->address), NULL,
				 0, NI_NUMERICHOST);
		freeaddrinfo(found);
	}
	return rc ? nfs_fail(-ENXIO, "%s: %s", host, gai_strerror(rc)) : 0;
}

static void configure(const struct rdmanfs *fs, struct mountd *mountd)
{
	struct nfs3_service *service = &mountd->service;
	const char *proto = rdmanfs_options_text(fs->options, "mountproto");

	service->udp = !strcmp(proto, "udp");
	service->config = (struct rpcrdma_config){
		.size = sizeof(service->config),
		.server = mountd->address,
		.program = MOUNT_PROGRAM,
		.version = MOUNT_VERSION,
		.proto = RPCRDMA_PROTO_TCP,
		.port = rdmanfs_options_number(fs->options, "mountport"),
		.wait = RPCRDMA_WAIT_EVENT,
		.resvport = fs->resvport,
		.open_timeout_ms = MOUNT_TIMEOUT_MS,
	};
}

static int open_mountd(struct rdmanfs *fs, const struct rpcrdma_config *nfs,
		       struct mountd *mountd)
{
	struct nfs3_service *service = &mountd->service;
	int rc;

	configure(fs, mountd);
	rc = choose_address(fs, nfs, mountd);
	if (!rc && !service->config.port)
		rc = nfs3_service_locate(service);
	rc = rc ?: nfs3_service_open(service);
	/* Not a verdict on the NFS version. */
	if (rc == -EPROTONOSUPPORT)
		rc = -ECONNREFUSED;
	return rc ? nfs_fail(rc, "cannot reach mountd, which NFSv3 needs: %s",
			     rdmanfs_last_error()) :
		    0;
}

/* Returns the call's error; the server's verdict is in "mounted". */
static int ask(struct rdmanfs *fs, struct mountd *mountd, const char *path,
	       size_t length, struct nfs3_mounted *mounted)
{
	struct rpcrdma_request request = {
		.procedure = MOUNTPROC_MNT,
		.cred = &fs->cred,
		.encode = put_path,
		.args = mountd->path,
		.decode = nfs3_decode_mounted,
		.result = mounted,
	};

	*(char *)mempcpy(mountd->path, path, length ?: 1) = '\0';
	return nfs3_service_call(&mountd->service, &request);
}

/* The length of the parent of the path's first "length" bytes; 0 for "/". */
static size_t parent_length(const char *path, size_t length)
{
	return (const char *)memrchr(path, '/', length) - path;
}

static bool is_directory(struct rdmanfs *fs, const struct rdmanfs_fh *fh)
{
	struct rdmanfs_result result = { .size = sizeof(result) };

	return !rdmanfs_getattr(fs, fh, &result, NULL) &&
	       S_ISDIR(result.object.attr.mode);
}

/*
 * The longest prefix that the server mounts is in the innermost export. Some
 * mount any directory, or even a file; others, only an export's root.
 */
static int mount_prefix(struct rdmanfs *fs, struct mountd *mountd,
			struct nfs_attach *attach, struct nfs3_mounted *mounted)
{
	const char *path = attach->path;
	size_t whole = strlen(path), length = whole;
	uint32_t refusal = 0;

	while (length > MNTPATHLEN)
		length = parent_length(path, length);
	for (;; length = parent_length(path, length)) {
		int rc = ask(fs, mountd, path, length, mounted);

		if (rc)
			return rc;
		attach->covered = length;
		if (!mounted->status && (length < whole || !attach->above ||
					 is_directory(fs, &mounted->fh)))
			return 0;
		refusal = refusal ?: mounted->status;
		if (length <= 1 || !attach->above)
			break;
	}
	mounted->status = refusal;
	return refusal ? nfs_status_errno(refusal) : -ENOTDIR;
}

static int explain(int rc, const struct mountd *mountd,
		   const struct nfs_attach *attach)
{
	const char *server = attach->config->server, *path = attach->path;

	if (rc == -ENOENT)
		return nfs_fail(rc, "%s has no export or directory %s", server,
				path);
	if (rc != -EACCES && rc != -EPERM)
		return nfs_fail(rc, "mountd on %s does not mount %s: %s",
				server, path, strerror(-rc));
	return nfs_fail(
		-EACCES,
		"access to %s denied by %s: no such export, or not for this client%s",
		path, server,
		mountd->service.low_port ? "" : NFS_HIGH_PORT_HINT);
}

/* Without room, an heir sends no UMNT. */
static void record_mountd(struct ledger *ledger, const struct mountd *mountd)
{
	size_t size = strlen(mountd->path) + 1;
	struct ledger_mountd *record =
		ledger_add(ledger, sizeof(*record) + size);

	if (!record)
		return;
	record->port = (uint16_t)mountd->service.config.port;
	memcpy(record->address, mountd->address, sizeof(record->address) - 1);
	memcpy(record->path, mountd->path, size);
	ledger_publish(record, LEDGER_MOUNTD);
}

int nfs3_mount_inherit(struct rdmanfs *fs, struct mountd **kept)
{
	struct mountd *mountd = calloc(1, sizeof(*mountd));
	const struct ledger_mountd *record;

	if (!mountd)
		return -ENOMEM;
	*kept = mountd;
	configure(fs, mountd);
	ledger_for_each(record, fs->ledger, LEDGER_MOUNTD) {
		if (!ledger_text_is_whole(fs->ledger, record, record->path))
			return -EBADMSG;
		mountd->service.config.port = record->port;
		memcpy(mountd->address, record->address,
		       sizeof(record->address));
		snprintf(mountd->path, sizeof(mountd->path), "%s",
			 record->path);
	}
	return 0;
}

int nfs3_mount(struct rdmanfs *fs, struct nfs_attach *attach,
	       struct mountd **kept)
{
	struct mountd *mountd = calloc(1, sizeof(*mountd));
	struct nfs3_mounted mounted;
	int rc;

	if (!mountd)
		return nfs_fail(-ENOMEM, "out of memory");
	*kept = mountd;
	rc = open_mountd(fs, attach->config, mountd);
	if (rc)
		return rc;
	rc = mount_prefix(fs, mountd, attach, &mounted);
	nfs3_service_close(&mountd->service);
	if (rc)
		return explain(rc, mountd, attach);
	if (!mounted.takes_auth_sys)
		return nfs_fail(-EACCES, "%s does not export %s with sec=sys",
				attach->config->server, attach->path);
	fs->root = mounted.fh;
	if (fs->ledger)
		record_mountd(fs->ledger, mountd);
	return 0;
}

/* It only keeps showmount's list tidy, so nobody waits long or hears of it. */
void nfs3_unmount(struct rdmanfs *fs, struct mountd *mountd)
{
	struct rpcrdma_connection_info info;
	struct rpcrdma_request request = {
		.procedure = MOUNTPROC_UMNT,
		.cred = &fs->cred,
		.encode = put_path,
		.args = mountd->path,
		.decode = get_nothing,
	};

	mountd->service.config.open_timeout_ms = UNMOUNT_TIMEOUT_MS;
	if (!nfs3_find_live_connection(fs->client, &info) ||
	    nfs3_service_open(&mountd->service))
		return;
	nfs3_service_call(&mountd->service, &request);
	nfs3_service_close(&mountd->service);
}
