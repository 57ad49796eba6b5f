// SPDX-License-Identifier: BSD-3-Clause
/*
 * Each question has an entry in a hash table, and is on one of two lists. One
 * with no fresh answer joins "pending", which a thread works through before it
 * ends. An answer moves it to "answered", whose least recently used entry goes
 * when the cache is full.
 */
#include "rpc/nfs/v4/idmap.h"

#include <nfsidmap.h>
#include <stdlib.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/nfs/core/table.h"
#include "rpc/nfs/core/thread.h"
#include "rpc/nfs/v4/client.h"

/* Far below the cache's size, so that answers stay until they are fetched. */
#define MAX_PENDING 256

struct question {
	bool by_name;
	struct nfs4_owner owner; /* the half that is asked for is the answer */
};

struct mapping {
	struct question question;
	struct cds_lfht_node node;
	struct cds_list_head link; /* in "pending" or "answered" */
	bool is_pending;
	bool known; /* while it is pending, by the answer that has expired */
	uint64_t expires_ms;
};

static struct {
	pthread_mutex_t lock;
	struct nfs_table table; /* made with the first question */
	struct cds_list_head answered; /* least recently used first */
	struct cds_list_head pending; /* the first is being looked up */
	unsigned int pending_count;
	bool has_thread;
	uint64_t look_up_began_ms;
} cache = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.answered = CDS_LIST_HEAD_INIT(cache.answered),
	.pending = CDS_LIST_HEAD_INIT(cache.pending),
};

static struct mapping *mapping_at(struct cds_lfht_node *node)
{
	return caa_container_of(node, struct mapping, node);
}

static unsigned long hash_of(const struct question *question)
{
	const struct nfs4_owner *owner = &question->owner;

	if (question->by_name)
		return nfs_table_hash(owner->name, strlen(owner->name), 0);
	return nfs_table_hash(&owner->id, sizeof(owner->id), 0);
}

static int answers(struct cds_lfht_node *node, const void *key)
{
	const struct question *a = &mapping_at(node)->question, *b = key;

	if (a->by_name != b->by_name || a->owner.kind != b->owner.kind)
		return false;
	return a->by_name ? !strcmp(a->owner.name, b->owner.name) :
			    a->owner.id == b->owner.id;
}

static bool look_up_id(struct nfs4_owner *owner)
{
	int rc = owner->kind == NFS4_USER ?
			 nfs4_name_to_uid(owner->name, &owner->id) :
			 nfs4_name_to_gid(owner->name, &owner->id);

	return !rc && owner->id != UINT32_MAX;
}

static bool look_up_name(struct nfs4_owner *owner)
{
	char domain[NFS4_MAX_DOMAIN_LEN];

	if (nfs4_get_default_domain(NULL, domain, sizeof(domain)))
		return false;
	return !(owner->kind == NFS4_USER ? nfs4_uid_to_name :
					    nfs4_gid_to_name)(
		owner->id, domain, owner->name, sizeof(owner->name));
}

/* libnfsidmap is not safe for threads, and only one at a time comes here. */
static bool look_up(struct question *question)
{
	static bool configured;

	configured = configured || !nfs4_init_name_mapping(NULL);
	return configured && (question->by_name ? look_up_id : look_up_name)(
				     &question->owner);
}

static void answer_first(void)
{
	struct mapping *entry =
		cds_list_first_entry(&cache.pending, struct mapping, link);
	struct question question = entry->question;
	bool known;

	pthread_mutex_unlock(&cache.lock);
	known = look_up(&question);
	pthread_mutex_lock(&cache.lock);

	if (known && question.by_name)
		entry->question.owner.id = question.owner.id;
	else if (known)
		entry->question.owner = question.owner;
	entry->known = known;
	entry->is_pending = false;
	cache.look_up_began_ms = nfs4_now_ms();
	entry->expires_ms =
		cache.look_up_began_ms +
		(known ? NFS4_IDMAP_KNOWN_MS : NFS4_IDMAP_UNKNOWN_MS);
	cds_list_del(&entry->link);
	cds_list_add_tail(&entry->link, &cache.answered);
	cache.pending_count--;
}

