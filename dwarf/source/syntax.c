/*
 * Only statements are parsed, and they look much alike in C, C++, Go and Rust. Wherever it is not clear what control
 * does, the junction is linked to the outside, so that nothing is concluded from it.
 */
#include "internal/dwarf/syntax.h"

#include "internal/base/map.h"

#include <string.h>

enum { MAX_DEPTH = 400 };

/* What a statement is nested in. */
struct nesting {
	const struct lp_source_token *end; /* the brace that closes the block */
	uint32_t break_to, continue_to, cases;
	uint32_t loop_depth, break_depth, depth;
	size_t *section; /* the first statement since the last brace or label */
	bool *has_default;
};

struct label {
	uint32_t start;
	uint32_t break_to, continue_to; /* of the loop or the switch that it names */
};

struct statement_parser {
	struct lp_syntax *syntax;
	struct lp_macros *macros;
	const struct lp_source_token *at;
	unsigned int used_line; /* the last that has an expression so far */
	struct lp_map labels;
	bool has_failed;
};

static uint32_t parse_statement(struct statement_parser *parser, struct nesting context, uint32_t from);

static bool is_c(const struct statement_parser *parser)
{
	return lp_is_c_or_cxx(parser->syntax->language);
}

static uint32_t new_junction(struct statement_parser *parser)
{
	return parser->syntax->junction_count++;
}

static uint32_t link(struct statement_parser *parser, uint32_t from, uint32_t to)
{
	LP_PUSH(&parser->syntax->steps, { from, to, NULL });
	return to;
}

static struct label *label_named(struct statement_parser *parser, const struct lp_source_token *name)
{
	struct label *label = lp_map_insert(&parser->labels, name->text, name->length, NULL);

	if (!label->start)
		label->start = *LP_PUSH(&parser->syntax->labels, new_junction(parser));
	return label;
}

/* For a `break` or a `continue` that names the label, if the head has one. */
static void note_exits(struct statement_parser *parser, const struct lp_source_token *head,
		       const struct nesting *context)
{
	struct label *label =
		lp_token_is(head - 1, ":") ? lp_map_find(&parser->labels, head[-2].text, head[-2].length) : NULL;

	if (label)
		*label = (struct label){ label->start, context->break_to, context->continue_to };
}

static bool take(struct statement_parser *parser, const struct nesting *context, const char *words)
{
	bool is_there = parser->at < context->end && lp_token_is(parser->at, words);

	parser->at += is_there;
	return is_there;
}

/* The first of the words that is in no brackets, or the end of the block. */
static const struct lp_source_token *find(const struct lp_source_token *at, const struct nesting *context,
					  const char *words)
{
	while (at < context->end && !lp_token_is(at, words))
		at += at->span + 1;
	return at;
}

/* Adds the statement of the tokens up to `end`, and moves past them. */
static struct lp_source_statement *add(struct statement_parser *parser, const struct nesting *context,
				       enum lp_statement_kind kind, const struct lp_source_token *end, uint32_t from,
				       uint32_t to)
{
	const char *signs = parser->syntax->language == LP_LANGUAGE_RUST ? "?" : "# asm __asm __asm__";
	struct lp_source_statement statement = { kind,
						 .first = parser->at,
						 .end = end,
						 .test = end,
						 .step = end,
						 .from = from,
						 .to = to,
						 .next_round = to,
						 .break_to = context->break_to,
						 .continue_to = context->continue_to,
						 .loop_depth = context->loop_depth,
						 .starts_line = parser->at->line > parser->used_line,
						 .starts_block = parser->syntax->count == *context->section };

	for (const struct lp_source_token *token = parser->at + (kind == LP_STATEMENT_JUMP); token < end; token++) {
		bool jumps = lp_jumps_of(parser->macros, token) || lp_is_unknown_macro(parser->macros, token);

		statement.has_jumping_macro |= jumps && !lp_token_is(token, "return break continue goto");
		statement.hides_jump |= jumps || lp_token_is(token, signs);
	}
	parser->used_line = end[-1].line;
	parser->at = end;
	return LP_PUSH(parser->syntax, statement);
}

