/* Attaches to a process or launches a program, passes on what that prints, and ends the session. */
#include "sources.h"

#include "internal/base/system.h"
#include "internal/report/analysis.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
	STACK_DUMP_SIZE = 16 << 10, /* every hit pays for it, and few are ever expanded */
	MOST_OUTPUT_A_ROUND = 64 << 10,
	MAX_OUTPUT_BACKLOG = 1 << 20,
	LAST_OUTPUT_ROUNDS = 16,
};

static const char *const stream_names[DAP_PROGRAM_STREAMS] = { "stdout", "stderr" };

static struct lp_error *read_budget(const json_t *arguments, double *budget)
{
	const json_t *value = json_object_get(arguments, "budget");
	double percent = strcmp(json_string_value(value) ?: "", "off") == 0 ? 100 : json_number_value(value);

	if (!value || json_is_null(value))
		return NULL;
	if (percent <= 0 || percent > 100)
		return lp_error_new(LP_USAGE, "\"budget\" must be a percentage above 0 and up to 100, or \"off\"");
	*budget = percent < 100 ? percent / 100 : 0;
	return NULL;
}

static struct lp_error *read_libraries(struct dap_adapter *adapter, const json_t *arguments)
{
	const json_t *paths = NULL;

	adapter->libraries.count = 0;
	LP_TRY(dap_get_array(arguments, "libraries", &paths));
	for (size_t i = 0; i < json_array_size(paths); i++) {
		const char *path = lp_arena_strdup(&adapter->arena, json_string_value(json_array_get(paths, i)));

		if (!path)
			return lp_error_new(LP_USAGE, "\"libraries\" must be an array of paths");
		LP_PUSH(&adapter->libraries,
			{ .has_target = true, .target = { .kind = LP_TARGET_FILE, .path = path } });
	}
	return NULL;
}

static struct lp_error *read_common(struct dap_adapter *adapter, const json_t *arguments, double usual_budget)
{
	bool wants_stacks = true;

	if (adapter->had_target)
		return lp_error_new(LP_USAGE, "an adapter serves one target; start another");
	LP_RELEASE(&adapter->options.scope.pids);
	LP_RELEASE(&adapter->options.scope.settings);
	LP_TRY(dap_get_bool(arguments, "stack", &wants_stacks));
	adapter->options = (struct lp_session_options){ .stacks = wants_stacks ? LP_STACKS_UNWOUND : LP_STACKS_NONE,
							.stack_dump_size = STACK_DUMP_SIZE,
							.budget = usual_budget,
							.takes_late_probes = true,
							.hurries = true,
							.notices = &adapter->notices };
	LP_TRY(read_libraries(adapter, arguments));
	return read_budget(arguments, &adapter->options.budget) ?: dap_read_source_map(adapter, arguments);
}

static struct lp_error *open_session(struct dap_adapter *adapter)
{
	const struct lp_analysis_options options = { .symbols = { .lines = true, .inlines = true },
						     .notices = &adapter->notices };
	LP_SCOPED(lp_session) *session = NULL;
	LP_SCOPED(lp_analysis) *analysis = NULL;
	struct lp_sink *sink;

	LP_TRY(lp_session_new(&adapter->options, &session));
	LP_EACH(library, &adapter->libraries) {
		struct lp_target_search opening = { session, .request = library };

		if (!lp_search_next(&opening))
			return lp_error_prefix(opening.failure, "\"libraries\"");
	}
	LP_TRY(lp_analysis_live(&options, &adapter->visitor, &analysis, &sink));
	LP_TRY(lp_session_open(session, sink, -1));
	adapter->session = LP_TAKE(session);
	adapter->analysis = LP_TAKE(analysis);
	adapter->had_target = true;
	dap_place_pending_points(adapter, false);
	return NULL;
}

static struct lp_error *advise(struct lp_error *err)
{
	return err && err->cause == LP_PRIVILEGE ? lp_error_hint(err, "have the editor run: sudo -n lineprobe dap")
						 : err;
}

