/* The flags that say what a session traces and how. */
#include "session_flags.h"

#include "internal/base/duration.h"
#include "internal/base/string.h"

#include <ctype.h>
#include <pwd.h>
#include <unistd.h>

enum { MAX_STACK_DUMP = 65528, MIN_VALUE_BYTES = 256 };
#define MAX_RING_SIZE (1ULL << 30)

static struct lp_error *take_limit(void *limit, const char *text)
{
	return lp_parse_unsigned(text, 1, UINT64_MAX, limit)
		       ? NULL
		       : lp_error_new(LP_USAGE, "--limit takes a number above zero, not '%s'", text);
}

static struct lp_error *take_duration(void *context, const char *text)
{
	struct lp_session_scope *scope = context;

	LP_TRY(lp_parse_duration(text, NULL, &scope->duration_ns));
	return scope->duration_ns ? NULL : lp_error_new(LP_USAGE, "--for takes a time above zero");
}

static struct lp_error *take_budget(void *context, const char *text)
{
	struct cli_session *live = context;
	char *end;
	double percent = strtod(text, &end);

	if (strcmp(text, "off") == 0)
		percent = 100;
	else if (!(percent > 0 && percent <= 100) || end[*end == '%'])
		return lp_error_new(LP_USAGE, "--budget takes a percentage above 0 and up to 100, or off, not '%s'",
				    text);
	live->options.budget = percent < 100 ? percent / 100 : 0;
	live->has_budget_flag = true;
	return NULL;
}

static bool is_whole_word(const struct cli *cli, const char *value)
{
	for (int i = 0; i < cli->argc; i++)
		if (cli->argv[i] == value)
			return true;
	return false;
}

/* The name is optional, so a word after a bare --user that is nobody's name is the first spec. */
static struct lp_error *take_user(void *context, const char *name)
{
	struct cli_session *live = context;
	const char *caller = getenv("SUDO_USER") ?: getenv("SUDO_UID");

	if (name && (!caller || isdigit((unsigned char)name[0]) || getpwnam(name) || !is_whole_word(live->cli, name))) {
		live->options.scope.user = name;
		return NULL;
	}
	if (!caller)
		return lp_error_hint(
			lp_error_new(LP_USAGE, "--user needs a name, since lineprobe was not started by sudo"),
			"write --user=NAME");
	live->options.scope.user = caller;
	return name ? live->cli->take_word(live->cli->word_context, name) : NULL;
}

/* As in perf: a number of pages, or a size with a unit, rounded up to a power of two. */
static struct lp_error *take_ring_size(void *context, const char *text)
{
	static const char units[] = "BKMG";
	struct lp_session_options *options = context;
	char *end;
	unsigned long long number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	uint64_t scale = unit ? 1ULL << 10 * (unit - units) : (uint64_t)getpagesize();

	if (!isdigit((unsigned char)text[0]) || !number || end[unit != NULL] || number > MAX_RING_SIZE / scale)
		return lp_error_new(LP_USAGE, "-m takes a number of pages or a size such as 16M, up to 1G, not '%s'",
				    text);
	for (options->ring_size = getpagesize(); options->ring_size < number * scale;)
		options->ring_size *= 2;
	return NULL;
}

static struct lp_error *take_stack_size(void *context, const char *text)
{
	struct lp_session_options *options = context;
	uint64_t size;

	if (!lp_parse_unsigned(text, 1, MAX_STACK_DUMP, &size))
		return lp_error_new(LP_USAGE, "the size of a stack dump is from 1 to %d bytes, not '%s'",
				    MAX_STACK_DUMP, text);
	options->stack_dump_size = (size + 7) & ~7UL;
	return NULL;
}

static struct lp_error *take_stacks(void *context, const char *unused)
{
	struct lp_session_options *options = context;

	if (options->stacks == LP_STACKS_NONE)
		options->stacks = LP_STACKS_UNWOUND;
	return NULL;
}

