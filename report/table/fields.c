/* Sort keys that name a field: FIELD, EVENT.FIELD or GROUP:EVENT.FIELD, each with any .MEMBER after it. */
#include "layout.h"

enum { MAX_LISTED_EVENTS = 8 };

static const char *after(const char *text, const char *prefix, char separator)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 && text[length] == separator ? text + length + 1 : NULL;
}

static bool starts_with_field(const char *text, const struct lp_event *event)
{
	for (size_t i = 0; text && i < event->field_count; i++)
		if (strcmp(text, event->field_names[i]) == 0 || after(text, event->field_names[i], '.'))
			return true;
	return false;
}

/* The part of the key that starts with one of the event's fields, or NULL. */
static const char *field_part(const char *key, const struct lp_event *event)
{
	const char *ungrouped = (event->group ? after(key, event->group, ':') : NULL) ?: key;
	const char *unqualified = after(ungrouped, event->name, '.');

	if (starts_with_field(unqualified, event))
		return unqualified;
	return starts_with_field(key, event) ? key : NULL;
}

static const char **split_members(const char *text, struct lp_arena *arena)
{
	const char **path = LP_ARENA_ARRAY(arena, const char *, strlen(text) + 2);
	char *rest = lp_arena_strdup(arena, text);

	for (size_t i = 0; rest; i++)
		path[i] = strsep(&rest, ".");
	return path;
}

bool lp_column_bind_field(struct lp_column *column, const struct lp_events *events, struct lp_arena *arena)
{
	bool is_found = false;

	column->field_paths = LP_ARENA_ARRAY(arena, const char **, events->count);
	for (size_t i = 0; i < events->count; i++) {
		const char *field = field_part(column->name, events->items[i]);

		if (field)
			column->field_paths[i] = split_members(field, arena);
		is_found |= field != NULL;
	}
	return is_found;
}

struct lp_error *lp_column_check(const struct lp_column *column, const struct lp_events *events)
{
	if (column->key || LP_ANY(event, events, field_part(column->name, *event)))
		return NULL;
	struct lp_error *err = lp_error_new(LP_USAGE, "there is no sort key or field '%s'", column->name);
	LP_SCOPED(lp_text) names = { 0 };

	for (size_t i = 0; i < LP_MIN(events->count, (size_t)MAX_LISTED_EVENTS); i++) {
		const struct lp_event *event = events->items[i];

		for (size_t field = 0; field < event->field_count; field++)
			lp_text_printf(&names, "%s%s", field ? ", " : "", event->field_names[field]);
		if (names.size)
			lp_error_hint(err, "the fields of %s are: %s", event->name, lp_text_string(&names));
		names.size = 0;
	}
	lp_sort_keys_list(&names);
	return lp_error_hint(err, "the sort keys are: %s", lp_text_string(&names));
}

static struct lp_value field_value(const struct lp_column *column, struct lp_hit *hit)
{
	const char **path = column->field_paths[hit->event->index];
	const struct lp_value *value = path ? lp_hit_field(hit, *path) : NULL;

	while (value && value->kind != LP_VALUE_UNAVAILABLE && *++path)
		value = lp_value_member(value, *path);
	return value ? *value : lp_missing_value();
}

static struct lp_value column_value(const struct lp_column *column, const struct lp_counted *counted,
				    struct lp_text *scratch)
{
	scratch->size = 0;
	return column->key ? column->key->of_hit(counted, scratch) : field_value(column, counted->hit);
}

bool lp_layout_values_key(const struct lp_layout *layout, const struct lp_counted *counted, struct lp_text *scratch,
			  struct lp_text *key)
{
	bool says_all = true;

	key->size = 0;
	for (size_t i = 0; i < layout->column_count; i++) {
		if (lp_column_is_of_frame(&layout->columns[i]))
			continue;
		struct lp_value value = column_value(&layout->columns[i], counted, scratch);

		lp_value_key(key, &value);
		says_all &= lp_value_key_says_all(&value);
	}
	return says_all;
}

/* Unavailable values are one group whatever their reasons, so no one reason can speak for it. */
static void forget_reasons(struct lp_value *value)
{
	if (value->kind == LP_VALUE_UNAVAILABLE)
		*value = (struct lp_value){ .kind = LP_VALUE_UNAVAILABLE, .name = value->name };
	for (size_t i = 0; (value->kind == LP_VALUE_STRUCT || value->kind == LP_VALUE_ARRAY) && i < value->length; i++)
		forget_reasons((struct lp_value *)&value->items[i]);
}

const struct lp_value *lp_layout_keep_values(const struct lp_layout *layout, const struct lp_counted *counted,
					     struct lp_text *scratch, struct lp_arena *arena)
{
	struct lp_value values[LP_MAX_COLUMNS];
	size_t count = 0;

	for (size_t i = 0; i < layout->column_count; i++) {
		if (lp_column_is_of_frame(&layout->columns[i]))
			continue;
		struct lp_value value = column_value(&layout->columns[i], counted, scratch);

		value.name = NULL;
		values[count] = lp_value_copy(arena, &value);
		forget_reasons(&values[count++]);
	}
	return lp_arena_copy(arena, values, count * sizeof(*values));
}
