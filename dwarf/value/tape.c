/* From the tape that a walk wrote to its value. Both the tape and its labels come from a capture. */
#include "arithmetic.h"
#include "evaluate.h"

enum { MAX_NESTING = 256 };
enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES = 0x400, FIRST_PAIRED = 0x10000 };

struct tape {
	struct lp_evaluation *evaluation;
	const struct lp_recipe *labels;
	struct lp_cursor cursor;
	LP_VECTOR(struct lp_value) stack; /* the items of all that is open */
};

static struct lp_value unavailable(const char *reason)
{
	return (struct lp_value){ .kind = LP_VALUE_UNAVAILABLE, .text = reason, .length = strlen(reason) };
}

static const struct lp_recipe *label_of(struct tape *tape, uint16_t token)
{
	if (token >= LP_TOKEN_FIRST_LABEL && (size_t)token - LP_TOKEN_FIRST_LABEL < tape->labels->count)
		return &tape->labels->items[token - LP_TOKEN_FIRST_LABEL];
	tape->cursor = (struct lp_cursor){ .overrun = true };
	return NULL;
}

static uint64_t read_unit(struct lp_cursor *cursor, uint32_t size)
{
	uint64_t bits = 0;

	lp_read_into(cursor, &bits, LP_MIN(size, sizeof(bits)));
	return bits;
}

static struct lp_value read_number(struct tape *tape, const struct lp_recipe *label, struct lp_cursor *cursor)
{
	struct lp_value value = { .kind = label->kind,
				  .is_hex = label->is_hex,
				  .unsigned_number = read_unit(cursor, label->size) };
	struct lp_term high = { .kind = LP_TERM_CONSTANT, .number = value.unsigned_number };
	struct lp_recipe number = *label;

	if (label->kind >= LP_VALUE_STRING)
		return unavailable(LP_MISFIT);
	if (label->extra) {
		lp_read_u16(cursor);
		value.unsigned_number = read_unit(cursor, label->size);
		number.extra = &high;
	}
	if (label->is_signed && label->size)
		lp_term_compute(LP_TERM_SIGN_EXTEND, value.unsigned_number, LP_MIN(label->size, 8) * 8,
				&value.unsigned_number);
	lp_finish_number(tape->evaluation, &number, &value);
	return value;
}

/* The units that a copy took, less any from a NUL that ends them, or past the label's limit. */
static struct lp_cursor read_units(struct tape *tape, const struct lp_recipe *label, bool *is_cut)
{
	struct lp_cursor units = { .rest = lp_read_bytes(&tape->cursor, lp_read_u16(&tape->cursor)) }, scan = units;
	size_t count = label->size && label->size <= sizeof(uint64_t) ? units.rest.size / label->size : 0;

	for (size_t i = 0; label->is_terminated && i < count; i++)
		if (!read_unit(&scan, label->size))
			count = i;
	*is_cut = count > label->extra->number;
	units.rest.size = LP_MIN(count, label->extra->number) * label->size;
	return units;
}

