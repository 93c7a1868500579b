/* Writing a catalog. */
#include "catalog_format.h"

#include "internal/base/map.h"
#include "internal/dwarf/catalog.h"
#include "internal/dwarf/recipe.h"

struct encoder {
	struct lp_text *out;
	struct lp_map ranks[LP_TAG_COUNT]; /* by body */
	struct lp_map enumerator_ranks;	   /* by address: thousands of sites may share a long list */
};

/* Writes an entry unless it was written before, and gives its rank. */
static size_t add_entry(struct encoder *encoder, enum lp_catalog_tag tag, const void *body, size_t size)
{
	bool added;
	size_t *rank = lp_map_insert(&encoder->ranks[tag], body, size, &added);

	if (added) {
		*rank = encoder->ranks[tag].values.count;
		lp_write_uleb(encoder->out, tag);
		lp_write_uleb(encoder->out, size);
		lp_text_bytes(encoder->out, body, size);
	}
	return *rank;
}

static void put_string(struct encoder *encoder, struct lp_text *body, const char *string)
{
	lp_write_uleb(body, string ? add_entry(encoder, LP_TAG_STRING, string, strlen(string)) : 0);
}

static void put_term(struct encoder *encoder, struct lp_text *parent, const struct lp_term *term)
{
	LP_SCOPED(lp_text) body = { 0 };

	if (!term) {
		lp_write_uleb(parent, 0);
		return;
	}
	lp_write_uleb(&body, term->kind);
	lp_write_uleb(&body, term->moment);
	lp_write_uleb(&body, term->size);
	lp_write_uleb(&body, term->offset);
	lp_write_uleb(&body, term->number);
	put_string(encoder, &body, term->text);
	put_term(encoder, &body, term->a);
	put_term(encoder, &body, term->b);
	put_term(encoder, &body, term->c);
	lp_write_uleb(parent, add_entry(encoder, LP_TAG_TERM, body.data, body.size));
}

static size_t add_enumerators(struct encoder *encoder, const struct lp_enumerator *enumerators, size_t count)
{
	LP_SCOPED(lp_text) body = { 0 };
	size_t *rank = lp_map_insert(&encoder->enumerator_ranks, &enumerators, sizeof(enumerators), NULL);

	if (*rank)
		return *rank;
	lp_write_uleb(&body, count);
	for (size_t i = 0; i < count; i++) {
		put_string(encoder, &body, enumerators[i].name);
		lp_write_uleb(&body, enumerators[i].number);
	}
	return *rank = add_entry(encoder, LP_TAG_ENUMERATORS, body.data, body.size);
}

static void put_recipe(struct encoder *encoder, struct lp_text *parent, const struct lp_recipe *recipe)
{
	LP_SCOPED(lp_text) body = { 0 };
	size_t enumerator_count = recipe->enumerator_count;

	lp_write_uleb(&body, recipe->kind);
	put_string(encoder, &body, recipe->name);
	lp_write_uleb(&body, recipe->is_signed * LP_RECIPE_SIGNED | recipe->is_hex * LP_RECIPE_HEX |
				     recipe->is_cut * LP_RECIPE_CUT | recipe->is_function * LP_RECIPE_FUNCTION |
				     recipe->is_walked * LP_RECIPE_WALKED | recipe->is_map * LP_RECIPE_MAP |
				     recipe->is_bytes * LP_RECIPE_BYTES | recipe->is_terminated * LP_RECIPE_TERMINATED |
				     recipe->is_return_address * LP_RECIPE_RETURN_ADDRESS);
	lp_write_uleb(&body, recipe->size);
	put_term(encoder, &body, recipe->term);
	put_term(encoder, &body, recipe->extra);
	put_term(encoder, &body, recipe->when);
	lp_write_uleb(&body, enumerator_count ? add_enumerators(encoder, recipe->enumerators, enumerator_count) : 0);
	lp_write_uleb(&body, recipe->count);
	for (size_t i = 0; i < recipe->count; i++)
		put_recipe(encoder, &body, &recipe->items[i]);
	lp_write_uleb(parent, add_entry(encoder, LP_TAG_RECIPE, body.data, body.size));
}

