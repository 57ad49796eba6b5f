// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/message.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "rpc/stream.h"

/* XID, direction, RPC version, program, version, procedure. */
#define CALL_HEADER_SIZE 24
/* XID, direction, status, verifier's flavour and length, accept status. */
#define REPLY_HEADER_SIZE 24
/* A server may answer AUTH_SYS with a short verifier. */
#define VERIFIER_ALLOWANCE 64
/* Stamp, the name's length, uid, gid, number of groups. */
#define AUTH_SYS_FIXED_SIZE 20

void caller_init(struct caller *caller, uint32_t program, uint32_t version)
{
	char name[HOST_NAME_MAX + 1] = "";

	*caller = (struct caller){ .program = program, .version = version };
	gethostname(name, HOST_NAME_MAX);
	caller->machine_len = (uint32_t)strlen(name);
	memcpy(caller->machine, name, caller->machine_len);
}

/* RFC 5531 appendix A. libtirpc's AUTH would allocate for each credential. */
static int32_t *put_auth_sys(int32_t *word, const struct caller *caller,
			     const struct rpcrdma_cred *cred)
{
	uint32_t name_size =
		caller->machine_len + xdr_padding(caller->machine_len);

	IXDR_PUT_U_INT32(word, AUTH_SYS);
	IXDR_PUT_U_INT32(word, AUTH_SYS_FIXED_SIZE + name_size +
				       cred->ngroups * BYTES_PER_XDR_UNIT);
	IXDR_PUT_U_INT32(word, 0);
	IXDR_PUT_U_INT32(word, caller->machine_len);
	word = mempcpy(word, caller->machine, name_size);
	IXDR_PUT_U_INT32(word, cred->uid);
	IXDR_PUT_U_INT32(word, cred->gid);
	IXDR_PUT_U_INT32(word, cred->ngroups);
	for (uint32_t i = 0; i < cred->ngroups; i++)
		IXDR_PUT_U_INT32(word, cred->groups[i]);
	return word;
}

static int32_t *put_auth_none(int32_t *word)
{
	IXDR_PUT_U_INT32(word, AUTH_NONE);
	IXDR_PUT_U_INT32(word, 0);
	return word;
}

/* All of the header fits the call's own buffer. */
static bool encode_call(struct stream *stream, const struct call *call,
			const struct caller *caller,
			const struct rpcrdma_request *request)
{
	int32_t *word = (int32_t *)(void *)stream->next;
	void *args = (void *)request->args;

	IXDR_PUT_U_INT32(word, call->request.xid);
	IXDR_PUT_U_INT32(word, CALL);
	IXDR_PUT_U_INT32(word, RPC_MSG_VERSION);
	IXDR_PUT_U_INT32(word, request->program ?: caller->program);
	IXDR_PUT_U_INT32(word,
			 request->program ? request->version : caller->version);
	IXDR_PUT_U_INT32(word, request->procedure);
	if (call->tirpc) {
		stream->next += CALL_HEADER_SIZE;
		return AUTH_MARSHALL(call->tirpc->auth, &stream->xdr) &&
		       (!request->encode ||
			AUTH_WRAP(call->tirpc->auth, &stream->xdr,
				  (xdrproc_t)request->encode, args));
	}
	word = request->cred ? put_auth_sys(word, caller, request->cred) :
			       put_auth_none(word);
	stream->next = (uint8_t *)put_auth_none(word);
	return !request->encode || request->encode(&stream->xdr, args);
}

