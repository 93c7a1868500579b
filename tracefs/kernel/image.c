/* The running kernel's image: its build id and its memory. */
#include "internal/tracefs/kernel.h"

#include "internal/base/file.h"
#include "internal/tracefs/features.h"

#include <elf.h>
#include <errno.h>
#include <unistd.h>

enum { MAX_READ_SIZE = 1 << 26 };

const char *lp_kernel_file(struct lp_text *text, const char *format, ...)
{
	LP_SCOPED_FREE char *path = LP_FORMAT_ARGUMENTS(format);

	lp_error_free(lp_file_read(path, MAX_READ_SIZE, text));
	return lp_text_string(text);
}

static struct lp_bytes read_padded(struct lp_cursor *notes, uint32_t size)
{
	struct lp_bytes bytes = lp_read_bytes(notes, size);

	lp_read_bytes(notes, -size % 4);
	return bytes;
}

struct lp_build_id lp_kernel_build_id(const char *module)
{
	LP_SCOPED(lp_text) text = { 0 };
	struct lp_build_id id = { 0 };

	if (module)
		lp_kernel_file(&text, "/sys/module/%s/notes/.note.gnu.build-id", module);
	else
		lp_kernel_file(&text, "/sys/kernel/notes");
	for (struct lp_cursor notes = { .rest = { (uint8_t *)text.data, text.size } }; notes.rest.size && !id.size;) {
		Elf64_Nhdr header;

		lp_read_into(&notes, &header, sizeof(header));
		struct lp_bytes owner = read_padded(&notes, header.n_namesz),
				body = read_padded(&notes, header.n_descsz);

		if (header.n_type == NT_GNU_BUILD_ID && owner.size == sizeof(ELF_NOTE_GNU) && body.size &&
		    body.size <= sizeof(id.bytes) && memcmp(owner.data, ELF_NOTE_GNU, owner.size) == 0)
			memcpy(id.bytes, body.data, id.size = body.size);
	}
	return id;
}

bool lp_kernel_has_module(const char *name)
{
	LP_SCOPED_FREE char *state = lp_format("/sys/module/%s/initstate", name);

	return access(state, F_OK) == 0;
}

static bool read_at(int fd, void *destination, size_t size, uint64_t offset)
{
	return pread(fd, destination, size, offset) == (ssize_t)size;
}

struct lp_error *lp_kernel_read_memory(uint64_t runtime_address, size_t size, struct lp_text *out)
{
	LP_SCOPED_FD int fd = -1;
	Elf64_Ehdr file;
	Elf64_Phdr segment;

	if (size > MAX_READ_SIZE)
		return lp_error_new(LP_LIMIT, "%zu bytes of kernel memory are past the limit of %d", size,
				    MAX_READ_SIZE);
	LP_TRY(lp_file_open("/proc/kcore", &fd));
	if (!read_at(fd, &file, sizeof(file), 0))
		return lp_error_system(errno, "cannot read /proc/kcore");
	for (size_t i = 0;
	     i < file.e_phnum && read_at(fd, &segment, sizeof(segment), file.e_phoff + i * sizeof(segment)); i++) {
		uint64_t offset = runtime_address - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || offset >= segment.p_filesz || size > segment.p_filesz - offset)
			continue;
		lp_text_grow(out, size);
		if (!read_at(fd, out->data + out->size, size, segment.p_offset + offset))
			return lp_error_system(errno, "cannot read /proc/kcore");
		out->size += size;
		return NULL;
	}
	return lp_error_new(LP_NOT_FOUND, "/proc/kcore has nothing at %#llx", (unsigned long long)runtime_address);
}

bool lp_kernel_is_locked_down(void)
{
	LP_SCOPED(lp_text) modes = { 0 };

	return strstr(lp_kernel_file(&modes, "/sys/kernel/security/lockdown"), "[confidentiality]");
}