static struct lp_error *take_call_graph(void *context, const char *text)
{
	struct lp_session_options *options = context;

	if (strcmp(text, "fp") == 0) {
		options->stacks = LP_STACKS_FRAME_POINTER;
		return NULL;
	}
	if (!lp_starts_with(text, "dwarf") || (text[5] && text[5] != ','))
		return lp_error_hint(lp_error_new(LP_USAGE, "--call-graph %s is not supported", text),
				     "choose fp, dwarf or dwarf,SIZE; -g alone is usually better");
	options->stacks = LP_STACKS_DUMP;
	return text[5] ? take_stack_size(options, text + 6) : NULL;
}

void cli_add_scope_flags(struct cli *cli, struct cli_session *live, enum cli_session_flags which)
{
	static const char *const ways[] = { "auto", "filter", "bpf", "recorder", NULL };
	struct lp_session_options *options = &live->options;
	struct lp_session_scope *scope = &options->scope;
	const struct cli_flag scope_flags[] = {
		{ 'p', "pid", "PID|NAME,...", "trace these running processes, with their threads and children",
		  .list = &live->processes },
		{ 'a', "all-cpus", NULL, "trace every process", .toggle = &scope->system_wide },
		{ 'C', "cpu", "LIST", "only on these CPUs, such as 0,2-3", .text = &scope->cpus },
		{ 0, "no-inherit", NULL, "leave out children, and threads that start later",
		  .toggle = &scope->no_children },
		{ 0, "for", "TIME", "end after this long, such as 500ms or 5s", .handle = take_duration,
		  .context = scope },
		{ 0, "budget", "PERCENT", "of the target's time for probes, or off (10 with -p and -a)",
		  .handle = take_budget, .context = live },
		{ 0, "user", "[NAME]", "run the command as this user; by default, the one who called sudo",
		  .handle = take_user, .context = live },
		{ 0, "source", "DIR", "where the source files are", .text = &options->resolve.source_root },
		{ 0, "no-inlines", NULL, "leave out inlined copies", .toggle = &options->resolve.no_inlines },
		{ 0, "max-probes", "N", "refuse a spec that has more sites than this", .number = &live->max_sites },
		{ 0, "no-bpf", NULL, "do without BPF, as where it is not available", .toggle = &options->no_bpf },
		{ 't', "tid", "TID", .unsupported = "trace its process with -p; each hit carries its thread" },
		{ 'u', "uid", "USER", .unsupported = "use -p or -a; --user runs the command as another user" },
		{ 'G', "cgroup", "NAME", .unsupported = "use -p with the processes of the cgroup" },
	};
	const struct cli_flag ring_flags[] = {
		{ 'm', "mmap-pages", "SIZE", "each CPU's ring, in pages or as a size such as 64M",
		  .handle = take_ring_size, .context = options },
		{ 0, "conditions", "WAY", "where conditions run: auto, filter, bpf or recorder", .choices = ways,
		  .number = &options->conditions },
	};
	const struct cli_flag value_flags[] = {
		{ 0, "deref", "N", "follow pointers N deep inside the values that are shown",
		  .number = &options->limits.pointers, .most = LP_MAX_POINTERS },
		{ 0, "max-elements", "N", "of one container (default 256)", .number = &options->limits.elements,
		  .least = 1, .most = LP_MAX_ELEMENTS },
		{ 0, "max-depth", "N", "of containers in containers (default 8)", .number = &options->limits.depth,
		  .least = 1, .most = LP_MAX_DEPTH },
		{ 0, "max-bytes", "N", "of all the containers of a hit (default 16384)",
		  .number = &options->limits.bytes, .least = MIN_VALUE_BYTES, .most = LP_MAX_BYTES },
	};
	const struct cli_flag limit_flag = { 0,
					     "limit",
					     "N",
					     live->limits_calls ? "end after N calls" : "end after N hits",
					     .handle = take_limit,
					     .context = &live->limit };
	const struct cli_flag stack_flags[] = {
		{ 'g', NULL, NULL, "record stacks, with or without frame pointers", .handle = take_stacks,
		  .context = options },
		{ 0, "call-graph", "MODE", "record stacks as perf does: fp, or dwarf[,SIZE]", .handle = take_call_graph,
		  .context = options },
		{ 0, "stack-size", "BYTES", "how much of the stack -g looks at (default 32768)",
		  .handle = take_stack_size, .context = options },
	};

	live->cli = cli;
	CLI_ADD_FLAGS(cli, scope_flags);
	CLI_ADD_FLAGS(cli, ring_flags);
	CLI_ADD_FLAGS(cli, value_flags);
	if (which == CLI_WITH_STACKS || live->limits_calls)
		cli_add_flags(cli, &limit_flag, 1);
	if (which == CLI_WITH_STACKS)
		CLI_ADD_FLAGS(cli, stack_flags);
}

