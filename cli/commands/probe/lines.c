/* -L: source lines, with a number on each one that can be probed. */
#include "modes.h"

#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/json.h"

/* Tabs stay, so that the source keeps its shape. */
static void write_source(struct lp_text *out, const char *text)
{
	for (size_t length; *text; text += length) {
		length = *text == '\t' ? 1 : strcspn(text, "\t");
		if (*text == '\t')
			lp_text_char(out, '\t');
		else
			lp_escape_terminal(out, text, length);
	}
}

static bool starts_block(const struct lp_listing *listing, const struct lp_listed_line *line)
{
	return line == listing->lines.items || strcmp(line->file, line[-1].file) != 0 ||
	       line->function_line != line[-1].function_line;
}

static unsigned int shown_number(const struct lp_listed_line *line)
{
	return line->function ? line->line - line->function_line : line->line;
}

static void write_heading(struct probe_command *command, const struct lp_listed_line *line)
{
	LP_SCOPED_FREE char *heading = lp_format("<%s%s%s:%u>", line->function ?: "", line->function ? "@" : "",
						 line->file, shown_number(line));

	lp_text_safef(&command->cli->out, "%s\n", heading);
	if (!line->text)
		lp_notice(&command->cli->notices, LP_NOTE, "cannot find the source %s; -s DIR says where it is",
			  line->file);
}

static void write_line(struct probe_command *command, const struct lp_listed_line *line)
{
	struct lp_text *out = &command->cli->out;
	bool is_dim = command->cli->output.colour && !line->site_count;

	if (!line->text && !line->site_count && !line->refusal)
		return;
	lp_text_add(out, is_dim ? "\033[2m" : "");
	/* Eight columns, as a tab stop has. */
	if (line->site_count)
		lp_text_printf(out, "%6u%c ", shown_number(line), line->doubt ? '~' : ' ');
	else
		lp_text_repeat(out, ' ', 8);
	if (line->text) {
		write_source(out, line->text);
	} else {
		lp_text_safef(out, "%s:%u", lp_basename(line->file), line->line);
	}
	if (line->refusal && !line->site_count)
		lp_text_safef(out, "  [refused: %s]", line->refusal);
	lp_text_add(out, is_dim ? "\033[0m\n" : "\n");
}

static void write_json(struct lp_text *out, const struct lp_listing *listing)
{
	lp_json_open_object(out, NULL);
	lp_json_open_array(out, "lines");
	LP_EACH(line, &listing->lines) {
		lp_json_open_object(out, NULL);
		lp_json_string(out, "file", line->file);
		lp_json_unsigned(out, "line", line->line);
		if (line->function) {
			lp_json_string(out, "sym", line->function);
			lp_json_unsigned(out, "relative", shown_number(line));
		}
		lp_json_bool(out, "probeable", line->site_count);
		lp_json_unsigned(out, "sites", line->site_count);
		lp_json_bool(out, "exact", line->site_count && !line->doubt);
		if (line->doubt)
			lp_json_string(out, "hint", line->doubt);
		lp_json_string(out, "text", line->text);
		if (line->refusal)
			lp_json_string(out, "refusal", line->refusal);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

static void write_text(struct probe_command *command, const struct lp_listing *listing)
{
	bool has_doubt = false;

	LP_EACH(line, &listing->lines) {
		if (starts_block(listing, line))
			write_heading(command, line);
		write_line(command, line);
		has_doubt |= line->doubt != NULL;
	}
	if (has_doubt)
		lp_notice(&command->cli->notices, LP_NOTE,
			  "a line with ~ may be hit more or less often than it runs; -D says why");
}

struct lp_error *probe_lines(struct probe_command *command)
{
	struct lp_resolve_options options = probe_resolve_options(command);

	LP_EACH(request, &command->targets.specs) {
		LP_SCOPED(lp_listing) listing = { 0 };
		struct lp_target *target;

		LP_TRY(probe_open_target(command, request, &target));
		LP_TRY(lp_error_subject(lp_resolve_listing(target, request->text, &options, &listing), request->text));
		if (command->is_json)
			write_json(&command->cli->out, &listing);
		else
			write_text(command, &listing);
	}
	return NULL;
}