/* In Go and Rust, a head ends at the first brace that is not followed by more of an expression. */
static const struct lp_source_token *end_of_head(const struct statement_parser *parser, const struct nesting *context)
{
	const struct lp_source_token *at = find(parser->at, context, is_c(parser) ? "(" : "{");

	if (is_c(parser))
		return at + (at < context->end ? at->span + 1 : 0);
	while (at < context->end && at[at->span + 1].line == at[at->span].line &&
	       !lp_token_is(at + at->span + 1, "else } ; ,"))
		at = find(at + at->span + 1, context, "{");
	return at;
}

static uint32_t parse_head(struct statement_parser *parser, const struct nesting *context, enum lp_statement_kind kind,
			   uint32_t from)
{
	return add(parser, context, kind, end_of_head(parser, context), from, new_junction(parser))->to;
}

static void end_block(struct statement_parser *parser)
{
	if (parser->syntax->count)
		parser->syntax->items[parser->syntax->count - 1].ends_block = true;
}

static uint32_t parse_body(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	size_t section = parser->syntax->count;

	context.section = &section;

	uint32_t to = parse_statement(parser, context, from);

	end_block(parser);
	return to;
}

static uint32_t parse_if(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	uint32_t test = parse_head(parser, &context, LP_STATEMENT_IF, from);
	size_t known = parser->syntax->count;
	uint32_t join = link(parser, parse_body(parser, context, test), new_junction(parser));

	parser->syntax->items[known - 1].then_count = parser->syntax->count - known;
	return link(parser, take(parser, &context, "else") ? parse_body(parser, context, test) : test, join);
}

/* Finds the parts of `for (start; test; step)`. Any other head is all test. */
static void split_head(const struct statement_parser *parser, struct lp_source_statement *head)
{
	const struct nesting inside = { .end = head->end };
	const struct lp_source_token *first = LP_MIN(head->first + 1 + is_c(parser), head->end);
	const struct lp_source_token *semicolon = find(first, &inside, ";");

	head->test = semicolon < head->end ? semicolon + 1 : first;
	head->step = find(head->test, &inside, ";");
}

/* Follows the head, which is the last statement so far. */
static uint32_t parse_rounds(struct statement_parser *parser, struct nesting context, uint32_t test)
{
	struct lp_source_statement *head = &parser->syntax->items[parser->syntax->count - 1];

	split_head(parser, head);

	bool is_endless = lp_token_is(head->first, "for while loop") &&
			  (lp_token_is(head->test, "; {") ||
			   (lp_token_is(head->test, "1 true") && lp_token_is(head->test + 1, ") {")));

	context.break_to = is_endless ? new_junction(parser) : link(parser, test, new_junction(parser));
	context.continue_to = head->next_round = new_junction(parser);
	context.break_depth = context.loop_depth++;
	note_exits(parser, head->first, &context);
	link(parser, parse_body(parser, context, link(parser, test, new_junction(parser))), context.continue_to);
	link(parser, context.continue_to, test);
	return context.break_to;
}

static uint32_t parse_do(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	uint32_t top = add(parser, &context, LP_STATEMENT_LOOP, parser->at + 1, from, new_junction(parser))->to;

	context.break_to = new_junction(parser);
	context.continue_to = new_junction(parser);
	context.break_depth = context.loop_depth++;
	link(parser, parse_body(parser, context, top), context.continue_to);
	parser->has_failed |= !lp_token_is(parser->at, "while");
	if (parser->has_failed)
		return from;

	uint32_t test = parse_head(parser, &context, LP_STATEMENT_TAIL, context.continue_to);

	if (!lp_token_is(parser->at - 2, "0") || !lp_token_is(parser->at - 3, "("))
		link(parser, test, top);
	take(parser, &context, ";");
	return link(parser, test, context.break_to);
}

static uint32_t parse_switch(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	const struct lp_source_token *head = parser->at;
	bool has_default = false;

	context.cases = parse_head(parser, &context, LP_STATEMENT_SWITCH, from);
	context.break_to = new_junction(parser);
	context.break_depth = context.loop_depth;
	context.has_default = &has_default;
	note_exits(parser, head, &context);
	link(parser, parse_body(parser, context, new_junction(parser)), context.break_to);
	return has_default ? context.break_to : link(parser, context.cases, context.break_to);
}

