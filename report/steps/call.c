/* The steps of one call, in bounded memory. */
#include "steps.h"

enum { HEAD_SIZE = 16 << 20, TAIL_SIZE = 4 << 20 };

size_t lp_value_size(const struct lp_value *value)
{
	size_t size = sizeof(*value) + (value->name ? strlen(value->name) + sizeof(uint64_t) : 0);

	for (size_t i = 0; value->items && i < value->length; i++)
		size += lp_value_size(&value->items[i]);
	return size + (value->text ? value->length + sizeof(uint64_t) : 0);
}

/* Drops the steps of the older tail, and lets the newer one take its place. */
static void start_tail(struct lp_stepped_call *call)
{
	struct lp_step *older = call->steps.items + call->head_count;
	size_t dropped = call->older_tail_count, kept = call->steps.count - call->head_count - dropped;

	memmove(older, older + dropped, kept * sizeof(*older));
	call->steps.count -= dropped;
	call->omitted += dropped;
	older->omitted_before = call->omitted;
	call->size -= call->tail_sizes[0];
	lp_arena_release(&call->tails[0]);
	call->tails[0] = call->tails[1];
	call->tail_sizes[0] = call->tail_sizes[1];
	call->older_tail_count = kept;
	call->tails[1] = (struct lp_arena){ 0 };
	call->tail_sizes[1] = 0;
}

void lp_stepped_call_add(struct lp_stepped_call *call, struct lp_step step)
{
	bool is_in_head = call->head_count == call->steps.count && call->size < HEAD_SIZE;
	size_t size = sizeof(step);

	if (call->tail_sizes[1] >= TAIL_SIZE)
		start_tail(call);
	struct lp_arena *arena = is_in_head ? &call->head : &call->tails[1];
	struct lp_value *changed = LP_ARENA_ARRAY(arena, struct lp_value, step.changed_count);

	for (size_t i = 0; i < step.changed_count; i++) {
		changed[i] = lp_value_copy(arena, &step.changed[i]);
		size += lp_value_size(&changed[i]);
	}
	step.changed = changed;
	LP_PUSH(&call->steps, step);
	call->size += size;
	call->head_count += is_in_head;
	call->tail_sizes[1] += is_in_head ? 0 : size;
}

void lp_stepped_call_free(struct lp_stepped_call *call)
{
	if (!call)
		return;
	LP_RELEASE(&call->steps);
	lp_arena_release(&call->head);
	lp_arena_release(&call->tails[0]);
	lp_arena_release(&call->tails[1]);
	free(call);
}

const char *lp_call_end_text(enum lp_call_end end)
{
	static const char *const texts[] = {
		[LP_CALL_RETURNED] = "returned",	[LP_CALL_TAIL_CALLED] = "tail call",
		[LP_CALL_INLINED] = "inlined",		[LP_CALL_NO_RETURN] = "no return was seen",
		[LP_CALL_LOST_HITS] = "hits were lost", [LP_CALL_NO_ROOM] = "too many calls were open",
	};

	return texts[end];
}
