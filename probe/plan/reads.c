/*
 * Adding fetches to a draft, with the checks that tell a value from a failed read.
 *
 * tracefs does not mark a failed read. A uprobe records 0, a kprobe records whatever the buffer held, and so does a
 * uprobe when a pointer on the way could not be read. A string fetch alone tells: its length is 0. So a load that can
 * fail gets a witness, a string at its last byte, which is most often a NUL.
 */
#include "lower.h"

enum { RESERVED_ARGUMENTS = 12, RESERVED_BYTES = 128, RESERVED_WIDTH = 400, WORD = 8 };

static const char bad_pointer[] = "NULL or unreadable pointer";

const char *lp_number_type(unsigned int size, bool is_signed, bool is_hex)
{
	static const char *const types[][3] = {
		{ "u8", "s8", "x8" }, { "u16", "s16", "x16" }, { "u32", "s32", "x32" }, { "u64", "s64", "x64" }
	};

	return types[(size > 1) + (size > 2) + (size > 4)][is_signed ? 1 : is_hex ? 2 : 0];
}

static bool has_room(const struct lp_lowering *lowering, const struct lp_draft *draft, const struct lp_draft_fetch *new)
{
	bool keeps_reserve = !lowering->may_use_reserve;
	size_t bytes = lp_fetch_bytes(&new->fetch) + keeps_reserve * RESERVED_BYTES;
	size_t width = lp_fetch_width(new) + keeps_reserve * RESERVED_WIDTH;

	LP_EACH(old, &draft->fetches) {
		bytes += lp_fetch_bytes(&old->fetch);
		width += lp_fetch_width(old);
	}
	return draft->fetches.count + keeps_reserve * RESERVED_ARGUMENTS < LP_MAX_FETCHES &&
	       bytes <= LP_MAX_FIXED_BYTES && width <= lp_definition_room(draft->place);
}

static bool serves(const struct lp_fetch *old, const struct lp_fetch *new)
{
	return old->kind == new->kind && old->size == new->size && old->count == new->count &&
	       (old->type[0] == 's') == (new->type[0] == 's') && lp_term_equal(old->term, new->term);
}

static const struct lp_term *fetched(struct lp_arena *arena, size_t index, bool on_entry)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_FETCHED,
						    .moment = on_entry ? LP_ON_ENTRY : LP_NOW,
						    .number = index });
}

static bool is_on_entry(const struct lp_fetch *fetch)
{
	bool is_address = fetch->kind == LP_FETCH_BLOCK || fetch->kind == LP_FETCH_STRING;

	return is_address ? fetch->term->moment == LP_ON_ENTRY : fetch->term->moment != LP_NOW;
}

static const struct lp_term *refuse(struct lp_lowering *lowering, const struct lp_fetch *fetch, bool on_entry)
{
	if (on_entry)
		return lp_term_unknown(lowering->arena, "too hard to fetch at the function's entry");
	if (fetch->term->needs_entry)
		return lp_term_unknown(lowering->arena, LP_BEHIND_ENTRY_VALUE);
	lowering->wants_bpf = true;
	return lp_term_unknown(lowering->arena, LP_NEEDS_BPF);
}

static const struct lp_term *add_fetch(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role)
{
	LP_SCOPED(lp_text) text = { 0 };
	struct lp_draft *draft = lowering->draft;
	bool on_entry = is_on_entry(&fetch);

	if (fetch.term->kind == LP_TERM_UNKNOWN)
		return fetch.term;
	if (on_entry) {
		struct lp_scope scope = lp_planner_scope(lowering->planner, draft->site);

		draft = lp_planner_helper(lowering->planner, &scope);
		if (!draft)
			return lp_term_unknown(lowering->arena, "known only on entry, which cannot be probed");
		role = LP_MAX(role, LP_ROLE_RAW);
	}

	size_t index = role == LP_ROLE_PLAIN ? draft->fetches.count : 0;
	struct lp_draft_fetch new = { .fetch = fetch, .field = lowering->field, .role = role };

	while (index < draft->fetches.count && !serves(&draft->fetches.items[index].fetch, &fetch))
		index++;
	if (index == draft->fetches.count) {
		if (draft->uses_bpf ? fetch.term->needs_entry
				    : !lp_fetch_text(lowering->planner->target, draft->site, &fetch, on_entry, &text))
			return refuse(lowering, &fetch, on_entry);
		new.text = draft->uses_bpf ? NULL : lp_arena_strdup(lowering->arena, lp_text_string(&text));
		lowering->is_full |= !has_room(lowering, draft, &new);
		if (!has_room(lowering, draft, &new))
			return lp_term_unknown(lowering->arena, "no room in the event");
		LP_PUSH(&draft->fetches, new);
	}
	if (on_entry)
		lowering->draft->helper = draft;
	return fetched(lowering->arena, index, on_entry);
}

