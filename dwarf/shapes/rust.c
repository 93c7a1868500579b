/* Rust's standard library. The compiler orders a struct's members as it likes, so every offset comes from DWARF. */
#include "shapes.h"

/* A raw vector's pointer is to bytes, and it has no capacity for elements of no size. */
static bool open_vector(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_type *element = lp_contents_parameter(contents, 0);

	if (!element)
		return false;
	lp_contents_set_first(arena, contents, element, lp_part_word(arena, contents, 0));
	contents->count = lp_part_word(arena, contents, 1);
	if (element->size)
		contents->is_sound = lp_at_most(arena, contents->count, lp_part_word(arena, contents, 2));
	return true;
}

static bool open_bytes(struct lp_arena *arena, struct lp_contents *contents)
{
	lp_contents_set_first(arena, contents, lp_type_integer(1, false), lp_part_word(arena, contents, 0));
	contents->count = lp_part_word(arena, contents, 1);
	return true;
}

static bool open_c_string(struct lp_arena *arena, struct lp_contents *contents)
{
	open_bytes(arena, contents);
	contents->count = lp_offset(arena, contents->count, -1);
	return true;
}

/* The text follows the two counts. */
static bool open_shared_text(struct lp_arena *arena, struct lp_contents *contents)
{
	open_bytes(arena, contents);
	lp_contents_set_first(arena, contents, contents->element,
			      lp_offset(arena, contents->storage, 2 * contents->parts[0].type->size));
	return true;
}

static bool open_shared_pointer(struct lp_arena *arena, struct lp_contents *contents)
{
	struct lp_object inner;

	if (!lp_open_pointer(arena, contents) || contents->parts[0].type->size != contents->first.type->size)
		return false;
	inner = lp_object_pointee(arena, &contents->first);
	if (!lp_object_follow(arena, &inner, "value|data", &inner))
		return false;
	lp_contents_set_first(arena, contents, inner.type, lp_object_address(arena, &inner));
	return true;
}

static bool open_cow(struct lp_arena *arena, struct lp_contents *contents)
{
	LP_SCOPED_FREE struct lp_parts variants = { 0 };
	struct lp_object *items = LP_ARENA_ARRAY(arena, struct lp_object, 2);

	if (!lp_object_list_members(arena, &contents->object, &variants) || variants.count != 2 ||
	    !variants.items->when)
		return false;
	for (size_t i = 0; i < 2; i++) {
		if (!lp_object_follow(arena, &variants.items[i].object, "__0", &items[i]))
			return false;
		items[i] = lp_object_referent(arena, &items[i]);
	}

	const struct lp_term *is_first = variants.items->when;

	contents->items = items;
	contents->item_count = 2;
	contents->selector = lp_term_select(arena, is_first, lp_term_constant(arena, 1), lp_term_constant(arena, 2));
	return true;
}

enum { RING, RING_CAPACITY, RING_START, RING_BOUND };

static struct lp_object ring_at(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_term *index)
{
	const struct lp_term *place =
		lp_term_binary(arena, LP_TERM_REMAINDER_UNSIGNED, lp_sum(arena, index, contents->storage),
			       lp_part_word(arena, contents, RING_CAPACITY));

	return lp_object_at(arena, contents->element,
			    lp_indexed(arena, lp_part_word(arena, contents, RING), place, contents->element->size));
}

static bool open_ring(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_term *capacity = lp_part_word(arena, contents, RING_CAPACITY);

	contents->element = lp_contents_parameter(contents, 0);
	contents->storage = lp_part_word(arena, contents, RING_START);
	contents->count = lp_part_word(arena, contents, RING_BOUND);
	contents->is_sound = lp_both(arena, lp_at_most(arena, contents->count, capacity),
				     lp_at_most(arena, contents->storage, capacity));
	contents->at = ring_at;
	return contents->element && contents->element->size;
}

/* Before Rust 1.67 it kept its end, and its capacity was a power of two. */
static bool open_old_ring(struct lp_arena *arena, struct lp_contents *contents)
{
	if (!open_ring(arena, contents))
		return false;
	contents->count =
		lp_term_binary(arena, LP_TERM_BIT_AND, lp_difference(arena, contents->count, contents->storage),
			       lp_offset(arena, lp_part_word(arena, contents, RING_CAPACITY), -1));
	return true;
}

