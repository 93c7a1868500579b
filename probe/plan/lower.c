/* Rewriting terms and recipes over registers and memory into ones over fetches. */
#include "lower.h"

static bool is_source(const struct lp_term *term)
{
	return lp_term_is_read(term) || term->kind == LP_TERM_RAW || term->kind == LP_TERM_THREAD_POINTER ||
	       term->kind == LP_TERM_CARRIED || term->kind == LP_TERM_WALK || term->kind == LP_TERM_OTHERWISE ||
	       (term->kind == LP_TERM_CONTEXT && term->number >= LP_CONTEXT_TASK);
}

/* The number of ones in a constant that is all low ones; otherwise 0. */
static unsigned int mask_width(const struct lp_term *mask)
{
	return mask->kind == LP_TERM_CONSTANT && !(mask->number & (mask->number + 1))
		       ? __builtin_popcountll(mask->number)
		       : 0;
}

/* Whether a single typed fetch gives the term's value. Only one of 64 bits takes its sign from the caller. */
static bool as_number(struct lp_arena *arena, const struct lp_term *term, bool is_signed, bool is_hex,
		      struct lp_fetch *ret)
{
	const struct lp_term *source = is_source(term) ? term : term->a;
	uint64_t bits = term->kind == LP_TERM_LOAD ? term->size * 8 : 64;

	if (term->kind == LP_TERM_SIGN_EXTEND)
		bits = term->b->number;
	else if (term->kind == LP_TERM_BIT_AND)
		bits = mask_width(term->b);
	else if (source != term)
		return false;
	if (!is_source(source) || (bits != 8 && bits != 16 && bits != 32 && bits != 64))
		return false;
	if (source->kind == LP_TERM_LOAD && source->size != bits / 8) {
		struct lp_term narrower = *source;

		narrower.size = bits / 8;
		source = lp_term_new(arena, narrower);
	}
	if (bits < 64)
		is_signed = term->kind == LP_TERM_SIGN_EXTEND;
	*ret = (struct lp_fetch){ LP_FETCH_NUMBER, source, bits / 8, 0, lp_number_type(bits / 8, is_signed, is_hex) };
	return true;
}

static bool as_bitfield(struct lp_arena *arena, const struct lp_term *term, struct lp_fetch *ret)
{
	unsigned int width = term->kind == LP_TERM_BIT_AND ? mask_width(term->b) : 0;

	if (!width)
		return false;

	bool is_shifted = term->a->kind == LP_TERM_SHIFT_RIGHT_UNSIGNED && term->a->b->kind == LP_TERM_CONSTANT;
	const struct lp_term *load = is_shifted ? term->a->a : term->a;
	unsigned int shift = is_shifted ? LP_MIN(term->a->b->number, 64) : 0;

	if (load->kind != LP_TERM_LOAD || load->needs_entry || shift + width > load->size * 8)
		return false;
	*ret = (struct lp_fetch){ LP_FETCH_NUMBER, term, load->size, 0,
				  lp_arena_format(arena, "b%u@%u/%u", width, shift, load->size * 8) };
	return true;
}

/* A read of memory as it is now: a string if there is a place, and otherwise a number. */
struct read {
	struct lp_fetch number;
	const struct lp_string_place *place;
};

static const struct lp_term *read_number(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role);
static const struct lp_term *read_string(struct lp_lowering *lowering, struct lp_string_place place,
					 enum lp_fetch_role role);

/* The entry value at the start of a chain of loads that are made now, or NULL. */
static const struct lp_term *entry_pointer(const struct lp_term *address)
{
	while (address->a && (address->kind != LP_TERM_LOAD || address->moment == LP_NOW))
		address = address->a;
	return address->kind == LP_TERM_REGISTER && address->moment == LP_ENTRY_VALUE ? address : NULL;
}

static const struct lp_term *with_start(struct lp_arena *arena, const struct lp_term *chain,
					const struct lp_term *start)
{
	struct lp_term link = *chain;

	if (!chain->a)
		return start;
	link.a = with_start(arena, chain->a, start);
	return lp_term_new(arena, link);
}

