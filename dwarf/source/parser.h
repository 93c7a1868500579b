/* What the files share that follow one variable through the text of its block. */
#pragma once

#include "internal/dwarf/assignments.h"
#include "internal/dwarf/tokens.h"

#include <ctype.h>

struct lp_flow_parser {
	enum lp_language language;
	const char *name;
	const struct lp_source_token *declaration;
	const struct lp_source_token *first, *end, *at; /* in the block */
	unsigned int depth;				/* of inner blocks, from 1 */
	bool is_hidden;					/* by an inner variable of the same name */

	struct lp_assignment assignments[LP_MAX_ASSIGNMENTS];
	unsigned int count;

	struct lp_reach now, at_label;
	struct lp_reach *by_line;    /* from the block's first */
	struct lp_reach *comes_back; /* to each loop, by its token */
	unsigned int noted_line;
	bool has_grown, has_failed;
};

/* What an expression does to the variable, which takes effect at its end. */
struct lp_expression_effect {
	lp_assignment_set assignments;
	bool replaces, hands_on, hides;
	bool is_conditional; /* from here on */
};

static inline bool lp_token_is_name(const struct lp_source_token *token)
{
	return lp_token_is_word(token) && !isdigit((unsigned char)*token->text);
}

static inline bool lp_parses_c(const struct lp_flow_parser *parser)
{
	return parser->language == LP_LANGUAGE_C || parser->language == LP_LANGUAGE_CXX;
}

/* mentions.c. The parser is at the variable's name, inside that many brackets. */
void lp_note_mention(struct lp_flow_parser *parser, int nesting, struct lp_expression_effect *effect);

/* statements.c. Fills in the assignments and by_line. False if the text is not understood. */
bool lp_follow_statements(struct lp_flow_parser *parser, bool is_parameter);
