/* Walks a stack dump from frame to frame by the rows of the call frame information. */
#include "unwinder.h"
#include "../symbols/dso.h"
#include "frame_rules.h"

enum { MAX_FRAMES = 8192 };

/* For code that has no CFI, such as a JIT compiler's. */
static enum lp_unwind_step step_by_frame_pointer(struct lp_frame_state *state)
{
	const struct lp_arch *arch = state->arch;
	struct lp_cfi_row row = { .cfa = { LP_CFI_REGISTER, arch->frame_pointer, .offset = 16 },
				  .changed = 1ULL << arch->frame_pointer | 1ULL << arch->return_address_register };

	row.registers[arch->frame_pointer] = (struct lp_cfi_rule){ LP_CFI_AT_CFA, .offset = -16 };
	row.registers[arch->return_address_register] = (struct lp_cfi_rule){ LP_CFI_AT_CFA, .offset = -8 };
	return lp_frame_step(state, &row) == LP_STEP_TAKEN ? LP_STEP_TAKEN : LP_STEP_FAILED;
}

struct frame_walk {
	struct lp_location_cache *resolver;
	const struct lp_space *space;
	struct lp_bytes pending_returns;
	struct lp_frame_state state;
	const struct lp_mapping *mapping;
	const struct lp_cfi_row *row;
	bool follows_call;
};

static uint64_t program_counter(const struct frame_walk *walk)
{
	return walk->state.registers[walk->state.arch->program_counter];
}

/* Finds the mapping and the row of the frame that the walk is at. */
static void look_up(struct frame_walk *walk)
{
	uint64_t address = program_counter(walk);

	walk->mapping = lp_space_find(walk->space, address);
	walk->row = walk->mapping ? lp_resolve_cfi(walk->resolver, walk->mapping, address - walk->follows_call) : NULL;
}

static enum lp_unwind_step step(struct frame_walk *walk)
{
	struct lp_frame_state *state = &walk->state;
	bool is_jit = walk->mapping && lp_dso_state(walk->mapping->dso)->kind == LP_DSO_JIT;
	enum lp_unwind_step result = walk->row ? lp_frame_step(state, walk->row)
				     : is_jit  ? step_by_frame_pointer(state)
					       : LP_STEP_FAILED;

	if (result != LP_STEP_TAKEN)
		return result;
	walk->follows_call = !walk->row || !walk->row->is_signal_frame;
	look_up(walk);
	if (walk->row || !lp_is_return_trampoline(walk->mapping))
		return LP_STEP_TAKEN;
	state->registers[state->arch->program_counter] =
		lp_real_return_address(walk->pending_returns, state->registers[state->arch->stack_pointer]);
	look_up(walk);
	return walk->mapping ? LP_STEP_TAKEN : LP_STEP_FAILED;
}

static bool begin_walk(struct frame_walk *walk, struct lp_location_cache *resolver, const struct lp_space *space,
		       const struct lp_stack_dump *dump)
{
	*walk = (struct frame_walk){ .resolver = resolver, .space = space, .pending_returns = dump->pending_returns };
	if (!lp_frame_from_dump(dump, &walk->state))
		return false;
	look_up(walk);
	return true;
}

void lp_unwind(struct lp_location_cache *resolver, const struct lp_space *space, const struct lp_stack_dump *dump,
	       struct lp_callchain *chain)
{
	enum lp_unwind_step result = LP_STEP_TAKEN;
	struct frame_walk walk;

	if (!begin_walk(&walk, resolver, space, dump))
		return;
	for (size_t depth = 0; result == LP_STEP_TAKEN && depth < MAX_FRAMES; depth++) {
		/* A signal handler "returns" to the first instruction of the signal trampoline. */
		if (!walk.follows_call || (walk.row && walk.row->is_signal_frame))
			LP_PUSH(chain, PERF_CONTEXT_USER);
		LP_PUSH(chain, program_counter(&walk));
		result = step(&walk);
	}
	if (result != LP_STEP_OUTERMOST)
		LP_PUSH(chain, PERF_CONTEXT_USER);
}

uint64_t lp_frameless_caller(struct lp_location_cache *resolver, const struct lp_space *space,
			     const struct lp_stack_dump *dump)
{
	struct frame_walk walk;

	if (!begin_walk(&walk, resolver, space, dump) || !walk.row || walk.row->is_signal_frame ||
	    (walk.row->cfa.kind == LP_CFI_REGISTER && walk.row->cfa.base_register == dump->arch->frame_pointer))
		return 0;
	return step(&walk) == LP_STEP_TAKEN ? program_counter(&walk) : 0;
}
