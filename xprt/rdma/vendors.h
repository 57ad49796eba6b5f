/* SPDX-License-Identifier: BSD-3-Clause */
/* A device can have any name, so it is known by its vendor_id. */
#ifndef XPRT_RDMA_VENDORS_H
#define XPRT_RDMA_VENDORS_H

#define VENDOR_MELLANOX 0x02c9
#define VENDOR_INTEL 0x8086
#define VENDOR_SOFT_IWARP 0x626d74
#define VENDOR_SOFT_ROCE 0xffffff

#endif
