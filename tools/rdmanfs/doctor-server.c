// SPDX-License-Identifier: BSD-3-Clause
/* The way to the server, its port, and the export. */
#include <errno.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/units.h"
#include "tools/rdmanfs/doctor.h"

#define RESOLVE_TIMEOUT_MS 2000

struct address_text {
	char text[INET6_ADDRSTRLEN + 32];
};

static struct address_text show_address(const struct sockaddr *address)
{
	struct address_text shown = { "?" };

	getnameinfo(address, sizeof(struct sockaddr_in6), shown.text,
		    sizeof(shown.text), NULL, 0, NI_NUMERICHOST);
	return shown;
}

struct route {
	struct address_text source;
	char device[IBV_SYSFS_NAME_MAX]; /* empty over TCP */
	uint8_t port;
};

/* Connecting a datagram socket sends nothing. */
static int find_ip_route(const struct addrinfo *server, struct route *route)
{
	int fd = socket(server->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct sockaddr_storage source = { 0 };
	socklen_t length = sizeof(source);
	int rc = 0;

	if (fd < 0)
		return -errno;
	if (connect(fd, server->ai_addr, server->ai_addrlen) ||
	    getsockname(fd, (struct sockaddr *)&source, &length))
		rc = -errno;
	else
		route->source = show_address((struct sockaddr *)&source);
	close(fd);
	return rc;
}

/* Without an event channel, librdmacm waits for the outcome itself. */
static int find_rdma_route(const struct addrinfo *server, struct route *route)
{
	struct rdma_cm_id *id;
	int rc = 0;

	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP))
		return -errno;
	if (rdma_resolve_addr(id, NULL, server->ai_addr, RESOLVE_TIMEOUT_MS) ||
	    rdma_resolve_route(id, RESOLVE_TIMEOUT_MS)) {
		rc = -errno;
	} else {
		snprintf(route->device, sizeof(route->device), "%s",
			 ibv_get_device_name(id->verbs->device));
		route->port = id->port_num;
	}
	rdma_destroy_id(id);
	return rc;
}

static bool check_address(struct doctor *doctor, const struct addrinfo *server,
			  bool rdma)
{
	enum verdict bad = server->ai_next ? VERDICT_WARN : VERDICT_FAIL;
	struct address_text to = show_address(server->ai_addr);
	struct route route = { 0 };
	int rc = find_ip_route(server, &route);

	if (rc) {
		conclude(
			doctor, "route", bad,
			"add a route, or an address on the server's subnet; see 'ip route'",
			"%s: %s", to.text, strerror(-rc));
		return false;
	}
	rc = rdma ? find_rdma_route(server, &route) : 0;
	if (rc == -ENODEV || rc == -EADDRNOTAVAIL)
		conclude(
			doctor, "route", bad,
			"use the server's address on the RDMA network; 'rdma link' shows which interfaces have a device",
			"%s is reached from %s, which no RDMA device has",
			to.text, route.source.text);
	else if (rc)
		conclude(
			doctor, "route", bad,
			"check the address, the cables and the VLAN, with ping",
			"%s cannot be resolved from %s: %s", to.text,
			route.source.text, strerror(-rc));
	else if (rdma)
		conclude(doctor, "route", VERDICT_OK, NULL,
			 "%s is reached from %s, by %s port %u", to.text,
			 route.source.text, route.device, route.port);
	else
		conclude(doctor, "route", VERDICT_OK, NULL,
			 "%s is reached from %s", to.text, route.source.text);
	return !rc;
}

