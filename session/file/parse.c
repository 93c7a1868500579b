/* The statements of a session file: a keyword, and what follows it. */
#include "checks.h"
#include "formula.h"
#include "statement.h"

#include "internal/base/duration.h"
#include "internal/base/file.h"
#include "internal/base/string.h"

#include <ctype.h>
#include <limits.h>

struct file_parser {
	struct lp_session_file *file;
	struct lp_file_place place, keyword_place;
	struct lp_map variables;
	struct lp_spec_request target; /* for the probes that follow */
	struct lp_file_place target_place;
};

static struct lp_error *need_word(struct file_parser *parser, const char *what, const char **ret)
{
	LP_TRY(lp_take_word(&parser->place, &parser->file->arena, ret));
	return *ret ? NULL : lp_syntax_error(parser->place, "expected %s", what);
}

static struct lp_error *take_words(struct file_parser *parser, struct lp_strings *words)
{
	for (const char *word; *parser->place.at; LP_PUSH(words, word))
		LP_TRY(need_word(parser, "a word", &word));
	return NULL;
}

static const char *take_rest(struct file_parser *parser)
{
	const char *rest = parser->place.at;

	parser->place.at += strlen(rest);
	return rest;
}

static struct lp_error *need_name(struct file_parser *parser, const char *what, const char **ret)
{
	struct lp_file_place place = parser->place;

	LP_TRY(need_word(parser, what, ret));
	if (!**ret || (*ret)[lp_name_length(*ret)])
		return lp_syntax_error(place, "expected %s, made of letters, digits and underscores", what);
	return NULL;
}

static struct lp_error *parse_set(struct file_parser *parser)
{
	const char *name;

	LP_TRY(need_name(parser, "the variable's name", &name));
	struct lp_session_variable *variable = lp_map_insert(&parser->variables, name, strlen(name), NULL);
	const char *value = take_rest(parser);

	variable->is_used = true;
	if (!variable->is_from_outside)
		variable->value = value;
	return NULL;
}

static struct lp_error *parse_target(struct file_parser *parser)
{
	struct lp_target_request *target = &parser->target.target;
	const char *word;

	parser->target_place = parser->place;
	LP_TRY(need_word(parser, "a file, 'kernel' or 'module NAME'", &word));
	parser->target.has_target = true;
	if (strcmp(word, "kernel") == 0) {
		*target = (struct lp_target_request){ .kind = LP_TARGET_KERNEL };
		return lp_take_word(&parser->place, &parser->file->arena, &target->vmlinux);
	}
	if (strcmp(word, "module") == 0) {
		*target = (struct lp_target_request){ .kind = LP_TARGET_MODULE, .vmlinux = target->vmlinux };
		return need_word(parser, "the module's name or path", &target->path);
	}
	*target = (struct lp_target_request){ .kind = LP_TARGET_FILE, .path = word };
	return NULL;
}

static struct lp_error *check_name_is_free(const struct file_parser *parser, const char *name,
					   struct lp_file_place place)
{
	const struct lp_file_span *span = lp_file_span_named(parser->file, name);
	unsigned int line = span ? span->place.statement->line : 0;

	LP_EACH(probe, &parser->file->probes)
		if (probe->spec->name && strcmp(probe->spec->name, name) == 0)
			line = probe->place.statement->line;
	if (strcmp(name, "baseline") == 0)
		return lp_syntax_error(place, "the name 'baseline' is reserved");
	return line ? lp_syntax_error(place, "the name '%s' was already given on line %u", name, line) : NULL;
}

static struct lp_error *parse_probe(struct file_parser *parser)
{
	struct lp_file_probe probe = { parser->place, parser->target_place, .request = parser->target };
	LP_SCOPED(lp_spec) *spec = NULL;

	probe.request.text = take_rest(parser);
	LP_TRY(lp_error_in_probe(lp_spec_parse(probe.request.text, &spec), probe.place));
	if (spec->name)
		LP_TRY(check_name_is_free(parser, spec->name, probe.place));
	probe.spec = LP_TAKE(spec);
	LP_PUSH(&parser->file->probes, probe);
	return NULL;
}

static struct lp_error *parse_pin(struct file_parser *parser)
{
	struct lp_session_file *file = parser->file;
	struct lp_file_probe *probe = file->probes.count ? &file->probes.items[file->probes.count - 1] : NULL;

