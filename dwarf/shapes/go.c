/* Go's built-in types, as its linker describes them. */
#include "shapes.h"

enum { MAX_EMBEDDING = 8, MAX_EMBEDDED = 256 };

/* In registers, a capacity that the code does not use may be anything. */
static bool open_slice(struct lp_arena *arena, struct lp_contents *contents)
{
	if (!lp_open_pointer_and_count(arena, contents))
		return false;
	contents->is_present = contents->storage;
	if (lp_object_address(arena, &contents->object)->kind != LP_TERM_UNKNOWN)
		contents->is_sound = lp_at_most(arena, contents->count, lp_part_word(arena, contents, 2));
	return true;
}

/* A large key or element is kept apart. Only the map's name tells the pointer to it from a pointer of the source's. */
static bool is_kept_apart(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_type *type,
			  bool is_key)
{
	enum { LARGEST_INSIDE = 128 };
	const char *name = contents->object.type->target->name;

	if (type->kind != LP_TYPE_POINTER || lp_type_size(type->target) <= LARGEST_INSIDE)
		return false;

	const char *spelt = lp_arena_format(arena, is_key ? "<%s," : ",%s>", type->target->name);

	return strstr(name, spelt);
}

/* A bucket has eight keys and then eight elements. A group has eight pairs. */
static bool find_in_slot(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_object *group,
			 const struct lp_term *index, bool is_key, struct lp_object *ret)
{
	struct lp_object all;

	if (!lp_object_follow(arena, group, is_key ? "slots|keys" : "slots|values|elems", &all) ||
	    all.type->kind != LP_TYPE_ARRAY)
		return false;

	uint64_t size = lp_type_size(all.type->target);

	*ret = lp_object_at(arena, all.type->target, lp_indexed(arena, lp_object_address(arena, &all), index, size));
	if (lp_object_follow(arena, group, "slots", &all) &&
	    !lp_object_follow(arena, ret, is_key ? "key" : "elem", ret))
		return false;
	if (is_kept_apart(arena, contents, ret->type, is_key))
		*ret = lp_object_pointee(arena, ret);
	return true;
}

static bool take_types(struct lp_arena *arena, struct lp_contents *contents, const struct lp_type *group_type)
{
	const struct lp_term *zero = lp_term_constant(arena, 0);
	struct lp_object group = lp_object_at(arena, group_type, zero), key, element;

	if (!group_type || !find_in_slot(arena, contents, &group, zero, true, &key) ||
	    !find_in_slot(arena, contents, &group, zero, false, &element))
		return false;
	contents->key = key.type;
	contents->element = element.type;
	return true;
}

static void yield_slot(struct lp_walk *walk, const struct lp_contents *contents, const struct lp_object *group,
		       const struct lp_term *index)
{
	struct lp_object key, element;

	if (find_in_slot(walk->arena, contents, group, index, true, &key) &&
	    find_in_slot(walk->arena, contents, group, index, false, &element))
		lp_walk_yield(walk, &key, &element);
}

enum { COUNT, FLAGS, LOG_BUCKETS, BUCKETS, OLD_BUCKETS };
enum { IS_WRITING = 4, GROWS_IN_PLACE = 8, LEAST_TOP_HASH = 5 };

/* A bucket starts with a byte for each slot. Small values mark the empty ones, and those that have moved on. */
static void iterate_bucket(struct lp_walk *walk, const struct lp_contents *contents, const struct lp_term *first)
{
	struct lp_arena *arena = walk->arena;
	const struct lp_term *address = lp_walk_variable(walk, first), *scout = lp_walk_variable(walk, first);
	const struct lp_term *hashes = lp_walk_variable(walk, first), *slot = lp_walk_variable(walk, first);
	struct lp_object bucket = lp_object_at(arena, contents->parts[BUCKETS].type->target, address);

	LP_WALK_WHILE(walk, address) {
		lp_walk_set(walk, hashes, lp_term_load(arena, address, 8));
		lp_walk_set(walk, slot, lp_term_constant(arena, 0));
		LP_WALK_WHILE(walk, hashes) {
			LP_WALK_IF(walk, lp_at_most(arena, lp_term_constant(arena, LEAST_TOP_HASH),
						    lp_term_extend(arena, hashes, 8, false)))
				yield_slot(walk, contents, &bucket, slot);
			lp_walk_set(walk, hashes, lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, hashes, 8));
			lp_walk_add(walk, slot, 1);
		}
		lp_walk_along(walk, &contents->links, address, scout);
	}
}

