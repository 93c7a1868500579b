/* The outcome of a session file as text, JSON and JUnit XML. */
#include "measure.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"

#include <inttypes.h>

static const struct span_time {
	const char *name;
	double percent;
} span_times[] = { { "p50", 50 }, { "p99", 99 }, { "max", 100 } };

static void add_finding(const struct lp_verdict *verdict, struct lp_text *out)
{
	if (!verdict->has_passed)
		lp_text_printf(out, "expected %s %s, ", lp_operator_text(verdict->expectation->op),
			       verdict->expected.text);
	lp_text_printf(out, "actual %s", verdict->actual.text);
	if (verdict->has_passed && verdict->expectation->uses_baseline)
		lp_text_printf(out, " against %s", verdict->expected.text);
	if (verdict->remark)
		lp_text_printf(out, " (%s)", verdict->remark);
}

static void add_span_text(const char *name, struct lp_series *span, struct lp_text *out)
{
	lp_text_printf(out, "span %s: %" PRIu64 " complete, %" PRIu64 " unpaired", name, span->values.count,
		       span->span_counts.unpaired);
	for (size_t i = 0; span->values.count && i < LP_COUNT(span_times); i++) {
		lp_text_printf(out, ", %s ", span_times[i].name);
		lp_text_duration(out, lp_distribution_percentile(&span->values.numbers, span_times[i].percent));
	}
	lp_text_char(out, '\n');
}

void lp_outcome_text(const struct lp_outcome *outcome, struct lp_text *out)
{
	LP_EACH(report, &outcome->reports)
		if (**report)
			lp_text_printf(out, "%s\n", *report);
	for (size_t i = 0; outcome->now && i < outcome->file->spans.count; i++)
		add_span_text(outcome->file->spans.items[i].rule.name, &outcome->now->of_spans[i], out);
	LP_EACH(verdict, &outcome->verdicts) {
		struct lp_file_place place = verdict->expectation->place;
		LP_SCOPED(lp_text) line = { 0 };

		lp_text_printf(&line, "%s  %s:%u: %s: ", verdict->has_passed ? "ok  " : "FAIL", place.statement->path,
			       place.statement->line, place.at);
		add_finding(verdict, &line);
		lp_escape_terminal(out, line.data, line.size);
		lp_text_char(out, '\n');
	}
	if (outcome->workload_failure)
		lp_text_printf(out, "FAIL  %s\n", outcome->workload_failure);
	if (outcome->verdicts.count)
		lp_text_printf(out, "%zu of %zu expectations hold\n", outcome->verdicts.count - outcome->failure_count,
			       outcome->verdicts.count);
}

static void add_verdict_json(const struct lp_verdict *verdict, struct lp_text *out)
{
	const struct lp_expectation *expectation = verdict->expectation;

	lp_json_open_object(out, NULL);
	lp_json_unsigned(out, "line", expectation->place.statement->line);
	lp_json_string(out, "text", expectation->place.at);
	lp_json_bool(out, "passed", verdict->has_passed);
	lp_json_key(out, "actual");
	lp_text_add(out, verdict->actual.json);
	lp_json_string(out, "operator", lp_operator_text(expectation->op));
	lp_json_key(out, "expected");
	lp_text_add(out, verdict->expected.json);
	lp_json_string(out, "remark", verdict->remark);
	lp_json_close_object(out);
}

static void add_span_json(const char *name, struct lp_series *span, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "name", name);
	lp_json_unsigned(out, "count", span->values.count);
	lp_json_unsigned(out, "unpaired", span->span_counts.unpaired);
	for (size_t i = 0; span->values.count && i < LP_COUNT(span_times); i++)
		lp_json_unsigned(out, span_times[i].name,
				 lp_distribution_percentile(&span->values.numbers, span_times[i].percent));
	lp_json_close_object(out);
}

static void add_counts_json(const struct lp_probe_summary *probe, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "event", probe->name);
	lp_json_unsigned(out, "count", probe->kept);
	lp_json_unsigned(out, "lost", probe->lost);
	lp_json_bool(out, "lost_exact", !probe->lost_is_bound);
	lp_json_close_object(out);
}

