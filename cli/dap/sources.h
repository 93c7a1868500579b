/* The editor's files, and the ones that the target was compiled from. */
#pragma once

#include "adapter.h"

struct dap_source {
	struct lp_target *target;
	const char *compiled_path; /* the target's, and the same pointer each time */
};

/* The file of the program or of its libraries whose path has the longest ending in common with the editor's. */
struct lp_error *dap_find_source(struct dap_adapter *adapter, const char *editors_path, struct dap_source *source);

/* Says so if the editor's file is known not to be the one that was compiled, or may well not be. */
void dap_remark_on_source(const struct dap_source *source, const char *editors_path, struct lp_text *out);

char *dap_editors_path(const struct dap_adapter *adapter, const char *compiled_path); /* by the sourceMap */
void dap_escape_path(struct lp_text *spec, const char *path);

struct lp_error *dap_get_source_path(const json_t *arguments, const char **ret);
struct lp_error *dap_read_source_map(struct dap_adapter *adapter, const json_t *arguments);
dap_handler dap_list_locations;
