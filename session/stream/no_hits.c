/* Watches which targets are loaded, and words the reason for a probe with no hit. */
#include "stream.h"

#include "../run/attach.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/tracefs/records.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_OF_SIGNALS = 128 };

struct watched_file {
	const struct lp_target *target;
	bool was_loaded, was_loaded_without_probes;
	char *namesake; /* another file that was loaded, with the same name or the same contents */
};

struct load_watch {
	struct lp_sink sink;
	const struct lp_stream *stream;
	LP_VECTOR(struct watched_file) files;
};

static struct watched_file *find_file(const struct load_watch *watch, const struct lp_target *target)
{
	return LP_FIND(file, &watch->files, file->target == target);
}

static void note_mapping(struct watched_file *file, const struct lp_change *mapping)
{
	const struct lp_build_id *wanted = lp_binary_build_id(file->target->binary);
	bool same_build = mapping->build_id.size && lp_build_id_equal(&mapping->build_id, wanted);

	if (mapping->is_data)
		return;
	if (strcmp(mapping->name, file->target->name) == 0 && (same_build || !mapping->build_id.size)) {
		/* Code that is made writable later keeps the breakpoints that it has. */
		file->was_loaded_without_probes |= mapping->takes_no_probes && !file->was_loaded;
		file->was_loaded = true;
	} else if (!file->namesake &&
		   (same_build || strcmp(lp_basename(mapping->name), lp_basename(file->target->name)) == 0)) {
		file->namesake = lp_strdup(mapping->name);
	}
}

static struct lp_error *watch_write(struct lp_sink *sink, struct lp_bytes records)
{
	struct load_watch *watch = (struct load_watch *)sink;
	struct lp_cursor cursor = { .rest = records };
	struct lp_record record;
	struct lp_change change;

	while (lp_record_next(&cursor, &record)) {
		if (record.type != PERF_RECORD_MMAP2 || !lp_parse_change(watch->stream->parser, &record, &change))
			continue;
		watch->stream->session->has_new_mappings |=
			!change.is_data && change.name[0] == '/' && change.name[1] != '/';
		LP_EACH(file, &watch->files)
			note_mapping(file, &change);
	}
	return lp_sink_write(watch->sink.next, records);
}

static void watch_release(struct lp_sink *sink)
{
	struct load_watch *watch = (struct load_watch *)sink;

	LP_EACH(file, &watch->files)
		free(file->namesake);
	LP_RELEASE(&watch->files);
}

struct lp_sink *lp_load_watch_new(const struct lp_stream *stream, struct lp_sink *next)
{
	struct load_watch *watch = LP_NEW(struct load_watch);

	watch->sink = (struct lp_sink){ .write = watch_write, .release = watch_release, .next = next };
	watch->stream = stream;
	LP_EACH(plan, &stream->session->plans)
		if ((*plan)->target->kind == LP_TARGET_FILE && !find_file(watch, (*plan)->target))
			LP_PUSH(&watch->files, { .target = (*plan)->target });
	return &watch->sink;
}

static bool changes_identity(const struct stat *file, const struct lp_session_scope *scope)
{
	return (file->st_mode & S_ISUID && (scope->user || file->st_uid != getuid())) ||
	       (file->st_mode & S_ISGID && (scope->user || file->st_gid != getgid()));
}

static bool explain_file(const struct lp_stream *stream, const struct watched_file *file, struct lp_text *out)
{
	const struct lp_session *session = stream->session;
	const char *name = file->target->name;
	struct stat status;

	if (file->was_loaded_without_probes) {
		lp_text_printf(out, "%s was mapped writable or shared, and the kernel puts no probe in such code",
			       name);
		return true;
	}
	if (file->was_loaded || fstat(lp_binary_fd(file->target->binary), &status) < 0)
		return false;
	if (changes_identity(&status, &session->options.scope) && lp_session_follows_command(session))
		lp_text_printf(
			out,
			"%s changes its user or group as it starts, and the kernel then drops a tracer; use -a or -p",
			name);
	else if (stream->side_band->lost)
		lp_text_printf(out, "either %s was never loaded, or this code did not run", name);
	else if (file->namesake && strcmp(file->namesake, name) == 0)
		lp_text_printf(out, "the %s that was loaded is another build than the one that was probed", name);
	else if (file->namesake)
		lp_text_printf(out, "%s was never loaded, but %s was; name that one with -x", name, file->namesake);
	else
		lp_text_printf(out, "%s was never loaded by a traced process", name);
	return true;
}