static bool open_list(struct lp_arena *arena, struct lp_contents *contents)
{
	struct lp_object head = lp_part_scalar(arena, contents, 0);
	const struct lp_type *node = head.type->target;
	struct lp_links *links = &contents->links;

	*links = (struct lp_links){ lp_object_word(arena, &head), lp_term_constant(arena, 0),
				    .pointer_size = head.type->size };
	contents->element = lp_contents_parameter(contents, 0);
	contents->count = lp_part_word(arena, contents, 1);
	contents->iterate = lp_iterate_list;
	return node && contents->element && lp_type_offset(arena, node, "next", &links->right) &&
	       lp_type_offset(arena, node, "prev", &links->left) &&
	       lp_type_offset(arena, node, "element", &links->element);
}

enum { TABLE, CONTROL, BUCKET_MASK, ITEMS };

/* The buckets go down from the control bytes, of which there are at least eight. A full one's has no top bit. */
static void iterate_table(struct lp_walk *walk, const struct lp_contents *contents)
{
	struct lp_arena *arena = walk->arena;
	uint64_t size = lp_type_members(contents->parts[TABLE].type)->parameters[0]->size;
	const struct lp_term *control = walk->visit->storage;
	const struct lp_term *last = lp_walk_variable(walk, lp_part_word(arena, contents, BUCKET_MASK));
	const struct lp_term *group = lp_walk_variable(walk, lp_term_constant(arena, 0));
	const struct lp_term *full = lp_walk_variable(walk, group), *bucket = lp_walk_variable(walk, group);
	struct lp_object key = lp_object_at(arena, contents->key, lp_offset(arena, bucket, contents->links.key));
	struct lp_object element =
		lp_object_at(arena, contents->element, lp_offset(arena, bucket, contents->links.element));

	LP_WALK_WHILE(walk, lp_at_most(arena, group, last)) {
		lp_walk_set(walk, full, lp_full_slots(arena, lp_term_load(arena, lp_sum(arena, control, group), 8)));
		LP_WALK_IF(walk, full)
			lp_walk_set(walk, bucket, lp_indexed(arena, control, group, -size));
		LP_WALK_WHILE(walk, full) {
			lp_walk_add(walk, bucket, -(int64_t)size);
			LP_WALK_IF(walk, lp_term_extend(arena, full, 8, false))
				lp_walk_yield(walk, contents->key ? &key : NULL, &element);
			lp_walk_set(walk, full, lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, full, 8));
		}
		lp_walk_add(walk, group, 8);
	}
}

/* A set is a map whose values are nothing. */
static bool open_table(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_type *entry = lp_type_members(contents->parts[TABLE].type)->parameters[0];
	const struct lp_term *mask = lp_part_word(arena, contents, BUCKET_MASK);
	struct lp_links *links = &contents->links;

	contents->count = lp_part_word(arena, contents, ITEMS);
	contents->storage = lp_part_word(arena, contents, CONTROL);
	contents->is_sound =
		lp_both(arena, lp_at_most(arena, contents->count, mask),
			lp_is_zero(arena, lp_term_binary(arena, LP_TERM_BIT_AND, mask, lp_offset(arena, mask, 1))));
	contents->iterate = iterate_table;
	return entry && lp_contents_take_parameters(contents) && lp_type_offset(arena, entry, "__0", &links->key) &&
	       lp_type_offset(arena, entry, contents->key ? "__1" : "__0", &links->element);
}

/* The parts of a B-tree, and then those of a node, which the walk keeps in a variable. */
enum { ROOT, HEIGHT, LENGTH, PARENT, PARENT_INDEX, KEY_COUNT, KEYS, VALUES };

struct position {
	struct lp_contents node;
	const struct lp_term *address, *height, *index;
	struct lp_object key, element;
};

static bool open_node(struct lp_arena *arena, struct lp_contents *contents, const struct lp_term *address)
{
	static const char *const names[] = { "parent", "parent_idx", "len", "keys", "vals" };
	struct lp_object node = lp_object_at(arena, lp_part_scalar(arena, contents, ROOT).type->target, address);

	for (size_t i = 0; i < LP_COUNT(names); i++)
		if (!node.type || !lp_object_follow(arena, &node, names[i], &contents->parts[PARENT + i]))
			return false;
	return contents->parts[KEYS].type->kind == LP_TYPE_ARRAY;
}

static struct lp_object slot(struct lp_arena *arena, const struct position *position, unsigned int part,
			     const struct lp_type *type)
{
	const struct lp_term *first = lp_object_address(arena, &position->node.parts[part]);

	return lp_object_at(arena, type, lp_indexed(arena, first, position->index, type ? type->size : 0));
}