	if (!probe || probe->pinned_text)
		return lp_syntax_error(parser->keyword_place, "each pin must follow a probe of its own");
	probe->pin_place = parser->place;
	if (*parser->place.at == '"' || *parser->place.at == '\'')
		LP_TRY(need_word(parser, "the line's text", &probe->pinned_text));
	else
		probe->pinned_text = take_rest(parser);
	if (!probe->pinned_text[strspn(probe->pinned_text, " \t")])
		return lp_syntax_error(probe->pin_place, "expected the text of the probe's line");
	return NULL;
}

static struct lp_error *parse_span(struct file_parser *parser)
{
	struct lp_file_span span = { .place = parser->place };

	LP_TRY(need_name(parser, "the span's name", &span.rule.name));
	LP_TRY(check_name_is_free(parser, span.rule.name, span.place));
	span.from_place = parser->place;
	LP_TRY(need_name(parser, "the probe that starts it", &span.rule.from));
	span.to_place = parser->place;
	LP_TRY(need_name(parser, "the probe that ends it", &span.rule.to));
	if (lp_starts_with(parser->place.at, "key ")) {
		parser->place.at += strlen("key");
		lp_skip_blanks(&parser->place);
		span.key_place = parser->place;
		LP_TRY(need_name(parser, "the field that pairs its hits", &span.rule.key));
	}
	LP_PUSH(&parser->file->spans, span);
	return NULL;
}

static struct lp_error *refuse_shell_syntax(struct lp_file_place place)
{
	size_t length = strcspn(place.at, " ");

	if (strspn(place.at, "|&;<>") == 0 && !lp_starts_with(place.at, "2>"))
		return NULL;
	return lp_error_hint(
		lp_syntax_error(place, "no shell reads this line, so '%.*s' would be an argument", (int)length,
				place.at),
		"write: run sh -c '...', with a target line to say which program is probed; or quote the word");
}

static struct lp_error *parse_run(struct file_parser *parser)
{
	struct lp_session_scope *scope = &parser->file->options.scope;
	LP_SCOPED_FREE struct lp_strings words = { 0 };

	if (scope->command)
		return lp_error_hint(lp_syntax_error(parser->keyword_place, "a session runs one command"),
				     "for several, write: run sh -c 'one; two'");
	parser->file->run_place = parser->place;
	do {
		LP_TRY(refuse_shell_syntax(parser->place));
		LP_TRY(need_word(parser, "a command", LP_PUSH(&words, NULL)));
	} while (*parser->place.at);
	LP_PUSH(&words, NULL);
	scope->command = LP_ARENA_ITEMS(&parser->file->arena, &words);
	return NULL;
}

static struct lp_error *parse_pid(struct file_parser *parser)
{
	if (*parser->place.at && !isdigit((unsigned char)*parser->place.at) && *parser->place.at != '-')
		return take_words(parser, &parser->file->process_names);
	do {
		struct lp_file_place place = parser->place;
		const char *word;
		uint64_t pid;

		LP_TRY(need_word(parser, "a process id", &word));
		if (!lp_parse_unsigned(word, 1, INT_MAX, &pid))
			return lp_syntax_error(place, "'%s' is not a process id", word);
		LP_PUSH(&parser->file->options.scope.pids, (int)pid);
	} while (*parser->place.at);
	return NULL;
}

static struct lp_error *parse_all(struct file_parser *parser)
{
	parser->file->options.scope.system_wide = true;
	return NULL;
}

static struct lp_error *parse_for(struct file_parser *parser)
{
	struct lp_file_place place = parser->place;
	uint64_t *duration = &parser->file->options.scope.duration_ns;

	LP_TRY(lp_error_in_file(lp_parse_duration(take_rest(parser), NULL, duration), place));
	return *duration ? NULL : lp_syntax_error(place, "expected a time above zero");
}

static struct lp_error *parse_limit(struct file_parser *parser)
{
	struct lp_file_place place = parser->place;

	if (!lp_parse_unsigned(take_rest(parser), 1, UINT64_MAX, &parser->file->options.scope.hit_limit))
		return lp_syntax_error(place, "expected a number of hits above zero");
	return NULL;
}

static struct lp_error *parse_stacks(struct file_parser *parser)
{
	parser->file->options.stacks = LP_STACKS_UNWOUND;
	return NULL;
}

static struct lp_error *parse_source(struct file_parser *parser)
{
	return need_word(parser, "the folder of the source files", &parser->file->options.resolve.source_root);
}

static struct lp_error *parse_accept(struct file_parser *parser)
{
	struct lp_file_place place = parser->place;
	const char *word;

