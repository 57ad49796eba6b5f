// SPDX-License-Identifier: BSD-3-Clause
/* The limits are typical of each family; none was read from an adapter. */
#include "tests/sim/verbs/sim.h"

#define MLX5_LIMITS                                                            \
	.vendor_id = 0x02c9, .max_qp_wr = 32768, .max_sge = 30,                \
	.max_cqe = 4194303, .max_rd_atom = 16, .comp_vectors = 8,              \
	.max_send_blocks = 32768, .max_inline = 828,                           \
	.windows = SIM_WINDOWS_WORK, .disassociates = true

const struct sim_profile sim_mlx5 = { .name = "mlx5", MLX5_LIMITS };

const struct sim_profile sim_mlx5_infiniband = {
	.name = "infiniband",
	.infiniband = true,
	MLX5_LIMITS,
};

#define IRDMA_LIMITS                                                           \
	.vendor_id = 0x8086, .max_qp_wr = 4063, .max_sge = 13,                 \
	.max_cqe = 1048574, .max_rd_atom = 256, .comp_vectors = 4,             \
	.max_inline = 101, .windows = SIM_WINDOWS_WORK, .disassociates = true

const struct sim_profile sim_irdma = { .name = "irdma", IRDMA_LIMITS };

const struct sim_profile sim_irdma_iwarp = {
	.name = "iwarp",
	.iwarp = true,
	IRDMA_LIMITS,
};

const struct sim_profile sim_bnxt_re = {
	.name = "bnxt_re",
	.vendor_id = 0x14e4,
	.max_qp_wr = 65407,
	.max_sge = 6,
	.max_cqe = 1048575,
	.max_rd_atom = 126,
	.comp_vectors = 2,
	.max_inline = 96,
	.windows = SIM_WINDOWS_NONE,
	.disassociates = true,
};

const struct sim_profile sim_rxe = {
	.name = "rxe",
	.vendor_id = 0xffffff,
	.max_qp_wr = 1048576,
	.max_sge = 32,
	.max_cqe = 32767,
	.max_rd_atom = 128,
	.comp_vectors = 2,
	.max_inline = 512,
	.windows = SIM_WINDOWS_WORK,
	.software = true,
};

/* No real adapter: every limit is below what a client would like. */
const struct sim_profile sim_minimal = {
	.name = "minimal",
	.vendor_id = 1,
	.max_qp_wr = 64,
	.max_sge = 1,
	.max_cqe = 100,
	.max_rd_atom = 1,
	.comp_vectors = 1,
	.windows = SIM_WINDOWS_WORK,
};

const struct sim_profile *const sim_profiles[] = {
	&sim_mlx5,    &sim_mlx5_infiniband,
	&sim_irdma,   &sim_irdma_iwarp,
	&sim_bnxt_re, &sim_rxe,
	&sim_minimal, NULL,
};
