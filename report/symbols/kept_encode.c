/* Writes what has been asked about a dso. */
#include "kept.h"

struct kept_writer {
	struct lp_text *out;
	struct lp_map references; /* by a string's text or a row's address */
};

/* True if the thing is new, and must follow. */
static bool write_reference(struct kept_writer *writer, const void *key, size_t size)
{
	bool is_new;
	size_t *index = lp_map_insert(&writer->references, key, size, &is_new);

	if (is_new)
		*index = writer->references.values.count - 1;
	lp_write_uleb(writer->out, is_new ? LP_KEPT_INTRODUCED : LP_KEPT_FIRST_REFERENCE + *index);
	return is_new;
}

static void write_name(struct kept_writer *writer, const char *name)
{
	if (!name)
		lp_write_uleb(writer->out, LP_KEPT_NONE);
	else if (write_reference(writer, name, strlen(name)))
		lp_write_string(writer->out, name);
}

static void write_symbol(struct kept_writer *writer, const struct lp_linked_symbol *symbol, uint64_t address)
{
	write_name(writer, symbol->name);
	lp_write_sleb(writer->out, symbol->name ? address - symbol->link_address : 0);
	lp_write_uleb(writer->out, symbol->size);
}

static void write_description(struct kept_writer *writer, const struct lp_description *description)
{
	lp_write_sleb(writer->out, description->address);
	write_symbol(writer, &description->symbol, description->address);
	write_symbol(writer, &description->origin, description->address);
	lp_write_uleb(writer->out, description->frames.count);
	for (size_t i = 0; i < description->frames.count; i++) {
		const struct lp_source_frame *frame = &description->frames.items[i];

		write_name(writer, frame->function);
		write_name(writer, frame->file);
		write_name(writer, frame->function_file);
		lp_write_uleb(writer->out, frame->line);
		lp_write_uleb(writer->out, frame->function_line);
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

static void write_row(struct kept_writer *writer, const struct lp_cfi_row *row)
{
	if (!row) {
		lp_write_uleb(writer->out, LP_KEPT_NONE);
	} else if (write_reference(writer, &row, sizeof(row))) {
		lp_text_char(writer->out, row->is_signal_frame);
		write_rule(writer->out, &row->cfa);
		for (size_t i = 0; i < LP_MAX_REGISTERS; i++)
			write_rule(writer->out, &row->registers[i]);
	}
}

/* A place, a gap, or an offset alone. */
struct key_pair {
	uint64_t first, second;
};

struct key_pairs {
	LP_ITEMS(struct key_pair);
};

/* Threads came upon them in any order. */
static struct key_pairs sorted_keys(const struct lp_map *map)
{
	struct key_pairs keys = { 0 };
	size_t size;

	LP_EACH(value, &map->values) {
		const void *key = lp_map_key(map, *value, &size);

		memcpy(LP_PUSH(&keys, { 0 }), key, size);
	}
	LP_SORT_BY(key, &keys, key->first, key->second);
	return keys;
}

size_t lp_kept_encode(struct lp_dso_state *dso, struct lp_text *out)
{
	/* What a missing file would have said is left open, for a machine that has it. */
	bool has_answers = dso->binary || dso->kallsyms || dso->jit_names.count || dso->kept_descriptions.values.count;

	if (!has_answers)
		return 0;
	LP_SCOPED(lp_map) asked = { 0 };

	lp_dso_list_places(dso, &asked);
	struct kept_writer writer = { out, LP_MAP_OF(size_t) };
	LP_SCOPED_FREE struct key_pairs places = sorted_keys(&asked), rows = sorted_keys(&dso->rows),
					gaps = sorted_keys(&dso->gaps);
	LP_SCOPED(lp_text) key = { 0 };

	lp_dso_key(&key, dso->dso.path, &dso->dso.build_id);
	lp_write_uleb(out, LP_KEPT_VERSION);
	lp_write_uleb(out, key.size);
	lp_text_bytes(out, key.data, key.size);
	lp_write_uleb(out, places.count);
	LP_EACH(place, &places) {
		struct lp_description description =
			lp_dso_describe(dso, (struct lp_symbolized_place){ place->first, place->second }, true);

		lp_write_sleb(out, place->first);
		lp_text_char(out, (char)place->second);
		write_description(&writer, &description);
	}
	lp_map_release(&writer.references);
	lp_write_uleb(out, rows.count);
	LP_EACH(row, &rows) {
		lp_write_sleb(out, row->first);
		write_row(&writer, *(const struct lp_cfi_row **)lp_map_find(&dso->rows, row, sizeof(row->first)));
	}
	lp_map_release(&writer.references);
	lp_write_uleb(out, gaps.count);
	LP_EACH(gap, &gaps) {
		lp_write_uleb(out, gap->first);
		lp_write_uleb(out, gap->second);
		lp_write_sleb(out, *(const int64_t *)lp_map_find(&dso->gaps, gap, sizeof(*gap)));
	}
	return places.count;
}
