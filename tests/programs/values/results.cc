/* Functions that answer through their parameters. */
#include <cstring>
#include <string>

#define PROBED extern "C" __attribute__((noinline))
#define KEEP(x) asm volatile("" : : "r"(x) : "memory")

struct range {
	int low, high;
};

struct writer {
	int *next;
	long room[3];
};

int calls;

PROBED int split(int whole, int *rest, range *bounds)
{
	*rest = whole % 10;
	*bounds = { whole - 1, whole + 1 };
	calls++;
	return whole / 10;
}

PROBED void fill(char *buffer, const char *text, int at)
{
	strcpy(buffer, text);
	KEEP(at);
}

/* Each call has a place of its own, and is under way while the deeper ones end. */
PROBED int descend(int depth, int *mine)
{
	int below = -1;

	if (depth)
		descend(depth - 1, &below);
	KEEP(&below);
	*mine = depth * 100;
	return below;
}

PROBED void put(writer by_value, std::string owned)
{
	*by_value.next = (int)owned.size();
	by_value.next = nullptr;
	owned.assign(40, '-');
	KEEP(&by_value);
}

int main(int count, char **)
{
	int rest = -1;
	range bounds = { 0, 0 };
	char buffer[16] = "old";

	KEEP(&bounds); /* or gcc 14 leaves out its zeros, which nobody reads */
	KEEP(split(count + 41, &rest, &bounds));
	KEEP(split(count + 76, &rest, &bounds));
	fill(buffer, "new", count);
	KEEP(descend(count + 1, &rest));
	put({ &rest, {} }, std::string(count + 19, 'x'));
	KEEP(buffer);
}
