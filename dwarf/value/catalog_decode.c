/* Reading a catalog that nobody vouches for. What it accepts, lp_raw_hit_fields() can run in bounded time. */
#include "arithmetic.h"
#include "catalog_format.h"

#include "internal/dwarf/catalog.h"
#include "internal/dwarf/recipe.h"

/* A part is an entry or an item of a list. It may take one byte in the catalog, and takes about a hundred once read. */
enum { MAX_CATALOG_SIZE = 256 << 20, MAX_PARTS = 1 << 22 };

struct decoder {
	struct lp_arena *arena;
	struct lp_cursor body; /* its overrun also marks what is malformed */
	LP_VECTOR(const void *) entries[LP_TAG_COUNT];
	size_t part_count;
};

struct enumerators {
	struct lp_enumerator *items;
	size_t count;
};

struct measured_recipe {
	struct lp_recipe recipe;
	uint64_t depth, weight;
};

static void require(struct decoder *decoder, bool truth)
{
	decoder->body.overrun |= !truth;
}

static uint64_t get_number(struct decoder *decoder, uint64_t most)
{
	uint64_t number = lp_read_uleb(&decoder->body);

	require(decoder, number <= most);
	return number <= most ? number : 0;
}

static const void *get_optional(struct decoder *decoder, enum lp_catalog_tag tag)
{
	uint64_t rank = get_number(decoder, decoder->entries[tag].count);

	return rank ? decoder->entries[tag].items[rank - 1] : NULL;
}

static const void *get(struct decoder *decoder, enum lp_catalog_tag tag)
{
	const void *entry = get_optional(decoder, tag);

	require(decoder, entry);
	return entry;
}

/* The count of a list whose items take at least this many bytes each. */
static size_t get_count(struct decoder *decoder, size_t item_size)
{
	size_t count = get_number(decoder, decoder->body.rest.size / item_size);

	decoder->part_count += count;
	return decoder->part_count <= MAX_PARTS ? count : 0;
}

static const void *read_string(struct decoder *decoder)
{
	return lp_arena_strndup(decoder->arena, (const char *)decoder->body.rest.data ?: "", decoder->body.rest.size);
}

static const void *read_term(struct decoder *decoder)
{
	struct lp_term term = { 0 };
	uint64_t kind = lp_read_uleb(&decoder->body);

	if (kind >= LP_TERM_KIND_COUNT)
		return lp_term_unknown(decoder->arena, "needs a newer lineprobe");
	term.kind = kind;
	term.moment = get_number(decoder, LP_ON_ENTRY);
	term.size = get_number(decoder, UINT32_MAX);
	term.offset = get_number(decoder, UINT32_MAX);
	term.number = lp_read_uleb(&decoder->body);
	term.text = get_optional(decoder, LP_TAG_STRING) ?: "";
	term.a = get_optional(decoder, LP_TAG_TERM);
	term.b = get_optional(decoder, LP_TAG_TERM);
	term.c = get_optional(decoder, LP_TAG_TERM);

	unsigned int operands = lp_term_operand_count(term.kind);

	require(decoder, (operands > 0) == (term.a != NULL) && (operands < 2 || term.b) && (operands < 3 || term.c));
	return decoder->body.overrun ? NULL : lp_term_new(decoder->arena, term);
}

static const void *read_enumerators(struct decoder *decoder)
{
	struct enumerators *list = LP_ARENA_NEW(decoder->arena, struct enumerators);

	list->count = get_count(decoder, 2);
	list->items = LP_ARENA_ARRAY(decoder->arena, struct lp_enumerator, list->count);
	for (size_t i = 0; i < list->count; i++) {
		list->items[i].name = get(decoder, LP_TAG_STRING);
		list->items[i].number = lp_read_uleb(&decoder->body);
	}
	return list;
}

static const struct lp_term *get_weighed_term(struct decoder *decoder, uint64_t *weight)
{
	const struct lp_term *term = get_optional(decoder, LP_TAG_TERM);

	*weight += term ? term->weight : 0;
	return term;
}

static void read_items(struct decoder *decoder, struct measured_recipe *parent)
{
	struct lp_recipe *recipe = &parent->recipe;

	recipe->count = get_count(decoder, 1);
	require(decoder, recipe->count <= (recipe->is_walked ? LP_MAX_LABELS : LP_MAX_RECIPE_ITEMS));
	recipe->items = LP_ARENA_ARRAY(decoder->arena, struct lp_recipe, recipe->count);
	for (size_t i = 0; i < recipe->count; i++) {
		const struct measured_recipe *item = get(decoder, LP_TAG_RECIPE);

		if (!item)
			return;
		recipe->items[i] = item->recipe;
		if (recipe->is_walked) /* its tape bounds the work */
			continue;
		parent->depth = LP_MAX(parent->depth, item->depth + 1);
		parent->weight += item->weight;
	}
}

