/* Finds the block that declares a variable, and carries its assignments along the steps of that block's syntax. */
#include "uses.h"

#include "internal/dwarf/die.h"
#include "internal/dwarf/syntax.h"

struct flow {
	struct lp_assignments assignments;
	struct lp_reach *by_line; /* NULL if nothing is known */
	unsigned int first_line, last_line;
};

/* What a statement, or a part of a loop's head, does to the variable. It takes effect at the end. */
struct effect {
	lp_assignment_set assignments;
	bool reads, replaces, hands_on;
	bool is_conditional, has_block; /* so far. An inner block, such as a closure, may not run at all. */
	bool may_jump;
};

struct variable_block {
	struct lp_syntax syntax;
	struct lp_macros *macros;
	const struct lp_source_token *declaration;  /* among the file's tokens */
	const struct lp_source_token *hidden_until; /* by an inner variable of the same name */
	LP_VECTOR(struct lp_assignment) assignments;
	lp_assignment_set lasting; /* no other replaces them */
	lp_assignment_set read;
	unsigned int unknown_macro_line;

	struct effect *of_statements;
	struct effect *of_links;  /* by the junction that they start at */
	struct lp_reach *reaches; /* for each junction, as is the next */
	bool *is_reached;
	LP_VECTOR(uint32_t) pending;
};

static void variable_block_release(struct variable_block *block)
{
	lp_syntax_release(&block->syntax);
	LP_RELEASE(&block->assignments);
	LP_RELEASE(&block->pending);
	free(block->of_statements);
	free(block->of_links);
	free(block->reaches);
	free(block->is_reached);
}
LP_DEFINE_SCOPED_VALUE(variable_block)

