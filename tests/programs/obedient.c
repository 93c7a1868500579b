/*
 * Obeys pairs of words, from its arguments or else from standard input, and answers each with a line:
 *   tick N    calls tick(0) to tick(N - 1)       thread N  the same in a new thread
 *   old N     the same in a thread that has been there from the start
 *   fork N    the same in a child                steady N  the same, a millisecond apart
 *   churn N   starts N threads one after another, and each calls tick(0)
 *   spawn N   the same in a child that keeps to one CPU, away from its parent, and calls tick(0) after each thread
 *   storm N   keeps starting threads that wait; "calm" makes each of them call tick(0), and answers how many did
 *   leave -   hands standard input to a new thread, and ends the first one
 *   nap MS    load LIBRARY    exit STATUS    raise SIGNAL    whoami -
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum parity { EVEN, ODD };

volatile long total;
static sem_t old_may_go, old_is_done, calm;
static long old_count;
static volatile int is_storming;

__attribute__((noinline)) void tick(long n, enum parity parity, const char *label)
{
	total += n + parity + label[0]; /* the tick */
}

__attribute__((noinline)) void nap(long milliseconds)
{
	usleep(milliseconds * 1000);
	total++;
}

__attribute__((noinline)) void *ticks(void *count)
{
	for (long n = 0; n < (long)count; n++)
		tick(n, n % 2, "tock");
	return NULL;
}

static void in_thread(long count)
{
	pthread_t thread;

	pthread_create(&thread, NULL, ticks, (void *)count);
	pthread_join(thread, NULL);
}

static void keep_to_cpu(int pid, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(pid, sizeof(cpus), &cpus);
}

static void spawn(long count)
{
	int child = fork();

	if (child == 0) {
		usleep(100000);
		for (long n = 0; n < count; n++) {
			in_thread(1);
			ticks((void *)1);
		}
		_exit(0);
	}
	keep_to_cpu(child, 0);
	keep_to_cpu(0, 1);
	wait(NULL);
}

static void *old_thread(void *unused)
{
	while (sem_wait(&old_may_go) == 0) {
		ticks((void *)old_count);
		sem_post(&old_is_done);
	}
	return NULL;
}

static void *waiter(void *unused)
{
	sem_wait(&calm);
	return ticks((void *)1);
}

static void *storm(void *limit)
{
	pthread_t *threads = calloc((long)limit, sizeof(*threads));
	long count = 0;

	for (; is_storming && count < (long)limit; usleep(500))
		count += pthread_create(&threads[count], NULL, waiter, NULL) == 0;
	while (is_storming)
		usleep(1000);
	for (long i = 0; i < count; i++)
		sem_post(&calm);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return (void *)count;
}

static void *serve(void *unused);

static long obey(const char *verb, const char *word)
{
	static pthread_t stormer;
	long number = atol(word);

	if (!strcmp(verb, "tick")) {
		ticks((void *)number);
	} else if (!strcmp(verb, "thread")) {
		in_thread(number);
	} else if (!strcmp(verb, "old")) {
		old_count = number;
		sem_post(&old_may_go);
		sem_wait(&old_is_done);
	} else if (!strcmp(verb, "fork")) {
		if (fork() == 0)
			_exit(ticks((void *)number) != NULL);
		wait(NULL);
	} else if (!strcmp(verb, "steady")) {
		for (long n = 0; n < number; n++, usleep(1000))
			tick(n, n % 2, "tock");
	} else if (!strcmp(verb, "churn")) {
		for (long n = 0; n < number; n++)
			in_thread(1);
	} else if (!strcmp(verb, "spawn")) {
		spawn(number);
	} else if (!strcmp(verb, "storm")) {
		is_storming = 1;
		pthread_create(&stormer, NULL, storm, (void *)number);
	} else if (!strcmp(verb, "calm")) {
		is_storming = 0;
		pthread_join(stormer, (void **)&number);
	} else if (!strcmp(verb, "nap")) {
		nap(number);
	} else if (!strcmp(verb, "load")) {
		return ((int (*)(int))dlsym(dlopen(word, RTLD_NOW), "twice"))(21);
	} else if (!strcmp(verb, "leave")) {
		pthread_create(&(pthread_t){ 0 }, NULL, serve, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(verb, "exit")) {
		exit(number);
	} else if (!strcmp(verb, "raise")) {
		raise(number);
	} else if (!strcmp(verb, "whoami")) {
		return getuid();
	}
	return number;
}

static void *serve(void *unused)
{
	char verb[16], word[4096];

	while (scanf("%15s %4095s", verb, word) == 2)
		printf("%ld\n", obey(verb, word));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t old;

	setlinebuf(stdout);
	sem_init(&old_may_go, 0, 0);
	sem_init(&old_is_done, 0, 0);
	sem_init(&calm, 0, 0);
	pthread_create(&old, NULL, old_thread, NULL);
	for (int i = 1; i + 1 < argc; i += 2)
		printf("%ld\n", obey(argv[i], argv[i + 1]));
	if (argc == 1)
		serve(NULL);
	return 0;
}
