/* Reading words out of objects, and finding their elements. */
#include "arithmetic.h"

#include "internal/dwarf/object.h"

/* An object in memory may be larger than its type says: a flexible array, or a class known only by name. */
#define ENDLESS (UINT64_MAX / 2)

struct lp_object lp_object_of_pieces(struct lp_arena *arena, const struct lp_type *type, const struct lp_piece *pieces,
				     size_t count)
{
	return (struct lp_object){ type, lp_arena_copy(arena, pieces, count * sizeof(*pieces)), .piece_count = count };
}

struct lp_object lp_object_of_word(struct lp_arena *arena, const struct lp_type *type, const struct lp_term *word)
{
	uint64_t bit_size = word->kind == LP_TERM_UNKNOWN ? ENDLESS : 64;

	return lp_object_of_pieces(arena, type, &(struct lp_piece){ LP_PIECE_WORD, bit_size, word, NULL }, 1);
}

struct lp_object lp_object_at(struct lp_arena *arena, const struct lp_type *type, const struct lp_term *address)
{
	return lp_object_of_pieces(arena, type, &(struct lp_piece){ LP_PIECE_MEMORY, ENDLESS, address, NULL }, 1);
}

struct lp_object lp_object_unavailable(struct lp_arena *arena, const struct lp_type *type, const char *reason)
{
	return lp_object_of_word(arena, type, lp_term_unknown(arena, reason));
}

bool lp_object_of_enumerator(struct lp_arena *arena, const struct lp_type *type, const char *name,
			     struct lp_object *ret)
{
	for (size_t i = 0; type->kind == LP_TYPE_ENUM && i < type->count; i++) {
		if (strcmp(type->enumerators[i].name, name) == 0) {
			*ret = lp_object_of_word(arena, type, lp_term_constant(arena, type->enumerators[i].number));
			return true;
		}
	}
	return false;
}

/* The piece that holds a bit; *bit then counts from the start of that piece. NULL past the end. */
static const struct lp_piece *piece_at(const struct lp_object *object, uint64_t *bit)
{
	for (size_t i = 0; i < object->piece_count; i++) {
		if (*bit < object->pieces[i].bit_size)
			return &object->pieces[i];
		*bit -= object->pieces[i].bit_size;
	}
	return NULL;
}

/* Reads no byte outside the aligned word that holds the bits, unless they are in more than one. */
static const struct lp_term *load_bits(struct lp_arena *arena, const struct lp_term *address, uint64_t first,
				       unsigned int count)
{
	if (first % 8 == 0 && count >= 8 && !(count & (count - 1)))
		return lp_term_load(arena, lp_term_with(arena, LP_TERM_ADD, address, first / 8), count / 8);

	unsigned int width = 8;

	while (width < 64 && first % width + count > width)
		width *= 2;
	if (first % width + count <= width)
		return lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED,
				    load_bits(arena, address, first - first % width, width), first % width);

	unsigned int low_count = 64 - first % 64;
	const struct lp_term *high = load_bits(arena, address, first + low_count, count - low_count);

	return lp_term_binary(arena, LP_TERM_BIT_OR,
			      lp_term_extend(arena, load_bits(arena, address, first, low_count), low_count, false),
			      lp_term_with(arena, LP_TERM_SHIFT_LEFT, high, low_count));
}

/* A word whose low bits are those of the object; the rest of it means nothing. */
static const struct lp_term *bits_of(struct lp_arena *arena, const struct lp_object *object, uint64_t first,
				     unsigned int count)
{
	uint64_t within = first;
	const struct lp_piece *piece = piece_at(object, &within);

	if (!piece || piece->kind == LP_PIECE_POINTER)
		return lp_term_unknown(arena, LP_OPTIMISED_OUT);

	unsigned int taken = LP_MIN(count, piece->bit_size - within);
	const struct lp_term *low = piece->kind == LP_PIECE_MEMORY
					    ? load_bits(arena, piece->term, within, taken)
					    : lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, piece->term, within);

	if (taken == count)
		return low;

	const struct lp_term *high = bits_of(arena, object, first + taken, count - taken);

	return lp_term_binary(arena, LP_TERM_BIT_OR, lp_term_extend(arena, low, taken, false),
			      lp_term_with(arena, LP_TERM_SHIFT_LEFT, high, taken));
}

static const struct lp_term *big_endian_bits(struct lp_arena *arena, const struct lp_object *object, unsigned int count)
{
	unsigned int skipped = object->bit_offset % 8, width = lp_round_up(skipped + count, 8);

	if (width > 64)
		return lp_term_unknown(arena, "does not fit in 64 bits");

	const struct lp_term *stored = bits_of(arena, object, object->bit_offset - skipped, width);
	const struct lp_term *word = lp_term_constant(arena, 0);

	for (unsigned int bit = 0; bit < width; bit += 8) {
		const struct lp_term *byte =
			lp_term_extend(arena, lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, stored, bit), 8, false);

		word = lp_term_binary(arena, LP_TERM_BIT_OR, lp_term_with(arena, LP_TERM_SHIFT_LEFT, word, 8), byte);
	}
	return lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, word, width - skipped - count);
}

