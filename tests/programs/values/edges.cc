/* Values at the edges of what can be read: very long, all zeros, and next to memory that is not there. */
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <sys/mman.h>

#define PROBED extern "C" __attribute__((noipa))

struct tile {
	int shade;
	char paint[3000];
};

PROBED int mix(const tile *a, const tile *b, const tile *c)
{
	return a->shade + b->shade + c->shade;
}

PROBED int send_text(int id, const char *head, const char *const *parts, const char *tail)
{
	return id + (head == tail) + !parts;
}

PROBED size_t show(int id, const std::string_view &text, const std::span<int> &numbers, const char *word)
{
	return id + text.size() + numbers.size() + !word;
}

PROBED int peek(int id, const int *number)
{
	return id + !number;
}

static char *repeated(char letter, size_t count)
{
	return strdup(std::string(count, letter).c_str());
}

/* Copies the bytes to just before a page that cannot be read. */
static char *at_edge(const void *bytes, size_t size)
{
	char *pages = (char *)mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(pages + 4096, 4096, PROT_NONE);
	return (char *)memcpy(pages + 4096 - size, bytes, size);
}

int main()
{
	tile *full = (tile *)repeated('\xff', sizeof(tile));
	const char *parts[6];

	mix(full, full, full);
	for (size_t size : { 5, 4090, 4096, 4097, 9000 }) {
		for (int i = 0; i < 6; i++)
			parts[i] = repeated((char)('a' + i), size);
		send_text((int)size, repeated('h', size), parts, "end");
	}
	send_text(0, nullptr, nullptr, "end");

	static const int numbers[] = { 4, 0, 6 };
	char zeros[] = { 0, 0, 0, 1 };
	char *hole = at_edge("x", 1) + 1;

	show(1, { at_edge("abc", 3), 3 }, { (int *)at_edge(numbers, sizeof(numbers)), 3 }, at_edge("last", 5));
	show(2, { zeros, 3 }, { (int *)at_edge(numbers, sizeof(numbers)), 4 }, "");
	show(3, { hole, 3 }, { (int *)hole, 1 }, hole);

	peek(1, numbers);
	peek(2, numbers + 1);
	peek(3, nullptr);
	peek(4, (int *)hole);
}
