// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/message.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* XID, direction, RPC version, program, version, procedure. */
#define CALL_HEADER_SIZE 24
/* A server may answer AUTH_SYS with a short verifier. */
#define VERIFIER_ALLOWANCE 64

/* The words of a call's header, with AUTH_SYS (RFC 5531 9 and appendix A). */
enum {
	XID,
	DIRECTION,
	RPC_VERSION,
	PROGRAM,
	PROGRAM_VERSION,
	PROCEDURE,
	FLAVOR,
	CRED_LENGTH,
	STAMP,
	NAME_LENGTH,
	NAME,
};

void caller_init(struct caller *caller, uint32_t program, uint32_t version)
{
	char name[HOST_NAME_MAX + 1] = "";
	uint32_t length;

	gethostname(name, HOST_NAME_MAX);
	length = (uint32_t)strlen(name);
	*caller = (struct caller){
		.program = program,
		.version = version,
		.header_len = NAME * BYTES_PER_XDR_UNIT + RNDUP(length),
		.header = { [DIRECTION] = htonl(CALL),
			    [RPC_VERSION] = htonl(RPC_MSG_VERSION),
			    [PROGRAM] = htonl(program),
			    [PROGRAM_VERSION] = htonl(version),
			    [FLAVOR] = htonl(AUTH_SYS),
			    [NAME_LENGTH] = htonl(length) },
	};
	memcpy(&caller->header[NAME], name, length);
}

/* From after the name. libtirpc's AUTH would allocate for each credential. */
static uint32_t *finish_auth_sys(uint32_t *header, uint32_t *word,
				 const struct rpcrdma_cred *cred)
{
	uint32_t ngroups = cred->ngroups;

	*word++ = htonl(cred->uid);
	*word++ = htonl(cred->gid);
	*word++ = htonl(ngroups);
	for (uint32_t i = 0; i < ngroups; i++)
		*word++ = htonl(cred->groups[i]);
	header[CRED_LENGTH] =
		htonl((uint32_t)((char *)word - (char *)&header[STAMP]));
	return word;
}

static uint32_t *put_auth_none(uint32_t *word)
{
	*word++ = htonl(AUTH_NONE);
	*word++ = 0;
	return word;
}

/* libtirpc's own AUTH_NONE takes a lock, which a fork() could leave held. */
static bool marshal_auth(struct stream *stream, AUTH *auth)
{
	if (auth->ah_cred.oa_flavor != AUTH_NONE)
		return AUTH_MARSHALL(auth, &stream->xdr);
	return xdr_opaque_auth(&stream->xdr, &auth->ah_cred) &&
	       xdr_opaque_auth(&stream->xdr, &auth->ah_verf);
}

static __attribute__((noinline)) bool
encode_for_tirpc(struct stream *stream, struct call *call,
		 const struct rpcrdma_request *request)
{
	call->request.reply_max += MAX_AUTH_BYTES - VERIFIER_ALLOWANCE;
	stream->next += CALL_HEADER_SIZE;
	return marshal_auth(stream, call->tirpc->auth) &&
	       (!request->encode ||
		AUTH_WRAP(call->tirpc->auth, &stream->xdr,
			  (xdrproc_t)request->encode, (void *)request->args));
}

/* All of the header fits the call's own buffer. */
static bool encode_call(struct stream *stream, struct call *call,
			const struct caller *caller,
			const struct rpcrdma_request *request)
{
	uint32_t *header = call->small;
	uint32_t *word = mempcpy(header, caller->header, caller->header_len);

	header[XID] = htonl(call->request.xid);
	header[PROCEDURE] = htonl(request->procedure);
	if (request->program) {
		header[PROGRAM] = htonl(request->program);
		header[PROGRAM_VERSION] = htonl(request->version);
	}
	if (call->tirpc)
		return encode_for_tirpc(stream, call, request);
	word = request->cred ? finish_auth_sys(header, word, request->cred) :
			       put_auth_none(&header[FLAVOR]);
	stream->next = (uint8_t *)put_auth_none(word);
	return !request->encode ||
	       request->encode(&stream->xdr, (void *)request->args);
}

int message_encode(struct call *call, const struct caller *caller,
		   const struct rpcrdma_request *request)
{
	struct xprt_request *wire = &call->request;
	struct stream stream;
	bool encoded;

	wire->out = request->send_data;
	wire->in = request->recv_data;
	wire->in_len = request->recv_data ? request->recv_len : 0;
	wire->reply_max = REPLY_HEADER_SIZE + VERIFIER_ALLOWANCE +
			  ((request->reply_max + 3) & ~3U);
	stream_for_encoding(&stream, call->small, sizeof(call->small),
			    request->send_data);
	encoded = encode_call(&stream, call, caller, request);
	call->large = stream.large;
	if (!encoded)
		return stream.error ? stream.error : -EINVAL;

	wire->message = stream.start;
	wire->message_len = stream_length(&stream);
	wire->out_len = stream.item_len;
	wire->out_position = stream.item_position;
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

int message_decode_any(struct stream *stream, struct call *call)
{
	int status = decode_header(stream, call);

	if (status || !call->decode)
		return status;
	if (call->tirpc ? AUTH_UNWRAP(call->tirpc->auth, &stream->xdr,
				      (xdrproc_t)call->decode, call->result) :
			  call->decode(&stream->xdr, call->result))
		return 0;
	return -EBADMSG;
}
