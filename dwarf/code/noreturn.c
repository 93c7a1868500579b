/* Calls that do not come back. What follows one is another block, which the call only seems to lead to. */
#include "private.h"

#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

static bool is_known_not_to_return(const char *name)
{
	return lp_is_listed(name,
			    "abort exit _exit _Exit quick_exit err errx pthread_exit *longjmp* __assert*fail "
			    "__stack_chk_fail __cxa_throw* __cxa_rethrow __cxa_bad_* _Unwind_Resume _ZSt*__throw_* "
			    "_ZSt9terminatev runtime.panic[A-Z]* runtime.panicdivide runtime.panicshift "
			    "runtime.panicdottype* runtime.gopanic runtime.throw");
}

static bool has_way_out(struct lp_code *code, const struct lp_symbol *function)
{
	struct lp_instruction instruction;

	for (uint64_t offset = 0; offset < function->size; offset += instruction.size) {
		if (!lp_code_decode(code, function->link_address + offset, &instruction) ||
		    instruction.flow == LP_FLOW_RETURN || instruction.flow == LP_FLOW_INDIRECT_JUMP)
			return true;
		if (instruction.flow != LP_FLOW_CALL && instruction.target &&
		    instruction.target - function->link_address >= function->size)
			return true;
	}
	return !function->size;
}

const struct lp_symbol *lp_code_callee(struct lp_code *code, const struct lp_instruction *call)
{
	if (call->flow != LP_FLOW_CALL || (!call->target && !call->reference))
		return NULL;

	uint64_t address = call->target ?: lp_binary_pointer_at(code->binary, call->reference);
	const struct lp_symbol *callee = address ? lp_binary_symbol_at(code->binary, address) : NULL;

	return callee && callee->link_address == address ? callee : NULL;
}

bool lp_code_never_returns(struct lp_code *code, const struct lp_instruction *call)
{
	uint64_t key = call->target ?: call->reference;
	bool is_new, *answer = lp_map_insert(&code->never_returns, &key, sizeof(key), &is_new);

	if (is_new && key) {
		const struct lp_symbol *callee = lp_code_callee(code, call);

		*answer = callee && (is_known_not_to_return(callee->name) || !has_way_out(code, callee));
	}
	return *answer;
}

bool lp_code_is_dead_end(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node)
{
	struct lp_instruction call = node->instruction;

	if (call.flow != LP_FLOW_CALL || !node->successors.count)
		return false;
	/* Unoptimised Rust calls its panics through a register that it has just set. */
	if (!call.target && !call.reference && node != graph->entry && !node->is_jumped_to)
		*(node[-1].instruction.loads_reference ? &call.reference : &call.target) =
			node[-1].instruction.reference;
	/* Only where something else leads to what follows is there reason to doubt that a call returns. */
	return (node[1].is_jumped_to || node[1].instruction.is_inert) && lp_code_never_returns(code, &call);
}
