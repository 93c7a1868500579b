/* Locations: made once under their dso's lock, and then found in each resolver's own cache. */
#include "dso.h"

#include "internal/dwarf/symbols.h"

enum { CACHE_BITS = 14, PREFETCH_DISTANCE = 8 };

/* The key of an answer. */
struct question {
	const struct lp_dso_state *dso;
	uint64_t offset;
	uintptr_t subject; /* an enum lp_address_kind, CFI_ROW, or a site */
};

enum { CFI_ROW = LP_ADDRESS_DATA + 1 };

struct lp_location_cache {
	struct lp_symbolizer *symbolizer;
	struct cached_answer {
		struct question question;
		const void *answer;
	} cache[1 << CACHE_BITS];
};

struct lp_location_cache *lp_location_cache_new(struct lp_symbolizer *symbolizer)
{
	struct lp_location_cache *resolver = LP_NEW(struct lp_location_cache);

	resolver->symbolizer = symbolizer;
	return resolver;
}

/* False if the slot held another question; the caller then fills in the answer. */
static bool recall(struct lp_location_cache *resolver, struct question question, struct cached_answer **slot)
{
	uint64_t hash =
		(question.offset + (uintptr_t)question.dso * 31 + (question.subject << 24)) * 0x9e3779b97f4a7c15ULL;
	struct question *held = &(*slot = &resolver->cache[hash >> (64 - CACHE_BITS)])->question;

	if (held->offset == question.offset && held->dso == question.dso && held->subject == question.subject)
		return true;
	*held = question;
	return false;
}

/* Keeps what follows the mangled part (@plt, .cold), unless it marks a clone and the stem alone is wanted. */
static const char *spelled(struct lp_dso_state *dso, const char *linkage_name, bool as_stem)
{
	size_t stem = LP_MIN(lp_clone_stem_length(linkage_name), strcspn(linkage_name, "@"));
	LP_SCOPED_FREE char *mangled = lp_strndup(linkage_name, stem);
	LP_SCOPED_FREE char *name = lp_demangle(mangled, false);

	return lp_arena_format(&dso->arena, "%s%s", name ?: mangled,
			       as_stem && linkage_name[stem] == '.' ? "" : linkage_name + stem);
}

/* What tells functions of one name apart. */
struct function_identity {
	uint64_t link_address;
	const char *file;
	uint32_t line, drops_suffix;
};

static struct lp_function *find_function(struct lp_dso_state *dso, const char *name, struct function_identity identity)
{
	struct lp_text *key = &dso->function_key;

	key->size = 0;
	lp_write_string(key, name);
	lp_text_bytes(key, &identity, sizeof(identity));
	return lp_map_insert(&dso->functions, key->data, key->size, NULL);
}

static const struct lp_source_path *path_of(struct lp_dso_state *dso, const char *file)
{
	const struct lp_source_path **path = lp_map_insert(&dso->paths, &file, sizeof(file), NULL);

	return *path = *path ?: lp_symbolizer_path(dso->symbolizer, file);
}

static const char *defining_file(struct lp_dso_state *dso, const struct lp_source_frame *frame)
{
	const char *file = frame && frame->function_line ? frame->function_file ?: frame->file : NULL;

	return file ? path_of(dso, file)->text : NULL;
}

static const struct lp_function *function_of_symbol(struct lp_dso_state *dso, struct lp_linked_symbol symbol,
						    bool as_stem, const struct lp_source_frame *definition)
{
	if (!symbol.name)
		return NULL;
	bool drops_suffix = as_stem && symbol.name[lp_clone_stem_length(symbol.name)] && dso->kind != LP_DSO_JIT;
	struct lp_function *function = find_function(
		dso, symbol.name, (struct function_identity){ symbol.link_address, .drops_suffix = drops_suffix });

	if (!function->name) {
		const char *file = defining_file(dso, definition);

		*function = (struct lp_function){
			spelled(dso, symbol.name, drops_suffix), &dso->dso, symbol.link_address, symbol.size, file,
			file ? definition->function_line : 0
		};
	}
	return function;
}

static const struct lp_function *function_of_frame(struct lp_dso_state *dso, const struct lp_source_frame *frame)
{
	if (!frame->function)
		return NULL;
	struct function_identity identity = { .file = defining_file(dso, frame), .line = frame->function_line };
	struct lp_function *function = find_function(dso, frame->function, identity);

	if (!function->name)
		*function = (struct lp_function){ lp_arena_strdup(&dso->arena, frame->function), &dso->dso,
						  .file = identity.file, .line = identity.line };
	return function;
}

static void set_line(struct lp_dso_state *dso, struct lp_frame *frame, const struct lp_source_frame *source)
{
	if (!source->file || !source->line)
		return;
	frame->path = path_of(dso, source->file);
	frame->file = frame->path->text;
	frame->line = source->line;
}

