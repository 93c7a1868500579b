/* Computes terms over a hit's arguments. Both come from a capture, so neither is trusted. */
#include "evaluate.h"

#include "arithmetic.h"

#include <fnmatch.h>

enum { SHORTEST_CUT_STRING = 32, PAGE = 4096 };

static const char bad_string[] = "NULL or unreadable string";
static const char bad_or_long_string[] = "NULL, unreadable or overlong string";
static const char too_long[] = "the string is too long to compare";
static const char misfit[] = LP_MISFIT;

static bool fail(struct lp_evaluation *evaluation, const char *reason)
{
	evaluation->reason = reason;
	return false;
}

static bool entry_argument(struct lp_evaluation *evaluation, uint64_t index, struct lp_fetched *ret)
{
	struct lp_bytes entry = evaluation->hit->entry;
	struct lp_cursor cursor = { .rest = entry };
	struct lp_kept_argument kept;

	if (!entry.size)
		return fail(evaluation, "the call's entry was not recorded");
	if (index >= lp_read_u32(&cursor))
		return fail(evaluation, misfit);
	lp_read_bytes(&cursor, index * sizeof(kept));
	lp_read_into(&cursor, &kept, sizeof(kept));
	if (cursor.overrun || (uint64_t)kept.offset + kept.size > entry.size)
		return fail(evaluation, misfit);
	*ret = (struct lp_fetched){ kept.number, { entry.data + kept.offset, kept.size } };
	return true;
}

static inline bool argument(struct lp_evaluation *evaluation, const struct lp_term *term, struct lp_fetched *ret)
{
	if (term->kind != LP_TERM_FETCHED && term->kind != LP_TERM_LENGTH)
		return fail(evaluation, term->kind == LP_TERM_UNKNOWN ? term->text : misfit);
	if (term->moment != LP_NOW)
		return entry_argument(evaluation, term->number, ret);
	if (term->number >= evaluation->hit->argument_count)
		return fail(evaluation, misfit);
	*ret = evaluation->hit->arguments[term->number];
	return true;
}

static bool fetched_number(struct lp_evaluation *evaluation, const struct lp_term *term, uint64_t *ret)
{
	struct lp_fetched fetched;

	if (!argument(evaluation, term, &fetched))
		return false;
	*ret = fetched.number;
	if (!term->size)
		return true;
	if (term->size > sizeof(*ret) || (uint64_t)term->offset + term->size > fetched.bytes.size)
		return fail(evaluation, misfit);
	*ret = 0;
	memcpy(ret, fetched.bytes.data + term->offset, term->size);
	return true;
}

bool lp_raw_hit_cut(const struct lp_raw_hit *hit, struct lp_bytes string)
{
	size_t total = 0, end_mark = hit->event->end_mark;

	for (size_t i = 0; i < hit->argument_count; i++) {
		struct lp_bytes other = hit->arguments[i].bytes;

		if (other.size && (uintptr_t)other.data > (uintptr_t)string.data)
			return false;
		total += other.size;
	}
	if (end_mark)
		return end_mark > hit->argument_count || !hit->arguments[end_mark - 1].bytes.size;
	return hit->event->byte_room && total >= hit->event->byte_room;
}

/* What the checks and choices around a term lead to; NULL if one of those fails. */
static const struct lp_term *chosen(struct lp_evaluation *evaluation, const struct lp_term *term)
{
	for (uint64_t test; term->kind == LP_TERM_REQUIRE || term->kind == LP_TERM_SELECT;
	     term = test ? term->b : term->c)
		if (!lp_evaluate(evaluation, term->a, &test) ||
		    (term->kind == LP_TERM_REQUIRE && !test && !fail(evaluation, term->text)))
			return NULL;
	return term;
}

