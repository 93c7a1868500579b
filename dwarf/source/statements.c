/*
 * Goes through the statements of the block that declares a variable, with the set of the assignments that reach each.
 * It goes through them again until the sets that come back round the loops have stopped growing.
 */
#include "parser.h"

enum { MAX_DEPTH = 100, MAX_PASSES = 10 };

/* Where the ways out of the innermost loop or switch lead. */
struct exits {
	struct lp_reach at_break, at_continue, at_case;
	bool has_default;
};

static bool add(struct lp_reach *reach, struct lp_reach more)
{
	bool grows = more.last & ~reach->last || more.kept & ~reach->kept;

	*reach = (struct lp_reach){ reach->last | more.last, reach->kept | more.kept };
	return grows;
}

static bool is_over(const struct lp_flow_parser *parser)
{
	return parser->at >= parser->end || parser->has_failed;
}

static bool accept(struct lp_flow_parser *parser, const char *texts)
{
	bool is_there = !is_over(parser) && lp_token_is(parser->at, texts);

	parser->at += is_there;
	return is_there;
}

static struct lp_reach *reach_of_line(struct lp_flow_parser *parser, unsigned int line)
{
	return &parser->by_line[line - parser->first->line];
}

/* A line has what reaches the first thing on it. */
static void note_line(struct lp_flow_parser *parser)
{
	if (!is_over(parser) && parser->at->line != parser->noted_line)
		add(reach_of_line(parser, parser->noted_line = parser->at->line), parser->now);
}

static void parse_statement(struct lp_flow_parser *parser, struct exits *exits);

static void parse_loop_body(struct lp_flow_parser *parser, struct exits *exits)
{
	parse_statement(parser, exits);
	add(&parser->now, exits->at_continue);
}

/* Gives what comes back to the loop, as far as the passes so far have shown. */
static struct lp_reach *enter_loop(struct lp_flow_parser *parser)
{
	struct lp_reach *back = &parser->comes_back[parser->at - parser->first];

	add(&parser->now, *back);
	return back;
}

/* A closure, a literal, a branch of Rust's, or the body of a macro that makes a loop. It may not run at all. */
static void parse_inner_block(struct lp_flow_parser *parser, struct exits *exits)
{
	struct lp_reach before = parser->now, *back = enter_loop(parser);
	struct exits own = { 0 };

	parse_loop_body(parser, parser->language == LP_LANGUAGE_RUST ? exits : &own);
	add(&parser->now, own.at_break);
	if (parser->language != LP_LANGUAGE_RUST)
		parser->has_grown |= add(back, parser->now);
	add(&parser->now, before);
}

/* Up to one of the ends, or a bracket that closes round it. */
static void parse_expression(struct lp_flow_parser *parser, struct exits *exits, const char *ends)
{
	struct lp_expression_effect effect = { 0 };
	int nesting = 0;

	while (!is_over(parser) && (nesting || !(lp_token_is(parser->at, ends) || lp_token_is(parser->at, ") ] }")))) {
		note_line(parser);
		if (lp_token_is(parser->at, "{")) {
			parse_inner_block(parser, exits);
			if (!nesting && lp_token_is_name(parser->at) && !lp_token_is(parser->at, "else as"))
				break;
			continue;
		}
		if (lp_token_is_name(parser->at) && lp_token_is(parser->at, parser->name))
			lp_note_mention(parser, nesting, &effect);
		effect.is_conditional |= lp_token_is(parser->at, "&& || ?");
		nesting += lp_token_is(parser->at, "( [") - lp_token_is(parser->at, ") ]");
		parser->at++;
	}

	lp_assignment_set own = effect.assignments;

	for (lp_assignment_set rest = own; rest; rest &= rest - 1)
		parser->assignments[__builtin_ctzll(rest)].last_line = parser->at[-1].line;
	parser->is_hidden |= effect.hides;
	if (!parser->now.last && !(own & 1)) /* nothing leads here */
		return;
	if (effect.replaces)
		parser->now = (struct lp_reach){ .kept = effect.hands_on && !(own & 1) ? parser->now.kept : 0 };
	add(&parser->now, (struct lp_reach){ own, own });
}

/* One of the parts of the head of an `if`, a loop or a switch. True if another follows. */
static bool parse_clause(struct lp_flow_parser *parser, struct exits *exits)
{
	parse_expression(parser, exits, lp_parses_c(parser) ? ";" : "; {");
	return accept(parser, ";");
}

