/* How control can flow through the source of a function: each statement is an edge between two junctions. */
#pragma once

#include "internal/dwarf/macros.h"

enum { LP_OUTSIDE = 0 }; /* the junction that calls come from and returns go to */

enum lp_statement_kind {
	LP_STATEMENT_PLAIN,
	LP_STATEMENT_JUMP,
	LP_STATEMENT_IF,
	LP_STATEMENT_SWITCH,
	LP_STATEMENT_LOOP,
	LP_STATEMENT_TAIL, /* the `while` of a `do` */
};

/* Of an `if`, a `switch` or a loop, only the head. A loop's runs once, and leads to where each round is tested. */
struct lp_source_statement {
	enum lp_statement_kind kind;
	const struct lp_source_token *first, *end;
	const struct lp_source_token *test, *step; /* where those parts of a loop's head start; otherwise `end` */
	uint32_t from, to;
	uint32_t next_round;		/* of a loop: where a round ends, and the step is next */
	uint32_t break_to, continue_to; /* LP_OUTSIDE where there is nothing to break or continue */
	uint32_t nested_count,
		then_count;  /* of the statements that follow it: all of its own, and those before an `else` */
	uint32_t loop_depth; /* of the loops around it that may have another round after it */
	bool starts_line, starts_block, ends_block; /* a `case` has a block too */
	bool hides_jump;			    /* within an expression, or in what must be a macro */
	bool has_jumping_macro;			    /* by its definition, or for want of that */
};

struct lp_flow_step {
	uint32_t from, to;
	const struct lp_source_statement *statement; /* NULL for a link, which passes none */
};

struct lp_flow_steps {
	LP_ITEMS(struct lp_flow_step);
};

struct lp_brace {
	uint32_t line, junction;
};

struct lp_syntax {
	LP_ITEMS(struct lp_source_statement); /* in the order of the text */
	struct lp_source_tokens tokens;	      /* an empty one, and then the body */
	const struct lp_source_token *body;
	struct lp_flow_steps steps; /* by where they start. One leads from outside to `start`. */
	uint32_t *first_steps;	    /* for each junction */
	LP_VECTOR(struct lp_brace) braces;
	LP_VECTOR(uint32_t) labels;
	uint32_t start, junction_count;
	unsigned int last_line;
	enum lp_language language;
};

static inline bool lp_can_parse(enum lp_language language)
{
	return lp_is_c_or_cxx(language) || language == LP_LANGUAGE_GO || language == LP_LANGUAGE_RUST;
}

static inline struct lp_flow_steps lp_steps_from(const struct lp_syntax *syntax, uint32_t junction)
{
	const uint32_t *first = &syntax->first_steps[junction];

	return (struct lp_flow_steps){ .items = syntax->steps.items + first[0], .count = first[1] - first[0] };
}

/* The last that starts at or before the position; NULL if there is none. */
const struct lp_source_statement *lp_statement_at(const struct lp_syntax *syntax, unsigned int line,
						  unsigned int column);

/* Whether it is `NAME`, `NAME(...)` or `name!(...)`, which may stand for any statements. */
bool lp_statement_may_be_macro(const struct lp_syntax *syntax, const struct lp_source_statement *statement);

/* Whether it is like `size = TRY(read(file));`, with no operator that would account for a test in its code. */
bool lp_statement_may_hold_macro(const struct lp_syntax *syntax, const struct lp_source_statement *statement);

/* Of the first body or block in the excerpt. False, with no statements, if it is not understood. */
bool lp_parse_function(const struct lp_excerpt *excerpt, struct lp_macros *macros, struct lp_syntax *syntax);
void lp_syntax_release(struct lp_syntax *syntax);
