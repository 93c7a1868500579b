/* Variables whose described places are out of date, and others like them whose places are not. */
#include <stdio.h>

#define KEEP __attribute__((noinline))

volatile int sink;

KEEP void fetch(int *out)
{
	*out = 40 + 0 * sink;
}

static void advance(int *position, int by)
{
	*position += by;
}

KEEP int promoted(const int *steps, int count, int *end)
{
	int position = 0;

	advance(&position, steps[0]);
	advance(&position, steps[1]);
	for (int i = 0; i < count; i++) {
		sink = i; /* in a register */
		position += steps[i];
	}
	*end = position;
	return count;
}

KEEP int counted_down(int rounds)
{
	int left;

	fetch(&left);
	for (int i = 0; i < rounds; i++) {
		left = left * 3 - 1;
		sink = left; /* never stored again */
	}
	return 0;
}

KEEP int lent(void)
{
	int got;

	fetch(&got);
	sink = got + 1; /* filled by a callee */
	got = 7;
	fetch(&got);
	sink = 0; /* read again */
	printf("%d\n", got);
	if (got > 10)
		got = 10;
	sink = got; /* clamped */
	return 0;
}

KEEP int published(const char *text)
{
	int parsed;

	sscanf(text, "%d", &parsed);
	sink = parsed & 0x7f;
	sink = 0; /* a library may still read it */
	return puts(text) + 1;
}

KEEP int unassigned(int n)
{
	int later, either;
	struct {
		int x, y;
	} point;

	sink = 0; /* before any store */
	if (n > 1)
		either = 1;
	else
		either = 2;
	later = n + 5;
	point.x = point.y = n;
	for (int i = 0; i < 2; i++) {
		int fresh = later + i; /* a new round */

		sink = fresh * either * point.x; /* all stored */
	}
	return sink = 0;
}

KEEP int narrowed(int i)
{
	unsigned char byte = i;
	unsigned short eighth = (unsigned short)i >> 3;
	unsigned char rest = byte % 7;
	unsigned char third = i >> 16;

	sink = 0; /* narrowed */
	return i;
}

KEEP unsigned padded(unsigned a, unsigned b, unsigned *cells)
{
	cells[b & 3] += a;
	if (__builtin_expect(b % 2, 0)) {
		a += (b >> 2) ^ 29; /* after padding */
		cells[a & 3] += 5;
		return a * 9;
	}
	return b ^ 25;
}

int main(int argc, char **argv)
{
	int steps[] = { 4 * argc, 5, 6 }, end;
	unsigned cells[4] = { 0 };

	promoted(steps, argc + 2, &end);
	sink = 0;
	counted_down(argc + 2);
	sink = 0;
	lent();
	published("300");
	sink = 0;
	unassigned(argc);
	narrowed(-1234567 * argc);
	narrowed(100 * argc);
	return padded(78 * argc, 13 * argc, cells) == 0;
}
