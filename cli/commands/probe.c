/* lineprobe probe: lasting probes, and what can be probed. Its modes are in probe/. */
#include "probe/modes.h"

struct probe_mode {
	const char *flag;
	struct lp_error *(*run)(struct probe_command *command);
	bool takes_specs, takes_filter;
	enum cli_output_kind paging;
};

static const struct probe_mode adding = { "-a", probe_add, .takes_specs = true };
static const struct probe_mode defining = { "-D", probe_define, .takes_specs = true };
static const struct probe_mode listing = { "-l", probe_list, .takes_filter = true, .paging = CLI_PAGED };
static const struct probe_mode lines = { "-L", probe_lines, .takes_specs = true, .paging = CLI_PAGED };
static const struct probe_mode variables = { "-V", probe_variables, .takes_specs = true, .takes_filter = true,
					     .paging = CLI_PAGED };
static const struct probe_mode types = { "--type", probe_types, .paging = CLI_PAGED };
static const struct probe_mode functions = { "-F", probe_functions, .takes_filter = true, .paging = CLI_PAGED };

/* What a mode's flag is handled with. */
struct mode_choice {
	struct probe_command *command;
	const struct probe_mode *mode;
};

static struct lp_error *conflict(const char *flag, const char *other)
{
	return lp_error_new(LP_USAGE, "%s cannot be used with %s", flag, other);
}

static struct lp_error *choose_mode(void *context, const char *value)
{
	const struct mode_choice *choice = context;
	struct probe_command *command = choice->command;

	/* -a only marks a spec, so it goes with -D too. */
	if (command->mode && command->mode != choice->mode && !(command->mode == &defining && choice->mode == &adding))
		return conflict(choice->mode->flag, command->mode->flag);
	command->mode = command->mode ?: choice->mode;
	if (!value || !choice->mode->takes_specs) {
		command->filter = value ?: command->filter;
		return NULL;
	}
	LP_PUSH(&command->is_bare, false);
	return cli_targets_take_spec(&command->targets, value);
}

static struct lp_error *choose_type(void *context, const char *name)
{
	const struct mode_choice *choice = context;

	LP_PUSH(&choice->command->type_names, name);
	return choose_mode(context, NULL);
}

static struct lp_error *take_word(void *context, const char *word)
{
	struct probe_command *command = context;

	LP_PUSH(&command->is_bare, true);
	return cli_targets_take_spec(&command->targets, word);
}

static struct lp_error *parse_flags(struct cli *cli, struct probe_command *command)
{
	struct mode_choice add = { command, &adding }, define = { command, &defining }, list = { command, &listing };
	struct mode_choice line = { command, &lines }, vars = { command, &variables }, funcs = { command, &functions };
	struct mode_choice type = { command, &types };
	const struct cli_flag flags[] = {
		{ 'a', "add", "SPEC", "add a probe; words with no flag are joined into one spec", .handle = choose_mode,
		  .context = &add },
		{ 'd', "del", "GROUP:EVENT", "delete probes; takes globs", .list = &command->deletions },
		{ 'l', "list", "[FILTER]", "list probes, in the terms of their source", .handle = choose_mode,
		  .context = &list },
		{ 'D', "definition", "[SPEC]", "print each spec's tracefs definitions, and add nothing",
		  .handle = choose_mode, .context = &define },
		{ 'L', "line", "RANGE",
		  "show FUNC[:FROM[-TO|+COUNT]] or FILE[:...], numbering the lines that can be probed",
		  .handle = choose_mode, .context = &line },
		{ 'V', "vars", "POINT", "show the variables at a point", .handle = choose_mode, .context = &vars },
		{ 'F', "funcs", "[FILTER]", "list functions; by default, those that start with no underscore",
		  .handle = choose_mode, .context = &funcs },
		{ 0, "type", "NAME", "show a type's members", .handle = choose_type, .context = &type },
		{ 'p', "pid", "PID|NAME", "with -D, -L, -V, -F or --type: look in this process's program and libraries",
		  .text = &command->process },
		{ 'n', "dry-run", NULL, "say what would be added or deleted", .toggle = &command->dry_run },
		{ 'f', "force", NULL, "add beside an event of the same name; let -d's globs take any tool's probes",
		  .toggle = &command->force },
		{ 's', "source", "DIR", "where the source is: folders and OLD=NEW, separated by colons",
		  .text = &command->source_root },
		{ 0, "max-probes", "N", "refuse a spec with more sites (default: no limit)",
		  .number = &command->max_probes },
		{ 0, "inlines", NULL, "take inlined copies (the default; --no-inlines leaves them out)",
		  .toggle = &command->inlines },
		{ 0, "externs", NULL, "with -V, show globals too", .toggle = &command->externs },
		{ 0, "range", NULL, "with -V, show where each variable has a value", .toggle = &command->range },
		{ 0, "filter", "FILTER", "with -l, -V or -F: globs, joined by & | ! ( )", .text = &command->filter },
		{ 0, "demangle", NULL, "with -F, spell names as the source does (the default)",
		  .toggle = &command->demangle },
		{ 0, "target-ns", "PID", "find files through this process's mounts",
		  .number = &command->namespace_pid },
		{ 0, "format", "FORMAT", "text or json", .choices = cli_text_or_json, .toggle = &command->is_json },
		{ 0, "cache",
		  .unsupported = "lineprobe needs no probe cache; %PROVIDER:MARK names a USDT mark directly" },
		{ 0, "bootconfig", .unsupported = "-D prints the definitions that a boot configuration holds" },
		{ 0, "symfs", .unsupported = "give the file with -x, -k or --module, or use --target-ns" },
		{ 0, "demangle-kernel", .unsupported = "--demangle covers the kernel too" },
	};