static const struct lp_term *variant(struct lp_lowering *lowering, const struct lp_term *whole, enum lp_term_kind kind,
				     uint32_t offset, uint32_t size)
{
	struct lp_term term = *whole;

	if (whole->kind == LP_TERM_UNKNOWN)
		return whole;
	term.kind = kind;
	term.offset = offset;
	term.size = size;
	return lp_term_new(lowering->arena, term);
}

static struct lp_fetch string_at(const struct lp_term *address)
{
	return (struct lp_fetch){ .kind = LP_FETCH_STRING,
				  .term = address,
				  .type = address->is_user ? "ustring" : "string" };
}

static bool bpf_reads(const struct lp_lowering *lowering, const struct lp_term *address)
{
	return lowering->draft->uses_bpf && !address->needs_entry;
}

static bool failure_gives_zero(const struct lp_lowering *lowering)
{
	return lowering->planner->target->kind == LP_TARGET_FILE;
}

static const struct lp_term *both(struct lp_lowering *lowering, const struct lp_term *a, const struct lp_term *b)
{
	if (b->kind == LP_TERM_UNKNOWN || a->kind == LP_TERM_CONSTANT)
		return b;
	return b->kind == LP_TERM_CONSTANT ? a : lp_term_binary(lowering->arena, LP_TERM_AND, a, b);
}

static const struct lp_term *check_of(struct lp_lowering *lowering, const struct lp_term *load)
{
	return add_fetch(lowering, (struct lp_fetch){ .kind = LP_FETCH_CHECK, .term = load, .size = 1, .type = "u8" },
			 LP_ROLE_WITNESS);
}

/* Not 0 if the byte at an address was read, given that the way to it was. `value` includes that byte, or is NULL. */
static const struct lp_term *was_read(struct lp_lowering *lowering, const struct lp_term *address, uint32_t offset,
				      const struct lp_term *value)
{
	struct lp_arena *arena = lowering->arena;

	if (address->is_mapped && (address->kind != LP_TERM_RAW || !failure_gives_zero(lowering)))
		return lp_term_constant(arena, true);
	if (address->kind != LP_TERM_RAW)
		address = lp_term_with(arena, LP_TERM_ADD, address, offset);
	if (bpf_reads(lowering, address))
		return check_of(lowering, lp_term_load(arena, address, 1));

	const struct lp_term *witness = add_fetch(lowering, string_at(address), LP_ROLE_WITNESS);
	const struct lp_term *length = variant(lowering, witness, LP_TERM_LENGTH, 0, 0);

	if (!value || !failure_gives_zero(lowering) || length->kind == LP_TERM_UNKNOWN)
		return length;
	return lp_term_binary(arena, LP_TERM_OR, value, length);
}

static const struct lp_term *read_window(struct lp_lowering *lowering, struct lp_window *window, uint32_t offset,
					 uint32_t size);

