/*
 * rustc merges functions with the same code, and leaves nothing of all but one: no symbol, no definition and no row.
 * Only the source tells, where a call that leads to one function names another.
 */
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "internal/dwarf/texts.h"
#include "resolver.h"

enum { MAX_CALLS = 200 };

static const struct lp_lexed_file *tokens_of(struct lp_resolver *resolver, const char *file)
{
	struct lp_source_text *text = lp_index_text(resolver->index, file);

	return text ? lp_text_tokens(text, LP_LANGUAGE_RUST) : NULL;
}

static bool defines(const struct lp_lexed_file *file, const char *name)
{
	return file && LP_ANY(token, &file->code, lp_token_is(token, "fn") && lp_token_is(token + 1, name));
}

/* Functions are merged only within a unit. */
static bool is_defined_for(struct lp_resolver *resolver, struct lp_unit *unit, const char *name)
{
	for (uint64_t number = 0; number == 0 || lp_unit_file(unit, number); number++)
		if (defines(tokens_of(resolver, lp_unit_file(unit, number)), name))
			return true;
	return false;
}

/* Whether a bare name is that of an import, or of a parameter or variable of the function that it stands in. */
static bool is_rebound(const struct lp_lexed_file *file, const struct lp_source_token *name)
{
	const struct lp_source_token *token = name;
	bool is_in_body = false;

	while (token > file->code.items && !(lp_token_is(token - 1, "fn") && lp_token_is_name(token)))
		token--;
	for (token++; token < name; token++) {
		is_in_body |= lp_token_is(token, "{");
		if (lp_tokens_are_alike(token, name) && (!is_in_body || lp_token_is(token - 1, "let mut for |")))
			return true;
	}
	return LP_ANY(it, &file->code, lp_token_is(it, "as") && lp_tokens_are_alike(it + 1, name));
}

/*
 * The name that the expression at a position calls first: `c` of `a::b.c(d)`. NULL if it is no such call, or if `own`
 * is a method further on, since some compilers give all the calls of a chain its position.
 */
static const struct lp_source_token *name_called(const struct lp_lexed_file *file, struct lp_position position,
						 const char *own)
{
	const struct lp_source_token *token = lp_token_from_line(file, position.line);

	while (token->length && token->line == position.line && token->column < position.column)
		token++;
	if (token->line != position.line || token->column != position.column)
		return NULL;
	while (token->length && (lp_token_is_name(token) || lp_token_is(token, ". : ::")))
		token++;

	const struct lp_source_token *name = token - 1;

	if (name->column < position.column || !lp_token_is(token, "(") || !lp_token_is_name(name) ||
	    lp_token_is(name, own) || (name->column == position.column && is_rebound(file, name)))
		return NULL;
	for (; token->length && !lp_token_is(token, ";"); token++)
		if (lp_token_is(token, ".") && lp_token_is(token + 1, own))
			return NULL;
	return name;
}

/* Closures, operators, iterators and the runtime's routines are called where the source does not name them. */
static bool is_called_by_name(struct lp_resolver *resolver, const struct lp_body *body)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, body->entry);
	LP_SCOPED_FREE char *name = symbol ? lp_demangle(symbol->name, false) : NULL;

	return name && !lp_is_listed(name, "core::* alloc::* std::* *{*") && !strstr(name, " as ") &&
	       !strstr(name, " for ");
}

static const char *find_other_name(struct lp_resolver *resolver, const struct lp_body *body)
{
	const char *name = lp_routine_root(body->routine)->name ?: "";
	LP_SCOPED_FREE char *own = lp_strndup(name, strcspn(name, "<"));
	uint64_t call = 0;

	if (!is_called_by_name(resolver, body) ||
	    !defines(tokens_of(resolver, lp_routine_definition(body->routine).file), own))
		return NULL;
	for (size_t i = 0; i < MAX_CALLS && (call = lp_binary_next_call(resolver->binary, body->entry, call)); i++) {
		const struct lp_body *caller = lp_index_body_at(resolver->index, call);
		struct lp_position position = caller ? lp_position_at(caller, call) : (struct lp_position){ 0 };
		const struct lp_lexed_file *file = position.line ? tokens_of(resolver, position.file) : NULL;
		const struct lp_source_token *called = file ? name_called(file, position, own) : NULL;
		const char *other =
			called ? lp_arena_strndup(&resolver->merged.arena, called->text, called->length) : NULL;

		if (other && (defines(file, other) || is_defined_for(resolver, body->unit, other)))
			return other;
	}
	return NULL;
}

const char *lp_name_merged_into(struct lp_resolver *resolver, const struct lp_body *body)
{
	if (!body->routine || lp_unit_habits(body->unit)->language != LP_LANGUAGE_RUST)
		return NULL;
	/* Optimised code passes for plain if what it inlined keeps all its variables in the frame. */
	if (!body->routine->descendant_count && lp_routine_is_unoptimised(body->routine))
		return NULL;

	bool is_new;
	const char **other = lp_map_insert(&resolver->merged, &body, sizeof(body), &is_new);

	if (is_new)
		*other = find_other_name(resolver, body);
	return *other;
}