/* The brace that is open at the token, in one direction or the other; or NULL. */
static const struct lp_source_token *find_brace(const struct lp_source_token *token, int step)
{
	for (int nesting = 0; (token += step)->length;)
		if ((nesting += step * ((*token->text == '{') - (*token->text == '}'))) < 0)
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
static const struct lp_source_token *find_declaration(const struct lp_lexed_file *file, const char *name,
						      unsigned int line, unsigned int site_line)
{
	const struct lp_source_token *token = lp_token_from_line(file, line ?: site_line);

	while (!line && token->line && !lp_token_is(token, "func"))
		token--;
	for (line = line ?: token->line; token->length && token->line == line; token++)
		if (lp_token_is(token, name) && !lp_token_is(token - 1, ". -> :: struct"))
			return token;
	return NULL;
}

/* What a head declares is for the statements that it guards. */
static const struct lp_source_token *end_of_scope(const struct lp_source_statement *statement,
						  const struct lp_source_token *name)
{
	const struct lp_source_token *brace = find_brace(name, 1);

	return statement->kind != LP_STATEMENT_PLAIN && brace >= statement->end ? statement[statement->nested_count].end
										: brace;
}

static void note_use(struct variable_block *block, const struct lp_source_statement *statement,
		     const struct lp_source_token *name, struct lp_use use, struct effect *effect)
{
	const struct lp_source_token *brace = block->syntax.body, *end = name;
	lp_assignment_set own = 1ULL << block->assignments.count % LP_MAX_ASSIGNMENTS;
	bool is_declaration = name->text == block->declaration->text;

	if (!is_declaration && (!block->assignments.count || name < block->hidden_until || !use.kind))
		return;

	/* In the same block, Go's := assigns. */
	if (!is_declaration && use.kind == LP_USE_DECLARES &&
	    (block->syntax.language != LP_LANGUAGE_GO || end_of_scope(statement, name) != brace + brace->span)) {
		block->hidden_until = end_of_scope(statement, name);
		return;
	}
	effect->hands_on |=
		use.hands_on && !(effect->assignments & 1) && (effect->assignments || use.kind != LP_USE_READS);
	effect->reads |= !is_declaration && (use.kind == LP_USE_READS || use.hands_on);
	if (!is_declaration && use.kind == LP_USE_READS)
		return;
	while (end < statement->end && !lp_token_is(end, "; }"))
		end += end->span + 1;
	use.assignment.first_line = name->line;
	use.assignment.last_line = LP_MAX(end[-1].line, name->line);
	use.assignment.loop_end = name >= statement->step ? statement[statement->nested_count].end->line : 0;
	effect->replaces |= is_declaration || (use.kind != LP_USE_LENDS && !use.is_hidden && !effect->is_conditional);
	effect->assignments |= own;

	/* A lambda may be called at any time. */
	if (!is_declaration && (use.is_lasting || (effect->has_block && block->syntax.language == LP_LANGUAGE_CXX)))
		block->lasting |= own;
	LP_PUSH(&block->assignments, use.assignment);
}

static struct lp_use use_at(struct variable_block *block, const struct lp_source_token *token, bool is_in_brackets)
{
	const struct lp_source_token *variable = block->declaration;
	struct lp_use use = { 0 };

	if (lp_tokens_are_alike(token, variable))
		use = lp_use_of(block->syntax.language, token, is_in_brackets);
	if (token->text == variable->text || use.kind > LP_USE_READS || lp_token_is(token - 1, ". -> ::"))
		return use;
	if (!block->unknown_macro_line && block->assignments.count && lp_is_unknown_macro(block->macros, token))
		block->unknown_macro_line = token->line;

	enum lp_use_kind kind = lp_hidden_use(block->macros, token, variable);
	struct lp_assignment assignment = { .kind = kind == LP_USE_LENDS ? LP_ASSIGNMENT_LENDS
									 : LP_ASSIGNMENT_COMPUTES };

	return kind ? (struct lp_use){ kind, assignment, .is_hidden = true } : use;
}

/* What stands between two statements, as a `case` does, counts as part of the second. */
static void find_effects(struct variable_block *block)
{
	const struct lp_syntax *syntax = &block->syntax;
	const struct lp_source_token *token = syntax->body;

	LP_EACH(statement, syntax) {
		struct effect *own = &block->of_statements[statement - syntax->items], *effect = own;

		for (int brackets = 0; token < statement->end; token++) {
			if (token >= statement->test)
				effect = &block->of_links[token >= statement->step ? statement->next_round
										   : statement->to];
			if (lp_token_is_name(token))
				note_use(block, statement, token, use_at(block, token, brackets > 0), effect);
			own->may_jump |= statement->hides_jump && lp_jumps_of(block->macros, token) & ~LP_JUMP_RETURN;
			if (token <= statement->first)
				continue;
			brackets = *token->text == '{' ? 0 : brackets + !!token->span - lp_token_is(token, ") ]");
			effect->has_block |= *token->text == '{';
			effect->is_conditional |= lp_token_is(token, "&& || ? {");
		}
	}
}

static struct lp_reach joined(struct lp_reach a, struct lp_reach b)
{
	return (struct lp_reach){ a.last | b.last, a.kept | b.kept };
}

static struct lp_reach after(const struct variable_block *block, const struct effect *effect, struct lp_reach reach)
{
	lp_assignment_set lasting = effect->assignments & 1 ? 0 : block->lasting;

	if (effect->replaces)
		reach = (struct lp_reach){ reach.last & lasting, effect->hands_on ? reach.kept : reach.kept & lasting };
	return joined(reach, (struct lp_reach){ effect->assignments, effect->assignments });
}

static void arrive(struct variable_block *block, uint32_t junction, struct lp_reach reach)
{
	struct lp_reach *known = &block->reaches[junction];

	if (junction != LP_OUTSIDE &&
	    (!block->is_reached[junction] || reach.last & ~known->last || reach.kept & ~known->kept))
		LP_PUSH(&block->pending, junction);
	block->is_reached[junction] = junction != LP_OUTSIDE;
	*known = joined(*known, reach);
}

static void take_step(struct variable_block *block, const struct lp_flow_step *step)
{
	const struct lp_source_statement *statement = step->statement;
	const struct effect *effect =
		statement ? &block->of_statements[statement - block->syntax.items] : &block->of_links[step->from];
	struct lp_reach reach = after(block, effect, block->reaches[step->from]);

	block->read |= effect->reads ? block->reaches[step->from].last : 0;
	if (!statement || !lp_token_is(statement->first, "panic"))
		arrive(block, step->to, reach);
	if (!statement || !effect->may_jump)
		return;
	reach = joined(reach, block->reaches[step->from]);
	arrive(block, statement->break_to, reach);
	arrive(block, statement->continue_to, reach);
	LP_EACH(label, &block->syntax.labels)
		arrive(block, *label, reach);
}

static void spread(struct variable_block *block, uint32_t origin, lp_assignment_set set)
{
	block->reaches[origin] = (struct lp_reach){ set, set };
	block->pending.count = 0;
	LP_PUSH(&block->pending, origin);
	for (size_t next = 0; next < block->pending.count; next++) {
		struct lp_flow_steps steps = lp_steps_from(&block->syntax, block->pending.items[next]);

		LP_EACH(step, &steps)
			if (step->to != block->syntax.start)
				take_step(block, step);
	}
}

/* Any assignment may reach a `catch`, and a statement whose `case` or label a macro hides. */
static void follow_steps(struct variable_block *block, bool is_parameter)
{
	lp_assignment_set all = UINT64_MAX >> (LP_MAX_ASSIGNMENTS - block->assignments.count);

	block->is_reached[block->syntax.start] = true;
	spread(block, block->syntax.start, is_parameter);
	spread(block, LP_OUTSIDE, all);
	LP_EACH(statement, &block->syntax)
		if (!block->is_reached[statement->from] && statement->from != LP_OUTSIDE &&
		    statement->kind != LP_STATEMENT_JUMP && lp_is_c_or_cxx(block->syntax.language))
			spread(block, statement->from, all);
}

/* A line has what reaches the first statement on it, or else a brace. In a loop's head, that is every round. */
static void note_lines(const struct variable_block *block, struct flow *flow)
{
	const struct lp_syntax *syntax = &block->syntax;

	LP_EACH(brace, &syntax->braces)
		flow->by_line[brace->line - flow->first_line] = block->reaches[brace->junction];
	for (size_t i = syntax->count; i--;) {
		const struct lp_source_statement *statement = &syntax->items[i];
		struct lp_reach reach = block->reaches[statement->from];
		bool is_loop = statement->kind == LP_STATEMENT_LOOP;

		if (is_loop)
			reach = joined(reach, after(block, &block->of_links[statement->next_round],
						    block->reaches[statement->next_round]));
		for (unsigned int line = statement->first->line; line <= statement->end[-1].line; line++) {
			flow->by_line[line - flow->first_line] = reach;
			if (is_loop || block->of_statements[i].has_block)
				reach = joined(reach, block->reaches[statement->to]);
		}
	}
}

static void find_flow(const struct lp_lexed_file *file, struct lp_macros *macros, Dwarf_Die *variable,
		      unsigned int site_line, struct lp_arena *arena, struct flow *flow)
{
	LP_SCOPED(variable_block) block = { .macros = macros };
	const struct lp_source_token *name = block.declaration = find_declaration(
		file, dwarf_diename(variable) ?: "", lp_die_number(variable, DW_AT_decl_line, 0), site_line);
	bool is_parameter = dwarf_tag(variable) == DW_TAG_formal_parameter;
	const struct lp_source_token *first = !name ? NULL : is_parameter ? find_body(name) : find_brace(name, -1);
	const struct lp_source_token *last = first ? find_brace(first, 1) : NULL;

	if (!last || !lp_parse_function(&(struct lp_excerpt){ file, first, last + 1, NULL }, macros, &block.syntax))
		return;
	block.hidden_until = block.syntax.body;
	block.of_statements = lp_alloc(block.syntax.count, sizeof(*block.of_statements));
	block.of_links = lp_alloc(block.syntax.junction_count, sizeof(*block.of_links));
	block.reaches = lp_alloc(block.syntax.junction_count, sizeof(*block.reaches));
	block.is_reached = lp_alloc(block.syntax.junction_count, sizeof(*block.is_reached));
	if (is_parameter)
		LP_PUSH(&block.assignments,
			{ LP_ASSIGNMENT_PASSES, .first_line = name->line, .last_line = name->line });
	find_effects(&block);
	if (!block.assignments.count || block.assignments.count > LP_MAX_ASSIGNMENTS)
		return;
	follow_steps(&block, is_parameter);
	*flow = (struct flow){ { LP_ARENA_ITEMS(arena, &block.assignments), .count = block.assignments.count,
				 .read = block.read, .unknown_macro_line = block.unknown_macro_line },
			       LP_ARENA_ARRAY(arena, struct lp_reach, last->line - first->line + 1),
			       first->line,
			       last->line };
	note_lines(&block, flow);
}

bool lp_index_assignments(struct lp_index *index, struct lp_unit *unit, const struct lp_site *site, Dwarf_Die *variable,
			  struct lp_assignments *ret)
{
	const struct lp_source_frame *here = site->frames.items;
	struct lp_source_text *text = lp_can_parse(site->habits.language) ? lp_index_text(index, here->file) : NULL;
	const void *origin = lp_die_origin(variable).addr;
	bool is_new;

	if (!text)
		return false;
	text->flows.value_size = sizeof(struct flow);

	struct flow *flow = lp_map_insert(&text->flows, &origin, sizeof(origin), &is_new);

	if (is_new)
		find_flow(lp_text_tokens(text, site->habits.language), lp_index_macros(index, unit, here->file),
			  variable, here->line, &text->flows.arena, flow);
	if (!flow->by_line || here->line < flow->first_line || here->line > flow->last_line)
		return false;
	*ret = flow->assignments;
	ret->reach = flow->by_line[here->line - flow->first_line];
	ret->may_be_edited = text->may_be_edited;
	return ret->reach.last;
}
