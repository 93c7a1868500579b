/* From a hit's arguments to typed values and a verdict, by the recipes of its site. */
#include "evaluate.h"

#include "internal/dwarf/contents.h"

const struct lp_catalog_site *lp_raw_hit_site(const struct lp_raw_hit *hit)
{
	const struct lp_catalog_event *event = hit->event;

	if (event->site_count == 1)
		return event->sites;
	if (!hit->argument_count || hit->arguments[hit->argument_count - 1].number >= event->site_count)
		return NULL;
	return &event->sites[hit->arguments[hit->argument_count - 1].number];
}

static bool make_string(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	if (recipe->term) {
		struct lp_string_place place = { recipe->term, recipe->extra, recipe->size };

		return lp_evaluate_string(evaluation, &place, value);
	}

	char *text = lp_arena_alloc(evaluation->arena, recipe->count + 1, 1);

	value->text = text;
	for (uint64_t character; value->length < recipe->count; text[value->length++] = (char)character) {
		const struct lp_term *term = recipe->items[value->length].term;

		if (!term || !lp_evaluate(evaluation, term, &character))
			return false;
		if (!character) {
			value->is_cut = false;
			break;
		}
	}
	return true;
}

static void make_value(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value);

/* False if all of the items are unavailable: then so is the whole, for the same reason. */
static bool make_items(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	uint64_t count = recipe->count;

	if (recipe->extra) {
		if (!lp_evaluate(evaluation, recipe->extra, &count))
			return false;
		value->is_cut = count > recipe->count;
		count = LP_MIN(count, recipe->count);
	}

	struct lp_value *items = LP_ARENA_ARRAY(evaluation->arena, struct lp_value, count);
	bool any_available = count == 0;

	value->items = items;
	for (const struct lp_recipe *item = recipe->items; item && item < recipe->items + count; item++) {
		uint64_t exists = true;

		if (item->when && !lp_evaluate(evaluation, item->when, &exists))
			return false;
		if (!exists)
			continue;
		make_value(evaluation, item, &items[value->length]);
		if (items[value->length].kind == LP_VALUE_UNAVAILABLE)
			evaluation->reason = items[value->length].text;
		any_available |= items[value->length++].kind != LP_VALUE_UNAVAILABLE;
	}
	return any_available || recipe->items[0].when;
}

static bool make_choice(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	uint64_t index = recipe->count == 1 ? 0 : value->unsigned_number - 1;

	if (index >= recipe->count) {
		evaluation->reason = LP_UNSOUND;
		return false;
	}
	make_value(evaluation, &recipe->items[index], value);
	value->name = recipe->name;
	return true;
}

static bool make_walked(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	struct lp_bytes tape;

	if (!lp_evaluate_tape(evaluation, recipe->term, &tape))
		return false;
	*value = lp_read_tape(evaluation, recipe, tape);
	value->name = recipe->name;
	return true;
}

static bool make_content(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	if (recipe->is_walked)
		return make_walked(evaluation, recipe, value);
	if (recipe->kind == LP_VALUE_STRING)
		return make_string(evaluation, recipe, value);
	if (recipe->kind == LP_VALUE_ARRAY || recipe->kind == LP_VALUE_STRUCT)
		return make_items(evaluation, recipe, value);
	if (!lp_evaluate(evaluation, recipe->term, &value->unsigned_number))
		return false;
	if (recipe->kind == LP_VALUE_NOTHING && value->unsigned_number)
		return make_choice(evaluation, recipe, value);
	return lp_finish_number(evaluation, recipe, value);
}

static void make_value(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	*value = (struct lp_value){
		.kind = recipe->kind, .name = recipe->name, .is_hex = recipe->is_hex, .is_cut = recipe->is_cut
	};
	if (!make_content(evaluation, recipe, value))
		*value = (struct lp_value){ .kind = LP_VALUE_UNAVAILABLE,
					    .name = recipe->name,
					    .text = evaluation->reason,
					    .length = strlen(evaluation->reason) };
}

struct lp_value lp_raw_hit_fields(const struct lp_raw_hit *hit, struct lp_arena *arena)
{
	struct lp_evaluation evaluation = { hit, lp_raw_hit_site(hit), arena, "" };
	struct lp_value fields = { .kind = LP_VALUE_STRUCT };

	if (evaluation.site)
		make_items(&evaluation, &evaluation.site->recipes->fields, &fields);
	return fields;
}

enum lp_hit_verdict lp_raw_hit_verdict(const struct lp_raw_hit *hit, struct lp_arena *arena)
{
	struct lp_evaluation evaluation = { hit, lp_raw_hit_site(hit), arena, "" };
	const struct lp_term *condition = evaluation.site ? evaluation.site->recipes->condition : NULL;
	uint64_t truth = !hit->is_spurious;

	if (truth && condition && !lp_evaluate(&evaluation, condition, &truth))
		return LP_HIT_UNDECIDED;
	return truth ? LP_HIT_PASSES : LP_HIT_FAILS;
}

uint64_t lp_raw_hit_number(const struct lp_raw_hit *hit, const struct lp_term *term, struct lp_arena *arena)
{
	struct lp_evaluation evaluation = { hit, lp_raw_hit_site(hit), arena, "" };
	uint64_t number;

	return term && lp_evaluate(&evaluation, term, &number) ? number : 0;
}

void lp_raw_hit_keep_arguments(const struct lp_raw_hit *hit, struct lp_text *out)
{
	uint32_t count = hit->argument_count;
	size_t offset = sizeof(count) + count * sizeof(struct lp_kept_argument);

	out->size = 0;
	lp_text_bytes(out, &count, sizeof(count));
	for (const struct lp_fetched *fetched = hit->arguments; count--; fetched++) {
		bool is_whole = !fetched->bytes.size || !lp_raw_hit_cut(hit, fetched->bytes);
		struct lp_kept_argument kept = { fetched->number, offset, is_whole ? fetched->bytes.size : 0 };

		lp_text_bytes(out, &kept, sizeof(kept));
		offset += fetched->bytes.size;
	}
	for (size_t i = 0; i < hit->argument_count; i++)
		lp_text_bytes(out, hit->arguments[i].bytes.data, hit->arguments[i].bytes.size);
	lp_text_bytes(out, &hit->context, sizeof(hit->context));
}
