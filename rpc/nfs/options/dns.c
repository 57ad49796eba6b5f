// SPDX-License-Identifier: BSD-3-Clause
/*
 * A storage cluster's name server may give only some of its addresses in each
 * answer, in turn or at random. So we ask until there is one for each
 * connection, or the answers bring nothing new.
 */
#include "rpc/nfs/options/dns.h"

#include <errno.h>
#include <netdb.h>
#include <rdmanfs.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/error.h"

#define MAX_FRUITLESS 4 /* answers in a row */

struct pool {
	char list[OPTION_TEXT_SIZE]; /* with a '~' at each end */
	unsigned int count, most;
	int family;
};

static void add_address(struct pool *pool, const struct addrinfo *found)
{
	char host[NI_MAXHOST], item[NI_MAXHOST + 2];
	size_t used = strlen(pool->list), length;

	if (pool->family == AF_UNSPEC)
		pool->family = found->ai_family;
	if (found->ai_family != pool->family || pool->count == pool->most ||
	    getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof(host),
			NULL, 0, NI_NUMERICHOST))
		return;
	length = (size_t)snprintf(item, sizeof(item), "~%s~", host);
	if (strstr(pool->list, item) || used + length > sizeof(pool->list))
		return;
	memcpy(pool->list + used, item + 1, length);
	pool->count++;
}

/* Returns as getaddrinfo() does. */
static int ask(struct pool *pool, const char *server)
{
	struct addrinfo hints = { .ai_family = pool->family,
				  .ai_socktype = SOCK_STREAM },
			*found;
	int rc = getaddrinfo(server, NULL, &hints, &found);

	if (rc)
		return rc;
	for (const struct addrinfo *each = found; each; each = each->ai_next)
		add_address(pool, each);
	freeaddrinfo(found);
	return 0;
}

/* An interface's name suits either. */
static int local_family(const char *list)
{
	size_t first = strcspn(list, "~-");

	if (memchr(list, ':', first))
		return AF_INET6;
	return first && strspn(list, "0123456789.") == first ? AF_INET :
							       AF_UNSPEC;
}

int nfs_options_resolve(struct rdmanfs_options *options, const char *server,
			int family)
{
	char *remote = options->texts[OPT_REMOTEPORTS - FIRST_TEXT_OPTION];
	const char *local = options->texts[OPT_LOCALPORTS - FIRST_TEXT_OPTION];
	unsigned int wanted, fruitless = 0;
	struct pool pool = { .list = "~" };
	int rc = 0;

	if (strcasecmp(remote, "dns") != 0)
		return 0;
	pool.family = family ?: local_family(local);
	pool.most =
		MIN(options->values[OPT_MAX_CONNECT], RPCRDMA_MAX_CONNECTIONS);
	wanted = options->given[OPT_NCONNECT] ?
			 MIN(options->values[OPT_NCONNECT], pool.most) :
			 pool.most;
	while (!rc && pool.count < wanted && fruitless < MAX_FRUITLESS) {
		unsigned int before = pool.count;

		rc = ask(&pool, server);
		fruitless = pool.count > before ? 0 : fruitless + 1;
	}
	if (!pool.count)
		return nfs_fail(-ENXIO, "unknown host '%.128s': %s", server,
				gai_strerror(rc ?: EAI_NONAME));
	snprintf(remote, OPTION_TEXT_SIZE, "%.*s", (int)strlen(pool.list) - 2,
		 pool.list + 1);
	return 0;
}
