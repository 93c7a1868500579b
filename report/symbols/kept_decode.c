/* Reads a dso's kept symbols, which are untrusted. */
#include "kept.h"

struct kept_reader {
	struct lp_cursor in;
	struct lp_arena *arena;
	LP_VECTOR(const void *) introduced;
};

static const void *read_reference(struct kept_reader *reader, const void *(*read_new)(struct kept_reader *))
{
	uint64_t reference = lp_read_uleb(&reader->in);

	if (reference == LP_KEPT_INTRODUCED)
		return *LP_PUSH(&reader->introduced, read_new(reader));
	if (reference != LP_KEPT_NONE && reference - LP_KEPT_FIRST_REFERENCE < reader->introduced.count)
		return reader->introduced.items[reference - LP_KEPT_FIRST_REFERENCE];
	reader->in.overrun |= reference != LP_KEPT_NONE;
	return NULL;
}

static const void *read_name(struct kept_reader *reader)
{
	return lp_read_string(&reader->in);
}

static void read_symbol(struct kept_reader *reader, uint64_t address, struct lp_linked_symbol *symbol)
{
	symbol->name = read_reference(reader, read_name);
	symbol->link_address = address - lp_read_sleb(&reader->in);
	symbol->size = lp_read_uleb(&reader->in);
}

static struct lp_description read_description(struct kept_reader *reader)
{
	struct lp_description description = { .address = lp_read_sleb(&reader->in) };

	read_symbol(reader, description.address, &description.symbol);
	read_symbol(reader, description.address, &description.origin);
	size_t count = lp_read_count(&reader->in);
	struct lp_source_frame *frames = LP_ARENA_ARRAY(reader->arena, struct lp_source_frame, count);

	for (struct lp_source_frame *frame = frames; frame < frames + count; frame++) {
		frame->function = read_reference(reader, read_name);
		frame->file = read_reference(reader, read_name);
		frame->function_file = read_reference(reader, read_name);
		frame->line = lp_read_uleb(&reader->in);
		frame->function_line = lp_read_uleb(&reader->in);
	}
	description.frames = (struct lp_source_frames){ frames, count };
	return description;
}

static void read_rule(struct kept_reader *reader, struct lp_cfi_rule *rule)
{
	uint64_t kind = lp_read_uleb(&reader->in);

	rule->kind = kind <= LP_CFI_AT_EXPRESSION ? kind : LP_CFI_UNDEFINED;
	rule->base_register = lp_read_uleb(&reader->in);
	rule->offset = lp_read_sleb(&reader->in);
	rule->operation_count = lp_read_count(&reader->in);
	Dwarf_Op *operations = LP_ARENA_ARRAY(reader->arena, Dwarf_Op, rule->operation_count);

	for (size_t i = 0; i < rule->operation_count; i++) {
		operations[i].atom = lp_read_u8(&reader->in);
		operations[i].number = lp_read_sleb(&reader->in);
		operations[i].number2 = lp_read_sleb(&reader->in);
	}
	rule->operations = operations;
}

static const void *read_row(struct kept_reader *reader)
{
	struct lp_cfi_row *row = LP_ARENA_NEW(reader->arena, struct lp_cfi_row);

	row->is_signal_frame = lp_read_u8(&reader->in);
	read_rule(reader, &row->cfa);
	for (size_t i = 0; i < LP_MAX_REGISTERS; i++) {
		read_rule(reader, &row->registers[i]);
		row->changed |= (uint64_t)(row->registers[i].kind > LP_CFI_SAME) << i;
	}
	return row;
}

static void read_descriptions(struct kept_reader *reader, struct lp_map *descriptions)
{
	for (size_t count = lp_read_count(&reader->in); count && !reader->in.overrun; count--) {
		struct lp_symbolized_place place = { .offset = lp_read_sleb(&reader->in) };

		place.is_data = lp_read_u8(&reader->in);
		struct lp_description description = read_description(reader);

		if (!reader->in.overrun)
			*(struct lp_description *)lp_map_insert(descriptions, &place, sizeof(place), NULL) =
				description;
	}
}

static void read_rows(struct kept_reader *reader, struct lp_map *rows)
{
	for (size_t count = lp_read_count(&reader->in); count && !reader->in.overrun; count--) {
		uint64_t offset = lp_read_sleb(&reader->in);
		const struct lp_cfi_row *row = read_reference(reader, read_row);

		if (!reader->in.overrun)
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
	struct kept_reader reader = { .in = { .rest = untrusted }, .arena = &dso->arena };

	pthread_mutex_lock(&dso->lock);
	read_descriptions(&reader, &dso->kept_descriptions);
	reader.introduced.count = 0;
	read_rows(&reader, &dso->rows);
	read_gaps(&reader.in, &dso->gaps);
	pthread_mutex_unlock(&dso->lock);
	LP_RELEASE(&reader.introduced);
	if (reader.in.overrun)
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

	if (version == LP_KEPT_VERSION && !in.overrun)
		*(struct lp_bytes *)lp_map_insert(index, key.data, key.size, NULL) = in.rest;
	else
		lp_notice(notices, LP_WARNING, "some of the capture's symbols are damaged, or from a newer lineprobe");
}
