# SPDX-License-Identifier: BSD-3-Clause

noinst_LTLIBRARIES += tools/common/libcommon.la
tools_common_libcommon_la_SOURCES = \
	tools/common/clock.h \
	tools/common/interface.c tools/common/interface.h \
	tools/common/json.c tools/common/json.h \
	tools/common/keeper-call.c tools/common/keeper-call.h \
	tools/common/memreg.h \
	tools/common/message.c tools/common/message.h \
	tools/common/mount-table.c tools/common/mount-table.h \
	tools/common/origin.c tools/common/origin.h \
	tools/common/progress.c tools/common/progress.h \
	tools/common/rendezvous.c tools/common/rendezvous.h \
	tools/common/report.c tools/common/report.h \
	tools/common/status.c tools/common/status.h \
	tools/common/text.c tools/common/text.h \
	tools/common/units.c tools/common/units.h \
	tools/common/util.h
tools_common_libcommon_la_LIBADD = $(JSON_LIBS) $(MOUNT_LIBS)
