/* The calls that a function makes, from the instructions of its copies. */
#include "internal/probe/calls.h"

#include "resolver.h"

static bool is_inside(struct lp_routine *routine, const struct lp_routine *copy)
{
	while (routine && routine != copy)
		routine = lp_routine_parent(routine);
	return routine;
}

static void add_calls(struct lp_resolver *resolver, const struct lp_copy *copy, struct lp_made_calls *calls)
{
	bool is_inlined = lp_copy_is_inlined(copy), follows_own = false;
	uint64_t end = 0;

	LP_EACH(node, lp_code_blocks(resolver->code, copy->body)->graph) {
		const struct lp_instruction *instruction = &node->instruction;

		follows_own &= instruction->address == end;
		end = instruction->address + instruction->size;
		if (instruction->flow != LP_FLOW_CALL)
			continue;

		struct lp_routine *owner =
			copy->routine ? lp_body_innermost_at(copy->body, instruction->address) : NULL;

		/* gcc describes the part that it split from a function as that function, inlined into itself. */
		bool is_own = !copy->routine || (owner && is_inside(owner, copy->routine) &&
						 lp_routine_root(owner) == lp_routine_root(copy->routine));

		if (!is_inlined || is_inside(owner, copy->routine))
			LP_PUSH(calls, { instruction->address, end, is_own, is_inlined, follows_own,
					 .comes_back = !node->is_dead_end });
		follows_own = is_own;
	}
}

struct lp_error *lp_resolve_made_calls(struct lp_target *target, const struct lp_point *point,
				       struct lp_made_calls *calls)
{
	LP_SCOPED(lp_resolver) resolver = { 0 };
	LP_SCOPED(lp_named_function) function = { 0 };

	LP_TRY(lp_resolver_start(&resolver, target, point, NULL, NULL));
	LP_TRY(lp_find_function(&resolver, &function));
	LP_EACH(copy, &function.copies) {
		const char *name = copy->routine ? lp_routine_name(copy->routine) : NULL;

		LP_PUSH(&calls->names, name ?: point->function);
		calls->has_own_frame |= !lp_copy_is_inlined(copy);
		add_calls(&resolver, copy, calls);
	}
	return NULL;
}
