/* lineprobe record: hits go into a capture. */
#include "../flags/session_flags.h"

struct event_request {
	const char *names, *filter;
};

struct event_requests {
	LP_ITEMS(struct event_request);
};

static struct lp_error *take_event(void *context, const char *names)
{
	LP_PUSH((struct event_requests *)context, { .names = names });
	return NULL;
}

static struct lp_error *take_filter(void *context, const char *filter)
{
	struct event_requests *events = context;

	if (!events->count || events->items[events->count - 1].filter)
		return lp_error_hint(lp_error_new(LP_USAGE, "each --filter must follow an -e of its own"),
				     "a spec takes a condition instead: 'SPEC if CONDITION'");
	events->items[events->count - 1].filter = filter;
	return NULL;
}

static struct lp_error *take_branch_filter(void *context, const char *list)
{
	/* In the order of the PERF_SAMPLE_BRANCH_ bits. */
	static const char *const names[] = { "u",	"k",	    "hv",	"any",	 "any_call",
					     "any_ret", "ind_call", "abort_tx", "in_tx", "no_tx",
					     "cond",	"stack",    "ind_jmp",	"call",	 NULL };
	struct lp_session_options *options = context;
	LP_SCOPED_FREE char *copy = lp_strdup(list ?: "any");
	unsigned int bit;

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		LP_TRY(cli_choose("-j", name, names, &bit));
		options->branch_types |= 1ULL << bit;
	}
	if (!(options->branch_types & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		options->branch_types |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

static void add_perf_flags(struct cli *cli, struct lp_session_scope *scope)
{
	const struct cli_flag flags[] = {
		{ 'i', .toggle = &scope->no_children },
		{ 'R', "raw-samples", .help = NULL },
		{ 'T', "timestamp", .help = NULL },
		{ 0, "sample-cpu", .help = NULL },
		{ 'N', "no-buildid-cache", .help = NULL },
		{ 0, "no-bpf-event", .help = NULL },
		{ 'B', "no-buildid", .unsupported = "build ids come with each mapping, and cost no time" },
		{ 'z', "compression-level", .unsupported = "compress the capture afterwards; -g keeps stacks small" },
		{ 'D', "delay", "MS", .unsupported = "start the command first, then attach with -p" },
		{ 'r', "realtime", "PRIORITY", .unsupported = "run lineprobe under chrt" },
		{ 's', "stat", .unsupported = "'lineprobe report -s tid -n' counts each thread's hits" },
		{ 'n', "no-samples", .unsupported = "'lineprobe lines' counts without recording" },
		{ 'I', "intr-regs", .unsupported = "name registers in a spec, as in 'FUNC %di'" },
		{ 0, "user-regs", .unsupported = "name registers in a spec, as in 'FUNC %di'" },
		{ 0, "clockid", "CLOCK", .unsupported = "times are always those of CLOCK_MONOTONIC" },
		{ 0, "switch-output", .unsupported = "run it repeatedly with --for" },
		{ 0, "overwrite", .unsupported = "" },
		{ 0, "per-thread", .unsupported = "" },
	};

	CLI_ADD_FLAGS(cli, flags);
}

static struct lp_error *check_sampling_flags(const struct lp_session_options *options, bool has_only_specs)
{
	if (options->frequency && options->period)
		return lp_error_new(LP_USAGE, "-F and -c exclude each other");
	if (has_only_specs && (options->frequency || options->period || options->data_addresses || options->weights ||
			       options->branch_types))
		return lp_error_hint(lp_error_new(LP_USAGE, "-F, -c, -d, -W, -b and -j apply to the events of -e"),
				     "a spec records every hit; to keep fewer, add a condition");
	return NULL;
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_session) live = { 0 };
	LP_SCOPED_FREE struct event_requests events = { 0 };
	struct lp_session_options *options = &live.options;
	const char *path = "perf.data";
	const struct cli_flag flags[] = {
		{ 'o', "output", "FILE", "the capture (default perf.data); - is standard output", .text = &path },
		{ 'e', "event", "EVENT,...", "lasting probes, tracepoints or sampling events", .handle = take_event,
		  .context = &events },
		{ 0, "filter", "FILTER", "a tracefs filter for the events of the last -e", .handle = take_filter,
		  .context = &events },
		{ 'F', "freq", "HZ", "samples a second, for sampling events (default 4000)",
		  .number = &options->frequency },
		{ 'c', "count", "N", "one sample in N, for sampling events and tracepoints",
		  .number = &options->period },
		{ 'd', "data", NULL, "record the data addresses of sampling events",
		  .toggle = &options->data_addresses },
		{ 'W', "weight", NULL, "record their weights", .toggle = &options->weights },
		{ 'b', "branch-any", NULL, "record their last branches", .handle = take_branch_filter,
		  .context = options },
		{ 'j', "branch-filter", "KINDS", "the same, for some kinds: any_call,u", .handle = take_branch_filter,
		  .context = options },
	};

	CLI_ADD_FLAGS(cli, flags);
	cli_add_session_flags(cli, &live, CLI_WITH_STACKS);
	add_perf_flags(cli, &options->scope);
	LP_TRY(cli_parse(cli));
	LP_TRY(check_sampling_flags(options, !events.count && live.targets.specs.count));
	if (!events.count && !live.targets.specs.count)
		LP_PUSH(&events, { .names = options->branch_types ? "cycles" : "cpu-clock" });
	if (live.targets.pending.has_target && !live.targets.specs.count)
		lp_notice(&cli->notices, LP_WARNING,
			  "-x, -k, --kernel and --module apply to specs, and there is none\n"
			  "perf's -k CLOCK is not supported: times are always those of CLOCK_MONOTONIC");
	options->scope.output_to_stderr = strcmp(path, "-") == 0;
	LP_TRY(cli_session_open(cli, &live));
	LP_TRY(lp_session_add_specs(live.session, &live.targets.specs));
	LP_EACH(event, &events)
		LP_TRY(lp_session_add_events(live.session, event->names, event->filter));
	return cli_session_record(cli, &live, NULL, path);
}

const struct cli_command cli_record = {
	.name = "record",
	.summary = "record hits into a capture",
	.usage = "[FLAG...] [SPEC...] [-e EVENT]... -- COMMAND\n"
		 "[FLAG...] [SPEC...] [-e EVENT]... -p PID | -a",
	.examples =
		"lineprobe record -o capture 'list_resize:12 newsize self->allocated' -- python3.11d job.py\n"
		"lineprobe record -g -x libc.so.6 'malloc bytes' -p 1234 --for 5s\n"
		"lineprobe record --kernel 'vfs_read:4 count file->f_flags' -- dd if=/dev/zero of=/dev/null count=3\n"
		"lineprobe record -e cpu-clock -F 999 -g -- ./server",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