static struct position start_at_root(struct lp_walk *walk, const struct lp_contents *contents)
{
	struct position position = { .node = *contents };

	position.address = lp_walk_variable(walk, lp_part_word(walk->arena, contents, ROOT));
	position.height = lp_walk_variable(walk, lp_part_word(walk->arena, contents, HEIGHT));
	position.index = lp_walk_variable(walk, lp_term_constant(walk->arena, 0));
	open_node(walk->arena, &position.node, position.address);
	position.key = slot(walk->arena, &position, KEYS, contents->key);
	position.element = slot(walk->arena, &position, contents->key ? VALUES : KEYS, contents->element);
	return position;
}

static const struct lp_term *is_at_key(struct lp_arena *arena, const struct position *position)
{
	const struct lp_term *room = lp_term_constant(arena, position->node.parts[KEYS].type->count);

	return lp_term_require(arena, lp_at_most(arena, position->index, room),
			       lp_below(arena, position->index, lp_part_word(arena, &position->node, KEY_COUNT)),
			       LP_UNSOUND);
}

/* An inner node is a leaf, and then its edges. */
static void go_down(struct lp_walk *walk, const struct position *position)
{
	struct lp_arena *arena = walk->arena;
	const struct lp_type *pointer = lp_part_scalar(arena, &position->node, ROOT).type;
	const struct lp_term *parent = lp_walk_variable(walk, position->address);
	const struct lp_term *edges = lp_offset(arena, parent, lp_round_up(pointer->target->size, pointer->size));

	lp_walk_set(walk, position->address,
		    lp_term_load(arena, lp_indexed(arena, edges, position->index, pointer->size), pointer->size));
	lp_walk_check(walk,
		      lp_both(arena, lp_same(arena, lp_part_word(arena, &position->node, PARENT), parent),
			      lp_same(arena, lp_part_word(arena, &position->node, PARENT_INDEX), position->index)));
	lp_walk_set(walk, position->index, lp_term_constant(arena, 0));
	lp_walk_add(walk, position->height, -1);
}

static void iterate_b_tree(struct lp_walk *walk, const struct lp_contents *contents)
{
	struct lp_arena *arena = walk->arena;
	struct position position = start_at_root(walk, contents);
	const struct lp_term *top = lp_walk_variable(walk, position.height);
	struct lp_walk_label next = lp_walk_label(walk), done = lp_walk_label(walk);

	lp_walk_here(walk, next);
	LP_WALK_WHILE(walk, position.height)
		go_down(walk, &position);
	LP_WALK_WHILE(walk, lp_is_zero(arena, is_at_key(arena, &position))) {
		lp_walk_jump_if(walk, lp_same(arena, position.height, top), done);
		lp_walk_set(walk, position.index, lp_part_word(arena, &position.node, PARENT_INDEX));
		lp_walk_set(walk, position.address, lp_part_word(arena, &position.node, PARENT));
		lp_walk_add(walk, position.height, 1);
	}
	lp_walk_yield(walk, contents->key ? &position.key : NULL, &position.element);
	lp_walk_add(walk, position.index, 1);
	lp_walk_jump(walk, next);
	lp_walk_here(walk, done);
}

static void descend_b_tree(struct lp_walk *walk, const struct lp_contents *contents)
{
	LP_WALK_IF(walk, walk->visit->count) {
		struct position position = start_at_root(walk, contents);
		struct lp_walk_label next = lp_walk_label(walk), edge = lp_walk_label(walk);

		lp_walk_here(walk, next);
		LP_WALK_WHILE(walk, is_at_key(walk->arena, &position)) {
			lp_walk_jump_if(walk, walk->visit->compare(walk, &position.key, &position.element), edge);
			lp_walk_add(walk, position.index, 1);
		}
		lp_walk_here(walk, edge);
		LP_WALK_IF(walk, position.height) {
			go_down(walk, &position);
			lp_walk_jump(walk, next);
		}
	}
}

static bool open_b_tree(struct lp_arena *arena, struct lp_contents *contents)
{
	if (!lp_contents_take_parameters(contents) || !open_node(arena, contents, lp_part_word(arena, contents, ROOT)))
		return false;
	contents->count = lp_part_word(arena, contents, LENGTH);
	contents->iterate = iterate_b_tree;
	if (contents->key && lp_has_natural_order(arena, contents->key))
		contents->descend = descend_b_tree;
	return true;
}

