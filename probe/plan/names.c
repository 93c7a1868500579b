/* Names for groups, events and arguments: perf's, within the kernel's limits. */
#include "planner.h"

#include "internal/base/file.h"

#include <ctype.h>

static bool is_name_character(char character)
{
	return isascii(character) && (isalnum(character) || character == '_');
}

/* Each run of other characters becomes one underscore, or nothing at either end: shop::Cart::add is shop_Cart_add. */
static void write_identifier(struct lp_text *out, const char *text)
{
	size_t start = out->size;

	for (bool is_after_gap = false; *text; text++) {
		if (!is_name_character(*text)) {
			is_after_gap = true;
			continue;
		}
		if (out->size == start ? isdigit(*text) : is_after_gap && out->data[out->size - 1] != '_')
			lp_text_char(out, '_');
		lp_text_char(out, *text);
		is_after_gap = false;
	}
	if (out->size == start)
		lp_text_add(out, "unnamed");
}

const char *lp_take_name(struct lp_map *taken, const char *prefix, const char *stem, const char *suffix, size_t limit,
			 struct lp_arena *arena)
{
	LP_SCOPED(lp_text) key = { 0 };
	size_t start = strlen(prefix) + 1;
	bool added = false;

	for (unsigned int number = 0; !added; number++) {
		LP_SCOPED_FREE char *ending = number ? lp_format("%s_%u", suffix, number) : lp_strdup(suffix);

		key.size = 0;
		lp_text_printf(&key, "%s/", prefix);
		write_identifier(&key, stem);
		key.size = LP_MIN(key.size, start + limit - strlen(ending));
		lp_text_add(&key, ending);
		lp_map_insert(taken, key.data, key.size, &added);
	}
	return lp_arena_strndup(arena, key.data + start, key.size - start);
}

const char *lp_plan_group(const struct lp_plan *plan, const struct lp_plan_options *options, struct lp_arena *arena)
{
	LP_SCOPED(lp_text) group = { 0 };

	if (options->session_group)
		return options->session_group;
	if (plan->spec->group) {
		write_identifier(&group, plan->spec->group);
	} else if (plan->spec->point.kind == LP_POINT_MARK) {
		lp_text_add(&group, "sdt_");
		write_identifier(&group, plan->spec->point.provider ?: "");
	} else if (plan->target->kind == LP_TARGET_FILE) {
		lp_text_add(&group, "probe_");
		for (const char *name = lp_basename(plan->target->name); is_name_character(*name); name++)
			lp_text_char(&group, *name);
	} else {
		lp_text_add(&group, "probe");
	}
	return lp_arena_strndup(arena, group.data, LP_MIN(group.size, LP_MAX_EVENT_NAME));
}

/* The function of every site, or NULL if they are in several or in none. */
static const char *common_function(const struct lp_sites *sites)
{
	const char *function = sites->items[0].frames.items[0].function;

	return function && LP_ALL(site, sites, strcmp(site->frames.items[0].function ?: "", function) == 0) ? function
													    : NULL;
}

/* NAME:N may have turned out to mean a file. */
static bool names_a_file(const struct lp_plan *plan)
{
	const struct lp_source_frame *frame = plan->sites.items[0].frames.items;

	return frame->file && frame->line == plan->spec->point.number &&
	       strcmp(lp_basename(frame->file), lp_basename(plan->spec->point.function)) == 0;
}

const char *lp_plan_stem(const struct lp_plan *plan, struct lp_arena *arena, const char **suffix)
{
	const struct lp_point *point = &plan->spec->point;
	bool is_relative_line = point->kind == LP_POINT_RELATIVE_LINE;
	bool has_function = point->function && !point->function_glob && !(is_relative_line && names_a_file(plan));
	const char *stem = has_function ? point->function : common_function(&plan->sites);

	*suffix = "";
	if (plan->spec->name)
		return plan->spec->name;
	if (point->kind == LP_POINT_MARK)
		return point->mark;
	if (point->kind == LP_POINT_RETURN)
		*suffix = "__return";
	else if (is_relative_line && point->number && !names_a_file(plan))
		*suffix = lp_arena_format(arena, "_L%u", (unsigned int)point->number);
	if (stem || point->function || point->file)
		return stem ?: lp_basename(point->function ?: point->file);
	return lp_arena_format(arena, "abs_%llx", (unsigned long long)point->number);
}
