/* Numbers the structs and arrays of each hit, and lists their items. */
#include "variables.h"

#include "internal/base/escape.h"

#include <limits.h>

enum { MAX_PREVIEW_SIZE = 200 };

static bool is_parent(const struct lp_value *value)
{
	return (value->kind == LP_VALUE_STRUCT || value->kind == LP_VALUE_ARRAY) && value->length;
}

static void hit_release(struct dap_kept_hit *hit)
{
	LP_RELEASE(&hit->parents);
	lp_arena_release(&hit->arena);
}

int dap_variables_keep(struct dap_variables *variables, const struct lp_value *value)
{
	if (!is_parent(value))
		return 0;
	struct dap_kept_hit *hit = variables->hits.count < DAP_KEPT_HITS
					   ? LP_PUSH(&variables->hits, { 0 })
					   : &variables->hits.items[variables->oldest++ % DAP_KEPT_HITS];

	hit_release(hit);
	struct lp_value *copy = LP_ARENA_NEW(&hit->arena, struct lp_value);

	*copy = lp_value_copy(&hit->arena, value);
	LP_PUSH(&hit->parents, copy);
	for (size_t i = 0; i < hit->parents.count; i++) {
		const struct lp_value *parent = hit->parents.items[i];

		for (const struct lp_value *item = parent->items; item < parent->items + parent->length; item++)
			if (is_parent(item))
				LP_PUSH(&hit->parents, item);
	}
	if (hit->parents.count >= (size_t)(INT_MAX - variables->last_reference))
		variables->last_reference = 0;
	hit->first_reference = variables->last_reference + 1;
	variables->last_reference += (int)hit->parents.count;
	return hit->first_reference;
}

static int reference_of(const struct dap_kept_hit *hit, const struct lp_value *value)
{
	for (size_t i = 0; is_parent(value) && i < hit->parents.count; i++)
		if (hit->parents.items[i] == value)
			return hit->first_reference + (int)i;
	return 0;
}

static void add_variable(const struct dap_kept_hit *hit, const struct lp_value *value, size_t index,
			 struct lp_text *out)
{
	LP_SCOPED_FREE char *position = lp_format("[%zu]", index);
	LP_SCOPED(lp_text) text = { 0 };

	lp_value_text(&text, value);
	if (is_parent(value))
		lp_text_shorten(&text, MAX_PREVIEW_SIZE);
	lp_json_open_object(out, NULL);
	lp_json_string(out, "name", value->name ?: position);
	lp_json_string(out, "value", lp_text_string(&text));
	lp_json_signed(out, "variablesReference", reference_of(hit, value));
	lp_json_close_object(out);
}

static void add_items(const struct dap_kept_hit *hit, const struct lp_value *parent, size_t start, size_t count,
		      struct lp_text *out)
{
	size_t end = count ? LP_MIN(start + count, parent->length) : parent->length;

	lp_json_open_array(out, "variables");
	for (size_t i = start; i < end; i++)
		add_variable(hit, &parent->items[i], i, out);
	if (parent->is_cut && end == parent->length) {
		lp_json_open_object(out, NULL);
		lp_json_string(out, "name", "...");
		lp_json_string(out, "value", "there is more than was fetched");
		lp_json_signed(out, "variablesReference", 0);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

struct lp_error *dap_variables_list(const struct dap_variables *variables, int reference, int start, int count,
				    struct lp_text *body)
{
	LP_EACH(hit, &variables->hits) {
		if (reference >= hit->first_reference &&
		    (size_t)(reference - hit->first_reference) < hit->parents.count) {
			add_items(hit, hit->parents.items[reference - hit->first_reference], start, count, body);
			return NULL;
		}
	}
	return lp_error_new(LP_NOT_FOUND, "there are no such values; those of the last %d hits are kept",
			    DAP_KEPT_HITS);
}

void dap_variables_release(struct dap_variables *variables)
{
	LP_EACH(hit, &variables->hits)
		hit_release(hit);
	LP_RELEASE(&variables->hits);
}
