/* SPDX-License-Identifier: BSD-3-Clause */
/* IPv4 and IPv6 addresses, and the lists of them that people type. */
#ifndef XPRT_ADDRESS_H
#define XPRT_ADDRESS_H

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>

#include "xprt/cause.h"

#define ADDRESS_TEXT_SIZE 64
#define ADDRESS_LIST_MAX 256

/* AF_UNSPEC stands for no address. */
union address {
	struct sockaddr sa;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
};

/* An address, or the interface whose address is meant. */
struct address_entry {
	union address address;
	char interface[IF_NAMESIZE];
};

struct address_list {
	unsigned int count;
	struct address_entry entries[ADDRESS_LIST_MAX];
};

void address_copy(union address *to, const struct sockaddr *from);
socklen_t address_size(const union address *address);
unsigned int address_port(const union address *address);
void address_set_port(union address *address, unsigned int port);
bool address_is_wildcard(const union address *address);
/* Without the port; empty if there is none. Returns the text. */
const char *address_format(const union address *address,
			   char text[ADDRESS_TEXT_SIZE]);

/* These three may block. */
int address_look_up(const char *host, int family, struct address_list *list,
		    struct cause *cause);
int address_of_interface(const char *interface, int family,
			 union address *address, struct cause *cause);
/* -ENETDOWN if the address is known to be on a link that is down. */
int address_check_link(const union address *source, struct cause *cause);

/* "A~B-C": addresses, ranges and, if allowed, interface names. */
int address_list_parse(const char *text, bool allow_interfaces,
		       struct address_list *list, struct cause *cause);

#endif
