/* SPDX-License-Identifier: BSD-3-Clause */
/* What the targets for NFS results share. */
#ifndef TESTS_FUZZ_RESULTS_H
#define TESTS_FUZZ_RESULTS_H

#include "rpc/nfs/core/listing.h"
#include "rpc/stream.h"
#include "tests/fuzz/fuzz.h"

#define DATA_ROOM 40

/* An input is four bytes that say what was asked, and then the results. */
struct results {
	const uint8_t *asked; /* three bytes, for the target */
	uint8_t *message;
	struct stream stream;
	void *data; /* DATA_ROOM bytes, for a READ or READLINK */
	struct rdmanfs_listing *listing;
};

/* False if the input is too short. */
bool results_begin(struct results *results, const uint8_t *data, size_t size);
/* Checks the listing, and frees all. */
void results_end(struct results *results);

/* What <rdmanfs.h> promises of each. */
void check_attr(const struct rdmanfs_attr *attr);
void check_handle(const struct rdmanfs_fh *fh);

#endif
