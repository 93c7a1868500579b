/* LLVM's C++ library. Version 20 took the members out of their compressed pairs, and left the layouts as they were. */
#include "shapes.h"

/* A long one is its capacity with the low bit set, its length and a pointer. A short one is twice its length, a byte.
 */
static bool open_string(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_type *character = lp_cxx_character_type(contents);

	if (!character)
		return false;

	const struct lp_term *first_byte = lp_term_extend(arena, lp_cxx_word(arena, contents, 0), 8, false);
	const struct lp_term *is_long = lp_term_with(arena, LP_TERM_BIT_AND, first_byte, 1);
	const struct lp_term *inside = lp_offset(arena, lp_object_address(arena, &contents->object), character->size);

	lp_contents_set_first(arena, contents, character,
			      lp_term_select(arena, is_long, lp_cxx_word(arena, contents, 2), inside));
	contents->count = lp_term_select(arena, is_long, lp_cxx_word(arena, contents, 1),
					 lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, first_byte, 1));
	return true;
}

static bool open_bits(struct lp_arena *arena, struct lp_contents *contents)
{
	uint64_t word_bits = contents->parts[1].type->size * 8;

	contents->element = lp_type_bool();
	contents->storage = lp_part_word(arena, contents, 0);
	contents->count = lp_part_word(arena, contents, 1);
	contents->is_sound =
		lp_at_most(arena, contents->count,
			   lp_term_with(arena, LP_TERM_MULTIPLY, lp_part_word(arena, contents, 2), word_bits));
	contents->at = lp_cxx_bit_at;
	return true;
}

enum { BLOCKS, BLOCKS_END, START, SIZE };

static uint64_t per_block(const struct lp_contents *deque)
{
	enum { BLOCK_SIZE = 4096, FEWEST = 16 };

	return LP_MAX(BLOCK_SIZE / lp_type_size(deque->element), FEWEST);
}

static struct lp_object deque_at(struct lp_arena *arena, const struct lp_contents *contents,
				 const struct lp_term *index)
{
	return lp_cxx_deque_element(arena, &contents->parts[BLOCKS], per_block(contents),
				    lp_sum(arena, index, lp_part_word(arena, contents, START)));
}

static bool open_deque(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_type *blocks = contents->parts[BLOCKS].type;

	if (blocks->kind != LP_TYPE_POINTER || blocks->target->kind != LP_TYPE_POINTER ||
	    !lp_type_size(blocks->target->target) || contents->parts[BLOCKS_END].type->kind != LP_TYPE_POINTER)
		return false;
	contents->element = blocks->target->target;

	const struct lp_term *bytes =
		lp_difference(arena, lp_part_word(arena, contents, BLOCKS_END), lp_part_word(arena, contents, BLOCKS));
	const struct lp_term *room =
		lp_term_with(arena, LP_TERM_MULTIPLY, lp_term_with(arena, LP_TERM_DIVIDE_UNSIGNED, bytes, blocks->size),
			     per_block(contents));

	contents->count = lp_part_word(arena, contents, SIZE);
	contents->storage = lp_part_word(arena, contents, START);
	contents->is_sound = lp_both(arena, lp_at_most(arena, contents->count, room),
				     lp_at_most(arena, contents->storage, lp_difference(arena, room, contents->count)));
	contents->at = deque_at;
	return true;
}

static const struct lp_cxx_nodes chain = { lp_iterate_chain, .header = 1 };
static const struct lp_cxx_nodes table = { lp_iterate_chain, .header = 2 }; /* the hash comes between */
static const struct lp_cxx_nodes list = { lp_iterate_list, .header = 2, .right = 1 };
/* The content may share a word with the colour. */
static const struct lp_cxx_nodes tree = { lp_iterate_tree, .header = 3, .flag_bytes = 1, .right = 1, .parent = 2 };

#define TREE "__tree_.__end_node_|__tree_.__pair1_", "__tree_.__size_|__tree_.__pair3_"
#define TABLE "__table_.__first_node_|__table_.__p1_", "__table_.__size_|__table_.__p2_"
#define VIEW "__data_|__data", "__size_|__size"

const struct lp_shape_row lp_libcxx_shapes[] = {
	{ "basic_string<*, std::__1::allocator<*|std::__1::basic_string<*, std::__1::allocator<*", LP_SHAPE_TEXT,
	  .open = open_string },
	{ "basic_string_view<*", LP_SHAPE_TEXT, lp_cxx_open_string_view, .parts = { VIEW } },
	{ "vector<bool,*", LP_SHAPE_SEQUENCE, open_bits, .parts = { "__begin_", "__size_", "__cap_|__cap_alloc_" } },
	{ "vector<*", LP_SHAPE_SEQUENCE, lp_cxx_open_vector,
	  .parts = { "__begin_|__layout_.__begin_", "__end_|__layout_.__end_",
		     "?__cap_|__end_cap_|__layout_.__capacity_" } },
	{ "array<*", LP_SHAPE_SEQUENCE, lp_open_array, .parts = { "__elems_" } },
	{ "span<*", LP_SHAPE_SEQUENCE, lp_open_pointer_and_count, .parts = { VIEW } },
	{ "initializer_list<*", LP_SHAPE_SEQUENCE, lp_open_pointer_and_count, .parts = { "__begin_", "__size_" } },
	{ "deque<*", LP_SHAPE_SEQUENCE, open_deque,
	  .parts = { "__map_.__begin_", "__map_.__end_", "__start_", "__size_" } },
	{ "list<*",
	  LP_SHAPE_SEQUENCE,
	  lp_cxx_open_nodes,
	  { "__end_.__next_", "__size_|__size_alloc_" },
	  .nodes = &list },
	{ "forward_list<*", LP_SHAPE_SEQUENCE, lp_cxx_open_nodes, { "__before_begin_" }, .nodes = &chain },
	{ "map<*|multimap<*", LP_SHAPE_MAP, lp_cxx_open_nodes, { TREE }, .nodes = &tree },
	{ "set<*|multiset<*", LP_SHAPE_SEQUENCE, lp_cxx_open_nodes, { TREE }, .nodes = &tree },
	{ "unordered_map<*|unordered_multimap<*", LP_SHAPE_MAP, lp_cxx_open_nodes, { TABLE }, .nodes = &table },
	{ "unordered_set<*|unordered_multiset<*", LP_SHAPE_SEQUENCE, lp_cxx_open_nodes, { TABLE }, .nodes = &table },
	{ "optional<*", LP_SHAPE_CHOICE, lp_cxx_open_optional, .parts = { "__engaged_", "__val_" } },
	{ "variant<*", LP_SHAPE_CHOICE, lp_cxx_open_variant,
	  .parts = { "__impl_.__index|__impl.__index", "__impl_.__data|__impl.__data" } },
	{ "unique_ptr<*|shared_ptr<*", LP_SHAPE_POINTER, lp_open_pointer, .parts = { "__ptr_" } },
	{ 0 },
};