static uint32_t parse_case(struct statement_parser *parser, const struct nesting *context, uint32_t from)
{
	const struct lp_syntax *syntax = parser->syntax;
	bool falls_through =
		is_c(parser) || (syntax->count && lp_token_is(syntax->items[syntax->count - 1].first, "fallthrough"));
	uint32_t start = link(parser, context->cases, new_junction(parser));

	*context->has_default |= lp_token_is(parser->at, "default");
	*context->section = parser->syntax->count;
	end_block(parser);
	parser->at = find(parser->at, context, ":");
	if (!is_c(parser))
		parser->used_line = parser->at->line;
	take(parser, context, ":");
	link(parser, from, falls_through ? start : context->break_to);
	return start;
}

static uint32_t parse_match(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	uint32_t test = parse_head(parser, &context, LP_STATEMENT_SWITCH, from), join = new_junction(parser);

	if (parser->at == context.end)
		return link(parser, test, LP_OUTSIDE);
	context.end = parser->at + parser->at->span;
	while (!parser->has_failed && (parser->at = find(parser->at + 1, &context, "=>")) < context.end) {
		parser->used_line = parser->at++->line;
		link(parser, parse_body(parser, context, test), join);
		parser->at--;
	}
	parser->at++;
	return join;
}

static const struct lp_source_token *end_of_plain(const struct statement_parser *parser, const struct nesting *context)
{
	bool is_arm = lp_token_is(parser->at - 1, "=>");

	return find(parser->at + parser->at->span + 1, context,
		    is_c(parser) ? "; if else for while do switch case return break continue goto"
		    : is_arm	 ? ", =>"
				 : ";");
}

static uint32_t parse_jump(struct statement_parser *parser, const struct nesting *context, uint32_t from)
{
	const struct lp_source_token *word = parser->at, *end = end_of_plain(parser, context);
	bool is_local = lp_token_is(word, "break continue goto");
	bool has_label = is_local && end > word + 1 &&
			 (parser->syntax->language == LP_LANGUAGE_RUST ? *word[1].text == '\'' : end == word + 2);
	struct label ways = has_label ? *label_named(parser, word + 1)
				      : (struct label){ LP_OUTSIDE, context->break_to, context->continue_to };
	uint32_t to = !is_local		   ? LP_OUTSIDE
		      : *word->text == 'b' ? ways.break_to
		      : *word->text == 'c' ? ways.continue_to
					   : ways.start;

	add(parser, context, LP_STATEMENT_JUMP, end, from, to)->hides_jump |= is_local && !to;
	take(parser, context, ";");

	uint32_t left = *word->text == 'c' ? 0 : context->loop_depth - (*word->text == 'b' ? context->break_depth : 0);

	for (size_t i = left ? *context->section : SIZE_MAX; i < parser->syntax->count; i++)
		parser->syntax->items[i].loop_depth -= LP_MIN(left, parser->syntax->items[i].loop_depth);
	return new_junction(parser);
}

/* As in `for_each(item) {`, or in a macro that brings its own semicolon. */
static uint32_t parse_macro_head(struct statement_parser *parser, struct nesting context,
				 const struct lp_source_token *end, uint32_t from)
{
	struct lp_source_statement *head = add(parser, &context, LP_STATEMENT_LOOP, end, from, new_junction(parser));

	head->hides_jump = true;
	context.cases = LP_OUTSIDE;
	return parse_rounds(parser, context, head->to);
}

static uint32_t parse_plain(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	const struct lp_source_token *at = parser->at, *end = end_of_plain(parser, &context);
	const struct lp_source_token *next = lp_token_is(at + 1, "(") ? at + at[1].span + 2 : at + 1;

	if (is_c(parser) && lp_token_is_word(at) &&
	    (lp_token_is(next, "{") || (next > at + 1 && lp_token_is_word(next))))
		return parse_macro_head(parser, context, next, from);

	struct lp_source_statement *statement =
		add(parser, &context, LP_STATEMENT_PLAIN, end, from, new_junction(parser));

	statement->hides_jump |= !take(parser, &context, ";") && is_c(parser);
	return statement->to;
}

