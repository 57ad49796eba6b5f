// SPDX-License-Identifier: BSD-3-Clause
/*
 * Protection domains, regions and windows. A key is an index into one table,
 * and a tag of 8 bits. Each entry has its own lock, held across a transfer, so
 * that no byte moves once a key has been revoked.
 */
#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

#undef ibv_reg_mr

#define NR_KEYS (1U << 16)
#define TAG_BITS 8
#define TAG_MASK 0xffU
#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

struct sim_mr {
	struct sim_object object;
	struct ibv_mr ibv;
	uint8_t *bytes;
	uint64_t iova; /* of the first */
	struct sim_pd *pd;
	struct key *key;
};

struct sim_mw {
	struct sim_object object;
	struct ibv_mw ibv;
	struct sim_pd *pd;
	struct key *key;
};

struct key {
	pthread_mutex_t lock;
	uint32_t value;
	bool valid;
	bool window;
	const struct sim_pd *pd; /* NULL while the entry is free */
	uint64_t start, len;
	unsigned int access;
	struct sim_mr *mr; /* the region, or the one a window is bound to */
	struct sim_qp *qp; /* of a bound window */
	struct key *next_free; /* under sim_lock */
} __attribute__((aligned(128)));

static struct key keys[NR_KEYS];
static struct key *free_keys;
static unsigned int keys_used = 1;
static uintptr_t unpinnable_start, unpinnable_end;

static struct key *key_of(uint32_t value)
{
	return &keys[(value >> TAG_BITS) % NR_KEYS];
}

static struct key *key_alloc(const struct sim_pd *pd, bool window)
{
	struct key *key = free_keys;

	if (key)
		free_keys = key->next_free;
	else if (keys_used < NR_KEYS)
		key = &keys[keys_used++];
	else
		abort();
	SIM_GUARD(&key->lock);
	key->value = (uint32_t)(key - keys) << TAG_BITS |
		     ((key->value + 1) & TAG_MASK);
	key->pd = pd;
	key->window = window;
	return key;
}

static void key_revoke(struct key *key)
{
	if (key->valid && key->window) {
		key->mr->object.users--;
		key->qp->windows--;
	}
	key->valid = false;
}

static void key_free(struct key *key)
{
	SIM_GUARD(&key->lock);
	key_revoke(key);
	key->pd = NULL;
	key->next_free = free_keys;
	free_keys = key;
}

static bool key_allows(const struct key *key, const struct sim_qp *qp,
		       uint32_t value, uint64_t start, uint64_t len,
		       unsigned int access)
{
	if (!key->valid || key->value != value || key->pd != qp->pd)
		return false;
	if (key->window && (key->qp != qp || !(access & REMOTE_ACCESS)))
		return false;
	return (key->access & access) == access && start >= key->start &&
	       len <= key->len && start - key->start <= key->len - len;
}

bool sim_key_covers(const struct sim_qp *qp, const struct ibv_sge *sge,
		    unsigned int access)
{
	struct key *key = key_of(sge->lkey);

	SIM_GUARD(&key->lock);
	return key_allows(key, qp, sge->lkey, sge->addr, sge->length, access);
}

bool sim_key_copy(const struct sim_qp *qp, uint32_t value, uint64_t address,
		  void *data, size_t len, unsigned int access)
{
	struct key *key = key_of(value);
	uint8_t *memory;

	SIM_GUARD(&key->lock);
	if (!key_allows(key, qp, value, address, len, access))
		return false;
	memory = key->mr->bytes + (address - key->mr->iova);
	if (access & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE))
		memcpy(memory, data, len);
	else
		memcpy(data, memory, len);
	return true;
}

/* Returns the region, with one more user, if a window may cover this. */
static struct sim_mr *region_for_window(const struct sim_qp *qp, uint32_t value,
					const struct ibv_mw_bind_info *info)
{
	unsigned int needs = IBV_ACCESS_MW_BIND;
	struct key *key = key_of(value);

	if (info->mw_access_flags & IBV_ACCESS_REMOTE_WRITE)
		needs |= IBV_ACCESS_LOCAL_WRITE;
	SIM_GUARD(&key->lock);
	if (!info->length ||
	    !key_allows(key, qp, value, info->addr, info->length, needs))
		return NULL;
	key->mr->object.users++;
	return key->mr;
}