/*
 * tracefs cannot follow a pointer that only a helper saw. But a caller often still has it, so this reads through what
 * each known caller would have, and the recipe takes the one that equals the entry value. A kernel is never probed
 * this way, since a wrong guess there might read a device's registers.
 */
static const struct lp_term *read_through_callers(struct lp_lowering *lowering, struct read read,
						  const struct lp_term *pointer)
{
	enum { MAX_GUESSES = 4 };
	struct lp_arena *arena = lowering->arena;
	struct lp_scope scope = lp_planner_scope(lowering->planner, lowering->draft->site);
	const struct lp_term *guesses[MAX_GUESSES], *result = lp_term_unknown(arena, LP_BEHIND_ENTRY_VALUE);
	bool wanted_bpf = lowering->wants_bpf, is_kernel = lp_target_is_in_kernel(lowering->planner->target);

	lowering->planner->shortfall = LP_FORGETS_ENTRY;
	if (is_kernel || lp_site_kind_is_return(scope.site->kind))
		return result;
	for (size_t i = lp_scope_passed_values(&scope, pointer->number, guesses, MAX_GUESSES); i--;) {
		struct lp_fetch number = read.number;
		struct lp_string_place place = read.place ? *read.place : (struct lp_string_place){ 0 };
		const struct lp_term **chain = read.place ? &place.address : &number.term;
		struct lp_term guess = *guesses[i];

		guess.is_mapped = false;
		*chain = with_start(arena, *chain, lp_arena_copy(arena, &guess, sizeof(guess)));

		const struct lp_term *value = read.place ? read_string(lowering, place, LP_ROLE_RAW)
							 : read_number(lowering, number, LP_ROLE_RAW);

		if (value->kind != LP_TERM_UNKNOWN)
			result = lp_term_select(
				arena,
				lp_lower_term(lowering, lp_term_binary(arena, LP_TERM_EQUAL, pointer, guesses[i])),
				value, result);
	}
	lowering->wants_bpf = wanted_bpf;
	return result;
}

static const struct lp_term *read_number(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role)
{
	const struct lp_term *pointer =
		fetch.term->a && fetch.term->moment == LP_NOW ? entry_pointer(fetch.term) : NULL;

	if (pointer)
		return read_through_callers(lowering, (struct read){ .number = fetch }, pointer);

	const struct lp_term *value = lp_fetch_number(lowering, fetch, role);

	return fetch.type[0] == 's' ? lp_term_extend(lowering->arena, value, fetch.size * 8, true) : value;
}

static const struct lp_term *read_string(struct lp_lowering *lowering, struct lp_string_place place,
					 enum lp_fetch_role role)
{
	const struct lp_term *address = place.address;

	if (address->kind != LP_TERM_REQUIRE && address->kind != LP_TERM_SELECT) {
		const struct lp_term *pointer = entry_pointer(address);

		return pointer ? read_through_callers(lowering, (struct read){ .place = &place }, pointer)
			       : lp_fetch_string(lowering, &place, role);
	}

	/* The string is fetched from each place where it may be, and the recipe checks or chooses. */
	struct lp_term lowered = *address;

	lowered.a = lp_lower_term(lowering, address->a);
	place.address = address->b;
	lowered.b = read_string(lowering, place, LP_ROLE_RAW);
	place.address = address->c;
	lowered.c = address->c ? read_string(lowering, place, LP_ROLE_RAW) : NULL;
	return lp_term_new(lowering->arena, lowered);
}