/* The bytes of a string fetch or of a part of a block. They are cut if the text may go on past them. */
static bool fetched_text(struct lp_evaluation *evaluation, const struct lp_term *term, struct lp_value *ret)
{
	struct lp_fetched fetched;
	uint64_t size;

	if (term->kind == LP_TERM_PREFIX) {
		if (!lp_evaluate(evaluation, term->b, &size) || !fetched_text(evaluation, term->a, ret))
			return false;
		ret->length = LP_MIN(ret->length, size);
		ret->is_cut = true;
		return true;
	}
	if (!argument(evaluation, term, &fetched))
		return false;
	if (!fetched.bytes.size)
		return fail(evaluation, evaluation->hit->event->byte_room ? bad_or_long_string : bad_string);
	if ((uint64_t)term->offset + (term->size ?: 1) > fetched.bytes.size)
		return fail(evaluation, misfit);
	ret->text = (const char *)fetched.bytes.data + term->offset;
	ret->length = term->size ?: fetched.bytes.size - term->offset;
	ret->is_cut = !term->size && ret->text[ret->length - 1];
	if (term->size || term->moment != LP_NOW || !lp_raw_hit_cut(evaluation->hit, fetched.bytes))
		return true;

	/* What tracefs gives an overlong string is only the room that was meant for those after it. */
	ret->is_cut = true;
	return ret->length-- >= SHORTEST_CUT_STRING || fail(evaluation, bad_or_long_string);
}

