/* Side-band records for what the kernel does not report: all that came before the recording, modules, and losses. */
#include "internal/tracefs/process.h"

#include "internal/tracefs/kernel.h"
#include "internal/tracefs/records.h"

#include <limits.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

enum { KERNEL_PID = -1 };

struct task_ids {
	int32_t pid, tid;
};

struct range {
	uint64_t runtime_start, size, offset;
};

struct made_record {
	uint32_t type;
	uint16_t misc;
	struct task_ids task;
	struct lp_bytes fields;
	const char *name; /* follows the fields; NULL for none */
};

#define FIELDS(variable) ((struct lp_bytes){ (const uint8_t *)&(variable), sizeof(variable) })

static void add_record(struct lp_made_records *out, struct made_record record)
{
	struct {
		struct task_ids task;
		uint64_t time, cpu, id;
	} sample_id = { record.task, out->time, 0, out->id };
	size_t length = record.name ? strnlen(record.name, PATH_MAX - 1) : 0;
	size_t padding = record.name ? 8 - length % 8 : 0;
	struct perf_event_header header = {
		record.type, record.misc, sizeof(header) + record.fields.size + length + padding + sizeof(sample_id)
	};

	lp_text_bytes(&out->bytes, &header, sizeof(header));
	lp_text_bytes(&out->bytes, record.fields.data, record.fields.size);
	lp_text_bytes(&out->bytes, record.name, length);
	lp_text_repeat(&out->bytes, '\0', padding);
	lp_text_bytes(&out->bytes, &sample_id, sizeof(sample_id));
}

void lp_make_thread_records(struct lp_made_records *out, int pid)
{
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	lp_threads_list(pid, &tids);
	LP_EACH(tid, &tids) {
		LP_SCOPED(lp_text) name = { 0 };
		struct task_ids task = { pid, *tid };

		if (!*lp_kernel_file(&name, "/proc/%d/task/%d/comm", pid, *tid))
			continue;
		name.size--; /* its newline */
		add_record(out, (struct made_record){ PERF_RECORD_COMM, 0, task, FIELDS(task), lp_text_string(&name) });
	}
}

void lp_mmap2_set_build_id(struct lp_mmap2_fields *fields, uint16_t *misc, const struct lp_build_id *build_id)
{
	if (!build_id->size || build_id->size > sizeof(fields->build_id.bytes))
		return;
	*misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	memset(&fields->build_id, 0, sizeof(fields->build_id));
	memcpy(fields->build_id.bytes, build_id->bytes, fields->build_id.size = build_id->size);
}

void lp_make_mapping_record(struct lp_made_records *out, int pid, const struct lp_process_mapping *mapping)
{
	struct lp_mmap2_fields fields = { .pid = pid,
					  .tid = pid,
					  .runtime_start = mapping->runtime_start,
					  .size = mapping->runtime_end - mapping->runtime_start,
					  .file_offset = mapping->file_offset,
					  .file = { mapping->major, mapping->minor, .inode = mapping->inode },
					  .protection = mapping->protection,
					  .flags = mapping->is_shared ? MAP_SHARED : MAP_PRIVATE };
	uint16_t misc = PERF_RECORD_MISC_USER | (mapping->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);

	lp_mmap2_set_build_id(&fields, &misc, &mapping->build_id);
	add_record(out, (struct made_record){ PERF_RECORD_MMAP2,
					      misc,
					      { pid, pid },
					      FIELDS(fields),
					      mapping->path[0] ? mapping->path : "//anon" });
}

static void add_kernel_mapping(struct lp_made_records *out, const char *name, struct range range)
{
	struct {
		struct task_ids task;
		struct range range;
	} fields = { { KERNEL_PID, 0 }, range };

	/* Where kptr_restrict hides the address, no record is better than a wrong one. */
	if (range.runtime_start)
		add_record(out, (struct made_record){ PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, fields.task,
						      FIELDS(fields), name });
}

/* As readers expect, the name ends in a symbol whose run-time address is in place of the offset: that undoes KASLR. */
void lp_make_kernel_record(struct lp_made_records *out)
{
	uint64_t text = lp_kernel_symbol_address("_text"); /* arm64 has none in Linux 6.1 */
	uint64_t start = text ?: lp_kernel_symbol_address("_stext");

	if (start)
		add_kernel_mapping(out, text ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext",
				   (struct range){ start, lp_kernel_symbol_address("_etext") - start, start });
}

void lp_make_module_record(struct lp_made_records *out, const char *name, uint64_t runtime_address, uint64_t size)
{
	LP_SCOPED_FREE char *bracketed = lp_format("[%s]", name);

	add_kernel_mapping(out, bracketed, (struct range){ runtime_address, size, 0 });
}

void lp_make_lost_record(struct lp_made_records *out, uint64_t lost, bool is_bound)
{
	add_record(out, (struct made_record){ PERF_RECORD_LOST_SAMPLES, is_bound ? LP_MISC_LOSS_IS_BOUND : 0,
					      .fields = FIELDS(lost) });
}
