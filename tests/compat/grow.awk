# SPDX-License-Identifier: BSD-3-Clause
# Prints a public header as a later release may have it: every structure that
# can grow has one more field.
/^struct (rdmanfs_entry|rpcrdma_event|rpcrdma_reverse_call) \{/ || /^\tsize_t size;/ { growing = 1 }
/^\};/ && growing { print "\tuint64_t grown[2];"; growing = 0; grown++ }
{ print }
END { exit !grown }
