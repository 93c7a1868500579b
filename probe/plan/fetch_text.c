/* A fetch in the syntax of tracefs, and the room that it takes. */
#include "planner.h"

struct speller {
	struct lp_target *target;
	const struct lp_site *site;
	bool on_entry; /* the site is a helper's, so it reads the terms of the past */
	struct lp_text *out;
};

static bool spell_value(const struct speller *speller, const struct lp_term *term, unsigned int depth);

static bool spell_memory(const struct speller *speller, const struct lp_term *address, unsigned int depth)
{
	int64_t offset;
	const struct lp_term *base = lp_term_base(address, &offset);

	if (depth >= LP_MAX_FETCH_DEPTH)
		return false;
	if (base->kind == LP_TERM_ADDRESS) {
		LP_SCOPED(lp_error) *err =
			lp_target_global(speller->target, speller->site, base->number + offset, speller->out);

		return !err;
	}
	if (base->kind == LP_TERM_CONSTANT) {
		lp_text_add(speller->out, "@0x");
		lp_text_hex(speller->out, base->number);
		return true;
	}
	if (base->kind == LP_TERM_RAW && base->is_mapped) {
		lp_text_add(speller->out, base->text);
		return offset == 0;
	}
	if (offset != (int32_t)offset)
		return false;
	lp_text_char(speller->out, offset < 0 ? '-' : '+');
	if (address->is_user)
		lp_text_char(speller->out, 'u');
	lp_text_unsigned(speller->out, llabs(offset));
	lp_text_char(speller->out, '(');
	if ((base->kind == LP_TERM_LOAD && base->size != sizeof(uint64_t)) || !spell_value(speller, base, depth + 1))
		return false;
	lp_text_char(speller->out, ')');
	return true;
}

static bool spell_value(const struct speller *speller, const struct lp_term *term, unsigned int depth)
{
	const struct lp_arch *arch = speller->target->arch;

	if ((term->moment != LP_NOW) != speller->on_entry)
		return false;
	switch (term->kind) {
	case LP_TERM_CONSTANT:
		lp_text_char(speller->out, '\\');
		lp_text_signed(speller->out, (int64_t)term->number);
		return true;
	case LP_TERM_REGISTER:
		if (speller->site->kind == LP_SITE_RETURN && term->number == arch->result_registers[0])
			lp_text_add(speller->out, "$retval");
		else
			lp_text_printf(speller->out, "%%%s", arch->registers[term->number].fetch_name);
		return true;
	case LP_TERM_RAW:
		lp_text_add(speller->out, term->text);
		return !term->is_mapped;
	case LP_TERM_LOAD:
		return spell_memory(speller, term->a, depth);
	default:
		return false;
	}
}

bool lp_fetch_text(struct lp_target *target, const struct lp_site *site, const struct lp_fetch *fetch, bool on_entry,
		   struct lp_text *out)
{
	struct speller speller = { target, site, on_entry, out };
	const struct lp_term *term = fetch->term;

	while (fetch->type[0] == 'b' && term->kind != LP_TERM_LOAD) /* the type does the shifting and masking */
		term = term->a;
	if (!(fetch->kind == LP_FETCH_NUMBER ? spell_value(&speller, term, 0) : spell_memory(&speller, term, 0)))
		return false;
	return out->size + strlen(":") + strlen(fetch->type) <= LP_MAX_FETCH_TEXT;
}

size_t lp_fetch_bytes(const struct lp_fetch *fetch)
{
	if (fetch->kind == LP_FETCH_STRING)
		return sizeof(uint32_t);
	return fetch->kind == LP_FETCH_BLOCK ? fetch->size * fetch->count : fetch->size;
}

size_t lp_fetch_width(const struct lp_draft_fetch *fetch)
{
	size_t name = LP_MIN(strlen(fetch->field) + strlen("___raw_128"), LP_MAX_ARGUMENT_NAME);
	size_t stand_in = strlen("+0(%sp)");

	return strlen(" =:") + name + LP_MAX(strlen(fetch->text ?: ""), stand_in) + strlen(fetch->fetch.type);
}

size_t lp_definition_room(const char *place)
{
	size_t head = strlen("r4096:/ ") + 2 * LP_MAX_EVENT_NAME + strlen(place) +
		      strlen(" end__raw_128=$comm:string site__raw_128=\\4294967295:u32");

	return head < LP_MAX_DEFINITION ? LP_MAX_DEFINITION - head : 0;
}
