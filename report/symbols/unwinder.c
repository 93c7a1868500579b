/* Walks a stack dump from frame to frame by the rows of the call frame information. */
#include "unwinder.h"
#include "dso.h"
#include "frame_rules.h"

enum { MAX_FRAMES = 8192, MAX_PENDING_RETURNS = 256 };

struct pending_return {
	uint64_t cfa, runtime_address;
};

struct pending_returns {
	LP_ITEMS(struct pending_return); /* outermost first; some may have returned since */
};

struct lp_returns {
	struct lp_map threads;
};

static bool read_registers(const struct lp_stack_dump *dump, struct lp_frame_state *state)
{
	const struct lp_arch *arch = dump->arch;

	state->known = 0;
	for (unsigned int number = 0; arch && number < arch->register_count; number++) {
		uint64_t bit = 1ULL << arch->registers[number].perf_bit;
		size_t at = __builtin_popcountll(dump->register_mask & (bit - 1)) * sizeof(uint64_t);

		if ((dump->register_mask & bit) && at + sizeof(uint64_t) <= dump->registers.size) {
			memcpy(&state->registers[number], dump->registers.data + at, sizeof(uint64_t));
			state->known |= 1ULL << number;
		}
	}
	if (!arch || !lp_frame_knows(state, arch->program_counter) || !lp_frame_knows(state, arch->stack_pointer))
		return false;
	state->arch = arch;
	state->stack = dump->stack;
	state->stack_address = state->registers[arch->stack_pointer];
	return true;
}

static bool is_return_trampoline(const struct lp_mapping *mapping)
{
	return !mapping ||
	       (lp_dso_state(mapping->dso)->kind == LP_DSO_MEMORY && strcmp(mapping->dso->path, "[uprobes]") == 0);
}

static uint64_t real_return_address(struct lp_bytes pending_returns, uint64_t cfa)
{
	struct lp_cursor cursor = { .rest = pending_returns };
	struct pending_return pending;

	while (cursor.rest.size) {
		lp_read_into(&cursor, &pending, sizeof(pending));
		if (pending.cfa == cfa)
			return pending.runtime_address;
	}
	return 0;
}

/* For code that has no CFI, such as a JIT compiler's. */
static enum lp_step step_by_frame_pointer(struct lp_frame_state *state)
{
	const struct lp_arch *arch = state->arch;
	struct lp_cfi_row row = { .cfa = { LP_CFI_REGISTER, arch->frame_pointer, .offset = 16 },
				  .changed = 1ULL << arch->frame_pointer | 1ULL << arch->return_address_register };

	row.registers[arch->frame_pointer] = (struct lp_cfi_rule){ LP_CFI_AT_CFA, .offset = -16 };
	row.registers[arch->return_address_register] = (struct lp_cfi_rule){ LP_CFI_AT_CFA, .offset = -8 };
	return lp_frame_step(state, &row) == LP_STEP_TAKEN ? LP_STEP_TAKEN : LP_STEP_FAILED;
}

struct walk {
	struct lp_resolver *resolver;
	struct lp_address_space *space;
	struct lp_bytes pending_returns;
	struct lp_frame_state state;
	const struct lp_mapping *mapping;
	const struct lp_cfi_row *row;
	bool follows_call;
};

static uint64_t program_counter(const struct walk *walk)
{
	return walk->state.registers[walk->state.arch->program_counter];
}

/* Finds the mapping and the row of the frame that the walk is at. Neighbouring frames mostly share the mapping. */
static void look_up(struct walk *walk)
{
	uint64_t address = program_counter(walk);

	if (!walk->mapping || address < walk->mapping->runtime_start || address >= walk->mapping->runtime_end)
		walk->mapping = walk->space->find(walk->space, address);
	walk->row = walk->mapping ? lp_resolve_cfi(walk->resolver, walk->mapping, address - walk->follows_call) : NULL;
}

static enum lp_step step(struct walk *walk)
{
	struct lp_frame_state *state = &walk->state;
	bool is_jit = walk->mapping && lp_dso_state(walk->mapping->dso)->kind == LP_DSO_JIT;
	enum lp_step result = walk->row ? lp_frame_step(state, walk->row)
			      : is_jit	? step_by_frame_pointer(state)
					: LP_STEP_FAILED;

