/* The symbolizer's life, and which dso a mapping belongs to. */
#include "dso.h"
#include "kept.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <unistd.h>

#define KERNEL_NAME "[kernel.kallsyms]"
#define GUEST_KERNEL_NAME "[guest.kernel.kallsyms]"

static void dso_init(struct lp_dso_state *dso, struct lp_symbolizer *symbolizer, enum lp_dso_kind kind)
{
	dso->kind = kind;
	dso->symbolizer = symbolizer;
	dso->lock =
		(pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; /* mostly held for less than a sleep costs */
	dso->kept_descriptions = LP_MAP_OF(struct lp_description);
	dso->rows = LP_MAP_OF(const struct lp_cfi_row *);
	dso->gaps = LP_MAP_OF(int64_t);
	dso->paths = LP_MAP_OF(const struct lp_source_path *);
	dso->locations = LP_MAP_OF(struct lp_location);
	dso->functions = LP_MAP_OF(struct lp_function);
}

static void dso_release(struct lp_dso_state *dso)
{
	pthread_mutex_destroy(&dso->lock);
	lp_error_free(dso->failure);
	lp_frame_finder_free(dso->frames);
	lp_binary_free(dso->binary);
	LP_RELEASE(&dso->jit_ranges);
	LP_RELEASE(&dso->jit_names);
	lp_map_release(&dso->kept_descriptions);
	lp_map_release(&dso->rows);
	lp_map_release(&dso->gaps);
	lp_map_release(&dso->locations);
	lp_map_release(&dso->functions);
	lp_map_release(&dso->paths);
	lp_text_release(&dso->function_key);
	lp_arena_release(&dso->arena);
}

static struct lp_error *check_options(const struct lp_symbol_options *options)
{
	const char *const kernels[] = { options->vmlinux, options->guest_vmlinux };

	if (options->symfs && access(options->symfs, F_OK) != 0)
		return lp_error_new(LP_NOT_FOUND, "cannot find the folder %s, which --symfs names", options->symfs);
	for (size_t i = 0; i < LP_COUNT(kernels); i++) {
		LP_SCOPED(lp_binary) *kernel = NULL;

		if (kernels[i])
			LP_TRY(lp_binary_open(kernels[i], NULL, &kernel));
	}
	return NULL;
}

static struct lp_error *read_named_kallsyms(const char *path, struct lp_kallsyms_file *file)
{
	file->was_read = path;
	return path ? lp_kallsyms_read(path, &file->symbols) : NULL;
}

struct lp_error *lp_symbolizer_new(const struct lp_symbol_options *options, const struct lp_notices *notices,
				   struct lp_symbolizer **ret)
{
	LP_TRY(check_options(options));
	LP_SCOPED(lp_symbolizer) *symbolizer = LP_NEW(struct lp_symbolizer);

	symbolizer->options = *options;
	symbolizer->notices = notices;
	symbolizer->dsos = LP_MAP_OF(struct lp_dso_state);
	symbolizer->headers = LP_MAP_OF(struct lp_header_index);
	symbolizer->paths = LP_MAP_OF(struct lp_source_path);
	symbolizer->basenames = LP_MAP_OF(struct lp_source_path *);
	symbolizer->nowhere = LP_NEW(struct lp_dso_state);
	dso_init(symbolizer->nowhere, symbolizer, LP_DSO_MEMORY);
	pthread_mutex_init(&symbolizer->lock, NULL);
	LP_TRY(read_named_kallsyms(options->kallsyms, &symbolizer->kallsyms));
	LP_TRY(read_named_kallsyms(options->guest_kallsyms, &symbolizer->guest_kallsyms));
	*ret = LP_TAKE(symbolizer);
	return NULL;
}

void lp_symbolizer_free(struct lp_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	LP_EACH(dso, &symbolizer->dsos.values)
		dso_release(*dso);
	LP_EACH_VALUE(struct lp_header_index, index, &symbolizer->headers) {
		lp_map_release(&index->files);
		lp_map_release(&index->kept);
	}
	dso_release(symbolizer->nowhere);
	free(symbolizer->nowhere);
	lp_map_release(&symbolizer->dsos);
	lp_map_release(&symbolizer->headers);
	lp_map_release(&symbolizer->paths);
	lp_map_release(&symbolizer->basenames);
	lp_map_release(&symbolizer->hints);
	lp_kallsyms_release(&symbolizer->kallsyms.symbols);
	lp_kallsyms_release(&symbolizer->guest_kallsyms.symbols);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[stack", "[heap]",    "[anon:" };

	for (size_t i = 0; i < LP_COUNT(prefixes); i++)
		if (lp_starts_with(path, prefixes[i]))
			return true;
	return !path[0];
}

static bool is_kernel_mode(uint8_t cpu_mode)
{
	return cpu_mode == PERF_RECORD_MISC_KERNEL || cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL;
}

static enum lp_dso_kind kind_of(const struct lp_change *mmap)
{
	if (mmap->is_symbol)
		return LP_DSO_ONE_SYMBOL;
	if (lp_starts_with(mmap->name, "[kernel.kallsyms") || lp_starts_with(mmap->name, "[guest.kernel.kallsyms"))
		return LP_DSO_KERNEL;
	if (is_kernel_mode(mmap->cpu_mode))
		return mmap->name[0] == '/' || mmap->name[0] == '[' ? LP_DSO_MODULE : LP_DSO_ONE_SYMBOL;
	if (is_anonymous(mmap->name))
		return mmap->is_data ? LP_DSO_MEMORY : LP_DSO_JIT;
	if (strcmp(mmap->name, "[vdso]") == 0)
		return LP_DSO_VDSO;
	return mmap->name[0] == '[' ? LP_DSO_MEMORY : LP_DSO_FILE;
}

static char *path_of(const struct lp_change *mmap, enum lp_dso_kind kind)
{
	if (kind == LP_DSO_JIT)
		return lp_format("/tmp/perf-%d.map", mmap->pid);
	if (kind == LP_DSO_KERNEL)
		return lp_strndup(mmap->name, strcspn(mmap->name, "]") + 1);
	return lp_strdup(mmap->name);
}

static const char *name_of(struct lp_dso_state *dso, const struct lp_change *mmap)
{
	const char *base = lp_basename(dso->dso.path), *suffix = strstr(base, ".ko");

	if (dso->kind == LP_DSO_JIT)
		return lp_arena_format(&dso->arena, "[JIT] tid %d", mmap->pid);
	if (dso->kind == LP_DSO_KERNEL)
		return lp_starts_with(base, "[guest") ? GUEST_KERNEL_NAME : KERNEL_NAME;
	if (dso->kind != LP_DSO_MODULE || !suffix)
		return base;
	char *name = lp_arena_format(&dso->arena, "[%.*s]", (int)(suffix - base), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* A kernel's record names a symbol after the bracket, and has that symbol's address in place of an offset. */
static const char *anchor_of(const struct lp_change *mmap)
{
	const char *bracket = strchr(mmap->name, ']');

	return bracket && bracket[1] && mmap->file_offset ? bracket + 1 : NULL;
}

static uint64_t start_offset(const struct lp_change *mmap, enum lp_dso_kind kind)
{
	if (kind == LP_DSO_FILE)
		return mmap->file_offset;
	if (kind == LP_DSO_KERNEL && anchor_of(mmap))
		return mmap->runtime_start - mmap->file_offset;
	return kind == LP_DSO_KERNEL || kind == LP_DSO_JIT || kind == LP_DSO_MEMORY ? mmap->runtime_start : 0;
}

static struct lp_header_index *index_of(struct lp_symbolizer *symbolizer, const struct lp_capture_header *header)
{
	struct lp_header_index *index = lp_map_insert(&symbolizer->headers, &header, sizeof(header), NULL);

	index->files.value_size = sizeof(size_t);
	index->kept.value_size = sizeof(struct lp_bytes);
	/* The header of a live stream grows. */
	for (; header && index->file_count < header->build_ids.count; index->file_count++) {
		const char *path = header->build_ids.items[index->file_count].path;

		index->root = index->root ?: header->build_ids.items[index->file_count].root;
		*(size_t *)lp_map_insert(&index->files, path, strlen(path), NULL) = index->file_count;
	}
	for (; header && index->section_count < header->sections.count; index->section_count++)
		lp_kept_index(&header->sections.items[index->section_count], &index->kept, symbolizer->notices);
	return index;
}

static const struct lp_capture_file_id *listed_file(const struct lp_capture_header *header,
						    const struct lp_change *mmap, const struct lp_header_index *index,
						    const char *path, enum lp_dso_kind kind)
{
	const size_t *place = lp_map_find(&index->files, path, strlen(path));

	if (place)
		return &header->build_ids.items[*place];
	/* perf lists the kernel under the path of its vmlinux, if it found one. */
	for (size_t i = 0; kind == LP_DSO_KERNEL && i < index->file_count; i++) {
		const struct lp_capture_file_id *file = &header->build_ids.items[i];

		if (file->cpu_mode == mmap->cpu_mode && strstr(lp_basename(file->path), "vmlinux"))
			return file;
	}
	return NULL;
}

void lp_dso_key(struct lp_text *out, const char *path, const struct lp_build_id *build_id)
{
	lp_write_string(out, path);
	lp_text_bytes(out, build_id->bytes, build_id->size);
}

static void dso_set_up(struct lp_dso_state *dso, const struct lp_change *mmap)
{
	dso->dso.name = name_of(dso, mmap);
	dso->dso.is_kernel = is_kernel_mode(mmap->cpu_mode);
	dso->dso.is_guest =
		mmap->cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL || mmap->cpu_mode == PERF_RECORD_MISC_GUEST_USER;
	dso->anchor = dso->kind == LP_DSO_KERNEL ? lp_arena_strdup(&dso->arena, anchor_of(mmap)) : NULL;
	dso->runtime_base = mmap->runtime_start - start_offset(mmap, dso->kind);
	dso->size = mmap->size;
}

static void set_reach(struct lp_dso_state *dso, const struct lp_capture_file_id *listed, const char *root)
{
	if (listed) {
		dso->reach = listed->reach;
		dso->root = listed->root;
	} else if (root && dso->kind == LP_DSO_FILE && dso->dso.build_id.size) {
		/* A library that a container loaded after the recording began. */
		dso->reach = lp_arena_format(&dso->arena, "%s%s", root, dso->dso.path);
		dso->root = root;
	}
}

static struct lp_dso_state *dso_of(struct lp_symbolizer *symbolizer, const struct lp_capture_header *header,
				   const struct lp_change *mmap)
{
	enum lp_dso_kind kind = kind_of(mmap);
	LP_SCOPED_FREE char *path = path_of(mmap, kind);
	LP_SCOPED(lp_text) key = { 0 };
	bool is_new;

	pthread_mutex_lock(&symbolizer->lock);
	struct lp_header_index *index = index_of(symbolizer, header);
	const struct lp_capture_file_id *listed = listed_file(header, mmap, index, path, kind);
	const struct lp_build_id *build_id = mmap->build_id.size || !listed ? &mmap->build_id : &listed->build_id;

	lp_dso_key(&key, path, build_id);
	struct lp_dso_state *dso = lp_map_insert(&symbolizer->dsos, key.data, key.size, &is_new);
	struct lp_bytes *kept = lp_map_find(&index->kept, key.data, key.size);
	struct lp_bytes unread = kept ? *kept : (struct lp_bytes){ 0 };

	if (kept)
		kept->size = 0;
	if (is_new) {
		dso_init(dso, symbolizer, kind);
		dso->dso.path = lp_map_key(&symbolizer->dsos, dso, NULL);
		dso->dso.build_id = *build_id;
		dso->header = header;
		dso_set_up(dso, mmap);
		set_reach(dso, listed, index->root);
	}
	pthread_mutex_unlock(&symbolizer->lock);
	if (unread.size)
		lp_kept_decode(dso, unread);
	return dso;
}

struct lp_mapping lp_symbolizer_map(struct lp_symbolizer *symbolizer, const struct lp_capture_header *header,
				    const struct lp_change *mmap)
{
	enum lp_dso_kind kind = kind_of(mmap);
	struct lp_mapping mapping = { .dso = &dso_of(symbolizer, header, mmap)->dso,
				      .runtime_start = mmap->runtime_start,
				      .offset = start_offset(mmap, kind) };

	/* Where addresses were hidden from the recorder, the kernel's record has no size. */
	if (__builtin_add_overflow(mmap->runtime_start, mmap->size, &mapping.runtime_end) ||
	    (!mmap->size && kind == LP_DSO_KERNEL))
		mapping.runtime_end = UINT64_MAX;
	return mapping;
}

struct lp_dso_state *lp_symbolizer_file(struct lp_symbolizer *symbolizer, const char *path,
					const struct lp_build_id *build_id)
{
	struct lp_change mmap = { .name = path ?: "[unknown]", .build_id = *build_id, .is_data = true };

	return dso_of(symbolizer, NULL, &mmap);
}