/* A picker of processes gives the id as a string. */
struct lp_error *dap_attach(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	const json_t *pid = json_object_get(arguments, "pid");
	LP_SCOPED_FREE char *number =
		json_is_integer(pid) ? lp_format("%lld", (long long)json_integer_value(pid)) : NULL;
	const char *process = number ?: json_string_value(pid);

	LP_TRY(read_common(adapter, arguments, LP_USUAL_BUDGET));
	if (!process)
		LP_TRY(dap_get_string(arguments, "name", &process));
	if (!process || !*process)
		return lp_error_new(LP_USAGE, "attach needs the \"pid\" of a process, or its \"name\"");
	LP_TRY(lp_session_scope_add(&adapter->options.scope, process));
	return advise(open_session(adapter));
}

static struct lp_error *read_command(struct dap_adapter *adapter, const json_t *arguments)
{
	struct lp_session_scope *scope = &adapter->options.scope;
	struct lp_arena *arena = &adapter->arena;
	const char *program = "", *folder = "";
	const json_t *words = NULL;

	LP_TRY(dap_get_string(arguments, "program", &program) ?: dap_get_string(arguments, "cwd", &folder));
	LP_TRY(dap_get_array(arguments, "args", &words));
	if (!*program)
		return lp_error_new(LP_USAGE, "launch needs a \"program\"");
	LP_SCOPED_FREE char *whole_folder = realpath(*folder ? folder : ".", NULL);
	char **command = LP_ARENA_ARRAY(arena, char *, json_array_size(words) + 2);

	if (!whole_folder)
		return lp_error_system(errno, "cannot enter %s", folder);
	command[0] = lp_arena_format(arena, "%s/%s", whole_folder, program);
	if (*program == '/' || (!strchr(program, '/') && access(command[0], X_OK) < 0))
		command[0] = lp_arena_strdup(arena, program);
	for (size_t i = 0; i < json_array_size(words); i++) {
		command[i + 1] = lp_arena_strdup(arena, json_string_value(json_array_get(words, i)));
		if (!command[i + 1])
			return lp_error_new(LP_USAGE, "\"args\" must be an array of strings");
	}
	scope->command = command;
	scope->folder = *folder ? lp_arena_strdup(arena, whole_folder) : NULL;
	return NULL;
}

/* null takes a variable away. An array of NAME=VALUE will do too. */
static struct lp_error *read_environment(struct dap_adapter *adapter, const json_t *arguments)
{
	struct lp_strings *settings = &adapter->options.scope.settings;
	json_t *variables = json_object_get(arguments, "env"), *value;
	bool is_valid = !variables || json_is_null(variables) || json_is_object(variables) || json_is_array(variables);
	const char *name;

	json_object_foreach(variables, name, value)
	{
		is_valid &= (json_is_string(value) || json_is_null(value)) && *name && !strchr(name, '=');
		LP_PUSH(settings, lp_arena_format(&adapter->arena, "%s%s%s", name, json_is_null(value) ? "" : "=",
						  json_string_value(value) ?: ""));
	}
	for (size_t i = 0; (value = json_array_get(variables, i)); i++) {
		is_valid &= strchr(json_string_value(value) ?: "", '=') != NULL;
		LP_PUSH(settings, lp_arena_strdup(&adapter->arena, json_string_value(value)));
	}
	return is_valid ? NULL : lp_error_new(LP_USAGE, "\"env\" must be like {\"NAME\": \"value\"}");
}

static void close_streams(struct dap_adapter *adapter)
{
	for (int i = 0; i < DAP_PROGRAM_STREAMS; i++) {
		lp_close_if_open(lp_take_fd(&adapter->streams[i].fd));
		lp_text_release(&adapter->streams[i].unsent);
	}
}

static struct lp_error *open_stream(struct dap_program_stream *stream, int *programs_end)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return lp_error_system(errno, "cannot make a pipe");
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	stream->fd = ends[0];
	*programs_end = ends[1];
	return NULL;
}

