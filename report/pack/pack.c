/* Copies a capture, adding sections with the symbols and the source lines that its hits need. */
#include "../symbols/kept.h"
#include "packing.h"

struct packing {
	struct lp_visitor visitor;
	struct lp_map *locations; /* for each worker: those of stacks, and whether a hit is there */
	struct lp_capture_sources *sources;
	struct lp_map wanted;		 /* struct wanted_lines, by recorded path */
	struct lp_capture_header header; /* it owns only its sections, and its arena */
	struct lp_pack_summary *summary;
	const struct lp_notices *notices;
};

struct wanted_lines {
	const char *path; /* as recorded */
	const struct lp_source *source;
	bool has_hits;
	bool *is_wanted; /* by line number */
};

static void note_location(struct lp_map *locations, const struct lp_location *location, bool has_hit)
{
	*(bool *)lp_map_insert(locations, &location, sizeof(location), NULL) |= has_hit;
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_map *locations = &((struct packing *)visitor)->locations[worker];
	struct lp_stack stack = lp_hit_stack(hit);

	lp_hit_resolve_all(hit);
	for (size_t i = 0; i < stack.count; i++)
		note_location(locations, stack.entries[i].location, i == 0);
	return NULL;
}

static void want_lines(struct wanted_lines *lines, uint64_t first, uint64_t last)
{
	for (uint64_t line = first; line <= LP_MIN(last, lines->source->lines.count); line++)
		lines->is_wanted[line] = true;
}

/* An excerpt around its line, and for annotate the whole of a function that has hits. */
static void want_frame(struct packing *packing, const struct lp_frame *frame, bool has_hit)
{
	bool is_new;
	struct wanted_lines *lines = lp_map_insert(&packing->wanted, frame->file, strlen(frame->file), &is_new);
	uint64_t line = frame->line, first = lp_frame_first_line(frame);

	lines->path = frame->file;
	lines->has_hits |= has_hit;
	if (is_new && (lines->source = lp_capture_sources_find(packing->sources, frame->file)))
		lines->is_wanted = LP_ARENA_ARRAY(&packing->header.arena, bool, lines->source->lines.count + 1);
	if (!lines->source)
		return;
	want_lines(lines, lp_excerpt_first_line(line, frame->function ? frame->function->line : 0),
		   line + LP_EXCERPT_CONTEXT);
	if (has_hit)
		want_lines(lines, lp_excerpt_first_line(first, first),
			   (uint64_t)lp_source_function_end(lines->source, first, line) + LP_EXCERPT_CONTEXT);
}

static void want_locations(struct packing *packing, const struct lp_map *locations)
{
	LP_EACH(has_hit, &locations->values) {
		const struct lp_location *location =
			*(const struct lp_location *const *)lp_map_key(locations, *has_hit, NULL);

		for (size_t i = 0; i < location->frame_count; i++)
			if (location->frames[i].file)
				want_frame(packing, &location->frames[i], *(bool *)*has_hit);
	}
}

static void add_section(struct packing *packing, const char *name, const struct lp_text *bytes)
{
	LP_PUSH(&packing->header.sections,
		{ name, { lp_arena_copy(&packing->header.arena, bytes->data, bytes->size), bytes->size } });
	packing->summary->added_size += bytes->size;
}

static void add_source(struct packing *packing, const struct wanted_lines *lines)
{
	LP_SCOPED(lp_text) section = { 0 };

	lp_write_string(&section, lines->path);
	for (size_t number = 1; number <= lines->source->lines.count; number++) {
		if (!lines->is_wanted[number] || !lp_source_line(lines->source, number))
			continue;
		lp_write_uleb(&section, number);
		lp_write_string(&section, lp_source_line(lines->source, number));
		packing->summary->line_count++;
	}
	add_section(packing, LP_SOURCE_SECTION, &section);
	packing->summary->source_count++;
}

static int by_path(const void *a, const void *b)
{
	return strcmp((*(struct wanted_lines *const *)a)->path, (*(struct wanted_lines *const *)b)->path);
}

static void add_sources(struct packing *packing)
{
	const char *missing = NULL;
	size_t missing_count = 0;

	LP_SORT(&packing->wanted.values, by_path);
	LP_EACH_VALUE(const struct wanted_lines, lines, &packing->wanted) {
		if (lines->source)
			add_source(packing, lines);
		else if (lines->has_hits && !missing_count++)
			missing = lines->path;
	}
	if (missing)
		lp_notice(packing->notices, LP_NOTE,
			  "source files not found, and so not packed: %zu, such as %s; name their folder with -s",
			  missing_count, missing);
}

static void add_symbols(struct packing *packing, struct lp_symbolizer *symbolizer)
{
	LP_EACH(value, &symbolizer->dsos.values) {
		LP_SCOPED(lp_text) section = { 0 };

		packing->summary->address_count += lp_kept_encode(*value, &section);
		if (!section.size)
			continue;
		add_section(packing, LP_SYMBOLS_SECTION, &section);
		packing->summary->binary_count++;
	}
}

/* An earlier pack's sections are left out: what they held has gone into the new ones. */
static void copy_header(const struct lp_capture_header *from, struct lp_capture_header *to)
{
	*to = *from;
	to->sections = (__typeof__(to->sections)){ 0 };
	to->arena = (struct lp_arena){ 0 };
	LP_EACH(section, &from->sections)
		if (strcmp(section->name, LP_SYMBOLS_SECTION) != 0 && strcmp(section->name, LP_SOURCE_SECTION) != 0)
			LP_PUSH(&to->sections, *section);
}

static struct lp_error *write_capture(const struct lp_capture *capture, const struct lp_capture_header *header, int fd)
{
	LP_SCOPED(lp_sink) *writer = lp_capture_writer_new(fd);

	LP_TRY(lp_sink_begin(writer, header));
	LP_TRY(lp_capture_replay(capture, writer));
	return lp_sink_end(writer);
}

static void packing_release(struct packing *packing)
{
	lp_capture_sources_free(packing->sources);
	lp_map_release(&packing->wanted);
	LP_RELEASE(&packing->header.sections);
	lp_arena_release(&packing->header.arena);
	free(packing->locations);
}
LP_DEFINE_SCOPED_VALUE(packing)

struct lp_error *lp_pack(struct lp_analysis *analysis, const char *source_search, int fd,
			 struct lp_pack_summary *summary)
{
	const struct lp_capture *capture = analysis->captures.items[0];
	unsigned int worker_count = analysis->workers.count;
	LP_SCOPED(packing) packing = { .visitor = { .visit = visit },
				       .locations = lp_alloc(worker_count, sizeof(struct lp_map)),
				       .sources = lp_capture_sources_new(analysis, source_search),
				       .wanted = LP_MAP_OF(struct wanted_lines),
				       .summary = summary,
				       .notices = analysis->symbolizer->notices };

	for (unsigned int worker = 0; worker < worker_count; worker++)
		packing.locations[worker] = LP_MAP_OF(bool);
	struct lp_error *err = lp_analysis_walk(analysis, &packing.visitor);

	*summary = (struct lp_pack_summary){ 0 };
	copy_header(&capture->header, &packing.header);
	for (unsigned int worker = 0; worker < worker_count; worker++) {
		want_locations(&packing, &packing.locations[worker]);
		lp_map_release(&packing.locations[worker]);
	}
	if (err)
		return err;
	add_symbols(&packing, analysis->symbolizer);
	add_sources(&packing);
	return write_capture(capture, &packing.header, fd);
}
