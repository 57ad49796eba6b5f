// SPDX-License-Identifier: BSD-3-Clause
#include "tools/common/interface.h"

#include <ifaddrs.h>
#include <net/ethernet.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool has_address(const struct ifaddrs *entry, const char *address)
{
	char text[NI_MAXHOST];

	return entry->ifa_addr &&
	       !getnameinfo(entry->ifa_addr, sizeof(struct sockaddr_in6), text,
			    sizeof(text), NULL, 0, NI_NUMERICHOST) &&
	       !strcmp(text, address);
}

static unsigned int mtu_of(const char *name)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { 0 };
	int rc;

	if (fd < 0)
		return 0;
	(void)snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	rc = ioctl(fd, SIOCGIFMTU, &request);
	close(fd);
	return rc ? 0 : (unsigned int)request.ifr_mtu;
}

struct interface interface_with(const char *address)
{
	struct interface interface = { 0 };
	const struct ifaddrs *entry;
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return interface;
	for (entry = all; entry && !has_address(entry, address);)
		entry = entry->ifa_next;
	if (entry) {
		/* An address may have a label, as in "eth0:1". */
		(void)snprintf(interface.name, sizeof(interface.name), "%.*s",
			       (int)strcspn(entry->ifa_name, ":"),
			       entry->ifa_name);
		interface.mtu = mtu_of(interface.name);
	}
	freeifaddrs(all);
	return interface;
}

struct mtu_advice advise_on_mtu(const struct interface *interface)
{
	struct mtu_advice advice = {
		"use one MTU on this machine, the server and every switch port between them"
	};

	if (interface->mtu > ETHERMTU)
		(void)snprintf(
			advice.text, sizeof(advice.text),
			"the MTU of %s is %u: give the server and every switch port on the way as much, or run 'ip link set %s mtu %u'",
			interface->name, interface->mtu, interface->name,
			ETHERMTU);
	else if (interface->mtu)
		(void)snprintf(
			advice.text, sizeof(advice.text),
			"the MTU of %s is %u: give the server and every switch port and tunnel on the way the same",
			interface->name, interface->mtu);
	return advice;
}
