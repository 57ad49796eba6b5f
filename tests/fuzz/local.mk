# SPDX-License-Identifier: BSD-3-Clause
# libFuzzer targets. They need clang, whatever CC is, so they have their own
# rules and their own copy of the code under test.

FUZZ_CC = clang
FUZZ_SECONDS = 300
FUZZERS = header private-data record address-list reply mount nfs3 nfs4 nlm \
	callback options target text
fuzz_programs = $(FUZZERS:%=tests/fuzz/fuzz-%)

fuzz_flags = -std=gnu11 -O1 -gline-tables-only -pthread \
	-fsanitize=address,undefined -fno-sanitize-recover=all
fuzz_objects = $(patsubst %.c,tests/fuzz/obj/%.o,$(filter %.c,$(1)))

tests/fuzz/obj/%.o: %.c | $(BUILT_SOURCES)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(AM_CPPFLAGS) $(fuzz_flags) \
		-fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<
tests/fuzz/fuzz-%: tests/fuzz/obj/tests/fuzz/%.o
	$(AM_V_CCLD)$(FUZZ_CC) $(fuzz_flags) -fsanitize=fuzzer -o $@ \
		$(filter %.o,$^) $(TIRPC_LIBS)
.PRECIOUS: tests/fuzz/obj/%.o
-include $(shell find tests/fuzz/obj -name '*.d' 2>/dev/null)

tests/fuzz/fuzz-header: $(call fuzz_objects,xprt/rdma/header.c)
tests/fuzz/fuzz-private-data: $(call fuzz_objects,xprt/rdma/private_data.c)
tests/fuzz/fuzz-record: $(call fuzz_objects,xprt/tcp/record.c)
tests/fuzz/fuzz-address-list: \
	$(call fuzz_objects,xprt/address_list.c xprt/address.c xprt/cause.c)
tests/fuzz/fuzz-reply: $(call fuzz_objects,rpc/message.c rpc/stream.c)
fuzz_results = tests/fuzz/results.c rpc/stream.c rpc/nfs/core/listing.c
tests/fuzz/fuzz-mount tests/fuzz/fuzz-nfs3: $(call fuzz_objects,$(fuzz_results) \
	rpc/nfs/v3/acl-decode.c rpc/nfs/v3/decode.c rpc/nfs/v3/nfs3_prot_xdr.c)
tests/fuzz/fuzz-nfs3: \
	$(call fuzz_objects,rpc/nfs/v3/posix-acl-wire.c rpc/nfs/core/posix-acl.c)
tests/fuzz/fuzz-nfs4: $(call fuzz_objects,$(fuzz_results) \
	rpc/nfs/v4/compound.c rpc/nfs/v4/attr.c rpc/nfs/v4/wire.c \
	rpc/nfs/v4/acl-decode.c rpc/nfs/v4/attr-encode.c rpc/nfs/v4/xattr-wire.c \
	rpc/nfs/v4/nfs4_prot_xdr.c rpc/nfs/core/freelist.c)
tests/fuzz/fuzz-nlm: $(call fuzz_objects,$(fuzz_results) \
	rpc/nfs/lock/nlm/wire.c rpc/nfs/lock/range.c)
tests/fuzz/fuzz-callback: $(call fuzz_objects,rpc/service.c \
	rpc/nfs/v4/callback.c rpc/nfs/v4/slot.c rpc/nfs/v4/wire.c \
	rpc/nfs/v4/attr-encode.c rpc/nfs/v4/nfs4_prot_xdr.c)
tests/fuzz/fuzz-options: $(call fuzz_objects,rpc/nfs/options/options.c \
	rpc/nfs/options/parse.c rpc/nfs/options/table.c rpc/nfs/options/target.c \
	rpc/nfs/options/dns.c rpc/nfs/core/error.c)
tests/fuzz/fuzz-target: $(call fuzz_objects,rpc/nfs/options/target.c rpc/nfs/core/error.c)
tests/fuzz/fuzz-text: \
	$(call fuzz_objects,tools/common/text.c tools/common/units.c)

.PHONY: check-fuzz fuzz fuzz-programs
fuzz-programs: $(fuzz_programs)
check-fuzz: $(fuzz_programs)
	@$(srcdir)/tests/fuzz/run '-seed=1 -runs=20000 -max_total_time=5' $^
fuzz: $(fuzz_programs)
	@$(srcdir)/tests/fuzz/run -max_total_time=$(FUZZ_SECONDS) $^

clean-local:
	rm -rf tests/fuzz/obj tests/fuzz/fuzz-*

EXTRA_DIST += tests/fuzz/run tests/fuzz/seeds tests/fuzz/fuzz.h \
	tests/fuzz/header.c tests/fuzz/private-data.c tests/fuzz/record.c \
	tests/fuzz/address-list.c tests/fuzz/options.c tests/fuzz/target.c \
	tests/fuzz/text.c tests/fuzz/reply.c tests/fuzz/results.c \
	tests/fuzz/results.h tests/fuzz/mount.c tests/fuzz/nfs3.c \
	tests/fuzz/nfs4.c tests/fuzz/nlm.c tests/fuzz/callback.c
