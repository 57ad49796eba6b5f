// SPDX-License-Identifier: BSD-3-Clause
/* The account of locked memory, and what an adapter's queues take of it. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

#define BLOCK 64U
#define SEND_REQUEST 192U
#define INLINE_HEADER 4U
#define SEGMENT 16U

static size_t locked_bytes;
static atomic_size_t locked_limit;
static atomic_size_t neighbour_bytes;

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static size_t power_of_two(size_t least)
{
	size_t power = 1;

	while (power < least)
		power *= 2;
	return power;
}

int sim_lock_bytes(const struct sim_device *device, size_t *bytes)
{
	*bytes = round_up(*bytes, (size_t)getpagesize());
	if (locked_limit &&
	    neighbour_bytes + locked_bytes + *bytes > locked_limit)
		return device->profile->says_efault_at_limit ? EFAULT : ENOMEM;
	locked_bytes += *bytes;
	return 0;
}

void sim_unlock_bytes(size_t bytes)
{
	locked_bytes -= bytes;
}

static int lock_queue(const struct sim_device *device, size_t *bytes)
{
	if (!device->profile->software)
		return sim_lock_bytes(device, bytes);
	*bytes = 0;
	return 0;
}

int sim_lock_cq(const struct sim_device *device, int entries, size_t *bytes)
{
	*bytes = power_of_two((size_t)entries + 1) * BLOCK;
	return lock_queue(device, bytes);
}

/* Every adapter is charged as mlx5, whose requests are the largest. */
int sim_lock_qp(const struct sim_device *device, const struct ibv_qp_cap *cap,
		size_t *bytes)
{
	size_t room = MAX(cap->max_inline_data + INLINE_HEADER,
			  cap->max_send_sge * SEGMENT);
	size_t request = round_up(SEND_REQUEST + room, BLOCK);
	size_t send = power_of_two(cap->max_send_wr * request);
	size_t most = device->profile->max_send_blocks * BLOCK;

	if (most && send > most)
		return ENOMEM;
	*bytes = send + power_of_two((size_t)cap->max_recv_wr *
				     cap->max_recv_sge * SEGMENT);
	return lock_queue(device, bytes);
}

size_t sim_locked_bytes(void)
{
	SIM_GUARD(&sim_lock);
	return locked_bytes;
}

void sim_limit_locked_bytes(size_t limit)
{
	locked_limit = limit;
}

size_t sim_locked_limit(void)
{
	return locked_limit;
}

void sim_lock_for_neighbour(size_t bytes)
{
	neighbour_bytes = bytes;
}

void sim_exhaust_locked_memory(void)
{
	SIM_GUARD(&sim_lock);
	neighbour_bytes = locked_limit - locked_bytes;
}

void sim_locked_reset(void)
{
	neighbour_bytes = 0;
	locked_bytes = 0;
	locked_limit = 0;
}
