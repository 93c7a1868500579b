/* The value of -g: STYLE,THRESHOLD,LIMIT,ORDER,LABEL,UNIT, each of them optional. */
#include "layout.h"

#include "internal/base/string.h"

#include <limits.h>

enum word_kind { STYLE, ORDER, LABEL, UNIT, BRANCH };

static const struct graph_word {
	const char *name;
	enum word_kind kind;
	int choice;
	const struct lp_sort_key *label;
} graph_words[] = {
	{ "graph", STYLE, .choice = LP_GRAPH_ABSOLUTE },     { "flat", STYLE, .choice = LP_GRAPH_FLAT },
	{ "fractal", STYLE, .choice = LP_GRAPH_FRACTAL },    { "folded", STYLE, .choice = LP_GRAPH_FOLDED },
	{ "none", STYLE, .choice = LP_GRAPH_NONE },	     { "caller", ORDER, .choice = LP_ORDER_CALLER },
	{ "callee", ORDER, .choice = LP_ORDER_CALLEE },	     { "function", LABEL, .label = &lp_graph_by_function },
	{ "address", LABEL, .label = &lp_graph_by_address }, { "srcline", LABEL, .label = &lp_graph_by_srcline },
	{ "percent", UNIT, .choice = LP_UNIT_PERCENT },	     { "period", UNIT, .choice = LP_UNIT_PERIOD },
	{ "count", UNIT, .choice = LP_UNIT_COUNT },	     { "branch", .kind = BRANCH },
};

bool lp_parse_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	return end != text && strcmp(end + (*end == '%'), "") == 0 && *percent >= 0 && *percent <= 100;
}

/* As in perf, the start of a word will do. */
static const struct graph_word *find_word(const char *start)
{
	for (size_t i = 0; i < LP_COUNT(graph_words); i++)
		if (lp_starts_with(graph_words[i].name, start))
			return &graph_words[i];
	return NULL;
}

static void apply_word(struct lp_layout *layout, const struct graph_word *word)
{
	switch (word->kind) {
	case STYLE:
		layout->graph.style = word->choice;
		break;
	case ORDER:
		layout->graph.order = word->choice;
		break;
	case LABEL:
		layout->graph.key = word->label;
		break;
	case UNIT:
		layout->graph.unit = word->choice;
		break;
	case BRANCH:
		layout->mode = LP_MODE_BRANCH_HISTORY;
		break;
	}
}

static struct lp_error *unknown_word(const char *word)
{
	return lp_error_hint(lp_error_new(LP_USAGE, "-g does not take '%s'", word),
			     "it takes graph, fractal, flat, folded or none; a threshold in percent, then a limit;\n"
			     "caller or callee; function, address or srcline; percent, period or count; branch");
}

struct lp_error *lp_layout_parse_graph(struct lp_layout *layout, const char *text)
{
	char *rest = lp_arena_strdup(&layout->arena, text);
	unsigned int numbers = 0;

	for (const char *word; (word = strtok_r(rest, ", ", &rest));) {
		const struct graph_word *known = find_word(word);

		if (known)
			apply_word(layout, known);
		else if (numbers == 0
				 ? lp_parse_percent(word, &layout->graph.threshold)
				 : numbers == 1 && lp_parse_unsigned(word, 0, UINT_MAX, &layout->graph.print_limit))
			numbers++;
		else
			return unknown_word(word);
	}
	return NULL;
}
