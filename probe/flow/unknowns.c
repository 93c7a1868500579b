/* Pairs the statements of a function's source with the starts that all copies of its code have for them. */
#include "../sites/pieces.h"
#include "equations.h"
#include "internal/dwarf/symbols.h"
#include "texts.h"
#include "tracing.h"

struct pairing {
	struct lp_resolver *resolver;
	const struct lp_source_range *range;
	struct lp_routine *function;
	struct lp_equations *equations;
	LP_VECTOR(struct lp_copy) copies;
	struct lp_statements rows;
	struct lp_map part_calls; /* by body: the weight of the calls of a .part */
	struct lp_map traced;	  /* a set of bodies */
};

static void pairing_release(struct pairing *pairing)
{
	LP_RELEASE(&pairing->copies);
	LP_RELEASE(&pairing->rows);
	lp_map_release(&pairing->part_calls);
	lp_map_release(&pairing->traced);
}
LP_DEFINE_SCOPED_VALUE(pairing)

/* False if none was optimised. */
static bool find_copies(struct pairing *pairing)
{
	struct lp_resolver *resolver = pairing->resolver;
	bool is_optimised = lp_unit_marks_statements(pairing->function->unit);

	LP_EACH(routine, lp_copies_of(resolver, &pairing->range->units, pairing->function)) {
		if (!lp_source_range_has(pairing->range, *routine) ||
		    ((*routine)->is_inlined && resolver->options->no_inlines))
			continue;
		is_optimised |= !lp_routine_is_unoptimised(lp_routine_host(*routine));
		LP_PUSH(&pairing->copies, { lp_routine_body(*routine), *routine, lp_routine_entry(*routine), false });
	}
	return is_optimised;
}

static void find_rows(struct pairing *pairing)
{
	lp_resolver_statements(pairing->resolver, pairing->range, lp_routine_definition(pairing->function).line,
			       pairing->equations->syntax->last_line, &pairing->rows);
	LP_KEEP(row, &pairing->rows, row->owner && lp_is_same_function(row->owner, pairing->function));
}

static const struct lp_weights *weights_of(const struct pairing *pairing, const struct lp_body *body)
{
	const uint64_t *calls = lp_map_find(&pairing->part_calls, &body, sizeof(body));

	return lp_weights_of(pairing->resolver, body, calls ? *calls : lp_hash(&body->entry, sizeof(body->entry)));
}

/* The rest of a function that gcc has split runs as often as the heads call it. */
static void weigh_part(struct pairing *pairing, const struct lp_body *part)
{
	LP_SCOPED(lp_map) seen = { 0 };
	uint64_t calls = 0;

	LP_EACH(copy, &pairing->copies) {
		if (copy->body == part || !lp_map_add(&seen, &copy->body, sizeof(copy->body)))
			continue;

		const struct lp_weights *weights = weights_of(pairing, copy->body);

		LP_EACH(node, weights->blocks->graph)
			if (node->instruction.target == part->entry)
				calls += lp_block_weight(weights, lp_block_of(weights->blocks, node));
	}
	*(uint64_t *)lp_map_insert(&pairing->part_calls, &part, sizeof(part), NULL) = calls;
}

static void weigh(const struct pairing *pairing, struct lp_unknown *unknown)
{
	unknown->footing = unknown->starts.count ? LP_FOOTING_ENTRY : 0;
	LP_EACH(start, &unknown->starts) {
		unknown->weight += lp_start_weight(weights_of(pairing, start->place.body), start);
		unknown->doubt = unknown->doubt ?: start->doubt;
		unknown->footing = LP_MIN(unknown->footing, LP_MAX(start->footing, LP_FOOTING_RESULT));
	}
}

static bool names_itself(const struct pairing *pairing)
{
	LP_SCOPED_FREE char *name = lp_bare_name(pairing->function);

	return LP_ANY(token, &pairing->equations->syntax->tokens,
		      lp_token_is(token, name) && !lp_token_is(token - 1, ". ->") && lp_token_is(token + 1, "("));
}

