// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/service.h"

#include <errno.h>
#include <stdbool.h>

/* xdr_callmsg() would not let us answer a wrong version of RPC. */
static bool decode_header(XDR *xdrs, struct rpc_msg *header)
{
	struct call_body *body = &header->rm_call;
	uint32_t direction;

	return xdr_uint32_t(xdrs, &header->rm_xid) &&
	       xdr_uint32_t(xdrs, &direction) && direction == CALL &&
	       xdr_uint32_t(xdrs, &body->cb_rpcvers) &&
	       (body->cb_rpcvers != RPC_MSG_VERSION ||
		(xdr_uint32_t(xdrs, &body->cb_prog) &&
		 xdr_uint32_t(xdrs, &body->cb_vers) &&
		 xdr_uint32_t(xdrs, &body->cb_proc) &&
		 xdr_opaque_auth(xdrs, &body->cb_cred) &&
		 xdr_opaque_auth(xdrs, &body->cb_verf)));
}

static bool_t no_results(XDR *xdrs, void *results)
{
	(void)xdrs;
	(void)results;
	return TRUE;
}

/* Makes the reply's header, and returns whether the service gets the call. */
static bool admit(const struct rpcrdma_service *service,
		  const struct call_body *call, struct reply_body *reply)
{
	enum_t flavor = call->cb_cred.oa_flavor;

	if (call->cb_rpcvers != RPC_MSG_VERSION) {
		reply->rp_stat = MSG_DENIED;
		reply->rp_rjct.rj_stat = RPC_MISMATCH;
		reply->rp_rjct.rj_vers.low = RPC_MSG_VERSION;
		reply->rp_rjct.rj_vers.high = RPC_MSG_VERSION;
	} else if (flavor != AUTH_NONE && flavor != AUTH_SYS) {
		reply->rp_stat = MSG_DENIED;
		reply->rp_rjct.rj_stat = AUTH_ERROR;
		reply->rp_rjct.rj_why = AUTH_BADCRED;
	} else if (!service->serve || call->cb_prog != service->program) {
		reply->rp_acpt.ar_stat = PROG_UNAVAIL;
	} else if (call->cb_vers < service->lowest_version ||
		   call->cb_vers > service->highest_version) {
		reply->rp_acpt.ar_stat = PROG_MISMATCH;
		reply->rp_acpt.ar_vers.low = service->lowest_version;
		reply->rp_acpt.ar_vers.high = service->highest_version;
	} else {
		reply->rp_acpt.ar_results.proc = (xdrproc_t)no_results;
		return true;
	}
	return false;
}

static enum accept_stat status_for(int error)
{
	if (error == -ENOSYS)
		return PROC_UNAVAIL;
	return error == -EINVAL ? GARBAGE_ARGS : SYSTEM_ERR;
}

int service_run(const struct rpcrdma_service *service,
		struct rpcrdma_reverse_call call, const void *message,
		uint32_t length, uint32_t reply[RPCRDMA_MAX_REVERSE_REPLY / 4])
{
	char ignored[MAX_AUTH_BYTES];
	struct rpc_msg in = { .rm_call = { .cb_cred.oa_base = ignored,
					   .cb_verf.oa_base = ignored } };
	struct rpc_msg out = { .rm_direction = REPLY };
	XDR args, results;
	bool admitted;
	int rc;

	xdrmem_create(&args, (char *)message, length, XDR_DECODE);
	xdrmem_create(&results, (char *)reply, RPCRDMA_MAX_REVERSE_REPLY,
		      XDR_ENCODE);
	if (!decode_header(&args, &in))
		return -EBADMSG;
	out.rm_xid = in.rm_xid;
	admitted = admit(service, &in.rm_call, &out.rm_reply);
	xdr_replymsg(&results, &out);

	call.args = &args;
	call.results = &results;
	call.version = in.rm_call.cb_vers;
	call.procedure = in.rm_call.cb_proc;
	rc = admitted ? service->serve(service->context, &call) : 0;
	if (rc == -EAGAIN)
		return rc;
	if (rc) {
		out.acpted_rply.ar_stat = status_for(rc);
		xdr_setpos(&results, 0);
		xdr_replymsg(&results, &out);
	}
	return (int)xdr_getpos(&results);
}
