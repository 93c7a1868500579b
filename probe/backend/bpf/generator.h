/* What the parts that turn an event's terms into one BPF program share. */
#pragma once

#include "pattern.h"
#include "sites.h"

#include "internal/dwarf/walk.h"

/* Holds the hit's registers, for the whole program. */
#define CONTEXT R6

/* A loop, whose body is a callback. A zeroed one is not in the program. */
struct lp_loop {
	bool is_used;
	struct lp_bpf_label step, rounds; /* the second stands in for bpf_loop() */
};

enum { LP_LOOP_CONTEXT_SIZE = 24 };

struct lp_compiled_pattern {
	const struct lp_term *match; /* the first that used it */
	uint32_t start;
};

struct lp_walk_start {
	uint64_t hash;
	uint32_t start;
};

/* A search whose result the hit keeps. */
struct lp_kept_search {
	const struct lp_term *walk;
	struct lp_bpf_place result;
};

enum { LP_MAX_KEPT_SEARCHES = 4 };

struct lp_walk_machine {
	struct lp_kept_search kept[LP_MAX_KEPT_SEARCHES]; /* of the site whose code is being written */
	size_t kept_count;
	LP_VECTOR(struct lp_walk_instruction) instructions; /* of all the walks */
	LP_VECTOR(struct lp_walk_start) starts;
	struct lp_bpf_map program, blank, states;
	struct lp_loop loops[2]; /* by whether they write a tape */
	unsigned int walk_count, nesting, most_cursor;
};

struct lp_generator {
	struct lp_bpf_code code;
	struct lp_target *target;
	struct lp_placement placement;
	const struct lp_site *site; /* whose code is being written */

	struct lp_bpf_place vectors; /* where the site's hit finds the vector registers */

	struct lp_programs
		*programs;    /* NULL in a trial: its code will not run, so nothing is looked up in the kernel */
	uint32_t plan_number; /* plans share the map of carried words */

	/* For comparing strings. */
	LP_VECTOR(struct lp_compiled_pattern) patterns;
	struct lp_automaton automaton;
	struct lp_bpf_map transitions;
	struct lp_loop matching;

	struct lp_walk_machine machine;
	struct lp_arena arena;
};

/* In instructions: a jump spans little more. */
enum { LP_MAX_PROGRAM_SIZE = 30000 };

struct lp_carried_key {
	uint64_t frame;
	uint32_t pid, plan_number;
	uint64_t number;
};

void lp_generator_start(struct lp_generator *generator, struct lp_target *target);
void lp_emit_start(struct lp_bpf_code *code); /* of a program that has no generator */
struct lp_error *lp_generator_load(struct lp_generator *generator, int *fd);
void lp_generator_release(struct lp_generator *generator);
LP_DEFINE_SCOPED_VALUE(lp_generator)

/* Generates the term's code, and throws it away. LP_UNSUPPORTED or LP_LIMIT says why there can be none. */
struct lp_error *lp_bpf_try_term(struct lp_target *target, const struct lp_site *site, const struct lp_term *term,
				 size_t *instruction_count);

/* If not, a program's read of a page that is not in memory fails. */
bool lp_bpf_waits_for_pages(const struct lp_target *target);

/* NULL if a program can read vector registers at the site. */
const char *lp_bpf_why_no_vectors(struct lp_target *target, const struct lp_site *site);

/* Sets R0 to the key of the site that was hit. The generator's site is any of the same trigger. */
struct lp_error *lp_emit_hit_key(struct lp_generator *generator);

struct lp_bpf_place lp_saved_register(const struct lp_target *target, unsigned int dwarf_number);

/* Replaces a set of states in R0 by whether the hit's flags are in it. It spoils R1 to R3. */
void lp_emit_flags_test(struct lp_generator *generator);

/* Leaves in the kernel what the rest of this call will find with an LP_TERM_CARRIED. */
struct lp_error *lp_emit_carry(struct lp_generator *generator, const struct lp_carry *carry);

