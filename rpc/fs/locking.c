// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/locking.h"

#include <assert.h>
#include <string.h>

/* An operation's four, the directory of a silly name, and some in passing. */
#define MAX_HELD 8

struct held {
	struct fs_inode *inode;
	unsigned int depth;
};

static __thread struct {
	struct held held[MAX_HELD]; /* by address */
	unsigned int count;
	bool in_section;
	bool working;
	struct cds_list_head due; /* zero until it is first used */
} self;

static unsigned int place_of(const struct fs_inode *inode)
{
	unsigned int place = 0;

	while (place < self.count &&
	       (uintptr_t)self.held[place].inode < (uintptr_t)inode)
		place++;
	return place;
}

/* Those above it make way, and are then taken again. */
static void lock_in_order(unsigned int place)
{
	for (unsigned int i = place + 1; i < self.count; i++)
		pthread_mutex_unlock(&self.held[i].inode->lock);
	for (unsigned int i = place; i < self.count; i++)
		pthread_mutex_lock(&self.held[i].inode->lock);
}

bool fs_hold(struct fs_inode *inode)
{
	unsigned int place = place_of(inode);
	struct held *held = &self.held[place];

	if (!inode)
		return true;
	if (place < self.count && held->inode == inode) {
		held->depth++;
		return true;
	}
	assert(self.count < MAX_HELD);
	memmove(held + 1, held, (self.count++ - place) * sizeof(*held));
	*held = (struct held){ fs_inode_get(inode), 1 };
	if (place + 1 < self.count && !pthread_mutex_trylock(&inode->lock))
		return true;
	lock_in_order(place);
	return place + 1 == self.count;
}

static void let_go(struct fs_inode *inode)
{
	pthread_mutex_unlock(&inode->lock);
	fs_inode_put(inode);
}

static void do_work(void)
{
	if (self.count || self.in_section || self.working || !self.due.next)
		return;
	self.working = true;
	while (!cds_list_empty(&self.due)) {
		struct fs_work *work =
			cds_list_first_entry(&self.due, struct fs_work, link);

		cds_list_del(&work->link);
		work->run(work);
	}
	self.working = false;
}

void fs_unhold(struct fs_inode *inode)
{
	unsigned int place = place_of(inode);
	struct held *held = &self.held[place];

	if (!inode)
		return;
	assert(place < self.count && held->inode == inode);
	if (--held->depth)
		return;
	memmove(held, held + 1, (--self.count - place) * sizeof(*held));
	let_go(inode);
	do_work();
}

void fs_section_begin(void)
{
	assert(!self.count && !self.in_section);
	self.in_section = true;
}

void fs_section_unlock(void)
{
	while (self.count)
		let_go(self.held[--self.count].inode);
}

void fs_section_end(void)
{
	self.in_section = false;
	do_work();
}

void fs_after_unlock(struct fs_work *work)
{
	if (!self.due.next)
		CDS_INIT_LIST_HEAD(&self.due);
	cds_list_add_tail(&work->link, &self.due);
	do_work();
}

/* A callback that forks may be part of this thread's work. */
static void forget_self(void)
{
	memset(&self, 0, sizeof(self));
}

__attribute__((constructor)) static void forget_self_after_fork(void)
{
	pthread_atfork(NULL, NULL, forget_self);
}