bool check_route(struct doctor *doctor, const struct rdmanfs_target *target,
		 const struct rdmanfs_options *options)
{
	const char *name = rdmanfs_target_server(target);
	bool ipv6 = strchr(rdmanfs_options_text(options, "proto"), '6');
	struct addrinfo hints = { .ai_family = ipv6 ? AF_INET6 : AF_UNSPEC,
				  .ai_socktype = SOCK_STREAM };
	struct addrinfo *addresses;
	bool reached = false;
	int rc;

	if (rdmanfs_options_given(options, "remoteports") ||
	    rdmanfs_options_given(options, "localports")) {
		conclude(doctor, "route", VERDICT_SKIP, NULL,
			 "the options choose the paths");
		return true;
	}
	rc = getaddrinfo(name, "2049", &hints, &addresses);
	if (rc) {
		conclude(
			doctor, "route", VERDICT_FAIL,
			"check the spelling and the name service, or give an address",
			"unknown host %s: %s", name, gai_strerror(rc));
		return false;
	}
	for (const struct addrinfo *a = addresses; a && !reached;
	     a = a->ai_next)
		reached = check_address(
			doctor, a, rdmanfs_options_number(options, "rdma"));
	freeaddrinfo(addresses);
	return reached;
}

static const char *server_remedy(int error, bool rdma)
{
	switch (error) {
	case -ECONNREFUSED:
		return rdma ? "on the server, set rdma=y under [nfsd] in /etc/nfs.conf and restart nfs-server, or run 'echo rdma 20049 >/proc/fs/nfsd/portlist'" :
			      "start the NFS server, or give its port with -o port=";
	case -EPROTONOSUPPORT:
		return "choose a version that the server offers with -o vers=; it lists them in /proc/fs/nfsd/versions";
	case -ENOMEM:
		return "raise 'ulimit -l', or lower nconnect=, credits= or inline=";
	case -EINVAL:
		return "correct the options; see mount.rdmanfs(8)";
	default:
		return rdma ? "check that the server has an RDMA device on this address, that UDP port 4791 passes for RoCE, and that the MTUs agree" :
			      "check that the server is up, and that no firewall blocks its port";
	}
}

bool check_server(struct doctor *doctor, const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options,
		  struct rpcrdma_client **opened)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	bool rdma = rdmanfs_options_number(options, "rdma");
	struct rpcrdma_client *client;
	int rc = rdmanfs_connect(target, options, &client);

	if (rc) {
		conclude(doctor, "server", VERDICT_FAIL,
			 server_remedy(rc, rdma), "%s", rdmanfs_last_error());
		return false;
	}
	for (unsigned int i = 0;
	     !info.up && i < rpcrdma_connection_count(client); i++)
		rpcrdma_connection_info(client, i, &info);
	if (rdma)
		conclude(
			doctor, "server", VERDICT_OK, NULL,
			"%s answers NFS on RDMA port %u: %u credits, inline %u, memreg=%s",
			info.remote_address, info.remote_port, info.credits,
			info.inline_send, rpcrdma_memreg_name(info.memreg));
	else
		conclude(doctor, "server", VERDICT_OK, NULL,
			 "%s answers NFS on TCP port %u", info.remote_address,
			 info.remote_port);
	*opened = client;
	return true;
}

static const char *export_remedy(int error)
{
	switch (error) {
	case -EACCES:
	case -EPERM:
		return "export the path to this machine in the server's /etc/exports and run 'exportfs -r'; a client that is not root also needs 'insecure' there";
	case -ENOENT:
	case -ENOTDIR:
		return "compare the path with what 'exportfs -v' lists on the server";
	case -EPROTONOSUPPORT:
		return server_remedy(error, false);
	default:
		return "see the server's log; NFSv3 also needs its rpcbind and mountd to be reachable";
	}
}

void check_export(struct doctor *doctor, const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options)
{
	struct rdmanfs_info info = { .size = sizeof(info) };
	struct rdmanfs *fs;
	int rc = rdmanfs_attach(target, options, 0, &fs);

	if (rc) {
		conclude(doctor, "export", VERDICT_FAIL, export_remedy(rc),
			 "%s", rdmanfs_last_error());
		return;
	}
	rdmanfs_info(fs, &info);
	conclude(doctor, "export", VERDICT_OK, NULL,
		 "%s can be mounted: NFSv%s, reads of %s, writes of %s",
		 rdmanfs_target_path(target),
		 rdmanfs_options_text(rdmanfs_options_of(fs), "vers"),
		 format_size(info.rsize).text, format_size(info.wsize).text);
	rdmanfs_detach(fs);
}
