/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_ATTRIBUTE_VALUE_H
#define TESTS_DATA_CONCURRENT_ATTRIBUTE_VALUE_H

#include <stddef.h>
#include <stdint.h>

/*
 * Values of extended attributes that say which change made them, from 1. An
 * ACL does so by the one user that it names. "key" is the attribute's name.
 */
#define POSIX_ACL "system.posix_acl_access"
#define NFS4_ACL "system.nfs4_acl"

/* Needs room for XATTR_SIZE_MAX bytes, and returns the length. */
size_t value_make(char *value, const char *key, uint32_t change);
/* 0 for an ACL that names nobody, and -1 for what no change made. */
long value_change(const char *value, size_t length, const char *key);

#endif
