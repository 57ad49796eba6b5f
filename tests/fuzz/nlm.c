// SPDX-License-Identifier: BSD-3-Clause
/* The results of NFSv3's lock service, and of statd. */
#include "rpc/nfs/lock/nlm/wire.h"
#include "tests/fuzz/results.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct nlm_message message = { 0 };
	const struct rdmanfs_lock *holder = &message.holder;
	struct results results;
	uint32_t state;

	if (!results_begin(&results, data, size))
		return 0;
	message.procedure = results.asked[0];
	if (!message.procedure) {
		nsm_decode_stat(&results.stream.xdr, &state);
	} else if (nlm_decode(&results.stream.xdr, &message) &&
		   message.procedure == NLM_TEST &&
		   message.status == NLM_DENIED) {
		assert(holder->type == F_RDLCK || holder->type == F_WRLCK);
		assert(holder->length <= UINT64_MAX - holder->offset);
	}
	results_end(&results);
	return 0;
}
