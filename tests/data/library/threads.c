// SPDX-License-Identifier: BSD-3-Clause
/* Blocking calls from more threads than there are connections. */
#include <pthread.h>

#include "tests/data/library/fixture.h"

#define THREADS 5
#define PIECES 40
/* Large enough that a write can find a socket full. */
#define PIECE 300001
#define FILE_BYTES ((size_t)PIECES * PIECE)

struct writer {
	pthread_t thread;
	char name[16];
	struct rdmanfs_file *file;
	char *data;
	int exact; /* pieces */
};

static void *write_and_read_back(void *argument)
{
	struct writer *writer = argument;
	char *got = malloc(PIECE);

	for (size_t at = 0; got && at < FILE_BYTES; at += PIECE)
		writer->exact +=
			rdmanfs_write(writer->file, writer->data + at, PIECE,
				      at, 0, NULL, NULL) == PIECE &&
			rdmanfs_read(writer->file, got, PIECE, at, NULL,
				     NULL) == PIECE &&
			!memcmp(got, writer->data + at, PIECE);
	free(got);
	return NULL;
}

CASE(blocking_threads_share_the_connections)
{
	struct writer writers[THREADS] = { 0 };

	for (int i = 0; i < THREADS; i++) {
		snprintf(writers[i].name, sizeof(writers[i].name), "%d", i);
		writers[i].file = create_file(writers[i].name);
		writers[i].data = pattern(i, FILE_BYTES);
	}
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_create(&writers[i].thread, NULL,
					 write_and_read_back, &writers[i]));
	for (int i = 0; i < THREADS; i++)
		pthread_join(writers[i].thread, NULL);
	for (int i = 0; i < THREADS; i++) {
		assert_int_equal(writers[i].exact, PIECES);
		assert_ok(rdmanfs_close(writers[i].file, NULL));
		assert_file(writers[i].name, writers[i].data, FILE_BYTES);
		free(writers[i].data);
	}
}
