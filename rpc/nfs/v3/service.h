/* SPDX-License-Identifier: BSD-3-Clause */
/* Blocking calls to NFSv3's other services, over TCP or UDP, bounded in time.
 */
#ifndef RPC_NFS_V3_SERVICE_H
#define RPC_NFS_V3_SERVICE_H

#include <netinet/in.h>
#include <rpcrdma.h>
#include <stdbool.h>

struct nfs3_service {
	/* With a numeric server; open_timeout_ms also bounds each call. */
	struct rpcrdma_config config;
	bool udp;

	struct rpcrdma_client *stream;
	CLIENT *datagrams;
	bool low_port; /* the source port is below 1024 */
};

/* Fails through nfs_fail(). */
int nfs3_service_open(struct nfs3_service *service);
int nfs3_service_call(struct nfs3_service *service,
		      struct rpcrdma_request *request);
void nfs3_service_close(struct nfs3_service *service);

/* The other services are at the address that NFS has reached. */
bool nfs3_find_live_connection(struct rpcrdma_client *nfs,
			       struct rpcrdma_connection_info *info);

/* Asks rpcbind for config.port. Fails through nfs_fail(). */
int nfs3_service_locate(struct nfs3_service *service);

#endif
