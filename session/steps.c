/* Makes three probes of one spec, and gives each the part of the condition that it can decide. */
#include "internal/session/session.h"

#include "state.h"

#include "internal/dwarf/recipe.h"
#include "internal/report/steps.h"

struct parts {
	struct lp_session *session;
	struct lp_spec *given; /* its arena holds the specs that are made of it */
	unsigned int depth;
	const struct lp_expression *at_entry, *at_end;
	struct lp_text by_reader;
	struct lp_plan *entry, *lines, *end;
};

static void parts_release(struct parts *parts)
{
	lp_plan_free(parts->entry);
	lp_plan_free(parts->lines);
	lp_plan_free(parts->end);
	lp_text_release(&parts->by_reader);
}
LP_DEFINE_SCOPED_VALUE(parts)

static void split_condition(struct parts *parts, const struct lp_expression *node)
{
	if (node->kind == LP_EXPRESSION_BINARY && node->op == LP_OP_AND) {
		split_condition(parts, node->left);
		split_condition(parts, node->right);
		return;
	}
	if (lp_expression_mentions(node, LP_EXPRESSION_DURATION)) {
		lp_text_printf(&parts->by_reader, "%s(%s)", parts->by_reader.size ? " && " : "", node->text);
		return;
	}
	bool needs_end =
		lp_expression_mentions(node, LP_EXPRESSION_RETVAL) || lp_expression_mentions(node, LP_EXPRESSION_ENTRY);
	const struct lp_expression **part = needs_end ? &parts->at_end : &parts->at_entry;
	struct lp_expression both = *parts->given->condition;

	both.left = *part;
	both.right = node;
	*part = *part ? lp_arena_copy(&parts->given->arena, &both, sizeof(both)) : node;
}

static struct lp_spec *derive(struct parts *parts, enum lp_steps_part part, const char *suffix)
{
	struct lp_spec *given = parts->given, *spec = LP_ARENA_NEW(&given->arena, struct lp_spec);

	*spec = (struct lp_spec){ given->text, .name = given->name, .point = given->point, .tells_calls = true,
				  .steps = { part, .depth = parts->depth } };
	if (parts->entry)
		spec->name = lp_arena_format(&given->arena, "%s%s", parts->entry->name, suffix);
	return spec;
}

static void fetch_all(struct parts *parts, struct lp_spec *spec, enum lp_argument_kind kind, const char *text)
{
	struct lp_argument argument = { kind, .text = text, .column = spec->point.column };

	spec->arguments.items = lp_arena_copy(&parts->given->arena, &argument, sizeof(argument));
	spec->arguments.count = 1;
}

static struct lp_error *check_verdict(const struct lp_plan *plan)
{
	const struct lp_expression *verdict = plan->spec->steps.verdict;
	const char *reason = NULL;

	LP_EACH(event, &plan->catalog.events) {
		for (size_t i = 0; verdict && !(*event)->is_helper && i < (*event)->site_count; i++) {
			const struct lp_recipe *fields = &(*event)->sites[i].recipes->fields;

			if (!(reason = lp_recipe_unavailable(&fields->items[fields->count - 1])))
				return NULL;
		}
	}
	return reason ? lp_error_subject(lp_error_at(LP_UNAVAILABLE, verdict->column,
						     "the condition needs a value that is unavailable: %s", reason),
					 plan->spec->text)
		      : NULL;
}

/* Other commands know an event by its spec, so each part goes by the one that would have given it. */
static struct lp_error *plan_part(struct parts *parts, struct lp_target *target, const struct lp_spec *spec,
				  const char *point_suffix, struct lp_plan **ret)
{
	static const enum lp_gate_role roles[] = {
		[LP_STEPS_ENTRY] = LP_GATE_OPENS, [LP_STEPS_LINES] = LP_GATE_CHECKS, [LP_STEPS_END] = LP_GATE_CLOSES
	};
	struct lp_plan_options options = parts->session->plan_options;

	options.gate_role = roles[spec->steps.part];
	options.gate_opener = parts->entry;
	LP_TRY(lp_plan_new(target, spec, &options, ret));
	const char *point = spec->text + spec->point.column - 1;
	struct lp_catalog_probe *probe = (struct lp_catalog_probe *)(*ret)->catalog.probes.items[0];

	if (point_suffix)
		probe->spec =
			lp_arena_format(&(*ret)->arena, "%.*s%s", (int)strcspn(point, " \t"), point, point_suffix);
	return check_verdict(*ret);
}

