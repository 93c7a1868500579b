/* Why hits may differ from executions, and the doubts that only all copies of a function together can raise. */
#include "landmarks.h"

/* From this many on, some copy was folded away in more than one function of twenty. */
enum { MANY_COPIES = 4 };

const char *lp_doubt_text(enum lp_doubt doubt)
{
	static const char *const texts[] = {
		[LP_DOUBT_MERGED] = "the compiler merged its code with that of other paths",
		[LP_DOUBT_BYPASSED] = "the compiler may have left no place for it on some paths",
		[LP_DOUBT_MOVED] = "its instructions may have been moved to where they run more or less often",
		[LP_DOUBT_DUPLICATED] =
			"the compiler duplicated its code, and left no sign of where each execution starts",
		[LP_DOUBT_FOLDED_LOOP] = "the compiler vectorised its loop, or did away with the rounds",
		[LP_DOUBT_LOOP_TEST] = "its loop has no place where it starts, so each test is a hit",
		[LP_DOUBT_FOLDED_COPIES] = "the compiler may have folded it away in some copies of the function",
		[LP_DOUBT_REFUTED] = "its code does not run as often as the statements around it require",
		[LP_DOUBT_UNMARKED] = "gcc did not mark where it starts",
		[LP_DOUBT_RESUMED] = "its coroutine may be resumed in the middle of it",
		[LP_DOUBT_UNREADABLE] = "its function could not be decoded",
		[LP_DOUBT_UNGUARDED] = "other paths pass its place, and cannot be told apart",
		[LP_DOUBT_REFUSED] = "some of its copies cannot be probed",
	};

	return texts[doubt];
}

enum lp_footing lp_strongest_effect(struct lp_code *code, struct lp_routine *copy)
{
	const struct lp_body *body = lp_routine_body(copy);
	const struct lp_blocks *blocks = body ? lp_code_blocks(code, body) : NULL;
	struct lp_extents extents = lp_routine_extents(copy);
	enum lp_footing effect = LP_FOOTING_RESULT;

	if (!blocks)
		return LP_FOOTING_CALL;
	LP_EACH(extent, &extents)
		LP_EACH_NODE_IN(node, blocks->graph, *extent) {
			bool is_call = node->instruction.flow == LP_FLOW_CALL;

			if ((is_call || node->instruction.is_store) && !lp_block_is_dead_end(lp_block_of(blocks, node)))
				effect = LP_MAX(effect, is_call ? LP_FOOTING_CALL : LP_FOOTING_STORE);
		}
	return effect;
}

/* A copy that was folded away whole leaves no DIE. With marks, only one without effects can go unnoticed. */
enum lp_doubt lp_doubt_lost_copies(struct lp_resolver *resolver, const struct lp_routines *copies)
{
	if (copies->count < MANY_COPIES)
		return LP_NO_DOUBT;

	struct lp_routine **copy =
		LP_FIND(it, copies, (*it)->is_inlined && !lp_routine_is_unoptimised(lp_routine_host(*it)));
	bool may_vanish =
		copy && (lp_copy_is_pure(resolver->code, *copy) || lp_unit_habits((*copy)->unit)->hides_unrolling);

	return may_vanish ? LP_DOUBT_FOLDED_COPIES : LP_NO_DOUBT;
}

/* gcc's marks cannot always be told apart by copy. */
static const void *holder_of(struct lp_routine *copy, const struct lp_body *body)
{
	return body && lp_body_marks_statements(body) ? (const void *)body : copy;
}

const struct lp_routines *lp_copies_of(struct lp_resolver *resolver, const struct lp_units *units,
				       struct lp_routine *function)
{
	struct lp_position definition = lp_routine_definition(function);
	const uintptr_t key[] = { definition.line ? (uintptr_t)definition.file : (uintptr_t)lp_routine_root(function),
				  definition.line, definition.column };
	struct lp_routines *copies;
	bool is_new;

	resolver->copies.value_size = sizeof(*copies);
	copies = lp_map_insert(&resolver->copies, key, sizeof(key), &is_new);
	for (size_t i = 0; is_new && i < units->count; i++)
		lp_unit_find_copies(units->items[i], function, copies);
	return copies;
}

/* Of a copy that has nothing of the line. If its marks were traced, the deviations tell the paths through there. */
static bool may_pass_unseen(struct lp_resolver *resolver, struct lp_routine *copy, const struct lp_statements *rows)
{
	struct lp_statement beside = { .file = rows->items->file, .body = lp_routine_body(copy), .owner = copy };
	const struct lp_landmarks *marks =
		beside.body && lp_body_marks_statements(beside.body) ? lp_landmarks_of(resolver, &beside, true) : NULL;

	if (!marks || !marks->tracing)
		return true;
	return !marks->count && !(LP_ALL(row, rows, lp_body_role(resolver, row->body) == LP_ROLE_PART) &&
				  lp_calls_own_part(resolver, marks));
}

enum lp_doubt lp_doubt_line_copies(struct lp_resolver *resolver, const struct lp_source_range *range,
				   const struct lp_statements *rows, struct lp_routine *function)
{
	const struct lp_routines *copies = lp_copies_of(resolver, &range->units, function);
	LP_SCOPED(lp_map) holders = { 0 };

	LP_EACH(statement, rows) {
		const void *holder = holder_of(statement->owner, statement->body);

		lp_map_insert(&holders, &holder, sizeof(holder), NULL);
	}
	LP_EACH(copy, copies) {
		const void *holder = holder_of(*copy, lp_routine_body(*copy));

		if (!lp_map_find(&holders, &holder, sizeof(holder)) && lp_source_range_has(range, *copy) &&
		    !lp_routine_is_unoptimised(lp_routine_host(*copy)) && may_pass_unseen(resolver, *copy, rows))
			return LP_DOUBT_FOLDED_COPIES;
	}
	return LP_NO_DOUBT;
}
