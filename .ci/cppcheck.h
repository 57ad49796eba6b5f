/* SPDX-License-Identifier: BSD-3-Clause */
/* Macros of system headers, in the least form that cppcheck can parse. */
#define caa_container_of(ptr, type, member) ((type *)(void *)(ptr))
#define cds_list_entry(ptr, type, member) ((type *)(void *)(ptr))
#define cds_list_first_entry(head, type, member) ((type *)(void *)(head)->next)
#define cds_list_for_each_entry(pos, head, member)                             \
	for (pos = list_first(head); list_more(head); pos = list_next(pos))
#define cds_list_for_each_entry_reverse(pos, head, member)                     \
	cds_list_for_each_entry(pos, head, member)
#define cds_list_for_each_entry_safe(pos, next, head, member)                  \
	for (pos = list_first(head); (next = list_next(pos)); pos = next)
#define cds_hlist_for_each_entry_2(pos, head, member)                          \
	cds_list_for_each_entry(pos, head, member)
#define cds_hlist_for_each_entry_safe_2(pos, next, head, member)               \
	cds_list_for_each_entry_safe(pos, next, head, member)
#define for_each_file(td, file, i) for (i = 0; (file = (td)->files[i]); i++)
