/* GNU's C++ library. Its ABI fixes the nodes' layouts, which DWARF often only declares. */
#include "shapes.h"

static bool open_string(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_type *character = lp_cxx_character_type(contents);

	if (!character)
		return false;

	contents->count = contents->parts[1].type ? lp_part_word(arena, contents, 1) : lp_cxx_word(arena, contents, 1);
	lp_contents_set_first(arena, contents, character, lp_cxx_word(arena, contents, 0));
	return true;
}

static bool open_bits(struct lp_arena *arena, struct lp_contents *contents)
{
	enum { BEGIN, END, END_OFFSET, LIMIT };
	const struct lp_term *begin = lp_part_word(arena, contents, BEGIN), *end = lp_part_word(arena, contents, END);

	contents->element = lp_type_bool();
	contents->storage = begin;
	contents->count =
		lp_indexed(arena, lp_part_word(arena, contents, END_OFFSET), lp_difference(arena, end, begin), 8);
	contents->is_sound = lp_both(arena, lp_at_most(arena, begin, end),
				     lp_at_most(arena, end, lp_part_word(arena, contents, LIMIT)));
	contents->at = lp_cxx_bit_at;
	return true;
}

enum { FRONT, FRONT_BLOCK, FRONT_NODE, BACK, BACK_BLOCK, BACK_NODE, MAP };

static uint64_t per_block(const struct lp_contents *deque)
{
	enum { BLOCK_SIZE = 512 };

	return LP_MAX(BLOCK_SIZE / lp_type_size(deque->element), 1);
}

/* In elements or in nodes, between two parts that are pointers. */
static const struct lp_term *distance(struct lp_arena *arena, const struct lp_contents *contents, unsigned int from,
				      unsigned int to)
{
	return lp_term_with(
		arena, LP_TERM_DIVIDE_UNSIGNED,
		lp_difference(arena, lp_part_word(arena, contents, to), lp_part_word(arena, contents, from)),
		lp_type_size(contents->parts[from].type->target));
}

static struct lp_object deque_at(struct lp_arena *arena, const struct lp_contents *contents,
				 const struct lp_term *index)
{
	return lp_cxx_deque_element(arena, &contents->parts[FRONT_NODE], per_block(contents),
				    lp_sum(arena, index, distance(arena, contents, FRONT_BLOCK, FRONT)));
}

static bool open_deque(struct lp_arena *arena, struct lp_contents *contents)
{
	for (unsigned int i = FRONT; i <= MAP; i++)
		if (contents->parts[i].type->kind != LP_TYPE_POINTER || !lp_type_size(contents->parts[i].type->target))
			return false;
	contents->element = contents->parts[FRONT].type->target;

	const struct lp_term *skipped = distance(arena, contents, FRONT_BLOCK, FRONT);
	const struct lp_term *in_last = distance(arena, contents, BACK_BLOCK, BACK);
	const struct lp_term *end =
		lp_indexed(arena, in_last, distance(arena, contents, FRONT_NODE, BACK_NODE), per_block(contents));
	const struct lp_term *block = lp_term_constant(arena, per_block(contents));
	const struct lp_term *front_node = lp_part_word(arena, contents, FRONT_NODE);

	contents->count = lp_difference(arena, end, skipped);
	contents->storage = lp_part_word(arena, contents, FRONT);
	contents->is_sound =
		lp_both(arena, lp_both(arena, lp_below(arena, skipped, block), lp_below(arena, in_last, block)),
			lp_both(arena, lp_at_most(arena, skipped, end),
				lp_both(arena, lp_at_most(arena, lp_part_word(arena, contents, MAP), front_node),
					lp_at_most(arena, front_node, lp_part_word(arena, contents, BACK_NODE)))));
	contents->at = deque_at;
	return true;
}

static const struct lp_cxx_nodes chain = { lp_iterate_chain, .header = 1 };
static const struct lp_cxx_nodes list = { lp_iterate_list, .header = 2, .left = 1 };
static const struct lp_cxx_nodes tree = { lp_iterate_tree, .header = 4, .parent = 1, .left = 2, .right = 3 };

