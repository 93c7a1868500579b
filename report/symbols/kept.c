/*
 * The encoding of a dso's kept symbols. Numbers are LEB128. Strings and rows are written where they are first used and
 * referred to afterwards: 0 is none, 1 introduces a new one, and N + 2 is the Nth that was introduced.
 */
#include "kept.h"

enum { VERSION = 1, NONE = 0, INTRODUCED = 1, FIRST_REFERENCE = 2 };

struct encoder {
	struct lp_text *out;
	struct lp_map references; /* by a string's text or a row's address */
};

/* True if the thing is new, and must follow. */
static bool write_reference(struct encoder *encoder, const void *key, size_t size)
{
	bool is_new;
	size_t *index = lp_map_insert(&encoder->references, key, size, &is_new);

	if (is_new)
		*index = encoder->references.values.count - 1;
	lp_write_uleb(encoder->out, is_new ? INTRODUCED : FIRST_REFERENCE + *index);
	return is_new;
}

static void write_name(struct encoder *encoder, const char *name)
{
	if (!name)
		lp_write_uleb(encoder->out, NONE);
	else if (write_reference(encoder, name, strlen(name)))
		lp_write_string(encoder->out, name);
}

static void write_symbol(struct encoder *encoder, const struct lp_linked_symbol *symbol, uint64_t address)
{
	write_name(encoder, symbol->name);
	lp_write_sleb(encoder->out, symbol->name ? address - symbol->link_address : 0);
	lp_write_uleb(encoder->out, symbol->size);
}

static void write_description(struct encoder *encoder, const struct lp_description *description)
{
	lp_write_sleb(encoder->out, description->address);
	write_symbol(encoder, &description->symbol, description->address);
	write_symbol(encoder, &description->origin, description->address);
	lp_write_uleb(encoder->out, description->frames.count);
	for (size_t i = 0; i < description->frames.count; i++) {
		const struct lp_source_frame *frame = &description->frames.items[i];

		write_name(encoder, frame->function);
		write_name(encoder, frame->file);
		write_name(encoder, frame->function_file);
		lp_write_uleb(encoder->out, frame->line);
		lp_write_uleb(encoder->out, frame->function_line);
	}
}

static void write_rule(struct lp_text *out, const struct lp_cfi_rule *rule)
{
	lp_write_uleb(out, rule->kind);
	lp_write_uleb(out, rule->base_register);
	lp_write_sleb(out, rule->offset);
	lp_write_uleb(out, rule->operation_count);
	for (size_t i = 0; i < rule->operation_count; i++) {
		lp_text_char(out, (char)rule->operations[i].atom);
		lp_write_sleb(out, rule->operations[i].number);
		lp_write_sleb(out, rule->operations[i].number2);
	}
}

static void write_row(struct encoder *encoder, const struct lp_cfi_row *row)
{
	if (!row) {
		lp_write_uleb(encoder->out, NONE);
	} else if (write_reference(encoder, &row, sizeof(row))) {
		lp_text_char(encoder->out, row->is_signal_frame);
		write_rule(encoder->out, &row->cfa);
		for (size_t i = 0; i < LP_MAX_REGISTERS; i++)
			write_rule(encoder->out, &row->registers[i]);
	}
}

static int by_place(const void *first, const void *second)
{
	const struct lp_symbolized_place *a = first, *b = second;

	return LP_COMPARE(a->offset, b->offset) ?: LP_COMPARE(a->is_data, b->is_data);
}

struct places {
	LP_ITEMS(struct lp_symbolized_place);
};

/* Of a map whose keys are places or bare offsets. Threads came upon them in any order. */
static struct places sorted_places(const struct lp_map *map)
{
	struct places places = { 0 };
	size_t size;

	LP_EACH(value, &map->values) {
		const void *key = lp_map_key(map, *value, &size);

		memcpy(LP_PUSH(&places, { 0 }), key, size);
	}
	LP_SORT(&places, by_place);
	return places;
}

static int by_gap(const void *first, const void *second)
{
	const struct lp_chain_gap *a = first, *b = second;

	return LP_COMPARE(a->return_offset, b->return_offset) ?: LP_COMPARE(a->callee, b->callee);
}

