/* An inlined function is entered as often as the statements that call it run. */
#include "equations.h"
#include "texts.h"

enum { MAX_CALLS = 64 };

struct call_key {
	const struct lp_unknown *unknown;
	uint32_t line, column;
};

/* Whether the call is in plain sight, and nothing before it in the statement can keep it from being made. */
static bool is_always_called(const struct lp_source_statement *statement, struct lp_position call, const char *name)
{
	for (const struct lp_source_token *token = statement->first;
	     token < statement->end && statement->kind != LP_STATEMENT_LOOP; token++) {
		if (lp_token_is(token, "? && || { sizeof"))
			return false;
		if (token->line == call.line && token->column + token->length >= call.column &&
		    lp_token_is(token, name))
			return true;
	}
	return false;
}

/* NULL unless the weight of the statement is known to be that of the call. */
static const struct lp_unknown *caller_of(struct lp_resolver *resolver, const struct lp_source_range *range,
					  struct lp_routine *copy)
{
	struct lp_position call = lp_routine_call(copy);
	struct lp_source_range around = { .file = call.file, .units = range->units };
	const struct lp_equations *outer =
		call.file ? lp_equations_of(resolver, &around, lp_routine_parent(copy)) : NULL;

	if (!outer || !outer->is_solved || outer->shared_doubt)
		return NULL;

	const struct lp_unknown *unknown =
		lp_unknown_of(outer, lp_statement_at(outer->syntax, call.line, call.column ?: UINT16_MAX));
	LP_SCOPED_FREE char *name = lp_bare_name(copy);

	return unknown && unknown->true_weight && is_always_called(unknown->statement, call, name) ? unknown : NULL;
}

static bool weigh_calls(struct lp_resolver *resolver, const struct lp_source_range *range,
			const struct lp_equations *equations, uint64_t *weight)
{
	LP_SCOPED(lp_map) seen = { 0 };

	*weight = equations->items->weight;
	LP_EACH(entry, &equations->inlined_entries) {
		struct lp_position call = lp_routine_call(entry->copy);
		struct call_key key = { equations->inlined_entries.count <= MAX_CALLS
						? caller_of(resolver, range, entry->copy)
						: NULL,
					call.line, call.column };

		if (!key.unknown)
			return false;
		*weight += (lp_map_add(&seen, &key, sizeof(key)) ? key.unknown->true_weight : 0) - entry->weight;
	}
	return seen.values.count;
}

/* Where the callers know better than the entries, those still rank first, but their own starts must not be counted. */
static bool take_entries_from_callers(struct lp_resolver *resolver, const struct lp_source_range *range,
				      struct lp_equations *equations)
{
	struct lp_unknown *entry = equations->items;
	uint64_t weight;

	if (!equations->count || !entry->starts.count || !weigh_calls(resolver, range, equations, &weight))
		return false;
	entry->has_code = weight == entry->weight;
	entry->weight = weight;
	entry->doubt = LP_NO_DOUBT;
	entry->footing = LP_FOOTING_ENTRY;
	return true;
}

struct lp_equations *lp_equations_of(struct lp_resolver *resolver, const struct lp_source_range *range,
				     struct lp_routine *function)
{
	struct lp_position definition = lp_routine_definition(function);
	const uintptr_t key[] = { (uintptr_t)range->file, definition.line ?: (uintptr_t)lp_routine_root(function),
				  definition.column, (uintptr_t)range->function };
	struct lp_equations *equations;
	bool is_new;

	resolver->equations.value_size = sizeof(*equations);
	equations = lp_map_insert(&resolver->equations, key, sizeof(key), &is_new);
	if (!is_new)
		return equations;

	const struct lp_routines *copies = lp_copies_of(resolver, &range->units, function);
	struct lp_trial trial = lp_begin_trial(resolver);

	lp_find_unknowns(resolver, range, function, equations);

	bool is_vouched_for = take_entries_from_callers(resolver, range, equations);
	bool has_lost = !is_vouched_for && (equations->has_lost_marks || lp_doubt_lost_copies(resolver, copies));
	enum lp_call_fate calls =
		has_lost ? LP_CALLS_LOST : lp_find_lost_calls(resolver, range, copies, is_vouched_for);

	equations->shared_doubt = calls == LP_CALLS_LOST ? LP_DOUBT_FOLDED_COPIES : LP_NO_DOUBT;
	equations->may_vanish = calls != LP_CALLS_KEPT;
	lp_end_trial(resolver, &trial);
	if (equations->count)
		lp_solve_equations(equations);
	return equations;
}

void lp_judge_entries(struct lp_resolver *resolver, const struct lp_named_function *function)
{
	LP_SCOPED_FREE struct lp_units units = { 0 };

	if (resolver->options->no_inlines || function->copies.count > MAX_CALLS)
		return;
	LP_EACH(copy, &function->copies)
		if (copy->body->unit)
			lp_units_add(&units, copy->body->unit);
	LP_EACH(copy, &function->copies) {
		if (resolver->doubt || !lp_copy_is_inlined(copy))
			continue;

		struct lp_source_range range = { .file = lp_routine_definition(copy->routine).file, .units = units };
		const struct lp_equations *equations =
			range.file ? lp_equations_of(resolver, &range, copy->routine) : NULL;

		if (equations && equations->count && !equations->items->has_code)
			resolver->doubt = LP_DOUBT_REFUTED;
	}
}