void lp_outcome_json(const struct lp_outcome *outcome, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "file", outcome->file->path);
	lp_json_bool(out, "passed", !outcome->failure_count && !outcome->workload_failure);
	lp_json_open_object(out, "workload");
	if (outcome->summary->command_cannot_run)
		lp_json_string(out, "status", NULL);
	else
		lp_json_signed(out, "status", outcome->summary->command_status);
	lp_json_string(out, "failure", outcome->workload_failure);
	lp_json_close_object(out);
	lp_json_double(out, "observed", outcome->summary->observed);
	lp_json_open_array(out, "probes");
	LP_EACH(probe, &outcome->summary->probes)
		add_counts_json(probe, out);
	lp_json_close_array(out);
	lp_json_open_array(out, "spans");
	for (size_t i = 0; outcome->now && i < outcome->file->spans.count; i++)
		add_span_json(outcome->file->spans.items[i].rule.name, &outcome->now->of_spans[i], out);
	lp_json_close_array(out);
	lp_json_open_array(out, "expectations");
	LP_EACH(verdict, &outcome->verdicts)
		add_verdict_json(verdict, out);
	lp_json_close_array(out);
	lp_json_open_array(out, "reports");
	LP_EACH(report, &outcome->reports)
		lp_json_string(out, NULL, *report);
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

static void add_attribute(struct lp_text *out, const char *name, const char *value)
{
	LP_SCOPED(lp_text) printable = { 0 };

	lp_text_safe(&printable, value);
	lp_text_printf(out, " %s=\"", name);
	lp_escape_xml(out, printable.data, printable.size);
	lp_text_char(out, '"');
}

/* kind is "failure" or "error", and message NULL for a case that passed. */
static void add_test_case(struct lp_text *out, const char *suite, const char *name, const char *kind,
			  const char *message)
{
	lp_text_add(out, "    <testcase");
	add_attribute(out, "classname", suite);
	add_attribute(out, "name", name);
	if (!message) {
		lp_text_add(out, "/>\n");
		return;
	}
	lp_text_printf(out, ">\n      <%s", kind);
	add_attribute(out, "message", message);
	lp_text_add(out, "/>\n    </testcase>\n");
}

void lp_outcome_junit(const struct lp_outcome *outcome, struct lp_text *out)
{
	const char *suite = outcome->file->path;

	lp_text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
	add_attribute(out, "name", suite);
	lp_text_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%d\">\n",
		       outcome->verdicts.count + !!outcome->workload_failure, outcome->failure_count,
		       !!outcome->workload_failure);
	if (outcome->workload_failure)
		add_test_case(out, suite, "workload", "error", outcome->workload_failure);
	LP_EACH(verdict, &outcome->verdicts) {
		LP_SCOPED(lp_text) finding = { 0 };

		add_finding(verdict, &finding);
		add_test_case(out, suite, verdict->expectation->place.at, "failure",
			      verdict->has_passed ? NULL : lp_text_string(&finding));
	}
	lp_text_add(out, "  </testsuite>\n</testsuites>\n");
}

void lp_resolved_file_text(const struct lp_session_file *file, struct lp_text *out)
{
	LP_EACH(probe, &file->probes) {
		LP_SCOPED(lp_text) line = { 0 };

		lp_text_printf(&line, "%s in %s: ", probe->plan->name, probe->plan->target->name);
		lp_sites_describe(probe->plan->target, &probe->plan->sites, &line);
		lp_escape_terminal(out, line.data, line.size);
		lp_text_char(out, '\n');
	}
}

void lp_resolved_file_json(const struct lp_session_file *file, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "file", file->path);
	lp_json_open_array(out, "probes");
	LP_EACH(probe, &file->probes) {
		lp_json_open_object(out, NULL);
		lp_json_string(out, "event", probe->plan->name);
		lp_json_string(out, "spec", probe->request.text);
		lp_json_string(out, "target", probe->plan->target->name);
		lp_json_unsigned(out, "sites", probe->plan->sites.count);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}
