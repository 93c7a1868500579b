/* What `hist` knows of one field's values. */
#include "values.h"

#include "internal/base/json.h"
#include "internal/base/string.h"

#include <math.h>

enum { MAX_NAMES = 1 << 16, NAMES_IN_TEXT = 30, MAX_LABEL_WIDTH = 40 };

struct named_count {
	struct lp_value value;
	uint64_t count;
};

struct named_counts {
	LP_ITEMS(const struct named_count *);
};

static void count_name(struct lp_value_summary *summary, const struct lp_value *value)
{
	LP_SCOPED(lp_text) key = { 0 };

	lp_value_key(&key, value);
	summary->names.value_size = sizeof(struct named_count);
	struct named_count *named = summary->names.values.count < MAX_NAMES
					    ? lp_map_insert(&summary->names, key.data, key.size, NULL)
					    : lp_map_find(&summary->names, key.data, key.size);

	if (!named)
		summary->unlisted++;
	else if (!named->count++)
		named->value = lp_value_copy(&summary->names.arena, value);
}

void lp_value_summary_add(struct lp_value_summary *summary, const struct lp_value *value)
{
	long double number;

	if (!value || value->kind == LP_VALUE_UNAVAILABLE) {
		summary->unavailable++;
		return;
	}
	bool is_number = lp_value_number(value, &number);

	summary->count++;
	summary->is_address |= value->kind == LP_VALUE_POINTER;
	if (is_number)
		lp_distribution_add(&summary->numbers, number);
	if (!is_number || value->kind == LP_VALUE_ENUM || value->kind == LP_VALUE_BOOL)
		count_name(summary, value);
}

static int by_count(const void *first, const void *second)
{
	const struct named_count *a = *(const struct named_count *const *)first;
	const struct named_count *b = *(const struct named_count *const *)second;

	return LP_COMPARE(b->count, a->count) ?: lp_value_compare(&a->value, &b->value);
}

static void list_names(const struct lp_value_summary *summary, struct named_counts *sorted)
{
	LP_EACH(named, &summary->names.values)
		LP_PUSH(sorted, *named);
	LP_SORT(sorted, by_count);
}

static char *label_of(const struct lp_value *value)
{
	LP_SCOPED(lp_text) label = { 0 };

	lp_value_text(&label, value);
	return lp_text_take(&label);
}

static void add_named_bars(struct lp_text *out, const struct lp_value_summary *summary)
{
	LP_SCOPED_FREE struct named_counts sorted = { 0 };
	uint64_t others = summary->unlisted;
	size_t width = 0;

	list_names(summary, &sorted);
	while (sorted.count > NAMES_IN_TEXT)
		others += sorted.items[--sorted.count]->count;
	LP_EACH(named, &sorted) {
		LP_SCOPED_FREE char *label = label_of(&(*named)->value);

		width = LP_MAX(width, LP_MIN(strlen(label), (size_t)MAX_LABEL_WIDTH));
	}
	lp_text_char(out, '\n');
	LP_EACH(named, &sorted) {
		LP_SCOPED_FREE char *label = label_of(&(*named)->value);

		lp_text_printf(out, "  %-*s", (int)width, label);
		lp_chart_bar(out, (*named)->count, sorted.items[0]->count, summary->count);
	}
	if (others)
		lp_text_printf(out, "  and %ju hits with other values\n", (uintmax_t)others);
}

static void write_address(struct lp_text *out, long double number)
{
	lp_text_add(out, "0x");
	lp_text_hex(out, (uint64_t)fminl(number, UINT64_MAX));
}

void lp_value_summary_text(struct lp_text *out, struct lp_value_summary *summary)
{
	lp_text_printf(out, "%ju hit%s", (uintmax_t)summary->count, lp_plural(summary->count));
	if (summary->unavailable)
		lp_text_printf(out, ", and %ju where it is unavailable", (uintmax_t)summary->unavailable);
	lp_text_char(out, '\n');

	/* Numbers without names go in a chart; beside them, names are only NaN and the infinities. */
	uint64_t named = summary->unlisted;

	LP_EACH(value, &summary->names.values)
		named += ((const struct named_count *)*value)->count;
	if (named < summary->count)
		lp_chart_text(out, &summary->numbers, summary->is_address ? write_address : lp_text_number);
	if (named)
		add_named_bars(out, summary);
}

void lp_value_summary_json(struct lp_text *out, struct lp_value_summary *summary)
{
	LP_SCOPED_FREE struct named_counts sorted = { 0 };

	lp_json_unsigned(out, "count", summary->count);
	lp_json_unsigned(out, "unavailable", summary->unavailable);
	lp_chart_json(out, &summary->numbers);
	list_names(summary, &sorted);
	if (!sorted.count)
		return;
	lp_json_open_array(out, "values");
	LP_EACH(named, &sorted) {
		lp_json_open_object(out, NULL);
		lp_value_json(out, "value", &(*named)->value);
		lp_json_unsigned(out, "count", (*named)->count);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_unsigned(out, "unlisted", summary->unlisted);
}

void lp_value_summary_release(struct lp_value_summary *summary)
{
	lp_distribution_release(&summary->numbers);
	lp_map_release(&summary->names);
}