static struct lp_error *plan_parts(struct parts *parts, struct lp_target_search *search)
{
	struct lp_target *target = search->target;
	struct lp_spec *entry = derive(parts, LP_STEPS_ENTRY, "");
	LP_SCOPED(lp_sites) sites = { 0 };

	LP_TRY(lp_error_subject(lp_resolve_point(target, &entry->point, &(struct lp_resolve_options){ 0 }, &sites),
				entry->text));
	search->is_settled = true;
	fetch_all(parts, entry, LP_ARGUMENT_PARAMS, "$params");
	entry->steps.verdict = parts->at_entry;
	LP_TRY(plan_part(parts, target, entry, NULL, &parts->entry));

	struct lp_spec *lines = derive(parts, LP_STEPS_LINES, "__line"), *end = derive(parts, LP_STEPS_END, "__return");

	lines->arguments = parts->given->arguments;
	if (!lines->arguments.count)
		fetch_all(parts, lines, LP_ARGUMENT_VARS, "$vars");
	LP_TRY(plan_part(parts, target, lines, ";*", &parts->lines));
	end->point.kind = LP_POINT_RETURN;
	end->steps.verdict = parts->at_end;
	LP_SCOPED(lp_error) *err = plan_part(parts, target, end, "%return", &parts->end);

	/* A function that never returns, or is always inlined, still has steps. */
	return err && (err->cause != LP_NO_CODE || parts->at_end || parts->by_reader.size) ? LP_TAKE(err) : NULL;
}

static void list_shared_sites(const struct parts *parts, struct lp_step_rule *rule)
{
	const struct lp_plan *plans[] = { parts->entry, parts->lines, parts->end };
	LP_SCOPED_FREE LP_VECTOR(const struct lp_site *) all = { 0 };

	for (size_t i = 0; i < LP_COUNT(plans) && plans[i]; i++)
		LP_EACH(site, &plans[i]->sites)
			if (site->kind != LP_SITE_RETURN)
				LP_PUSH(&all, site);
	LP_SORT_BY(site, &all, (*site)->link_address); /* at one address: the entry, the lines, the exit */
	for (size_t i = 0; i < all.count; i++) {
		const struct lp_site *site = all.items[i];

		if ((i && all.items[i - 1]->link_address == site->link_address) ||
		    (i + 1 < all.count && all.items[i + 1]->link_address == site->link_address))
			LP_PUSH(&rule->shared_sites,
				{ site->link_address, site->kind, site->frames.items[0].line, site->frames.count });
	}
}

static void add_rule(struct parts *parts)
{
	LP_SCOPED(lp_text) encoded = { 0 };
	struct lp_step_rule rule = { parts->entry->name,
				     parts->lines->name,
				     parts->end ? parts->end->name : "",
				     lp_text_string(&parts->by_reader),
				     parts->at_end,
				     .depth = parts->depth };

	list_shared_sites(parts, &rule);
	lp_step_rule_encode(&rule, &encoded);
	lp_session_add_section(parts->session, LP_STEPS_SECTION, lp_text_view(&encoded));
	LP_RELEASE(&rule.shared_sites);
}

struct lp_error *lp_session_add_steps(struct lp_session *session, const struct lp_spec_request *request,
				      unsigned int depth, const struct lp_plan **entry)
{
	LP_SCOPED(parts) parts = { session, .depth = depth };
	struct lp_target_search search = { session, .request = request };

	if (depth > LP_MAX_STEP_DEPTH)
		return lp_error_new(LP_USAGE, "the depth can be %d at most", LP_MAX_STEP_DEPTH);
	LP_TRY(lp_spec_parse(request->text, &parts.given));
	LP_PUSH(&session->specs, parts.given);
	if (parts.given->point.kind != LP_POINT_ENTRY)
		return lp_error_hint(lp_error_subject(lp_error_at(LP_USAGE, parts.given->point.column,
								  "steps follows whole calls, so it takes a function"),
						      request->text),
				     "give the function's name alone; its condition may use $retval and $duration");
	if (parts.given->condition)
		split_condition(&parts, parts.given->condition);
	while (lp_search_next(&search))
		search.failure = plan_parts(&parts, &search);
	LP_TRY(search.failure);
	lp_settle_gate(parts.entry, parts.lines, parts.end);
	add_rule(&parts);
	*entry = parts.entry;
	lp_session_add_plan(session, LP_TAKE(parts.entry));
	lp_session_add_plan(session, LP_TAKE(parts.lines));
	if (parts.end)
		lp_session_add_plan(session, LP_TAKE(parts.end));
	return NULL;
}