static void add_inlined_entry(struct pairing *pairing, const struct lp_copy *copy, struct lp_unknown *entry)
{
	struct lp_inlined_entry *own = LP_PUSH(&pairing->equations->inlined_entries, { copy->routine, 0 });
	LP_SCOPED_FREE struct lp_starts starts = { 0 };

	lp_find_inlined_entries(pairing->resolver, copy, &starts);
	pairing->equations->has_lost_marks |= lp_binary_arch(pairing->resolver->binary)->has_pairs &&
					      lp_body_marks_statements(copy->body) &&
					      LP_ANY(start, &starts, start->footing != LP_FOOTING_MARK);
	LP_EACH(start, &starts)
		own->weight += lp_start_weight(weights_of(pairing, copy->body), LP_PUSH(&entry->starts, *start));
}

static void add_entry(struct pairing *pairing, const struct lp_body *body, struct lp_unknown *entry)
{
	struct lp_place place = lp_body_entry(pairing->resolver, body, false);
	const struct lp_block *block = lp_block_around(weights_of(pairing, body)->blocks, place.address);
	bool is_in_loop = !block || (block->loop == block && block->is_root);

	LP_PUSH(&entry->starts, { .place = place,
				  .doubt = is_in_loop ? LP_DOUBT_LOOP_TEST : LP_NO_DOUBT,
				  .footing = is_in_loop ? LP_FOOTING_RESULT : LP_FOOTING_ENTRY });
}

static void find_entries(struct pairing *pairing, struct lp_unknown *entry)
{
	LP_EACH(copy, &pairing->copies)
		if (!lp_copy_is_inlined(copy) && lp_body_role(pairing->resolver, copy->body) == LP_ROLE_PART)
			weigh_part(pairing, copy->body);
	LP_EACH(copy, &pairing->copies) {
		if (!lp_copy_starts_call(pairing->resolver, copy))
			continue;
		if (lp_copy_is_inlined(copy))
			add_inlined_entry(pairing, copy, entry);
		else
			add_entry(pairing, copy->body, entry);
	}
	/* A call of the function by itself may have become a jump to some place behind its entry. */
	if (names_itself(pairing))
		entry->starts.count = 0;
	entry->has_code = true;
	weigh(pairing, entry);
}

static unsigned int loop_depth_at(const struct pairing *pairing, const struct lp_place *place)
{
	const struct lp_block *block = lp_block_around(weights_of(pairing, place->body)->blocks, place->address);
	unsigned int depth = 0;

	for (const struct lp_block *loop = block ? block->loop : NULL; loop; loop = loop->outer_loop)
		depth++;
	return depth;
}

static unsigned int loops_around(const struct pairing *pairing, const struct lp_routine *copy)
{
	unsigned int depth = UINT32_MAX;

	LP_EACH(entry, &pairing->equations->items->starts)
		if (entry->place.owner == copy && copy->is_inlined)
			depth = LP_MIN(depth, loop_depth_at(pairing, &entry->place));
	return depth == UINT32_MAX ? 0 : depth;
}

/* Whether the loop around the place has no other line's landmarks, as that of an inlined call has. */
static bool is_in_callees_loop(const struct pairing *pairing, const struct lp_place *place)
{
	struct lp_statement beside = { .file = pairing->range->file, .body = place->body, .owner = place->owner };
	const struct lp_landmarks *landmarks = lp_landmarks_of(pairing->resolver, &beside, false);
	const struct lp_block *block = lp_block_around(landmarks->blocks, place->address);

	return block && block->loop && lp_line_owns_loop(landmarks, place->position.line, block->loop) &&
	       !LP_ANY(landmark, landmarks,
		       landmark->line != place->position.line && lp_block_is_in_loop(landmark->block, block->loop));
}

/* A statement that is in fewer loops than its source was worked out for all rounds, unless gcc marks each of them. */
static void compare_loops(const struct pairing *pairing, struct lp_unknown *unknown)
{
	const struct lp_start *start = unknown->starts.items, *end = start + unknown->starts.count;

	while (start < end) {
		const struct lp_routine *copy = start->place.owner;
		const struct lp_start *first = start;
		unsigned int depth = 0, due = unknown->statement->loop_depth + loops_around(pairing, copy);

		for (; start < end && start->place.owner == copy; start++)
			depth = LP_MAX(depth, loop_depth_at(pairing, &start->place));
		unknown->is_in_own_loop |= depth > due;
		if (depth > due && unknown->footing != LP_FOOTING_MARK && is_in_callees_loop(pairing, &first->place))
			unknown->doubt = unknown->doubt ?: LP_DOUBT_LOOP_TEST;
		if (depth < due && unknown->statement->loop_depth &&
		    (unknown->footing != LP_FOOTING_MARK || start == first + 1))
			unknown->doubt = unknown->doubt ?: LP_DOUBT_FOLDED_LOOP;
	}
}

