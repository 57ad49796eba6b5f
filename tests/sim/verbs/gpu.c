// SPDX-License-Identifier: BSD-3-Clause
/* Memory that an adapter can reach and the CPU cannot. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

static struct sim_gpu_memory gpu;

const struct sim_gpu_memory *sim_gpu_alloc(size_t size)
{
	SIM_GUARD(&sim_lock);
	sim_gpu_reset();
	gpu.size = size;
	gpu.bytes = sim_zalloc(size);
	gpu.dmabuf = memfd_create("dma-buf", MFD_CLOEXEC);
	gpu.address = mmap(NULL, size, PROT_NONE, MAP_SHARED, gpu.dmabuf, 0);
	if (gpu.address == MAP_FAILED)
		abort();
	return &gpu;
}

static uint8_t *bytes_at(uint64_t offset, size_t len)
{
	return offset < gpu.size && len <= gpu.size - offset ?
		       gpu.bytes + offset :
		       NULL;
}

uint8_t *sim_gpu_at(const void *address, size_t len)
{
	return bytes_at((uintptr_t)address - (uintptr_t)gpu.address, len);
}

uint8_t *sim_gpu_in(int dmabuf, uint64_t offset, size_t len)
{
	struct stat given, ours;

	if (!gpu.size || fstat(dmabuf, &given) || fstat(gpu.dmabuf, &ours) ||
	    given.st_dev != ours.st_dev || given.st_ino != ours.st_ino)
		return NULL;
	return bytes_at(offset, len);
}

void sim_gpu_reset(void)
{
	if (!gpu.size)
		return;
	munmap(gpu.address, gpu.size);
	close(gpu.dmabuf);
	free(gpu.bytes);
	gpu = (struct sim_gpu_memory){ 0 };
}
