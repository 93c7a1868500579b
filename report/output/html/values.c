/* The values of the HTML view's hits: for each field, its distinct values in order, and which one each hit has. */
#include "html.h"

#include "internal/base/json.h"

#include <math.h>

enum {
	MOST_MEMBERS = 48, /* of an event; a map's keys may never end */
	DEEPEST_MEMBER = 3,
	COUNTED_VALUES = 256,
	RARE_HITS = 16,
};

struct lp_html_value {
	struct lp_value value;
	const char *text;
	size_t rank;
};

static bool is_quantity(const struct lp_value *value)
{
	return !value->is_hex &&
	       (value->kind == LP_VALUE_SIGNED || value->kind == LP_VALUE_UNSIGNED || value->kind == LP_VALUE_FLOAT);
}

static struct lp_html_field *field_named(struct lp_html_fields *fields, bool is_member)
{
	struct lp_html_field *field = lp_map_find(&fields->by_name, fields->name.data, fields->name.size);

	if (field || (is_member && fields->by_name.values.count >= MOST_MEMBERS))
		return field;
	field = lp_map_insert(&fields->by_name, fields->name.data, fields->name.size, NULL);
	*field = (struct lp_html_field){
		.name = lp_map_key(&fields->by_name, field, NULL),
		.is_member = is_member,
		.is_quantity = true,
		.counts = LP_MAP_OF(uint64_t),
		.magnitudes = LP_MAP_OF(uint64_t),
		.values = LP_MAP_OF(struct lp_html_value),
	};
	return field;
}

static void read_members(struct lp_html_fields *fields, const struct lp_value *whole, unsigned int depth)
{
	size_t prefix = fields->name.size;

	for (size_t i = 0; i < whole->length; i++) {
		const struct lp_value *value = &whole->items[i];

		if (!value->name)
			continue;
		fields->name.size = prefix;
		lp_text_add(&fields->name, depth ? "." : "");
		lp_text_add(&fields->name, value->name);
		struct lp_html_field *field = field_named(fields, depth > 0);

		if (!field)
			continue;
		LP_PUSH(&fields->readings, { field, value });
		field->unavailable += value->kind == LP_VALUE_UNAVAILABLE;
		field->is_quantity &= value->kind == LP_VALUE_UNAVAILABLE || is_quantity(value);
		if (value->kind == LP_VALUE_STRUCT && depth < DEEPEST_MEMBER) {
			field->has_members |= value->length > 0;
			read_members(fields, value, depth + 1);
		}
	}
}

void lp_html_fields_read(struct lp_html_fields *fields, struct lp_hit *hit)
{
	fields->readings.count = 0;
	fields->name.size = 0;
	read_members(fields, lp_hit_fields(hit), 0);
}

static const struct lp_text *text_of(struct lp_html_fields *fields, const struct lp_value *value)
{
	fields->scratch.size = 0;
	lp_value_text(&fields->scratch, value);
	return &fields->scratch;
}

static bool is_rare_value(struct lp_html_field *field, const struct lp_text *text)
{
	uint64_t *count = field->counts.values.count < COUNTED_VALUES
				  ? lp_map_insert(&field->counts, text->data, text->size, NULL)
				  : lp_map_find(&field->counts, text->data, text->size);

	field->has_many_values |= !count;
	return count && ++*count <= RARE_HITS;
}

/* Among numbers that all differ, this finds the outliers. */
static bool is_rare_magnitude(struct lp_html_field *field, long double number)
{
	int key[] = { LP_COMPARE(number, 0), ilogbl(number ?: 1) };
	uint64_t *count = lp_map_insert(&field->magnitudes, key, sizeof(key), NULL);

	return ++*count <= RARE_HITS;
}

bool lp_html_fields_summarize(struct lp_html_fields *fields)
{
	bool is_rare = false;

	LP_EACH(reading, &fields->readings) {
		struct lp_html_field *field = reading->field;
		long double number;

		if (!field->has_many_values)
			is_rare |= is_rare_value(field, text_of(fields, reading->value));
		if (reading->value->kind == LP_VALUE_UNAVAILABLE)
			is_rare |= field->unavailable <= RARE_HITS;
		if (is_quantity(reading->value) && lp_value_number(reading->value, &number)) {
			lp_value_summary_add(&field->quantities, reading->value);
			is_rare |= is_rare_magnitude(field, number);
		}
	}
	return is_rare;
}