static size_t add_probe(struct encoder *encoder, const struct lp_catalog_probe *probe)
{
	LP_SCOPED(lp_text) body = { 0 };

	put_string(encoder, &body, probe->name);
	put_string(encoder, &body, probe->spec);
	put_string(encoder, &body, probe->path);
	lp_write_uleb(&body, probe->build_id.size);
	lp_text_bytes(&body, probe->build_id.bytes, probe->build_id.size);
	lp_write_uleb(&body, probe->needs_pairing * LP_PROBE_NEEDS_PAIRING |
				     probe->has_condition * LP_PROBE_HAS_CONDITION |
				     probe->tells_calls * LP_PROBE_TELLS_CALLS);
	lp_write_uleb(&body, probe->field_count);
	for (size_t i = 0; i < probe->field_count; i++)
		put_string(encoder, &body, probe->field_names[i]);
	put_string(encoder, &body, probe->message);
	put_string(encoder, &body, probe->doubt);
	return add_entry(encoder, LP_TAG_PROBE, body.data, body.size);
}

static void put_site(struct encoder *encoder, struct lp_text *body, const struct lp_catalog_site *site)
{
	lp_write_uleb(body, site->kind);
	lp_write_uleb(body, site->link_address);
	lp_write_uleb(body, site->frames.count);
	for (size_t i = 0; i < site->frames.count; i++) {
		put_string(encoder, body, site->frames.items[i].function);
		put_string(encoder, body, site->frames.items[i].file);
		lp_write_uleb(body, site->frames.items[i].line);
		lp_write_uleb(body, site->frames.items[i].function_line);
	}
	put_recipe(encoder, body, &site->recipes->fields);
	put_term(encoder, body, site->recipes->condition);
	lp_write_uleb(body, site->recipes->pair);
	put_term(encoder, body, site->recipes->frame);
	lp_write_uleb(body, site->recipes->pairs_across_threads * LP_SITE_PAIRS_ACROSS_THREADS |
				    site->recipes->guard_role * LP_SITE_GUARD_ROLE |
				    (uint64_t)site->recipes->tail_chain * LP_SITE_TAIL_CHAIN);
}

static void add_event(struct encoder *encoder, const struct lp_catalog_event *event)
{
	LP_SCOPED(lp_text) body = { 0 };

	put_string(encoder, &body, event->group);
	put_string(encoder, &body, event->name);
	lp_write_uleb(&body, add_probe(encoder, event->probe));
	lp_write_uleb(&body, event->is_helper);
	lp_write_uleb(&body, event->byte_room);
	lp_write_uleb(&body, event->site_count);
	for (size_t i = 0; i < event->site_count; i++)
		put_site(encoder, &body, &event->sites[i]);
	lp_write_uleb(&body, event->end_mark);
	for (size_t i = 0; i < event->site_count; i++)
		put_term(encoder, &body, event->sites[i].recipes->goroutine);
	for (size_t i = 0; i < event->site_count; i++)
		put_term(encoder, &body, event->sites[i].recipes->unsaved_return);
	add_entry(encoder, LP_TAG_EVENT, body.data, body.size);
}

void lp_catalog_encode(const struct lp_catalog *catalog, struct lp_text *out)
{
	struct encoder encoder = { .out = out, .enumerator_ranks = LP_MAP_OF(size_t) };

	for (size_t tag = 0; tag < LP_TAG_COUNT; tag++)
		encoder.ranks[tag] = LP_MAP_OF(size_t);
	lp_write_uleb(out, LP_CATALOG_VERSION);
	LP_EACH(probe, &catalog->probes)
		add_probe(&encoder, *probe);
	LP_EACH(event, &catalog->events)
		add_event(&encoder, *event);
	for (size_t tag = 0; tag < LP_TAG_COUNT; tag++)
		lp_map_release(&encoder.ranks[tag]);
	lp_map_release(&encoder.enumerator_ranks);
}