/* It touches no attachment, so a detach need not wait for it. */
static void *answer_all(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&cache.lock);
	while (cache.pending_count)
		answer_first();
	cache.has_thread = false;
	pthread_mutex_unlock(&cache.lock);
	return NULL;
}

static bool have_thread(uint64_t now)
{
	pthread_t thread;

	if (cache.has_thread)
		return true;
	if (nfs_spawn(&thread, answer_all, NULL, "rdmanfs-names"))
		return false;
	pthread_detach(thread);
	cache.has_thread = true;
	cache.look_up_began_ms = now;
	return true;
}

static void evict_oldest(void)
{
	struct mapping *entry =
		cds_list_first_entry(&cache.answered, struct mapping, link);

	nfs_table_remove(&cache.table, &entry->node);
	cds_list_del(&entry->link);
	free(entry);
}

/* A new entry has expired. */
static struct mapping *add_entry(const struct question *question,
				 unsigned long hash)
{
	struct mapping *entry = calloc(1, sizeof(*entry));

	if (!entry)
		return NULL;
	entry->question = *question;
	nfs_table_add(&cache.table, hash, &entry->node);
	cds_list_add_tail(&entry->link, &cache.answered);
	if (cache.table.count > NFS4_IDMAP_ENTRIES)
		evict_oldest();
	return entry;
}

static struct mapping *get_entry(const struct question *question)
{
	unsigned long hash = hash_of(question);
	struct cds_lfht_node *node;

	if (!cache.table.nodes && nfs_table_init(&cache.table))
		return NULL;
	node = nfs_table_find(&cache.table, hash, answers, question);
	return node ? mapping_at(node) : add_entry(question, hash);
}

/* Returns whether a new answer is worth waiting for. */
static bool refresh(struct mapping *entry)
{
	uint64_t now = nfs4_now_ms();

	if (!entry->is_pending) {
		bool fresh = now < entry->expires_ms;

		if (!fresh && !have_thread(now))
			return false;
		entry->is_pending = !fresh && cache.pending_count < MAX_PENDING;
		cache.pending_count += entry->is_pending;
		cds_list_del(&entry->link);
		cds_list_add_tail(&entry->link, entry->is_pending ?
							&cache.pending :
							&cache.answered);
		if (fresh)
			return false;
	}
	return now - cache.look_up_began_ms < NFS4_IDMAP_PATIENCE_MS;
}

static enum nfs4_idmap_answer ask(struct nfs4_owner *owner, bool by_name)
{
	const struct question question = { by_name, *owner };
	enum nfs4_idmap_answer answer = NFS4_IDMAP_UNKNOWN;
	struct mapping *entry;

	pthread_mutex_lock(&cache.lock);
	entry = get_entry(&question);
	if (entry && refresh(entry)) {
		answer = NFS4_IDMAP_PENDING;
	} else if (entry && entry->known) {
		answer = NFS4_IDMAP_KNOWN;
		*owner = entry->question.owner;
	}
	pthread_mutex_unlock(&cache.lock);
	return answer;
}

enum nfs4_idmap_answer nfs4_idmap_find_id(struct nfs4_owner *owner)
{
	return *owner->name ? ask(owner, true) : NFS4_IDMAP_UNKNOWN;
}

enum nfs4_idmap_answer nfs4_idmap_find_name(struct nfs4_owner *owner)
{
	return ask(owner, false);
}

/* The child has no thread to answer, and the cache may be half changed. */
static void forget_cache(void)
{
	memset(&cache, 0, sizeof(cache));
	pthread_mutex_init(&cache.lock, NULL);
	CDS_INIT_LIST_HEAD(&cache.answered);
	CDS_INIT_LIST_HEAD(&cache.pending);
}

__attribute__((constructor)) static void forget_cache_after_fork(void)
{
	pthread_atfork(NULL, NULL, forget_cache);
}
