/* pprof's profile.proto, gzipped. Sort keys that describe no frame, such as fields, are the samples' labels. */
#include "../text/grid.h"
#include "../views.h"

#include "internal/base/escape.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

/* The field numbers of the messages. */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING };
enum { PROFILE_COMMENT = 13, PROFILE_DEFAULT_SAMPLE_TYPE };
enum { VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES };
enum { MAPPING_HAS_LINES = 9, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_LINE };

enum wire_type { WIRE_VARINT = 0, WIRE_BYTES = 2 };

struct profile {
	struct lp_text bytes;
	struct lp_map strings, mappings, functions, locations; /* to numbers from 1 */
};

static void add_number(struct lp_text *message, unsigned int field, uint64_t number)
{
	lp_write_uleb(message, field << 3 | WIRE_VARINT);
	lp_write_uleb(message, number);
}

/* Adds a string or an inner message, which is left empty. */
static void add_bytes(struct lp_text *message, unsigned int field, struct lp_text *inner)
{
	lp_write_uleb(message, field << 3 | WIRE_BYTES);
	lp_write_uleb(message, inner->size);
	lp_text_bytes(message, inner->data, inner->size);
	inner->size = 0;
}

/* pprof prints strings to terminals as they are. */
static uint64_t string_index(struct profile *profile, const char *string)
{
	LP_SCOPED(lp_text) safe = { 0 };
	bool is_new;
	uint64_t number = lp_number_of(&profile->strings, string, strlen(string), &is_new);

	if (is_new) {
		lp_text_safe(&safe, string);
		add_bytes(&profile->bytes, PROFILE_STRING, &safe);
	}
	return number - 1;
}

