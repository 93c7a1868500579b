/* Changing when the parts of an object are read. Each node is copied, since it keeps its value and its marks. */
#include "internal/dwarf/object.h"

typedef const struct lp_term *term_changer(struct lp_arena *arena, const struct lp_term *term, bool is_address);

static struct lp_object change(struct lp_arena *arena, const struct lp_object *object, term_changer *changer)
{
	struct lp_object changed = *object;
	struct lp_piece *pieces = lp_arena_copy(arena, object->pieces, object->piece_count * sizeof(*pieces));

	for (struct lp_piece *piece = pieces; piece < pieces + object->piece_count; piece++) {
		piece->term = changer(arena, piece->term, piece->kind == LP_PIECE_MEMORY);
		if (piece->kind == LP_PIECE_POINTER) {
			struct lp_object pointee = change(arena, piece->pointee, changer);

			piece->pointee = lp_arena_copy(arena, &pointee, sizeof(pointee));
		}
	}
	changed.pieces = pieces;
	changed.count = changer(arena, object->count, false);
	return changed;
}

static const struct lp_term *as_entry_value(struct lp_arena *arena, const struct lp_term *term, bool is_address)
{
	if (!term || term->moment != LP_ON_ENTRY)
		return term;

	struct lp_term copy = *term;

	copy.moment = is_address ? LP_PARAMETER : LP_ENTRY_VALUE;
	copy.a = as_entry_value(arena, term->a, is_address || term->kind == LP_TERM_LOAD);
	copy.b = as_entry_value(arena, term->b, is_address);
	copy.c = as_entry_value(arena, term->c, is_address);
	return lp_arena_copy(arena, &copy, sizeof(copy));
}

struct lp_object lp_object_as_entry_value(struct lp_arena *arena, const struct lp_object *object)
{
	return change(arena, object, as_entry_value);
}

static const struct lp_term *on_entry(struct lp_arena *arena, const struct lp_term *term, bool is_address)
{
	if (!term || term->kind == LP_TERM_CONSTANT || term->kind == LP_TERM_UNKNOWN)
		return term;

	struct lp_term copy = *term;

	copy.moment = LP_ON_ENTRY;
	copy.needs_entry = true;
	copy.a = on_entry(arena, term->a, false);
	copy.b = on_entry(arena, term->b, false);
	copy.c = on_entry(arena, term->c, false);
	return lp_arena_copy(arena, &copy, sizeof(copy));
}

struct lp_object lp_object_on_entry(struct lp_arena *arena, const struct lp_object *object)
{
	return change(arena, object, on_entry);
}
