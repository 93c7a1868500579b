/* From the text of a session's specs to their plans. */
#include "run/run.h"

#include "internal/base/string.h"
#include "internal/dwarf/index.h"
#include "internal/dwarf/symbols.h"

enum { MAX_GAPS_MENTIONED = 4 }; /* for each probe; $vars can have many more, which -v shows */

/* The point decides the file: one that has it but lacks a variable, or its debug information, is still the match. */
static bool has_point(struct lp_target *target, const struct lp_point *point, const struct lp_resolve_options *options)
{
	LP_SCOPED(lp_sites) sites = { 0 };
	LP_SCOPED(lp_error) *err = lp_resolve_point(target, point, options, &sites);

	if (!err || err->cause != LP_NO_DEBUG || !point->function || !target->binary)
		return !err;
	return LP_ANY(symbol, lp_binary_symbols(target->binary),
		      symbol->kind == LP_SYMBOL_FUNCTION && strcmp(symbol->name, point->function) == 0);
}

static struct lp_error *parse(struct lp_session *session, const char *text, struct lp_spec **ret)
{
	LP_TRY(lp_spec_parse(text, ret));
	LP_PUSH(&session->specs, *ret);
	return NULL;
}

static void describe(struct lp_session *session, const struct lp_plan *plan)
{
	LP_SCOPED(lp_text) sites = { 0 };

	lp_sites_describe(plan->target, &plan->sites, &sites);
	lp_notice(session->options.notices, LP_DETAIL, "%s in %s: %s", plan->name, plan->target->name,
		  lp_text_string(&sites));
	LP_EACH(gap, &plan->gaps)
		lp_notice(session->options.notices, gap - plan->gaps.items < MAX_GAPS_MENTIONED ? LP_NOTE : LP_DETAIL,
			  "%s: %s has no value at %zu of %zu site%s: %s", plan->name, gap->field, gap->site_count,
			  plan->sites.count, lp_plural(plan->sites.count), gap->reason);
}

static struct lp_error *add_parsed(struct lp_session *session, const struct lp_spec_request *request,
				   const struct lp_spec *spec, struct lp_plan_options options,
				   const struct lp_plan **ret)
{
	struct lp_target_search search = { session, .request = request };
	struct lp_plan *plan = NULL;

	options.resolve.loaded_files = &session->loaded_files;
	if (session->run)
		lp_run_rescan_files(session->run);
	while (lp_search_next(&search)) {
		search.failure = lp_plan_new(search.target, spec, &options, &plan);
		search.is_settled = search.failure && has_point(search.target, &spec->point, &options.resolve);
	}
	LP_TRY(search.failure);
	if (session->run)
		LP_TRY(lp_run_add_plan(session->run, plan));
	else
		lp_session_add_plan(session, plan);
	describe(session, plan);
	if (ret)
		*ret = plan;
	return NULL;
}

struct lp_error *lp_session_add_spec(struct lp_session *session, const struct lp_spec_request *request,
				     const struct lp_plan **ret)
{
	struct lp_spec *spec;

	return parse(session, request->text, &spec) ?: add_parsed(session, request, spec, session->plan_options, ret);
}

bool lp_specs_are_one_call(const struct lp_spec *from, const struct lp_spec *to)
{
	return from->point.kind == LP_POINT_ENTRY && to->point.kind == LP_POINT_RETURN &&
	       strcmp(from->point.function, to->point.function) == 0;
}

/* Has the entry and the return of one function say which call each hit belongs to. */
static void tie_to_other_end(const struct lp_session *session, struct lp_spec *spec)
{
	size_t entries = 0;

	LP_EACH(other, &session->specs) {
		bool is_entry = lp_specs_are_one_call(*other, spec);

		spec->tells_calls |= is_entry || lp_specs_are_one_call(spec, *other);
		if (is_entry)
			spec->choosing_entry = !entries++ && (*other)->condition ? *other : NULL;
	}
}

static struct lp_error *parse_call_end(struct lp_session *session, const char *text, struct lp_spec **ret)
{
	LP_TRY(parse(session, text, ret));
	(*ret)->tells_calls = (*ret)->ends_span = true;
	tie_to_other_end(session, *ret);
	return NULL;
}

struct lp_error *lp_session_add_call_end(struct lp_session *session, const struct lp_spec_request *request,
					 const struct lp_plan **ret)
{
	struct lp_spec *spec;

	return parse_call_end(session, request->text, &spec)
		       ?: add_parsed(session, request, spec, session->plan_options, ret);
}

struct lp_error *lp_session_add_call(struct lp_session *session, const struct lp_spec_request ends[2],
				     const struct lp_plan **entry, const struct lp_plan **end)
{
	struct lp_plan_options options = session->plan_options;
	struct lp_spec *from, *to;

	LP_TRY(parse_call_end(session, ends[0].text, &from) ?: parse_call_end(session, ends[1].text, &to));
	options.gate_role = from->condition ? LP_GATE_OPENS : LP_GATE_NONE;
	LP_TRY(add_parsed(session, &ends[0], from, options, entry));
	options.gate_role = (*entry)->is_gated ? LP_GATE_CLOSES : LP_GATE_NONE;
	options.gate_opener = *entry;
	LP_TRY(add_parsed(session, &ends[1], to, options, end));

	struct lp_plan **added = &session->plans.items[session->plans.count - 2];

	if (from->condition)
		lp_settle_gate(added[0], NULL, added[1]);
	return NULL;
}

static struct lp_error *expect_name(struct lp_session *session, const struct lp_spec_request *request, const char *name)
{
	struct lp_target_search search = { session, .request = request };

	while (name && lp_search_next(&search))
		if (search.target->index)
			lp_index_expect(search.target->index, name);
	return search.failure;
}

struct lp_error *lp_session_add_specs(struct lp_session *session, const struct lp_spec_requests *requests)
{
	size_t first = session->specs.count;

	LP_EACH(request, requests)
		LP_TRY(parse(session, request->text, &(struct lp_spec *){ NULL }));
	for (size_t i = 0; i < requests->count; i++) {
		tie_to_other_end(session, session->specs.items[first + i]);
		LP_TRY(expect_name(session, &requests->items[i], session->specs.items[first + i]->point.function));
	}
	for (size_t i = 0; i < requests->count; i++)
		LP_TRY(add_parsed(session, &requests->items[i], session->specs.items[first + i], session->plan_options,
				  NULL));
	return NULL;
}
