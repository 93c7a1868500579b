/*
 * A unit's line table, reduced to what finding an address's line takes. libdw's keeps and sorts every row with all
 * its flags: on a vmlinux that is most of the time and of the memory that symbolizing needs.
 */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/bytes.h"
#include "internal/dwarf/ranges.h"

struct lp_line_sections {
	struct lp_bytes lines, strings, line_strings; /* .debug_line, .debug_str and .debug_line_str */
	bool swap;
};

struct lp_line_row {
	uint32_t offset; /* from the start of its sequence */
	uint32_t file, line;
};

struct lp_line_file {
	const char *name; /* NULL for an index that names no file */
	uint32_t folder;
	bool is_whole; /* the folders have been put before the name */
};

struct lp_line_table {
	struct lp_strings folders; /* the first is the build folder */
	LP_VECTOR(struct lp_line_file) files;
	LP_VECTOR(struct lp_line_row) rows;
	LP_VECTOR(uint32_t) first_rows; /* of each sequence, and then the end of the last */
	struct lp_address_ranges sequences;
};

/* Fills a zeroed table, which borrows from the sections. It keeps what precedes any damage. */
void lp_line_table_read(const struct lp_line_sections *sections, uint64_t offset, const char *build_folder,
			struct lp_line_table *table);
void lp_line_table_release(struct lp_line_table *table);

/* The last row at or before the address, or NULL. The table's sequences must have been indexed. */
const struct lp_line_row *lp_line_table_find(const struct lp_line_table *table, uint64_t link_address);

/* The whole path, or NULL. */
const char *lp_line_table_file(struct lp_line_table *table, uint64_t index, struct lp_arena *arena);
