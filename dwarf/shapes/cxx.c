/* What the C++ standard or its ABI fixes, whichever the library. */
#include "shapes.h"

#include "internal/base/string.h"

enum { MAX_TUPLE_BASES = 256, MAX_ALTERNATIVES = 128, GNU_STRING_SIZE = 32, LLVM_STRING_SIZE = 24 };

bool lp_cxx_open_vector(struct lp_arena *arena, struct lp_contents *contents)
{
	if (!lp_open_pointer(arena, contents))
		return false;

	const struct lp_term *begin = lp_part_word(arena, contents, 0), *end = lp_part_word(arena, contents, 1);
	const struct lp_term *bytes = lp_difference(arena, end, begin), *limit = lp_part_word(arena, contents, 2);
	uint64_t size = lp_type_size(contents->element);

	contents->storage = begin;
	contents->count = size ? lp_term_with(arena, LP_TERM_DIVIDE_UNSIGNED, bytes, size)
			       : lp_term_unknown(arena, "its elements' type is only declared");
	contents->is_sound = lp_at_most(arena, begin, end);
	if (limit->kind != LP_TERM_UNKNOWN)
		contents->is_sound = lp_both(arena, contents->is_sound, lp_at_most(arena, end, limit));
	return true;
}

/* The words are in the first part. */
struct lp_object lp_cxx_bit_at(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_term *index)
{
	const struct lp_term *offset = lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, index, 3);
	const struct lp_term *byte = lp_term_load(arena, lp_sum(arena, lp_part_word(arena, contents, 0), offset), 1);
	const struct lp_term *shifted = lp_term_binary(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, byte,
						       lp_term_with(arena, LP_TERM_BIT_AND, index, 7));

	return lp_object_of_word(arena, lp_type_bool(), lp_term_with(arena, LP_TERM_BIT_AND, shifted, 1));
}

bool lp_cxx_open_optional(struct lp_arena *arena, struct lp_contents *contents)
{
	contents->is_present = contents->selector = lp_part_word(arena, contents, 0);
	contents->items = lp_arena_copy(arena, &contents->parts[1], sizeof(contents->parts[1]));
	contents->item_count = 1;
	return true;
}

struct lp_object lp_cxx_deque_element(struct lp_arena *arena, const struct lp_object *blocks, uint64_t per_block,
				      const struct lp_term *place)
{
	struct lp_object block =
		lp_object_element(arena, blocks, lp_term_with(arena, LP_TERM_DIVIDE_UNSIGNED, place, per_block));

	return lp_object_element(arena, &block, lp_term_with(arena, LP_TERM_REMAINDER_UNSIGNED, place, per_block));
}

/* The union has an alternative and the rest of them. The index of one that lost its value to an exception is -1. */
bool lp_cxx_open_variant(struct lp_arena *arena, struct lp_contents *contents)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_object) items = { 0 };
	struct lp_object in_union = contents->parts[1], alternative;

	while (items.count < MAX_ALTERNATIVES &&
	       lp_object_follow(arena, &in_union, "_M_first._M_storage|__head.__value", &alternative)) {
		if (lp_object_is_named(&alternative,
				       "__aligned_membuf<*")) /* GNU keeps one with a destructor as bytes */
			alternative.type = lp_type_members(alternative.type)->parameters[0] ?: alternative.type;
		LP_PUSH(&items, alternative);
		if (!lp_object_follow(arena, &in_union, "_M_rest|__tail", &in_union))
			break;
	}
	contents->items = LP_ARENA_ITEMS(arena, &items);
	contents->item_count = items.count;
	contents->selector = lp_term_extend(arena, lp_offset(arena, lp_part_word(arena, contents, 0), 1),
					    contents->parts[0].type->size * 8, false);
	return items.count && items.count < MAX_ALTERNATIVES;
}

/* By the name, since clang leaves the strings' classes to their libraries' own debug information. */
const struct lp_type *lp_cxx_character_type(const struct lp_contents *contents)
{
	const char *name = strchr(lp_type_members(contents->object.type)->struct_name, '<') + 1;

	if (lp_starts_with(name, "char,") || lp_starts_with(name, "char8_t,"))
		return lp_type_char();
	if (lp_starts_with(name, "char16_t,"))
		return lp_type_integer(2, false);
	return lp_starts_with(name, "wchar_t,") || lp_starts_with(name, "char32_t,") ? lp_type_integer(4, false) : NULL;
}

bool lp_cxx_open_string_view(struct lp_arena *arena, struct lp_contents *contents)
{
	return lp_cxx_character_type(contents) && lp_open_pointer_and_count(arena, contents);
}

uint64_t lp_string_class_size(const char *name)
{
	if (lp_starts_with(name, "std::__1::basic_string<") && strstr(name, ", std::__1::allocator<"))
		return LLVM_STRING_SIZE;
	return lp_starts_with(name, "std::__cxx11::basic_string<") && strstr(name, ", std::allocator<")
		       ? GNU_STRING_SIZE
		       : 0;
}

const struct lp_term *lp_cxx_word(struct lp_arena *arena, const struct lp_contents *contents, unsigned int index)
{
	struct lp_object word = lp_object_part(&contents->object, lp_type_word(), index * 64);

	return lp_object_word(arena, &word);
}

