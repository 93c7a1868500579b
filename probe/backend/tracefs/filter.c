/* Conditions as tracefs filters, which compare an event's fields with constants. */
#include "internal/probe/backend.h"

#include <inttypes.h>

enum { MAX_FILTER_SIZE = 4000 }; /* the kernel's is a page */

struct filter_writer {
	const char *const *names; /* of the fetches; NULL in a trial */
	const struct lp_fetch *fetches;
	struct lp_text *out;
};

/* A numeric field that a term reads, whole. */
struct field {
	const char *name;
	unsigned int bits;
	bool is_signed;	  /* to the kernel */
	bool is_extended; /* by its sign, in the term */
};

static bool write_test(const struct filter_writer *writer, const struct lp_term *term);

/* The guards are against loads that failed. write_doubts() deals with those. */
static const struct lp_term *unguarded(const struct lp_term *term)
{
	while (term->kind == LP_TERM_REQUIRE)
		term = term->b;
	return term;
}

static bool is_whole_fetch(const struct filter_writer *writer, const struct lp_term *term, enum lp_fetch_kind kind)
{
	return term->kind == LP_TERM_FETCHED && !term->needs_entry && !term->size && !term->offset &&
	       writer->fetches[term->number].kind == kind;
}

static bool find_field(const struct filter_writer *writer, const struct lp_term *term, struct field *ret)
{
	const struct lp_term *outer = unguarded(term);
	bool is_extended = outer->kind == LP_TERM_SIGN_EXTEND;
	const struct lp_term *fetched = is_extended ? unguarded(outer->a) : outer;

	if (!is_whole_fetch(writer, fetched, LP_FETCH_NUMBER))
		return false;

	const struct lp_fetch *fetch = &writer->fetches[fetched->number];
	*ret = (struct field){ writer->names ? writer->names[fetched->number] : "", fetch->size * 8,
			       fetch->type[0] == 's', is_extended };
	return !is_extended || outer->b->number == ret->bits;
}

static uint64_t extend(uint64_t number, unsigned int bits, bool by_sign)
{
	number <<= 64 - bits;
	return by_sign ? (uint64_t)((int64_t)number >> (64 - bits)) : number >> (64 - bits);
}

static void write_predicate(const struct filter_writer *writer, const struct field *field, const char *op,
			    uint64_t number)
{
	lp_text_printf(writer->out, field->is_signed ? "%s %s %" PRId64 : "%s %s %" PRIu64, field->name, op,
		       extend(number, field->bits, field->is_signed));
}

static bool write_comparison(const struct filter_writer *writer, const struct lp_term *term)
{
	static const struct {
		const char *text, *mirrored;
		enum { NO_ORDER, SIGNED_ORDER, UNSIGNED_ORDER } order;
	} operators[] = {
		[LP_TERM_EQUAL] = { "==", "==", NO_ORDER },
		[LP_TERM_NOT_EQUAL] = { "!=", "!=", NO_ORDER },
		[LP_TERM_LESS_SIGNED] = { "<", ">", SIGNED_ORDER },
		[LP_TERM_LESS_UNSIGNED] = { "<", ">", UNSIGNED_ORDER },
		[LP_TERM_LESS_EQUAL_SIGNED] = { "<=", ">=", SIGNED_ORDER },
		[LP_TERM_LESS_EQUAL_UNSIGNED] = { "<=", ">=", UNSIGNED_ORDER },
	};
	bool is_mirrored = term->a->kind == LP_TERM_CONSTANT;
	const struct lp_term *constant = is_mirrored ? term->a : term->b;
	struct field field;

	if (constant->kind != LP_TERM_CONSTANT || !find_field(writer, is_mirrored ? term->b : term->a, &field))
		return false;

	/* The kernel cuts the constant to the field's width, and orders by the field's sign. */
	bool orders_by_sign = operators[term->kind].order == SIGNED_ORDER && (field.is_extended || field.bits == 64);
	if (extend(constant->number, field.bits, field.is_extended) != constant->number ||
	    (operators[term->kind].order != NO_ORDER && orders_by_sign != field.is_signed))
		return false;
	write_predicate(writer, &field, is_mirrored ? operators[term->kind].mirrored : operators[term->kind].text,
			constant->number);
	return true;
}

