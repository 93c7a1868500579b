/* The report as one web page: a style sheet, the script's modules, and the JSON that they draw. */
#include "../text/grid.h"
#include "html.h"

#define FOLDER "report/output/html/"
#define MODULES                                                                                                \
	"callers, calls, charts, data, dom, filters, flames, format, graph, hits, keyboard, main, selection, " \
	"source, state, summary, table, timeline, tooltip, tree, values, weights"

#define EMBED(name, directives)                                                                       \
	__asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n" directives \
		"\n.byte 0\n.popsection\n");                                                          \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(lp_html_style, ".incbin \"" FOLDER "report.css\"");

/* Terminated strings: each module's name and then its text, up to an empty name. */
EMBED(lp_html_modules,
      ".irp name, " MODULES "\n.asciz \"\\name\"\n.incbin \"" FOLDER "script/\\name\\().js\"\n.byte 0\n.endr");

/* Data URLs let one file hold real modules, so that the build needs no bundler. */
static void add_import_map(struct lp_text *out)
{
	lp_text_add(out, "<script type=\"importmap\">{\"imports\":{");
	for (const char *next = lp_html_modules; *next; next++) {
		lp_text_printf(out, "%s\n\"%s\":\"data:text/javascript;charset=utf-8,",
			       next == lp_html_modules ? "" : ",", next);
		for (next += strlen(next) + 1; *next; next++) {
			unsigned char byte = *next;

			if (byte < ' ' || byte > '~' || strchr("%#?\"\\<", byte))
				lp_text_printf(out, "%%%02X", byte);
			else
				lp_text_char(out, *next);
		}
		lp_text_char(out, '"');
	}
	lp_text_add(out, "}}</script>\n");
}

/* These occur only inside JSON's strings, where the escapes mean the same; so no string can end the element. */
static void add_inert(struct lp_text *out, const char *json)
{
	while (*json) {
		size_t length = strcspn(json, "<>&");

		lp_text_bytes(out, json, length);
		json += length;
		if (*json)
			lp_text_printf(out, "\\u%04x", *json++);
	}
}

struct lp_error *lp_view_html(const struct lp_table *table, struct lp_text *out)
{
	LP_SCOPED(lp_text) json = { 0 };

	LP_TRY(lp_html_write_data(&json, table));
	lp_text_printf(out,
		       "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		       "style-src 'unsafe-inline'; script-src 'unsafe-inline' data:\">\n"
		       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		       "<title>lineprobe report</title>\n<style>\n%s</style>\n</head>\n<body>\n<noscript>",
		       lp_html_style);
	lp_text_totals(out, table, NULL);
	lp_text_add(out, ". The rest of this report needs JavaScript.</noscript>\n"
			 "<script type=\"application/json\" id=\"data\">");
	add_inert(out, lp_text_string(&json));
	lp_text_add(out, "</script>\n");
	add_import_map(out);
	lp_text_add(out, "<script type=\"module\">import \"main\";</script>\n</body>\n</html>\n");
	return NULL;
}
