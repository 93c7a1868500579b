/* Which of perf script's fields are printed for an event. */
#include "../styles.h"

static const struct column {
	const char *name;
	enum lp_script_column bit;
	uint64_t needs; /* any of these PERF_SAMPLE_ bits; 0 for nothing */
} columns[] = {
	{ "host", LP_COLUMN_HOST, 0 },
	{ "comm", LP_COLUMN_COMM, PERF_SAMPLE_TID },
	{ "pid", LP_COLUMN_PID, PERF_SAMPLE_TID },
	{ "tid", LP_COLUMN_TID, PERF_SAMPLE_TID },
	{ "cpu", LP_COLUMN_CPU, PERF_SAMPLE_CPU },
	{ "time", LP_COLUMN_TIME, PERF_SAMPLE_TIME },
	{ "period", LP_COLUMN_PERIOD, 0 },
	{ "event", LP_COLUMN_EVENT, 0 },
	{ "trace", LP_COLUMN_TRACE, PERF_SAMPLE_RAW },
	{ "addr", LP_COLUMN_ADDR, PERF_SAMPLE_ADDR },
	{ "data_src", LP_COLUMN_DATA_SRC, PERF_SAMPLE_DATA_SRC },
	{ "weight", LP_COLUMN_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE },
	{ "ip", LP_COLUMN_IP, 0 },
	{ "sym", LP_COLUMN_SYM, 0 },
	{ "symoff", LP_COLUMN_SYMOFF, 0 },
	{ "dso", LP_COLUMN_DSO, 0 },
	{ "srcline", LP_COLUMN_SRCLINE, 0 },
	{ "brstack", LP_COLUMN_BRSTACK, PERF_SAMPLE_BRANCH_STACK },
	{ "brstacksym", LP_COLUMN_BRSTACKSYM, PERF_SAMPLE_BRANCH_STACK },
};

static struct lp_error *unknown_column(const char *name)
{
	LP_SCOPED(lp_text) known = { 0 };

	for (size_t i = 0; i < LP_COUNT(columns); i++)
		lp_text_printf(&known, "%s%s", i ? ", " : "", columns[i].name);
	return lp_error_hint(lp_error_new(LP_USAGE, "-F: the field '%s' is not supported", name), "choose from: %s",
			     lp_text_string(&known));
}

static struct lp_error *parse_column(const char *word, struct lp_column_choice *choice)
{
	bool has_sign = word[0] == '+' || word[0] == '-';

	for (size_t i = 0; i < LP_COUNT(columns); i++) {
		if (strcmp(columns[i].name, word + has_sign) != 0)
			continue;
		*(word[0] == '-' ? &choice->removed : &choice->added) |= columns[i].bit;
		choice->replaces_default |= !has_sign;
		return NULL;
	}
	return unknown_column(word + has_sign);
}

/* [TYPE:]FIELD,... */
static struct lp_error *parse_list(char *list, struct lp_column_choices *choices)
{
	const char *type = strchr(list, ':') ? strsep(&list, ":") : NULL;
	bool is_traced = type && strcmp(type, "trace") == 0;

	if (type && !is_traced && strcmp(type, "hw") != 0 && strcmp(type, "sw") != 0 && strcmp(type, "raw") != 0)
		return lp_error_new(LP_USAGE, "-F: the type '%s' is none of trace, hw, sw and raw", type);
	for (const char *word; (word = strsep(&list, ","));) {
		if (!type || is_traced)
			LP_TRY(parse_column(word, &choices->traced));
		if (!is_traced)
			LP_TRY(parse_column(word, &choices->sampled));
	}
	return NULL;
}

struct lp_error *lp_columns_parse(const char *fields, struct lp_column_choices *choices)
{
	LP_SCOPED_FREE char *copy = lp_strdup(fields);

	for (char *rest = copy, *list; (list = strsep(&rest, " "));)
		LP_TRY(parse_list(list, choices));
	return NULL;
}

static unsigned int default_columns(const struct lp_printer *printer, const struct lp_event *event)
{
	const unsigned int place = LP_COLUMN_IP | LP_COLUMN_SYM | LP_COLUMN_SYMOFF | LP_COLUMN_DSO;
	unsigned int chosen = LP_COLUMN_COMM | LP_COLUMN_TID | LP_COLUMN_CPU | LP_COLUMN_TIME | LP_COLUMN_EVENT;
	bool has_stacks = lp_event_has_stacks(event);

	if (event->group)
		return chosen | LP_COLUMN_TRACE | (has_stacks && !printer->options->hide_stacks ? place : 0);
	if (event->sample_type & PERF_SAMPLE_DATA_SRC && event->sample_type & PERF_SAMPLE_WEIGHT_TYPE)
		chosen |= LP_COLUMN_ADDR | LP_COLUMN_DATA_SRC | LP_COLUMN_WEIGHT;
	return chosen | LP_COLUMN_PERIOD | place;
}

unsigned int lp_columns_for(const struct lp_printer *printer, const struct lp_event *event)
{
	const struct lp_column_choice *choice = event->group ? &printer->choices.traced : &printer->choices.sampled;
	unsigned int chosen =
		((choice->replaces_default ? 0 : default_columns(printer, event)) | choice->added) & ~choice->removed;

	for (size_t i = 0; i < LP_COUNT(columns); i++)
		if (columns[i].needs && !(event->sample_type & columns[i].needs))
			chosen &= ~columns[i].bit;
	return event->group ? chosen : chosen & ~LP_COLUMN_TRACE;
}
