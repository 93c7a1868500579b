/* Numbers the values at the start of each block, by passes in reverse postorder until nothing changes. */
#include "internal/dwarf/numbering.h"

#include "private.h"

#include "internal/base/string.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/symbols.h"

enum { MAX_PLACES = 512, MAX_CELLS = 1 << 21, MAX_PASSES = 24, FROM_CFA = UINT8_MAX };

struct slot {
	int64_t offset;
	uint8_t base, size;
};

/* What an instruction does to the places. */
struct step {
	uint64_t read, changed; /* of the registers */
	lp_place_number slot;	/* that it reads or writes */
	lp_place_number source; /* of a copy */
	bool reads_slot;
	uint8_t written_size;
};

/* The node reads the value, or ends a path to a join past which it is read as part of a merged one. */
struct use {
	struct lp_value_number value;
	const struct lp_node *node;
};

struct use_list {
	LP_ITEMS(struct use);
};

struct lp_numbering {
	const struct lp_blocks *blocks;
	struct slot slots[MAX_PLACES];
	size_t place_count;
	struct step *steps;		       /* by node */
	struct lp_value_number *starts, *ends; /* by block and place */
	struct use_list uses;		       /* by value */
};

bool lp_code_rebase_on_cfa(const struct lp_code *code, const struct lp_node *node, unsigned int base, int64_t *offset)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(code->binary, node->instruction.address);

	if (node->has_frame_size && base == code->arch->stack_pointer)
		*offset = (int64_t)((uint64_t)*offset - node->frame_size);
	else if (row && row->cfa.kind == LP_CFI_REGISTER && row->cfa.base_register == base)
		*offset = (int64_t)((uint64_t)*offset - (uint64_t)row->cfa.offset);
	else
		return false;
	return true;
}

static bool name_slot(const struct lp_code *code, const struct lp_node *node, unsigned int base, int64_t offset,
		      struct slot *ret)
{
	if (base != code->arch->stack_pointer && base != code->arch->frame_pointer)
		return false;

	bool is_from_cfa = lp_code_rebase_on_cfa(code, node, base, &offset);

	*ret = (struct slot){ offset, is_from_cfa ? FROM_CFA : base, 0 };
	return is_from_cfa || base == code->arch->stack_pointer;
}

static lp_place_number find_slot(const struct lp_numbering *numbering, struct slot slot)
{
	for (size_t place = LP_FIRST_SLOT_PLACE; place < numbering->place_count; place++)
		if (numbering->slots[place].offset == slot.offset && numbering->slots[place].base == slot.base)
			return place;
	return LP_NO_PLACE;
}

lp_place_number lp_numbering_slot(const struct lp_numbering *numbering, const struct lp_node *node, unsigned int base,
				  int64_t offset)
{
	struct slot slot;

	return name_slot(numbering->blocks->code, node, base, offset, &slot) ? find_slot(numbering, slot) : LP_NO_PLACE;
}

static lp_place_number add_slot(struct lp_numbering *numbering, const struct lp_node *node, struct lp_access access)
{
	struct slot slot;

	if (!(access.reads || access.writes) || access.is_indexed ||
	    !name_slot(numbering->blocks->code, node, access.base, access.offset, &slot))
		return LP_NO_PLACE;

	lp_place_number place = find_slot(numbering, slot);

	if (place == LP_NO_PLACE && numbering->place_count < MAX_PLACES) {
		place = numbering->place_count++;
		numbering->slots[place] = slot;
	}
	if (place != LP_NO_PLACE)
		numbering->slots[place].size = LP_MAX(numbering->slots[place].size, access.size);
	return place;
}

/* Go's functions keep no register, but the routines that its compiler calls behind the program's back keep most. */
static uint64_t changed_by_call(const struct lp_code *code, const struct lp_body *body, const struct lp_node *node)
{
	const struct lp_arch *arch = code->arch;
	uint64_t kept = 0;

	if (lp_unit_habits(body->unit)->language == LP_LANGUAGE_GO) {
		const struct lp_symbol *callee = lp_binary_symbol_at(code->binary, node->instruction.target);

		return callee && (lp_starts_with(callee->name, "runtime.gcWriteBarrier") ||
				  lp_starts_with(callee->name, "runtime.duff"))
			       ? 0
			       : UINT64_MAX;
	}
	for (unsigned int i = 0; i < LP_MIN(arch->register_count, LP_FIRST_VECTOR_PLACE); i++)
		kept |= (uint64_t)arch->registers[i].callee_saved << i;
	return ~kept;
}

