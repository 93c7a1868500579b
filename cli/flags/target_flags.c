/* Gives each spec the target that the flags before it name. */
#include "target_flags.h"

static struct lp_error *choose(struct cli_targets *targets, enum lp_target_kind kind, const char *path)
{
	targets->pending.has_target = true;
	targets->pending.target.kind = kind;
	targets->pending.target.path = path;
	targets->pending_is_used = false;
	return NULL;
}

static struct lp_error *take_file(void *targets, const char *path)
{
	return choose(targets, LP_TARGET_FILE, path);
}

static struct lp_error *take_module(void *targets, const char *name)
{
	return choose(targets, LP_TARGET_MODULE, name);
}

static struct lp_error *take_kernel(void *targets, const char *unused)
{
	return choose(targets, LP_TARGET_KERNEL, NULL);
}

static struct lp_error *take_vmlinux(void *context, const char *path)
{
	struct cli_targets *targets = context;

	targets->pending.target.vmlinux = path;
	/* Right after --module, -k only says which kernel the module belongs to. */
	if (targets->pending.target.kind == LP_TARGET_MODULE && !targets->pending_is_used)
		return NULL;
	return choose(targets, LP_TARGET_KERNEL, NULL);
}

struct lp_error *cli_targets_take_spec(void *context, const char *text)
{
	struct cli_targets *targets = context;

	LP_PUSH(&targets->specs, targets->pending)->text = text;
	targets->pending_is_used = true;
	return NULL;
}

void cli_add_target_flags(struct cli *cli, struct cli_targets *targets, char module_letter)
{
	const struct cli_flag flags[] = {
		{ 'x', "exec", "FILE", "the specs that follow are in this program or library", .handle = take_file,
		  .context = targets },
		{ 0, "kernel", NULL, "they are in the running kernel", .handle = take_kernel, .context = targets },
		{ 'k', "vmlinux", "FILE", "they are in the kernel, which this file describes", .handle = take_vmlinux,
		  .context = targets },
		{ module_letter, "module", "NAME", "they are in this kernel module, given by name or by path",
		  .handle = take_module, .context = targets },
	};

	CLI_ADD_FLAGS(cli, flags);
	targets->pending.target.notices = &cli->notices;
	cli->take_word = cli_targets_take_spec;
	cli->word_context = targets;
}

struct lp_error *cli_targets_finish(struct cli_targets *targets)
{
	if (!targets->pending.has_target || targets->pending_is_used)
		return NULL;
	LP_EACH(spec, &targets->specs) {
		if (spec->has_target)
			return lp_error_hint(lp_error_new(LP_USAGE, "no spec follows the last target"),
					     "-x, -k, --kernel and --module apply to the specs after them");
		spec->has_target = true;
		spec->target = targets->pending.target;
	}
	return NULL;
}
