/* Text for the editor's console. */
#include "adapter.h"

#include "internal/base/escape.h"
#include "internal/base/file.h"

void dap_print(struct dap_adapter *adapter, const char *category, const char *bytes, size_t size)
{
	LP_SCOPED(lp_text) body = { 0 };

	lp_json_open_object(&body, NULL);
	lp_json_string(&body, "category", category);
	lp_json_key(&body, "output");
	lp_escape_json(&body, bytes, size);
	dap_send_event(&adapter->wire, "output", &body);
}

void dap_say(const struct lp_notices *notices, enum lp_notice_level level, const char *text)
{
	struct dap_adapter *adapter = (struct dap_adapter *)notices;
	LP_SCOPED(lp_text) lines = { 0 };

	if (level != LP_WARNING && !adapter->is_verbose)
		return;
	lp_text_safe_lines(&lines, "lineprobe: ", "  ", text);
	dap_print(adapter, "console", lines.data, lines.size);
}

void dap_add_source(struct lp_text *out, const char *path)
{
	lp_json_open_object(out, "source");
	lp_json_string(out, "name", lp_basename(path));
	lp_json_string(out, "path", path);
	lp_json_close_object(out);
}
