// SPDX-License-Identifier: BSD-3-Clause
/* SERVER:/PATH as in nfs(5), and NFS URLs. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <rdmanfs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/nfs/core/error.h"

#define SCHEME "nfs://"
#define MAX_SERVER 255
#define HOST_CHARACTERS                                                        \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

struct rdmanfs_target {
	unsigned int port;
	char server[MAX_SERVER + 1];
	char path[RDMANFS_MAX_PATH + 1]; /* empty if there is none */
};

/* Says "'PART' problem". */
static int bad_part(const char *part, size_t length, const char *problem)
{
	return nfs_fail(-EINVAL, "'%.*s' %s", length < 200 ? (int)length : 200,
			part, problem);
}

static bool is_url(const char *text)
{
	return !strncasecmp(text, SCHEME, strlen(SCHEME));
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

/* With or without "%zone". */
static bool is_ipv6(const char *text, size_t length)
{
	const char *zone = memchr(text, '%', length);
	size_t before = zone ? (size_t)(zone - text) : length;
	char address[INET6_ADDRSTRLEN];
	struct in6_addr binary;

	if (before >= sizeof(address) || length > MAX_SERVER)
		return false;
	if (zone && (before + 1 == length ||
		     strspn(zone + 1, HOST_CHARACTERS) < length - before - 1))
		return false;
	snprintf(address, sizeof(address), "%.*s", (int)before, text);
	return inet_pton(AF_INET6, address, &binary) == 1;
}

/* The parse_*() functions move *text past what they have read. */

static int parse_bracketed(struct rdmanfs_target *target, const char **text,
			   bool url)
{
	const char *address = *text + 1;
	size_t length = strcspn(address, "]");
	char *zone;

	if (!address[length])
		return bad_part(*text, strcspn(*text, "/"), "lacks its ']'");
	if (!is_ipv6(address, length))
		return bad_part(address, length, "is not an IPv6 address");
	memcpy(target->server, address, length);
	*text = address + length + 1;

	/* RFC 6874 writes the zone's '%' as "%25". */
	zone = strstr(target->server, "%25");
	if (url && zone && zone[3])
		memmove(zone + 1, zone + 3, strlen(zone + 3) + 1);
	return 0;
}

static int parse_server(struct rdmanfs_target *target, const char **text,
			bool url)
{
	const char *name = *text;
	size_t length = strcspn(name, ":/");
	size_t authority = strcspn(name, "/");

	if (*name == '[')
		return parse_bracketed(target, text, url);
	if (!url && is_ipv6(name, strlen(name)))
		length = strlen(name);
	else if (is_ipv6(name, authority))
		return bad_part(name, authority,
				"needs brackets: [ADDRESS]:/PATH");
	else if (authority && is_ipv6(name, authority - 1))
		return bad_part(name, authority - 1,
				"needs brackets: [ADDRESS]:/PATH");
	else if (!length)
		return nfs_fail(-EINVAL,
				"it names no server; write SERVER:/PATH");
	else if (length > MAX_SERVER || strspn(name, HOST_CHARACTERS) < length)
		return bad_part(name, length,
				"is not a host name or an address");
	memcpy(target->server, name, length);
	*text += length;
	return 0;
}

static int parse_port(struct rdmanfs_target *target, const char **text)
{
	const char *digits = *text + 1;
	size_t length = strcspn(digits, "/");
	unsigned long port = strtoul(digits, NULL, 10);

	if (length && (strspn(digits, "0123456789") < length || !port ||
		       port > UINT16_MAX))
		return bad_part(digits, length,
				"is not a port from 1 to 65535");
	target->port = length ? (unsigned int)port : 0;
	*text = digits + length;
	return 0;
}

/* Returns one byte of a URL's path, or an error. */
static int parse_url_byte(const char **text)
{
	const char *at = (*text)++;
	char digits[3] = "";
	int byte;

	if (*at == '?' || *at == '#')
		return bad_part(
			at, strlen(at),
			"is not taken: give options with -o, or write %3F for '?' and %23 for '#'");
	if (*at != '%')
		return (unsigned char)*at;
	if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
		return bad_part(at, strnlen(at, 3),
				"is not an escape; write %25 for '%'");
	memcpy(digits, at + 1, 2);
	byte = (int)strtol(digits, NULL, 16);
	if (!byte || byte == '/')
		return bad_part(at, 3, "cannot be part of a file name");
	*text += 2;
	return byte;
}

static int parse_name(char name[RDMANFS_MAX_NAME + 1], const char **text,
		      bool url)
{
	size_t length = 0;

	while (**text && **text != '/') {
		int byte =
			url ? parse_url_byte(text) : (unsigned char)*(*text)++;

		if (byte < 0)
			return byte;
		if (length == RDMANFS_MAX_NAME)
			return nfs_fail(
				-ENAMETOOLONG,
				"the name '%.40s...' is longer than %d bytes",
				name, RDMANFS_MAX_NAME);
		name[length++] = (char)byte;
	}
	name[length] = '\0';
	return 0;
}

/* ".." stays, since what comes before it may be a symbolic link. */
static int set_path(struct rdmanfs_target *target, const char *text, bool url)
{
	char name[RDMANFS_MAX_NAME + 1];
	size_t length = 0;

	target->path[0] = '/';
	while (*text) {
		int rc;

		text++;
		rc = parse_name(name, &text, url);
		if (rc)
			return rc;
		if (!name[0] || !strcmp(name, "."))
			continue;
		length += (size_t)snprintf(target->path + length,
					   sizeof(target->path) - length, "/%s",
					   name);
		if (length > RDMANFS_MAX_PATH)
			return nfs_fail(-ENAMETOOLONG,
					"the path is longer than %d bytes",
					RDMANFS_MAX_PATH);
	}
	return 0;
}

static int set_from_url(struct rdmanfs_target *target, const char *text)
{
	int rc = parse_server(target, &text, true);

	if (!rc && *text == ':')
		rc = parse_port(target, &text);
	if (rc || !*text)
		return rc;
	if (*text != '/')
		return bad_part(text, strlen(text),
				"is neither :PORT nor /PATH");
	return set_path(target, text, true);
}

static int set_from_spec(struct rdmanfs_target *target, const char *text)
{
	int rc = parse_server(target, &text, false);

	if (rc || !*text)
		return rc;
	if (*text != ':')
		return bad_part(text, strlen(text),
				"needs a ':' before it; write SERVER:/PATH");
	text++;
	if (!*text)
		return nfs_fail(-EINVAL, "no path follows the ':'");
	if (isdigit((unsigned char)*text))
		return bad_part(
			text, strcspn(text, ":/"),
			"is not an absolute path; a port goes in -o port=PORT or nfs://SERVER:PORT/PATH");
	if (*text != '/')
		return bad_part(text, strlen(text), "is not an absolute path");
	return set_path(target, text, false);
}

int rdmanfs_target_parse(const char *text, struct rdmanfs_target **target)
{
	struct rdmanfs_target *new = calloc(1, sizeof(*new));
	int rc;

	if (!new)
		return nfs_fail(-ENOMEM, "out of memory");
	text = skip_blanks(text);
	rc = is_url(text) ? set_from_url(new, text + strlen(SCHEME)) :
			    set_from_spec(new, text);
	if (rc) {
		free(new);
		return nfs_fail(rc, "bad target '%.200s': %s", text,
				rdmanfs_last_error());
	}
	*target = new;
	return 0;
}

void rdmanfs_target_destroy(struct rdmanfs_target *target)
{
	free(target);
}

/* As in scp(1): a colon before any slash. */
int rdmanfs_target_is_remote(const char *text)
{
	return text[strcspn(text, ":/")] == ':';
}

const char *rdmanfs_target_server(const struct rdmanfs_target *target)
{
	return target->server;
}

unsigned int rdmanfs_target_port(const struct rdmanfs_target *target)
{
	return target->port;
}

const char *rdmanfs_target_path(const struct rdmanfs_target *target)
{
	return target->path[0] ? target->path : NULL;
}