/* While it grows, each entry is either in the old buckets or in the new. */
static void iterate_buckets(struct lp_walk *walk, const struct lp_contents *contents)
{
	struct lp_arena *arena = walk->arena;
	uint64_t size = contents->parts[BUCKETS].type->target->size;
	const struct lp_term *bytes = lp_walk_variable(
		walk, lp_term_binary(arena, LP_TERM_SHIFT_LEFT, lp_walk_variable(walk, lp_term_constant(arena, size)),
				     lp_part_word(arena, contents, LOG_BUCKETS)));
	const struct lp_term *bucket = lp_walk_variable(walk, walk->visit->storage),
			     *end = lp_walk_variable(walk, bucket);
	const struct lp_term *old = lp_walk_variable(walk, lp_part_word(arena, contents, OLD_BUCKETS));

	LP_WALK_WHILE(walk, bucket) {
		lp_walk_set(walk, end, lp_sum(arena, bucket, bytes));
		LP_WALK_WHILE(walk, lp_below(arena, bucket, end)) {
			iterate_bucket(walk, contents, bucket);
			lp_walk_add(walk, bucket, (int64_t)size);
		}
		lp_walk_set(walk, bucket, old);
		lp_walk_set(walk, old, lp_term_constant(arena, 0));
		LP_WALK_IF(walk, lp_is_zero(arena, lp_term_with(arena, LP_TERM_BIT_AND,
								lp_part_word(arena, contents, FLAGS), GROWS_IN_PLACE)))
			lp_walk_set(walk, bytes, lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, bytes, 1));
	}
}

static bool open_buckets(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_type *pointer = contents->parts[BUCKETS].type;

	contents->count = lp_part_word(arena, contents, COUNT);
	contents->storage = lp_part_word(arena, contents, BUCKETS);
	contents->is_sound = lp_is_zero(
		arena, lp_term_with(arena, LP_TERM_BIT_AND, lp_part_word(arena, contents, FLAGS), IS_WRITING));
	contents->links.pointer_size = pointer->size;
	contents->iterate = iterate_buckets;
	return take_types(arena, contents, pointer->target) &&
	       lp_type_offset(arena, pointer->target, "overflow", &contents->links.right);
}

enum { USED, WRITING, DIRECTORY, TABLE_COUNT, GROUPS, GROUP_MASK };

static bool open_table(struct lp_arena *arena, struct lp_contents *contents, const struct lp_term *address)
{
	const struct lp_type *entry = contents->parts[DIRECTORY].type->target;
	struct lp_object table = lp_object_at(arena, entry ? entry->target : NULL, address);

	return table.type && lp_object_follow(arena, &table, "groups.data", &contents->parts[GROUPS]) &&
	       lp_object_follow(arena, &table, "groups.lengthMask", &contents->parts[GROUP_MASK]);
}

/* A group starts with its control bytes. */
static void iterate_groups(struct lp_walk *walk, const struct lp_contents *contents, const struct lp_term *address,
			   const struct lp_term *left)
{
	struct lp_arena *arena = walk->arena;
	struct lp_object group = lp_object_at(arena, contents->parts[GROUPS].type->target, address);
	const struct lp_term *full = lp_walk_variable(walk, left), *slot = lp_walk_variable(walk, left);

	LP_WALK_WHILE(walk, left) {
		lp_walk_set(walk, full, lp_full_slots(arena, lp_term_load(arena, address, 8)));
		lp_walk_set(walk, slot, lp_term_constant(arena, 0));
		LP_WALK_WHILE(walk, full) {
			LP_WALK_IF(walk, lp_term_extend(arena, full, 8, false))
				yield_slot(walk, contents, &group, slot);
			lp_walk_set(walk, full, lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, full, 8));
			lp_walk_add(walk, slot, 1);
		}
		lp_walk_add(walk, address, (int64_t)group.type->size);
		lp_walk_add(walk, left, -1);
	}
}

/* A small map has one group in place of its directory. In a directory, neighbours may be the same table. */
static void iterate_tables(struct lp_walk *walk, const struct lp_contents *contents)
{
	struct lp_arena *arena = walk->arena;
	unsigned int word = contents->parts[DIRECTORY].type->size;
	const struct lp_term *entry = lp_walk_variable(walk, walk->visit->storage),
			     *group = lp_walk_variable(walk, entry);
	const struct lp_term *end =
		lp_walk_variable(walk, lp_indexed(arena, entry, lp_part_word(arena, contents, TABLE_COUNT), word));
	const struct lp_term *left = lp_walk_variable(walk, lp_same(arena, entry, end));
	const struct lp_term *table = lp_walk_variable(walk, lp_term_constant(arena, 0));
	struct lp_walk_label next = lp_walk_label(walk);
	struct lp_contents opened = *contents;

	open_table(arena, &opened, table);
	lp_walk_here(walk, next);
	iterate_groups(walk, contents, group, left);
	LP_WALK_IF(walk, lp_below(arena, entry, end)) {
		LP_WALK_IF(walk, lp_differ(arena, lp_term_load(arena, entry, word), table)) {
			lp_walk_set(walk, table, lp_term_load(arena, entry, word));
			lp_walk_set(walk, group, lp_part_word(arena, &opened, GROUPS));
			lp_walk_set(walk, left, lp_offset(arena, lp_part_word(arena, &opened, GROUP_MASK), 1));
		}
		lp_walk_add(walk, entry, word);
		lp_walk_jump(walk, next);
	}
}

