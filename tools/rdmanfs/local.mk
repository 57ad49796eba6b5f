# SPDX-License-Identifier: BSD-3-Clause

bin_PROGRAMS += tools/rdmanfs/rdmanfs
tools_rdmanfs_rdmanfs_SOURCES = \
	tools/rdmanfs/command.h \
	tools/rdmanfs/cp/begun.c \
	tools/rdmanfs/cp/begun.h \
	tools/rdmanfs/cp/blocks.c \
	tools/rdmanfs/cp/blocks.h \
	tools/rdmanfs/cp/command.c \
	tools/rdmanfs/cp/contents.c \
	tools/rdmanfs/cp/contents.h \
	tools/rdmanfs/cp/crew.c \
	tools/rdmanfs/cp/crew.h \
	tools/rdmanfs/cp/file.c \
	tools/rdmanfs/cp/file.h \
	tools/rdmanfs/cp/folder.c \
	tools/rdmanfs/cp/folder.h \
	tools/rdmanfs/cp/item.c \
	tools/rdmanfs/cp/item.h \
	tools/rdmanfs/cp/keep.c \
	tools/rdmanfs/cp/keep.h \
	tools/rdmanfs/cp/leaf.c \
	tools/rdmanfs/cp/leaf.h \
	tools/rdmanfs/cp/lineage.h \
	tools/rdmanfs/cp/links.c \
	tools/rdmanfs/cp/links.h \
	tools/rdmanfs/cp/listing.c \
	tools/rdmanfs/cp/listing.h \
	tools/rdmanfs/cp/mark.c \
	tools/rdmanfs/cp/mark.h \
	tools/rdmanfs/cp/meter.c \
	tools/rdmanfs/cp/meter.h \
	tools/rdmanfs/cp/place.c \
	tools/rdmanfs/cp/place.h \
	tools/rdmanfs/cp/reader.c \
	tools/rdmanfs/cp/reader.h \
	tools/rdmanfs/cp/regular.c \
	tools/rdmanfs/cp/regular.h \
	tools/rdmanfs/cp/stop.c \
	tools/rdmanfs/cp/stop.h \
	tools/rdmanfs/cp/temporary.c \
	tools/rdmanfs/cp/temporary.h \
	tools/rdmanfs/cp/top.c \
	tools/rdmanfs/cp/top.h \
	tools/rdmanfs/cp/transfer.c \
	tools/rdmanfs/cp/transfer.h \
	tools/rdmanfs/cp/walk.c \
	tools/rdmanfs/cp/walk.h \
	tools/rdmanfs/doctor-device.c \
	tools/rdmanfs/doctor-host.c \
	tools/rdmanfs/doctor-memreg.c \
	tools/rdmanfs/doctor-mtu.c \
	tools/rdmanfs/doctor-server.c \
	tools/rdmanfs/doctor.c \
	tools/rdmanfs/doctor.h \
	tools/rdmanfs/ls.c \
	tools/rdmanfs/main.c \
	tools/rdmanfs/probe-ping.c \
	tools/rdmanfs/probe-rpc.c \
	tools/rdmanfs/probe.h \
	tools/rdmanfs/remote.c \
	tools/rdmanfs/remote.h \
	tools/rdmanfs/stat-print.c \
	tools/rdmanfs/stat-print.h \
	tools/rdmanfs/stat-prometheus.c \
	tools/rdmanfs/stat-prometheus.h \
	tools/rdmanfs/stat.c \
	tools/rdmanfs/survey.c \
	tools/rdmanfs/survey.h \
	tools/rdmanfs/upgrade.c \
	tools/rdmanfs/verdict.c
tools_rdmanfs_rdmanfs_LDADD = tools/common/libcommon.la rpc/nfs/librdmanfs.la \
	rpc/librpcrdma.la $(RDMACM_LIBS) $(IBVERBS_LIBS) $(TIRPC_LIBS)

# make bench-cp [VERS=3,4.2] [SETS=small,large,empty] [PAIRS=3] [FILES=2000]
#               [FILE_MIB=64] [OPTIONS=LIST]
EXTRA_DIST += tools/rdmanfs/compare-cp
.PHONY: bench-cp
bench-cp:
	@$(MAKE) $(AM_MAKEFLAGS) all >&2
	@$(srcdir)/tools/rdmanfs/compare-cp .