	CLI_ADD_FLAGS(cli, flags);
	cli_add_target_flags(cli, &command->targets, 'm');
	cli->take_word = take_word;
	cli->word_context = command;
	return cli_parse(cli);
}

/* As in perf, `probe -x prog func arg` is one spec. */
static void join_bare_words(struct probe_command *command)
{
	struct lp_spec_requests *specs = &command->targets.specs;
	size_t kept = 0;

	for (size_t i = 0; i < specs->count; i++) {
		struct lp_spec_request *word = &specs->items[i], *last = &specs->items[kept ? kept - 1 : 0];

		if (i && command->is_bare.items[i] && command->is_bare.items[i - 1] &&
		    word->target.kind == last->target.kind && word->target.path == last->target.path)
			last->text = lp_arena_format(&command->cli->arena, "%s %s", last->text, word->text);
		else
			specs->items[kept++] = *word;
	}
	specs->count = kept;
}

static struct lp_error *check_flags(struct probe_command *command)
{
	const struct probe_mode *mode = command->mode;
	size_t spec_count = command->targets.specs.count;

	if (command->deletions.count && mode != &adding)
		return conflict("-d", mode->flag);
	if (!mode->takes_specs && spec_count)
		return lp_error_new(LP_USAGE, "%s takes no spec, but got '%s'", mode->flag,
				    command->targets.specs.items[0].text);
	if (mode->takes_specs && !spec_count && !command->deletions.count)
		return lp_error_hint(lp_error_new(LP_USAGE, "no spec was given"), "see 'lineprobe probe --help'");
	if (command->process && (mode == &adding || mode == &listing))
		return lp_error_hint(
			lp_error_new(LP_USAGE, "-p needs -D, -L, -V or -F"),
			"a lasting probe is in a file, for every process; 'lineprobe trace -p' traces one");
	if ((command->externs || command->range) && mode != &variables)
		return lp_error_new(LP_USAGE, "--externs and --range need -V");
	if (command->filter && !mode->takes_filter)
		return lp_error_new(LP_USAGE, "--filter needs -l, -V or -F");
	return command->filter ? probe_filter_check(command->filter) : NULL;
}

static void probe_command_release(struct probe_command *command)
{
	LP_EACH(spec, &command->planned_specs)
		lp_spec_free(*spec);
	LP_RELEASE(&command->planned_specs);
	lp_map_release(&command->taken);
	lp_targets_release(&command->opened);
	lp_session_free(command->scope);
	LP_RELEASE(&command->scope_options.scope.pids);
	LP_RELEASE(&command->targets.specs);
	LP_RELEASE(&command->is_bare);
	LP_RELEASE(&command->deletions);
	LP_RELEASE(&command->type_names);
}
LP_DEFINE_SCOPED_VALUE(probe_command)

static struct lp_error *run_modes(struct probe_command *command)
{
	if (!command->deletions.count)
		return command->mode->run(command);
	/* A typing error must not cost the probe that was to be replaced. */
	LP_EACH(request, &command->targets.specs) {
		LP_SCOPED(lp_spec) *spec = NULL;

		LP_TRY(lp_spec_parse(request->text, &spec));
	}
	LP_TRY(probe_delete(command));
	return command->targets.specs.count ? probe_add(command) : NULL;
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(probe_command) command = { .cli = cli, .inlines = true, .demangle = true };

	LP_TRY(parse_flags(cli, &command));
	command.mode = command.mode ?: &adding;
	command.takes_ranges = command.mode == &lines;
	if (command.mode == &adding)
		join_bare_words(&command);
	LP_TRY(cli_targets_finish(&command.targets));
	LP_TRY(check_flags(&command));
	LP_TRY(cli_open(cli, command.mode->paging));

	/* What was done before a failure is still told. */
	LP_SCOPED(lp_error) *failure = run_modes(&command);

	LP_TRY(cli_flush(cli));
	return LP_TAKE(failure);
}

const struct cli_command cli_probe = {
	.name = "probe",
	.summary = "add, list and delete lasting probes, and show what can be probed",
	.usage = "[TARGET] [-n] [-f] SPEC | -a SPEC...\n"
		 "-d [GROUP:]EVENT...\n"
		 "-l [FILTER]\n"
		 "[TARGET] -D SPEC... | -L RANGE | -V POINT | -F [FILTER] | --type NAME",
	.examples = "lineprobe probe -x /usr/bin/python3.11d -L list_resize\n"
		    "lineprobe probe -x /usr/bin/python3.11d -V list_resize:12\n"
		    "lineprobe probe -x /usr/bin/python3.11d 'grow=list_resize:12 newsize self->allocated'\n"
		    "lineprobe probe 'vfs_read:4 count file->f_flags'\n"
		    "lineprobe probe -k vmlinux -D 'kmalloc size' --format json\n"
		    "lineprobe probe -d 'probe_python3:*'",
	.takes_words = true,
	.run = run,
};
