// Passes a map of texts about a thousand times a second, for a minute.
#include <cstdio>
#include <map>
#include <string>
#include <unistd.h>

__attribute__((noipa)) void visit(const std::map<int, std::string> &shelf)
{
}

int main()
{
	std::map<int, std::string> shelf;

	for (int i = 0; i < 250; i++)
		shelf[i] = std::string(40, 'x');
	puts("ready");
	fflush(stdout);
	for (int i = 0; i < 60000; i++) {
		visit(shelf);
		usleep(1000);
	}
}
