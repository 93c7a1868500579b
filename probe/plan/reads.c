/* Reading numbers and strings, with the checks that tell a value from a failed read. */
#include "lower.h"

#include "internal/tracefs/features.h"

enum { WORD = 8 };

const char *lp_number_type(unsigned int size, bool is_signed, bool is_hex)
{
	static const char *const types[][3] = {
		{ "u8", "s8", "x8" }, { "u16", "s16", "x16" }, { "u32", "s32", "x32" }, { "u64", "s64", "x64" }
	};

	return types[(size > 1) + (size > 2) + (size > 4)][is_signed ? 1 : is_hex ? 2 : 0];
}

static const struct lp_term *part_of(struct lp_lowering *lowering, const struct lp_term *block, uint32_t offset,
				     uint32_t size)
{
	struct lp_term term = *block;

	if (block->kind == LP_TERM_UNKNOWN)
		return block;
	term.offset = offset;
	term.size = size;
	return lp_term_new(lowering->arena, term);
}

/* Then even a read from the frame or the binary can fail. */
static bool may_miss_pages(const struct lp_planner *planner)
{
	return planner->backend->runs_programs && planner->backend->may_miss_pages(planner->target);
}

/* How many bytes of a number or a block, at that address, were read. `value` is its LP_TERM_FETCHED. */
static struct lp_read_check check_read(struct lp_lowering *lowering, const struct lp_fetch *fetch,
				       const struct lp_term *address, const struct lp_term *value)
{
	const struct lp_term *all = lp_term_constant(lowering->arena, lp_fetch_bytes(fetch));
	struct lp_fetch check = { LP_FETCH_CHECK, fetch->term, sizeof(uint16_t), fetch->size * fetch->count, "u16" };

	bool may_miss = may_miss_pages(lowering->planner);

	if ((address->is_mapped && !may_miss) || value->kind == LP_TERM_UNKNOWN)
		return (struct lp_read_check){ all, all, LP_BAD_POINTER };
	if (lowering->planner->backend->runs_programs)
		return (struct lp_read_check){ all, lp_fetch_unchecked(lowering, check, LP_ROLE_WITNESS),
					       may_miss ? LP_BAD_POINTER ", or " LP_NOT_IN_MEMORY : LP_BAD_POINTER };
	lowering->planner->shortfall = "tracefs does not mark a read that failed";
	return lp_witness_read(lowering, fetch, address, value);
}

/* The value, but it fails unless so many bytes were read. */
static const struct lp_term *checked(struct lp_lowering *lowering, const struct lp_read_check *check, uint32_t size,
				     const struct lp_term *value)
{
	struct lp_arena *arena = lowering->arena;
	const struct lp_term *test = check->size;

	if (size > 1)
		test = lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, lp_term_constant(arena, size), test);
	return lp_term_require(arena, check->is_reached, lp_term_require(arena, test, value, check->reason),
			       LP_BAD_POINTER);
}

static struct lp_fetch block_at(struct lp_arena *arena, const struct lp_term *address, uint32_t size,
				const struct lp_recipe *element)
{
	unsigned int unit = element ? element->size : WORD;

	/* Reading past the end could fail where the object does not, so do that only if there is no other way. */
	while (size % unit && size / (unit / 2) <= LP_MAX_BLOCK_ITEMS)
		unit /= 2;

	unsigned int count = (size + unit - 1) / unit;
	const char *type =
		element ? lp_number_type(unit, element->is_signed, element->is_hex || element->kind == LP_VALUE_POINTER)
			: lp_number_type(unit, false, true);

	return (struct lp_fetch){ LP_FETCH_BLOCK, address, unit, count, lp_arena_format(arena, "%s[%u]", type, count) };
}

static const struct lp_term *read_window(struct lp_lowering *lowering, struct lp_window *window, uint32_t offset,
					 uint32_t size)
{
	if (!window->block) {
		struct lp_fetch fetch = block_at(lowering->arena, window->address, window->size, window->element);

		window->block = lp_fetch_unchecked(lowering, fetch, window->element ? LP_ROLE_PLAIN : LP_ROLE_RAW);
		window->check = check_read(lowering, &fetch, window->address, window->block);
	}
	return checked(lowering, &window->check, offset + size, part_of(lowering, window->block, offset, size));
}

