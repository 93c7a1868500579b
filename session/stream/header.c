/* Fills the header with the session's events, formats, recipes and build ids. */
#include "stream.h"

#include "internal/base/file.h"
#include "internal/base/system.h"
#include "internal/tracefs/kernel.h"

#include <sys/utsname.h>
#include <unistd.h>

static void add_event(struct lp_capture_header *header, const struct lp_recorded_event *event, const char *format)
{
	struct lp_capture_event entry = {
		.attr = event->attr,
		.name = lp_arena_strdup(&header->arena, event->name),
		.ids = lp_arena_copy(&header->arena, event->ids.items, event->ids.count * sizeof(uint64_t)),
		.id_count = event->ids.count,
		.format = format,
	};

	LP_PUSH(&header->events, entry);
}

static void add_build_id(struct lp_capture_header *header, const char *path, struct lp_build_id build_id,
			 uint8_t cpu_mode)
{
	if (build_id.size && !LP_ANY(known, &header->build_ids, strcmp(known->path, path) == 0))
		LP_PUSH(&header->build_ids,
			{ .path = lp_arena_strdup(&header->arena, path), .build_id = build_id, .cpu_mode = cpu_mode });
}

/* A file that was deleted, or is in a container, is within reach only through a descriptor that we hold. */
static void add_if_unreachable(struct lp_session *session, const char *path, int fd)
{
	struct lp_capture_header *header = &session->header;
	LP_SCOPED(lp_binary) *binary = NULL;

	if (lp_path_leads_to(path, fd))
		return;
	const char *reach = lp_arena_format(&header->arena, "/proc/self/fd/%d", fd);
	LP_SCOPED(lp_error) *unreadable = lp_binary_open(reach, &(struct lp_binary_options){ .name = path }, &binary);

	if (unreadable)
		return;
	LP_EACH(known, &header->build_ids)
		if (strcmp(known->path, path) == 0 && lp_build_id_equal(&known->build_id, lp_binary_build_id(binary)))
			return;
	LP_PUSH(&header->build_ids, { lp_arena_strdup(&header->arena, path), *lp_binary_build_id(binary),
				      PERF_RECORD_MISC_USER, reach, session->files.root });
}

static struct lp_error *add_unreachable_files(struct lp_session *session)
{
	const struct lp_scope_file *file = NULL;

	for (size_t i = 0; session->pids.count && (i == 0 || file); i++) {
		LP_TRY(lp_scope_file_at(&session->files, i, &file));
		if (file)
			add_if_unreachable(session, file->name, file->fd);
	}
	return NULL;
}

static void add_kernel_build_ids(struct lp_capture_header *header)
{
	LP_SCOPED(lp_loaded_modules) modules = { 0 };

	add_build_id(header, "[kernel.kallsyms]", lp_kernel_build_id(NULL), PERF_RECORD_MISC_KERNEL);
	lp_error_free(lp_loaded_modules_read(&modules));
	LP_EACH(module, &modules) {
		LP_SCOPED_FREE char *name = lp_format("[%s]", module->name);

		add_build_id(header, name, lp_kernel_build_id(module->name), PERF_RECORD_MISC_KERNEL);
	}
}

static void add_catalog(struct lp_session *session, const struct lp_catalog *catalog)
{
	LP_SCOPED(lp_text) encoded = { 0 };

	if (!catalog->events.count)
		return;
	lp_catalog_encode(catalog, &encoded);
	lp_session_add_section(session, LP_CATALOG_SECTION, lp_text_view(&encoded));
}

static struct lp_error *copy_tracefs_file(struct lp_session *session, const char *path, const char **ret)
{
	LP_SCOPED(lp_text) text = { 0 };

	LP_TRY(lp_tracefs_read(session->tracefs, path, &text));
	*ret = lp_arena_strdup(&session->header.arena, lp_text_string(&text));
	return NULL;
}

static void describe_machine(struct lp_capture_header *header)
{
	struct utsname machine;

	uname(&machine);
	header->host = lp_arena_strdup(&header->arena, machine.nodename);
	header->release = lp_arena_strdup(&header->arena, machine.release);
	header->arch = lp_arena_strdup(&header->arena, machine.machine);
	header->wall_time = lp_wall_clock_ns();
	header->own_time = lp_monotonic_ns();
	header->cpu_count = sysconf(_SC_NPROCESSORS_CONF);
}

static void add_plan(struct lp_session *session, const struct lp_plan *plan)
{
	const struct lp_target *target = plan->target;

	add_catalog(session, &plan->catalog);
	if (target->kind != LP_TARGET_FILE)
		return;
	add_if_unreachable(session, target->name, lp_binary_fd(target->binary));
	add_build_id(&session->header, target->name, *lp_binary_build_id(target->binary), PERF_RECORD_MISC_USER);
}

void lp_session_extend_header(struct lp_session *session, size_t first_event)
{
	for (size_t i = first_event; i < session->events.count; i++) {
		struct lp_session_event *event = &session->events.items[i];

		event->header_index = session->header.events.count;
		add_event(&session->header, event->recorded, event->format);
		if (event->plan && event->planned == event->plan->events.items)
			add_plan(session, event->plan);
	}
}

struct lp_error *lp_stream_fill_header(const struct lp_stream *stream)
{
	struct lp_session *session = stream->session;
	struct lp_capture_header *header = &session->header;

	describe_machine(header);
	LP_APPEND(&header->command_line, &session->options.command_line);
	LP_TRY(add_unreachable_files(session));
	lp_session_extend_header(session, 0);
	add_event(header, stream->side_band, NULL);
	add_catalog(session, &session->lasting_catalog);
	if (stream->sees_kernel)
		add_kernel_build_ids(header);
	if (!session->tracefs)
		return NULL;
	LP_TRY(copy_tracefs_file(session, "events/header_page", &header->header_page));
	return copy_tracefs_file(session, "events/header_event", &header->header_event);
}
