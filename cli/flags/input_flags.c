/* The flags of every command that reads captures. */
#include "input_flags.h"

#include "internal/report/analysis.h"

#include <sys/stat.h>
#include <unistd.h>

/* A command that can also run a session has taken some of the names already. */
static void add_free_flags(struct cli *cli, const struct cli_flag *flags, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!LP_ANY(other, &cli->flags, other->name && strcmp(other->name, flags[i].name) == 0))
			cli_add_flags(cli, &flags[i], 1);
}

void cli_add_input_flags(struct cli *cli, struct cli_input *input)
{
	const struct cli_flag flags[] = {
		{ 'i', "input", "FILE", "the capture (perf.data); - is standard input; several merge",
		  .list = &input->paths },
	};

	add_free_flags(cli, flags, LP_COUNT(flags));
}

void cli_add_symbol_flags(struct cli *cli, struct cli_input *input)
{
	struct lp_symbol_options *symbols = &input->options.symbols;
	const struct cli_flag flags[] = {
		{ 'j', "threads", "N", "work on N threads (one for each CPU)", .number = &input->options.threads },
		{ 0, "symfs", "DIR", "look for binaries under DIR", .text = &symbols->symfs },
		{ 0, "vmlinux", "FILE", "the kernel's image", .text = &symbols->vmlinux },
		{ 0, "kallsyms", "FILE", "the kernel's symbol list", .text = &symbols->kallsyms },
		{ 0, "guestvmlinux", "FILE", "a guest kernel's image", .text = &symbols->guest_vmlinux },
		{ 0, "guestkallsyms", "FILE", "a guest kernel's symbol list", .text = &symbols->guest_kallsyms },
		{ 0, "inline", NULL, "show inlined functions as frames (on; --no-inline)",
		  .toggle = &symbols->inlines },
	};

	symbols->inlines = true;
	input->options.notices = &cli->notices;
	add_free_flags(cli, flags, LP_COUNT(flags));
}

void cli_add_filter_flags(struct cli *cli, struct cli_input *input, const char *letters)
{
	struct lp_filter_options *filter = &input->options.filter;
	struct cli_flag flags[] = {
		{ 0, "time", "START,STOP", "only hits in that time, in seconds; or 10%/2, or 0%-10%",
		  .text = &filter->time },
		{ 0, "pid", "PID,...", "only these processes", .text = &filter->pids },
		{ 0, "tid", "TID,...", "only these threads", .text = &filter->tids },
		{ 'C', "cpu", "CPU,...", "only these CPUs; ranges such as 0-3 work", .text = &filter->cpus },
		{ 'c', "comms", "COMM,...", "only these commands", .text = &filter->comms },
		{ 'd', "dsos", "DSO,...", "only hits in these programs and libraries", .text = &filter->dsos },
		{ 'S', "symbols", "SYMBOL,...", "only hits in these functions", .text = &filter->symbols },
	};
	const struct cli_flag vmlinux = { 'k', NULL, "FILE", NULL, .text = &input->options.symbols.vmlinux };

	for (size_t i = 0; i < LP_COUNT(flags); i++)
		if (!strchr(letters, flags[i].letter))
			flags[i].letter = 0;
	add_free_flags(cli, flags, LP_COUNT(flags));
	if (strchr(letters, vmlinux.letter))
		cli_add_flags(cli, &vmlinux, 1);
}

static bool standard_input_is_pipe(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

const struct lp_strings *cli_input_paths(const struct cli *cli, struct cli_input *input)
{
	if (cli->capture)
		LP_PUSH(&input->paths, cli->capture);
	if (!input->paths.count)
		LP_PUSH(&input->paths, access("perf.data", F_OK) != 0 && standard_input_is_pipe() ? "-" : "perf.data");
	return &input->paths;
}

struct lp_error *cli_input_open(struct cli *cli, struct cli_input *input, struct lp_analysis **ret)
{
	return lp_analysis_open(cli_input_paths(cli, input), &input->options, ret);
}

void cli_warn_of_losses(struct cli *cli, const struct lp_analysis *analysis)
{
	LP_SCOPED(lp_text) observed = { 0 };

	if (analysis->lost)
		lp_notice(&cli->notices, LP_WARNING, "hits were lost while recording: %ju kept and %s%ju lost",
			  (uintmax_t)analysis->kept, analysis->lost_is_bound ? "up to " : "",
			  (uintmax_t)analysis->lost);
	lp_text_observed(&observed, "while recording, ", analysis->observed, "");
	if (observed.size)
		lp_notice(&cli->notices, LP_WARNING, "%s", lp_text_string(&observed));
}

void cli_input_release(struct cli_input *input)
{
	LP_RELEASE(&input->paths);
}
