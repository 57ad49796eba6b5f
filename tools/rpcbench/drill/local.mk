# SPDX-License-Identifier: BSD-3-Clause

noinst_LTLIBRARIES += tools/rpcbench/drill/libdrill.la
tools_rpcbench_drill_libdrill_la_SOURCES = \
	tools/rpcbench/drill/args.c \
	tools/rpcbench/drill/args.h \
	tools/rpcbench/drill/bond.c \
	tools/rpcbench/drill/bond.h \
	tools/rpcbench/drill/child.c \
	tools/rpcbench/drill/child.h \
	tools/rpcbench/drill/daemon.c \
	tools/rpcbench/drill/daemon.h \
	tools/rpcbench/drill/device.c \
	tools/rpcbench/drill/device.h \
	tools/rpcbench/drill/drill.c \
	tools/rpcbench/drill/drill.h \
	tools/rpcbench/drill/fault-bond.c \
	tools/rpcbench/drill/fault-command.c \
	tools/rpcbench/drill/fault-daemon.c \
	tools/rpcbench/drill/fault-device.c \
	tools/rpcbench/drill/fault.c \
	tools/rpcbench/drill/fault.h \
	tools/rpcbench/drill/injector.c \
	tools/rpcbench/drill/injector.h \
	tools/rpcbench/drill/netlink.c \
	tools/rpcbench/drill/netlink.h \
	tools/rpcbench/drill/report-json.c \
	tools/rpcbench/drill/report-svg.c \
	tools/rpcbench/drill/report-text.c \
	tools/rpcbench/drill/report.h \
	tools/rpcbench/drill/rounds.c \
	tools/rpcbench/drill/rounds.h \
	tools/rpcbench/drill/supervisor.c \
	tools/rpcbench/drill/supervisor.h \
	tools/rpcbench/drill/timeline.c \
	tools/rpcbench/drill/timeline.h \
	tools/rpcbench/drill/trial.c \
	tools/rpcbench/drill/trial.h \
	tools/rpcbench/drill/verdict.c \
	tools/rpcbench/drill/verdict.h \
	tools/rpcbench/drill/workload.c \
	tools/rpcbench/drill/workload.h
tools_rpcbench_drill_libdrill_la_LIBADD = $(MNL_LIBS)

EXTRA_DIST += tools/rpcbench/drill/table

# make drill [ROWS='cable nfsd'] [ROUNDS=20]
drill: tools/rpcbench/rpcbench$(EXEEXT)
	@$(srcdir)/tools/rpcbench/drill/table . $(or $(ROUNDS),20) $(ROWS)

.PHONY: drill