	LP_TRY(need_word(parser, "'inexact' and the names of probes", &word));
	if (strcmp(word, "inexact") != 0)
		return lp_syntax_error(place, "expected 'inexact' and the names of probes");
	do {
		struct lp_accepted_probe probe = { .place = parser->place };

		LP_TRY(need_name(parser, "a probe's name", &probe.name));
		LP_PUSH(&parser->file->accepted, probe);
	} while (*parser->place.at);
	return NULL;
}

static struct lp_error *parse_expect(struct file_parser *parser)
{
	return lp_expectation_parse(parser->file, &parser->place);
}

/* The statement's keyword is the name of a command. */
static struct lp_strings *add_report(struct file_parser *parser)
{
	const char *keyword = parser->keyword_place.at;
	struct lp_strings *words = &LP_PUSH(&parser->file->reports, { .place = parser->place })->words;

	LP_PUSH(words, lp_arena_strndup(&parser->file->arena, keyword, strcspn(keyword, " ")));
	return words;
}

static struct lp_error *parse_report(struct file_parser *parser)
{
	return take_words(parser, add_report(parser));
}

/* --depth says what is probed. The others say which of the calls are printed, and are the report's. */
static struct lp_error *take_steps_flag(struct file_parser *parser, unsigned int *depth, struct lp_strings *words)
{
	struct lp_file_place place = parser->place;
	const char *flag, *value;
	uint64_t number;

	LP_TRY(need_word(parser, "a flag", &flag));
	if (strcmp(flag, "--depth") != 0 && strcmp(flag, "--slowest") != 0 && strcmp(flag, "--limit") != 0)
		return lp_syntax_error(place, "expected --depth, --slowest, --limit or a function");
	place = parser->place;
	LP_TRY(need_word(parser, "a number", &value));
	if (!lp_parse_unsigned(value, 0, INT_MAX, &number))
		return lp_syntax_error(place, "expected a number");
	if (strcmp(flag, "--depth") == 0) {
		*depth = number;
		return NULL;
	}
	LP_PUSH(words, flag);
	LP_PUSH(words, value);
	return NULL;
}

static struct lp_error *parse_steps(struct file_parser *parser)
{
	struct lp_session_file *file = parser->file;
	struct lp_strings *words = add_report(parser);
	unsigned int depth = 0;

	while (lp_starts_with(parser->place.at, "--"))
		LP_TRY(take_steps_flag(parser, &depth, words));
	if (words->count == 1) {
		LP_PUSH(words, "--limit");
		LP_PUSH(words, "10");
	}
	LP_TRY(parse_probe(parser));
	struct lp_file_probe *probe = &file->probes.items[file->probes.count - 1];
	const char *name = probe->spec->name ?: probe->spec->point.function;

	if (!name || name[lp_name_length(name)])
		return lp_syntax_error(probe->place, "expected NAME= and a function");
	if (!probe->spec->name)
		LP_TRY(check_name_is_free(parser, name, probe->place));
	probe->is_of_steps = true;
	probe->depth = depth;
	LP_PUSH(&file->spans, { .rule.name = name, .place = probe->place, .is_of_steps = true });
	return NULL;
}

static const struct {
	const char *name;
	struct lp_error *(*parse)(struct file_parser *parser);
} keywords[] = {
	{ "set", parse_set },	  { "target", parse_target }, { "source", parse_source }, { "probe", parse_probe },
	{ "pin", parse_pin },	  { "span", parse_span },     { "stacks", parse_stacks }, { "run", parse_run },
	{ "pid", parse_pid },	  { "all", parse_all },	      { "for", parse_for },	  { "expect", parse_expect },
	{ "limit", parse_limit }, { "report", parse_report }, { "hist", parse_report },	  { "latency", parse_report },
	{ "steps", parse_steps }, { "accept", parse_accept },
};

static struct lp_error *parse_statement(struct file_parser *parser, const struct lp_session_statement *statement)
{
	LP_SCOPED(lp_text) known = { 0 };
	int length = (int)strcspn(statement->text, " ");

	parser->keyword_place = (struct lp_file_place){ statement, statement->text };
	parser->place = (struct lp_file_place){ statement, statement->text + length };
	lp_skip_blanks(&parser->place);
	for (size_t i = 0; i < LP_COUNT(keywords); i++) {
		if (strncmp(keywords[i].name, statement->text, length) == 0 && !keywords[i].name[length]) {
			LP_TRY(keywords[i].parse(parser));
			return *parser->place.at ? lp_syntax_error(parser->place, "expected the end of the line")
						 : NULL;
		}
		lp_text_printf(&known, "%s%s", i ? ", " : "", keywords[i].name);
	}
	return lp_error_hint(lp_syntax_error(parser->keyword_place, "'%.*s' is not a statement", LP_MIN(length, 40),
					     statement->text),
			     "a line starts with one of: %s; a comment with #", lp_text_string(&known));
}