void cli_add_session_flags(struct cli *cli, struct cli_session *live, enum cli_session_flags which)
{
	cli_add_target_flags(cli, &live->targets, 0);
	cli_add_scope_flags(cli, live, which);
}

bool cli_session_has_scope(const struct cli *cli, const struct cli_session *live)
{
	const struct lp_session_scope *scope = &live->options.scope;

	return cli->workload || scope->command || live->processes.count || scope->pids.count || scope->system_wide;
}

static struct lp_error *check_scope(const struct cli *cli, const struct cli_session *live)
{
	const struct lp_session_scope *scope = &live->options.scope;

	if (!cli_session_has_scope(cli, live) && !live->is_dry)
		return lp_error_hint(lp_error_new(LP_USAGE, "there is nothing to trace"),
				     "end the line with -- COMMAND, or give -p PID, or -a for every process");
	if (scope->pids.count && scope->system_wide)
		return lp_error_new(LP_USAGE, "-p and -a exclude each other");
	if (scope->user && !scope->command)
		return lp_error_new(LP_USAGE, "--user is for a command that lineprobe starts");
	return NULL;
}

static struct lp_error *find_processes(struct cli_session *live)
{
	LP_EACH(list, &live->processes) {
		LP_SCOPED_FREE char *words = lp_strdup(*list);

		for (char *rest = words; rest;) {
			if (!isdigit((unsigned char)*rest) != !isdigit((unsigned char)**list))
				return lp_error_new(LP_USAGE, "-p takes process ids, or else names, not '%s'", *list);
			LP_TRY(lp_session_scope_add(&live->options.scope, strsep(&rest, ",")));
		}
	}
	return NULL;
}

struct lp_error *cli_session_open(struct cli *cli, struct cli_session *live)
{
	struct lp_session_options *options = &live->options;

	if (cli->workload)
		options->scope.command = cli->workload;
	if (!live->is_dry)
		LP_TRY(find_processes(live));
	LP_TRY(check_scope(cli, live));
	if (live->limit && !live->limits_calls)
		options->scope.hit_limit = live->limit;
	LP_TRY(cli_targets_finish(&live->targets));
	if (!live->has_budget_flag && (options->scope.pids.count || options->scope.system_wide))
		options->budget = LP_USUAL_BUDGET;
	options->resolve.max_sites = live->max_sites;
	options->notices = &cli->notices;
	options->hurries = true;
	for (int i = 0; i < cli->argc; i++)
		LP_PUSH(&options->command_line, cli->argv[i]);
	return lp_session_new(options, &live->session);
}

void cli_session_release(struct cli_session *live)
{
	lp_session_free(live->session);
	cli_output_release(&live->output);
	LP_RELEASE(&live->processes);
	LP_RELEASE(&live->options.scope.pids);
	LP_RELEASE(&live->options.command_line);
	LP_RELEASE(&live->targets.specs);
}
