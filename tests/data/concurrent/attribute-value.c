// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/attribute-value.h"

#include <endian.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/data/concurrent/run.h"
#include "tests/data/concurrent/stamp.h"

#define FIRST_USER 1000000
#define USER_DIGITS 7
#define ACE_ALLOW 0
#define ACE_READ 0x1
#define ACE_WRITE 0x6

struct posix_acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[5];
};

static struct posix_acl_xattr_entry posix_entry(int tag, int rights,
						uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(rights),
					       htole32(id) };
}

static size_t make_posix_acl(char *value, uint32_t user)
{
	const struct posix_acl acl = {
		{ htole32(POSIX_ACL_XATTR_VERSION) },
		{ posix_entry(ACL_USER_OBJ, ACL_READ | ACL_WRITE, -1),
		  posix_entry(ACL_USER, ACL_READ, user),
		  posix_entry(ACL_GROUP_OBJ, 0, -1),
		  posix_entry(ACL_MASK, ACL_READ, -1),
		  posix_entry(ACL_OTHER, 0, -1) },
	};

	memcpy(value, &acl, sizeof(acl));
	return sizeof(acl);
}

static char *put_word(char *to, uint32_t word)
{
	word = htobe32(word);
	return mempcpy(to, &word, sizeof(word));
}

/* RFC 8881, 6.2.1. "who" has 5 to 7 bytes. */
static char *put_ace(char *to, uint32_t rights, const char *who)
{
	to = put_word(put_word(put_word(to, ACE_ALLOW), 0), rights);
	to = put_word(to, strlen(who));
	snprintf(memset(to, 0, 8), 8, "%s", who);
	return to + 8;
}

static size_t make_nfs4_acl(char *value, uint32_t user)
{
	char *end = put_ace(put_word(value, 2), ACE_READ | ACE_WRITE, "OWNER@");
	char who[USER_DIGITS + 1];

	snprintf(who, sizeof(who), "%u", user % 10000000);
	return put_ace(end, ACE_READ, who) - value;
}

size_t value_make(char *value, const char *key, uint32_t change)
{
	uint64_t chance = scramble(change + stamp_key(key));
	/* Now and then too long to go inline. */
	size_t length = WORD + (chance >> 8) % (chance % 8 ? 200 : 20000);

	if (!strcmp(key, POSIX_ACL))
		return make_posix_acl(value, FIRST_USER + change);
	if (!strcmp(key, NFS4_ACL))
		return make_nfs4_acl(value, FIRST_USER + change);
	stamp_fill(value, stamp_key(key), change, 0, length);
	return length;
}

static long posix_acl_change(const char *value, size_t length)
{
	struct posix_acl acl;

	if (length != sizeof(acl))
		return -1;
	memcpy(&acl, value, sizeof(acl));
	return (long)le32toh(acl.entries[1].e_id) - FIRST_USER;
}

/* The server rewrites the list, so only the user's name is sure to stay. */
static long nfs4_acl_change(const char *value, size_t length)
{
	static const char start[] = { 0, 0, 0, USER_DIGITS, '1' };
	const char *who = memmem(value, length, start, sizeof(start));

	if (!memmem(value, length, "OWNER@", 6))
		return -1;
	return who ? strtol(who + 4, NULL, 10) - FIRST_USER : 0;
}

long value_change(const char *value, size_t length, const char *key)
{
	static char expected[XATTR_SIZE_MAX];
	uint64_t first;

	if (!strcmp(key, POSIX_ACL))
		return posix_acl_change(value, length);
	if (!strcmp(key, NFS4_ACL))
		return nfs4_acl_change(value, length);
	if (length < WORD)
		return -1;
	memcpy(&first, value, WORD);
	if (value_make(expected, key, first) != length ||
	    memcmp(value, expected, length) != 0)
		return -1;
	return (uint32_t)first;
}