static uint64_t mapping_id(struct profile *profile, const struct lp_dso *dso)
{
	LP_SCOPED(lp_text) message = { 0 }, build_id = { 0 };
	bool is_new = false;
	uint64_t id = dso ? lp_number_of(&profile->mappings, &dso, sizeof(struct lp_dso *), &is_new) : 0;

	if (!is_new)
		return id;
	lp_text_hex_bytes(&build_id, dso->build_id.bytes, dso->build_id.size);
	add_number(&message, MAPPING_ID, id);
	add_number(&message, MAPPING_FILE, string_index(profile, dso->path));
	add_number(&message, MAPPING_BUILD_ID, string_index(profile, lp_text_string(&build_id)));
	/* These keep pprof from looking for the file to symbolize it again. */
	for (unsigned int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		add_number(&message, field, true);
	add_bytes(&profile->bytes, PROFILE_MAPPING, &message);
	return id;
}

static uint64_t function_id(struct profile *profile, const struct lp_frame *frame)
{
	LP_SCOPED(lp_text) message = { 0 }, scratch = { 0 };
	const char *name = lp_graph_by_function.of_frame(frame, &scratch).text;
	uint64_t key[] = { string_index(profile, name), string_index(profile, frame->file ?: ""),
			   frame->function ? frame->function->line : 0 };
	bool is_new;
	uint64_t id = lp_number_of(&profile->functions, key, sizeof(key), &is_new);

	if (is_new) {
		add_number(&message, FUNCTION_ID, id);
		add_number(&message, FUNCTION_NAME, key[0]);
		add_number(&message, FUNCTION_FILE, key[1]);
		add_number(&message, FUNCTION_LINE, key[2]);
		add_bytes(&profile->bytes, PROFILE_FUNCTION, &message);
	}
	return id;
}

static uint64_t location_id(struct profile *profile, const struct lp_location *location)
{
	LP_SCOPED(lp_text) message = { 0 }, line = { 0 };
	bool is_new;
	uint64_t id = lp_number_of(&profile->locations, &location, sizeof(struct lp_location *), &is_new);

	if (!is_new)
		return id;
	add_number(&message, LOCATION_ID, id);
	add_number(&message, LOCATION_MAPPING, mapping_id(profile, location->dso));
	add_number(&message, LOCATION_ADDRESS, location->address);
	for (size_t i = 0; i < location->frame_count; i++) {
		add_number(&line, LINE_FUNCTION, function_id(profile, &location->frames[i]));
		add_number(&line, LINE_NUMBER, location->frames[i].line);
		add_bytes(&message, LOCATION_LINE, &line);
	}
	add_bytes(&profile->bytes, PROFILE_LOCATION, &message);
	return id;
}

static void add_sample(struct profile *profile, const struct lp_chain *chain)
{
	const struct lp_group_key *key = chain->group->key;
	LP_SCOPED(lp_text) message = { 0 }, inner = { 0 }, value = { 0 };

	for (size_t i = 0; i < key->depth; i++)
		lp_write_uleb(&inner, location_id(profile, key->stack[i]));
	add_bytes(&message, SAMPLE_LOCATION, &inner);
	lp_write_uleb(&inner, chain->count.samples);
	lp_write_uleb(&inner, chain->count.period);
	add_bytes(&message, SAMPLE_VALUE, &inner);
	for (size_t i = 0; i < chain->first_frame; i++) {
		const struct lp_cell *step = chain->steps[i];

		value.size = 0;
		lp_cell_text(&value, step);
		add_number(&inner, LABEL_KEY, string_index(profile, step->column ? step->column->name : "event"));
		add_number(&inner, LABEL_STRING, string_index(profile, lp_text_string(&value)));
		add_bytes(&message, SAMPLE_LABEL, &inner);
	}
	add_bytes(&profile->bytes, PROFILE_SAMPLE, &message);
}

static void add_preamble(struct profile *profile, const struct lp_table *table)
{
	static const char *const types[] = { "samples", "period" };
	LP_SCOPED(lp_text) text = { 0 };

	string_index(profile, "");
	for (size_t i = 0; i < LP_COUNT(types); i++) {
		add_number(&text, VALUE_TYPE_NAME, string_index(profile, types[i]));
		add_number(&text, VALUE_TYPE_UNIT, string_index(profile, "count"));
		add_bytes(&profile->bytes, PROFILE_SAMPLE_TYPE, &text);
	}
	lp_text_totals(&text, table, NULL);
	uint64_t comment = string_index(profile, lp_text_string(&text));
	uint64_t default_type = string_index(profile, types[table->layout.graph.unit == LP_UNIT_PERIOD]);

	add_number(&profile->bytes, PROFILE_COMMENT, comment);
	add_number(&profile->bytes, PROFILE_DEFAULT_SAMPLE_TYPE, default_type);
}

static int compare_locations(const struct lp_location *a, const struct lp_location *b)
{
	if (a == b)
		return 0;
	int order = LP_COMPARE(a->address, b->address) ?: LP_COMPARE(a->frames[0].line, b->frames[0].line);

	return order ?: strcmp(a->dso ? a->dso->path : "", b->dso ? b->dso->path : "");
}

/* Workers find the stacks in any order, and the file must not show it. */
static int compare_chains(const void *first, const void *second)
{
	const struct lp_chain *a = *(const struct lp_chain *const *)first, *b = *(const struct lp_chain *const *)second;
	const struct lp_group_key *a_key = a->group->key, *b_key = b->group->key;
	int order = LP_COMPARE(a->length, b->length) ?: LP_COMPARE(a_key->depth, b_key->depth);

	for (size_t i = 0; !order && i < a->length; i++)
		order = LP_COMPARE(a->steps[i]->rank, b->steps[i]->rank);
	for (size_t i = 0; !order && i < a_key->depth; i++)
		order = compare_locations(a_key->stack[i], b_key->stack[i]);
	return order ?: LP_COMPARE(a->count.samples, b->count.samples) ?: LP_COMPARE(a->count.period, b->count.period);
}

static struct lp_error *add_gzipped(struct lp_text *out, const struct lp_text *plain)
{
	enum { GZIP_WRAPPER = 16, DEFAULT_MEMORY = 8 };
	z_stream stream = { .next_in = (const Bytef *)plain->data, .avail_in = plain->size };

	if (plain->size > INT_MAX)
		return lp_error_new(LP_LIMIT, "the profile is larger than the 2 GiB that its format allows");
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, DEFAULT_MEMORY,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return lp_error_new(LP_SYSTEM, "cannot compress the profile");
	stream.avail_out = deflateBound(&stream, plain->size);
	lp_text_grow(out, stream.avail_out);
	stream.next_out = (Bytef *)out->data + out->size;
	deflate(&stream, Z_FINISH);
	out->size += stream.total_out;
	deflateEnd(&stream);
	return NULL;
}

struct lp_error *lp_view_pprof(const struct lp_table *table, struct lp_text *out)
{
	struct lp_map numbers = LP_MAP_OF(uint64_t);
	struct profile profile = {
		.strings = numbers, .mappings = numbers, .functions = numbers, .locations = numbers
	};
	LP_SCOPED_FREE LP_VECTOR(const struct lp_chain *) chains = { 0 };

	LP_APPEND(&chains, &table->chains);
	LP_SORT(&chains, compare_chains);
	add_preamble(&profile, table);
	LP_EACH(chain, &chains)
		add_sample(&profile, *chain);

	struct lp_error *err = add_gzipped(out, &profile.bytes);

	lp_text_release(&profile.bytes);
	lp_map_release(&profile.strings);
	lp_map_release(&profile.mappings);
	lp_map_release(&profile.functions);
	lp_map_release(&profile.locations);
	return err;
}
