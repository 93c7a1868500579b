/* What the steps from a point to its sites share. */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/source.h"
#include "internal/dwarf/stretches.h"
#include "internal/probe/resolve.h"

/* Why hits may differ from executions. A point is exact when the checks of probe/sites find no such reason. */
enum lp_doubt {
	LP_NO_DOUBT,
	LP_DOUBT_MERGED,
	LP_DOUBT_BYPASSED,
	LP_DOUBT_MOVED,
	LP_DOUBT_DUPLICATED,
	LP_DOUBT_FOLDED_LOOP,
	LP_DOUBT_LOOP_TEST,
	LP_DOUBT_FOLDED_COPIES,
	LP_DOUBT_REFUTED,
	LP_DOUBT_UNMARKED,
	LP_DOUBT_RESUMED,
	LP_DOUBT_UNREADABLE,
	LP_DOUBT_UNGUARDED,
	LP_DOUBT_REFUSED,
};

const char *lp_doubt_text(enum lp_doubt doubt); /* NULL for none */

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

	enum lp_doubt doubt;	/* the first about the sites so far */
	const char *exact_line; /* the nearest to the line that raised it, as a spec names it; or NULL */
	struct lp_map landmarks, merged, copies, weights, equations, syntaxes, coded_files;
	struct lp_total *total; /* of the line that is being listed for totals, or NULL */

	/* The rows that were looked up last. */
	const struct lp_named_function *known_function;
	struct lp_line_range known_lines;
	struct lp_statements known_rows;
};

/* What a resolver had found when it began to try out other lines. */
struct lp_trial {
	const struct lp_point *point;
	struct lp_error *refusal;
	size_t refused_count;
	enum lp_doubt doubt;
};

struct lp_trial lp_begin_trial(struct lp_resolver *resolver);
void lp_end_trial(struct lp_resolver *resolver, const struct lp_trial *trial);
const struct lp_source *lp_resolver_source(struct lp_resolver *resolver, const char *file); /* NULL if it is nowhere */

/* Without a point or options, it can still place sites. */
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

static inline struct lp_copy lp_copy_of(struct lp_routine *routine)
{
	return (struct lp_copy){ lp_routine_body(routine), routine, .entry = lp_routine_entry(routine) };
}

struct lp_bodies {
	LP_ITEMS(const struct lp_body *);
};

/* The one of the body's extents that holds the address, or NULL. */
static inline const struct lp_extent *lp_extent_around(const struct lp_body *body, uint64_t address)
{
	return LP_FIND(extent, &body->extents, extent->from <= address && address < extent->to);
}

/* merged.c. The name of another Rust function whose calls come to the body, if the source shows one; or NULL. */
const char *lp_name_merged_into(struct lp_resolver *resolver, const struct lp_body *body);

/* folded.c. LP_REFUSED if the body is also that of a function which the point does not stand for. */
struct lp_error *lp_check_folding(struct lp_resolver *resolver, const struct lp_body *body);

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

/* The same as a place of the body's own function: an instruction that was inlined there has the position of its call.
 */
struct lp_place lp_host_place_at(enum lp_site_kind kind, const struct lp_body *body, uint64_t address);

/* Adds a site at the place, or at a safer or cheaper one that means the same. NULL, and a refusal, if there is none. */
struct lp_site *lp_add_site(struct lp_resolver *resolver, const struct lp_place *place);

/* The same, on another instruction that has the place's values. */
struct lp_site *lp_add_site_on(struct lp_resolver *resolver, const struct lp_place *place, uint64_t instruction);
void lp_refuse(struct lp_resolver *resolver, struct lp_error *err);

/* For a site that was moved into a join where its hits cannot be told apart: moves it back, or refuses it. */
void lp_unsteer_site(struct lp_resolver *resolver, struct lp_site *site);

/* "parse+18", for the caller to free. */
char *lp_describe_address(struct lp_resolver *resolver, uint64_t address);

/* prologue.c. Where a call starts, or else where its parameters can first be read. */
struct lp_place lp_body_entry(struct lp_resolver *resolver, const struct lp_body *body, bool wants_parameters);