/* Returns the frames, with no function yet for the outermost. */
static struct lp_frame *fill_location(struct lp_dso_state *dso, const struct lp_description *description,
				      struct lp_source_frames sources, struct lp_location *location)
{
	size_t count = dso->symbolizer->options.inlines ? LP_MAX(sources.count, 1) : 1;
	struct lp_frame *frames = LP_ARENA_ARRAY(&dso->arena, struct lp_frame, count);

	location->dso = dso == dso->symbolizer->nowhere ? NULL : &dso->dso;
	location->symbol = function_of_symbol(dso, description->symbol, false,
					      sources.count ? &sources.items[sources.count - 1] : NULL);
	location->symbol_offset = location->symbol ? description->address - description->symbol.link_address : 0;
	location->address = description->address;
	location->frames = frames;
	location->frame_count = count;
	for (size_t i = 0; i < count; i++) {
		frames[i] = (struct lp_frame){ .is_inline = i + 1 < count, .location = location };
		if (i < sources.count)
			set_line(dso, &frames[i], &sources.items[i]);
		if (frames[i].is_inline)
			frames[i].function = function_of_frame(dso, &sources.items[i]);
	}
	return frames;
}

static bool wants_lines(const struct lp_dso_state *dso)
{
	return dso->symbolizer->options.lines || dso->symbolizer->options.inlines;
}

static struct lp_symbolized_place place_of(uint64_t offset, uintptr_t subject)
{
	return (struct lp_symbolized_place){ offset - (subject == LP_ADDRESS_RETURN), subject == LP_ADDRESS_DATA };
}

static const struct question *question_of(const struct lp_dso_state *dso, const struct lp_location *location)
{
	return lp_map_key(&dso->locations, location, NULL);
}

void lp_dso_list_places(const struct lp_dso_state *dso, struct lp_map *places)
{
	LP_EACH(location, &dso->locations.values) {
		const struct question *question = question_of(dso, *location);
		struct lp_symbolized_place place = place_of(question->offset, question->subject);

		if (question->dso == dso)
			lp_map_insert(places, &place, sizeof(place), NULL);
	}
}

static void locate_address(struct lp_dso_state *dso, uint64_t offset, enum lp_address_kind kind,
			   struct lp_location *location)
{
	struct lp_description description = lp_dso_describe(dso, place_of(offset, kind), wants_lines(dso));
	struct lp_source_frames sources = wants_lines(dso) ? description.frames : (struct lp_source_frames){ 0 };
	const struct lp_source_frame *outermost = sources.count ? &sources.items[sources.count - 1] : NULL;

	description.address += kind == LP_ADDRESS_RETURN;
	struct lp_frame *frame = fill_location(dso, &description, sources, location) + location->frame_count - 1;

	frame->function = function_of_symbol(dso, description.origin, true, outermost);
	if (!frame->function && outermost)
		frame->function = function_of_frame(dso, outermost);
	/* Data is mapped from all sorts of files, which nobody expects to have symbols. */
	if (kind != LP_ADDRESS_DATA && !description.symbol.name)
		lp_dso_report_failure(dso);
}

static bool is_blank(const struct lp_location *location)
{
	return !location->frames;
}

/* Each range starts at a blank location's offset, and has its number. */
static void list_blanks(const struct lp_dso_state *dso, struct lp_address_ranges *code, struct lp_address_ranges *data)
{
	LP_EACH(location, &dso->locations.values) {
		const struct question *question = question_of(dso, *location);
		struct lp_symbolized_place place = place_of(question->offset, question->subject);
		struct lp_address_ranges *blanks = place.is_data ? data : code;

		if (is_blank(*location))
			LP_PUSH(blanks, { place.offset, .item = location - dso->locations.values.items });
	}
	lp_address_ranges_sort(code);
	lp_address_ranges_sort(data);
}

static void fill_listed(struct lp_dso_state *dso, const struct lp_address_ranges *blanks)
{
	void *const *locations = dso->locations.values.items;

	for (size_t i = 0; i < blanks->count; i++) {
		struct lp_location *location = locations[blanks->items[i].item];

		__builtin_prefetch(locations[blanks->items[LP_MIN(i + PREFETCH_DISTANCE, blanks->count - 1)].item]);
		locate_address(dso, question_of(dso, location)->offset, question_of(dso, location)->subject, location);
	}
}

static void fill_blanks(struct lp_dso_state *dso)
{
	LP_SCOPED_FREE struct lp_address_ranges code = { 0 };
	LP_SCOPED_FREE struct lp_address_ranges data = { 0 };

	list_blanks(dso, &code, &data);
	if (wants_lines(dso))
		lp_dso_expect_lines(dso, &code);
	fill_listed(dso, &code);
	fill_listed(dso, &data);
}

void lp_symbolizer_leave_blanks(struct lp_symbolizer *symbolizer, bool leaves_blanks)
{
	symbolizer->leaves_blanks = leaves_blanks;
	symbolizer->next_to_fill = 0;
}

