/* FUNC%return: the kernel's return probe where it is safe and exact, and otherwise the function's exits. */
#include "returns.h"
#include "internal/base/string.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/symbols.h"

/* A jump can end the function only once its frame is gone. */
static bool has_no_frame(struct lp_resolver *resolver, uint64_t address)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(resolver->binary, address);
	const struct lp_arch *arch = resolver->target->arch;

	return !row || (row->cfa.kind == LP_CFI_REGISTER && row->cfa.base_register == arch->stack_pointer &&
			row->cfa.offset == arch->call_push_size);
}

static bool is_tail_call(struct lp_resolver *resolver, const struct lp_body *body, const struct lp_node *node)
{
	const struct lp_instruction *instruction = &node->instruction;
	bool leaves = instruction->flow == LP_FLOW_INDIRECT_JUMP
			      ? !node->successors.count
			      : (instruction->flow == LP_FLOW_JUMP || instruction->flow == LP_FLOW_BRANCH) &&
					!lp_extents_contain(body->extents, instruction->target);

	return leaves && has_no_frame(resolver, instruction->address);
}

static bool has_tail_calls(struct lp_resolver *resolver, const struct lp_body *body)
{
	LP_EACH(node, lp_code_graph(resolver->code, body))
		if (is_tail_call(resolver, body, node))
			return true;
	return false;
}

struct exits {
	struct lp_resolver *resolver;
	const struct lp_named_function *function;
	LP_VECTOR(const struct lp_body *) bodies; /* those whose exits are probed */
	size_t tail_call_count;
};

static void follow(struct exits *exits, const struct lp_body *body)
{
	LP_EACH(known, &exits->bodies)
		if (*known == body)
			return;
	LP_PUSH(&exits->bodies, body);
}

/* A jump to the .part of the same function is no exit: the part's are. */
static const struct lp_body *part_at(struct exits *exits, uint64_t address)
{
	LP_EACH(copy, &exits->function->copies)
		if (!lp_copy_is_inlined(copy) && copy->entry == address && !lp_copy_starts_call(exits->resolver, copy))
			return copy->body;
	return NULL;
}

static void add_exit(struct lp_resolver *resolver, enum lp_site_kind kind, const struct lp_body *body, uint64_t address)
{
	struct lp_place place = lp_place_at(kind, body, address);

	/* The instruction may have come from an inlined function, but it is the host that returns. */
	for (; place.owner != body->routine; place.owner = lp_routine_parent(place.owner))
		place.position = lp_routine_call(place.owner);
	lp_add_site(resolver, &place);
}

static void add_exits_of(struct exits *exits, const struct lp_body *body)
{
	struct lp_resolver *resolver = exits->resolver;

	LP_EACH(node, lp_code_graph(resolver->code, body)) {
		const struct lp_instruction *instruction = &node->instruction;

		if (instruction->flow == LP_FLOW_RETURN)
			add_exit(resolver, LP_SITE_EXIT, body, instruction->address);
		if (!is_tail_call(resolver, body, node))
			continue;

		const struct lp_body *part = part_at(exits, instruction->target);

		if (part) {
			follow(exits, part);
		} else if (instruction->flow == LP_FLOW_BRANCH) {
			LP_SCOPED_FREE char *where = lp_describe_address(resolver, instruction->address);

			lp_refuse(resolver,
				  lp_error_at(
					  LP_REFUSED, resolver->point->column,
					  "%s is a conditional tail call, where a return cannot be told from going on",
					  where));
		} else {
			add_exit(resolver, LP_SITE_TAIL_CALL, body, instruction->address);
			exits->tail_call_count++;
		}
	}
}

static void add_return_probe(struct lp_resolver *resolver, const struct lp_body *body)
{
	struct lp_place place = lp_body_entry(resolver, body, false);

	place.kind = LP_SITE_RETURN;
	lp_add_site(resolver, &place);
}

static enum lp_trampoline_fit add_returns_of(struct exits *exits, struct lp_stack_habits habits,
					     const struct lp_body *body)
{
	struct lp_resolver *resolver = exits->resolver;
	enum lp_trampoline_fit fit = resolver->target->kind == LP_TARGET_FILE
					     ? lp_trampoline_fit(resolver, habits, body, has_tail_calls(resolver, body))
					     : LP_TRAMPOLINE_FITS;

	if (fit == LP_TRAMPOLINE_UNFIT)
		follow(exits, body);
	else
		add_return_probe(resolver, body);
	return fit;
}

static struct lp_error *explain_no_returns(struct lp_resolver *resolver, size_t inlined_count)
{
	const struct lp_point *point = resolver->point;

	if (inlined_count)
		return lp_error_hint(lp_error_at(LP_NO_CODE, point->column,
						 "'%s' is always inlined, so it has no return", point->function),
				     "probe the line of its return statement; -L %s shows the lines", point->function);
	return lp_error_at(LP_NO_CODE, point->column, "'%s' never returns", point->function);
}

struct lp_error *lp_add_returns(struct lp_resolver *resolver, const struct lp_named_function *function)
{
	struct lp_stack_habits habits = lp_stack_habits_of(resolver->binary);
	struct exits exits = { .resolver = resolver, .function = function };
	size_t inlined_count = 0;
	bool may_be_too_deep = false;

	LP_EACH(copy, &function->copies) {
		if (!lp_copy_starts_call(resolver, copy))
			continue;
		if (lp_copy_is_inlined(copy))
			inlined_count++;
		else
			may_be_too_deep |= add_returns_of(&exits, habits, copy->body) == LP_TRAMPOLINE_FITS_UNLESS_DEEP;
	}
	for (size_t i = 0; i < exits.bodies.count; i++)
		add_exits_of(&exits, exits.bodies.items[i]);
	LP_RELEASE(&exits.bodies);
	if (!resolver->sites->count && !resolver->refusal)
		return explain_no_returns(resolver, inlined_count);
	if (may_be_too_deep)
		lp_notice(resolver->notices, LP_NOTE,
			  "if %s recurses through a pointer, the kernel drops its returns more than 64 calls deep",
			  resolver->point->function);
	if (exits.tail_call_count)
		lp_notice(resolver->notices, LP_NOTE,
			  "%s can end in a tail call: that hit comes before the callee runs, and has no result",
			  resolver->point->function);
	if (inlined_count && !resolver->options->no_inlines)
		lp_notice(
			resolver->notices, LP_WARNING,
			"%s is also inlined in %zu place%s, where it has no return to probe; a line of it covers those",
			resolver->point->function, inlined_count, lp_plural(inlined_count));
	return NULL;
}
