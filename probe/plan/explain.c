/* Saying why an argument has no value at any site, and where it would have one. */
#include "planner.h"

#include "internal/base/file.h"
#include "internal/tracefs/features.h"

#include <ctype.h>

static bool has_value_at(struct lp_planner *planner, const struct lp_argument *argument,
			 const struct lp_listed_line *line)
{
	for (size_t i = 0; i < line->site_count; i++) {
		struct lp_scope scope = lp_planner_scope(planner, &line->sites[i]);
		struct lp_object object;
		LP_SCOPED(lp_error) *err = lp_argument_evaluate(&scope, argument, &object);

		if (!err && !lp_planner_why_unavailable(planner, &line->sites[i], &object))
			return true;
	}
	return false;
}

static struct lp_error *hint_live_lines(struct lp_planner *planner, const struct lp_argument *argument,
					const struct lp_site *site, struct lp_error *err)
{
	LP_SCOPED(lp_listing) listing = { 0 };
	LP_SCOPED(lp_text) absolute = { 0 };
	LP_SCOPED(lp_text) relative = { 0 };
	const struct lp_source_frame *frame = site->frames.items;

	if (!lp_planner_list_function(planner, site, &listing))
		return err;

	bool *is_live = LP_ARENA_ARRAY(planner->arena, bool, listing.lines.count);

	/* Overloads share the name, and are listed too. */
	for (size_t i = 0; i < listing.lines.count; i++)
		is_live[i] = listing.lines.items[i].function_line == frame->function_line &&
			     has_value_at(planner, argument, &listing.lines.items[i]);
	lp_lines_text(&listing, is_live, "", 0, &absolute);
	lp_lines_text(&listing, is_live, lp_arena_format(planner->arena, "%s:", frame->function), frame->function_line,
		      &relative);
	if (absolute.size)
		return lp_error_hint(err, "it is live at %s (line%s %s of %s)", lp_text_string(&relative),
				     strpbrk(lp_text_string(&absolute), ",-") ? "s" : "", lp_text_string(&absolute),
				     lp_basename(frame->file));
	if (!strstr(err->message, LP_OPTIMISED_OUT))
		return err;
	return lp_error_hint(err, "it is live at no line of %s; a build with -O0 or -Og keeps more values",
			     frame->function);
}

struct lp_error *lp_hint_debug_information(struct lp_target *target, struct lp_error *err)
{
	Dwarf *dwarf;
	LP_SCOPED(lp_error) *missing = target->binary ? lp_binary_dwarf(target->binary, &dwarf)
						      : lp_target_needs_debug(target, "a local variable");

	if (missing)
		err = lp_error_hint(err, "%s", missing->message);
	if (missing && missing->hint)
		err = lp_error_hint(err, "%s", missing->hint);
	return lp_error_hint(err, "registers and memory can be read without it, as in n=%%%s:s32",
			     target->arch->registers[target->arch->argument_registers[0]].fetch_name);
}

struct lp_error *lp_hint_bpf_obstacle(const struct lp_planner *planner, struct lp_error *err)
{
	if (!planner->options->session_group)
		return lp_error_hint(err, "use it with trace or record: a lasting probe has no BPF");
	return planner->obstacle ? lp_error_hint(err, "%s", planner->obstacle) : err;
}

static struct lp_error *explain_need_of_bpf(const struct lp_planner *planner, const struct lp_argument *argument,
					    const struct lp_site *site)
{
	struct lp_error *err = lp_error_at(LP_UNSUPPORTED, argument->column, "only BPF can fetch '%s'", argument->text);

	err = lp_error_hint(lp_hint_bpf_obstacle(planner, err),
			    "without it, a probe can read registers, and memory at constant offsets from them");
	if (site->kind != LP_SITE_RETURN || lp_target_is_in_kernel(planner->target) ||
	    lp_kernel_has_on(lp_host_processor(), LP_KERNEL_FILE_OFFSET_FETCHES))
		return err;
	return lp_error_hint(err, "a global at a return needs %s",
			     lp_kernel_feature_info(LP_KERNEL_FILE_OFFSET_FETCHES)->needs);
}

struct lp_error *lp_explain_argument(struct lp_planner *planner, const struct lp_argument *argument,
				     struct lp_argument_outcome *outcome)
{
	const struct lp_expression *root = lp_argument_root(argument);
	bool is_variable = root && root->kind == LP_EXPRESSION_NAME;

	if (outcome->has_value || (outcome->reason && !is_variable))
		return NULL;
	if (outcome->reason && strcmp(outcome->reason, LP_NEEDS_BPF) == 0)
		return explain_need_of_bpf(planner, argument, outcome->site);
	if (outcome->reason && strcmp(outcome->reason, LP_BEHIND_ENTRY_VALUE) == 0 &&
	    lp_site_kind_is_return(outcome->site->kind))
		return lp_error_hint(lp_hint_bpf_obstacle(planner, lp_error_at(LP_UNSUPPORTED, argument->column,
									       "only BPF can read '%s' at the return",
									       argument->text)),
				     "$entry(%s) is what it was on entry", argument->text);

	struct lp_error *err = outcome->reason
				       ? lp_error_at(LP_UNAVAILABLE, argument->column, "'%s' is unavailable here: %s",
						     argument->text, outcome->reason)
				       : LP_TAKE(outcome->error);

	if (err->cause == LP_NO_DEBUG)
		return lp_hint_debug_information(planner->target, err);
	return is_variable ? hint_live_lines(planner, argument, outcome->site, err) : err;
}

static void write_literally(struct lp_text *out, const char *name)
{
	for (; *name; name++) {
		if (!isalnum((unsigned char)*name) && *name != '_')
			lp_text_char(out, '\\');
		lp_text_char(out, *name);
	}
}

bool lp_planner_list_function(struct lp_planner *planner, const struct lp_site *site, struct lp_listing *listing)
{
	LP_SCOPED(lp_text) range = { 0 };
	const struct lp_source_frame *frame = site->frames.items;
	struct lp_resolve_options options = planner->options->resolve;

	if (!site->scope_count || !frame->function || !frame->file)
		return false;
	write_literally(&range, frame->function);
	lp_text_char(&range, '@');
	write_literally(&range, lp_basename(frame->file));
	options.max_sites = 0;

	LP_SCOPED(lp_error) *err = lp_resolve_listing(planner->target, lp_text_string(&range), &options, listing);

	return !err;
}

void lp_lines_text(const struct lp_listing *listing, const bool *is_live, const char *prefix, unsigned int origin,
		   struct lp_text *out)
{
	const struct lp_listed_line *lines = listing->lines.items;
	const char *separator = "";

	for (size_t first = 0, next; first < listing->lines.count; first = next) {
		size_t last = first;

		next = first + 1;
		if (!is_live[first])
			continue;
		for (; next < listing->lines.count && (is_live[next] || !lines[next].site_count); next++)
			last = is_live[next] ? next : last;
		lp_text_printf(out, "%s%s%u", separator, prefix, lines[first].line - origin);
		if (last > first)
			lp_text_printf(out, "-%u", lines[last].line - origin);
		separator = ", ";
	}
}
