/* What the stepper takes from a hit, and the stack of one task that it follows those through. */
#pragma once

#include "steps.h"

#include "internal/base/map.h"

enum lp_stop_role { LP_STOP_ENTRY, LP_STOP_CALLEE, LP_STOP_LINE, LP_STOP_END };

struct lp_stop {
	enum lp_stop_role role;
	const struct lp_catalog_site *site;
	const struct lp_frame *frame;
	struct lp_call call;
	uint64_t time;
	int32_t pid, tid;
	const char *comm;
	struct lp_value fields;
	size_t rank; /* among the sites of its address */
};

/* The value that a variable was last listed with. */
struct lp_listed_value {
	uint64_t name_hash, hash;
};

/* A call of some function, of which the variables are followed. */
struct lp_function_visit {
	uint64_t frame;
	size_t inline_depth;
	const struct lp_function *function;
	uint32_t number;
	struct lp_stepped_call *call; /* NULL unless it is one that may be shown */
	LP_VECTOR(struct lp_listed_value) listed;
};

struct lp_visits {
	LP_ITEMS(struct lp_function_visit);
};

/* The first member of whatever is told of a stack's calls. */
struct lp_stack_owner {
	unsigned int depth;

	/* It takes the call. The stop is its return, or NULL. */
	void (*finish)(struct lp_stack_owner *owner, struct lp_stepped_call *call, const struct lp_stop *end);

	size_t open_calls, open_size; /* in all of its stacks */
};

/* A zeroed one is empty. */
struct lp_step_stack {
	struct lp_visits visits; /* outermost first */
	struct lp_visits left;	 /* calls that control has left with no return, and may come back to */
	size_t call_count;
	uint32_t last_visit;
};

/* An entry opens a call only if is_wanted. */
void lp_step_stack_take(struct lp_step_stack *stack, struct lp_stack_owner *owner, const struct lp_stop *stop,
			bool is_wanted);

/* Finishes its calls for that reason, and leaves it empty. */
void lp_step_stack_abandon(struct lp_step_stack *stack, struct lp_stack_owner *owner, enum lp_call_end reason);