/* A tracefs filter compares a field by the field's own sign, so operands are fetched with that of their operator. */
static const struct lp_term *lower(struct lp_lowering *lowering, const struct lp_term *term, bool is_signed)
{
	struct lp_fetch fetch;

	if (!term)
		return NULL;
	if (as_number(lowering->arena, term, is_signed, true, &fetch))
		return read_number(lowering, fetch, LP_ROLE_RAW);
	if (term->kind == LP_TERM_ADDRESS && lowering->planner->target->kind == LP_TARGET_MODULE)
		return lp_term_unknown(lowering->arena, "an address in a module, whose sections move apart");
	if (term->kind == LP_TERM_CONTEXT && term->needs_entry) {
		struct lp_scope scope = lp_planner_scope(lowering->planner, lowering->draft->site);

		lowering->draft->helper = lp_planner_helper(lowering->planner, &scope);
		return lowering->draft->helper ? term : lp_term_unknown(lowering->arena, LP_NO_HELPER);
	}
	if (!term->a)
		return term;

	struct lp_term lowered = *term;
	bool has_signed_operands = term->kind == LP_TERM_LESS_SIGNED || term->kind == LP_TERM_LESS_EQUAL_SIGNED;

	if (term->kind == LP_TERM_STRING_EQUAL || term->kind == LP_TERM_STRING_GLOB)
		lowered.a =
			read_string(lowering, (struct lp_string_place){ term->a, term->b, term->size }, LP_ROLE_RAW);
	else
		lowered.a = lower(lowering, term->a, has_signed_operands);
	lowered.b = lower(lowering, term->b, has_signed_operands);
	lowered.c = lower(lowering, term->c, false);
	return lp_term_new(lowering->arena, lowered);
}

const struct lp_term *lp_lower_term(struct lp_lowering *lowering, const struct lp_term *term)
{
	return lower(lowering, term, false);
}

/* With the checks that its inputs were those of this call. */
static const struct lp_term *read_tape(struct lp_lowering *lowering, const struct lp_term *walk)
{
	if (walk->kind == LP_TERM_REQUIRE)
		return lp_term_require(lowering->arena, lp_lower_term(lowering, walk->a), read_tape(lowering, walk->b),
				       walk->text);
	if (walk->kind != LP_TERM_WALK)
		return walk;
	return lp_fetch_unchecked(
		lowering, (struct lp_fetch){ LP_FETCH_TAPE, walk, walk->program->tape_size, 0, "tape" }, LP_ROLE_RAW);
}

static void lower_recipe(struct lp_lowering *lowering, struct lp_recipe *recipe, enum lp_fetch_role string_role)
{
	if (recipe->is_walked)
		recipe->term = read_tape(lowering, recipe->term);
	else if (recipe->kind == LP_VALUE_STRING && recipe->term)
		recipe->term = read_string(
			lowering, (struct lp_string_place){ recipe->term, recipe->extra, recipe->size }, string_role);
	else
		recipe->term = lp_lower_term(lowering, recipe->term);
	recipe->extra = lp_lower_term(lowering, recipe->extra);
	recipe->when = lp_lower_term(lowering, recipe->when);
	for (size_t i = 0; i < recipe->count && !recipe->is_walked; i++)
		lower_recipe(lowering, &recipe->items[i], LP_ROLE_RAW);
}

/* Whether some fetch, as perf would print it, is the number itself. */
static bool as_plain(struct lp_lowering *lowering, const struct lp_recipe *recipe, struct lp_fetch *ret)
{
	bool is_hex = recipe->is_hex || recipe->kind == LP_VALUE_POINTER;
	const struct lp_term *term = recipe->term;

	if (recipe->kind >= LP_VALUE_FLOAT || recipe->extra)
		return false;
	if (term->kind == LP_TERM_CONSTANT) {
		const char *type = lp_number_type(recipe->size, recipe->is_signed, is_hex);

		*ret = (struct lp_fetch){ LP_FETCH_NUMBER, term, recipe->size, 0, type };
		return recipe->size && !(recipe->size & (recipe->size - 1));
	}
	if (as_number(lowering->arena, term, recipe->is_signed, is_hex, ret))
		return recipe->is_signed || ret->type[0] != 's';
	return as_bitfield(lowering->arena, term, ret);
}

void lp_lower_field(struct lp_lowering *lowering, struct lp_recipe *recipe)
{
	struct lp_fetch fetch;

	if (lowering->planner->backend->runs_programs)
		lp_carry_recipe(lowering, recipe);
	if (as_plain(lowering, recipe, &fetch)) {
		recipe->term = read_number(lowering, fetch, LP_ROLE_PLAIN);
		return;
	}
	if (recipe->count)
		lp_windows_plan(lowering, recipe);
	lower_recipe(lowering, recipe, LP_ROLE_PLAIN);
	lowering->windows.count = 0;
}