static uint32_t parse_block(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	context.end = parser->at + parser->at->span;
	LP_PUSH(&parser->syntax->braces, { parser->at->line, from });
	for (parser->at++; parser->at < context.end && !parser->has_failed;)
		from = parse_statement(parser, context, from);
	LP_PUSH(&parser->syntax->braces, { context.end->line, from });
	parser->at = context.end + 1;
	return from;
}

static uint32_t parse_try(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	uint32_t join = parse_statement(parser, context, from);

	while (take(parser, &context, "catch")) {
		parser->at = end_of_head(parser, &context);
		link(parser, parse_statement(parser, context, LP_OUTSIDE), join);
	}
	return join;
}

static uint32_t parse_by_keyword(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	const struct lp_source_token *at = parser->at;
	bool is_rust = parser->syntax->language == LP_LANGUAGE_RUST;

	parser->has_failed |= ++context.depth > MAX_DEPTH;
	if (at >= context.end || parser->has_failed || (!is_c(parser) && take(parser, &context, ";")))
		return from;
	if (is_c(parser) && lp_token_is(at, "; #"))
		return add(parser, &context, LP_STATEMENT_PLAIN, at + 1, from, new_junction(parser))->to;
	if (lp_token_is(at, "{"))
		return parse_block(parser, context, from);
	if (lp_token_is(at, "if"))
		return parse_if(parser, context, from);
	if (lp_token_is(at, is_c(parser) ? "for while" : is_rust ? "for while loop" : "for"))
		return parse_rounds(parser, context, parse_head(parser, &context, LP_STATEMENT_LOOP, from));
	if (is_c(parser) && lp_token_is(at, "do"))
		return parse_do(parser, context, from);
	if (lp_token_is(at, is_c(parser) ? "switch" : is_rust ? "match" : "switch select"))
		return (is_rust ? parse_match : parse_switch)(parser, context, from);
	if (context.has_default && lp_token_is(at, "case default"))
		return parse_case(parser, &context, from);
	if (lp_token_is(at, "return break continue goto co_return") ||
	    (parser->syntax->language == LP_LANGUAGE_CXX && lp_token_is(at, "throw")))
		return parse_jump(parser, &context, from);
	if (lp_token_is(at + 1, "{") && take(parser, &context, "try unsafe"))
		return parse_try(parser, context, from);
	if (lp_token_is(at + 1, ":")) {
		end_block(parser);
		parser->at += 2;
		return parse_statement(parser, context, link(parser, from, label_named(parser, at)->start));
	}
	if (is_c(parser) && lp_token_is(at, "else"))
		return parse_macro_head(parser, context, at + 1, from);
	return parse_plain(parser, context, from);
}

/* Gives the junction that control is at when it goes on to the next statement. */
static uint32_t parse_statement(struct statement_parser *parser, struct nesting context, uint32_t from)
{
	const struct lp_source_token *first = parser->at;
	size_t known = parser->syntax->count;
	uint32_t to = parse_by_keyword(parser, context, from);

	if (parser->syntax->count > known && parser->syntax->items[known].first == first)
		parser->syntax->items[known].nested_count = parser->syntax->count - known - 1;
	return to;
}

const struct lp_source_statement *lp_statement_at(const struct lp_syntax *syntax, unsigned int line,
						  unsigned int column)
{
	size_t count = LP_COUNT_LEADING(
		it, syntax, (LP_COMPARE(it->first->line, line) ?: LP_COMPARE(it->first->column, column)) <= 0);

	return count ? &syntax->items[count - 1] : NULL;
}

bool lp_statement_may_be_macro(const struct lp_syntax *syntax, const struct lp_source_statement *statement)
{
	const struct lp_source_token *next = statement->first + 1;

	if (statement->kind != LP_STATEMENT_PLAIN || syntax->language == LP_LANGUAGE_GO ||
	    !lp_token_is_word(statement->first) || (syntax->language == LP_LANGUAGE_RUST && !lp_token_is(next++, "!")))
		return false;
	return next == statement->end || (next->span && next + next->span + 1 == statement->end);
}