static struct step step_of(struct lp_numbering *numbering, const struct lp_node *node)
{
	struct lp_register_use use = lp_code_register_use(numbering->blocks->code, node);
	struct step step = { .read = lp_places_read(use),
			     .changed = lp_places_changed(use),
			     .slot = add_slot(numbering, node, use.access),
			     .source = LP_NO_PLACE,
			     .reads_slot = use.access.reads,
			     .written_size = use.access.writes ? use.access.size : 0 };

	if (step.slot != LP_NO_PLACE)
		step.read &= ~(1ULL << use.access.base);
	/* An access by the frame pointer may have been restated as one by the stack pointer. */
	if (step.slot != LP_NO_PLACE && use.is_copy && __builtin_popcountll(step.read) > use.access.writes)
		step.read &= ~(1ULL << numbering->blocks->code->arch->frame_pointer);
	/* Which registers a call or a return is meant to have is not known. */
	if (node->instruction.flow == LP_FLOW_CALL || node->instruction.flow == LP_FLOW_RETURN)
		step.read = 0;
	if (node->instruction.flow == LP_FLOW_CALL)
		step.changed = changed_by_call(numbering->blocks->code, numbering->blocks->body, node);
	else if (use.is_copy && use.access.reads)
		step.source = step.slot;
	else if (use.is_copy && __builtin_popcountll(step.read) == 1 &&
		 (!use.access.writes || step.slot != LP_NO_PLACE))
		step.source = __builtin_ctzll(step.read);
	return step;
}

static void run_step(const struct lp_numbering *numbering, const struct lp_node *node, struct lp_value_number *values)
{
	uint32_t index = node - numbering->blocks->graph->items;
	const struct step *step = &numbering->steps[index];
	struct lp_value_number copied =
		step->source == LP_NO_PLACE ? (struct lp_value_number){ 0 } : values[step->source];

	for (uint64_t rest = step->changed; rest; rest &= rest - 1) {
		lp_place_number place = __builtin_ctzll(rest);

		values[place] = copied.origin ? copied : (struct lp_value_number){ index, place, LP_ORIGIN_COMPUTED };
	}
	if (step->slot == LP_NO_PLACE || !step->written_size)
		return;

	const struct slot *written = &numbering->slots[step->slot];

	for (size_t place = LP_FIRST_SLOT_PLACE; place < numbering->place_count; place++) {
		int64_t distance = numbering->slots[place].offset - written->offset;

		if (numbering->slots[place].base == written->base && distance >= 0 && distance < step->written_size)
			values[place] = (struct lp_value_number){ index, place, LP_ORIGIN_COMPUTED };
	}
	if (copied.origin)
		values[step->slot] = copied;
}

static struct lp_value_number *start_of(const struct lp_numbering *numbering, const struct lp_block *block)
{
	return numbering->starts + block->number * numbering->place_count;
}

static struct lp_value_number *end_of(const struct lp_numbering *numbering, const struct lp_block *block)
{
	return numbering->ends + block->number * numbering->place_count;
}

static bool come_alike(const struct lp_numbering *numbering, const struct lp_block *block, size_t a, size_t b)
{
	return LP_ALL(before, &block->predecessors,
		      lp_is_same_value(end_of(numbering, *before)[a], end_of(numbering, *before)[b]));
}