/* entries.c */
bool lp_copy_starts_call(struct lp_resolver *resolver, const struct lp_copy *copy);
void lp_add_entries(struct lp_resolver *resolver, const struct lp_named_function *function);

/* variants.c. Whether another variant of the same constructor or destructor counts the copy's calls already. */
bool lp_copy_is_extra_variant(struct lp_resolver *resolver, const struct lp_copy *copy);

/* The functions that a coroutine is split into, besides the one that its callers call. */
enum lp_coroutine_part { LP_NO_COROUTINE_PART, LP_COROUTINE_BODY, LP_COROUTINE_CLEANUP };

enum lp_coroutine_part lp_coroutine_part(struct lp_resolver *resolver, struct lp_routine *routine);
bool lp_routine_is_async(struct lp_routine *routine); /* the body of a Rust async fn */

/* guards.c. A block that control enters both when a hit is due and when it is not. */
struct lp_guarded_block {
	const struct lp_blocks *blocks;
	const struct lp_block *block;
	const struct lp_join *join; /* NULL where a loop runs through a function's entry */
};

bool lp_find_guarded_block(struct lp_resolver *resolver, const struct lp_site *site, struct lp_guarded_block *guarded);
bool lp_is_hit_due_from(const struct lp_guarded_block *guarded, const struct lp_block *predecessor);

/* edge_counts.c. Turns the sites into ones whose hits, added or subtracted, give the total without a guard. */
void lp_count_by_edges(struct lp_resolver *resolver);

/* returns.c */
struct lp_error *lp_add_returns(struct lp_resolver *resolver, const struct lp_named_function *function);

/* addresses.c */
struct lp_error *lp_add_offsets(struct lp_resolver *resolver, const struct lp_named_function *function);
struct lp_error *lp_add_address(struct lp_resolver *resolver);
struct lp_error *lp_add_marks(struct lp_resolver *resolver);

/* source_ranges.c. Some lines of one file: those of a function, or all of them. */
struct lp_source_range {
	const char *file;
	const char *function_name;		  /* NULL for a file */
	const struct lp_named_function *function; /* likewise */
	unsigned int first_line;
	struct lp_units units;
};

struct lp_source_ranges {
	LP_ITEMS(struct lp_source_range);
	struct lp_named_function function;
};

/* Those of the point's function, or of its file. A name with a line may be either. */
struct lp_error *lp_find_source_ranges(struct lp_resolver *resolver, struct lp_source_ranges *ranges);
void lp_source_ranges_release(struct lp_source_ranges *ranges);
LP_DEFINE_SCOPED_VALUE(lp_source_ranges)

bool lp_source_range_has(const struct lp_source_range *range, struct lp_routine *owner);

/* The rows of the range from one line to another, sorted by line, then by function and address. */
void lp_source_range_statements(const struct lp_source_range *range, unsigned int first, unsigned int last,
				struct lp_statements *statements);
void lp_resolver_statements(struct lp_resolver *resolver, const struct lp_source_range *range, unsigned int first,
			    unsigned int last,
			    struct lp_statements *statements); /* the same, from the last ones if it can */
unsigned int lp_source_range_last_line(const struct lp_source_range *range); /* that has code; unbounded for a file */

/* Takes those of the next line from the front. False when none is left. */
bool lp_take_line(struct lp_statements *rest, struct lp_statements *line);

/* Some of the edges into a block. */
struct lp_edge_set {
	const struct lp_block *block;
	struct lp_block_list predecessors;
};

/* What ties a start to its line. The numbers are its votes, where starts disagree. */
enum lp_footing {
	LP_FOOTING_RESULT = 2, /* an instruction that only computes */
	LP_FOOTING_BRANCH = 4,
	LP_FOOTING_STORE = 6,
	LP_FOOTING_MARK = 8,
	LP_FOOTING_CALL = 10,
	LP_FOOTING_ENTRY = 10000,
};

