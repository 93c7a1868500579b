/* Calls whose lines and values are known, for `steps`. The first argument chooses which are made. */
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

struct account {
	const char *owner;
	long balance;
};

volatile long sink;
static jmp_buf escape;

KEPT void audit(long fee)
{
	long doubled = 2 * fee; /* double */
	sink += doubled;	/* note */
}

KEPT int withdraw(struct account *from, long amount)
{
	long fee = amount / 10;		    /* fee */
	audit(fee);			    /* audit */
	if (amount + fee > from->balance) { /* test */
		sink = *from->owner;	    /* complain */
		return -1;		    /* refuse */
	}
	from->balance -= amount + fee; /* take */
	return 0;		       /* agree */
}

KEPT long sum_to(long count)
{
	long sum = 0;
	for (long i = 0; i < count; i++) {
		sum += i; /* add */
		if (i == 500)
			sink = sum; /* rare */
	}
	return sum; /* summed */
}

/* The innermost level may jump out to level 2. */
KEPT int descend(int level, int jumps)
{
	volatile int own = level * 10; /* own */
	if (level == 0 && jumps)
		longjmp(escape, 1); /* jump */
	if (level > 0 && (level != 2 || !setjmp(escape)))
		descend(level - 1, jumps);
	own += 1; /* come back */
	return own;
}

KEPT void nap(int id, long milliseconds)
{
	usleep(milliseconds * 1000); /* sleep */
	sink += id;		     /* wake */
}

static void *spend(void *owner)
{
	struct account account = { owner, 95 };

	for (int i = 0; i < 3; i++)
		sink += withdraw(&account, 50 - 10 * (i == 2));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	if (strcmp(argv[1], "spend") == 0) {
		pthread_create(&threads[0], NULL, spend, "north");
		pthread_create(&threads[1], NULL, spend, "south");
		pthread_join(threads[0], NULL);
		pthread_join(threads[1], NULL);
	} else if (strcmp(argv[1], "sum") == 0) {
		sink = sum_to(atol(argv[2]));
	} else if (strcmp(argv[1], "descend") == 0) {
		sink = descend(atoi(argv[2]), argc > 3);
	} else {
		for (int id = 0; id < 5; id++)
			nap(id, id == 3 ? 400 : 1);
	}
	return 0;
}