/* Sets R0 to the run-time address of the site; for a return probe, that is the function's. It spoils R1 to R5. */
struct lp_error *lp_emit_site_address(struct lp_generator *generator);

/* Leaves the term's value in R0, or jumps. It spoils R1 to R5. */
struct lp_error *lp_emit_term(struct lp_generator *generator, const struct lp_term *term, struct lp_bpf_label failed);

/* Copies R2 bytes from the address in R3 to R1. R0 is 0 if that worked; if not, the destination is zeroed. */
void lp_emit_read(struct lp_generator *generator);

/* The same for a string of at most R2 bytes, with its NUL. R0 is its size, or an error. It never waits for a page. */
void lp_emit_string_read(struct lp_generator *generator);

/* Runs the loop's step until that returns 1, so often at most. The steps may change the context, which is a slot. */
void lp_emit_loop(struct lp_generator *generator, struct lp_loop *loop, uint32_t most_steps,
		  struct lp_bpf_place context, struct lp_bpf_label failed);

/* After the main program; false if nothing runs it. The step finds its number in R1, and the context's address in R2.
 */
bool lp_begin_step(struct lp_generator *generator, const struct lp_loop *loop);

/* Otherwise a context holds only numbers, and a step starts with DRAFT set. */
bool lp_loop_context_holds_pointers(void);

static inline bool lp_term_is_comm(const struct lp_term *term)
{
	return term->kind == LP_TERM_RAW && strcasecmp(term->text, "$comm") == 0;
}

/* The context of the loop that matches a string. */
struct lp_match_state {
	uint64_t address, length;
	uint64_t state;
};

/* As lp_emit_term(), for LP_TERM_STRING_EQUAL and LP_TERM_STRING_GLOB, once the address and length are in that slot. */
struct lp_error *lp_emit_string_match(struct lp_generator *generator, const struct lp_term *match,
				      struct lp_bpf_place walk, struct lp_bpf_label failed);

/* After the main program: adds what its string comparisons need. */
struct lp_error *lp_finish_string_matches(struct lp_generator *generator);

/* A walk may touch so many bytes past its cursor, whatever its limit is. The verifier has to see them. */
enum { LP_TAPE_MARGIN = LP_WALK_MAX_COPY + 8 };

struct lp_tape_place {
	struct lp_bpf_place payload;
	struct lp_bpf_place cursor, limit; /* these hold offsets in it */
	unsigned int most_cursor;
};

/* At a site's start: m[key] stands in several terms, and all of them are to see one result. */
void lp_keep_searches(struct lp_generator *generator, const struct lp_term *term);

/* A walk takes a machine, then each of its inputs from R0, and then runs. */
struct lp_walk_run {
	struct lp_bpf_place key, pointers;
	struct lp_bpf_label no_input, done;
};

struct lp_walk_run lp_begin_walk(struct lp_generator *generator, const struct lp_term *walk,
				 struct lp_bpf_label failed);
void lp_set_walk_input(struct lp_generator *generator, const struct lp_walk_run *run, unsigned int index);
void lp_run_walk(struct lp_generator *generator, const struct lp_walk_run *run, const struct lp_term *walk,
		 const struct lp_tape_place *tape, struct lp_bpf_label failed);

/* As lp_emit_term(), for LP_TERM_WALK. With a tape, R0 is the offset at which that ends. */
struct lp_error *lp_emit_walk(struct lp_generator *generator, const struct lp_term *walk,
			      const struct lp_tape_place *tape, struct lp_bpf_label failed);
struct lp_error *lp_finish_walks(struct lp_generator *generator);
void lp_walk_machine_release(struct lp_walk_machine *machine);

/* BPF has no floats. This is a comparison of floats in terms of integers, or NULL for any other term on floats. */
const struct lp_term *lp_compare_floats_as_integers(struct lp_arena *arena, const struct lp_term *term);
