/* Finds a variable's declaration and its block in the source, and keeps what reaches each line of that. */
#include "parser.h"

#include "../reader/unit.h"
#include "internal/dwarf/die.h"

struct flow {
	struct lp_assignments assignments;
	struct lp_reach *by_line; /* NULL if nothing is known */
	unsigned int first_line, last_line;
};

struct lp_source_flows {
	struct lp_sources *sources;
	struct lp_map tokens; /* by path */
	struct lp_map flows;  /* by the origin of a variable */
	int64_t built;	      /* when the binary was, in seconds since the epoch */
};

void lp_index_look_for_sources(struct lp_index *index, const char *search, int64_t built)
{
	if (index->flows && index->flows->tokens.values.count)
		return;
	lp_source_flows_free(index->flows);
	index->flows = LP_NEW(struct lp_source_flows);
	*index->flows = (struct lp_source_flows){ lp_sources_new(search), LP_MAP_OF(struct lp_source_tokens),
						  LP_MAP_OF(struct flow), built };
}

void lp_source_flows_free(struct lp_source_flows *flows)
{
	if (!flows)
		return;
	LP_EACH(tokens, &flows->tokens.values)
		LP_RELEASE((struct lp_source_tokens *)*tokens);
	lp_map_release(&flows->tokens);
	lp_map_release(&flows->flows);
	lp_sources_free(flows->sources);
	free(flows);
}

static int line_to_token(const void *line, const void *token)
{
	return LP_COMPARE(*(const unsigned int *)line, ((const struct lp_source_token *)token)->line);
}

/* The first on the line, or NULL. */
static const struct lp_source_token *find_line(const struct lp_source_tokens *tokens, unsigned int line)
{
	const struct lp_source_token *token =
		line ? bsearch(&line, tokens->items, tokens->count, sizeof(*token), line_to_token) : NULL;

	while (token && token[-1].line == line)
		token--;
	return token;
}

/* The brace that is open at the token, in one direction or the other; or NULL. */
static const struct lp_source_token *find_brace(const struct lp_source_token *token, int step)
{
	for (int nesting = 0; (token += step)->length;)
		if ((nesting += step * (lp_token_is(token, "{") - lp_token_is(token, "}"))) < 0)
			return token;
	return NULL;
}

/* The brace after the parameters. Go's types may have a pair of their own. */
static const struct lp_source_token *find_body(const struct lp_source_token *token)
{
	for (; token->length; token++)
		if (lp_token_is(token, "{") && !lp_token_is(token - 1, "interface struct"))
			return token;
	return NULL;
}

/* Go gives no line for the parameters of a function that it inlines. */
static const struct lp_source_token *find_declaration(const struct lp_source_tokens *tokens, const char *name,
						      unsigned int line, unsigned int site_line)
{
	const struct lp_source_token *token = find_line(tokens, line ?: site_line);

	while (token && !line && token->line && !lp_token_is(token, "func"))
		token--;
	for (line = token ? token->line : 0; line && token->line == line; token++)
		if (lp_token_is(token, name) && !lp_token_is(token - 1, ". -> :: struct"))
			return token;
	return NULL;
}

/* Whether the two are one operator, or one number with a point. */
static bool belong_together(const struct lp_source_token *first, const struct lp_source_token *second)
{
	struct lp_source_token both = { first->text, .length = first->length + second->length };

	if (first->line != second->line || first->text + first->length != second->text)
		return false;
	if (isdigit((unsigned char)*first->text))
		return lp_token_is(second, ".") ? second->text[1] != '.'
						: second->text[-1] == '.' && lp_token_is_word(second);
	return lp_token_is(&both, "<< >> &^ <<= >>= &^= += -= *= /= %= &= |= ^= == != <= >= && || -> ..");
}

/* Those of every branch of an #if. Empty ones stand before the first and after the last, so that any has neighbours. */
static void read_tokens(const struct lp_source *source, enum lp_language language, struct lp_source_tokens *tokens)
{
	enum { MARGIN = 4 };
	size_t line_count = source ? source->lines.count : 0;
	LP_SCOPED_FREE bool *has_code = memset(lp_alloc(line_count + 1, sizeof(bool)), true, line_count + 1);
	LP_SCOPED_FREE struct lp_source_tokens parts = { 0 };

	lp_read_tokens(&(struct lp_function_text){ source, language, 1, line_count, has_code }, &parts);
	for (int i = 0; i < MARGIN; i++)
		LP_PUSH(tokens, { " ", .line = 0 });
	LP_EACH(part, &parts) {
		if (belong_together(&tokens->items[tokens->count - 1], part))
			tokens->items[tokens->count - 1].length += part->length;
		else
			LP_PUSH(tokens, *part);
	}
	for (int i = 0; i < MARGIN; i++)
		LP_PUSH(tokens, { " ", .line = UINT32_MAX });
}

static const struct lp_source_tokens *tokens_of(struct lp_source_flows *flows, const char *path,
						enum lp_language language)
{
	bool is_new;
	struct lp_source_tokens *tokens = lp_map_insert(&flows->tokens, path, strlen(path), &is_new);

	if (is_new)
		read_tokens(lp_sources_find(flows->sources, path), language, tokens);
	return tokens;
}

static void find_flow(struct lp_index *index, const struct lp_site *site, Dwarf_Die *variable, struct flow *flow)
{
	const struct lp_source_frame *here = site->frames.items;
	struct lp_flow_parser parser = { site->habits.language, .name = dwarf_diename(variable) ?: "" };
	bool is_parameter = dwarf_tag(variable) == DW_TAG_formal_parameter;

	parser.declaration = find_declaration(tokens_of(index->flows, here->file, parser.language), parser.name,
					      lp_die_number(variable, DW_AT_decl_line, 0), here->line);
	if (parser.declaration)
		parser.first = is_parameter ? find_body(parser.declaration) : find_brace(parser.declaration, -1);
	if (!parser.first || !(parser.end = find_brace(parser.first, 1)))
		return;
	flow->first_line = parser.first->line;
	flow->last_line = parser.end++->line;
	parser.by_line = LP_ARENA_ARRAY(&index->arena, struct lp_reach, flow->last_line - flow->first_line + 1);
	if (!lp_follow_statements(&parser, is_parameter))
		return;
	flow->by_line = parser.by_line;
	flow->assignments.items =
		lp_arena_copy(&index->arena, parser.assignments, parser.count * sizeof(*parser.assignments));
	flow->assignments.count = parser.count;
	flow->assignments.may_be_edited =
		lp_sources_find(index->flows->sources, here->file)->modified > index->flows->built;
}

bool lp_index_assignments(struct lp_index *index, const struct lp_site *site, Dwarf_Die *variable,
			  struct lp_assignments *ret)
{
	const struct lp_source_frame *here = site->frames.items;
	const void *origin = lp_die_origin(variable).addr;
	bool is_new;

	if (!here->file || site->habits.language == LP_LANGUAGE_UNKNOWN || site->habits.language == LP_LANGUAGE_FORTRAN)
		return false;
	if (!index->flows)
		lp_index_look_for_sources(index, NULL, 0);

	struct flow *flow = lp_map_insert(&index->flows->flows, &origin, sizeof(origin), &is_new);

	if (is_new)
		find_flow(index, site, variable, flow);
	if (!flow->by_line || here->line < flow->first_line || here->line > flow->last_line)
		return false;
	*ret = flow->assignments;
	ret->reach = flow->by_line[here->line - flow->first_line];
	return ret->reach.last;
}
