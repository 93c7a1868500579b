/* What the debug adapter holds: one editor, one session, and the points that the editor has set. */
#pragma once

#include "points.h"
#include "variables.h"
#include "wire.h"

#include "internal/report/analysis.h"
#include "internal/session/session.h"

/* A folder as the build knew it, and as the editor does. */
struct dap_source_prefix {
	const char *built, *edited;
};

enum { DAP_PROGRAM_STREAMS = 2 };

/* What a launched program writes to one of its streams. */
struct dap_program_stream {
	int fd;		       /* -1 with none */
	struct lp_text unsent; /* the start of a character */
};

struct dap_adapter {
	struct lp_notices notices; /* first, so that its calls can find the rest */
	struct lp_visitor visitor;
	struct dap_wire wire;
	bool is_verbose;

	/* Of the editor. */
	int first_line, first_column; /* what it counts from */
	bool wants_one_variable;      /* it shows a hit's text only if the hit has a single child */
	bool is_configured, has_disconnected;
	LP_VECTOR(struct dap_source_prefix) source_map;

	/* Of the target. The session is NULL before attach or launch, and again once it has ended. */
	struct lp_session_options options;
	struct lp_spec_requests libraries; /* that it may load later; they have no text */
	struct lp_session *session;
	struct lp_analysis *analysis;
	bool had_target;
	struct dap_program_stream streams[DAP_PROGRAM_STREAMS];
	uint64_t told_lost;

	LP_VECTOR(struct dap_point *) points;
	int last_point_id;
	struct dap_variables variables;
	struct lp_arena arena;
};

/* A handler adds to the body of the response, which is an open object. */
typedef struct lp_error *dap_handler(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body);

/* requests.c. The message may be anything. */
void dap_serve(struct dap_adapter *adapter, const json_t *message);

/* target.c */
dap_handler dap_attach, dap_launch;
struct lp_error *dap_start_if_ready(struct dap_adapter *adapter);
void dap_pass_on_program_output(struct dap_adapter *adapter);
void dap_end_session(struct dap_adapter *adapter); /* tells the editor; harmless with none */

/* hits.c */
struct lp_error *dap_visit_hit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker);
void dap_tell_of_missing_hits(struct dap_adapter *adapter);
void dap_tell_of_left_out(struct dap_adapter *adapter, struct dap_point *point);
void dap_tell_of_lost(struct dap_adapter *adapter, uint64_t lost); /* since the start */

/* console.c: text for the editor's console, in a category of the protocol's. */
void dap_print(struct dap_adapter *adapter, const char *category, const char *bytes, size_t size);
void dap_say(const struct lp_notices *notices, enum lp_notice_level level, const char *text);
void dap_add_source(struct lp_text *out, const char *path);