#define TREE "_M_t._M_impl._M_header._M_parent", "_M_t._M_impl._M_node_count", "_M_t"
#define TABLE "_M_h._M_before_begin._M_nxt", "_M_h._M_element_count", "_M_h"

const struct lp_shape_row lp_libstdcxx_shapes[] = {
	{ "basic_string<*", LP_SHAPE_TEXT, open_string, .parts = { "_M_dataplus", "_M_string_length" } },
	{ "std::__cxx11::basic_string<*, std::allocator<*", LP_SHAPE_TEXT, .open = open_string },
	{ "basic_string_view<*", LP_SHAPE_TEXT, lp_cxx_open_string_view, .parts = { "_M_str", "_M_len" } },
	{ "vector<bool,*", LP_SHAPE_SEQUENCE, open_bits,
	  .parts = { "_M_impl._M_start._M_p", "_M_impl._M_finish._M_p", "_M_impl._M_finish._M_offset",
		     "_M_impl._M_end_of_storage" } },
	{ "vector<*", LP_SHAPE_SEQUENCE, lp_cxx_open_vector,
	  .parts = { "_M_impl._M_start", "_M_impl._M_finish", "_M_impl._M_end_of_storage" } },
	{ "array<*", LP_SHAPE_SEQUENCE, lp_open_array, .parts = { "_M_elems" } },
	{ "span<*", LP_SHAPE_SEQUENCE, lp_open_pointer_and_count, .parts = { "_M_ptr", "_M_extent._M_extent_value" } },
	{ "initializer_list<*", LP_SHAPE_SEQUENCE, lp_open_pointer_and_count, .parts = { "_M_array", "_M_len" } },
	{ "deque<*", LP_SHAPE_SEQUENCE, open_deque,
	  .parts = { "_M_impl._M_start._M_cur", "_M_impl._M_start._M_first", "_M_impl._M_start._M_node",
		     "_M_impl._M_finish._M_cur", "_M_impl._M_finish._M_first", "_M_impl._M_finish._M_node",
		     "_M_impl._M_map" } },
	{ "list<*",
	  LP_SHAPE_SEQUENCE,
	  lp_cxx_open_nodes,
	  { "_M_impl._M_node._M_next", "?_M_impl._M_node._M_size" },
	  .nodes = &list },
	{ "forward_list<*", LP_SHAPE_SEQUENCE, lp_cxx_open_nodes, { "_M_impl._M_head._M_next" }, .nodes = &chain },
	{ "map<*|multimap<*", LP_SHAPE_MAP, lp_cxx_open_nodes, { TREE }, .nodes = &tree },
	{ "set<*|multiset<*", LP_SHAPE_SEQUENCE, lp_cxx_open_nodes, { TREE }, .nodes = &tree },
	{ "unordered_map<*|unordered_multimap<*", LP_SHAPE_MAP, lp_cxx_open_nodes, { TABLE }, .nodes = &chain },
	{ "unordered_set<*|unordered_multiset<*", LP_SHAPE_SEQUENCE, lp_cxx_open_nodes, { TABLE }, .nodes = &chain },
	{ "optional<*", LP_SHAPE_CHOICE, lp_cxx_open_optional,
	  .parts = { "_M_payload._M_engaged", "_M_payload._M_payload._M_value" } },
	{ "variant<*", LP_SHAPE_CHOICE, lp_cxx_open_variant, .parts = { "_M_index", "_M_u" } },
	{ "unique_ptr<*", LP_SHAPE_POINTER, lp_open_pointer, .parts = { "_M_t._M_t._M_head_impl" } },
	{ "shared_ptr<*", LP_SHAPE_POINTER, lp_open_pointer, .parts = { "_M_ptr" } },
	{ "__normal_iterator<*", LP_SHAPE_POINTER, lp_open_pointer, .parts = { "_M_current" } },
	{ 0 },
};
