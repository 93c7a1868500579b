/* What the steps from a point to its sites share. */
#pragma once

#include "internal/dwarf/code.h"
#include "internal/probe/resolve.h"

struct lp_resolver {
	struct lp_target *target;
	struct lp_binary *binary;
	struct lp_index *index;
	struct lp_code *code;
	const struct lp_point *point;
	const struct lp_resolve_options *options;
	struct lp_sites *sites;
	const struct lp_notices *notices;

	/* The places that had to be left out, and the reason for the first. */
	size_t refused_count;
	struct lp_error *refusal;

	size_t unmarked_count; /* the sites of a line for which gcc kept no mark, and that may be hit by other paths */
};

struct lp_error *lp_resolver_start(struct lp_resolver *resolver, struct lp_target *target, const struct lp_point *point,
				   const struct lp_resolve_options *options, struct lp_sites *sites);
void lp_resolver_release(struct lp_resolver *resolver);
LP_DEFINE_SCOPED_VALUE(lp_resolver)

/* One copy of a function's code. */
struct lp_copy {
	const struct lp_body *body;
	struct lp_routine *routine; /* NULL where only a symbol tells of it */
	uint64_t entry;
	bool is_named_exactly; /* by its own symbol, as in parse.part.0 */
};

/* The functions that a name stands for. */
struct lp_named_function {
	LP_VECTOR(struct lp_copy) copies;
	struct lp_routines roots, routines; /* sorted: the definitions, and the DIEs of the copies */
};

/* functions.c. At least one copy, or an error. */
struct lp_error *lp_find_function(struct lp_resolver *resolver, struct lp_named_function *function);
void lp_named_function_release(struct lp_named_function *function);
LP_DEFINE_SCOPED_VALUE(lp_named_function)

static inline bool lp_copy_is_inlined(const struct lp_copy *copy)
{
	return copy->routine && copy->routine->is_inlined;
}

enum lp_symbol_role lp_body_role(struct lp_resolver *resolver, const struct lp_body *body);

/* Where a site is meant to go. */
struct lp_place {
	enum lp_site_kind kind;
	const struct lp_body *body;
	struct lp_routine *owner;
	struct lp_position position;
	uint64_t address;
	uint32_t view;
	bool is_at_entry;
	bool stays_in_block; /* it is a join or part of a guard already, and cannot take a further guard */
};

/* placing.c. The place of an instruction, as its line table and its innermost function describe it. */
struct lp_place lp_place_at(enum lp_site_kind kind, const struct lp_body *body, uint64_t address);

/* Adds a site at the place, or at a safer or cheaper one that means the same. NULL, and a refusal, if there is none. */
struct lp_site *lp_add_site(struct lp_resolver *resolver, const struct lp_place *place);

/* The same, on another instruction that has the place's values. */
struct lp_site *lp_add_site_on(struct lp_resolver *resolver, const struct lp_place *place, uint64_t instruction);
void lp_refuse(struct lp_resolver *resolver, struct lp_error *err);

/* The node, or another of its block, that can take a probe. NULL if there is none. */
const struct lp_node *lp_counting_stand_in(struct lp_code *code, const struct lp_graph *graph,
					   const struct lp_node *node);

/* For a site that was moved into a join where its hits cannot be told apart: moves it back, or refuses it. */
void lp_unsteer_site(struct lp_resolver *resolver, struct lp_site *site);

/* "parse+18", for the caller to free. */
char *lp_describe_address(struct lp_resolver *resolver, uint64_t address);

/* entries.c */
struct lp_place lp_body_entry(struct lp_resolver *resolver, const struct lp_body *body, bool wants_parameters);
bool lp_copy_starts_call(struct lp_resolver *resolver, const struct lp_copy *copy);
void lp_add_entries(struct lp_resolver *resolver, const struct lp_named_function *function);

/* variants.c. Whether another variant of the same constructor or destructor counts the copy's calls already. */
bool lp_copy_is_extra_variant(struct lp_resolver *resolver, const struct lp_copy *copy);

/* prologue.c. Moves an entry that is at `start` on to where its parameters can be read. */
void lp_pass_prologue(struct lp_resolver *resolver, const struct lp_node *start, bool wants_parameters,
		      struct lp_place *entry);

/* guards.c. An instruction that control comes to both when a hit is due and when it is not. */
struct lp_crossing {
	const struct lp_body *body;
	const struct lp_graph *graph;
	const struct lp_node *node;
	const struct lp_join *join;
	bool *is_in_loop; /* for each node, if it is a function's entry and a loop runs through it; otherwise NULL */
};

bool lp_find_crossing(struct lp_resolver *resolver, const struct lp_site *site, struct lp_crossing *crossing);
bool lp_crossing_is_stray(const struct lp_crossing *crossing, uint32_t approach); /* no hit is due from there */
void lp_crossing_release(struct lp_crossing *crossing);
LP_DEFINE_SCOPED_VALUE(lp_crossing)

/* tallies.c. Turns the sites into ones whose hits, added or subtracted, give the true total. */
void lp_tally_sites(struct lp_resolver *resolver);

/* returns.c */
struct lp_error *lp_add_returns(struct lp_resolver *resolver, const struct lp_named_function *function);