/* A path that has not been numbered yet says nothing, and neither does a loop that leaves the place as it found it. */
static void merge(const struct lp_numbering *numbering, const struct lp_block *block, struct lp_value_number *values)
{
	uint32_t first = block->first - numbering->blocks->graph->items;

	for (size_t place = 0; place < numbering->place_count; place++) {
		struct lp_value_number own = { first, place, LP_ORIGIN_MERGED }, common = { 0 };
		struct lp_value_number so_far = start_of(numbering, block)[place];

		if (block->is_root) {
			values[place] = (struct lp_value_number){ first, place, LP_ORIGIN_PASSED };
			continue;
		}
		LP_EACH(before, &block->predecessors) {
			struct lp_value_number value = end_of(numbering, *before)[place];

			if (value.origin && !(lp_is_same_value(value, so_far) && lp_block_dominates(block, *before)))
				common = !common.origin || lp_is_same_value(common, value) ? value : own;
		}
		for (size_t other = 0; other < place && lp_is_same_value(common, own); other++)
			if (values[other].origin == LP_ORIGIN_MERGED && values[other].node == first &&
			    come_alike(numbering, block, other, place))
				common = values[other];
		values[place] = common;
	}
}

static bool number_blocks(struct lp_numbering *numbering)
{
	size_t size = numbering->place_count * sizeof(struct lp_value_number);
	struct lp_value_number values[MAX_PLACES];
	bool has_changed = true;

	for (int pass = 0; has_changed && pass < MAX_PASSES; pass++) {
		has_changed = false;
		LP_EACH(each, &numbering->blocks->order) {
			const struct lp_block *block = *each;

			merge(numbering, block, values);
			if (!memcmp(start_of(numbering, block), values, size))
				continue;
			has_changed = true;
			memcpy(start_of(numbering, block), values, size);
			for (const struct lp_node *node = block->first; node <= block->last; node++)
				run_step(numbering, node, values);
			memcpy(end_of(numbering, block), values, size);
		}
	}
	return !has_changed;
}

static int compare_values(struct lp_value_number a, struct lp_value_number b)
{
	return LP_COMPARE(a.node, b.node) ?: LP_COMPARE(a.place, b.place) ?: LP_COMPARE(a.origin, b.origin);
}

static int by_value(const void *a, const void *b)
{
	const struct use *first = a, *second = b;

	return compare_values(first->value, second->value) ?: LP_COMPARE(first->node, second->node);
}

static void add_reads(const struct lp_numbering *numbering, const struct lp_block *block, struct use_list *uses)
{
	struct lp_value_number values[MAX_PLACES];

	memcpy(values, start_of(numbering, block), numbering->place_count * sizeof(*values));
	for (const struct lp_node *node = block->first; node <= block->last; run_step(numbering, node++, values)) {
		const struct step *step = &numbering->steps[node - numbering->blocks->graph->items];

		for (uint64_t rest = step->read; rest; rest &= rest - 1)
			LP_PUSH(uses, { values[__builtin_ctzll(rest)], node });
		if (step->reads_slot && step->slot != LP_NO_PLACE)
			LP_PUSH(uses, { values[step->slot], node });
	}
}

/* The list grows as it is gone through, since a value that is merged into a needed one is needed. */
static void add_merges(const struct lp_numbering *numbering, struct use_list *uses)
{
	const struct lp_blocks *blocks = numbering->blocks;
	LP_SCOPED_FREE bool *is_done = lp_alloc(blocks->count * numbering->place_count, sizeof(bool));

	for (size_t i = 0; i < uses->count; i++) {
		struct lp_value_number value = uses->items[i].value;

		if (value.origin != LP_ORIGIN_MERGED)
			continue;

		const struct lp_block *join = lp_block_of(blocks, &blocks->graph->items[value.node]);
		bool *is_listed = &is_done[join->number * numbering->place_count + value.place];

		LP_EACH(before, &join->predecessors)
			if (!*is_listed)
				LP_PUSH(uses, { end_of(numbering, *before)[value.place], (*before)->last });
		*is_listed = true;
	}
}