static const struct lp_term *read_vector(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role)
{
	struct lp_fetch check = { LP_FETCH_CHECK, fetch.term, sizeof(uint16_t), 0, "u16" };
	const struct lp_term *value = lp_fetch_unchecked(lowering, fetch, role);

	if (value->kind == LP_TERM_UNKNOWN)
		return value;
	return lp_term_require(lowering->arena, lp_fetch_unchecked(lowering, check, LP_ROLE_WITNESS), value,
			       "in a vector register, which could not be read at this hit");
}

const struct lp_term *lp_fetch_number(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role)
{
	const struct lp_term *load = fetch.term;
	uint32_t offset;

	while (load->a && load->kind != LP_TERM_LOAD && load->kind != LP_TERM_CARRIED && load->kind != LP_TERM_WALK &&
	       load->kind != LP_TERM_OTHERWISE) /* a bitfield */
		load = load->a;

	if (load->kind == LP_TERM_VECTOR)
		return read_vector(lowering, fetch, role);

	/* The compiler vouches for the memory whose value on entry it refers to. */
	bool is_vouched_for = load->kind == LP_TERM_LOAD && !lp_load_is_made_with_address(load);

	if (load->kind != LP_TERM_LOAD || (is_vouched_for && !may_miss_pages(lowering->planner)))
		return lp_fetch_unchecked(lowering, fetch, role);

	struct lp_window *window = is_vouched_for ? NULL : lp_window_holding(lowering, load->a, load->size, &offset);

	if (window && role != LP_ROLE_PLAIN)
		return read_window(lowering, window, offset, load->size);

	const struct lp_term *value = lp_fetch_unchecked(lowering, fetch, role);
	struct lp_read_check check = check_read(lowering, &fetch, load->a, value);

	return checked(lowering, &check, 1, value);
}

/* The start of a text, as a block. */
static const struct lp_term *read_prefix(struct lp_lowering *lowering, const struct lp_string_place *place)
{
	uint32_t size = LP_MIN(lowering->detail->string_bytes, place->capacity ?: UINT32_MAX);

	if (place->length && place->length->kind == LP_TERM_CONSTANT)
		size = LP_MAX(LP_MIN(size, place->length->number), 1);

	struct lp_fetch fetch = block_at(lowering->arena, place->address, size, NULL);
	const struct lp_term *block = lp_fetch_unchecked(lowering, fetch, LP_ROLE_RAW);
	struct lp_read_check check = check_read(lowering, &fetch, place->address, block);

	return checked(lowering, &check, 1,
		       lp_term_binary(lowering->arena, LP_TERM_PREFIX, part_of(lowering, block, 0, size), check.size));
}

static const struct lp_term *length_of(struct lp_arena *arena, const struct lp_term *text)
{
	struct lp_term length = *text;

	length.kind = LP_TERM_LENGTH;
	return lp_term_new(arena, length);
}

const struct lp_term *lp_fetch_string(struct lp_lowering *lowering, const struct lp_string_place *place,
				      enum lp_fetch_role role)
{
	const struct lp_term *address = place->address;
	uint32_t offset;
	struct lp_window *window =
		place->capacity ? lp_window_holding(lowering, address, place->capacity, &offset) : NULL;

	if (window)
		return read_window(lowering, window, offset, place->capacity);
	if (address->kind == LP_TERM_CONSTANT && !address->number)
		return lp_term_unknown(lowering->arena, "NULL pointer");
	if (address->kind != LP_TERM_RAW)
		lowering->planner->shortfall = "tracefs cannot bound a string";
	if (place->length || !lp_may_fetch_string(lowering, address, role))
		return read_prefix(lowering, place);

	const struct lp_term *text = lp_fetch_unchecked(lowering, lp_string_at(address), role);

	if (text->kind != LP_TERM_UNKNOWN && may_miss_pages(lowering->planner))
		return lp_term_require(lowering->arena, length_of(lowering->arena, text), text,
				       "NULL or unreadable string, or " LP_NOT_IN_MEMORY);
	if (lowering->planner->backend->runs_programs || text->kind == LP_TERM_UNKNOWN)
		return text;
	return lp_term_require(lowering->arena, lp_witness_string(lowering, address), text, LP_BAD_POINTER);
}
