# SPDX-License-Identifier: BSD-3-Clause

dist_doc_DATA += doc/lab.md

dist_man_MANS += doc/rpcbench-drill.1
dist_doc_DATA += doc/failover.md

dist_man_MANS += doc/rpcbench.1
dist_doc_DATA += doc/performance.md
# rdmanfs(1)
dist_man_MANS += doc/rdmanfs.1
dist_doc_DATA += doc/hardware.md doc/security.md

dist_man_MANS += doc/librpcrdma.3
dist_doc_DATA += doc/architecture.md doc/ledger.md

dist_man_MANS += doc/librdmanfs.3 doc/rdmanfs_fs.3
examplesdir = $(docdir)/examples
dist_examples_DATA = doc/examples/copy.c doc/examples/device-copy.c \
	doc/examples/epoll-read.c \
	doc/examples/fsstat.x doc/examples/loader.c doc/examples/rpcgen-df.c

dist_man_MANS += doc/mount.rdmanfs.8

dist_doc_DATA += doc/nfs4.md

dist_doc_DATA += doc/cluster.md
