/* A binary's functions, their inlined and cloned copies, and their statements. All of it dies with the index. */
#pragma once

#include "internal/dwarf/index.h"
#include "internal/dwarf/site.h"
#include "internal/dwarf/spelling.h"

struct lp_unit;

struct lp_units {
	LP_ITEMS(struct lp_unit *);
};

/* The index keeps one copy of each path, so two files are the same just when the pointers are. */
struct lp_position {
	const char *file; /* NULL if unknown */
	unsigned int line, column;
};

struct lp_extent {
	uint64_t from, to; /* link addresses; `to` is the first one outside */
};

struct lp_extents {
	const struct lp_extent *items;
	size_t count;
};

/* A DIE that stands for a function: its declaration, its abstract definition, or a copy of its code. */
struct lp_routine {
	struct lp_unit *unit;
	const uint8_t *entry;  /* the DIE's bytes */
	const uint8_t *origin; /* those of the DIE that it completes or copies, or NULL */
	const char *name;      /* NULL if only its origin has one */
	struct lp_routine_details *details;
	uint32_t parent_distance, descendant_count; /* a unit's routines lie in one array, parents first */
	bool has_code, is_inlined, is_declaration, is_abstract;
};

struct lp_routines {
	LP_ITEMS(struct lp_routine *);
};

static inline struct lp_routine *lp_routine_parent(struct lp_routine *routine)
{
	return routine->parent_distance ? routine - routine->parent_distance : NULL;
}

Dwarf_Die lp_routine_die(const struct lp_routine *routine);
struct lp_routine *lp_routine_root(struct lp_routine *routine); /* the end of the chain of origins */
struct lp_routine *lp_routine_host(struct lp_routine *routine); /* the out-of-line copy that it is or is in */
const char *lp_routine_name(struct lp_routine *routine);	/* as the source spells it; NULL if it has none */
struct lp_position lp_routine_definition(struct lp_routine *routine);
bool lp_routine_is_go_wrapper(struct lp_routine *routine);	/* generated, to pass a call on */
struct lp_position lp_routine_call(struct lp_routine *routine); /* of an inlined copy */
struct lp_extents lp_routine_extents(struct lp_routine *routine);
uint64_t lp_routine_entry(struct lp_routine *routine); /* 0 if it has no code, or the linker dropped it */
uint32_t lp_routine_entry_view(struct lp_routine *routine);
bool lp_routine_is_unoptimised(struct lp_routine *host); /* false if that is not known */

struct lp_line_numbers {
	LP_ITEMS(unsigned int);
};

void lp_routine_find_labels(struct lp_routine *routine, struct lp_line_numbers *lines);

/* Appends the roots of the functions that have the name. A function from a header has a root in many units. */
void lp_index_find_routines(struct lp_index *index, const struct lp_spelling *name, struct lp_routines *roots);

/* Sorts the roots, drops repeats, and appends every copy of them that has code. */
void lp_index_find_copies(struct lp_index *index, struct lp_routines *roots, struct lp_routines *copies);
void lp_routines_sort(struct lp_routines *routines); /* and drops repeats */
bool lp_routines_contain(const struct lp_routines *sorted, const struct lp_routine *routine);

/* The name of each function that has code or was inlined, some more than once. It reads every unit. */
void lp_index_routine_names(struct lp_index *index, struct lp_strings *names);

/* The code of one out-of-line function, with its .cold part. */
struct lp_body {
	uint64_t entry;
	struct lp_extents extents;
	struct lp_routine *routine; /* NULL where the DWARF has no function */
	struct lp_unit *unit;	    /* NULL where it has nothing */
};

/* From the DWARF, or else the symbols, or else the unwind table. NULL if none of them knows. */
const struct lp_body *lp_index_body_at(struct lp_index *index, uint64_t link_address);
const struct lp_body *lp_routine_body(struct lp_routine *routine); /* of its host */
bool lp_extents_contain(struct lp_extents extents, uint64_t link_address);

/* A row of a line table. */
struct lp_row {
	uint64_t address;
	uint32_t line, file_number;
	uint16_t column, view;
	bool is_statement, is_prologue_end;
	bool is_last; /* at its address: the instruction there was made for this row */
};

struct lp_rows {
	const struct lp_row *items;
	size_t count;
};

struct lp_rows lp_unit_rows_in(struct lp_unit *unit, struct lp_extent extent);
const char *lp_unit_file(struct lp_unit *unit, uint64_t file_number); /* NULL if there is none */
const char *lp_unit_main_file(struct lp_unit *unit);		      /* likewise */

const struct lp_habits *lp_unit_habits(struct lp_unit *unit);

/* Optimising, gcc marks where each statement starts. Other line tables only say what each instruction came from. */
bool lp_unit_marks_statements(struct lp_unit *unit);
bool lp_body_marks_statements(const struct lp_body *body);

void lp_units_add(struct lp_units *units, struct lp_unit *unit); /* unless it is there */

/* Reads the units' functions and line tables on all cores, ahead of their use. */
void lp_units_prepare(const struct lp_units *units);

/* The units that name files with those trailing components, and the files. */
void lp_index_find_files(struct lp_index *index, const char *wanted, struct lp_units *units, struct lp_strings *files);
void lp_index_file_names(struct lp_index *index, struct lp_strings *names); /* of the units' main files */

/* LP_NO_DEBUG if a split unit could not be read, which may be why something was not found. */
struct lp_error *lp_index_missing_units(struct lp_index *index);

/* A row with the copy of the function that it belongs to. */
struct lp_statement {
	const struct lp_row *row;
	const char *file;
	const struct lp_body *body;
	struct lp_routine *owner; /* it has no code if the compiler kept no record of the copy; NULL in assembly */
};

struct lp_statements {
	LP_ITEMS(struct lp_statement);
};

struct lp_line_range {
	const char *file;
	unsigned int first, last;
};

/* False for a mark that is left over at the end of one function, and so has the address of the next. */
bool lp_statement_find_owner(struct lp_statement *statement);

void lp_unit_find_statements(struct lp_unit *unit, struct lp_line_range lines, struct lp_statements *statements);

void lp_unit_find_inlined_calls(struct lp_unit *unit, struct lp_line_range lines, struct lp_statements *statements);

/* The line where the next function of the file starts, other than a lambda; UINT32_MAX if none does. */
unsigned int lp_unit_next_definition(struct lp_unit *unit, struct lp_position position);

/* Appends all copies of the source of a function: inlined ones, and a template's other instances. */
void lp_unit_find_copies(struct lp_unit *unit, struct lp_routine *function, struct lp_routines *copies);

/* Appends the out-of-line copies of the functions whose definitions start on the line. */
void lp_unit_find_defined_at(struct lp_unit *unit, const char *file, unsigned int line, struct lp_routines *hosts);

/* Of the copies in the body of the function defined at that position, the one that the row belongs to; or NULL. */
struct lp_routine *lp_body_copy_for(const struct lp_body *body, const struct lp_row *row,
				    struct lp_position definition);
struct lp_routine *lp_body_innermost_at(const struct lp_body *body, uint64_t link_address);

/* Fills in the scopes, the frames and the function of a site that has its addresses. owner is as in a statement. */
void lp_site_locate(struct lp_index *index, const struct lp_body *body, struct lp_routine *owner,
		    struct lp_position position, struct lp_arena *arena, struct lp_site *site);
