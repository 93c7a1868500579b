/* Spelling fetches and definitions, within the strictest limits of Linux 6.1 and later. */
#include "definition.h"

#include "internal/probe/install.h"

enum { MAX_FETCH_TEXT = 63, MAX_FETCH_DEPTH = 8, MAX_DEFINITION = 4094 };

struct speller {
	struct lp_target *target;
	const struct lp_site *site;
	struct lp_text *out;
};

static bool spell_value(const struct speller *speller, const struct lp_term *term, unsigned int depth);

static bool spell_memory(const struct speller *speller, const struct lp_term *address, unsigned int depth)
{
	int64_t offset;
	const struct lp_term *base = lp_term_base(address, &offset);

	if (depth >= MAX_FETCH_DEPTH)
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

/* Without its type. False if tracefs has no way to say it. */
static bool spell_fetch(const struct speller *speller, const struct lp_fetch *fetch)
{
	const struct lp_term *term = fetch->term;

	if (!term) { /* something that cannot fail, at a site that has no use for the argument */
		lp_text_add(speller->out, fetch->kind == LP_FETCH_STRING ? "\\\"-\""
					  : fetch->count		 ? "+0(%sp)"
									 : "\\0");
		return true;
	}
	while (fetch->type[0] == 'b' && term->kind != LP_TERM_LOAD) /* the type does the shifting and masking */
		term = term->a;
	return fetch->kind == LP_FETCH_NUMBER ? spell_value(speller, term, 0) : spell_memory(speller, term, 0);
}

struct lp_error *lp_definition_width(struct lp_target *target, const struct lp_site *site, const struct lp_fetch *fetch,
				     size_t *width)
{
	LP_SCOPED(lp_text) text = { 0 };
	size_t type = strlen(":") + strlen(fetch->type);

	if (!spell_fetch(&(struct speller){ target, site, &text }, fetch) || text.size + type > MAX_FETCH_TEXT)
		return lp_error_new(LP_UNSUPPORTED, "tracefs reads only at fixed offsets, up to %d pointers deep",
				    MAX_FETCH_DEPTH);
	*width = strlen(" =") + LP_MAX(text.size, strlen("+0(%sp)")) + type;
	return NULL;
}

struct lp_error *lp_definition_room(struct lp_target *target, const struct lp_site *site, size_t *room)
{
	LP_SCOPED(lp_text) place = { 0 };

	LP_TRY(lp_target_place(target, site, &place));

	size_t head = strlen("r4096:/ ") + 2 * LP_MAX_EVENT_NAME + place.size +
		      strlen(" end__raw_128=$comm:string site__raw_128=\\4294967295:u32");

	*room = MAX_DEFINITION - LP_MIN(head, MAX_DEFINITION);
	return NULL;
}

/*
 * A kernel return probe misses the calls beyond its count of places, by default 10. They are allocated for each site,
 * so many sites get fewer. A uprobe must have no count, and a lasting probe is written as perf writes it.
 */
static void spell_kind(const struct lp_target *target, const struct lp_planned_event *event, struct lp_text *out)
{
	enum { MOST_PLACES = 4096, FEWEST_PLACES = 64, PLACES_IN_ALL = 1 << 16 };
	bool is_return = event->sites.items->site->kind == LP_SITE_RETURN;

	lp_text_char(out, is_return ? 'r' : 'p');
	if (is_return && lp_target_is_in_kernel(target) && !event->is_lasting)
		lp_text_unsigned(out, LP_MAX(LP_MIN(PLACES_IN_ALL / event->sites.count, MOST_PLACES), FEWEST_PLACES));
}

char *lp_definition_of(struct lp_target *target, const struct lp_planned_event *event,
		       const struct lp_planned_site *site)
{
	LP_SCOPED(lp_text) line = { 0 };

	spell_kind(target, event, &line);
	lp_text_printf(&line, ":%s/%s ", event->group, event->name);
	lp_error_free(lp_target_place(target, site->site, &line)); /* planning has tried it, and each fetch */
	for (size_t i = 0; i < event->argument_names.count; i++) {
		lp_text_printf(&line, " %s=", event->argument_names.items[i]);
		spell_fetch(&(struct speller){ target, site->site, &line }, &site->fetches[i]);
		lp_text_printf(&line, ":%s", site->fetches[i].type);
	}
	return lp_strdup(lp_text_string(&line));
}