bool sim_key_bind(struct sim_qp *qp, uint32_t value, uint32_t mr_key,
		  const struct ibv_mw_bind_info *info)
{
	struct sim_mr *mr = region_for_window(qp, mr_key, info);
	struct key *key = key_of(value);

	if (!mr)
		return false;
	SIM_GUARD(&key->lock);
	if (!key->window || key->pd != qp->pd || key->valid) {
		mr->object.users--;
		return false;
	}
	key->value = value;
	key->valid = true;
	key->start = info->addr;
	key->len = info->length;
	key->access = info->mw_access_flags;
	key->mr = mr;
	key->qp = qp;
	qp->windows++;
	return true;
}

bool sim_key_invalidate(const struct sim_qp *qp, uint32_t value)
{
	struct key *key = key_of(value);

	SIM_GUARD(&key->lock);
	if (!key->window || !key->valid || key->value != value || key->qp != qp)
		return false;
	key_revoke(key);
	return true;
}

static bool key_exposes(struct key *key, uintptr_t start, size_t len)
{
	SIM_GUARD(&key->lock);
	if (!key->valid || !(key->access & REMOTE_ACCESS))
		return false;
	if (key->window && key->qp->object.destroyed)
		return false;
	return !sim_device_pulled(key->pd->object.device) &&
	       start < key->start + key->len && key->start < start + len;
}

bool sim_exposed(const void *start, size_t len)
{
	SIM_GUARD(&sim_lock);
	for (unsigned int i = 1; i < keys_used; i++)
		if (key_exposes(&keys[i], (uintptr_t)start, len))
			return true;
	return false;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct sim_device *device = sim_device_of(context);
	struct sim_pd *pd;
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_enter_device(SIM_ALLOC_PD, device);
	if (error)
		return sim_null(error);
	pd = sim_object_create(SIM_PD, sizeof(*pd), sizeof(pd->ibv), device);
	pd->ibv.context = context;
	return &pd->ibv;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	struct sim_object *object = &SIM_OF(pd, sim_pd)->object;
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_object_may_destroy(object, SIM_DEALLOC_PD);
	return error ? error : sim_object_destroy(object);
}

