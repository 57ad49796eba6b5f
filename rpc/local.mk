# SPDX-License-Identifier: BSD-3-Clause

# Without rdma-core, so that tests can link the simulator in its place.
noinst_LTLIBRARIES += rpc/librpc-core.la
rpc_librpc_core_la_SOURCES = $(xprt_sources) \
	rpc/black-hole.c \
	rpc/black-hole.h \
	rpc/blocking.c \
	rpc/blocking.h \
	rpc/buffers.c \
	rpc/call.h \
	rpc/callbacks.c \
	rpc/callbacks.h \
	rpc/cancel.c \
	rpc/cancel.h \
	rpc/client.c \
	rpc/client.h \
	rpc/clnt.c \
	rpc/config.c \
	rpc/config.h \
	rpc/connection.c \
	rpc/connection.h \
	rpc/context.c \
	rpc/context.h \
	rpc/descriptor.h \
	rpc/dispatch.c \
	rpc/dispatch.h \
	rpc/events.c \
	rpc/events.h \
	rpc/health.c \
	rpc/health.h \
	rpc/inherited.c \
	rpc/inherited.h \
	rpc/members.c \
	rpc/members.h \
	rpc/message.c \
	rpc/message.h \
	rpc/opening.c \
	rpc/opening.h \
	rpc/poll.c \
	rpc/poll.h \
	rpc/progress.c \
	rpc/reverse.c \
	rpc/reverse.h \
	rpc/service.c \
	rpc/service.h \
	rpc/sized.h \
	rpc/stats.c \
	rpc/stream.c \
	rpc/stream.h \
	rpc/submit.c \
	rpc/submit.h \
	rpc/task.c \
	rpc/task.h \
	rpc/thread_state.c \
	rpc/thread_state.h \
	rpc/upcalls.c \
	rpc/upcalls.h \
	rpc/wait.c \
	rpc/wait.h
rpc_librpc_core_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition \
	$(IBVERBS_CFLAGS) $(RDMACM_CFLAGS) $(URCU_CFLAGS) $(MNL_CFLAGS)
rpc_librpc_core_la_LIBADD = $(TIRPC_LIBS) $(URCU_LIBS) $(MNL_LIBS)

include_HEADERS += rpc/include/rpcrdma.h
lib_LTLIBRARIES += rpc/librpcrdma.la
rpc_librpcrdma_la_SOURCES =
rpc_librpcrdma_la_LIBADD = rpc/librpc-core.la $(RDMACM_LIBS) $(IBVERBS_LIBS)
# nodelete: its threads can outlive the last client.
rpc_librpcrdma_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/rpc/abi/librpcrdma.map
EXTRA_rpc_librpcrdma_la_DEPENDENCIES = rpc/abi/librpcrdma.map