/* Where an execution of a line starts. */
struct lp_start {
	struct lp_place place;
	struct lp_edge_set edges; /* zeroed, unless it starts only when control comes by these */
	enum lp_doubt doubt;
	enum lp_footing footing;
};

struct lp_starts {
	LP_ITEMS(struct lp_start);
};

/* starts.c. Those of the first statement of a line, given its rows. */
void lp_find_starts(struct lp_resolver *resolver, const struct lp_statements *line, struct lp_starts *starts);
void lp_find_inlined_entries(struct lp_resolver *resolver, const struct lp_copy *copy, struct lp_starts *starts);
void lp_add_start(struct lp_resolver *resolver, const struct lp_start *start);

/* Some starts, whose hits are part of a sum. */
struct lp_count_term {
	const struct lp_starts *starts;
	bool is_subtracted;
};

struct lp_count_terms {
	LP_ITEMS(struct lp_count_term);
};

/* What more can be said of a line when only its total matters. */
struct lp_total {
	struct lp_count_terms terms;		 /* that give it, if its own starts do not */
	struct lp_count_terms check, zero_check; /* these are as in lp_listed_line */
	bool is_zero_weak;
};

/*
 * flow/equations.c. The doubt that is left when the line is held against the rest of its function, or `own` if that
 * cannot be done. It fills in the resolver's total, if there is one.
 */
enum lp_doubt lp_judge_line(struct lp_resolver *resolver, const struct lp_source_range *range,
			    struct lp_routine *function, const struct lp_starts *starts, enum lp_doubt own);

/* flow/callers.c. Doubts entries where an inlined copy has some too few or too many for the statements that call it. */
void lp_judge_entries(struct lp_resolver *resolver, const struct lp_named_function *function);

/* flow/texts.c. NULL if the function's source is not at hand, not as it was compiled, or not understood. */
const struct lp_syntax *lp_syntax_of(struct lp_resolver *resolver, struct lp_routine *function);

/* edge_counts.c */
void lp_add_terms(struct lp_resolver *resolver, const struct lp_count_terms *terms);

/* doubts.c. All that have code. The resolver keeps them. */
const struct lp_routines *lp_copies_of(struct lp_resolver *resolver, const struct lp_units *units,
				       struct lp_routine *function);
enum lp_doubt lp_doubt_lost_copies(struct lp_resolver *resolver, const struct lp_routines *copies);

/* Whether copies of the function may have lost the line, of which these are the rows. */
enum lp_doubt lp_doubt_line_copies(struct lp_resolver *resolver, const struct lp_source_range *range,
				   const struct lp_statements *rows, struct lp_routine *function);

/* rows.c. That of the row in force; zeroed if there is none. */
struct lp_position lp_position_at(const struct lp_body *body, uint64_t address);

/* Of two in one file: each unit has a DIE of its own for a header's function, and LTO mixes them. */
bool lp_is_same_function(struct lp_routine *a, struct lp_routine *b);

/* lines.c. Gives the function whose statement that is, if it has any. */
struct lp_routine *lp_find_line_starts(struct lp_resolver *resolver, const struct lp_statements *rows,
				       struct lp_starts *starts);
void lp_add_line(struct lp_resolver *resolver, const struct lp_source_range *range, unsigned int line,
		 const struct lp_statements *rows);
struct lp_error *lp_add_lines(struct lp_resolver *resolver);
struct lp_error *lp_add_pattern(struct lp_resolver *resolver);

/* resolve.c. Puts the sites in address order, without repeats. */
void lp_tidy_sites(struct lp_sites *sites);

/* hints.c. Each amends err and returns it. */
struct lp_error *lp_hint_similar(struct lp_error *err, const char *wanted, const struct lp_strings *names);

/* Appends the line as the point would name it, after a comma unless it is the first. */
void lp_name_line(const struct lp_point *point, const struct lp_source_range *range, unsigned int line,
		  struct lp_text *out);

/* LP_NO_DEBUG if the binary has none or some is missing, which may be why something was not found; otherwise NULL. */
struct lp_error *lp_missing_debug(struct lp_resolver *resolver);
