/* What a depth-first search tells of the blocks: their order, dominators, post-dominators and loops. */
#include "private.h"

enum { UNSEEN = 0 };

/* Blocks are numbered from 1 as the search enters and as it leaves them. */
struct dominator_search {
	const struct lp_blocks *blocks;
	enum lp_direction direction;
	uint32_t *entered, *left;
	uint32_t entered_count;
	struct lp_block_list postorder;
};

static bool is_start(const struct dominator_search *search, const struct lp_block *block)
{
	return search->direction == LP_FORWARD ? block->is_root : block->is_exit;
}

static void search_from(struct dominator_search *search, const struct lp_block *start)
{
	struct visit {
		const struct lp_block *block;
		uint32_t next;
	};
	LP_SCOPED_FREE LP_VECTOR(struct visit) stack = { 0 };

	if (search->entered[start->number] != UNSEEN)
		return;
	search->entered[start->number] = ++search->entered_count;
	LP_PUSH(&stack, { start, 0 });
	while (stack.count) {
		struct visit *top = &stack.items[stack.count - 1];
		const struct lp_block_list *neighbours = lp_block_neighbours(top->block, search->direction);

		if (top->next == neighbours->count) {
			search->postorder.items[search->postorder.count++] = top->block;
			search->left[top->block->number] = search->postorder.count;
			stack.count--;
			continue;
		}

		const struct lp_block *next = neighbours->items[top->next++];

		if (search->entered[next->number] == UNSEEN) {
			search->entered[next->number] = ++search->entered_count;
			LP_PUSH(&stack, { next, 0 });
		}
	}
}

static struct dominator_search search_all(const struct lp_blocks *blocks, enum lp_direction direction,
					  struct lp_arena *arena)
{
	struct dominator_search search = { blocks, direction, LP_ARENA_ARRAY(arena, uint32_t, blocks->count + 1),
					   LP_ARENA_ARRAY(arena, uint32_t, blocks->count + 1),
					   .postorder.items =
						   LP_ARENA_ARRAY(arena, const struct lp_block *, blocks->count + 1) };

	if (direction == LP_FORWARD && blocks->entry)
		search_from(&search, blocks->entry);
	LP_EACH(block, blocks)
		if (is_start(&search, block))
			search_from(&search, block);
	return search;
}

static const struct lp_block **parent_of(const struct dominator_search *search, const struct lp_block *block)
{
	struct lp_block *own = &search->blocks->items[block->number];

	return search->direction == LP_FORWARD ? &own->dominator : &own->post_dominator;
}

static const struct lp_block *common_parent(const struct dominator_search *search, const struct lp_block *a,
					    const struct lp_block *b)
{
	while (a && b && a != b) {
		if (search->left[a->number] < search->left[b->number])
			a = *parent_of(search, a);
		else
			b = *parent_of(search, b);
	}
	return a == b ? a : NULL;
}

/* The iteration of Cooper, Harvey and Kennedy. NULL stands for a block that comes before all starts. */
static void find_dominators(const struct dominator_search *search)
{
	LP_SCOPED_FREE bool *is_known = lp_alloc(search->blocks->count + 1, sizeof(bool));
	enum lp_direction against = search->direction == LP_FORWARD ? LP_BACKWARD : LP_FORWARD;

	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (size_t i = search->postorder.count; i--;) {
			const struct lp_block *block = search->postorder.items[i], *parent = NULL;
			bool is_first = !is_start(search, block);

			LP_EACH(before, lp_block_neighbours(block, against))
				if (is_known[(*before)->number]) {
					parent = is_first ? *before : common_parent(search, parent, *before);
					is_first = false;
				}
			has_changed |= !is_known[block->number] || *parent_of(search, block) != parent;
			is_known[block->number] = true;
			*parent_of(search, block) = parent;
		}
	}
}

static bool is_descendant(const struct dominator_search *search, const struct lp_block *block,
			  const struct lp_block *of)
{
	return search->entered[block->number] >= search->entered[of->number] &&
	       search->left[block->number] <= search->left[of->number];
}

/* A header's loop is those of its descendants in the search that lead back to it. Outer headers must come first. */
static void find_loop(const struct dominator_search *search, const struct lp_block *header)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_block *) pending = { 0 };
	struct lp_block *items = search->blocks->items;
	const struct lp_block *outer = header->loop;

	LP_PUSH(&pending, header);
	while (pending.count) {
		const struct lp_block *block = pending.items[--pending.count];

		LP_EACH(before, &block->predecessors)
			if ((*before)->loop != header && is_descendant(search, *before, header)) {
				items[(*before)->number].loop = header;
				LP_PUSH(&pending, *before);
			}
	}
	if (header->loop == header)
		items[header->number].outer_loop = outer;
}

void lp_blocks_find_structure(struct lp_blocks *blocks, struct lp_arena *arena)
{
	struct dominator_search forward = search_all(blocks, LP_FORWARD, arena);
	struct dominator_search backward = search_all(blocks, LP_BACKWARD, arena);

	/* A loop that only an unknown jump leads to has no block without predecessors. */
	LP_EACH(block, blocks)
		if (!block->is_padding && forward.entered[block->number] == UNSEEN) {
			block->is_root = true;
			search_from(&forward, block);
		}
	find_dominators(&forward);
	find_dominators(&backward);
	blocks->order.items = LP_ARENA_ARRAY(arena, const struct lp_block *, forward.postorder.count + 1);
	for (size_t i = forward.postorder.count; i--;) {
		blocks->order.items[blocks->order.count++] = forward.postorder.items[i];
		find_loop(&forward, forward.postorder.items[i]);
	}
}

bool lp_block_dominates(const struct lp_block *dominator, const struct lp_block *block)
{
	while (block && block != dominator)
		block = block->dominator;
	return block;
}

bool lp_block_post_dominates(const struct lp_block *post_dominator, const struct lp_block *block)
{
	while (block && block != post_dominator)
		block = block->post_dominator;
	return block;
}

bool lp_block_is_in_loop(const struct lp_block *block, const struct lp_block *header)
{
	const struct lp_block *loop = block->loop;

	while (loop && loop != header)
		loop = loop->outer_loop;
	return loop;
}