static void find_starts(struct pairing *pairing, const struct lp_statements *rows)
{
	const struct lp_syntax *syntax = pairing->equations->syntax;
	unsigned int line = rows->items->row->line;
	const struct lp_source_statement *before = lp_statement_at(syntax, line, 0),
					 *first = before ? before + 1 : syntax->items;

	LP_EACH(it, rows) {
		const struct lp_source_statement *statement =
			lp_statement_at(syntax, line, it->row->column ?: UINT16_MAX);

		if (statement && (it->row->is_statement || !lp_body_marks_statements(it->body)))
			lp_unknown_of(pairing->equations, statement)->has_code = true;
	}
	if (first == syntax->items + syntax->count || first->first->line != line || !first->starts_line)
		return;

	struct lp_unknown *unknown = lp_unknown_of(pairing->equations, first);

	lp_find_line_starts(pairing->resolver, rows, &unknown->starts);
	lp_error_free(LP_TAKE(pairing->resolver->refusal));
	weigh(pairing, unknown);
	compare_loops(pairing, unknown);
	if (unknown->starts.count && !unknown->doubt)
		unknown->doubt = lp_doubt_line_copies(pairing->resolver, pairing->range, rows, rows->items->owner);
}

static void take_deviations(struct pairing *pairing, const struct lp_body *body, struct lp_routine *owner)
{
	struct lp_equations *equations = pairing->equations;
	struct lp_statement beside = { .file = pairing->range->file, .body = body, .owner = owner };
	bool is_new = lp_map_add(&pairing->traced, &body, sizeof(body));
	const struct lp_tracing *tracing = is_new && lp_body_marks_statements(body)
						   ? lp_landmarks_of(pairing->resolver, &beside, true)->tracing
						   : NULL;

	if (!tracing)
		return;
	LP_PUSH(&equations->tracings, tracing);
	for (size_t i = 1; i < equations->count; i++)
		equations->items[i].deviation = equations->items[i].deviation ?: tracing->statements[i - 1].doubt;
}

static void find_leaks(struct pairing *pairing)
{
	const struct lp_syntax *syntax = pairing->equations->syntax;

	LP_EACH(copy, &pairing->copies)
		lp_read_statement_code(pairing->resolver, copy, weights_of(pairing, copy->body), pairing->equations);
	LP_EACH(statement, syntax) {
		struct lp_unknown *unknown = lp_unknown_of(pairing->equations, statement);

		unknown->leak = lp_leak_of(syntax, unknown);
		/* The macros that end the cases of a computed goto are all alike, and are merged at will. */
		if (unknown->leak == LP_LEAK_MACRO && unknown->starts.count &&
		    weights_of(pairing, unknown->starts.items->place.body)->blocks->graph->has_unknown_jumps)
			unknown->doubt = unknown->doubt ?: LP_DOUBT_MERGED;
	}
}

void lp_find_unknowns(struct lp_resolver *resolver, const struct lp_source_range *range, struct lp_routine *function,
		      struct lp_equations *equations)
{
	LP_SCOPED(pairing) pairing = { resolver, range, function, equations, .part_calls = LP_MAP_OF(uint64_t) };

	if (lp_routine_definition(function).file != range->file || !find_copies(&pairing))
		return;
	equations->syntax = lp_syntax_of(resolver, function);
	if (!equations->syntax)
		return;
	LP_PUSH(equations, { 0 });
	LP_EACH(statement, equations->syntax)
		LP_PUSH(equations, { .statement = statement });
	find_rows(&pairing);
	find_entries(&pairing, equations->items);
	for (struct lp_statements rest = pairing.rows, rows; lp_take_line(&rest, &rows);)
		find_starts(&pairing, &rows);
	LP_EACH(copy, &pairing.copies)
		take_deviations(&pairing, copy->body, copy->routine);
	LP_EACH(row, &pairing.rows)
		take_deviations(&pairing, row->body, row->owner);
	find_leaks(&pairing);
}