/* Our own standard streams are the editor's. */
struct lp_error *dap_launch(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	struct lp_session_scope *scope = &adapter->options.scope;
	LP_SCOPED_FD int input = open("/dev/null", O_RDONLY | O_CLOEXEC), output = -1, errors = -1;

	LP_TRY(read_common(adapter, arguments, 0));
	LP_TRY(read_command(adapter, arguments) ?: read_environment(adapter, arguments));
	close_streams(adapter);
	LP_TRY(open_stream(&adapter->streams[0], &output) ?: open_stream(&adapter->streams[1], &errors));
	scope->streams = lp_arena_copy(&adapter->arena, (int[]){ input, output, errors }, 3 * sizeof(int));
	scope->user = geteuid() == 0 ? getenv("SUDO_USER") ?: getenv("SUDO_UID") : NULL;
	scope->holds_command = true;
	LP_TRY(advise(open_session(adapter)));
	return dap_start_if_ready(adapter);
}

struct lp_error *dap_start_if_ready(struct dap_adapter *adapter)
{
	struct lp_session_scope *scope = &adapter->options.scope;

	if (!adapter->session || !adapter->is_configured || !scope->holds_command)
		return NULL;
	scope->holds_command = false;
	return lp_session_start_command(adapter->session);
}

/* The bytes at the end that start a character, and do not finish it. */
static size_t unfinished_size(const struct lp_text *text)
{
	for (size_t size = 1; size <= LP_MIN(text->size, (size_t)3); size++) {
		unsigned char byte = text->data[text->size - size];

		if ((byte & 0xc0) != 0x80)
			return size < (byte >= 0xf0 ? 4u : byte >= 0xe0 ? 3u : byte >= 0xc0 ? 2u : 1u) ? size : 0;
	}
	return 0;
}

static void pass_on_stream(struct dap_adapter *adapter, int index)
{
	struct dap_program_stream *stream = &adapter->streams[index];
	struct lp_text *text = &stream->unsent;

	if (stream->fd < 0)
		return;
	lp_text_grow(text, MOST_OUTPUT_A_ROUND);
	ssize_t size = read(stream->fd, text->data + text->size, MOST_OUTPUT_A_ROUND);

	if (size < 0)
		return;
	text->size += size;
	size_t rest = size ? unfinished_size(text) : 0;

	if (text->size > rest)
		dap_print(adapter, stream_names[index], text->data, text->size - rest);
	memmove(text->data, text->data + text->size - rest, rest);
	text->size = rest;
	if (!size)
		close(lp_take_fd(&stream->fd));
}

/* A program that prints faster than the editor reads has to wait, as on a terminal. */
void dap_pass_on_program_output(struct dap_adapter *adapter)
{
	for (int i = 0; i < DAP_PROGRAM_STREAMS && dap_wire_backlog(&adapter->wire) < MAX_OUTPUT_BACKLOG; i++)
		pass_on_stream(adapter, i);
}

static void tell_of_end(struct dap_adapter *adapter, const struct lp_summary *summary)
{
	LP_SCOPED(lp_text) observed = { 0 }, body = { 0 };

	LP_EACH(point, &adapter->points) {
		dap_tell_of_left_out(adapter, *point);
		(*point)->plan = NULL;
		(*point)->compiled_path = NULL;
	}
	dap_tell_of_lost(adapter, summary->lost);
	lp_text_observed(&observed, "", summary->observed, "");
	if (observed.size)
		lp_notice(&adapter->notices, LP_WARNING, "%s", lp_text_string(&observed));
	if (adapter->options.scope.command && summary->ending == LP_ENDED_BY_WORKLOAD) {
		lp_json_open_object(&body, NULL);
		lp_json_signed(&body, "exitCode", summary->command_status);
		dap_send_event(&adapter->wire, "exited", &body);
	}
	dap_send_event(&adapter->wire, "terminated", NULL);
}

void dap_end_session(struct dap_adapter *adapter)
{
	if (adapter->session) {
		LP_SCOPED(lp_error) *err = lp_session_close(adapter->session);

		if (err)
			lp_notice(&adapter->notices, LP_WARNING, "%s", err->message);
		for (int i = 0; i < LAST_OUTPUT_ROUNDS * DAP_PROGRAM_STREAMS; i++)
			pass_on_stream(adapter, i % DAP_PROGRAM_STREAMS);
		tell_of_end(adapter, lp_session_summary(adapter->session));
		lp_analysis_free(LP_TAKE(adapter->analysis));
		lp_session_free(LP_TAKE(adapter->session));
	}
	close_streams(adapter);
}