int message_encode(struct call *call, const struct caller *caller,
		   const struct rpcrdma_request *request)
{
	struct xprt_request *wire = &call->request;
	struct stream stream;
	bool encoded;

	stream_for_encoding(&stream, call->small, sizeof(call->small),
			    request->send_data);
	encoded = encode_call(&stream, call, caller, request);
	call->large = stream.large;
	if (!encoded)
		return stream.error ? stream.error : -EINVAL;

	wire->message = stream.start;
	wire->message_len = stream_length(&stream);
	wire->out = request->send_data;
	wire->out_len = stream.item_len;
	wire->out_position = stream.item_position;
	wire->in = request->recv_data;
	wire->in_len = request->recv_data ? request->recv_len : 0;
	wire->reply_max = REPLY_HEADER_SIZE + request->reply_max +
			  xdr_padding(request->reply_max) +
			  (call->tirpc ? MAX_AUTH_BYTES : VERIFIER_ALLOWANCE);
	return 0;
}

static int status_of(const struct rpc_msg *message)
{
	if (message->rm_reply.rp_stat == MSG_DENIED)
		return message->rjcted_rply.rj_stat == AUTH_ERROR ?
			       -EACCES :
			       -EPROTONOSUPPORT;
	switch (message->acpted_rply.ar_stat) {
	case SUCCESS:
		return 0;
	case PROG_UNAVAIL:
	case PROG_MISMATCH:
		return -EPROTONOSUPPORT;
	case PROC_UNAVAIL:
		return -ENOSYS;
	case GARBAGE_ARGS:
		return -EINVAL;
	default:
		return -EREMOTEIO;
	}
}

static bool_t leave_results(XDR *xdr, void *results)
{
	(void)xdr;
	(void)results;
	return TRUE;
}

/* Nearly every reply begins in this way, so spare it the general decoder. */
static bool skip_plain_success(struct stream *stream, uint32_t xid)
{
	const uint32_t plain[] = {
		htonl(xid), htonl(REPLY), MSG_ACCEPTED, AUTH_NONE, 0, SUCCESS
	};

	if (stream->end - stream->next < REPLY_HEADER_SIZE ||
	    memcmp(stream->next, plain, sizeof(plain)) != 0)
		return false;
	stream->next += REPLY_HEADER_SIZE;
	return true;
}

static int decode_header(struct stream *stream, struct call *call)
{
	struct tirpc_call *tirpc = call->tirpc;
	char verifier[MAX_AUTH_BYTES];
	struct rpc_msg message = { 0 };
	int status;

	message.acpted_rply.ar_verf.oa_base = verifier;
	message.acpted_rply.ar_results.proc = (xdrproc_t)leave_results;
	if (!xdr_replymsg(&stream->xdr, &message) ||
	    message.rm_xid != call->request.xid)
		return -EBADMSG;
	status = status_of(&message);
	if (!tirpc)
		return status;
	_seterr_reply(&message, &tirpc->error);
	if (status || AUTH_VALIDATE(tirpc->auth, &message.acpted_rply.ar_verf))
		return status;
	tirpc->error.re_status = RPC_AUTHERROR;
	tirpc->error.re_why = AUTH_INVALIDRESP;
	return -EACCES;
}

static bool decode_results(struct stream *stream, const struct call *call)
{
	if (!call->decode)
		return true;
	if (call->tirpc)
		return AUTH_UNWRAP(call->tirpc->auth, &stream->xdr,
				   (xdrproc_t)call->decode, call->result);
	return call->decode(&stream->xdr, call->result);
}

int message_decode(struct call *call, const struct xprt_reply *reply,
		   uint64_t *copied)
{
	struct stream stream;

	if (reply->error)
		return reply->error;
	stream_for_decoding(&stream, reply->message, reply->message_len,
			    call->request.in, call->request.in_len);
	stream.item_is_apart = reply->placed;
	stream.item_len = reply->placed_len;

	if (call->tirpc || !skip_plain_success(&stream, call->request.xid)) {
		int status = decode_header(&stream, call);

		if (status)
			return status;
	}
	/* Bytes that were placed must be bytes that the results speak of. */
	if (!decode_results(&stream, call) ||
	    (reply->placed_len && !stream.item_seen))
		return -EBADMSG;
	if (!reply->placed)
		*copied += stream.item_len;
	return 0;
}