static void explain_plan(const struct lp_stream *stream, const struct lp_plan *plan, struct lp_text *out)
{
	const struct lp_session *session = stream->session;
	const struct watched_file *file = find_file((const struct load_watch *)stream->load_watch, plan->target);
	const struct lp_session_scope *scope = &session->options.scope;

	if (file && explain_file(stream, file, out))
		return;
	if (plan->target->kind == LP_TARGET_MODULE && !lp_kernel_has_module(plan->target->name)) {
		lp_text_printf(out, "the module %s is not loaded", plan->target->name);
		return;
	}
	if (LP_ANY(event, &session->events, event->plan == plan && event->recorded->lost)) {
		lp_text_add(out, "the records that tell whether it ran were lost");
		return;
	}
	if (file)
		lp_text_printf(out, "%s was loaded and probed, but ", lp_basename(plan->target->name));
	lp_text_add(out, plan->spec && plan->spec->point.kind == LP_POINT_RETURN ? "no call of it returned"
										 : "this code did not run");
	lp_text_add(out, lp_session_follows_command(session) && session->summary.ending == LP_ENDED_BY_WORKLOAD
				 ? ""
				 : " while it was traced");
	if (plan->spec && plan->spec->condition)
		lp_text_add(out, ", or its condition never held");
	if (session->options.resolve.no_inlines)
		lp_text_add(out, "; its inlined copies were left out");
	if (scope->cpus || scope->no_children)
		lp_text_add(out,
			    scope->cpus ? "; other CPUs were left out" : "; children and new threads were left out");
	if (!file && !scope->system_wide)
		lp_text_add(out, "; kernel threads and other processes count only with -a");
}

const char *lp_explain_no_hits(const struct lp_stream *stream, const struct lp_session_event *event, uint64_t rejected,
			       uint64_t undecided)
{
	struct lp_session *session = stream->session;
	LP_SCOPED(lp_text) out = { 0 };

	if (undecided)
		lp_text_printf(&out, "it was reached %" PRIu64 " time%s, but its condition was never known to hold",
			       rejected + undecided, lp_plural(rejected + undecided));
	else if (rejected)
		lp_text_printf(&out, "it was reached %" PRIu64 " time%s, but its condition never held", rejected,
			       lp_plural(rejected));
	else if (session->summary.observed < 1 && lp_event_is_probe(event))
		lp_text_add(&out, "none came while the probes were in place, but the budget had them lifted at times");
	else if (session->summary.changed_file && event->file)
		lp_text_printf(&out, "none came before %s", session->summary.changed_file);
	else if (event->plan)
		explain_plan(stream, event->plan, &out);
	else if (!event->traced.name)
		lp_text_add(&out, "it did not occur often enough for one sample");
	else
		lp_text_printf(&out, "it did not fire%s%s",
			       session->options.scope.system_wide ? "" : " in a traced process",
			       event->filter ? ", or its filter never held" : "");
	return lp_arena_strdup(&session->arena, lp_text_string(&out));
}

void lp_explain_command_death(struct lp_session *session)
{
	bool has_uprobe = false;

	if (session->summary.command_status != STATUS_OF_SIGNALS + SIGTRAP)
		return;
	LP_EACH(event, &session->events) {
		struct lp_probe_summary *probe = &session->summary.probes.items[event->probe_index];

		has_uprobe |= lp_event_is_uprobe(event);
		if (lp_event_is_uprobe(event) && probe->why_no_hits)
			probe->why_no_hits = "the command died first, perhaps at a copy of this probe";
	}
	if (has_uprobe)
		lp_notice(session->options.notices, LP_WARNING,
			  "%s died of SIGTRAP: it may have run a copy of its own code, breakpoint included\n"
			  "probe a caller of that code, or attach with -p once the copy is made",
			  session->options.scope.command[0]);
}
