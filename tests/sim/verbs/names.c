// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/verbs/sim.h"

#define NAME(value) [value] = #value
#define LOOK_UP(names, value)                                                  \
	((size_t)(value) < sizeof(names) / sizeof(*(names)) &&                 \
			 (names)[value] ?                                      \
		 (names)[value] :                                              \
		 "unknown")

const char *sim_verb_name(enum sim_verb verb)
{
	static const char *const names[] = {
		NAME(SIM_CREATE_EVENT_CHANNEL),
		NAME(SIM_CREATE_ID),
		NAME(SIM_SET_OPTION),
		NAME(SIM_RESOLVE_ADDR),
		NAME(SIM_RESOLVE_ROUTE),
		NAME(SIM_CREATE_QP),
		NAME(SIM_INIT_QP_ATTR),
		NAME(SIM_MODIFY_QP),
		NAME(SIM_CONNECT),
		NAME(SIM_ESTABLISH),
		NAME(SIM_DISCONNECT),
		NAME(SIM_GET_CM_EVENT),
		NAME(SIM_GET_DEVICES),
		NAME(SIM_GET_DEVICE_LIST),
		NAME(SIM_OPEN_DEVICE),
		NAME(SIM_QUERY_DEVICE),
		NAME(SIM_QUERY_PORT),
		NAME(SIM_QUERY_QP),
		NAME(SIM_QUERY_GID),
		NAME(SIM_ALLOC_PD),
		NAME(SIM_REG_MR),
		NAME(SIM_ALLOC_MW),
		NAME(SIM_CREATE_COMP_CHANNEL),
		NAME(SIM_CREATE_CQ),
		NAME(SIM_REQ_NOTIFY_CQ),
		NAME(SIM_GET_CQ_EVENT),
		NAME(SIM_POLL_CQ),
		NAME(SIM_POST_SEND),
		NAME(SIM_POST_RECV),
		NAME(SIM_GET_ASYNC_EVENT),
		NAME(SIM_DESTROY_QP),
		NAME(SIM_DEALLOC_MW),
		NAME(SIM_DEREG_MR),
		NAME(SIM_DESTROY_CQ),
		NAME(SIM_DESTROY_COMP_CHANNEL),
		NAME(SIM_DEALLOC_PD),
		NAME(SIM_DESTROY_ID),
	};

	return LOOK_UP(names, verb);
}

const char *rdma_event_str(enum rdma_cm_event_type event)
{
	static const char *const names[] = {
		NAME(RDMA_CM_EVENT_ADDR_RESOLVED),
		NAME(RDMA_CM_EVENT_ADDR_ERROR),
		NAME(RDMA_CM_EVENT_ROUTE_RESOLVED),
		NAME(RDMA_CM_EVENT_ROUTE_ERROR),
		NAME(RDMA_CM_EVENT_CONNECT_REQUEST),
		NAME(RDMA_CM_EVENT_CONNECT_RESPONSE),
		NAME(RDMA_CM_EVENT_CONNECT_ERROR),
		NAME(RDMA_CM_EVENT_UNREACHABLE),
		NAME(RDMA_CM_EVENT_REJECTED),
		NAME(RDMA_CM_EVENT_ESTABLISHED),
		NAME(RDMA_CM_EVENT_DISCONNECTED),
		NAME(RDMA_CM_EVENT_DEVICE_REMOVAL),
		NAME(RDMA_CM_EVENT_MULTICAST_JOIN),
		NAME(RDMA_CM_EVENT_MULTICAST_ERROR),
		NAME(RDMA_CM_EVENT_ADDR_CHANGE),
		NAME(RDMA_CM_EVENT_TIMEWAIT_EXIT),
	};

	return LOOK_UP(names, event);
}

const char *ibv_wc_status_str(enum ibv_wc_status status)
{
	static const char *const names[] = {
		NAME(IBV_WC_SUCCESS),		NAME(IBV_WC_LOC_LEN_ERR),
		NAME(IBV_WC_LOC_QP_OP_ERR),	NAME(IBV_WC_LOC_PROT_ERR),
		NAME(IBV_WC_WR_FLUSH_ERR),	NAME(IBV_WC_MW_BIND_ERR),
		NAME(IBV_WC_LOC_ACCESS_ERR),	NAME(IBV_WC_REM_INV_REQ_ERR),
		NAME(IBV_WC_REM_ACCESS_ERR),	NAME(IBV_WC_RETRY_EXC_ERR),
		NAME(IBV_WC_RNR_RETRY_EXC_ERR), NAME(IBV_WC_FATAL_ERR),
	};

	return LOOK_UP(names, status);
}

const char *ibv_event_type_str(enum ibv_event_type event)
{
	static const char *const names[] = {
		NAME(IBV_EVENT_CQ_ERR),	      NAME(IBV_EVENT_QP_FATAL),
		NAME(IBV_EVENT_QP_REQ_ERR),   NAME(IBV_EVENT_QP_ACCESS_ERR),
		NAME(IBV_EVENT_DEVICE_FATAL), NAME(IBV_EVENT_PORT_ACTIVE),
		NAME(IBV_EVENT_PORT_ERR),     NAME(IBV_EVENT_GID_CHANGE),
	};

	return LOOK_UP(names, event);
}
