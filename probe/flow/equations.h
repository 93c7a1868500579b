/* How often each statement of one function runs, according to its own starts and according to the others. */
#pragma once

#include "network.h"
#include "weights.h"

/* What may keep control from going on to the next statement. */
enum lp_leak { LP_LEAK_NONE, LP_LEAK_CALL, LP_LEAK_MACRO };

/* The count of the function's entry, or of one of its statements, in all copies together. */
struct lp_unknown {
	const struct lp_source_statement *statement; /* NULL for the entry */
	struct lp_starts starts;
	uint64_t weight; /* of the starts */
	enum lp_footing footing;
	enum lp_leak leak;
	enum lp_doubt doubt;	 /* from its own code */
	enum lp_doubt deviation; /* from arcs between marks, which a run need not take */
	bool has_code, calls, branches;
	bool has_named_call; /* of the function whose name it starts with, which is then no macro */
	bool is_in_own_loop; /* some start is in more loops than the statement */

	/* The statements of a class must run equally often. They vote for their weights. */
	uint64_t class;
	uint32_t support, opposition;

	enum lp_doubt verdict;
	uint64_t true_weight; /* 0 if that is not known */
	bool is_derived, is_refuted;
};

struct lp_inlined_entry {
	struct lp_routine *copy;
	uint64_t weight;
};

struct lp_equations {
	LP_ITEMS(struct lp_unknown); /* the entry, then each statement of the syntax; or none */
	const struct lp_syntax *syntax;
	LP_VECTOR(struct lp_inlined_entry) inlined_entries;
	LP_VECTOR(const struct lp_tracing *) tracings;

	LP_VECTOR(struct lp_unknown *) ranking; /* those with starts, the least trusted first */
	struct lp_network network;		/* its last edges are those of the ranking */
	struct lp_network sure_network;		/* the same, if no call need come back; empty until it is needed */
	enum lp_doubt shared_doubt;		/* whole copies may be missing */
	bool may_vanish;			/* a call may have left no trace at all, though none was found to */
	bool has_lost_marks; /* a copy has none for its entry: those between two stores that become one are dropped */
	bool is_solved;
};

/* The resolver keeps them. They are not solved yet when a function is asked for on behalf of itself. */
struct lp_equations *lp_equations_of(struct lp_resolver *resolver, const struct lp_source_range *range,
				     struct lp_routine *function);

static inline struct lp_unknown *lp_unknown_of(const struct lp_equations *equations,
					       const struct lp_source_statement *statement)
{
	return statement ? &equations->items[statement - equations->syntax->items + 1] : NULL;
}

static inline enum lp_doubt lp_own_doubt(const struct lp_unknown *unknown)
{
	return unknown->doubt ?: unknown->deviation;
}

/* Whether it calls or stores, which compilers do on no path that the source does not. */
bool lp_has_effect(const struct lp_equations *equations, const struct lp_unknown *unknown);

/* Fills in one of the networks. Leaks from `least_leak` on are taken to happen. */
void lp_connect_unknowns(const struct lp_equations *equations, enum lp_leak least_leak, struct lp_network *network);

struct lp_share {
	const struct lp_unknown *unknown;
	bool is_subtracted;
};

struct lp_shares {
	LP_ITEMS(struct lp_share);
};

/* Appends the more trusted unknowns that this one follows from. */
void lp_find_shares(const struct lp_equations *equations, const struct lp_network *network,
		    const struct lp_unknown *unknown, struct lp_shares *shares);

/* unknowns.c. Leaves the equations empty if the function has no syntax, or no optimised copy. */
void lp_find_unknowns(struct lp_resolver *resolver, const struct lp_source_range *range, struct lp_routine *function,
		      struct lp_equations *equations);

/* leaks.c. Notes what the code of one copy does in each statement. */
void lp_read_statement_code(struct lp_resolver *resolver, const struct lp_copy *copy, const struct lp_weights *weights,
			    struct lp_equations *equations);
enum lp_leak lp_leak_of(const struct lp_syntax *syntax, const struct lp_unknown *unknown);

/* lost_calls.c. Whether some calls in the source have neither a copy of the function nor an instruction that calls it.
 */
enum lp_call_fate { LP_CALLS_KEPT, LP_CALLS_UNSURE, LP_CALLS_LOST };

enum lp_call_fate lp_find_lost_calls(struct lp_resolver *resolver, const struct lp_source_range *range,
				     const struct lp_routines *copies, bool are_callers_known);

/* equations.c. Ranks the unknowns, and derives what can be derived. */
void lp_solve_equations(struct lp_equations *equations);
