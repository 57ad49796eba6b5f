// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v3/service.h"

#include <errno.h>
#include <netdb.h>
#include <rdmanfs.h>
#include <rpc/pmap_prot.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/v3/decode.h"

#define REPLY_BYTES 1024
#define UDP_RESEND_US 500000

static int open_stream(struct nfs3_service *service)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	int rc = rpcrdma_open(&service->config, &service->stream);

	if (rc)
		return nfs_fail(rc, "%s", rpcrdma_last_error());
	rpcrdma_connection_info(service->stream, 0, &info);
	service->low_port = info.local_port < IPPORT_RESERVED;
	return 0;
}

/* Connected, so that a closed port is reported and strangers are not heard. */
static int connect_socket(struct nfs3_service *service, int fd,
			  const struct addrinfo *server)
{
	enum rpcrdma_resvport resvport = service->config.resvport;
	struct sockaddr_storage any = { .ss_family = server->ai_family };

	service->low_port = resvport != RPCRDMA_RESVPORT_NEVER &&
			    !bindresvport_sa(fd, (struct sockaddr *)&any);
	if (!service->low_port && resvport == RPCRDMA_RESVPORT_ALWAYS)
		return -errno;
	return connect(fd, server->ai_addr, server->ai_addrlen) ? -errno : 0;
}

