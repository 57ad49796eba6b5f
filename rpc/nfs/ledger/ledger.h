/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Memory that outlasts the process, and from which another can take over: a
 * file in RAM, with records and blocks of data. doc/ledger.md has the format.
 *
 * The process may be killed between any two instructions. So a record counts
 * only once it is published, and whoever changes one puts ledger_fence()
 * between the stores whose order matters. One process at a time writes.
 */
#ifndef RPC_NFS_LEDGER_H
#define RPC_NFS_LEDGER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LEDGER_FORMAT 1 /* of a new one */
#define LEDGER_LATEST_FORMAT 2
#define LEDGER_KINDS 64
#define LEDGER_MIN_BLOCK ((size_t)4096)
#define LEDGER_MAX_SIZE ((size_t)4 << 20) /* of a record or a block */

struct ledger;

/* A place, in any process; 0 for none. */
typedef uint32_t ledger_ref;

/* Returns the descriptor of an empty one. */
int ledger_create(void);
/*
 * Only reads, so another process may still be writing. The descriptor is lent.
 * -EPROTONOSUPPORT for a later format.
 */
int ledger_open(int fd, struct ledger **opened);
/* Once no other process writes, and before any change. */
int ledger_take_over(struct ledger *ledger);
void ledger_close(struct ledger *ledger);

/* Before the first record that an earlier format lacks. */
void ledger_raise_format(struct ledger *ledger, uint32_t format);

/*
 * A mark, below 2^63, lasts while any process has the ledger's descriptor, and
 * any process of the host can see it. In doubt it is taken to be there.
 */
int ledger_mark(struct ledger *ledger, uint64_t mark);
bool ledger_mark_exists(uint64_t mark);

/* How many processes have taken it over, this one included. */
uint32_t ledger_generation(const struct ledger *ledger);
/* Numbers from here on have not been used by an earlier process. */
static inline uint64_t ledger_first_number(const struct ledger *ledger)
{
	return (uint64_t)ledger_generation(ledger) << 40;
}

/* Records. The first byte of each is its kind. */

/* Zeroed, and unseen until it is published; NULL if there is no room. */
void *ledger_add(struct ledger *ledger, size_t size);
/* NULL will do for a record. */
void ledger_remove(struct ledger *ledger, void *record);
/* At least what was asked for. */
size_t ledger_size_of(const struct ledger *ledger, const void *record);
/* Of a record, or of any multiple of 8 bytes into a block; 0 for NULL. */
ledger_ref ledger_ref_of(const struct ledger *ledger, const void *place);
/* NULL unless a record of that kind, with room for "size", is there. */
void *ledger_at(const struct ledger *ledger, ledger_ref ref, uint8_t kind,
		size_t size);

static inline void ledger_fence(void)
{
	atomic_signal_fence(memory_order_seq_cst);
}

static inline void ledger_publish(void *record, uint8_t kind)
{
	ledger_fence();
	*(uint8_t *)record = kind;
	ledger_fence();
}

/* The one record that can be found before taking over. */
void ledger_set_root(struct ledger *ledger, const void *record);
ledger_ref ledger_root(const struct ledger *ledger);

/* Blocks, of a power of two. They are page-aligned, and last one process. */

void *ledger_block_take(struct ledger *ledger, size_t size);
/* Its memory goes back to the system. */
void ledger_block_give(struct ledger *ledger, void *block);

/* What earlier processes left, until ledger_adopted() */

/* The records of a kind, in ascending order. */
const ledger_ref *ledger_inherited(const struct ledger *ledger, uint8_t kind,
				   size_t *count);
/* The next of those that is still there; *index begins as 0. */
void *ledger_next(const struct ledger *ledger, uint8_t kind, size_t size,
		  size_t *index);
/* NULL unless these bytes, from "offset" past the place, are in old blocks. */
const void *ledger_inherited_data(const struct ledger *ledger, ledger_ref ref,
				  uint64_t offset, uint64_t size);
/* Frees the old blocks. */
void ledger_adopted(struct ledger *ledger);

#define ledger_for_each(record, ledger, kind)                                  \
	for (size_t index_ = 0;                                                \
	     ((record) =                                                       \
		      ledger_next(ledger, kind, sizeof(*(record)), &index_));)

#endif
