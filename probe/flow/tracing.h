/*
 * Follows gcc's marks through the source. Where all is well, each arc between two marks leads from one statement
 * straight to the next.
 */
#pragma once

#include "../sites/landmarks.h"

#include "internal/dwarf/syntax.h"

/* Of passing a statement unseen: likely if the body has no mark for it, and hardly so if it calls or stores. */
enum { LP_UNMARKED_COST = 1, LP_MARKED_COST = 4, LP_SHORT_WAY = 3 * LP_MARKED_COST - 1, LP_EFFECT_COST = 64 };

/* Where a mark is in the source. One in the head of a loop, or late in a macro, has the same junction on both sides. */
struct lp_source_place {
	const struct lp_source_statement *statement; /* NULL for the function's entry, and for outside */
	uint32_t before, after;
};

struct lp_traced_statement {
	uint8_t cost;
	bool may_jump;
	LP_VECTOR(const struct lp_arc *) deviations; /* its count is in doubt whenever control takes one of these */
	enum lp_doubt doubt;
};

enum { LP_NO_ROUTE = UINT16_MAX };

struct lp_route_end {
	uint32_t cost;
	const struct lp_flow_step *last; /* NULL at the origin */
};

struct lp_tracing {
	const struct lp_landmarks *marks;
	const struct lp_syntax *syntax;
	struct lp_arcs arcs;		/* by where they start */
	struct lp_source_place *places; /* for each mark */
	struct lp_traced_statement *statements;
	struct lp_route_end *ends; /* for each junction, from the last origin */
	LP_VECTOR(uint32_t) reached;
};

void lp_tracing_take_arcs(struct lp_tracing *tracing);
struct lp_arcs lp_arcs_from(const struct lp_tracing *tracing, const struct lp_landmark *mark);
const struct lp_source_place *lp_place_of(const struct lp_tracing *tracing, const struct lp_landmark *mark);

/* The statement that the instruction was made for, or that called it inline; or NULL. */
const struct lp_source_statement *lp_owner_of(const struct lp_tracing *tracing, const struct lp_node *node);

static inline struct lp_traced_statement *lp_traced(const struct lp_tracing *tracing,
						    const struct lp_source_statement *statement)
{
	return &tracing->statements[statement - tracing->syntax->items];
}

/* Nothing, for a step that passes no statement. */
static inline uint8_t lp_cost_of(const struct lp_tracing *tracing, const struct lp_source_statement *statement)
{
	return statement ? lp_traced(tracing, statement)->cost : 0;
}

/* The cost of the cheapest route through the source, or LP_NO_ROUTE. Until the next search, it can be followed back. */
uint32_t lp_find_route(struct lp_tracing *tracing, uint32_t origin, uint32_t goal);

/* NOLINTBEGIN(bugprone-macro-parentheses): step is a name being declared */
#define LP_EACH_STEP_BACK(step, tracing, junction)                                   \
	for (const struct lp_flow_step *step = (tracing)->ends[junction].last; step; \
	     step = (tracing)->ends[step->from].last)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The same from one mark to the next, which allows for macros. */
uint32_t lp_find_way(struct lp_tracing *tracing, const struct lp_source_place *from, const struct lp_source_place *to);

/* Whether the statement is in what the test guards, rather than in its `else` or behind it. */
bool lp_is_guarded_by(const struct lp_source_statement *test, const struct lp_source_statement *statement);

/* deviations.c. Appends places of which control passes one whenever it takes the arc. False if they are too many. */
bool lp_find_watches(struct lp_resolver *resolver, const struct lp_tracing *tracing, const struct lp_arc *arc,
		     struct lp_starts *watches);