void lp_symbolizer_fill_blanks(struct lp_symbolizer *symbolizer)
{
	for (size_t next; (next = symbolizer->next_to_fill++) < symbolizer->dsos.values.count;) {
		struct lp_dso_state *dso = symbolizer->dsos.values.items[next];

		pthread_mutex_lock(&dso->lock);
		fill_blanks(dso);
		pthread_mutex_unlock(&dso->lock);
	}
}

bool lp_location_symbol_start(const struct lp_location *location, uint64_t *link_address)
{
	if (!is_blank(location)) {
		*link_address = location->symbol ? location->symbol->link_address : 0;
		return location->symbol;
	}
	struct lp_dso_state *dso = lp_dso_state(location->dso);
	const struct question *question = question_of(dso, location);

	pthread_mutex_lock(&dso->lock);
	struct lp_linked_symbol symbol =
		lp_dso_describe(dso, place_of(question->offset, question->subject), false).symbol;

	pthread_mutex_unlock(&dso->lock);
	*link_address = symbol.link_address;
	return symbol.name;
}

static void locate_site(struct lp_dso_state *dso, const uint64_t *offset, const struct lp_catalog_site *site,
			struct lp_location *location)
{
	struct lp_description description = { .address = site->link_address };
	struct lp_source_frames sources = site->frames;

	if (offset)
		description = lp_dso_describe(dso, place_of(*offset, LP_ADDRESS_CODE), false);
	struct lp_frame *frames = fill_location(dso, &description, sources, location);
	size_t last = location->frame_count - 1;
	const struct lp_function *function = function_of_symbol(
		dso, description.origin, true, sources.count ? &sources.items[sources.count - 1] : NULL);
	const char *probed = sources.count ? sources.items[last].function : NULL;

	/* The probe's own name for the function wins over an alias. Otherwise it is the function that stacks have. */
	if (probed && (!function || strcmp(function->name, probed) != 0 || last + 1 < sources.count))
		function = function_of_frame(dso, &sources.items[last]);
	frames[last].function = function;
}

static struct question question_about(const struct lp_location_cache *resolver, const struct lp_mapping *mapping,
				      uint64_t runtime_address, uintptr_t subject)
{
	if (!mapping)
		return (struct question){ resolver->symbolizer->nowhere, runtime_address, subject };
	return (struct question){ lp_dso_state(mapping->dso),
				  runtime_address - mapping->runtime_start + mapping->offset, subject };
}

const struct lp_location *lp_resolve_address(struct lp_location_cache *resolver, const struct lp_mapping *mapping,
					     uint64_t runtime_address, enum lp_address_kind kind)
{
	struct question question = question_about(resolver, mapping, runtime_address, kind);
	struct lp_dso_state *dso = lp_dso_state(&question.dso->dso);
	struct cached_answer *slot;
	bool is_new;

	if (recall(resolver, question, &slot))
		return slot->answer;
	pthread_mutex_lock(&dso->lock);
	struct lp_location *location = lp_map_insert(&dso->locations, &question, sizeof(question), &is_new);

	if (is_new && mapping && resolver->symbolizer->leaves_blanks)
		location->dso = mapping->dso;
	else if (is_new)
		locate_address(dso, question.offset, kind, location);
	pthread_mutex_unlock(&dso->lock);
	return slot->answer = location;
}

const struct lp_location *lp_resolve_site(struct lp_location_cache *resolver, const struct lp_mapping *mapping,
					  uint64_t runtime_address, const struct lp_catalog_probe *probe,
					  const struct lp_catalog_site *site)
{
	struct question question = question_about(resolver, mapping, mapping ? runtime_address : 0, (uintptr_t)site);
	struct cached_answer *slot;
	bool is_new;

	if (recall(resolver, question, &slot))
		return slot->answer;
	struct lp_dso_state *dso = mapping ? lp_dso_state(mapping->dso)
					   : lp_symbolizer_file(resolver->symbolizer, probe->path, &probe->build_id);

	pthread_mutex_lock(&dso->lock);
	struct lp_location *location = lp_map_insert(&dso->locations, &question, sizeof(question), &is_new);

	if (is_new)
		locate_site(dso, mapping ? &question.offset : NULL, site, location);
	pthread_mutex_unlock(&dso->lock);
	return slot->answer = location;
}

const struct lp_cfi_row *lp_resolve_cfi(struct lp_location_cache *resolver, const struct lp_mapping *mapping,
					uint64_t runtime_address)
{
	struct question question = question_about(resolver, mapping, runtime_address, CFI_ROW);
	struct lp_dso_state *dso = lp_dso_state(mapping->dso);
	struct cached_answer *slot;
	bool is_new;

	if (recall(resolver, question, &slot))
		return slot->answer;
	pthread_mutex_lock(&dso->lock);
	const struct lp_cfi_row **row = lp_map_insert(&dso->rows, &question.offset, sizeof(question.offset), &is_new);

	if (is_new)
		*row = lp_dso_cfi(dso, question.offset);
	pthread_mutex_unlock(&dso->lock);
	return slot->answer = *row;
}