/* Not 0 if every pointer on the way to an address was read. */
static const struct lp_term *was_reached(struct lp_lowering *lowering, const struct lp_term *address)
{
	int64_t ignored;
	uint32_t offset;
	const struct lp_term *pointer = lp_term_base(address, &ignored);

	if (pointer->kind != LP_TERM_LOAD || pointer->a->is_mapped || bpf_reads(lowering, address))
		return lp_term_constant(lowering->arena, true);

	struct lp_window *window = lp_window_holding(lowering, pointer->a, WORD, &offset);

	if (window)
		return read_window(lowering, window, offset, WORD);

	const struct lp_term *way = was_reached(lowering, pointer->a);

	if (!failure_gives_zero(lowering))
		return both(lowering, way, was_read(lowering, pointer->a, WORD - 1, NULL));
	return both(lowering, way,
		    add_fetch(lowering, (struct lp_fetch){ LP_FETCH_NUMBER, pointer, WORD, 0, "x64" }, LP_ROLE_RAW));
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

/* A window is smaller than a page, so it was read if both of its ends were. */
static const struct lp_term *read_window(struct lp_lowering *lowering, struct lp_window *window, uint32_t offset,
					 uint32_t size)
{
	if (!window->block) {
		const struct lp_term *address = window->address;
		uint32_t last = window->size - 1, first = LP_MIN(last, WORD - 1);

		window->block = add_fetch(lowering, block_at(lowering->arena, address, window->size, window->element),
					  window->element ? LP_ROLE_PLAIN : LP_ROLE_RAW);
		if (window->block->kind == LP_TERM_UNKNOWN)
			return window->block;
		window->test = was_reached(lowering, address);
		window->test = both(lowering, window->test,
				    was_read(lowering, address, first,
					     variant(lowering, window->block, LP_TERM_FETCHED, 0, first + 1)));
		if (last > first)
			window->test = both(
				lowering, window->test,
				was_read(lowering, address, last,
					 variant(lowering, window->block, LP_TERM_FETCHED, last + 1 - WORD, WORD)));
	}
	if (window->block->kind == LP_TERM_UNKNOWN)
		return window->block;
	return lp_term_require(lowering->arena, window->test,
			       variant(lowering, window->block, LP_TERM_FETCHED, offset, size), bad_pointer);
}

const struct lp_term *lp_fetch_number(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role)
{
	const struct lp_term *load = fetch.term;
	uint32_t offset;

	while (load->a && load->kind != LP_TERM_LOAD) /* a bitfield */
		load = load->a;
	if (load->kind != LP_TERM_LOAD)
		return add_fetch(lowering, fetch, role);

	bool is_read_with_address = (load->moment == LP_NOW) == (load->a->moment != LP_ON_ENTRY);
	struct lp_window *window = lp_window_holding(lowering, load->a, load->size, &offset);

	if (window && role != LP_ROLE_PLAIN && is_read_with_address)
		return read_window(lowering, window, offset, load->size);

	const struct lp_term *value = add_fetch(lowering, fetch, role);

	/* The compiler vouches for the memory whose value on entry it refers to. */
	if (value->kind == LP_TERM_UNKNOWN || !is_read_with_address)
		return value;
	if (bpf_reads(lowering, load))
		return lp_term_require(lowering->arena, check_of(lowering, load), value, bad_pointer);

	const struct lp_term *way = was_reached(lowering, load->a);

	return lp_term_require(lowering->arena, both(lowering, way, was_read(lowering, load->a, load->size - 1, value)),
			       value, bad_pointer);
}

const struct lp_term *lp_fetch_string(struct lp_lowering *lowering, const struct lp_string_place *place,
				      enum lp_fetch_role role)
{
	const struct lp_term *address = place->address, *text;
	uint32_t offset, size = lowering->detail->string_bytes;
	struct lp_window *window =
		place->capacity ? lp_window_holding(lowering, address, place->capacity, &offset) : NULL;

	if (window)
		return read_window(lowering, window, offset, place->capacity);
	if (address->kind == LP_TERM_CONSTANT && !address->number)
		return lp_term_unknown(lowering->arena, "NULL pointer");
	if (place->length && place->length->kind == LP_TERM_CONSTANT)
		size = LP_MAX(LP_MIN(size, place->length->number), 1);
	if (place->length)
		text = variant(lowering,
			       add_fetch(lowering, block_at(lowering->arena, address, size, NULL), LP_ROLE_RAW),
			       LP_TERM_FETCHED, 0, size);
	else
		text = add_fetch(lowering, string_at(address), role);
	if (text->kind == LP_TERM_UNKNOWN)
		return text;
	return lp_term_require(lowering->arena, was_reached(lowering, address), text, bad_pointer);
}
