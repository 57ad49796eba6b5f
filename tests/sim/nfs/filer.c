// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/nfs/filer.h"

#include <sys/param.h>

#include "tests/sim/server/export.h"
#include "xprt/clock.h"

#define NFS3ERR_NOSPC 28
#define NFS3ERR_FBIG 27
/* pre_op_attr and post_op_attr, both absent */
#define NO_WCC 0, 0

struct filer filer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void put_words(struct sim_call *call, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		xdr_u_int(&call->results, &(uint32_t){ words[i] });
}

void put_bytes(struct sim_call *call, const void *bytes, uint32_t length)
{
	xdr_bytes(&call->results, (char **)&bytes, &length, length);
}

static uint32_t limited(uint32_t count)
{
	return filer.most ? MIN(count, filer.most) : count;
}

static void serve_read(struct sim_call *call)
{
	READ3args args = { 0 };
	uint64_t size = filer.cache.size, start;
	uint32_t count;

	xdr_READ3args(&call->args, &args);
	start = MIN(args.offset, size);
	count = MIN(limited(args.count), size - start);
	PUT(call, NFS3_OK, 0, count, start + count == size);
	sim_call_place(call, filer.cache.data + start, count);
	xdr_free((xdrproc_t)xdr_READ3args, &args);
}

static void store(struct image *image, const WRITE3args *args)
{
	memcpy(image->data + args->offset, args->data.data_val, args->count);
	image->size = MAX(image->size, args->offset + args->count);
}

static void serve_write(struct sim_call *call)
{
	WRITE3args args = { 0 };

	if (!xdr_WRITE3args(&call->args, &args) ||
	    args.count != args.data.data_len ||
	    args.offset + args.count > FILER_BYTES) {
		PUT(call, NFS3ERR_FBIG, NO_WCC);
	} else {
		args.count = limited(args.count);
		store(&filer.cache, &args);
		if (args.stable == FILE_SYNC)
			store(&filer.disk, &args);
		PUT(call, NFS3_OK, NO_WCC, args.count, args.stable, 0,
		    filer.verifier);
	}
	xdr_free((xdrproc_t)xdr_WRITE3args, &args);
}

static void resize(struct image *image, uint64_t size)
{
	memset(image->data + size, 0, sizeof(image->data) - size);
	image->size = size;
}

static void serve_setattr(struct sim_call *call)
{
	SETATTR3args args = { 0 };
	const set_size3 *size = &args.new_attributes.size;

	xdr_SETATTR3args(&call->args, &args);
	if (size->set_it) {
		resize(&filer.cache, size->set_size3_u.value);
		resize(&filer.disk, size->set_size3_u.value);
	}
	PUT(call, NFS3_OK, NO_WCC);
	xdr_free((xdrproc_t)xdr_SETATTR3args, &args);
}

/* Every name is the one file's, and is there already. */
static void serve_create(struct sim_call *call)
{
	CREATE3args args = { 0 };
	uint32_t attr[NFS3_FATTR_BYTES / 4] = { NF3REG };

	xdr_CREATE3args(&call->args, &args);
	if (args.how.createhow3_u.obj_attributes.size.set_it) {
		resize(&filer.cache, 0);
		resize(&filer.disk, 0);
	}
	attr[6] = filer.cache.size;
	PUT(call, NFS3_OK, TRUE);
	put_bytes(call, filer.fh.data, filer.fh.len);
	PUT(call, TRUE);
	put_words(call, attr, CAA_ARRAY_SIZE(attr));
	PUT(call, NO_WCC);
	xdr_free((xdrproc_t)xdr_CREATE3args, &args);
}

static uint32_t uid_of(const struct sim_call *call)
{
	const struct opaque_auth *cred = &call->rpc.rm_call.cb_cred;
	struct authunix_parms parms = { 0 };
	XDR xdrs;

	xdrmem_create(&xdrs, cred->oa_base, cred->oa_length, XDR_DECODE);
	xdr_authunix_parms(&xdrs, &parms);
	xdr_free((xdrproc_t)xdr_authunix_parms, &parms);
	return parms.aup_uid;
}

static void serve_locked(struct sim_call *call, enum nfsproc3 procedure)
{
	filer.last_uid[procedure] = uid_of(call);
	if (filer.quirk && filer.quirk(call, procedure))
		return;
	switch (procedure) {
	case NFSPROC3_READ:
		serve_read(call);
		break;
	case NFSPROC3_WRITE:
		serve_write(call);
		break;
	case NFSPROC3_SETATTR:
		serve_setattr(call);
		break;
	case NFSPROC3_CREATE:
		serve_create(call);
		break;
	case NFSPROC3_COMMIT:
		filer.disk = filer.cache;
		PUT(call, NFS3_OK, NO_WCC, 0, filer.verifier);
		break;
	default:
		sim_export_serve(call, NULL);
	}
}

static enum sim_verdict serve(struct sim_call *call, void *context)
{
	uint32_t procedure = call->rpc.rm_call.cb_proc;

	(void)context;
	if (procedure == NFSPROC3_NULL || procedure >= NFS3_PROCEDURES)
		return SIM_REPLY;
	pthread_mutex_lock(&lock);
	filer.calls[procedure]++;
	serve_locked(call, procedure);
	pthread_mutex_unlock(&lock);
	return SIM_REPLY;
}

void filer_crash(void)
{
	pthread_mutex_lock(&lock);
	filer.cache = filer.disk;
	filer.verifier++;
	pthread_mutex_unlock(&lock);
}

void filer_hurry(void)
{
	__atomic_store_n(&xprt_clock_rate, 100, __ATOMIC_RELAXED);
}

void filer_attach(const char *options)
{
	memset(&filer, 0, sizeof(filer));
	filer.fh = (struct rdmanfs_fh){ .len = 5, .data = "hello" };
	world.server.handle = serve;
	world_start();
	if (sim_export_attach(options, &filer.fs))
		fail_msg("%s", rdmanfs_last_error());
	world.client = rdmanfs_client(filer.fs);
	assert_int_equal(rdmanfs_open(filer.fs, &filer.fh, O_RDWR, &filer.file,
				      NULL, NULL),
			 0);
}

void filer_begin(const char *options)
{
	world_begin(&sim_mlx5);
	filer_attach(options);
}

void filer_end(void)
{
	world.client = NULL;
	assert_int_equal(rdmanfs_detach(filer.fs), 0);
	world_end();
}

struct rdmanfs_info filer_info(void)
{
	struct rdmanfs_info info = { .size = sizeof(info) };

	assert_int_equal(rdmanfs_info(filer.fs, &info), 0);
	return info;
}

static void note_outcome(void *context, int status)
{
	struct outcome *outcome = context;

	outcome->completions++;
	outcome->status = status;
}

const struct rdmanfs_call *outcome_call(struct outcome *outcome)
{
	*outcome = (struct outcome){ .call = { .size = sizeof(outcome->call),
					       .done = note_outcome,
					       .context = outcome } };
	return &outcome->call;
}

bool filer_has_no_space(struct sim_call *call, enum nfsproc3 procedure)
{
	if (procedure == NFSPROC3_WRITE)
		PUT(call, NFS3ERR_NOSPC, 0, 0);
	return procedure == NFSPROC3_WRITE;
}
