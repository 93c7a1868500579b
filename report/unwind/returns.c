/* The real return addresses behind the trampolines of return probes. */
#include "../symbols/dso.h"
#include "frame_rules.h"
#include "unwinder.h"

enum { MAX_PENDING_RETURNS = 256 };

bool lp_is_return_trampoline(const struct lp_mapping *mapping)
{
	return !mapping ||
	       (lp_dso_state(mapping->dso)->kind == LP_DSO_MEMORY && strcmp(mapping->dso->path, "[uprobes]") == 0);
}

uint64_t lp_real_return_address(struct lp_bytes pending_returns, uint64_t cfa)
{
	struct lp_cursor cursor = { .rest = pending_returns };
	struct lp_pending_return pending;

	while (cursor.rest.size) {
		lp_read_into(&cursor, &pending, sizeof(pending));
		if (pending.cfa == cfa)
			return pending.runtime_address;
	}
	return 0;
}

static void drop_returned(struct lp_pending_returns *pending, uint64_t stack_pointer)
{
	while (pending->count && pending->items[pending->count - 1].cfa <= stack_pointer)
		pending->count--;
}

void lp_returns_enter(struct lp_pending_returns *pending, const struct lp_space *space,
		      const struct lp_stack_dump *helper_hit)
{
	struct lp_frame_state state;
	struct lp_pending_return entered;

	if (!lp_frame_from_dump(helper_hit, &state))
		return;
	entered.cfa = state.stack_address + state.arch->call_push_size;
	if (state.arch->call_push_size)
		entered.runtime_address = lp_read_u64(&(struct lp_cursor){ .rest = state.stack });
	else
		entered.runtime_address = lp_frame_knows(&state, state.arch->return_address_register)
						  ? state.registers[state.arch->return_address_register]
						  : 0;

	/* After a tail call from another probed function the trampoline is there already, and stands for the same. */
	if (lp_is_return_trampoline(lp_space_find(space, entered.runtime_address)))
		return;
	drop_returned(pending, entered.cfa);
	if (pending->count < MAX_PENDING_RETURNS)
		LP_PUSH(pending, entered);
}

static bool is_known_trampoline(const struct lp_space *space, uint64_t word)
{
	const struct lp_mapping *mapping = word < PERF_CONTEXT_MAX ? lp_space_find(space, word) : NULL;

	return mapping && lp_is_return_trampoline(mapping);
}

static bool has_innermost(const struct lp_pending_returns *pending, const struct lp_callchain *chain)
{
	enum { CALLER = 2 }; /* after the marker and the hit's own address */

	return pending->count && chain->count > CALLER &&
	       chain->items[CALLER] == pending->items[pending->count - 1].runtime_address;
}

void lp_returns_restore(struct lp_pending_returns *pending, const struct lp_space *space,
			const struct lp_stack_dump *dump, struct lp_callchain *chain)
{
	struct lp_frame_state state;
	size_t count = 0;

	if (!pending->count || !lp_frame_from_dump(dump, &state))
		return;
	/* With a link register, a function that has pushed nothing yet has its stack pointer at its CFA. */
	drop_returned(pending, state.stack_address - !state.arch->call_push_size);
	LP_EACH(word, chain)
		count += is_known_trampoline(space, *word);
	/* The innermost may be missing: a frame pointer walk skips that caller, so it was put in as it is. */
	if (count > pending->count || pending->count - count > (size_t)has_innermost(pending, chain))
		return;
	LP_EACH(word, chain)
		if (is_known_trampoline(space, *word))
			*word = pending->items[--count].runtime_address;
}
