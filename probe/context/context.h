/* What a spec's expressions ask about other functions and files: $caller, $within(), errno and types. */
#pragma once

#include "../plan/planner.h"

#include "internal/probe/calls.h"

/* A function that an expression names, in one file that has it. */
struct lp_other_function {
	struct lp_target *target;
	struct lp_made_calls calls;
};

struct lp_named_other {
	const char *text;
	struct lp_spec *spec; /* its point names the function */
	LP_VECTOR(struct lp_other_function) files;
	struct lp_error *failure;
	uint64_t number;
	bool is_watched;
};

struct lp_context {
	struct lp_surroundings surroundings; /* first, so that the rest can be found */
	struct lp_target *target;
	const struct lp_plan_options *options;
	LP_VECTOR(struct lp_named_other *) others;
	LP_VECTOR(struct lp_variables *) of_loaded_files; /* as far as types were looked for */
};

static inline struct lp_context *lp_context_of(const struct lp_scope *scope)
{
	return (struct lp_context *)scope->surroundings;
}

/* context.c and others.c */
struct lp_context *lp_context_new(struct lp_target *target, const struct lp_plan_options *options);
void lp_context_free(struct lp_context *context);
struct lp_target *lp_context_loaded_file(const struct lp_context *context, size_t index); /* NULL past the last */

/* Looks in the probed file and the program, and only if they lack it in the libraries. The text is a spec's point. */
struct lp_error *lp_context_find(struct lp_context *context, const char *text, size_t column,
				 struct lp_named_other **ret);
bool lp_other_is_named(const struct lp_named_other *other, const char *name);

/* caller.c and within.c, for the surroundings. */
struct lp_error *lp_context_is_called_by(const struct lp_scope *scope, const char *caller,
					 const struct lp_expression *string, bool is_glob, const struct lp_term **ret);
struct lp_error *lp_context_is_within(const struct lp_scope *scope, const struct lp_expression *within,
				      const struct lp_term **ret);

enum lp_watch_role {
	LP_WATCH_ENTERS,
	LP_WATCH_LEAVES, /* the frames up to its own are over */
	LP_WATCH_CALLS,
	LP_WATCH_RESUMES, /* after such a call */
	LP_WATCH_JUMPS,
};

/* within.c. What a helper in that role does to the mark. */
struct lp_carry lp_watch_carry(const struct lp_scope *scope, const struct lp_named_other *function,
			       enum lp_watch_role role, uint64_t call_size);

/* After all other drafts: adds the helpers that keep what $within() reads. */
struct lp_error *lp_planner_add_watches(struct lp_planner *planner);
