// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/links.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/clock.h"

struct link_group {
	/* With the time, since a number can be used again, or by another
	 * server. */
	uint64_t key[3];
	nlink_t unseen;
	bool is_busy;
	char *first;
};

struct links {
	pthread_mutex_t lock;
	pthread_cond_t left;
	void *groups; /* tsearch(3) */
};

struct links *links_create(void)
{
	struct links *links = malloc(sizeof(*links));

	if (links)
		*links = (struct links){ .lock = PTHREAD_MUTEX_INITIALIZER,
					 .left = PTHREAD_COND_INITIALIZER };
	return links;
}

static void free_group(void *group)
{
	free(((struct link_group *)group)->first);
	free(group);
}

void links_forget(struct links *links)
{
	tdestroy(links->groups, free_group);
	links->groups = NULL;
}

void links_destroy(struct links *links)
{
	if (links)
		links_forget(links);
	free(links);
}

static int compare_groups(const void *a, const void *b)
{
	const struct link_group *left = a, *right = b;

	return memcmp(left->key, right->key, sizeof(left->key));
}

static struct link_group *add_group(struct links *links,
				    const struct link_group *like)
{
	struct link_group *group = malloc(sizeof(*group));

	if (!group)
		return NULL;
	*group = *like;
	if (tsearch(group, &links->groups, compare_groups))
		return group;
	free(group);
	return NULL;
}

int links_join(struct links *links, const struct stat *st,
	       struct link_group **group, const char **first)
{
	const struct link_group like = { .key = { st->st_dev, st->st_ino,
						  timespec_ns(st->st_ctim) },
					 .unseen = st->st_nlink };
	struct link_group **found;

	pthread_mutex_lock(&links->lock);
	while ((found = tfind(&like, &links->groups, compare_groups)) &&
	       (*found)->is_busy)
		pthread_cond_wait(&links->left, &links->lock);
	*group = found ? *found : add_group(links, &like);
	if (*group) {
		(*group)->is_busy = true;
		*first = (*group)->first;
	}
	pthread_mutex_unlock(&links->lock);
	return *group ? 0 : -ENOMEM;
}

void links_leave(struct links *links, struct link_group *group,
		 const char *made)
{
	pthread_mutex_lock(&links->lock);
	group->is_busy = false;
	if (!--group->unseen) {
		tdelete(group, &links->groups, compare_groups);
		free_group(group);
	} else if (made) {
		group->first = strdup(made);
	}
	pthread_cond_broadcast(&links->left);
	pthread_mutex_unlock(&links->lock);
}
