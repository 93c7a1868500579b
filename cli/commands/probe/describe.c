/* Sites and plans, in words and in JSON. */
#include "modes.h"

#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/json.h"
#include "internal/base/string.h"
#include "internal/probe/install.h"

void probe_write_place(struct lp_text *out, const struct lp_source_frame *frame, enum lp_site_kind kind)
{
	bool is_relative = frame->function && frame->function_line && frame->line >= frame->function_line;
	bool has_line = frame->file && kind != LP_SITE_ENTRY && !lp_site_kind_is_return(kind);

	if (has_line && !is_relative) {
		lp_text_safef(out, "%s:%u", lp_basename(frame->file), frame->line);
		return;
	}
	lp_text_safe(out, frame->function ?: "[unknown]");
	if (has_line)
		lp_text_printf(out, ":%u", frame->line - frame->function_line);
	if (lp_site_kind_is_return(kind))
		lp_text_add(out, "%return");
	if (frame->file)
		lp_text_safef(out, "@%s", lp_basename(frame->file));
}

void probe_write_site_json(struct lp_text *out, uint64_t link_address, struct lp_source_frames frames)
{
	const struct lp_source_frame *frame = frames.count ? frames.items : &(struct lp_source_frame){ 0 };
	LP_SCOPED_FREE char *srcline = frame->file ? lp_format("%s:%u", lp_basename(frame->file), frame->line) : NULL;

	lp_json_address(out, "address", link_address);
	lp_json_string(out, "sym", frame->function);
	lp_json_string(out, "srcline", srcline);
}

static void write_strings(struct lp_text *out, const char *key, const struct lp_strings *strings)
{
	lp_json_open_array(out, key);
	LP_EACH(string, strings)
		lp_json_string(out, NULL, *string);
	lp_json_close_array(out);
}

static void write_sites(struct lp_text *out, const char *key, const struct lp_plan *plan, bool of_helpers)
{
	lp_json_open_array(out, key);
	LP_EACH(event, &plan->events) {
		if (event->is_helper != of_helpers)
			continue;
		LP_EACH(site, &event->sites) {
			LP_SCOPED_FREE char *definition = lp_definition_of(plan->target, event, site);

			lp_json_open_object(out, NULL);
			probe_write_site_json(out, site->site->link_address, site->site->frames);
			lp_json_string(out, "definition", definition);
			write_strings(out, "unavailable", &site->unavailable);
			write_strings(out, "reasons", &site->reasons);
			lp_json_close_object(out);
		}
	}
	lp_json_close_array(out);
}

void probe_write_plan_json(struct lp_text *out, const struct lp_plan *plan)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "spec", plan->spec->text);
	lp_json_string(out, "event", plan->name);
	lp_json_string(out, "group", plan->events.items[0].group);
	lp_json_string(out, "target", plan->target->name);
	lp_json_bool(out, "exact", !plan->sites.doubt);
	if (plan->sites.doubt)
		lp_json_string(out, "hint", plan->sites.doubt);
	write_sites(out, "sites", plan, false);
	write_sites(out, "helpers", plan, true);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

void probe_warn_of_gaps(const struct probe_command *command, const struct lp_plan *plan)
{
	LP_EACH(gap, &plan->gaps)
		lp_notice(&command->cli->notices, LP_NOTE, "%s: '%s' is unavailable at %zu of %zu site%s: %s",
			  plan->name, gap->field, gap->site_count, plan->sites.count, lp_plural(plan->sites.count),
			  gap->reason);
}
