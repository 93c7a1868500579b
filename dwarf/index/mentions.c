/*
 * Which units mention a name. A unit refers to a name by its offset in .debug_str, so looking for those four bytes
 * rules most units out without parsing them.
 */
#include "../reader/parallel.h"
#include "../reader/scan.h"
#include "../reader/unit.h"

enum {
	SMALL_INFO = 1 << 20,	 /* this much is skimmed at once anyway */
	LONGEST_INLINE_NAME = 3, /* gcc writes a name that is no longer than an offset in the DIE itself */
	CHUNK = 1 << 20,
};

/* The linker merges a string with any that ends in it, so the name need not follow a NUL. False for too many. */
static bool find_offsets(const struct lp_debug_file *file, const char *name, struct lp_scan_words *words)
{
	const uint8_t *at = file->str.data, *end = at + file->str.size;
	size_t length = strlen(name);

	for (; (at = memmem(at, end - at, name, length)); at++) {
		uint32_t offset = at - file->str.data;

		if (lp_bare_name_length((const char *)at) != length)
			continue;
		if (words->count == LP_MAX_SCAN_WORDS)
			return false;
		words->items[words->count++] = file->swap ? __builtin_bswap32(offset) : offset;
	}
	return words->count;
}

struct hits {
	LP_ITEMS(const uint8_t *);
};

struct mention_search {
	struct lp_bytes section;
	struct lp_scan_words words;
	struct hits *chunks;
};

static void search_chunk(void *context, size_t number)
{
	struct mention_search *search = context;
	size_t start = number * CHUNK, size = LP_MIN(CHUNK + sizeof(uint32_t) - 1, search->section.size - start);
	struct lp_cursor cursor = { .rest = { search->section.data + start, size } };

	for (;;) {
		lp_read_bytes(&cursor, lp_scan(cursor.rest, &search->words));
		if (!cursor.rest.size)
			return;
		LP_PUSH(&search->chunks[number], lp_read_bytes(&cursor, 1).data);
	}
}

static void search_section(struct lp_bytes section, const struct lp_scan_words *words, struct hits *hits)
{
	size_t count = (section.size + CHUNK - 1) / CHUNK;
	LP_SCOPED_FREE struct hits *chunks = lp_alloc(count, sizeof(*chunks));

	lp_run_jobs(count, search_chunk, &(struct mention_search){ section, *words, chunks });
	for (size_t i = 0; i < count; i++) {
		LP_APPEND(hits, &chunks[i]);
		LP_RELEASE(&chunks[i]);
	}
}

/* In clang's DWARF 5 each unit has a table of the offsets that it uses, which starts with its own length. */
static bool has_numbered_string(struct lp_unit *unit, const struct lp_scan_words *words)
{
	struct lp_cursor cursor = { .rest = unit->file->str_offsets, .swap = unit->file->swap };

	if (!cursor.rest.size || unit->version < 5)
		return false;
	if (unit->offset_size != sizeof(uint32_t))
		return true;
	lp_read_bytes(&cursor, lp_unit_root(unit)->str_offsets_base - 2 * sizeof(uint32_t));

	struct lp_bytes table = lp_read_bytes(&cursor, lp_read_u32(&cursor));

	return cursor.overrun || lp_scan(table, words) < table.size;
}

static bool scan_units(struct lp_index *index, const char *name, struct lp_units *units)
{
	const struct lp_debug_file *file = lp_index_main_file(index);
	LP_SCOPED_FREE struct hits hits = { 0 };
	struct lp_scan_words words = { 0 };
	size_t next = 0;

	if (!file || file->alternate || file->info.size < SMALL_INFO || !file->str.size ||
	    strlen(name) <= LONGEST_INLINE_NAME || !find_offsets(file, name, &words))
		return false;
	search_section(file->info, &words, &hits);
	LP_EACH(item, lp_index_units(index)) {
		struct lp_unit *unit = *item;
		bool is_mentioned = unit->file != file || has_numbered_string(unit, &words);

		for (;
		     unit->file == file && next < hits.count && hits.items[next] < unit->bytes.data + unit->bytes.size;
		     next++)
			is_mentioned = true;
		if (is_mentioned)
			LP_PUSH(units, unit);
	}
	return true;
}

void lp_index_units_mentioning(struct lp_index *index, const char *bare_name, struct lp_units *units)
{
	struct lp_units *found = &index->last_mentions.units;

	if (!index->last_mentions.name || strcmp(index->last_mentions.name, bare_name) != 0) {
		index->last_mentions.name = lp_arena_strdup(&index->arena, bare_name);
		found->count = 0;
		if (!scan_units(index, bare_name, found))
			LP_APPEND(found, lp_index_units(index));
	}
	LP_APPEND(units, found);
}
