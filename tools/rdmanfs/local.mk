# SPDX-License-Identifier: BSD-3-Clause

bin_PROGRAMS += tools/rdmanfs/rdmanfs
tools_rdmanfs_rdmanfs_SOURCES = \
	tools/rdmanfs/command.h \
	tools/rdmanfs/copy.c \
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
	tools/rdmanfs/sink.c \
	tools/rdmanfs/sink.h \
	tools/rdmanfs/source.c \
	tools/rdmanfs/source.h \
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
