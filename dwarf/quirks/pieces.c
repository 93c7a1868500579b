/*
 * Go lists a piece for each number or pointer in a struct, in their order, but none for padding or for a member that
 * the function never uses. Only their sizes then tell which piece is which.
 */
#include "../locate/variables.h"

enum { MAX_LEAVES = 64 };

struct leaves {
	struct leaf {
		uint64_t bit_offset, bit_size;
	} items[MAX_LEAVES];
	size_t count, visited;
};

static bool list_leaves(const struct lp_type *type, uint64_t bit_offset, struct leaves *leaves)
{
	const struct lp_members *members = lp_type_members(type);

	if (++leaves->visited > MAX_LEAVES)
		return false;
	for (size_t i = 0; i < members->count; i++)
		if (!list_leaves(members->items[i].type, bit_offset + members->items[i].bit_offset, leaves))
			return false;
	for (size_t i = 0; type->kind == LP_TYPE_ARRAY && i < type->count; i++)
		if (!list_leaves(type->target, bit_offset + i * type->target->size * 8, leaves))
			return false;
	if (type->kind != LP_TYPE_STRUCT && type->kind != LP_TYPE_ARRAY)
		leaves->items[leaves->count++] = (struct leaf){ bit_offset, (type->size ?: sizeof(uint64_t)) * 8 };
	return true;
}

/* Gives each piece the first leaf of its size that is still free, or the last. False if they do not fit. */
static bool match(const struct lp_object *object, const struct leaves *leaves, bool from_end, size_t *places)
{
	size_t matched = 0;

	if (object->piece_count > leaves->count)
		return false;
	for (size_t i = 0; i < leaves->count && matched < object->piece_count; i++) {
		size_t leaf = from_end ? leaves->count - 1 - i : i;
		size_t piece = from_end ? object->piece_count - 1 - matched : matched;

		if (leaves->items[leaf].bit_size == object->pieces[piece].bit_size) {
			places[piece] = leaf;
			matched++;
		}
	}
	return matched == object->piece_count;
}

static bool is_known(const struct lp_piece *piece)
{
	return !piece->term || piece->term->kind != LP_TERM_UNKNOWN;
}

/* Whether nothing but the padding at the end is left out, and each piece with a value is a leaf. */
static bool is_complete(const struct lp_object *object, const struct leaves *leaves)
{
	uint64_t bits = 0;

	for (const struct lp_piece *piece = object->pieces; piece < object->pieces + object->piece_count; piece++) {
		if (is_known(piece) &&
		    !LP_ANY(leaf, leaves, leaf->bit_offset == bits && leaf->bit_size == piece->bit_size))
			return false;
		bits += piece->bit_size;
	}
	return bits / 8 + sizeof(uint64_t) > object->type->size;
}

static void keep_known_pieces(struct lp_arena *arena, struct lp_object *object)
{
	struct lp_piece *known = LP_ARENA_ARRAY(arena, struct lp_piece, object->piece_count);
	size_t count = 0;

	for (size_t i = 0; i < object->piece_count; i++)
		if (is_known(&object->pieces[i]))
			known[count++] = object->pieces[i];
	object->pieces = known;
	object->piece_count = count;
}

struct lp_object lp_with_omitted_pieces(struct lp_arena *arena, struct lp_object object)
{
	size_t first[MAX_LEAVES], last[MAX_LEAVES], count = 0;
	struct leaves leaves = { 0 };
	uint64_t bits = 0;

	if (!list_leaves(object.type, 0, &leaves))
		return lp_object_unavailable(arena, object.type, LP_AMBIGUOUS);

	/* Without optimisation, and in later releases, padding does have pieces. Some give them the wrong sizes. */
	if (!match(&object, &leaves, false, first)) {
		if (is_complete(&object, &leaves))
			return object;
		keep_known_pieces(arena, &object);
	}
	if (!match(&object, &leaves, false, first) || !match(&object, &leaves, true, last))
		return lp_object_unavailable(arena, object.type, LP_AMBIGUOUS);

	struct lp_piece *pieces = LP_ARENA_ARRAY(arena, struct lp_piece, 2 * object.piece_count);

	for (size_t i = 0; i < object.piece_count; i++) {
		const struct leaf *leaf = &leaves.items[first[i]];

		if (first[i] != last[i] || leaf->bit_offset < bits)
			continue;
		pieces[count++] = (struct lp_piece){ LP_PIECE_WORD, leaf->bit_offset - bits,
						     lp_term_unknown(arena, LP_OPTIMISED_OUT), NULL };
		pieces[count++] = object.pieces[i];
		bits = leaf->bit_offset + leaf->bit_size;
	}
	if (!count)
		return lp_object_unavailable(arena, object.type, LP_AMBIGUOUS);
	return (struct lp_object){ .type = object.type, .pieces = pieces, .piece_count = count };
}
