// SPDX-License-Identifier: BSD-3-Clause
/*
 * Leaves the simulator out of "allocations": the server, which runs inside a
 * post, and registration, for which rdma-core allocates too.
 */
#include <infiniband/verbs.h>

#include "tests/sim/allocations.h"

#define UNCOUNTED(type, name, parameters, arguments)                           \
	type __real_##name parameters;                                         \
	type __wrap_##name parameters;                                         \
	type __wrap_##name parameters                                          \
	{                                                                      \
		unsigned long before = allocations;                            \
		type result = __real_##name arguments;                         \
                                                                               \
		allocations = before;                                          \
		return result;                                                 \
	}

/* clang-format off */
UNCOUNTED(int, sim_post_send,
	  (struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad),
	  (qp, wr, bad))
UNCOUNTED(struct ibv_mr *, ibv_reg_mr,
	  (struct ibv_pd *pd, void *start, size_t length, int access),
	  (pd, start, length, access))
UNCOUNTED(struct ibv_mr *, ibv_reg_mr_iova2,
	  (struct ibv_pd *pd, void *start, size_t length, uint64_t iova,
	   unsigned int access),
	  (pd, start, length, iova, access))