static bool write_bit_test(const struct filter_writer *writer, const struct lp_term *term)
{
	struct field field;

	if (term->b->kind != LP_TERM_CONSTANT || !find_field(writer, term->a, &field) ||
	    extend(term->b->number, field.bits, field.is_extended) != term->b->number)
		return false;
	write_predicate(writer, &field, "&", term->b->number);
	return true;
}

static bool write_bracketed(const struct filter_writer *writer, const char *before, const struct lp_term *term)
{
	lp_text_add(writer->out, before);
	lp_text_char(writer->out, '(');

	bool is_written = write_test(writer, term);
	lp_text_char(writer->out, ')');
	return is_written;
}

/* Writes a filter that holds where the term is not 0. */
static bool write_test(const struct filter_writer *writer, const struct lp_term *term)
{
	struct field field;

	term = unguarded(term);
	switch (term->kind) {
	case LP_TERM_CONSTANT:
		lp_text_add(writer->out, term->number ? "common_pid >= 0" : "common_pid < 0");
		return true;
	case LP_TERM_AND:
	case LP_TERM_OR:
		return write_bracketed(writer, "", term->a) &&
		       write_bracketed(writer, term->kind == LP_TERM_AND ? " && " : " || ", term->b);
	case LP_TERM_EQUAL:
	case LP_TERM_NOT_EQUAL:
		if (term->b->kind == LP_TERM_CONSTANT && !term->b->number && !find_field(writer, term->a, &field))
			return write_bracketed(writer, term->kind == LP_TERM_EQUAL ? "!" : "", term->a);
		return write_comparison(writer, term);
	case LP_TERM_LESS_SIGNED ... LP_TERM_LESS_EQUAL_UNSIGNED:
		return write_comparison(writer, term);
	case LP_TERM_BIT_AND:
		return write_bit_test(writer, term);
	default:
		if (!find_field(writer, term, &field))
			return false;
		write_predicate(writer, &field, "!=", 0);
		return true;
	}
}

/* Lets a hit through unless the guard is sure to hold. For an OR, its first operand is enough for that. */
static bool write_doubt(const struct filter_writer *writer, const struct lp_term *guard)
{
	if (guard->kind == LP_TERM_AND)
		return write_doubt(writer, guard->a) && write_doubt(writer, guard->b);
	return guard->kind == LP_TERM_OR ? write_doubt(writer, guard->a) : write_bracketed(writer, " || !", guard);
}

/* The recorder must see each hit whose condition may be undecided, to count it. */
static bool write_doubts(const struct filter_writer *writer, const struct lp_term *term)
{
	if (!term)
		return true;
	if (term->kind == LP_TERM_REQUIRE && !write_doubt(writer, term->a))
		return false;
	return (term->kind == LP_TERM_REQUIRE || write_doubts(writer, term->a)) && write_doubts(writer, term->b);
}

static bool write_condition(const struct lp_planned_event *event, const struct lp_planned_site *site,
			    struct lp_text *out)
{
	struct filter_writer writer = { event->argument_names.items, site->fetches, out };

	return write_test(&writer, site->recorded_condition) && write_doubts(&writer, site->recorded_condition);
}

bool lp_filter_can_test(const struct lp_term *condition, const struct lp_fetch *fetches)
{
	LP_SCOPED(lp_text) out = { 0 };

	return write_test(&(struct filter_writer){ NULL, fetches, &out }, condition);
}

/* Where sites differ, the event's last argument says which was hit. */
static bool write_sites(const struct lp_planned_event *event, struct lp_text *out)
{
	size_t last = event->argument_names.count - 1;

	if (LP_ALL(site, &event->sites,
		   lp_term_equal(site->recorded_condition, event->sites.items->recorded_condition)))
		return write_condition(event, event->sites.items, out);
	LP_EACH(site, &event->sites) {
		lp_text_printf(out, "%s%s == %" PRIu64 " && (", site == event->sites.items ? "" : " || ",
			       event->argument_names.items[last], site->fetches[last].term->number);
		if (!write_condition(event, site, out))
			return false;
		lp_text_char(out, ')');
	}
	return true;
}

struct lp_error *lp_condition_filter(const struct lp_planned_event *event, struct lp_text *out)
{
	if (!write_sites(event, out))
		return lp_error_new(LP_UNSUPPORTED, "a filter only compares fetched numbers with constants");
	if (out->size > MAX_FILTER_SIZE)
		return lp_error_new(LP_UNSUPPORTED, "the filter would be longer than the kernel allows");
	return NULL;
}