static void parse_head(struct lp_flow_parser *parser, struct exits *exits)
{
	bool has_brackets = lp_parses_c(parser) && (accept(parser, "constexpr"), accept(parser, "("));

	while (parse_clause(parser, exits))
		continue;
	if (has_brackets)
		accept(parser, ")");
}

static void parse_if(struct lp_flow_parser *parser, struct exits *exits)
{
	parse_head(parser, exits);

	struct lp_reach tested = parser->now;

	parse_statement(parser, exits);

	struct lp_reach after_then = parser->now;

	parser->now = tested;
	if (accept(parser, "else"))
		parse_statement(parser, exits);
	add(&parser->now, after_then);
}

static bool has_three_clauses(const struct lp_flow_parser *parser)
{
	const struct lp_source_token *token = parser->at;

	for (int nesting = 0; token < parser->end && nesting >= 0 && !lp_token_is(token, "; {"); token++)
		nesting += lp_token_is(token, "(") - lp_token_is(token, ")");
	return lp_token_is(token, ";") &&
	       !(lp_parses_c(parser) && lp_token_is(token - 1, ")") && lp_token_is(token - 2, "("));
}

/* What comes back gets to the step of a `for` first, and otherwise to the test. */
static void parse_loop(struct lp_flow_parser *parser, struct exits *exits)
{
	unsigned int line = parser->at[-1].line;
	struct lp_reach *back = &parser->comes_back[parser->at - 1 - parser->first], left;
	bool has_brackets = lp_parses_c(parser) && accept(parser, "("), has_step = has_three_clauses(parser);
	struct lp_reach *stepped = has_step ? back + 1 : back;
	struct exits own = { 0 };

	if (has_step)
		parse_clause(parser, exits);
	add(&parser->now, *stepped);
	add(reach_of_line(parser, line), *stepped);

	bool is_endless = lp_token_is(parser->at, "; {") ||
			  (lp_token_is(parser->at, "1 true") && lp_token_is(parser->at + 1, ") {"));

	left = parser->now;
	parse_clause(parser, exits);
	if (is_endless)
		left = (struct lp_reach){ 0 };
	else if (lp_parses_c(parser))
		left = parser->now;

	unsigned int step = parser->count;

	if (has_step) {
		struct lp_reach tested = parser->now;

		parser->now = *back;
		parse_clause(parser, exits);
		parser->has_grown |= add(stepped, parser->now);
		parser->now = tested;
	}

	unsigned int steps_end = parser->count;

	if (has_brackets)
		accept(parser, ")");
	parse_loop_body(parser, &own);
	while (step < steps_end)
		parser->assignments[step++].loop_end = parser->at[-1].line;
	parser->has_grown |= add(back, parser->now);
	parser->now = left;
	add(&parser->now, own.at_break);
}

static void parse_do(struct lp_flow_parser *parser, struct exits *exits)
{
	struct lp_reach *back = enter_loop(parser);
	struct exits own = { 0 };

	parse_loop_body(parser, &own);
	note_line(parser);
	accept(parser, "while");

	bool is_once = lp_token_is(parser->at + 1, "0");

	parse_head(parser, exits);
	if (!is_once)
		parser->has_grown |= add(back, parser->now);
	add(&parser->now, own.at_break);
}

static void parse_switch(struct lp_flow_parser *parser, struct exits *exits)
{
	parse_head(parser, exits);

	struct exits own = { .at_case = parser->now };

	/* In C, a macro may hide the first case. */
	if (!lp_parses_c(parser) || lp_token_is(parser->at + 1, "case default"))
		parser->now = (struct lp_reach){ 0 };
	parse_statement(parser, &own);
	add(&parser->now, own.at_break);
	add(&exits->at_continue, own.at_continue);
	if (!own.has_default)
		add(&parser->now, own.at_case);
}

static void parse_case(struct lp_flow_parser *parser, struct exits *exits)
{
	const struct lp_source_token *word = parser->at - 1;

	if (parser->language == LP_LANGUAGE_GO && !lp_token_is(word - 2, "fallthrough")) {
		add(&exits->at_break, parser->now);
		parser->now = (struct lp_reach){ 0 };
	}
	exits->has_default |= lp_token_is(word, "default");
	add(&parser->now, exits->at_case);
	parse_expression(parser, exits, ":");
	accept(parser, ":");
}

