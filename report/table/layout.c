/* From a report's options to its layout. */
#include "layout.h"

#include "internal/base/duration.h"

enum { DEFAULT_TIME_QUANTUM = 100 * 1000 * 1000 };

static const double default_threshold = 0.5;
static const char default_parent[] = "^sys_|^do_page_fault|^__x64_sys_|^__arm64_sys_";

static const char *const default_keys[] = {
	[LP_MODE_HITS] = "comm,dso,sym",
	[LP_MODE_BRANCHES] = "comm,dso_from,sym_from,sym_to,cycles",
	[LP_MODE_BRANCH_HISTORY] = "srcline,sym,dso",
	[LP_MODE_MEMORY] = "weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked",
};

static bool exports_stacks(enum lp_report_format format)
{
	return format == LP_REPORT_FOLDED || format == LP_REPORT_SVG || format == LP_REPORT_PPROF;
}

static struct lp_error *add_column(struct lp_layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->column_count; i++)
		if (strcmp(layout->columns[i].name, name) == 0)
			return NULL;
	if (layout->column_count == LP_MAX_COLUMNS)
		return lp_error_new(LP_USAGE, "a report takes at most %d sort keys", LP_MAX_COLUMNS);
	layout->columns[layout->column_count++] = (struct lp_column){ .name = name, .key = lp_sort_key_find(name) };
	return NULL;
}

static struct lp_error *add_columns(struct lp_layout *layout, const char *names)
{
	char *rest = lp_arena_strdup(&layout->arena, names);

	for (const char *name; (name = strtok_r(rest, ", ", &rest));) {
		if (strcmp(name, "overhead") == 0)
			layout->ordering_columns = layout->column_count;
		else
			LP_TRY(add_column(layout, name));
	}
	return NULL;
}

static struct lp_error *parse_columns(struct lp_layout *layout)
{
	const struct lp_report_options *options = layout->options;
	const char *sort = options->sort ?: "+";

	if (sort[0] == '+')
		LP_TRY(add_columns(layout, default_keys[layout->mode]));
	LP_TRY(add_columns(layout, sort + (sort[0] == '+')));
	if (!layout->column_count)
		return lp_error_hint(lp_error_new(LP_USAGE, "-s names no sort key"), "'-s help' lists them");
	return options->parent || options->exclude_other ? add_column(layout, "parent") : NULL;
}

static struct lp_error *parse_parent(struct lp_layout *layout)
{
	const char *pattern = layout->options->parent ?: default_parent;
	regex_t *parent = LP_ARENA_NEW(&layout->arena, regex_t);
	int failure = regcomp(parent, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (!failure) {
		layout->parent = parent;
		return NULL;
	}
	regerror(failure, parent, reason, sizeof(reason));
	return lp_error_new(LP_USAGE, "-p takes a regular expression, and '%s' is none: %s", pattern, reason);
}

static struct lp_error *parse_time_quantum(const char *text, uint64_t *nanoseconds)
{
	LP_SCOPED(lp_error) *err = lp_parse_duration(text, "ns", nanoseconds);

	if (err || !*nanoseconds)
		return lp_error_new(LP_USAGE, "--time-quantum takes a time such as 10ms, not '%s'", text);
	return NULL;
}

static bool has_column_that_reads(const struct lp_layout *layout, enum lp_key_reads least)
{
	for (size_t i = 0; i < layout->column_count; i++)
		if (layout->columns[i].key && layout->columns[i].key->reads >= least)
			return true;
	return false;
}

static void choose_what_is_shown(struct lp_layout *layout)
{
	const struct lp_report_options *options = layout->options;
	bool draws_flames = exports_stacks(options->format) || options->format == LP_REPORT_HTML;
	bool draws_graphs = options->format == LP_REPORT_TEXT && layout->graph.style != LP_GRAPH_NONE;

	if (draws_flames && layout->graph.order == LP_ORDER_UNSAID)
		layout->graph.order = LP_ORDER_CALLER;
	layout->shows_children = layout->mode == LP_MODE_HITS && !options->no_children &&
				 !exports_stacks(options->format) && !lp_layout_has_subject(layout, LP_OF_CALLER);
	layout->shows_chains = layout->mode != LP_MODE_BRANCHES && (draws_flames || draws_graphs);
	layout->shows_inline_alone = layout->shows_chains && (draws_flames || options->call_graph ||
							      has_column_that_reads(layout, LP_READS_FUNCTION));
}

struct lp_error *lp_layout_parse(struct lp_layout *layout, const struct lp_report_options *options)
{
	layout->options = options;
	layout->mode = options->mode;
	layout->time_quantum = DEFAULT_TIME_QUANTUM;
	if (options->time_quantum)
		LP_TRY(parse_time_quantum(options->time_quantum, &layout->time_quantum));
	if (options->percent_limit && !lp_parse_percent(options->percent_limit, &layout->percent_limit))
		return lp_error_new(LP_USAGE, "--percent-limit takes a number from 0 to 100, not '%s'",
				    options->percent_limit);

