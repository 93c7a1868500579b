/* ELF files that exist only in memory: one that another embeds, or one that is made from sections. */
#include "elf_file.h"

#include "internal/base/file.h"
#include "internal/base/text.h"

#include <errno.h>
#include <sys/mman.h>

/* Through a descriptor, so that libdwelf unpacks it as it does any file. */
static struct lp_error *open_bytes(const struct lp_elf_file *owner, const char *section, struct lp_text *bytes,
				   struct lp_elf_file **ret)
{
	LP_SCOPED_FREE char *name = lp_format("the %s of %s", section, owner->path);
	LP_SCOPED_FD int fd = memfd_create(section, MFD_CLOEXEC);

	if (fd < 0)
		return lp_error_system(errno, "cannot read %s", name);
	LP_TRY(lp_text_flush(bytes, fd));
	return lp_elf_file_adopt(lp_take_fd(&fd), name, ret);
}

struct lp_error *lp_elf_file_open_embedded(const struct lp_elf_file *owner, const char *section,
					   struct lp_elf_file **ret)
{
	const Elf_Data *data = elf_getdata(lp_elf_section_named(owner, section, NULL), NULL);
	LP_SCOPED(lp_text) bytes = { 0 };

	*ret = NULL;
	if (!data || !data->d_buf)
		return NULL;
	lp_text_bytes(&bytes, data->d_buf, data->d_size);
	return open_bytes(owner, section, &bytes, ret);
}

static void align(struct lp_text *file)
{
	lp_text_repeat(file, 0, -file->size % sizeof(uint64_t));
}

static void add_section(struct lp_text *file, struct lp_text *headers, Elf64_Shdr header, const void *bytes,
			size_t size)
{
	header.sh_offset = file->size;
	header.sh_size = size;
	lp_text_bytes(headers, &header, sizeof(header));
	lp_text_bytes(file, bytes, size);
	align(file);
}

struct lp_error *lp_elf_file_make(const struct lp_elf_file *owner, const char *source,
				  const struct lp_made_section *sections, size_t count, struct lp_elf_file **ret)
{
	LP_SCOPED(lp_text) file = { 0 };
	LP_SCOPED(lp_text) headers = { 0 };
	LP_SCOPED(lp_text) names = { 0 };
	Elf64_Ehdr header = owner->header;

	lp_text_repeat(&file, 0, sizeof(header));
	lp_text_repeat(&headers, 0, sizeof(Elf64_Shdr));
	lp_text_char(&names, 0);
	for (size_t i = 0; i < count; i++) {
		Elf64_Shdr section = sections[i].header;

		section.sh_name = names.size;
		lp_write_string(&names, sections[i].name);
		add_section(&file, &headers, section, sections[i].bytes.data, sections[i].bytes.size);
	}
	add_section(&file, &headers, (Elf64_Shdr){ .sh_type = SHT_STRTAB }, names.data, names.size);
	header.e_phoff = header.e_phnum = 0;
	header.e_shoff = file.size;
	header.e_shnum = count + 2;
	header.e_shstrndx = count + 1;
	memcpy(file.data, &header, sizeof(header));
	lp_text_bytes(&file, headers.data, headers.size);
	return open_bytes(owner, source, &file, ret);
}
