// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/device_lists.h"

#include <fcntl.h>
#include <rdma/rdma_cma.h>
#include <stddef.h>
#include <unistd.h>

/* Each beyond the first is a device that came while another was still going. */
#define MAX_LISTS 16

static struct ibv_context **held[MAX_LISTS];
static unsigned int nr_held;

bool device_is_listed(struct ibv_context *const *list,
		      const struct ibv_context *verbs)
{
	for (; list && *list; list++)
		if (*list == verbs)
			return true;
	return false;
}

bool device_is_held(const struct ibv_context *verbs)
{
	for (unsigned int i = 0; i < nr_held; i++)
		if (device_is_listed(held[i], verbs))
			return true;
	return false;
}

void device_lists_add(struct ibv_context **list)
{
	size_t known = 0;

	if (!list)
		return;
	while (list[known] && device_is_held(list[known]))
		known++;
	if (list[known] && nr_held < MAX_LISTS)
		held[nr_held++] = list;
	else
		rdma_free_devices(list);
}

bool machine_has_no_device(void)
{
	int count = -1;
	struct ibv_device **list = ibv_get_device_list(&count);

	if (!list)
		return false;
	ibv_free_device_list(list);
	return !count;
}

/*
 * A rescan that finds no device closes nothing, so the last software device's
 * removal would wait for this process to exit. Close the files but keep their
 * numbers, which librdmacm still owns. To any other user of the context this is
 * what a real adapter's removal does: its verbs fail.
 */
void device_release_by_force(const struct ibv_context *verbs)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0)
		return;
	dup3(null, verbs->cmd_fd, O_CLOEXEC);
	dup3(null, verbs->async_fd, O_CLOEXEC);
	close(null);
}

void device_lists_replace(struct ibv_context **list)
{
	while (nr_held) {
		struct ibv_context **old = held[--nr_held];

		for (size_t i = 0; !list && old[i]; i++)
			device_release_by_force(old[i]);
		rdma_free_devices(old);
	}
	device_lists_add(list);
}
