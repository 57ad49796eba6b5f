// SPDX-License-Identifier: BSD-3-Clause
/* What every process of a run needs: shared memory, time and chance. */
#include "tests/data/concurrent/run.h"

#include <err.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

struct run run;
static uint64_t draw_state;

void *shared_renew(void *old, size_t size)
{
	int flags = MAP_SHARED | MAP_ANONYMOUS;
	void *memory;

	if (old)
		munmap(old, size);
	// cppcheck-suppress invalidFunctionArg ; it maps no file
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
	if (memory == MAP_FAILED)
		err(2, "shared memory");
	return memory;
}

int64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void nap_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

uint64_t scramble(uint64_t value)
{
	value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
	value = (value ^ value >> 29) * 0x9e3779b97f4a7c15;
	return value ^ value >> 32;
}

void draw_reseed(unsigned int child)
{
	draw_state = scramble(scramble(run.seed) + run.round) + run.worker;
	draw_state = scramble(scramble(draw_state) + child);
}

size_t draw(size_t bound)
{
	return scramble(++draw_state) % bound;
}

size_t draw_length(size_t limit)
{
	if (one_in(24))
		return 1 + draw(limit);
	return 1 + draw(smaller(limit, one_in(3) ? 70000 : 6000));
}
