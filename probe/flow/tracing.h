/*
 * Follows gcc's marks through the source. Where all is well, each arc between two marks leads from one statement
 * straight to the next.
 */
#pragma once

#include "../sites/landmarks.h"
#include "routes.h"

/* Of passing a statement unseen: likely if the body has no mark for it, and hardly so if it calls or stores. */
enum { LP_UNMARKED_COST = 1, LP_MARKED_COST = 4, LP_SHORT_WAY = 3 * LP_MARKED_COST - 1, LP_EFFECT_COST = 64 };

/* Where a mark is in the source. One in the head of a loop, or late in a macro, has the same junction on both sides. */
struct lp_source_place {
	const struct lp_source_statement *statement; /* NULL for the function's entry, and for outside */
	uint32_t before, after;
};

/* A statement's count is in doubt whenever control takes one of these arcs. */
struct lp_deviations {
	LP_ITEMS(const struct lp_arc *);
	enum lp_doubt doubt;
};

struct lp_tracing {
	const struct lp_landmarks *marks;
	const struct lp_syntax *syntax;
	struct lp_routes routes;
	struct lp_arcs arcs;		/* by where they start */
	struct lp_source_place *places; /* for each mark */
	uint8_t *costs;			/* for each statement, as are the next two */
	bool *may_jump;
	struct lp_deviations *deviations;
};

void lp_tracing_take_arcs(struct lp_tracing *tracing);
struct lp_arcs lp_arcs_from(const struct lp_tracing *tracing, const struct lp_landmark *mark);
const struct lp_source_place *lp_place_of(const struct lp_tracing *tracing, const struct lp_landmark *mark);

static inline uint8_t lp_cost_of(const struct lp_tracing *tracing, const struct lp_source_statement *statement)
{
	return tracing->costs[statement - tracing->syntax->items];
}

/* The cost of the cheapest way, or LP_NO_ROUTE. The routes then hold it. */
uint32_t lp_find_way(struct lp_tracing *tracing, const struct lp_source_place *from, const struct lp_source_place *to);

/* Whether the statement is in what the test guards, rather than in its `else` or behind it. */
bool lp_is_guarded_by(const struct lp_source_statement *test, const struct lp_source_statement *statement);

/* deviations.c. Appends places of which control passes one whenever it takes the arc. False if they are too many. */
bool lp_find_watches(struct lp_resolver *resolver, const struct lp_tracing *tracing, const struct lp_arc *arc,
		     struct lp_starts *watches);