static void write_gaps(struct lp_text *out, const struct lp_map *distances)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_chain_gap) gaps = { 0 };

	LP_EACH(value, &distances->values)
		LP_PUSH(&gaps, *(const struct lp_chain_gap *)lp_map_key(distances, *value, NULL));
	LP_SORT(&gaps, by_gap);
	lp_write_uleb(out, gaps.count);
	LP_EACH(gap, &gaps) {
		lp_write_uleb(out, gap->return_offset);
		lp_write_uleb(out, gap->callee);
		lp_write_sleb(out, *(const int64_t *)lp_map_find(distances, gap, sizeof(*gap)));
	}
}

bool lp_kept_encode(struct lp_dso_state *dso, struct lp_text *out)
{
	/* What a missing file would have said is left open, for a machine that has it. */
	bool has_answers = dso->binary || dso->kallsyms || dso->jit_names.count || dso->kept_descriptions.values.count;

	if (!has_answers)
		return false;
	lp_dso_list_places(dso);
	struct encoder encoder = { out, LP_MAP_OF(size_t) };
	LP_SCOPED_FREE struct places places = sorted_places(&dso->places), rows = sorted_places(&dso->rows);
	LP_SCOPED(lp_text) key = { 0 };

	lp_dso_key(&key, dso->dso.path, &dso->dso.build_id);
	lp_write_uleb(out, VERSION);
	lp_write_uleb(out, key.size);
	lp_text_bytes(out, key.data, key.size);
	lp_write_uleb(out, places.count);
	LP_EACH(place, &places) {
		struct lp_description description = lp_dso_describe(dso, *place, true);

		lp_write_sleb(out, place->offset);
		lp_text_char(out, (char)place->is_data);
		write_description(&encoder, &description);
	}
	lp_map_release(&encoder.references);
	lp_write_uleb(out, rows.count);
	LP_EACH(place, &rows) {
		lp_write_sleb(out, place->offset);
		write_row(&encoder, lp_dso_cfi(dso, place->offset));
	}
	lp_map_release(&encoder.references);
	write_gaps(out, &dso->gaps);
	return true;
}

struct decoder {
	struct lp_cursor in;
	struct lp_arena *arena;
	LP_VECTOR(const void *) introduced;
};

static const void *read_reference(struct decoder *decoder, const void *(*read_new)(struct decoder *))
{
	uint64_t reference = lp_read_uleb(&decoder->in);

	if (reference == INTRODUCED)
		return *LP_PUSH(&decoder->introduced, read_new(decoder));
	if (reference != NONE && reference - FIRST_REFERENCE < decoder->introduced.count)
		return decoder->introduced.items[reference - FIRST_REFERENCE];
	decoder->in.overrun |= reference != NONE;
	return NULL;
}

static const void *read_name(struct decoder *decoder)
{
	return lp_read_string(&decoder->in);
}

static void read_symbol(struct decoder *decoder, uint64_t address, struct lp_linked_symbol *symbol)
{
	symbol->name = read_reference(decoder, read_name);
	symbol->link_address = address - lp_read_sleb(&decoder->in);
	symbol->size = lp_read_uleb(&decoder->in);
}

static struct lp_description read_description(struct decoder *decoder)
{
	struct lp_description description = { .address = lp_read_sleb(&decoder->in) };

	read_symbol(decoder, description.address, &description.symbol);
	read_symbol(decoder, description.address, &description.origin);
	size_t count = lp_read_count(&decoder->in);
	struct lp_source_frame *frames = LP_ARENA_ARRAY(decoder->arena, struct lp_source_frame, count);

	for (struct lp_source_frame *frame = frames; frame < frames + count; frame++) {
		frame->function = read_reference(decoder, read_name);
		frame->file = read_reference(decoder, read_name);
		frame->function_file = read_reference(decoder, read_name);
		frame->line = lp_read_uleb(&decoder->in);
		frame->function_line = lp_read_uleb(&decoder->in);
	}
	description.frames = (struct lp_source_frames){ frames, count };
	return description;
}