/* A jump to a label counts as one to any: to the start of the statement that has it, and to the end. */
static void parse_jump(struct lp_flow_parser *parser, struct exits *exits)
{
	const struct lp_source_token *word = parser->at - 1;
	bool has_label =
		!lp_token_is(word, "return throw panic") &&
		(parser->language == LP_LANGUAGE_RUST ? *parser->at->text == '\'' : lp_token_is_name(parser->at));

	parse_expression(parser, exits, parser->language == LP_LANGUAGE_RUST ? "; ," : ";");
	accept(parser, ";");
	if (has_label)
		parser->has_grown |= add(&parser->at_label, parser->now);
	else if (lp_token_is(word, "break continue"))
		add(lp_token_is(word, "break") ? &exits->at_break : &exits->at_continue, parser->now);
	parser->now = (struct lp_reach){ 0 };
}

static void parse_labelled(struct lp_flow_parser *parser, struct exits *exits)
{
	parser->at += 2;
	add(&parser->now, parser->at_label);
	if (!lp_parses_c(parser) && lp_token_is(parser->at, "for while loop switch select")) {
		parse_statement(parser, exits);
		add(&parser->now, parser->at_label);
	}
}

/* The arms of Rust's `match` are statements that start with a pattern and an arrow. */
static void parse_block(struct lp_flow_parser *parser, struct exits *exits)
{
	struct lp_reach before = parser->now, after_arms = { 0 };
	bool was_hidden = parser->is_hidden;

	parser->depth++;
	while (!is_over(parser) && !lp_token_is(parser->at, "}")) {
		parse_statement(parser, exits);
		if (accept(parser, "=>")) {
			parse_statement(parser, exits);
			add(&after_arms, parser->now);
			parser->now = before;
		}
	}
	if (after_arms.last)
		parser->now = after_arms;
	if (!lp_token_is(parser->at + 1, "else") && !lp_token_is(parser->at + 1, "while"))
		note_line(parser);
	parser->has_failed |= !accept(parser, "}");
	parser->is_hidden = was_hidden;
	parser->depth--;
}

static void parse_control(struct lp_flow_parser *parser, struct exits *exits)
{
	bool was_hidden = parser->is_hidden;

	/* What the head declares is of an inner block. */
	parser->depth++;
	if (accept(parser, "if")) {
		parse_if(parser, exits);
	} else if (accept(parser, "for while loop")) {
		parse_loop(parser, exits);
	} else if (accept(parser, "do")) {
		parse_do(parser, exits);
	} else if (accept(parser, "switch select")) {
		parse_switch(parser, exits);
	} else if (accept(parser, "match")) {
		parse_head(parser, exits);
		parse_statement(parser, exits);
	}
	parser->depth--;
	parser->is_hidden = was_hidden;
}

static void parse_statement(struct lp_flow_parser *parser, struct exits *exits)
{
	bool is_rust = parser->language == LP_LANGUAGE_RUST;
	const char *controls = lp_parses_c(parser) ? "if for while do switch"
			       : is_rust	   ? "if for while loop match"
						   : "if for switch select";

	parser->has_failed |= parser->depth > MAX_DEPTH;
	if (is_over(parser))
		return;
	if (!is_rust && accept(parser, "case default")) {
		parse_case(parser, exits);
		return;
	}
	if ((lp_token_is_name(parser->at) || *parser->at->text == '\'') && lp_token_is(parser->at + 1, ":")) {
		parse_labelled(parser, exits);
		return;
	}
	note_line(parser);
	if (accept(parser, "{")) {
		parse_block(parser, exits);
	} else if (lp_token_is(parser->at, controls)) {
		parse_control(parser, exits);
	} else if (accept(parser, "break continue return goto throw panic")) {
		parse_jump(parser, exits);
	} else {
		parse_expression(parser, exits, is_rust ? "; , =>" : ";");
		parser->has_failed |= lp_token_is(parser->at, ") ]");
		accept(parser, "; ,");
	}
}

bool lp_follow_statements(struct lp_flow_parser *parser, bool is_parameter)
{
	LP_SCOPED_FREE struct lp_reach *comes_back = lp_alloc(parser->end - parser->first + 1, sizeof(*comes_back));
	unsigned int line = parser->declaration->line;

	parser->comes_back = comes_back;
	parser->has_grown = true;
	for (int pass = 0; parser->has_grown && pass < MAX_PASSES; pass++) {
		parser->at = parser->first;
		parser->assignments[0] =
			(struct lp_assignment){ LP_ASSIGNMENT_PASSES, .first_line = line, .last_line = line };
		parser->count = is_parameter;
		parser->now = (struct lp_reach){ is_parameter, is_parameter };
		parser->noted_line = 0;
		parser->has_grown = false;
		parse_statement(parser, &(struct exits){ 0 });
	}
	parser->comes_back = NULL;
	return !parser->has_grown && !parser->has_failed;
}
