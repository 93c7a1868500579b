/*
 * A walk by frame pointers skips the caller of a function that has no frame, and without a copy of the stack its return
 * address is gone. The code still tells it: the next return address follows a call of the skipped function.
 */
#include "../symbols/dso.h"
#include "unwinder.h"

#include "internal/dwarf/instructions.h"
#include "internal/dwarf/symbols.h"

enum { MAX_FUNCTION_SIZE = 1 << 16 };

struct instructions {
	LP_ITEMS(struct lp_instruction);
};

struct caller_search {
	struct lp_binary *binary;
	struct lp_decoder *decoder;
	uint64_t callee; /* the link address of the frameless function; 0 if it is in another file */
};

static const struct lp_symbol *function_starting_at(const struct caller_search *search, uint64_t link_address)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(search->binary, link_address);

	return symbol && symbol->link_address == link_address && symbol->kind == LP_SYMBOL_FUNCTION ? symbol : NULL;
}

static bool decode_at(const struct caller_search *search, uint64_t link_address, struct lp_instruction *ret)
{
	return lp_decode(search->decoder, lp_binary_bytes_at(search->binary, link_address), link_address, ret);
}

static const struct lp_symbol *called_before(const struct caller_search *search, uint64_t return_address)
{
	size_t size = lp_binary_arch(search->binary)->call_size;
	struct lp_instruction call;

	if (!decode_at(search, return_address - size, &call) || call.flow != LP_FLOW_CALL || call.size != size)
		return NULL;
	return function_starting_at(search, call.target);
}

/* Its calls and the jumps that may leave it. False if some of its code cannot be read. */
static bool list_exits(const struct caller_search *search, const struct lp_symbol *function, struct instructions *exits)
{
	struct lp_instruction it;

	if (!function->size || function->size > MAX_FUNCTION_SIZE)
		return false;
	for (uint64_t at = 0; at < function->size; at += it.size) {
		if (!decode_at(search, function->link_address + at, &it))
			return false;
		if (it.flow == LP_FLOW_CALL || it.flow == LP_FLOW_INDIRECT_JUMP ||
		    (it.target && it.target - function->link_address >= function->size))
			LP_PUSH(exits, it);
	}
	return true;
}

/* Whether a call of something else could end in the callee with no frame between, as by a pointer or a tail call. */
static bool may_pass_on(const struct caller_search *search, const struct lp_instruction *call)
{
	const struct lp_symbol *function = function_starting_at(search, call->target);
	LP_SCOPED_FREE struct instructions exits = { 0 };

	if (!call->target || !search->callee || (function && !list_exits(search, function, &exits)))
		return true;
	return LP_ANY(it, &exits, it->flow != LP_FLOW_CALL && it->target == search->callee);
}

/* The return address of the one call that can have led to the callee, or 0. */
static uint64_t only_call(const struct caller_search *search, const struct lp_symbol *function)
{
	LP_SCOPED_FREE struct instructions exits = { 0 };
	const struct lp_instruction *found = NULL;

	if (!list_exits(search, function, &exits))
		return 0;
	LP_EACH(it, &exits) {
		bool is_candidate = exits.count == 1 || (it->target && it->target == search->callee);

		/* After a tail call the function is rightly missing from the stack. */
		if (it->flow != LP_FLOW_CALL || (is_candidate && found))
			return 0;
		found = is_candidate ? it : found;
	}
	if (!found || LP_ANY(it, &exits, it != found && may_pass_on(search, it)))
		return 0;
	return found->address + found->size;
}

static int64_t find_distance(struct lp_dso_state *dso, struct lp_chain_gap gap)
{
	LP_SCOPED(lp_decoder) *decoder = NULL;
	uint64_t return_address;

	lp_dso_open(dso);
	if (!dso->binary || !lp_binary_arch(dso->binary) ||
	    !lp_binary_link_address(dso->binary, gap.return_offset, &return_address))
		return 0;
	LP_SCOPED(lp_error) *err = lp_decoder_new(lp_binary_arch(dso->binary), &decoder);
	struct caller_search search = { dso->binary, decoder, gap.callee };
	const struct lp_symbol *called = err ? NULL : called_before(&search, return_address);
	uint64_t skipped = called && called->link_address != gap.callee ? only_call(&search, called) : 0;

	return skipped ? (int64_t)(skipped - return_address) : 0;
}

uint64_t lp_skipped_caller(const struct lp_location *callee, const struct lp_mapping *mapping, uint64_t runtime_return)
{
	uint64_t callee_start;

	if (!mapping || lp_dso_state(mapping->dso)->kind != LP_DSO_FILE ||
	    !lp_location_symbol_start(callee, &callee_start))
		return 0;
	struct lp_dso_state *dso = lp_dso_state(mapping->dso);
	struct lp_chain_gap gap = { runtime_return - mapping->runtime_start + mapping->offset,
				    callee->dso == mapping->dso ? callee_start : 0 };
	bool is_new;

	pthread_mutex_lock(&dso->lock);
	int64_t *known = lp_map_insert(&dso->gaps, &gap, sizeof(gap), &is_new);
	int64_t distance = *known = is_new ? find_distance(dso, gap) : *known;

	pthread_mutex_unlock(&dso->lock);
	return distance ? runtime_return + distance : 0;
}