static bool is_all_zeros(const char *bytes, size_t size)
{
	return !size || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool lp_evaluate_string(struct lp_evaluation *evaluation, const struct lp_string_place *place, struct lp_value *ret)
{
	uint64_t length = 0;

	if (place->length && !lp_evaluate(evaluation, place->length, &length))
		return false;
	if (place->length && !length) { /* the pointer of an empty string need not point anywhere */
		ret->text = "";
		ret->length = 0;
		return true;
	}

	const struct lp_term *text = chosen(evaluation, place->address);

	if (!text || !fetched_text(evaluation, text, ret))
		return false;
	if (!place->length) {
		length = strnlen(ret->text, LP_MIN(ret->length, place->capacity ?: SIZE_MAX));
		ret->is_cut &= length == ret->length && (!place->capacity || length < place->capacity);
		ret->length = length;
		return true;
	}
	ret->is_cut = length > ret->length;
	ret->length = LP_MIN(length, ret->length);

	/* Where a catalog does not say how much was read, only its zeros show a read that failed. */
	return text->kind == LP_TERM_PREFIX || !is_all_zeros(ret->text, ret->length) ||
	       fail(evaluation, "unreadable string");
}

bool lp_evaluate_tape(struct lp_evaluation *evaluation, const struct lp_term *term, struct lp_bytes *ret)
{
	struct lp_fetched fetched;

	term = chosen(evaluation, term);
	if (!term || !argument(evaluation, term, &fetched))
		return false;
	*ret = fetched.bytes;
	return true;
}

static bool shows_page(struct lp_evaluation *evaluation, const struct lp_term *term, uint64_t *ret)
{
	uint64_t address, start;
	struct lp_fetched block;

	if (!lp_evaluate(evaluation, term->a, &address) || !lp_evaluate(evaluation, term->b, &start) ||
	    !argument(evaluation, term->c, &block))
		return false;
	*ret = false;
	for (size_t i = 0; i < LP_MIN(block.bytes.size, (size_t)PAGE) && !*ret; i++)
		*ret = block.bytes.data[i] && (start + i) / PAGE == address / PAGE;
	return true;
}

static bool match_string(struct lp_evaluation *evaluation, const struct lp_term *term, uint64_t *ret)
{
	struct lp_string_place place = { term->a, term->b, term->size };
	struct lp_value string = { 0 };
	size_t wanted = strlen(term->text);

	if (!lp_evaluate_string(evaluation, &place, &string))
		return false;
	if (term->kind == LP_TERM_STRING_EQUAL) {
		*ret = !string.is_cut && string.length == wanted && memcmp(string.text, term->text, wanted) == 0;
		return !string.is_cut || wanted < string.length ||
		       memcmp(string.text, term->text, string.length) != 0 || fail(evaluation, too_long);
	}
	*ret = fnmatch(term->text, lp_arena_strndup(evaluation->arena, string.text, string.length), 0) == 0;
	if (!string.is_cut)
		return true;

	/* The start of a string decides a pattern that any ending satisfies, or whose own start it lacks. */
	bool takes_any_end = wanted && term->text[wanted - 1] == '*' && (wanted == 1 || term->text[wanted - 2] != '\\');
	size_t literal = LP_MIN(strcspn(term->text, "*?[\\"), string.length);

	return (*ret && takes_any_end) || memcmp(string.text, term->text, literal) != 0 || fail(evaluation, too_long);
}

/* That of the entry follows its arguments. */
static bool context_word(struct lp_evaluation *evaluation, const struct lp_term *term, uint64_t *ret)
{
	struct lp_hit_context context = evaluation->hit->context;
	struct lp_bytes entry = evaluation->hit->entry;

	if (term->number > LP_CONTEXT_TID)
		return fail(evaluation, misfit);
	if (term->moment != LP_NOW && entry.size < sizeof(context))
		return fail(evaluation, "the call's entry was not recorded");
	if (term->moment != LP_NOW)
		memcpy(&context, entry.data + entry.size - sizeof(context), sizeof(context));

	int64_t id = term->number == LP_CONTEXT_PID ? context.pid : context.tid;

	*ret = term->number == LP_CONTEXT_CLOCK ? context.time : (uint64_t)id;
	return (term->number == LP_CONTEXT_CLOCK ? context.time > 0 : id >= 0) || fail(evaluation, "not recorded");
}

static bool compute(struct lp_evaluation *evaluation, const struct lp_term *term, uint64_t *ret)
{
	uint64_t a, b = 0;

	if (!lp_term_is_arithmetic(term->kind))
		return fail(evaluation, misfit);
	if (!lp_evaluate(evaluation, term->a, &a) || (term->b && !lp_evaluate(evaluation, term->b, &b)))
		return false;
	return lp_term_compute(term->kind, a, b, ret) || fail(evaluation, "undefined arithmetic");
}

bool lp_evaluate(struct lp_evaluation *evaluation, const struct lp_term *term, uint64_t *ret)
{
	struct lp_fetched fetched;

	switch (term->kind) {
	case LP_TERM_UNKNOWN:
		return fail(evaluation, term->text);
	case LP_TERM_CONSTANT:
		*ret = term->number;
		return true;
	case LP_TERM_ADDRESS:
		/* Files move by whole pages. The rest is the kernel stepping a kprobe over an endbr64. */
		*ret = ((evaluation->hit->runtime_address - evaluation->site->link_address) & -PAGE) + term->number;
		return evaluation->hit->runtime_address || fail(evaluation, "the load address was not recorded");
	case LP_TERM_FETCHED:
		return fetched_number(evaluation, term, ret);
	case LP_TERM_LENGTH:
		if (!argument(evaluation, term, &fetched))
			return false;
		*ret = fetched.bytes.size;
		return true;
	case LP_TERM_AND:
	case LP_TERM_OR:
		if (!lp_evaluate(evaluation, term->a, ret))
			return false;
		if ((*ret != 0) == (term->kind == LP_TERM_AND) && !lp_evaluate(evaluation, term->b, ret))
			return false;
		*ret = *ret != 0;
		return true;
	case LP_TERM_SELECT:
	case LP_TERM_REQUIRE:
		term = chosen(evaluation, term);
		return term && lp_evaluate(evaluation, term, ret);
	case LP_TERM_STRING_EQUAL:
	case LP_TERM_STRING_GLOB:
		return match_string(evaluation, term, ret);
	case LP_TERM_CONTEXT:
		return context_word(evaluation, term, ret);
	case LP_TERM_SHOWS_PAGE:
		return shows_page(evaluation, term, ret);
	default:
		return compute(evaluation, term, ret);
	}
}