const struct lp_term *lp_object_word(struct lp_arena *arena, const struct lp_object *object)
{
	const struct lp_type *type = object->type;
	uint64_t count = object->bit_size ?: LP_MIN(type->size, UINT32_MAX) * 8;

	if (lp_type_is_integer(type) && count == 128) {
		const struct lp_term *low = bits_of(arena, object, object->bit_offset, 64);
		const struct lp_term *high = bits_of(arena, object, object->bit_offset + 64, 64);
		const struct lp_term *extension = type->is_signed
							  ? lp_term_with(arena, LP_TERM_SHIFT_RIGHT_SIGNED, low, 63)
							  : lp_term_constant(arena, 0);

		return lp_term_require(arena, lp_term_binary(arena, LP_TERM_EQUAL, high, extension), low,
				       "needs more than 64 bits");
	}
	if (!count || count > 64)
		return lp_term_unknown(arena, "does not fit in 64 bits");
	return lp_term_extend(arena,
			      type->is_big_endian ? big_endian_bits(arena, object, count)
						  : bits_of(arena, object, object->bit_offset, count),
			      count, type->is_signed);
}

const struct lp_term *lp_object_address(struct lp_arena *arena, const struct lp_object *object)
{
	uint64_t within = object->bit_offset;
	const struct lp_piece *piece = piece_at(object, &within);

	if (piece && piece->term && piece->term->kind == LP_TERM_UNKNOWN)
		return piece->term;
	if (!piece || piece->kind != LP_PIECE_MEMORY || object->bit_size || within % 8)
		return lp_term_unknown(arena, "not in memory");
	if (object->type->size > (piece->bit_size - within) / 8) {
		const struct lp_term *rest = piece + 1 < object->pieces + object->piece_count ? piece[1].term : NULL;

		return rest && rest->kind == LP_TERM_UNKNOWN ? rest : lp_term_unknown(arena, "not in memory");
	}
	return lp_term_with(arena, LP_TERM_ADD, piece->term, within / 8);
}

struct lp_object lp_object_require(struct lp_arena *arena, const struct lp_term *test, const struct lp_object *object,
				   const char *reason)
{
	struct lp_object checked = *object;
	struct lp_piece *pieces = lp_arena_copy(arena, object->pieces, object->piece_count * sizeof(*pieces));

	for (struct lp_piece *piece = pieces; piece < pieces + object->piece_count; piece++) {
		if (piece->kind == LP_PIECE_POINTER) {
			struct lp_object pointee = lp_object_require(arena, test, piece->pointee, reason);

			piece->pointee = lp_arena_copy(arena, &pointee, sizeof(pointee));
		} else {
			piece->term = lp_term_require(arena, test, piece->term, reason);
		}
	}
	checked.pieces = pieces;
	return checked;
}

struct lp_object lp_object_part(const struct lp_object *object, const struct lp_type *type, uint64_t bit_offset)
{
	return (struct lp_object){ type, object->pieces, object->piece_count,
				   .bit_offset = object->bit_offset + bit_offset };
}

static struct lp_object at_index(struct lp_arena *arena, const struct lp_type *element, const struct lp_term *first,
				 const struct lp_term *index, const struct lp_type *through)
{
	bool is_first = index->kind == LP_TERM_CONSTANT && index->number == 0;
	uint64_t size = is_first ? 0 : through->stride ?: lp_type_size(element);

	if (!is_first && !size)
		return lp_object_unavailable(arena, element, "its elements have no fixed size");

	struct lp_term address =
		*lp_term_binary(arena, LP_TERM_ADD, first, lp_term_with(arena, LP_TERM_MULTIPLY, index, size));

	address.is_mapped &= is_first;
	address.is_user |= through->is_user;
	return lp_object_at(arena, element, lp_arena_copy(arena, &address, sizeof(address)));
}

/* The element of an array, or of what a pointer that was optimised out would lead to. */
static struct lp_object within(struct lp_arena *arena, const struct lp_object *whole, const struct lp_type *element,
			       const struct lp_term *index)
{
	uint64_t size = lp_type_size(element);

	if (index->kind == LP_TERM_CONSTANT && (!index->number || (size && index->number < whole->type->size / size)))
		return lp_object_part(whole, element, index->number * (whole->type->stride ?: size) * 8);
	return at_index(arena, element, lp_object_address(arena, whole), index, whole->type);
}

static struct lp_object along_axis(struct lp_arena *arena, const struct lp_object *array, const struct lp_term *index)
{
	const struct lp_type *type = array->type->target;

	if (!array->axes)
		return lp_object_unavailable(arena, type, "its bounds are not known here");

	const struct lp_term *offset = lp_term_binary(arena, LP_TERM_MULTIPLY, index, array->axes->stride);
	struct lp_object element =
		lp_object_at(arena, type, lp_term_binary(arena, LP_TERM_ADD, lp_object_address(arena, array), offset));

	if (type->has_descriptor) {
		element.axes = array->axes + 1;
		element.count = element.axes->count;
	}
	return element;
}

struct lp_object lp_object_element(struct lp_arena *arena, const struct lp_object *object, const struct lp_term *index)
{
	const struct lp_type *element = object->type->target;
	uint64_t bit = object->bit_offset;
	const struct lp_piece *piece = piece_at(object, &bit);

	if (object->type->has_descriptor)
		return along_axis(arena, object, index);
	if (object->type->kind == LP_TYPE_ARRAY)
		return within(arena, object, element, index);
	if (piece && piece->kind == LP_PIECE_POINTER)
		return within(arena, piece->pointee, element, index);

	struct lp_object pointee = at_index(arena, element, lp_object_word(arena, object), index, object->type);

	pointee.may_be_derived = index->kind == LP_TERM_CONSTANT && !index->number;
	return pointee;
}

/* Rust has references to references. */
struct lp_object lp_object_referent(struct lp_arena *arena, const struct lp_object *object)
{
	struct lp_object referent = *object;

	while (referent.type->kind == LP_TYPE_REFERENCE)
		referent = lp_object_pointee(arena, &referent);
	return referent;
}

struct lp_object lp_object_pointee(struct lp_arena *arena, const struct lp_object *pointer)
{
	return lp_object_element(arena, pointer, lp_term_constant(arena, 0));
}
