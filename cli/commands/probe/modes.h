/* The modes of `probe`, one to a file, and what they share. */
#pragma once

#include "../../flags/target_flags.h"

#include "internal/probe/install.h"
#include "internal/session/session.h"

struct probe_command {
	struct cli *cli;
	const struct probe_mode *mode;
	struct cli_targets targets;
	LP_VECTOR(bool) is_bare;     /* of each spec: it was a word with no flag */
	struct lp_strings deletions; /* -d */
	struct lp_strings type_names;
	const char *filter;
	const char *process; /* -p */
	bool takes_ranges;
	unsigned int max_probes, namespace_pid;
	bool is_adding, dry_run, force, inlines, externs, range, demangle;
	const char *source_root;

	bool is_json;
	struct lp_targets opened;
	LP_VECTOR(struct lp_spec *) planned_specs;
	struct lp_map taken; /* the names of events */
	struct lp_session_options scope_options;
	struct lp_session *scope; /* with -p: it never runs, but finds the files of the process */
};

struct lp_error *probe_add(struct probe_command *command);
struct lp_error *probe_define(struct probe_command *command);
struct lp_error *probe_list(struct probe_command *command);
struct lp_error *probe_delete(struct probe_command *command);
struct lp_error *probe_lines(struct probe_command *command);
struct lp_error *probe_variables(struct probe_command *command);
struct lp_error *probe_functions(struct probe_command *command);
struct lp_error *probe_types(struct probe_command *command);

/* The command owns *ret. A spec with no target is about the process of -p, or else the running kernel. */
struct lp_error *probe_open_target(struct probe_command *command, const struct lp_spec_request *spec,
				   struct lp_target **ret);

struct lp_resolve_options probe_resolve_options(const struct probe_command *command);

/* Tells each target's index which functions the specs name, so that it finds them all in one pass. */
void probe_expect_names(struct probe_command *command);

/* The plan borrows from the command. */
struct lp_error *probe_plan(struct probe_command *command, const struct lp_spec_request *request, struct lp_plan **ret);

void probe_write_plan_json(struct lp_text *out, const struct lp_plan *plan); /* one line */
void probe_warn_of_gaps(const struct probe_command *command, const struct lp_plan *plan);

/* A site's "address", "sym" and "srcline", in an open object. */
void probe_write_site_json(struct lp_text *out, uint64_t link_address, struct lp_source_frames frames);

/* A place as a spec would name it: FUNC:RLN@FILE where the source is known. */
void probe_write_place(struct lp_text *out, const struct lp_source_frame *frame, enum lp_site_kind kind);

/* Globs joined by & and |, with ! and parentheses. Check a filter before using it. */
struct lp_error *probe_filter_check(const char *filter);
bool probe_filter_takes_name(const char *filter, const char *name);
bool probe_filter_takes_probe(const char *filter, const struct lp_lasting_probe *probe);
