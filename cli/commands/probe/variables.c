/* -V: the variables at each site of a point, and why some have no value there. */
#include "modes.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/dwarf/symbols.h"
#include "internal/probe/variables.h"

#include <inttypes.h>

static bool is_shown(const struct probe_command *command, const struct lp_listed_variable *variable)
{
	/* By default, all but the records that the kernel makes for each export. */
	return probe_filter_takes_name(command->filter ?: "!__k???tab* & !__crc_*", variable->name);
}

/* SYMBOL+OFFSET, which is also a point. */
static void write_address(struct lp_text *out, struct lp_target *target, uint64_t link_address)
{
	const struct lp_symbol *symbol = target->binary ? lp_binary_symbol_at(target->binary, link_address) : NULL;
	LP_SCOPED_FREE char *demangled = symbol ? lp_demangle(symbol->name, false) : NULL;

	if (!symbol) {
		lp_text_printf(out, "0x%" PRIx64, link_address);
		return;
	}
	lp_text_safe(out, demangled ?: symbol->name);
	lp_text_printf(out, "+%" PRIu64, link_address - symbol->link_address);
}

static void write_variable(struct lp_text *out, struct lp_target *target, const struct lp_listed_variable *variable)
{
	lp_text_safef(out, "\t\t%s\t%s", variable->type, variable->name);
	if (variable->reason)
		lp_text_safef(out, "\t[unavailable: %s]", variable->reason);
	if (variable->live_lines && *variable->live_lines)
		lp_text_printf(out, "\t[live at lines %s]", variable->live_lines);
	for (size_t i = 0; i < variable->range_count; i++) {
		lp_text_add(out, i ? ", " : "\t@<");
		write_address(out, target, variable->ranges[i].start);
		lp_text_printf(out, " for %" PRIu64, variable->ranges[i].end - variable->ranges[i].start);
	}
	lp_text_add(out, variable->range_count ? ">\n" : "\n");
}

static void write_text(struct probe_command *command, struct lp_target *target, const char *point,
		       const struct lp_variable_listing *listing)
{
	struct lp_text *out = &command->cli->out;

	lp_text_safef(out, "Variables at %s\n", point);
	LP_EACH(at, listing) {
		size_t shown = 0;

		lp_text_add(out, "\t@<");
		write_address(out, target, at->site->link_address);
		lp_text_add(out, "> ");
		probe_write_place(out, at->site->frames.items, at->site->kind);
		lp_text_char(out, '\n');
		for (size_t i = 0; i < at->count; i++) {
			if (is_shown(command, &at->items[i])) {
				write_variable(out, target, &at->items[i]);
				shown++;
			}
		}
		lp_text_add(out, shown ? "" : "\t\t(no variables)\n");
	}
}

static void write_variable_json(struct lp_text *out, const struct lp_listed_variable *variable)
{
	static const char *const kinds[] = {
		[LP_VARIABLE_PARAMETER] = "parameter", [LP_VARIABLE_LOCAL] = "local", [LP_VARIABLE_GLOBAL] = "global"
	};

	lp_json_open_object(out, NULL);
	lp_json_string(out, "name", variable->name);
	lp_json_string(out, "type", variable->type);
	lp_json_string(out, "kind", kinds[variable->kind]);
	lp_json_bool(out, "available", !variable->reason);
	lp_json_string(out, "reason", variable->reason);
	lp_json_string(out, "live_lines", variable->live_lines);
	lp_json_open_array(out, "ranges");
	for (size_t i = 0; i < variable->range_count; i++) {
		lp_json_open_object(out, NULL);
		lp_json_address(out, "from", variable->ranges[i].start);
		lp_json_address(out, "to", variable->ranges[i].end);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
}

static void write_json(struct probe_command *command, const char *point, const struct lp_variable_listing *listing)
{
	struct lp_text *out = &command->cli->out;

	lp_json_open_object(out, NULL);
	lp_json_string(out, "spec", point);
	lp_json_open_array(out, "sites");
	LP_EACH(at, listing) {
		lp_json_open_object(out, NULL);
		probe_write_site_json(out, at->site->link_address, at->site->frames);
		lp_json_open_array(out, "variables");
		for (size_t i = 0; i < at->count; i++)
			if (is_shown(command, &at->items[i]))
				write_variable_json(out, &at->items[i]);
		lp_json_close_array(out);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

static struct lp_error *show_variables(struct probe_command *command, const struct lp_spec_request *request)
{
	struct lp_variable_options options = { probe_resolve_options(command), command->externs, command->range };
	LP_SCOPED(lp_spec) *spec = NULL;
	LP_SCOPED(lp_variable_listing) listing = { 0 };
	struct lp_target *target;

	LP_TRY(lp_spec_parse(request->text, &spec));
	if (spec->arguments.count || spec->condition)
		return lp_error_hint(lp_error_new(LP_USAGE, "-V takes a point alone"), "--filter GLOB picks variables");
	LP_TRY(probe_open_target(command, request, &target));
	LP_TRY(lp_error_subject(lp_list_variables(target, &spec->point, &options, &listing), request->text));
	LP_SCOPED(lp_error) *lack = listing.count ? lp_site_check_has_variables(listing.items->site, 0) : NULL;

	if (lack)
		lp_notice(&command->cli->notices, LP_NOTE, "%s\n%s", lack->message, lack->hint);
	if (command->is_json)
		write_json(command, request->text, &listing);
	else
		write_text(command, target, request->text, &listing);
	return NULL;
}

struct lp_error *probe_variables(struct probe_command *command)
{
	probe_expect_names(command);
	LP_EACH(request, &command->targets.specs)
		LP_TRY(show_variables(command, request));
	return NULL;
}
