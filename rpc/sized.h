/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Public structures that begin with their size, so that they can grow. A
 * caller's may be shorter or longer than ours: reach it only through these.
 */
#ifndef RPC_SIZED_H
#define RPC_SIZED_H

#include <errno.h>
#include <stddef.h>
#include <string.h>

#define SIZE_THROUGH(name, field)                                              \
	(offsetof(struct name, field) + sizeof(((struct name *)NULL)->field))

/* Each as it was first released, and so the least we accept. Never changed. */
#define FIRST_CONFIG_SIZE SIZE_THROUGH(rpcrdma_config, ack_timeout)
#define FIRST_CONTEXT_CONFIG_SIZE                                              \
	SIZE_THROUGH(rpcrdma_context_config, memlock_limit)
#define FIRST_REQUEST_SIZE SIZE_THROUGH(rpcrdma_request, context)
#define FIRST_SERVICE_SIZE SIZE_THROUGH(rpcrdma_service, flags)
#define FIRST_CALL_SIZE SIZE_THROUGH(rdmanfs_call, release)
#define FIRST_FS_CALL_SIZE SIZE_THROUGH(rdmanfs_fs_call, context)
#define FIRST_RESULT_SIZE SIZE_THROUGH(rdmanfs_result, eof)
#define FIRST_STATFS_SIZE SIZE_THROUGH(rdmanfs_statfs, available_files)

static inline size_t sized_size(const void *structure)
{
	size_t size;

	memcpy(&size, structure, sizeof(size));
	return size;
}

/* Copies all but the size, and zeroes what only the destination has. */
static inline void sized_copy(void *to, size_t to_size, const void *from,
			      size_t from_size)
{
	size_t shared = to_size < from_size ? to_size : from_size;

	memcpy((char *)to + sizeof(size_t), (const char *)from + sizeof(size_t),
	       shared - sizeof(size_t));
	memset((char *)to + shared, 0, to_size - shared);
}

/*
 * Returns an input in our own size, "known": itself, or a copy in "room". NULL
 * if it is shorter than "first", or sets a field that we do not know.
 */
static inline const void *sized_input(const void *input, size_t first,
				      void *room, size_t known)
{
	size_t size = sized_size(input);

	if (__builtin_expect(size == known, 1))
		return input;
	if (size < first)
		return NULL;
	for (size_t i = known; i < size; i++)
		if (((const char *)input)[i])
			return NULL;
	memcpy(room, &known, sizeof(known));
	sized_copy(room, known, input, size);
	return room;
}

/* Gives a caller as much as it has room for, and zero beyond what we have. */
static inline int sized_copy_out(void *output, const void *ours, size_t known)
{
	size_t size = sized_size(output);

	if (size < sizeof(size))
		return -EINVAL;
	sized_copy(output, size, ours, known);
	return 0;
}

#endif
