# SPDX-License-Identifier: BSD-3-Clause
# One Makefile for the tree; each folder adds its part in a local.mk.

ACLOCAL_AMFLAGS = -I .aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(builddir) -I$(srcdir)/rpc/include \
	$(TIRPC_CFLAGS) $(FUSE_CFLAGS) $(MOUNT_CFLAGS) $(JSON_CFLAGS) \
	$(NFSIDMAP_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fno-plt \
	-Wall -Wextra -Wshadow -Wformat=2 -Wvla \
	-Wmissing-prototypes -Wstrict-prototypes -Wundef $(WERROR) $(SANITIZE)

lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
bin_PROGRAMS =
sbin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
include_HEADERS =
dist_man_MANS =
dist_doc_DATA = README.md LICENSE
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = autogen.sh quickstart CONTRIBUTING.md

include xprt/local.mk
include rpc/local.mk
include rpc/nfs/local.mk
include rpc/fs/local.mk
include rpc/abi/local.mk
include tools/local.mk
include tools/common/local.mk
include tools/debian/local.mk
include tools/fio/local.mk
include tools/lab/local.mk
include tools/mount/local.mk
include tools/rdmanfs/local.mk
include tools/rpcbench/local.mk
include tests/local.mk
include tests/unit/local.mk
include tests/sim/local.mk
include tests/sim/fs/local.mk
include tests/data/local.mk
include tests/data/concurrent/local.mk
include tests/lab/local.mk
include tests/interop/local.mk
include tests/compat/local.mk
include tests/fio/local.mk
include tests/fuzz/local.mk
include tests/packaging/local.mk
include tests/systemd/local.mk
include doc/local.mk
