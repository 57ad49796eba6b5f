// SPDX-License-Identifier: BSD-3-Clause
/* An ICMP echo that is as large as the connection's largest packet. */
#include <errno.h>
#include <netdb.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/rdmanfs/probe.h"

#define SMALL_ECHO 64U
#define JUMBO_MTU 9000U
#define IP_HEADER_ROOM 60
#define IPV6_HEADER 40U

/* RoCE's payload is the largest power of two that leaves room for headers. */
#define ROCE_MOST_PAYLOAD 4096U
#define ROCE_HEADER_ROOM 96
#define ROCE_HEADERS 40 /* those of an RDMA Write, after IP's */

struct pinger {
	int fd;
	bool ipv6;
	bool sees_ip_header;
};

/* ICMPv6's header is the same. */
struct echo {
	struct icmphdr header;
	uint64_t stamp;
	uint8_t padding[JUMBO_MTU];
};

static size_t large_echo(const struct path *path)
{
	unsigned int mtu = MIN(path->interface.mtu, JUMBO_MTU);
	unsigned int payload = ROCE_MOST_PAYLOAD;

	if (path->info.proto == RPCRDMA_PROTO_TCP)
		return MAX(mtu, IPV6_HEADER + SMALL_ECHO) - IPV6_HEADER;
	while (payload > SMALL_ECHO && payload + ROCE_HEADER_ROOM > mtu)
		payload /= 2;
	return payload + ROCE_HEADERS;
}

static int connect_pinger(struct pinger *pinger, const struct addrinfo *local,
			  const struct addrinfo *remote)
{
	int family = remote->ai_family;
	int protocol = family == AF_INET6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP;
	int whole = IP_PMTUDISC_PROBE; /* IPv6's has the same value */

	pinger->ipv6 = family == AF_INET6;
	pinger->fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, protocol);
	pinger->sees_ip_header = pinger->fd < 0 && !pinger->ipv6;
	if (pinger->fd < 0)
		pinger->fd = socket(family, SOCK_RAW | SOCK_CLOEXEC, protocol);
	if (pinger->fd < 0 ||
	    setsockopt(pinger->fd, pinger->ipv6 ? IPPROTO_IPV6 : IPPROTO_IP,
		       pinger->ipv6 ? IPV6_MTU_DISCOVER : IP_MTU_DISCOVER,
		       &whole, sizeof(whole)) ||
	    bind(pinger->fd, local->ai_addr, local->ai_addrlen) ||
	    connect(pinger->fd, remote->ai_addr, remote->ai_addrlen))
		return -errno;
	return 0;
}

static int open_pinger(struct pinger *pinger, const struct path *path)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	struct addrinfo *local, *remote;
	int rc = -EINVAL;

	if (getaddrinfo(path->info.local_address, NULL, &hints, &local))
		return rc;
	if (!getaddrinfo(path->info.remote_address, NULL, &hints, &remote)) {
		rc = connect_pinger(pinger, local, remote);
		freeaddrinfo(remote);
	}
	freeaddrinfo(local);
	return rc;
}

/* RFC 1071. The padding is zero, and adds nothing. */
static uint16_t checksum_of(const struct echo *echo)
{
	uint16_t words[offsetof(struct echo, padding) / sizeof(uint16_t)];
	uint32_t sum = 0;

	memcpy(words, echo, sizeof(words));
	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		sum += words[i];
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return (uint16_t)~sum;
}

/* Returns 1 for the answer, and 0 for any other packet. */
static int receive(const struct pinger *pinger, uint64_t stamp)
{
	uint8_t packet[IP_HEADER_ROOM + offsetof(struct echo, padding)] = { 0 };
	const uint8_t *icmp = packet;

	/* A router that finds a packet too large may say so. */
	if (recv(pinger->fd, packet, sizeof(packet), MSG_DONTWAIT) < 0)
		return errno == EMSGSIZE ? -ETIMEDOUT : -errno;
	if (pinger->sees_ip_header)
		icmp += (packet[0] & 0xf) * sizeof(uint32_t);
	return *icmp == (pinger->ipv6 ? ICMP6_ECHO_REPLY : ICMP_ECHOREPLY) &&
	       !memcmp(icmp + offsetof(struct echo, stamp), &stamp,
		       sizeof(stamp));
}

static int ping(const struct pinger *pinger, size_t size)
{
	struct pollfd answer = { .fd = pinger->fd, .events = POLLIN };
	struct echo echo = {
		.header.type = pinger->ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO,
		.stamp = now_ns(),
	};
	int rc = 0;

	echo.header.checksum = checksum_of(&echo);
	if (send(pinger->fd, &echo, size, 0) < 0)
		return -errno;
	while (!rc) {
		uint64_t waited_ms = (now_ns() - echo.stamp) / NS_PER_MS;

		if (waited_ms >= PROBE_TIMEOUT_MS ||
		    !poll(&answer, 1, PROBE_TIMEOUT_MS - (int)waited_ms))
			return -ETIMEDOUT;
		rc = receive(pinger, echo.stamp);
	}
	return rc < 0 ? rc : (int)size;
}

int probe_ping(struct path *path, bool large)
{
	struct pinger pinger = { .fd = -1 };
	int rc = path->interface.mtu ? open_pinger(&pinger, path) : -ENODEV;

	if (!rc)
		rc = ping(&pinger, large ? large_echo(path) : SMALL_ECHO);
	if (pinger.fd >= 0)
		close(pinger.fd);
	return rc;
}