static struct lp_object behind_pointer(struct lp_arena *arena, const struct lp_contents *contents,
				       const struct lp_dynamic_type *dynamic)
{
	const struct lp_type *pointer = contents->parts[0].type;
	uint64_t counts = lp_object_is_named(&contents->object, "Rc<*|Arc<*") ? 2 * pointer->size : 0;

	return lp_object_at(arena, dynamic->type,
			    lp_offset(arena, lp_part_word(arena, contents, 0),
				      lp_round_up(counts, lp_type_alignment(dynamic->type))));
}

static bool open_trait_object(struct lp_arena *arena, struct lp_contents *contents)
{
	contents->selector = lp_link_address_of(arena, lp_part_word(arena, contents, 1));
	contents->held = behind_pointer;
	return true;
}

#define SLICE "data_ptr", "length"
#define RAW(member) "buf.inner." member "|buf." member
#define IN_TABLE(member) "base.table" member "|base.map.table" member "|table" member "|map.table" member
#define HASHED IN_TABLE(""), IN_TABLE(".table.ctrl"), IN_TABLE(".table.bucket_mask"), IN_TABLE(".table.items")
#define BORROWED(name) "&" name "|&mut " name "|alloc::boxed::Box<" name ",*"

const struct lp_shape_row lp_rust_shapes[] = {
	{ BORROWED("str") "|" BORROWED("std::path::Path") "|" BORROWED("std::ffi::os_str::OsStr"), LP_SHAPE_TEXT,
	  open_bytes, .parts = { SLICE } },
	{ "String", LP_SHAPE_TEXT, open_bytes, .parts = { "vec.buf.inner.ptr|vec.buf.ptr", "vec.len" } },
	{ "OsString", LP_SHAPE_TEXT, open_bytes,
	  .parts = { "inner.inner.buf.inner.ptr|inner.inner.buf.ptr", "inner.inner.len" } },
	{ "PathBuf", LP_SHAPE_WRAPPER, .parts = { "inner" } },
	{ BORROWED("*::c_str::CStr"), LP_SHAPE_TEXT, open_c_string, .parts = { SLICE } },
	{ "CString", LP_SHAPE_TEXT, open_c_string, .parts = { "inner.data_ptr", "inner.length" } },
	{ "Rc<str[,>]*|Arc<str[,>]*", LP_SHAPE_TEXT, open_shared_text,
	  .parts = { "ptr.pointer.data_ptr", "ptr.pointer.length" } },
	{ "Cow<*", LP_SHAPE_CHOICE, .open = open_cow },
	{ BORROWED("\\[*") "|\\*const \\[*|\\*mut \\[*", LP_SHAPE_SEQUENCE, lp_open_pointer_and_count,
	  .parts = { SLICE } },
	{ "Vec<*", LP_SHAPE_SEQUENCE, open_vector, .parts = { RAW("ptr"), "len", RAW("cap") } },
	{ "VecDeque<*", LP_SHAPE_SEQUENCE, open_ring, .parts = { RAW("ptr"), RAW("cap"), "head", "len" } },
	{ "VecDeque<*", LP_SHAPE_SEQUENCE, open_old_ring, .parts = { RAW("ptr"), RAW("cap"), "tail", "head" } },
	{ "BinaryHeap<*", LP_SHAPE_WRAPPER, .parts = { "data" } },
	{ "LinkedList<*", LP_SHAPE_SEQUENCE, open_list, .parts = { "head", "len" } },
	{ "HashMap<*", LP_SHAPE_MAP, open_table, .parts = { HASHED } },
	{ "HashSet<*", LP_SHAPE_SEQUENCE, open_table, .parts = { HASHED } },
	{ "BTreeMap<*", LP_SHAPE_MAP, open_b_tree,
	  .parts = { "root.Some.__0.node", "root.Some.__0.height", "length" } },
	{ "BTreeSet<*", LP_SHAPE_SEQUENCE, open_b_tree,
	  .parts = { "map.root.Some.__0.node", "map.root.Some.__0.height", "map.length" } },
	{ BORROWED("dyn *") "|" BORROWED("(dyn *"), LP_SHAPE_DYNAMIC, open_trait_object,
	  .parts = { "pointer", "vtable" } },
	{ "Rc<dyn *|Arc<dyn *|Rc<(dyn *|Arc<(dyn *", LP_SHAPE_DYNAMIC, open_trait_object,
	  .parts = { "ptr.pointer.pointer", "ptr.pointer.vtable" } },
	{ "Rc<*|Arc<*", LP_SHAPE_POINTER, open_shared_pointer, .parts = { "ptr" } },
	{ 0 },
};