	layout->graph.threshold = options->percent_limit ? layout->percent_limit : default_threshold;
	layout->graph.key = options->mode == LP_MODE_BRANCH_HISTORY ? &lp_graph_by_address : &lp_graph_by_function;
	LP_TRY(lp_layout_parse_graph(layout, options->call_graph ?: ""));
	LP_TRY(parse_columns(layout));
	LP_TRY(parse_parent(layout));
	choose_what_is_shown(layout);
	return NULL;
}

struct lp_analysis_options lp_layout_analysis_options(const struct lp_layout *layout)
{
	struct lp_analysis_options options = layout->options->analysis;
	bool names_code =
		layout->shows_chains || layout->across_builds || has_column_that_reads(layout, LP_READS_FUNCTION);

	options.symbols.inlines &= names_code || options.filter.symbols;
	options.symbols.lines = options.symbols.inlines || has_column_that_reads(layout, LP_READS_LINE) ||
				(layout->shows_chains && layout->graph.key->reads == LP_READS_LINE) ||
				layout->options->format == LP_REPORT_PPROF || layout->options->format == LP_REPORT_HTML;
	return options;
}

static struct lp_error *bind_column(struct lp_layout *layout, struct lp_column *column,
				    const struct lp_analysis *analysis)
{
	LP_TRY(lp_column_check(column, &analysis->events));
	if ((!column->key || column->key->yields_to_field) &&
	    lp_column_bind_field(column, &analysis->events, &layout->arena))
		column->key = NULL;
	if (!column->key || !column->key->needs_branch || layout->mode == LP_MODE_BRANCHES)
		return NULL;
	if (layout->mode != LP_MODE_HITS)
		return lp_error_new(LP_USAGE, "the sort key '%s' goes with -b only", column->name);
	layout->mode = LP_MODE_BRANCHES;
	return NULL;
}

static struct lp_error *require(const struct lp_analysis *analysis, uint64_t sample_bits, const char *what,
				const char *recorder)
{
	if (LP_ANY(event, &analysis->events, (*event)->sample_type & sample_bits))
		return NULL;
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "the capture has no %s", what), "'%s' records them", recorder);
}

struct lp_error *lp_layout_bind(struct lp_layout *layout, const struct lp_analysis *analysis)
{
	for (size_t i = 0; i < layout->column_count; i++)
		LP_TRY(bind_column(layout, &layout->columns[i], analysis));
	choose_what_is_shown(layout);

	if (layout->mode == LP_MODE_BRANCHES && exports_stacks(layout->options->format))
		return lp_error_hint(lp_error_new(LP_USAGE, "a table of branches has no stacks to export"),
				     "use --branch-history, or --format json");
	if (layout->mode == LP_MODE_BRANCHES && lp_layout_has_subject(layout, LP_OF_PARENT))
		return lp_error_new(LP_USAGE, "a branch has no stack to find a parent in");
	bool has_branches = layout->mode == LP_MODE_BRANCHES || layout->mode == LP_MODE_BRANCH_HISTORY;

	if (has_branches && lp_layout_has_subject(layout, LP_OF_CALLER))
		return lp_error_new(LP_USAGE, "the sort key 'caller' does not go with branches");
	if (lp_layout_has_subject(layout, LP_OF_CALLER))
		LP_TRY(require(analysis, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER, "stacks",
			       "lineprobe record -g"));
	if (has_branches)
		LP_TRY(require(analysis, PERF_SAMPLE_BRANCH_STACK, "branch stacks", "lineprobe record -e cycles -b"));
	if (layout->mode == LP_MODE_MEMORY || lp_layout_has_subject(layout, LP_OF_DATA))
		LP_TRY(require(analysis, PERF_SAMPLE_ADDR, "data addresses", "lineprobe record -e EVENT -d"));
	return NULL;
}

bool lp_layout_has_subject(const struct lp_layout *layout, enum lp_subject subject)
{
	for (size_t i = 0; i < layout->column_count; i++)
		if (lp_column_is_of_frame(&layout->columns[i]) && layout->columns[i].key->subject == subject)
			return true;
	return false;
}

void lp_layout_release(struct lp_layout *layout)
{
	if (layout->parent)
		regfree(layout->parent);
	lp_arena_release(&layout->arena);
}