static void pad_column(struct lp_html_field *field, size_t length)
{
	while (field->column.count < length)
		LP_PUSH(&field->column, NULL);
}

void lp_html_fields_hold(struct lp_html_fields *fields)
{
	LP_EACH(reading, &fields->readings) {
		struct lp_html_field *field = reading->field;
		const struct lp_text *text = text_of(fields, reading->value);
		struct lp_html_value *held = lp_map_insert(&field->values, text->data, text->size, NULL);

		if (!held->text) {
			held->text = lp_map_key(&field->values, held, NULL);
			held->value = lp_value_copy(&field->values.arena, reading->value);
		}
		pad_column(field, fields->held + 1);
		field->column.items[fields->held] = held;
	}
	fields->held++;
}

static int in_order(const void *first, const void *second)
{
	const struct lp_html_value *a = *(void *const *)first, *b = *(void *const *)second;

	return lp_value_compare(&a->value, &b->value) ?: strcmp(a->text, b->text);
}

/* As text, since JavaScript would round a 64-bit integer. */
static void add_number(struct lp_text *out, const char *key, long double number)
{
	lp_json_key(out, key);
	lp_text_char(out, '"');
	lp_text_number(out, number);
	lp_text_char(out, '"');
}

/* What a sample cannot tell. */
static void add_totals(struct lp_text *out, struct lp_html_field *field)
{
	struct lp_distribution *numbers = &field->quantities.numbers;

	if (numbers->count) {
		lp_json_open_object(out, "spread");
		add_number(out, "min", numbers->min);
		add_number(out, "p50", lp_distribution_percentile(numbers, 50));
		add_number(out, "p99", lp_distribution_percentile(numbers, 99));
		add_number(out, "max", numbers->max);
		lp_json_close_object(out);
		lp_json_bool(out, "isRounded", numbers->is_rounded);
	}
	if (field->has_many_values || field->counts.values.count != field->values.values.count)
		return;
	lp_json_open_array(out, "totals");
	LP_EACH(item, &field->values.values) {
		size_t size;
		const void *text = lp_map_key(&field->values, *item, &size);

		lp_json_unsigned(out, NULL, *(const uint64_t *)lp_map_find(&field->counts, text, size));
	}
	lp_json_close_array(out);
}

static void add_field(struct lp_text *out, struct lp_html_field *field)
{
	size_t rank = 0, available = 0;

	lp_json_open_object(out, NULL);
	lp_html_string(out, "name", field->name);
	lp_json_bool(out, "isMember", field->is_member);
	lp_json_bool(out, "hasMembers", field->has_members);
	lp_json_bool(out, "isQuantity", field->is_quantity);
	lp_json_unsigned(out, "unavailable", field->unavailable);
	LP_SORT(&field->values.values, in_order);
	lp_json_open_array(out, "texts");
	LP_EACH_VALUE(struct lp_html_value, held, &field->values) {
		held->rank = rank++;
		available += held->value.kind != LP_VALUE_UNAVAILABLE;
		lp_json_string(out, NULL, held->text);
	}
	lp_json_close_array(out);
	lp_json_unsigned(out, "available", available);
	lp_json_open_array(out, "column");
	LP_EACH(held, &field->column)
		lp_json_signed(out, NULL, *held ? (int64_t)(*held)->rank : -1);
	lp_json_close_array(out);
	add_totals(out, field);
	lp_json_close_object(out);
}

void lp_html_write_fields(struct lp_text *out, struct lp_html_fields *fields)
{
	lp_json_open_array(out, "fields");
	LP_EACH(field, &fields->by_name.values) {
		pad_column(*field, fields->held);
		add_field(out, *field);
	}
	lp_json_close_array(out);
}

void lp_html_fields_release(struct lp_html_fields *fields)
{
	LP_EACH_VALUE(struct lp_html_field, field, &fields->by_name) {
		lp_value_summary_release(&field->quantities);
		lp_map_release(&field->counts);
		lp_map_release(&field->magnitudes);
		lp_map_release(&field->values);
		LP_RELEASE(&field->column);
	}
	lp_map_release(&fields->by_name);
	LP_RELEASE(&fields->readings);
	lp_text_release(&fields->name);
	lp_text_release(&fields->scratch);
}