/* Has the kernel add 0 to the word, atomically, which faults if it may not. */
static bool is_writable(void *word)
{
	return syscall(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
		       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

/* Charges whole pages, overlaps included, as the kernel does. */
static int pin(const struct sim_device *device, void *start, size_t len,
	       unsigned int access, size_t *locked)
{
	size_t skew = (uintptr_t)start % (size_t)getpagesize();

	*locked = skew + len;
	if ((uintptr_t)start < unpinnable_end &&
	    (uintptr_t)start + len > unpinnable_start)
		return EOPNOTSUPP;
	if (msync((char *)start - skew, *locked, MS_ASYNC))
		return EFAULT;
	/* The kernel pins for writing if a window could grant that. */
	if (access & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND) &&
	    !is_writable((char *)start - skew))
		return EFAULT;
	return sim_lock_bytes(device, locked);
}

/* Returns 0 or an errno. */
static int enter_registration(const struct sim_pd *domain, size_t length,
			      unsigned int access)
{
	if (!sim_object_usable(&domain->object, "ibv_reg_mr"))
		return EINVAL;
	if (!length || (access & IBV_ACCESS_REMOTE_WRITE &&
			!(access & IBV_ACCESS_LOCAL_WRITE))) {
		sim_violation("ibv_reg_mr of %zu bytes with access %#x", length,
			      access);
		return EINVAL;
	}
	return sim_enter_device(SIM_REG_MR, domain->object.device);
}

static struct sim_mr *region_create(struct sim_pd *domain, uint8_t *bytes,
				    uint64_t iova, size_t length,
				    unsigned int access)
{
	struct sim_mr *mr = sim_object_create(
		SIM_MR, sizeof(*mr), sizeof(mr->ibv), domain->object.device);

	domain->object.users++;
	mr->pd = domain;
	mr->key = key_alloc(domain, false);
	SIM_GUARD(&mr->key->lock);
	mr->bytes = bytes;
	mr->iova = iova;
	mr->ibv = (struct ibv_mr){
		.context = domain->ibv.context,
		.pd = &domain->ibv,
		.length = length,
		.lkey = mr->key->value,
		.rkey = mr->key->value,
	};
	mr->key->start = iova;
	mr->key->len = length;
	mr->key->access = access;
	mr->key->mr = mr;
	mr->key->valid = true;
	return mr;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length,
				uint64_t iova, unsigned int access)
{
	struct sim_pd *domain = SIM_OF(pd, sim_pd);
	struct sim_mr *mr;
	size_t locked = 0;
	uint8_t *on_gpu;
	int error;

	sim_command(SIM_REG_MR);
	SIM_GUARD(&sim_lock);
	if (iova != (uintptr_t)addr)
		sim_violation("ibv_reg_mr at another address");
	error = enter_registration(domain, length, access);
	if (error)
		return sim_null(error);
	on_gpu = sim_gpu_at(addr, length);
	if (!on_gpu)
		error = pin(domain->object.device, addr, length, access,
			    &locked);
	else if (domain->object.device->profile->software)
		error = EFAULT;
	if (error)
		return sim_null(error);
	mr = region_create(domain, on_gpu ?: addr, iova, length, access);
	mr->object.locked = locked;
	mr->ibv.addr = addr;
	return &mr->ibv;
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset,
				 size_t length, uint64_t iova, int fd,
				 int access)
{
	struct sim_pd *domain = SIM_OF(pd, sim_pd);
	uint8_t *bytes;
	int error;

	sim_command(SIM_REG_MR);
	SIM_GUARD(&sim_lock);
	error = enter_registration(domain, length, (unsigned int)access);
	if (error)
		return sim_null(error);
	if (domain->object.device->profile->software)
		return sim_null(EOPNOTSUPP);
	bytes = sim_gpu_in(fd, offset, length);
	if (!bytes || access & IBV_ACCESS_MW_BIND ||
	    (offset - iova) % (uint64_t)getpagesize())
		return sim_null(EINVAL);
	return &region_create(domain, bytes, iova, length, (unsigned int)access)
			->ibv;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length,
			  int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr,
				(unsigned int)access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	struct sim_mr *region = SIM_OF(mr, sim_mr);
	int error;

	sim_command(SIM_DEREG_MR);
	SIM_GUARD(&sim_lock);
	error = sim_object_may_destroy(&region->object, SIM_DEREG_MR);
	if (error)
		return error;
	key_free(region->key);
	region->pd->object.users--;
	return sim_object_destroy(&region->object);
}

struct ibv_mw *sim_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct sim_pd *domain = SIM_OF(pd, sim_pd);
	struct sim_mw *mw;
	int error;

	sim_command(SIM_ALLOC_MW);
	SIM_GUARD(&sim_lock);
	if (!sim_object_usable(&domain->object, "ibv_alloc_mw") ||
	    type != IBV_MW_TYPE_2)
		return sim_null(EINVAL);
	error = sim_enter_device(SIM_ALLOC_MW, domain->object.device);
	if (error)
		return sim_null(error);
	mw = sim_object_create(SIM_MW, sizeof(*mw), sizeof(mw->ibv),
			       domain->object.device);
	domain->object.users++;
	mw->pd = domain;
	mw->key = key_alloc(domain, true);
	mw->ibv = (struct ibv_mw){
		.context = pd->context,
		.pd = pd,
		.rkey = mw->key->value,
		.type = type,
	};
	return &mw->ibv;
}

int sim_dealloc_mw(struct ibv_mw *mw)
{
	struct sim_mw *window = SIM_OF(mw, sim_mw);
	int error;

	sim_command(SIM_DEALLOC_MW);
	SIM_GUARD(&sim_lock);
	error = sim_object_may_destroy(&window->object, SIM_DEALLOC_MW);
	if (error)
		return error;
	key_free(window->key);
	window->pd->object.users--;
	return sim_object_destroy(&window->object);
}

void sim_make_unpinnable(const void *start, size_t len)
{
	SIM_GUARD(&sim_lock);
	unpinnable_start = (uintptr_t)start;
	unpinnable_end = unpinnable_start + len;
}

void sim_memory_reset(void)
{
	unpinnable_end = 0;
	sim_commands_reset();
	sim_gpu_reset();
	for (unsigned int i = 1; i < keys_used; i++) {
		keys[i].valid = false;
		keys[i].pd = NULL;
	}
	free_keys = NULL;
	keys_used = 1;
}