	if (result != LP_STEP_TAKEN)
		return result;
	walk->follows_call = !walk->row || !walk->row->is_signal_frame;
	look_up(walk);
	if (walk->row || !is_return_trampoline(walk->mapping))
		return LP_STEP_TAKEN;
	state->registers[state->arch->program_counter] =
		real_return_address(walk->pending_returns, state->registers[state->arch->stack_pointer]);
	look_up(walk);
	return walk->mapping ? LP_STEP_TAKEN : LP_STEP_FAILED;
}

static bool begin_walk(struct walk *walk, struct lp_resolver *resolver, struct lp_address_space *space,
		       const struct lp_stack_dump *dump)
{
	*walk = (struct walk){ .resolver = resolver, .space = space, .pending_returns = dump->pending_returns };
	if (!read_registers(dump, &walk->state))
		return false;
	look_up(walk);
	return true;
}

void lp_unwind(struct lp_resolver *resolver, struct lp_address_space *space, const struct lp_stack_dump *dump,
	       struct lp_callchain *chain)
{
	enum lp_step result = LP_STEP_TAKEN;
	struct walk walk;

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

uint64_t lp_frameless_caller(struct lp_resolver *resolver, struct lp_address_space *space,
			     const struct lp_stack_dump *dump)
{
	struct walk walk;

	if (!begin_walk(&walk, resolver, space, dump) || !walk.row || walk.row->is_signal_frame ||
	    (walk.row->cfa.kind == LP_CFI_REGISTER && walk.row->cfa.base_register == dump->arch->frame_pointer))
		return 0;
	return step(&walk) == LP_STEP_TAKEN ? program_counter(&walk) : 0;
}

struct lp_returns *lp_returns_new(void)
{
	struct lp_returns *returns = LP_NEW(struct lp_returns);

	returns->threads = LP_MAP_OF(struct pending_returns);
	return returns;
}

void lp_returns_enter(struct lp_returns *returns, uint32_t tid, struct lp_address_space *space,
		      const struct lp_stack_dump *helper_hit)
{
	struct lp_frame_state state;
	struct pending_return entered;

	if (!read_registers(helper_hit, &state))
		return;
	entered.cfa = state.stack_address + state.arch->call_push_size;
	if (state.arch->call_push_size)
		entered.runtime_address = lp_read_u64(&(struct lp_cursor){ .rest = state.stack });
	else
		entered.runtime_address = lp_frame_knows(&state, state.arch->return_address_register)
						  ? state.registers[state.arch->return_address_register]
						  : 0;

	/* After a tail call from another probed function the trampoline is there already, and stands for the same. */
	if (is_return_trampoline(space->find(space, entered.runtime_address)))
		return;
	struct pending_returns *pending = lp_map_insert(&returns->threads, &tid, sizeof(tid), NULL);

	while (pending->count && pending->items[pending->count - 1].cfa <= entered.cfa)
		pending->count--;
	if (pending->count < MAX_PENDING_RETURNS)
		LP_PUSH(pending, entered);
}

struct lp_bytes lp_returns_pending(const struct lp_returns *returns, uint32_t tid)
{
	const struct pending_returns *pending = lp_map_find(&returns->threads, &tid, sizeof(tid));

	if (!pending)
		return (struct lp_bytes){ 0 };
	return (struct lp_bytes){ (const uint8_t *)pending->items, pending->count * sizeof(*pending->items) };
}

void lp_returns_forget_thread(struct lp_returns *returns, uint32_t tid)
{
	struct pending_returns *pending = lp_map_find(&returns->threads, &tid, sizeof(tid));

	if (pending)
		LP_RELEASE(pending);
}

void lp_returns_forget_all(struct lp_returns *returns)
{
	LP_EACH(pending, &returns->threads.values)
		LP_RELEASE((struct pending_returns *)*pending);
	lp_map_release(&returns->threads);
}

void lp_returns_free(struct lp_returns *returns)
{
	if (returns)
		lp_returns_forget_all(returns);
	free(returns);
}