static struct lp_error *define_variables(struct file_parser *parser, const struct lp_strings *settings)
{
	const char *path = parser->file->path;
	int folder_length = (int)(lp_basename(path) - path);
	struct lp_session_variable *here = lp_map_insert(&parser->variables, "here", strlen("here"), NULL);

	here->value = folder_length ? lp_arena_strndup(&parser->file->arena, path, folder_length - 1) : ".";
	LP_EACH(setting, settings) {
		size_t length = lp_name_length(*setting);

		if (!length || (*setting)[length] != '=')
			return lp_error_new(LP_USAGE, "'%s' does not set a variable: write NAME=VALUE", *setting);
		*(struct lp_session_variable *)lp_map_insert(&parser->variables, *setting, length, NULL) =
			(struct lp_session_variable){ *setting + length + 1, .is_from_outside = true };
	}
	return NULL;
}

/* A setting that nothing uses is most likely misspelt, and the run would pass with the default in its place. */
static struct lp_error *check_settings_are_used(const struct file_parser *parser)
{
	LP_EACH_VALUE(const struct lp_session_variable, variable, &parser->variables) {
		if (variable->is_from_outside && !variable->is_used)
			return lp_error_new(LP_USAGE, "%s has no variable '%s'", parser->file->path,
					    (const char *)lp_map_key(&parser->variables, variable, NULL));
	}
	return NULL;
}

static struct lp_error *parse_all_statements(struct file_parser *parser, struct lp_bytes text)
{
	struct lp_session_file *file = parser->file;
	struct lp_statement_reader reader = { file->path, text, &parser->variables, .arena = &file->arena };
	const struct lp_session_statement *statement;

	for (size_t count = 0, size = 0;; count++) {
		LP_TRY(lp_statement_next(&reader, &statement));
		if (!statement)
			break;
		struct lp_file_place start = { statement, statement->text };

		size += strlen(statement->text);
		if (count == LP_MAX_SESSION_STATEMENTS)
			return lp_syntax_error(start, "a file may have at most %d statements",
					       LP_MAX_SESSION_STATEMENTS);
		if (size > LP_MAX_SESSION_FILE_SIZE)
			return lp_syntax_error(start,
					       "with its variables, the file is longer than the limit of %d bytes",
					       LP_MAX_SESSION_FILE_SIZE);
		LP_TRY(parse_statement(parser, statement));
	}
	if (!file->probes.count)
		return lp_error_hint(
			lp_error_new(LP_SYNTAX, "%s:%u:1: the file has no probe", file->path, reader.line ?: 1),
			"add a line such as: probe NAME=FUNCTION");
	return NULL;
}

struct lp_error *lp_session_file_parse(const char *path, struct lp_bytes text, const struct lp_strings *settings,
				       struct lp_session_file *file)
{
	struct file_parser parser = { .file = file, .variables = LP_MAP_OF(struct lp_session_variable) };

	file->path = path;
	struct lp_error *err = define_variables(&parser, settings) ?: parse_all_statements(&parser, text) ?: check_settings_are_used(&parser);

	lp_map_release(&parser.variables);
	return err ?: lp_session_file_check(file);
}

struct lp_error *lp_session_file_read(const char *path, const struct lp_strings *settings, struct lp_session_file *file)
{
	LP_SCOPED(lp_text) text = { 0 };

	LP_TRY(lp_file_read(path, LP_MAX_SESSION_FILE_SIZE, &text));
	return lp_session_file_parse(path, lp_text_view(&text), settings, file);
}

void lp_session_file_release(struct lp_session_file *file)
{
	LP_EACH(probe, &file->probes)
		lp_spec_free(probe->spec);
	LP_EACH(report, &file->reports)
		LP_RELEASE(&report->words);
	LP_RELEASE(&file->options.scope.pids);
	LP_RELEASE(&file->process_names);
	LP_RELEASE(&file->probes);
	LP_RELEASE(&file->spans);
	LP_RELEASE(&file->accepted);
	LP_RELEASE(&file->expectations);
	LP_RELEASE(&file->reports);
	LP_RELEASE(&file->metrics);
	lp_arena_release(&file->arena);
}