static const void *read_recipe(struct decoder *decoder)
{
	enum { WEIGHT_OF_A_VALUE = 16, ENUMERATORS_PER_WEIGHT = 64 };
	struct measured_recipe *measured = LP_ARENA_NEW(decoder->arena, struct measured_recipe);
	struct lp_recipe *recipe = &measured->recipe;

	recipe->kind = get_number(decoder, LP_VALUE_NOTHING);
	recipe->name = get_optional(decoder, LP_TAG_STRING);

	uint64_t flags = lp_read_uleb(&decoder->body);

	recipe->is_signed = flags & LP_RECIPE_SIGNED;
	recipe->is_hex = flags & LP_RECIPE_HEX;
	recipe->is_cut = flags & LP_RECIPE_CUT;
	recipe->is_function = flags & LP_RECIPE_FUNCTION;
	recipe->is_return_address = flags & LP_RECIPE_RETURN_ADDRESS;
	recipe->is_walked = flags & LP_RECIPE_WALKED;
	recipe->is_map = flags & LP_RECIPE_MAP;
	recipe->is_bytes = flags & LP_RECIPE_BYTES;
	recipe->is_terminated = flags & LP_RECIPE_TERMINATED;
	recipe->size = get_number(decoder, UINT32_MAX);
	measured->weight = WEIGHT_OF_A_VALUE;
	recipe->term = get_weighed_term(decoder, &measured->weight);
	recipe->extra = get_weighed_term(decoder, &measured->weight);
	recipe->when = get_weighed_term(decoder, &measured->weight);

	const struct enumerators *enumerators = get_optional(decoder, LP_TAG_ENUMERATORS);

	if (enumerators) {
		recipe->enumerators = enumerators->items;
		recipe->enumerator_count = enumerators->count;
		measured->weight += enumerators->count / ENUMERATORS_PER_WEIGHT;
	}
	read_items(decoder, measured);
	require(decoder, recipe->kind != LP_VALUE_UNAVAILABLE && (recipe->term || recipe->kind >= LP_VALUE_STRING));
	require(decoder, recipe->kind != LP_VALUE_NOTHING || (recipe->term && recipe->count));
	require(decoder, !recipe->is_walked || recipe->term);
	require(decoder, measured->depth <= LP_MAX_RECIPE_DEPTH + 1 && measured->weight <= LP_MAX_RECIPE_WEIGHT);
	return measured;
}

static const void *read_probe(struct decoder *decoder)
{
	struct lp_catalog_probe *probe = LP_ARENA_NEW(decoder->arena, struct lp_catalog_probe);

	probe->name = get(decoder, LP_TAG_STRING);
	probe->spec = get(decoder, LP_TAG_STRING);
	probe->path = get(decoder, LP_TAG_STRING);
	probe->build_id.size = get_number(decoder, sizeof(probe->build_id.bytes));
	lp_read_into(&decoder->body, probe->build_id.bytes, probe->build_id.size);

	uint64_t flags = lp_read_uleb(&decoder->body);

	probe->needs_pairing = flags & LP_PROBE_NEEDS_PAIRING;
	probe->has_condition = flags & LP_PROBE_HAS_CONDITION;
	probe->tells_calls = flags & LP_PROBE_TELLS_CALLS;
	probe->field_count = get_count(decoder, 1);

	const char **names = LP_ARENA_ARRAY(decoder->arena, const char *, probe->field_count);

	for (size_t i = 0; i < probe->field_count; i++)
		names[i] = get(decoder, LP_TAG_STRING);
	probe->field_names = names;
	if (decoder->body.rest.size)
		probe->message = get_optional(decoder, LP_TAG_STRING);
	if (decoder->body.rest.size)
		probe->doubt = get_optional(decoder, LP_TAG_STRING);
	return probe;
}

static struct lp_source_frames read_frames(struct decoder *decoder)
{
	size_t count = get_count(decoder, 4);
	struct lp_source_frame *frames = LP_ARENA_ARRAY(decoder->arena, struct lp_source_frame, count);

	for (size_t i = 0; i < count; i++) {
		frames[i].function = get_optional(decoder, LP_TAG_STRING);
		frames[i].file = get_optional(decoder, LP_TAG_STRING);
		frames[i].line = get_number(decoder, UINT32_MAX);
		frames[i].function_line = get_number(decoder, UINT32_MAX);
	}
	return (struct lp_source_frames){ frames, count };
}

static void read_site(struct decoder *decoder, struct lp_catalog_site *site)
{
	struct lp_recipes *recipes = LP_ARENA_NEW(decoder->arena, struct lp_recipes);

	site->kind = get_number(decoder, LP_SITE_LANDING);
	site->link_address = lp_read_uleb(&decoder->body);
	site->frames = read_frames(decoder);
	site->recipes = recipes;

	const struct measured_recipe *fields = get(decoder, LP_TAG_RECIPE);

	if (fields)
		recipes->fields = fields->recipe;
	for (size_t i = 0; i < recipes->fields.count; i++)
		require(decoder, recipes->fields.items[i].name);
	recipes->condition = get_optional(decoder, LP_TAG_TERM);
	recipes->pair = get_number(decoder, UINT32_MAX);
	recipes->frame = get_optional(decoder, LP_TAG_TERM);

	uint64_t flags = get_number(decoder, UINT32_MAX);

	recipes->pairs_across_threads = flags & LP_SITE_PAIRS_ACROSS_THREADS;
	recipes->guard_role = flags % LP_SITE_TAIL_CHAIN / LP_SITE_GUARD_ROLE;
	recipes->tail_chain = flags / LP_SITE_TAIL_CHAIN;
	require(decoder, recipes->guard_role <= LP_GUARD_TAIL_EXIT);
}