/* addresses.c */
struct lp_error *lp_add_offsets(struct lp_resolver *resolver, const struct lp_named_function *function);
struct lp_error *lp_add_address(struct lp_resolver *resolver);
struct lp_error *lp_add_marks(struct lp_resolver *resolver);

/* passages.c. Some lines of one file: those of a function, or all of them. */
struct lp_passage {
	const char *file;
	const char *function_name;		  /* NULL for a file */
	const struct lp_named_function *function; /* likewise */
	unsigned int first_line;
	struct lp_units units;
};

struct lp_passages {
	LP_ITEMS(struct lp_passage);
	struct lp_named_function function;
};

/* Those of the point's function, or of its file. A name with a line may be either. */
struct lp_error *lp_find_passages(struct lp_resolver *resolver, struct lp_passages *passages);
void lp_passages_release(struct lp_passages *passages);
LP_DEFINE_SCOPED_VALUE(lp_passages)

bool lp_passage_has(const struct lp_passage *passage, struct lp_routine *owner);

/* The rows of the passage from one line to another, sorted by line, then by function and address. */
void lp_passage_statements(const struct lp_passage *passage, unsigned int first, unsigned int last,
			   struct lp_statements *statements);
unsigned int lp_passage_last_line(const struct lp_passage *passage); /* that has code; unbounded for a file */

/* Takes those of the next line from the front. False when none is left. */
bool lp_take_line(struct lp_statements *rest, struct lp_statements *line);

/* starts.c. Of the rows of one line, those where an execution of its first statement starts. */
void lp_find_starts(struct lp_resolver *resolver, const struct lp_statements *line, struct lp_statements *starts);

/* Of some rows of one body, those that control can reach from the entry without passing another. At least one. */
void lp_find_first_reached(struct lp_resolver *resolver, const struct lp_statements *rows,
			   struct lp_statements *starts);

/* Whether the node is a branch of the statement's own copy, and comes above it in the source. */
bool lp_is_earlier_test(const struct lp_statement *statement, const struct lp_node *node);

/* statement_marks.c. The marks are those of one statement in one body, by address and view. */
void lp_choose_marks(struct lp_resolver *resolver, const struct lp_statements *marks, struct lp_statements *starts);
bool lp_is_statement_mark(const struct lp_statement *statement);
bool lp_is_same_function(struct lp_routine *a, struct lp_routine *b);
bool lp_is_mark_beside(const struct lp_statement *statement, const struct lp_row *row); /* in the same function */

static inline struct lp_rows lp_rows_at(const struct lp_body *body, uint64_t address)
{
	return lp_unit_rows_in(body->unit, (struct lp_extent){ address, address + 1 });
}

struct lp_row_list {
	LP_ITEMS(const struct lp_row *);
};

/* The last mark of the statement's function at an address, before the given row if any. */
const struct lp_row *lp_last_mark_at(const struct lp_statement *beside, uint64_t address, const struct lp_row *before);

/* Those on each of the paths through a node. False if they are too far back to find. */
bool lp_find_last_marks(struct lp_code *code, const struct lp_statement *beside, const struct lp_node *node,
			struct lp_row_list *marks);

/* joins.c. Adds the site of a mark that only some of the paths to its address pass. False for any other. */
bool lp_add_join_site(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_statement *mark);

/* hoisted.c. Adds the sites of a line whose constant is loaded before its tests. False for any other. */
bool lp_add_hoisted_sites(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_statement *start);

/* Whether gcc lost the line's mark, and its instruction is among those of other statements or paths. */
bool lp_may_be_misplaced(struct lp_code *code, const struct lp_statement *start);

/* unrolled.c. To the starts of a line in one copy, from first_start on, adds those of its further rounds. */
void lp_add_unrolled_rounds(struct lp_resolver *resolver, const struct lp_statements *rows,
			    struct lp_statements *starts, size_t first_start);
void lp_add_repeated_rows(struct lp_code *code, struct lp_statements *starts, size_t first_start); /* only those */

/* strides.c. The same for rounds that have no row. */
void lp_add_strides(struct lp_resolver *resolver, struct lp_statements *starts, size_t first_start);

/* merges.c. The jump or branch that takes one execution from a mark to a copy of it; or NULL. */
const struct lp_node *lp_jump_to_same_marks(const struct lp_graph *graph, const struct lp_body *body,
					    const struct lp_row *mark);

/* Adds the site of a row, for the executions that such a copy will not count. */
void lp_add_row_site(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_row *row);

/* lines.c */
void lp_add_line(struct lp_resolver *resolver, const struct lp_passage *passage, unsigned int line,
		 const struct lp_statements *rows);
struct lp_error *lp_add_lines(struct lp_resolver *resolver);
struct lp_error *lp_add_pattern(struct lp_resolver *resolver);

/* resolve.c. Puts the sites in address order, without repeats. */
void lp_tidy_sites(struct lp_sites *sites);

/* hints.c. Each amends err and returns it. */
struct lp_error *lp_hint_similar(struct lp_error *err, const char *wanted, const struct lp_strings *names);
struct lp_error *lp_hint_nearest_lines(struct lp_resolver *resolver, struct lp_error *err,
				       const struct lp_passage *passage, unsigned int line);

/* LP_NO_DEBUG if the binary has none or some is missing, which may be why something was not found; otherwise NULL. */
struct lp_error *lp_missing_debug(struct lp_resolver *resolver);
