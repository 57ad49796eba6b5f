// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/pages.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/clock.h"

#define MAX_PAGE_BYTES (24U << 20)
/* A page keeps its directory's node, too. */
#define PAGE_OVERHEAD sizeof(struct node)

static int compare_cookies(const void *left, const void *right)
{
	const struct rdmanfs_cursor *a = left, *b = right;

	return (a->cookie > b->cookie) - (a->cookie < b->cookie);
}

static uint64_t entry_inode(const struct mount *mount, const struct node *dir,
			    const struct rdmanfs_entry *entry)
{
	struct rdmanfs_attr guess = { .fsid = dir->attr.fsid,
				      .fileid = entry->fileid };

	return inode_number(mount, entry->attr ? entry->attr : &guess);
}

struct page *page_create(const struct mount *mount, const struct node *dir,
			 const struct rdmanfs_listing *listing)
{
	const struct rdmanfs_entry *entry;
	size_t bytes = sizeof(struct page), count = 0;
	struct page *page;
	char *text;

	for (; (entry = rdmanfs_listing_entry(listing, count)); count++)
		bytes += sizeof(struct page_entry) + strlen(entry->name) + 1;
	page = calloc(1, bytes);
	if (!page)
		return NULL;
	page->bytes = bytes + PAGE_OVERHEAD;
	page->count = count;
	page->refs = 1;
	page->eof = rdmanfs_listing_eof(listing);

	text = (char *)&page->entries[count];
	for (size_t i = 0; i < count; i++) {
		entry = rdmanfs_listing_entry(listing, i);
		page->entries[i] = (struct page_entry){
			.name = text,
			.cookie = entry->cookie,
			.inode = entry_inode(mount, dir, entry),
			.mode = entry->attr ? entry->attr->mode : 0,
		};
		text = stpcpy(text, entry->name) + 1;
	}
	return page;
}

void page_put(struct page *page)
{
	if (page && !--page->refs)
		free(page);
}

ssize_t page_index_after(const struct page *page, uint64_t cookie)
{
	if (cookie == page->start.cookie)
		return 0;
	for (size_t i = 0; i < page->count; i++)
		if (page->entries[i].cookie == cookie)
			return (ssize_t)i + 1;
	return -1;
}

static void uncache(struct mount *mount, struct page *page)
{
	tdelete(page, &page->dir->pages, compare_cookies);
	cds_list_del(&page->lru);
	mount->page_bytes -= page->bytes;
	node_put(mount, page->dir);
	page_put(page);
}

static void shrink_to(struct mount *mount, size_t bytes)
{
	struct page *page, *next;

	cds_list_for_each_entry_safe(page, next, &mount->pages, lru) {
		if (mount->page_bytes <= bytes)
			break;
		uncache(mount, page);
	}
}

void pages_add(struct mount *mount, struct node *dir, struct page *page)
{
	struct page **old = tfind(page, &dir->pages, compare_cookies);

	if (old)
		uncache(mount, *old);
	if (!tsearch(page, &dir->pages, compare_cookies))
		return;
	page->refs++;
	page->dir = node_get(dir);
	page->cached_at = now_ns();
	cds_list_add_tail(&page->lru, &mount->pages);
	mount->page_bytes += page->bytes;
	shrink_to(mount, MAX_PAGE_BYTES);
}

/* One READDIRPLUS is cheaper than the GETATTR for each entry that is coming. */
static bool worth_reading_again(const struct mount *mount,
				const struct page *page)
{
	return mount->settings->readdir_plus && page->dir->entries_wanted &&
	       now_ns() - page->cached_at > mount->settings->file_time.min_ns;
}

struct page *pages_find(struct mount *mount, struct node *dir,
			const struct rdmanfs_cursor *start)
{
	struct page **found = tfind(start, &dir->pages, compare_cookies);
	struct page *page = found ? *found : NULL;

	/* The whole cursor counts, or cookies that loop would go unnoticed. */
	if (!page || memcmp(&page->start, start, sizeof(*start)) != 0 ||
	    page->cached_at < dir->entries_changed_at ||
	    worth_reading_again(mount, page))
		return NULL;
	cds_list_del(&page->lru);
	cds_list_add_tail(&page->lru, &mount->pages);
	page->refs++;
	return page;
}

struct open_dir *open_dir_create(struct node *node)
{
	struct open_dir *dir = calloc(1, sizeof(*dir));

	if (!dir)
		return NULL;
	dir->node = node_get(node);
	node->opens++;
	cds_list_add(&dir->link, &node->mount->dirs);
	return dir;
}

void open_dir_destroy(struct open_dir *dir)
{
	struct mount *mount = dir->node->mount;

	cds_list_del(&dir->link);
	page_put(dir->page);
	listed_clear(mount, &dir->listed, false);
	dir->node->opens--;
	node_put(mount, dir->node);
	free(dir);
}

void pages_destroy(struct mount *mount)
{
	struct open_dir *dir, *next;

	cds_list_for_each_entry_safe(dir, next, &mount->dirs, link)
		open_dir_destroy(dir);
	shrink_to(mount, 0);
}