static const void *read_event(struct decoder *decoder)
{
	struct lp_catalog_event *event = LP_ARENA_NEW(decoder->arena, struct lp_catalog_event);

	event->group = get(decoder, LP_TAG_STRING);
	event->name = get(decoder, LP_TAG_STRING);
	event->probe = get(decoder, LP_TAG_PROBE);
	event->is_helper = get_number(decoder, true);
	event->byte_room = get_number(decoder, UINT32_MAX);
	event->site_count = get_count(decoder, 8);

	struct lp_catalog_site *sites = LP_ARENA_ARRAY(decoder->arena, struct lp_catalog_site, event->site_count);

	for (size_t i = 0; i < event->site_count && !decoder->body.overrun; i++)
		read_site(decoder, &sites[i]);
	event->sites = sites;
	event->end_mark = get_number(decoder, UINT32_MAX);
	for (size_t i = 0; i < event->site_count && decoder->body.rest.size && !decoder->body.overrun; i++)
		((struct lp_recipes *)sites[i].recipes)->goroutine = get_optional(decoder, LP_TAG_TERM);
	for (size_t i = 0; i < event->site_count && decoder->body.rest.size && !decoder->body.overrun; i++)
		((struct lp_recipes *)sites[i].recipes)->unsaved_return = get_optional(decoder, LP_TAG_TERM);
	return event;
}

static const void *(*const readers[LP_TAG_COUNT])(struct decoder *decoder) = {
	[LP_TAG_STRING] = read_string, [LP_TAG_TERM] = read_term,   [LP_TAG_ENUMERATORS] = read_enumerators,
	[LP_TAG_RECIPE] = read_recipe, [LP_TAG_PROBE] = read_probe, [LP_TAG_EVENT] = read_event,
};

static struct lp_error *read_entries(struct decoder *decoder, struct lp_bytes bytes)
{
	struct lp_cursor cursor = { .rest = bytes };
	uint64_t version = lp_read_uleb(&cursor);

	if (bytes.size > MAX_CATALOG_SIZE)
		return lp_error_new(LP_LIMIT, "the probes' catalog is larger than %d MB", MAX_CATALOG_SIZE >> 20);
	if (version > LP_CATALOG_VERSION)
		return lp_error_hint(lp_error_new(LP_UNSUPPORTED, "the probes' catalog has version %llu",
						  (unsigned long long)version),
				     "read it with a newer lineprobe");
	if (!version)
		return lp_error_new(LP_CORRUPT, "the probes' catalog has no version");
	while (cursor.rest.size) {
		size_t offset = bytes.size - cursor.rest.size;
		uint64_t tag = lp_read_uleb(&cursor);

		decoder->body = (struct lp_cursor){ .rest = lp_read_bytes(&cursor, lp_read_uleb(&cursor)) };
		if (tag < LP_TAG_COUNT)
			LP_PUSH(&decoder->entries[tag], readers[tag](decoder));
		if (++decoder->part_count > MAX_PARTS)
			return lp_error_new(LP_LIMIT, "the probes' catalog has more than %d parts", MAX_PARTS);
		if (cursor.overrun || decoder->body.overrun)
			return lp_error_new(LP_CORRUPT, "the probes' catalog is damaged at byte %zu", offset);
	}
	return NULL;
}

struct lp_error *lp_catalog_decode(struct lp_bytes untrusted, struct lp_catalog *catalog)
{
	struct decoder decoder = { .arena = &catalog->arena };
	struct lp_error *err = read_entries(&decoder, untrusted);

	if (!err) {
		LP_APPEND(&catalog->probes, &decoder.entries[LP_TAG_PROBE]);
		LP_APPEND(&catalog->events, &decoder.entries[LP_TAG_EVENT]);
	}
	for (size_t tag = 0; tag < LP_TAG_COUNT; tag++)
		LP_RELEASE(&decoder.entries[tag]);
	return err;
}

const struct lp_catalog_event *lp_catalog_find(const struct lp_catalog *catalog, const char *group, const char *name)
{
	LP_EACH(event, &catalog->events)
		if (strcmp((*event)->name, name) == 0 && strcmp((*event)->group, group) == 0)
			return *event;
	return NULL;
}

void lp_catalog_release(struct lp_catalog *catalog)
{
	LP_RELEASE(&catalog->probes);
	LP_RELEASE(&catalog->events);
	lp_arena_release(&catalog->arena);
}