static int create_handle(struct nfs3_service *service,
			 const struct addrinfo *server)
{
	struct netbuf address = { server->ai_addrlen, server->ai_addrlen,
				  server->ai_addr };
	struct timeval resend = { .tv_usec = UDP_RESEND_US };
	int fd = socket(server->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int rc = fd < 0 ? -errno : connect_socket(service, fd, server);

	if (!rc)
		service->datagrams =
			clnt_dg_create(fd, &address, service->config.program,
				       service->config.version, 0, 0);
	if (!service->datagrams) {
		if (fd >= 0)
			close(fd);
		return rc ?: -ENOMEM;
	}
	clnt_control(service->datagrams, CLSET_FD_CLOSE, NULL);
	clnt_control(service->datagrams, CLSET_RETRY_TIMEOUT, (char *)&resend);
	return 0;
}

static int open_datagrams(struct nfs3_service *service)
{
	const struct rpcrdma_config *config = &service->config;
	const struct addrinfo hints = { .ai_family = config->family,
					.ai_socktype = SOCK_DGRAM };
	struct addrinfo *server;
	char port[16];
	int rc;

	snprintf(port, sizeof(port), "%u", config->port);
	rc = getaddrinfo(config->server, port, &hints, &server);
	if (rc)
		return nfs_fail(-ENXIO, "%s: %s", config->server,
				gai_strerror(rc));
	rc = create_handle(service, server);
	freeaddrinfo(server);
	return rc ? nfs_fail(rc, "%s UDP port %s: %s", config->server, port,
			     strerror(-rc)) :
		    0;
}

int nfs3_service_open(struct nfs3_service *service)
{
	return service->udp ? open_datagrams(service) : open_stream(service);
}

void nfs3_service_close(struct nfs3_service *service)
{
	if (service->stream)
		rpcrdma_close(service->stream);
	if (service->datagrams)
		clnt_destroy(service->datagrams);
	service->stream = NULL;
	service->datagrams = NULL;
}

static int datagram_error(CLIENT *handle)
{
	struct rpc_err error;

	clnt_geterr(handle, &error);
	switch (error.re_status) {
	case RPC_TIMEDOUT:
		return -ETIMEDOUT;
	case RPC_CANTSEND:
	case RPC_CANTRECV:
		return error.re_errno ? -error.re_errno : -EIO;
	case RPC_AUTHERROR:
		return -EACCES;
	case RPC_PROGUNAVAIL:
	case RPC_PROGVERSMISMATCH:
		return -EPROTONOSUPPORT;
	default:
		return -EBADMSG;
	}
}

static int call_by_datagram(CLIENT *handle,
			    const struct rpcrdma_request *request)
{
	const struct rpcrdma_cred *cred = request->cred;
	struct timeval limit = { request->timeout_ms / 1000,
				 request->timeout_ms % 1000 * 1000L };
	AUTH *none = handle->cl_auth, *auth = NULL;
	enum clnt_stat status;

	if (cred) {
		auth = authunix_create("", cred->uid, cred->gid,
				       (int)cred->ngroups,
				       (gid_t *)cred->groups);
		if (!auth)
			return -ENOMEM;
		handle->cl_auth = auth;
	}
	status = clnt_call(handle, request->procedure,
			   (xdrproc_t)request->encode, (void *)request->args,
			   (xdrproc_t)request->decode, request->result, limit);
	handle->cl_auth = none;
	if (auth)
		auth_destroy(auth);
	return status == RPC_SUCCESS ? 0 : datagram_error(handle);
}

int nfs3_service_call(struct nfs3_service *service,
		      struct rpcrdma_request *request)
{
	request->size = sizeof(*request);
	request->reply_max = REPLY_BYTES;
	request->timeout_ms = service->config.open_timeout_ms;
	return service->udp ? call_by_datagram(service->datagrams, request) :
			      rpcrdma_call(service->stream, request);
}

bool nfs3_find_live_connection(struct rpcrdma_client *nfs,
			       struct rpcrdma_connection_info *info)
{
	info->size = sizeof(*info);
	for (unsigned int i = 0; i < rpcrdma_connection_count(nfs); i++)
		if (!rpcrdma_connection_info(nfs, i, info) && info->up)
			return true;
	return false;
}

static bool_t put_mapping(XDR *xdrs, void *object)
{
	const struct nfs3_service *service = object;
	struct pmap mapping = {
		.pm_prog = service->config.program,
		.pm_vers = service->config.version,
		.pm_prot = service->udp ? IPPROTO_UDP : IPPROTO_TCP,
	};

	return xdr_pmap(xdrs, &mapping);
}

static bool_t get_port(XDR *xdrs, void *port)
{
	return xdr_u_int(xdrs, port);
}

static bool_t put_binding(XDR *xdrs, void *object)
{
	const struct nfs3_service *service = object;
	struct rpcb binding = {
		.r_prog = service->config.program,
		.r_vers = service->config.version,
		.r_netid = service->udp ? "udp6" : "tcp6",
		.r_addr = "",
		.r_owner = "",
	};

	return xdr_rpcb(xdrs, &binding);
}

/* Version 2 is everywhere, but knows only IPv4 (RFC 1833). */
int nfs3_service_locate(struct nfs3_service *service)
{
	bool ipv6 = strchr(service->config.server, ':');
	struct nfs3_service rpcbind = *service;
	unsigned int port = 0;
	struct rpcrdma_request request = {
		.procedure = ipv6 ? RPCBPROC_GETADDR : PMAPPROC_GETPORT,
		.encode = ipv6 ? put_binding : put_mapping,
		.args = service,
		.decode = ipv6 ? nfs3_decode_address_port : get_port,
		.result = &port,
	};
	int rc;

	rpcbind.config.program = PMAPPROG;
	rpcbind.config.version = ipv6 ? RPCBVERS : PMAPVERS;
	rpcbind.config.port = PMAPPORT;
	rpcbind.config.resvport = RPCRDMA_RESVPORT_NEVER;
	rc = nfs3_service_open(&rpcbind);
	if (rc)
		return nfs_fail(rc, "rpcbind: %s", rdmanfs_last_error());
	rc = nfs3_service_call(&rpcbind, &request);
	nfs3_service_close(&rpcbind);
	if (rc)
		return nfs_fail(rc, "rpcbind on %s: %s", service->config.server,
				strerror(-rc));
	if (!port || port > UINT16_MAX)
		return nfs_fail(-ECONNREFUSED,
				"rpcbind on %s knows no such service over %s",
				service->config.server,
				service->udp ? "UDP" : "TCP");
	service->config.port = port;
	return 0;
}
