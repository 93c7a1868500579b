/* From the text of a session's specs to their plans. */
#include "run/run.h"
#include "scope/loaded.h"

#include "internal/base/string.h"
#include "internal/dwarf/index.h"
#include "internal/dwarf/symbols.h"
#include "internal/probe/gaps.h"

enum { MAX_GAPS_MENTIONED = 4 }; /* for each probe; $vars can have many more, which -v shows */

struct spec_search {
	struct lp_target_search search;
	const struct lp_spec *spec;
	const struct lp_plan_options *options;
	struct lp_plan *plan;
};

static bool defines_function(struct lp_target *target, const char *name)
{
	if (!name || !target->binary)
		return false;
	LP_EACH(symbol, lp_binary_symbols(target->binary))
		if (symbol->kind == LP_SYMBOL_FUNCTION && strcmp(symbol->name, name) == 0)
			return true;
	return false;
}

/* The point decides the file: one that has it but lacks a variable, or its debug information, is still the match. */
static bool has_point(struct lp_target *target, const struct lp_point *point, const struct lp_resolve_options *options)
{
	LP_SCOPED(lp_sites) sites = { 0 };
	LP_SCOPED(lp_error) *err = lp_resolve_point(target, point, options, &sites);

	return !err || (err->cause == LP_NO_DEBUG && defines_function(target, point->function));
}

static struct lp_error *try_spec(struct lp_target_search *base, struct lp_target *target)
{
	struct spec_search *search = (struct spec_search *)base;
	struct lp_error *err = lp_plan_new(target, search->spec, search->options, &search->plan);

	base->is_settled = err && has_point(target, &search->spec->point, &search->options->resolve);
	return err;
}

static struct lp_error *parse(struct lp_session *session, const char *text, struct lp_spec **ret)
{
	LP_TRY(lp_spec_parse(text, ret));
	LP_PUSH(&session->specs, *ret);
	return NULL;
}

static void mention_gaps(struct lp_session *session, const struct lp_plan *plan)
{
	LP_SCOPED_FREE struct lp_gaps gaps = { 0 };

	lp_plan_gaps(plan, &gaps);
	LP_EACH(gap, &gaps)
		lp_notice(session->options.notices, gap - gaps.items < MAX_GAPS_MENTIONED ? LP_NOTE : LP_DETAIL,
			  "%s: %s has no value at %zu of %zu site%s: %s", plan->name, gap->field, gap->site_count,
			  gaps.site_count, lp_plural(gaps.site_count), gap->reason);
}

static void describe(struct lp_session *session, const struct lp_plan *plan)
{
	LP_SCOPED(lp_text) sites = { 0 };

	lp_sites_describe(plan->target, &plan->sites, &sites);
	lp_notice(session->options.notices, LP_DETAIL, "%s in %s: %s", plan->name, plan->target->name,
		  lp_text_string(&sites));
	mention_gaps(session, plan);
}

static struct lp_error *add_parsed(struct lp_session *session, const struct lp_spec_request *request,
				   const struct lp_spec *spec, struct lp_plan_options options,
				   const struct lp_plan **ret)
{
	struct lp_session_files loaded = lp_session_files(session);
	struct spec_search search = { { .try_target = try_spec }, .spec = spec, .options = &options };

	options.resolve.loaded_files = &loaded.files;
	if (session->run)
		lp_run_rescan_files(session->run);
	LP_TRY(lp_session_search(session, request, &search.search));
	if (session->run)
		LP_TRY(lp_run_add_plan(session->run, search.plan));
	else
		lp_session_add_plan(session, search.plan);
	describe(session, search.plan);
	if (ret)
		*ret = search.plan;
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

struct name_notice {
	struct lp_target_search search;
	const char *name;
};

static struct lp_error *expect_name(struct lp_target_search *base, struct lp_target *target)
{
	if (target->index)
		lp_index_expect(target->index, ((struct name_notice *)base)->name);
	return NULL;
}

struct lp_error *lp_session_add_specs(struct lp_session *session, const struct lp_spec_requests *requests)
{
	size_t first = session->specs.count;

	LP_EACH(request, requests)
		LP_TRY(parse(session, request->text, &(struct lp_spec *){ NULL }));
	for (size_t i = 0; i < requests->count; i++) {
		struct name_notice notice = { { .try_target = expect_name },
					      session->specs.items[first + i]->point.function };

		tie_to_other_end(session, session->specs.items[first + i]);
		if (notice.name)
			LP_TRY(lp_session_search(session, &requests->items[i], &notice.search));
	}
	for (size_t i = 0; i < requests->count; i++)
		LP_TRY(add_parsed(session, &requests->items[i], session->specs.items[first + i], session->plan_options,
				  NULL));
	return NULL;
}