static void read_rule(struct decoder *decoder, struct lp_cfi_rule *rule)
{
	uint64_t kind = lp_read_uleb(&decoder->in);

	rule->kind = kind <= LP_CFI_AT_EXPRESSION ? kind : LP_CFI_UNDEFINED;
	rule->base_register = lp_read_uleb(&decoder->in);
	rule->offset = lp_read_sleb(&decoder->in);
	rule->operation_count = lp_read_count(&decoder->in);
	Dwarf_Op *operations = LP_ARENA_ARRAY(decoder->arena, Dwarf_Op, rule->operation_count);

	for (size_t i = 0; i < rule->operation_count; i++) {
		operations[i].atom = lp_read_u8(&decoder->in);
		operations[i].number = lp_read_sleb(&decoder->in);
		operations[i].number2 = lp_read_sleb(&decoder->in);
	}
	rule->operations = operations;
}

static const void *read_row(struct decoder *decoder)
{
	struct lp_cfi_row *row = LP_ARENA_NEW(decoder->arena, struct lp_cfi_row);

	row->is_signal_frame = lp_read_u8(&decoder->in);
	read_rule(decoder, &row->cfa);
	for (size_t i = 0; i < LP_MAX_REGISTERS; i++) {
		read_rule(decoder, &row->registers[i]);
		row->changed |= (uint64_t)(row->registers[i].kind > LP_CFI_SAME) << i;
	}
	return row;
}

static void read_descriptions(struct decoder *decoder, struct lp_map *descriptions)
{
	for (size_t count = lp_read_count(&decoder->in); count && !decoder->in.overrun; count--) {
		struct lp_symbolized_place place = { .offset = lp_read_sleb(&decoder->in) };

		place.is_data = lp_read_u8(&decoder->in);
		struct lp_description description = read_description(decoder);

		if (!decoder->in.overrun)
			*(struct lp_description *)lp_map_insert(descriptions, &place, sizeof(place), NULL) =
				description;
	}
}

static void read_rows(struct decoder *decoder, struct lp_map *rows)
{
	for (size_t count = lp_read_count(&decoder->in); count && !decoder->in.overrun; count--) {
		uint64_t offset = lp_read_sleb(&decoder->in);
		const struct lp_cfi_row *row = read_reference(decoder, read_row);

		if (!decoder->in.overrun)
			*(const struct lp_cfi_row **)lp_map_insert(rows, &offset, sizeof(offset), NULL) = row;
	}
}

static void read_gaps(struct lp_cursor *in, struct lp_map *distances)
{
	for (size_t count = in->rest.size ? lp_read_count(in) : 0; count && !in->overrun; count--) {
		struct lp_chain_gap gap = { .return_offset = lp_read_uleb(in) };

		gap.callee = lp_read_uleb(in);
		int64_t distance = lp_read_sleb(in);

		if (!in->overrun)
			*(int64_t *)lp_map_insert(distances, &gap, sizeof(gap), NULL) = distance;
	}
}

void lp_kept_decode(struct lp_dso_state *dso, struct lp_bytes untrusted)
{
	struct decoder decoder = { .in = { .rest = untrusted }, .arena = &dso->arena };

	pthread_mutex_lock(&dso->lock);
	read_descriptions(&decoder, &dso->kept_descriptions);
	decoder.introduced.count = 0;
	read_rows(&decoder, &dso->kept_rows);
	read_gaps(&decoder.in, &dso->gaps);
	pthread_mutex_unlock(&dso->lock);
	LP_RELEASE(&decoder.introduced);
	if (decoder.in.overrun)
		lp_notice(dso->symbolizer->notices, LP_WARNING, "the capture's symbols for %s are damaged",
			  dso->dso.path);
}

void lp_kept_index(const struct lp_capture_section *section, struct lp_map *index, const struct lp_notices *notices)
{
	struct lp_cursor in = { .rest = section->bytes };

	if (strcmp(section->name, LP_SYMBOLS_SECTION) != 0)
		return;
	uint64_t version = lp_read_uleb(&in);
	struct lp_bytes key = lp_read_bytes(&in, lp_read_count(&in));

	if (version == VERSION && !in.overrun)
		*(struct lp_bytes *)lp_map_insert(index, key.data, key.size, NULL) = in.rest;
	else
		lp_notice(notices, LP_WARNING, "some of the capture's symbols are damaged, or from a newer lineprobe");
}