/* Of a map: the second parameter of its row's third part, or else that of its allocator, which is its own last. */
static const struct lp_type *pair_of(const struct lp_contents *contents)
{
	const struct lp_type *const *parameters = lp_type_members(contents->object.type)->parameters;
	const struct lp_type *allocator = parameters[4] ?: parameters[3];

	if (contents->parts[2].type)
		return lp_type_members(contents->parts[2].type)->parameters[1];
	return allocator ? lp_type_members(allocator)->parameters[0] : NULL;
}

/* Sets the types and the offsets of a node's content, which comes after so many bytes. */
static bool place_content(struct lp_arena *arena, struct lp_contents *contents, uint64_t header)
{
	struct lp_links *links = &contents->links;
	uint64_t second;

	contents->has_repeated_keys = lp_object_is_named(&contents->object, "multi*|unordered_multi*");
	if (!lp_contents_take_parameters(contents))
		return false;

	uint64_t alignment = lp_type_alignment(contents->element);

	if (!contents->key) {
		links->element = lp_round_up(header, alignment);
		return true;
	}
	if (!pair_of(contents) || !lp_type_offset(arena, pair_of(contents), "second", &second))
		second = lp_round_up(lp_type_size(contents->key), alignment);
	else /* DWARF does not say that a struct is packed, but its place does */
		alignment = LP_MIN(alignment, second & -second);
	links->key = lp_round_up(header, LP_MAX(alignment, lp_type_alignment(contents->key)));
	links->element = links->key + second;
	return true;
}

bool lp_cxx_open_nodes(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_cxx_nodes *nodes = contents->row->nodes;
	const struct lp_type *order = lp_type_members(contents->object.type)->parameters[2];
	struct lp_object first = lp_part_scalar(arena, contents, 0);
	uint64_t word = first.type->size;

	contents->links = (struct lp_links){ .first = lp_object_word(arena, &first),
					     .pointer_size = word,
					     .left = nodes->left * word,
					     .right = nodes->right * word,
					     .parent = nodes->parent * word };
	if (nodes->iterate == lp_iterate_list) /* it ends at the links that the container has itself */
		contents->links.end = lp_offset(arena, lp_object_address(arena, &first), -contents->links.right);
	contents->count = contents->parts[1].type ? lp_part_word(arena, contents, 1) : NULL;
	contents->iterate = nodes->iterate;
	if (first.type->kind != LP_TYPE_POINTER ||
	    !place_content(arena, contents, nodes->header * word + nodes->flag_bytes))
		return false;
	if (nodes->iterate == lp_iterate_tree && contents->key && order && lp_starts_with(order->name, "less<") &&
	    lp_has_natural_order(arena, contents->key))
		contents->descend = lp_descend_tree;
	return true;
}

/* Both libraries keep element N in a base class of its own. It has one member, or an empty element as its base. */
static bool find_leaf(struct lp_arena *arena, const struct lp_object *object, size_t index, size_t *budget,
		      struct lp_object *ret)
{
	const struct lp_members *members = lp_type_members(object->type);

	if (lp_object_is_named(object, "_Head_base<*|__tuple_leaf<*")) {
		if (strtoul(strchr(members->struct_name, '<') + 1, NULL, 10) != index)
			return false;
		*ret = members->count ? lp_object_member(arena, object, members->items) : *object;
		return true;
	}
	LP_EACH(member, members) {
		struct lp_object part = lp_object_member(arena, object, member);

		if (!*budget)
			return false;
		--*budget;
		if (find_leaf(arena, &part, index, budget, ret))
			return true;
	}
	return false;
}

static bool open_tuple(struct lp_arena *arena, struct lp_contents *contents)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_object) items = { 0 };
	struct lp_object item;

	while (find_leaf(arena, &contents->object, items.count, &(size_t){ MAX_TUPLE_BASES }, &item))
		LP_PUSH(&items, item);
	contents->items = LP_ARENA_ITEMS(arena, &items);
	contents->item_count = items.count;
	return items.count;
}

/* Two words before where it is pointed to, a vtable says how far it is to the start of the whole object. */
static struct lp_object whole_object(struct lp_arena *arena, const struct lp_contents *contents,
				     const struct lp_dynamic_type *dynamic)
{
	const struct lp_term *place = lp_offset(arena, lp_cxx_word(arena, contents, 0), -2 * sizeof(uint64_t));

	return lp_object_at(arena, dynamic->type,
			    lp_sum(arena, lp_object_address(arena, &contents->object),
				   lp_term_load(arena, place, sizeof(uint64_t))));
}

static bool open_base_class(struct lp_arena *arena, struct lp_contents *contents)
{
	if (!contents->object.may_be_derived || !lp_type_members(contents->object.type)->is_polymorphic)
		return false;
	contents->selector = lp_link_address_of(arena, lp_cxx_word(arena, contents, 0));
	contents->held = whole_object;
	return true;
}

const struct lp_shape_row lp_cxx_shapes[] = {
	{ "tuple<*", LP_SHAPE_TUPLE, .open = open_tuple },
	{ "stack<*|queue<*|priority_queue<*", LP_SHAPE_WRAPPER, .parts = { "c" } },
	{ "*", LP_SHAPE_DYNAMIC, .open = open_base_class },
	{ 0 },
};
