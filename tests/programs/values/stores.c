/* Stores that compilers merge or put in another order. Of four in a row, two have been made at the marked line. */
#include "opaque.h"

struct job {
	int first, second, third, fourth;
	long kept;
	struct job *next;
	long *cell, cells[4];
} totals = { 1, 2, 3, 4, 9 };

volatile int sink;

OPAQUE void fill(struct job *job, int n)
{
	job->first = n + 10;
	job->second = n + 11;
	job->third = n * sink; /* between */
	job->fourth = n;
}

OPAQUE void fill_next(struct job *job, int n)
{
	job->next->first = n + 10;
	job->next->second = n * 12;
	job->next->third = n + 29; /* behind */
	job->next->fourth = n;
	sink = job->kept;
}

OPAQUE void count(int n)
{
	totals.first += n * 10;
	totals.second += n * 10;
	totals.third += n * sink + 5; /* counted */
	totals.fourth += n;
}

OPAQUE long point(struct job *job, long n, long divisor, long *cell)
{
	job->kept += n / divisor;
	job->first = n * divisor / 7; /* pointed */
	job->cell = cell;
	job->cells[1] = 9;
	return n;
}

int main(int argc, char **argv)
{
	struct job one = totals, other = totals, head = { .next = &other };

	fill(&one, argc);
	fill_next(&head, argc);
	count(argc);

	static long cells[] = { 1, 2 };

	head.cell = cells;
	sink = point(&head, argc, argc + 1, cells + 1) + *head.cell + head.cells[1] + head.first + head.kept;
	sink = one.first + one.second + one.third + one.fourth + other.first + other.second + other.third +
	       other.fourth;
}
