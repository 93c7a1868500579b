/* The index and its units, as dwarf/reader and dwarf/index share them. Each part of a unit is read on first use. */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/ranges.h"
#include "internal/dwarf/routines.h"

/* The sections of the main debug file, of a dwz file or of a .dwo. */
struct lp_debug_file {
	Dwarf *dwarf;
	struct lp_bytes info, abbrev, str, str_offsets, line, line_str, addr, ranges, rnglists;
	const struct lp_debug_file *alternate;
	bool swap;
};

struct lp_unit_root {
	bool is_read, has_lines, is_of_type;
	struct lp_habits habits;
	uint64_t line_offset, str_offsets_base;
	const char *name, *directory;
};

struct lp_named_routine {
	uint32_t hash, number;
};

struct lp_outline {
	bool is_read;
	bool has_foreign_origins; /* some of its routines are copies of those of other units */
	LP_VECTOR(struct lp_routine) routines;
	LP_VECTOR(struct lp_named_routine) names;
};

struct lp_line_file {
	const char *name, *directory;
	const char *path;	 /* NULL until it is asked for */
	const uint8_t *checksum; /* an MD5, or NULL */
};

struct lp_line_files {
	LP_ITEMS(struct lp_line_file);
};

struct lp_line_table {
	bool has_files, has_rows;
	size_t stacked_count; /* of the rows that have the address of the one before */
	struct lp_line_files files;
	LP_VECTOR(struct lp_row) rows; /* by address, then by view */
};

struct lp_definition {
	struct lp_position position;
	struct lp_routine *routine;
};

struct lp_unit {
	struct lp_index *index;
	const struct lp_debug_file *file;
	struct lp_unit *skeleton; /* of a split unit: it has the line table */
	Dwarf_Die die;
	struct lp_bytes bytes; /* from its header on */
	uint64_t abbrev_offset;
	uint16_t version;
	uint8_t address_size, offset_size;

	struct lp_unit_root root;
	struct lp_outline outline;
	struct lp_line_table lines;
	LP_VECTOR(uint32_t) file_hashes;	     /* of its files' last components */
	struct lp_address_ranges hosts;		     /* items are the numbers of out-of-line routines */
	LP_VECTOR(struct lp_definition) definitions; /* by file and line */
	LP_VECTOR(struct lp_definition) copies;	     /* all routines with code, likewise, once many were sought */
	unsigned int copy_searches;
	struct lp_statements calls; /* of inlined functions */
	bool has_calls, has_wrappers;
};

struct lp_sequence_start {
	uint64_t link_address;
	struct lp_unit *unit;
};

struct lp_sequence_starts {
	LP_ITEMS(struct lp_sequence_start);
};

struct lp_symbol;

struct lp_index {
	struct lp_binary *binary;
	bool has_units, has_file_hashes, has_all_outlines;
	const struct lp_debug_file *main_file;
	struct lp_units units; /* in the order of their bytes in memory */
	Dwarf_Die unread_skeleton;
	struct lp_map names_asked;
	struct {
		const char *name;
		struct lp_units units;
	} last_mentions;      /* a name is often asked for again, for the other lines of its function */
	struct lp_map paths;  /* interned */
	struct lp_map bodies; /* by entry address */
	struct lp_map folded; /* of struct lp_folded_functions, by entry address */
	LP_VECTOR(const struct lp_symbol *) function_symbols; /* by address, once many have been asked for */
	struct lp_sequence_starts sequence_starts;	      /* of all line tables, by address */
	bool has_sequence_starts;
	struct lp_source_texts *texts;
	struct lp_map data_by_name; /* the answers of lp_index_find() */
	struct lp_arena arena;
};

/* NULL for a binary without DWARF, which has no units. */
const struct lp_debug_file *lp_index_main_file(struct lp_index *index);
const struct lp_units *lp_index_units(struct lp_index *index);
struct lp_unit *lp_index_unit_holding(struct lp_index *index, const void *byte);

/* Appends the units in which a DIE may have the name: all of them, where there is no telling. */
void lp_index_units_mentioning(struct lp_index *index, const char *bare_name, struct lp_units *units);

/* These touch nothing but their unit, so different units may be read at once. */
const struct lp_unit_root *lp_unit_root(struct lp_unit *unit);
struct lp_outline *lp_unit_outline(struct lp_unit *unit);
struct lp_line_table *lp_unit_files(struct lp_unit *unit);
struct lp_line_table *lp_unit_rows(struct lp_unit *unit);

struct lp_cursor lp_unit_line_program(struct lp_unit *unit); /* empty if it has none */

/* dropped.c. The second appends the functions that mold folded into the body. */
const struct lp_sequence_starts *lp_index_sequence_starts(struct lp_index *index);
void lp_index_find_dropped_twins(struct lp_index *index, const struct lp_body *body, struct lp_routines *twins);

struct lp_routine *lp_index_host_at(struct lp_index *index, uint64_t link_address); /* NULL if none describes it */
const struct lp_body *lp_unit_body_at(struct lp_unit *unit, uint64_t link_address);

static inline uint32_t lp_name_hash(const char *name)
{
	return (uint32_t)lp_hash(name, lp_bare_name_length(name));
}
