/* SPDX-License-Identifier: BSD-3-Clause */
/* The network interface that a connection leaves by. */
#ifndef TOOLS_COMMON_INTERFACE_H
#define TOOLS_COMMON_INTERFACE_H

#include <net/if.h>

struct interface {
	char name[IF_NAMESIZE];
	unsigned int mtu; /* 0 if no interface has the address */
};

struct mtu_advice {
	char text[256];
};

/* The address is a connection's "local_address". */
struct interface interface_with(const char *address);

/* What to do when the network loses this interface's large packets. */
struct mtu_advice advise_on_mtu(const struct interface *interface);

#endif
