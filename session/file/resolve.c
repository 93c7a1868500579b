/* Ties a session file to its binaries: probes become plans, and every name must then mean something. */
#include "checks.h"
#include "statement.h"

#include "internal/session/session.h"

static bool ends_call(const struct lp_session_file *file, const struct lp_spec *spec)
{
	return LP_ANY(other, &file->probes,
		      lp_specs_are_one_call(spec, other->spec) || lp_specs_are_one_call(other->spec, spec));
}

static struct lp_error *resolve_probe(const struct lp_session_file *file, struct lp_file_probe *probe,
				      struct lp_session *session)
{
	struct lp_target_search opening = { session, .request = &probe->request };

	if (probe->request.has_target && !lp_search_next(&opening))
		return lp_error_in_file(opening.failure, probe->target_place);
	struct lp_error *err =
		probe->is_of_steps ? lp_session_add_steps(session, &probe->request, probe->depth, &probe->plan)
		: ends_call(file, probe->spec) ? lp_session_add_call_end(session, &probe->request, &probe->plan)
					       : lp_session_add_spec(session, &probe->request, &probe->plan);

	if (err && lp_session_summary(session)->command_cannot_run)
		return file->run_place.statement ? lp_error_in_file(err, file->run_place) : err;
	if (err && err->hint && strstr(err->hint, "-x FILE"))
		err = lp_error_hint(err, "in a session file, those are the lines 'target FILE' and 'target kernel'");
	if (err && probe->pinned_text)
		err = lp_pin_explain(err, file, probe, session);
	LP_TRY(lp_error_in_probe(err, probe->place));
	return probe->pinned_text ? lp_pin_check(file, probe) : NULL;
}

static struct lp_error *find_probe(const struct lp_session_file *file, const char *name, struct lp_file_place place,
				   const struct lp_plan **ret)
{
	LP_SCOPED(lp_text) known = { 0 };

	LP_EACH(probe, &file->probes) {
		*ret = probe->plan;
		if (strcmp(probe->plan->name, name) == 0)
			return NULL;
		lp_text_printf(&known, "%s%s", known.size ? ", " : "", probe->plan->name);
	}
	return lp_error_hint(lp_syntax_error(place, "there is no probe '%s'", name), "the probes are: %s",
			     lp_text_string(&known));
}

static struct lp_error *check_field(const struct lp_plan *plan, const char *field, struct lp_file_place place)
{
	const struct lp_catalog_probe *probe = plan->catalog.probes.items[0];
	int length = (int)strcspn(field, ".");
	LP_SCOPED(lp_text) known = { 0 };

	for (size_t i = 0; i < probe->field_count; i++) {
		if (strncmp(probe->field_names[i], field, length) == 0 && !probe->field_names[i][length])
			return NULL;
		lp_text_printf(&known, "%s%s", i ? ", " : "its fields are: ", probe->field_names[i]);
	}
	return lp_error_hint(lp_syntax_error(place, "the probe %s has no field '%.*s'", plan->name, length, field),
			     "%s", known.size ? lp_text_string(&known) : "name the variable on its probe line");
}

static struct lp_error *check_use(const struct lp_session_file *file, const char *name, struct lp_file_place place,
				  const char *field, struct lp_file_place field_place)
{
	const struct lp_plan *plan = NULL;

	LP_TRY(find_probe(file, name, place, &plan));
	return field && plan ? check_field(plan, field, field_place) : NULL;
}

static struct lp_error *check_metric(const struct lp_session_file *file, struct lp_metric *metric)
{
	if (!metric->owner || lp_file_span_named(file, metric->owner))
		return NULL;
	struct lp_file_place field_place = { metric->place.statement, metric->place.at + strlen(metric->owner) + 1 };
	const struct lp_plan *plan = NULL;

	LP_TRY(find_probe(file, metric->owner, metric->place, &plan));
	if (!metric->field || !plan)
		return NULL;
	return check_field(plan, metric->field, field_place) ?: lp_metric_check_type(metric, plan, field_place);
}

static struct lp_error *add_spans(const struct lp_session_file *file, struct lp_session *session)
{
	LP_SCOPED_FREE struct lp_span_rules rules = { 0 };
	LP_SCOPED(lp_text) encoded = { 0 };

	LP_EACH(span, &file->spans) {
		if (span->is_of_steps)
			continue;
		LP_TRY(check_use(file, span->rule.from, span->from_place, span->rule.key, span->key_place));
		LP_TRY(check_use(file, span->rule.to, span->to_place, span->rule.key, span->key_place));
		LP_PUSH(&rules, span->rule);
	}
	if (!rules.count)
		return NULL;
	lp_span_rules_encode(&rules, &encoded);
	lp_session_add_section(session, LP_SPANS_SECTION, lp_text_view(&encoded));
	return NULL;
}

/* A steps statement made a span and a report too, and their event has a name only now. */
static void name_steps(struct lp_session_file *file, const struct lp_file_probe *probe)
{
	const struct lp_session_statement *statement = probe->place.statement;
	struct lp_file_report *report = LP_FIND(it, &file->reports, it->place.statement == statement);

	LP_FIND(span, &file->spans, span->place.statement == statement)->rule.from = probe->plan->name;
	LP_PUSH(&report->words, probe->plan->name);
}

struct lp_error *lp_session_file_resolve(struct lp_session_file *file, struct lp_session *session)
{
	LP_EACH(probe, &file->probes) {
		LP_TRY(resolve_probe(file, probe, session));
		if (probe->is_of_steps)
			name_steps(file, probe);
	}
	LP_TRY(add_spans(file, session));
	LP_EACH(probe, &file->accepted)
		LP_TRY(check_use(file, probe->name, probe->place, NULL, probe->place));
	LP_EACH(metric, &file->metrics)
		LP_TRY(check_metric(file, *metric));
	return NULL;
}
