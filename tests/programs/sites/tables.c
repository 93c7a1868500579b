/* Indirect jumps whose targets are hard to know. The marked lines follow one, and the program says how often each ran.
 */
#include <stdio.h>

enum { ROUNDS = 60 };

volatile long sink;

__attribute__((noinline)) long interpret(const unsigned char *codes, const long *cells)
{
	long sum = 0;

	for (int i = 0; i < ROUNDS; i++) {
		switch (codes[i]) {
		case 0:
			sum += cells[1] * 3;
			break;
		case 1:
			sum ^= cells[2] + 7;
			break;
		case 2:
			sum -= cells[3] * 5;
			break;
		case 3:
			sum *= cells[4] & 1;
			break;
		case 5:
		case 6:
			break;
		default:
			__builtin_unreachable();
		}
		sink = cells[sum & 7]; /* past a hole in the table */
		sink = cells[sink & 7];
	}
	return sum;
}

__attribute__((noinline)) void resume(const long *cells, int round)
{
	static void *place = &&start;

	goto *place;
start:
	sink = round;
	if (round & 1)
		sink = 5;
again:
	sink = cells[round & 7]; /* at a stored label */
	sink = cells[sink & 7];
	place = round % 10 ? &&again : &&start;
}

int main(void)
{
	static long cells[8] = { 1, 2, 3, 4, 5, 6, 7 };
	unsigned char codes[ROUNDS];

	for (int i = 0; i < ROUNDS; i++)
		codes[i] = "\0\1\2\3\5\6"[i % 6];
	sink = interpret(codes, cells);
	for (int i = 0; i < ROUNDS; i++)
		resume(cells, i);
	printf("%d\n", ROUNDS);
	return 0;
}