static bool open_swiss_map(struct lp_arena *arena, struct lp_contents *contents)
{
	contents->count = lp_part_word(arena, contents, USED);
	contents->storage = lp_part_word(arena, contents, DIRECTORY);
	contents->is_sound = lp_is_zero(arena, lp_part_word(arena, contents, WRITING));
	contents->iterate = iterate_tables;
	return open_table(arena, contents, contents->storage) &&
	       take_types(arena, contents, contents->parts[GROUPS].type->target);
}

/* Most methods are those of a pointer, and what people want to see is the struct behind it. */
static struct lp_object value_held(struct lp_arena *arena, const struct lp_contents *contents,
				   const struct lp_dynamic_type *dynamic)
{
	const struct lp_term *data = lp_part_word(arena, contents, 1);
	struct lp_object held = (dynamic->is_direct ? lp_object_of_word : lp_object_at)(arena, dynamic->type, data);

	if (held.type->name[0] == '*' && held.type->kind == LP_TYPE_POINTER &&
	    held.type->target->kind == LP_TYPE_STRUCT)
		return lp_object_pointee(arena, &held);
	return held;
}

static bool open_any(struct lp_arena *arena, struct lp_contents *contents)
{
	contents->is_present = lp_part_word(arena, contents, 0);
	contents->selector = lp_link_address_of(arena, contents->is_present);
	contents->held = value_held;
	return true;
}

static bool open_interface(struct lp_arena *arena, struct lp_contents *contents)
{
	if (contents->parts[0].type->kind != LP_TYPE_POINTER)
		return false;

	struct lp_object type = lp_object_pointee(arena, &contents->parts[0]);

	if (!lp_object_follow(arena, &type, "Type|_type", &type))
		return false;
	open_any(arena, contents);
	contents->selector = lp_link_address_of(arena, lp_object_word(arena, &type));
	return true;
}

static bool open_function(struct lp_arena *arena, struct lp_contents *contents)
{
	contents->selector = lp_term_with(arena, LP_TERM_NOT_EQUAL, contents->is_present, 0);
	contents->items = lp_arena_copy(arena, contents->parts, sizeof(*contents->parts));
	contents->item_count = 1;
	return true;
}

const struct lp_shape_row lp_go_shapes[] = {
	{ "*", LP_SHAPE_TEXT, lp_open_pointer_and_count, { "str", "len" }, .go_kind = LP_GO_STRING },
	{ "*", LP_SHAPE_SEQUENCE, open_slice, { "array", "len", "cap" }, .go_kind = LP_GO_SLICE },
	{ "hash<*",
	  LP_SHAPE_MAP,
	  open_buckets,
	  { "count", "flags", "B", "buckets", "oldbuckets" },
	  .is_pointer = true },
	{ "map<*", LP_SHAPE_MAP, open_swiss_map, { "used", "writing", "dirPtr", "dirLen" }, .is_pointer = true },
	{ "runtime.eface", LP_SHAPE_DYNAMIC, open_any, .parts = { "_type", "data" } },
	{ "runtime.iface", LP_SHAPE_DYNAMIC, open_interface, .parts = { "tab", "data" } },
	{ LP_GO_CLOSURE, LP_SHAPE_CHOICE, open_function, { "fn" }, .is_pointer = true },
	{ "errors.errorString", LP_SHAPE_WRAPPER, .parts = { "s" } },
	{ "fmt.wrapError|fmt.wrapErrors|github.com/pkg/errors.fundamental", LP_SHAPE_WRAPPER, .parts = { "msg" } },
	{ 0 },
};

/* As in Go, the shallowest field of a name hides the others. */
size_t lp_object_find_promoted(struct lp_arena *arena, const struct lp_object *object, const char *name,
			       struct lp_object *ret)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_object) structs = { 0 };
	size_t count = 0, first = 0;

	LP_PUSH(&structs, *object);
	for (int depth = 0; depth < MAX_EMBEDDING && !count; depth++) {
		for (size_t end = structs.count; first < end; first++) {
			struct lp_object outer = structs.items[first];

			LP_EACH(member, lp_type_members(outer.type)) {
				if (!member->is_embedded || structs.count == MAX_EMBEDDED)
					continue;

				struct lp_object inner = lp_object_member(arena, &outer, member);

				if (inner.type->kind == LP_TYPE_POINTER)
					inner = lp_object_pointee(arena, &inner);
				count += lp_object_find_member(arena, LP_PUSH(&structs, inner), name, ret);
			}
		}
	}
	return count;
}
