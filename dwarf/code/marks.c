/* USDT marks, from the notes that sys/sdt.h leaves. */
#include "internal/dwarf/code.h"

#include <gelf.h>

enum { NT_STAPSDT = 3 };

static void add_mark(struct lp_binary *binary, struct lp_bytes note, struct lp_marks *marks)
{
	struct lp_cursor cursor = { .rest = note };
	struct lp_mark mark = { .link_address = lp_read_u64(&cursor) };
	uint64_t base = lp_read_u64(&cursor);
	const struct lp_section *section = lp_binary_section_named(binary, ".stapsdt.base");

	mark.semaphore = lp_read_u64(&cursor);
	mark.provider = lp_read_string(&cursor);
	mark.name = lp_read_string(&cursor);
	mark.arguments = lp_read_string(&cursor);
	if (cursor.overrun || !mark.link_address)
		return;
	/* A tool that moves the sections does not update the note. */
	if (section) {
		mark.link_address += section->link_address - base;
		mark.semaphore += mark.semaphore ? section->link_address - base : 0;
	}
	LP_PUSH(marks, mark);
}

void lp_binary_marks(struct lp_binary *binary, struct lp_marks *marks)
{
	static const char owner[] = "stapsdt";
	size_t name, body;
	GElf_Nhdr note;

	LP_EACH_SECTION(section, lp_binary_elf(binary)) {
		Elf_Data *data = section.header.sh_type == SHT_NOTE ? elf_getdata(section.contents, NULL) : NULL;

		for (size_t next = 0; data && (next = gelf_getnote(data, next, &note, &name, &body));) {
			const uint8_t *bytes = data->d_buf;

			if (note.n_type == NT_STAPSDT && note.n_namesz == sizeof(owner) &&
			    !memcmp(bytes + name, owner, sizeof(owner)))
				add_mark(binary, (struct lp_bytes){ bytes + body, note.n_descsz }, marks);
		}
	}
}