bool lp_statement_may_hold_macro(const struct lp_syntax *syntax, const struct lp_source_statement *statement)
{
	bool has_call = false;

	if (statement->kind != LP_STATEMENT_PLAIN || syntax->language == LP_LANGUAGE_GO)
		return false;
	for (const struct lp_source_token *token = statement->first; token + 1 < statement->end; token++) {
		if (lp_token_is(token, "? && ||"))
			return false;
		has_call |= lp_token_is_word(token) &&
			    lp_token_is(token + 1, syntax->language == LP_LANGUAGE_RUST ? "!" : "(");
	}
	return has_call;
}

/* Braces before the body, as in `count{ 0 }, size{ 1 } {` or `interface{} {`, have more of the head after them. */
static bool keep_body(struct lp_source_tokens *tokens)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_source_token *) open = { 0 };

	LP_EACH(token, tokens) {
		if (strchr("([{", *token->text))
			LP_PUSH(&open, token);
		if (!strchr(")]}", *token->text))
			continue;

		struct lp_source_token *opening = open.count ? open.items[--open.count] : NULL;

		if (!opening || (*opening->text == '{') != (*token->text == '}'))
			return false;
		opening->span = token - opening;
		if (open.count || *opening->text != '{' ||
		    (token + 1 < tokens->items + tokens->count && lp_token_is(token + 1, ", {")))
			continue;
		tokens->count = opening->span + 2;
		memmove(tokens->items + 1, opening, (tokens->count - 1) * sizeof(*opening));
		return true;
	}
	return false;
}

static void sort_steps(struct lp_syntax *syntax)
{
	LP_EACH(statement, syntax)
		LP_PUSH(&syntax->steps, { statement->from, statement->to, statement });
	LP_SORT_BY(step, &syntax->steps, step->from, step->to);
	syntax->first_steps = lp_alloc(syntax->junction_count + 1, sizeof(*syntax->first_steps));
	LP_EACH(step, &syntax->steps)
		syntax->first_steps[step->from + 1]++;
	for (uint32_t i = 0; i < syntax->junction_count; i++)
		syntax->first_steps[i + 1] += syntax->first_steps[i];
}

/* A label that nothing in the text leads to is there for a macro, and any call may be that. */
static void suspect_unknown_gotos(struct lp_syntax *syntax)
{
	if (LP_ALL(label, &syntax->labels, LP_ANY(it, syntax, it->kind == LP_STATEMENT_JUMP && it->to == *label)) ||
	    LP_ANY(it, syntax, it->has_jumping_macro))
		return;
	LP_EACH(statement, syntax)
		if (lp_statement_may_be_macro(syntax, statement))
			statement->has_jumping_macro = statement->hides_jump = true;
}

bool lp_parse_function(const struct lp_excerpt *excerpt, struct lp_macros *macros, struct lp_syntax *syntax)
{
	LP_PUSH(&syntax->tokens, { " ", .line = 0 });
	lp_select_tokens(excerpt, &syntax->tokens);
	if (!keep_body(&syntax->tokens))
		return false;

	const struct lp_source_token *brace = syntax->body = syntax->tokens.items + 1;
	struct statement_parser parser = { syntax, macros, brace, brace->line, LP_MAP_OF(struct label), false };

	syntax->language = excerpt->file->language;
	syntax->last_line = brace[brace->span].line;
	syntax->junction_count = LP_OUTSIDE + 1;
	syntax->start = link(&parser, LP_OUTSIDE, new_junction(&parser));

	/* A block without its head may be that of a switch. */
	struct nesting outermost = { .cases = syntax->start,
				     .section = &(size_t){ 0 },
				     .has_default = *excerpt->first->text == '{' ? &(bool){ false } : NULL };

	link(&parser, parse_block(&parser, outermost, syntax->start), LP_OUTSIDE);
	lp_map_release(&parser.labels);
	if (is_c(&parser) && macros->is_incomplete)
		suspect_unknown_gotos(syntax);
	if (parser.has_failed)
		syntax->count = 0;
	sort_steps(syntax);
	return syntax->count;
}

void lp_syntax_release(struct lp_syntax *syntax)
{
	LP_RELEASE(&syntax->tokens);
	LP_RELEASE(&syntax->steps);
	free(syntax->first_steps);
	LP_RELEASE(&syntax->braces);
	LP_RELEASE(&syntax->labels);
	LP_RELEASE(syntax);
}