static void add_utf8(struct lp_text *out, uint64_t code)
{
	enum { LAST = 0x10ffff, REPLACEMENT = 0xfffd };

	if (code > LAST || code - HIGH_SURROGATE < 2 * (uint64_t)SURROGATES)
		code = REPLACEMENT;

	unsigned int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	lp_text_char(out, (char)((following ? 0xff80U >> following : 0) | code >> 6 * following));
	while (following--)
		lp_text_char(out, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

static struct lp_value read_text(struct tape *tape, const struct lp_recipe *label)
{
	struct lp_value value = { .kind = LP_VALUE_STRING };
	struct lp_cursor units = read_units(tape, label, &value.is_cut);
	LP_SCOPED(lp_text) text = { 0 };

	if (label->size == 1) {
		value.text = (const char *)units.rest.data ?: "";
		value.length = units.rest.size;
		return value;
	}
	while (units.rest.size) {
		uint64_t code = read_unit(&units, label->size);
		struct lp_cursor after = units;
		uint64_t low = read_unit(&after, label->size) - LOW_SURROGATE;

		if (label->size == 2 && code - HIGH_SURROGATE < SURROGATES && low < SURROGATES) {
			code = FIRST_PAIRED + (code - HIGH_SURROGATE) * SURROGATES + low;
			units = after;
		}
		add_utf8(&text, code);
	}
	value.length = text.size;
	value.text = lp_arena_copy(tape->evaluation->arena, lp_text_string(&text), text.size + 1);
	return value;
}

/* A key that cannot be a name makes pairs of them all. */
static bool name_by_keys(struct lp_arena *arena, const struct lp_value *entries, struct lp_value *items, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct lp_value *key = &entries[2 * i];

		if (key->kind != LP_VALUE_STRING || key->is_cut || memchr(key->text, 0, key->length))
			return false;
		items[i] = key[1];
		items[i].name = lp_arena_strndup(arena, key->text, key->length);
	}
	return true;
}

static void make_entries(struct lp_arena *arena, struct lp_value *map)
{
	const struct lp_value *entries = map->items;
	struct lp_value *items = LP_ARENA_ARRAY(arena, struct lp_value, map->length /= 2);

	map->items = items;
	if (map->kind == LP_VALUE_STRUCT && name_by_keys(arena, entries, items, map->length))
		return;
	map->kind = LP_VALUE_ARRAY;
	for (size_t i = 0; i < map->length; i++)
		items[i] = (struct lp_value){ .kind = LP_VALUE_ARRAY, .items = &entries[2 * i], .length = 2 };
}

static bool read_value(struct tape *tape, uint16_t token, unsigned int nesting, struct lp_value *ret);

/* Pushes them, and gives the token that ends them. */
static enum lp_tape_token read_items(struct tape *tape, unsigned int nesting, bool *is_cut)
{
	for (;;) {
		uint16_t token = lp_read_u16(&tape->cursor);
		struct lp_value item;

		if (tape->cursor.overrun)
			return LP_TOKEN_CUT;
		if (token < LP_TOKEN_NOTHING)
			return token;

		const struct lp_recipe *label = token == LP_TOKEN_NOTHING ? NULL : label_of(tape, token);

		if (label && label->kind == LP_VALUE_ARRAY && label->count && label->extra) {
			for (struct lp_cursor run = read_units(tape, label, is_cut);
			     run.rest.size && label->items->size == label->size;)
				LP_PUSH(&tape->stack, read_number(tape, label->items, &run));
		} else if (read_value(tape, token, nesting, &item)) {
			LP_PUSH(&tape->stack, item);
		}
	}
}

static bool read_compound(struct tape *tape, const struct lp_recipe *label, unsigned int nesting, struct lp_value *ret)
{
	size_t first = tape->stack.count, available = 0;
	bool is_cut = false;
	enum lp_tape_token end = read_items(tape, nesting + 1, &is_cut);
	size_t count = tape->stack.count - first;
	struct lp_value *items = LP_ARENA_ARRAY(tape->evaluation->arena, struct lp_value, count);

	for (size_t i = 0; i < count; i++) {
		items[i] = tape->stack.items[first + i];
		if (label->kind == LP_VALUE_STRUCT && !items[i].name)
			items[i].name = "";
		available += items[i].kind != LP_VALUE_UNAVAILABLE;
	}
	tape->stack.count = first;
	if (end == LP_TOKEN_BROKEN)
		return read_value(tape, lp_read_u16(&tape->cursor), nesting + 1, ret);
	*ret = (struct lp_value){ .kind = label->kind,
				  .is_cut = is_cut || end == LP_TOKEN_CUT,
				  .is_map = label->is_map,
				  .is_bytes = label->is_bytes,
				  .items = items,
				  .length = count };
	if (count && !available)
		*ret = unavailable(items[0].text);
	else if (label->is_map)
		make_entries(tape->evaluation->arena, ret);
	return true;
}

/* False if the tape ends first. A label that has a name is no value, but the name of the next one or of its type. */
static bool read_value(struct tape *tape, uint16_t token, unsigned int nesting, struct lp_value *ret)
{
	*ret = (struct lp_value){ .kind = LP_VALUE_NOTHING };
	if (token == LP_TOKEN_NOTHING)
		return true;

	const struct lp_recipe *label = label_of(tape, nesting < MAX_NESTING ? token : LP_TOKEN_END);

	if (!label)
		return false;
	if (label->name) {
		if (!read_value(tape, lp_read_u16(&tape->cursor), nesting + 1, ret))
			return false;
		if (label->kind != LP_VALUE_STRING)
			ret->name = label->name;
		else if (ret->kind == LP_VALUE_STRUCT && !ret->is_map)
			ret->text = label->name;
		return true;
	}
	if (label->kind == LP_VALUE_ARRAY || label->kind == LP_VALUE_STRUCT)
		return read_compound(tape, label, nesting, ret);
	if (label->term && label->term->kind == LP_TERM_UNKNOWN)
		*ret = unavailable(label->term->text);
	else if (label->kind == LP_VALUE_STRING && label->extra)
		*ret = read_text(tape, label);
	else
		*ret = read_number(tape, label, &tape->cursor);
	return !tape->cursor.overrun;
}

struct lp_value lp_read_tape(struct lp_evaluation *evaluation, const struct lp_recipe *labels, struct lp_bytes bytes)
{
	struct tape tape = { evaluation, labels, .cursor.rest = bytes };
	struct lp_value value;

	if (!read_value(&tape, lp_read_u16(&tape.cursor), 0, &value))
		value = unavailable("unreadable, or no room in the hit");
	LP_RELEASE(&tape.stack);
	return value;
}