static const struct lp_numbering *number(struct lp_code *code, const struct lp_body *body)
{
	const struct lp_blocks *blocks = lp_code_blocks(code, body);
	struct lp_numbering *numbering = LP_ARENA_NEW(&code->arena, struct lp_numbering);
	LP_SCOPED_FREE struct use_list uses = { 0 };

	numbering->blocks = blocks;
	numbering->place_count = LP_FIRST_SLOT_PLACE;
	numbering->steps = LP_ARENA_ARRAY(&code->arena, struct step, blocks->graph->count);
	LP_EACH(node, blocks->graph)
		numbering->steps[node - blocks->graph->items] = step_of(numbering, node);

	size_t cells = blocks->count * numbering->place_count;

	if (cells > MAX_CELLS)
		return NULL;

	numbering->ends = LP_ARENA_ARRAY(&code->arena, struct lp_value_number, cells);
	numbering->starts = LP_ARENA_ARRAY(&code->arena, struct lp_value_number, cells);
	if (!number_blocks(numbering))
		return NULL;
	LP_EACH(block, &blocks->order)
		add_reads(numbering, *block, &uses);
	add_merges(numbering, &uses);
	LP_SORT(&uses, by_value);
	numbering->uses = (struct use_list){ LP_ARENA_ITEMS(&code->arena, &uses), .count = uses.count };
	return numbering;
}

const struct lp_numbering *lp_code_numbering(struct lp_code *code, const struct lp_body *body)
{
	struct lp_function_code *function = lp_code_of(code, body);

	if (!function->has_numbering)
		function->numbering = number(code, body);
	function->has_numbering = true;
	return function->numbering;
}

struct lp_value_number lp_numbering_value(const struct lp_numbering *numbering, const struct lp_node *node,
					  lp_place_number place)
{
	const struct lp_block *block = lp_block_of(numbering->blocks, node);
	struct lp_value_number values[MAX_PLACES];

	if (place >= numbering->place_count)
		return (struct lp_value_number){ 0 };
	memcpy(values, start_of(numbering, block), numbering->place_count * sizeof(*values));
	for (const struct lp_node *earlier = block->first; earlier < node; earlier++)
		run_step(numbering, earlier, values);
	return values[place];
}

void lp_numbering_trace(const struct lp_numbering *numbering, struct lp_value_number value,
			struct lp_value_numbers *values)
{
	const struct lp_blocks *blocks = numbering->blocks;
	LP_SCOPED(lp_map) seen = { 0 };

	lp_map_insert(&seen, &value, sizeof(value), NULL);
	LP_PUSH(values, value);
	for (size_t i = values->count - 1; i < values->count; i++) {
		value = values->items[i];
		if (value.origin != LP_ORIGIN_MERGED)
			continue;
		LP_EACH(before, &lp_block_of(blocks, &blocks->graph->items[value.node])->predecessors) {
			struct lp_value_number input = end_of(numbering, *before)[value.place];

			if (lp_map_add(&seen, &input, sizeof(input)))
				LP_PUSH(values, input);
		}
	}
}

static struct use_list uses_of(const struct lp_numbering *numbering, struct lp_value_number value)
{
	size_t first = LP_COUNT_LEADING(use, &numbering->uses, compare_values(use->value, value) < 0);
	size_t end = LP_COUNT_LEADING(use, &numbering->uses, compare_values(use->value, value) <= 0);

	return (struct use_list){ first < end ? &numbering->uses.items[first] : NULL, .count = end - first };
}

bool lp_numbering_is_used(const struct lp_numbering *numbering, struct lp_value_number value)
{
	return uses_of(numbering, value).count;
}

/* Past the block where it arises, the number stands for the next round's value. */
bool lp_numbering_is_live(const struct lp_numbering *numbering, const struct lp_node *node,
			  struct lp_value_number value)
{
	const struct lp_blocks *blocks = numbering->blocks;
	const struct lp_block *own = lp_block_of(blocks, node),
			      *origin = lp_block_of(blocks, &blocks->graph->items[value.node]);
	LP_SCOPED_FREE bool *is_barrier = lp_alloc(blocks->count, sizeof(bool));
	LP_SCOPED_FREE bool *is_ahead = lp_alloc(blocks->count, sizeof(bool));
	struct use_list uses = uses_of(numbering, value);

	is_barrier[origin->number] = true;
	lp_blocks_reach(own, LP_FORWARD, is_barrier, is_ahead);
	LP_EACH(use, &uses) {
		const struct lp_block *block = lp_block_of(blocks, use->node);

		if ((block == own && use->node >= node) || (block != origin && is_ahead[block->number]))
			return true;
	}
	return false;
}
