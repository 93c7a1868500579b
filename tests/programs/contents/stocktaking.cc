// Calls a function with a map of 100 entries, and says how long a call took.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

__attribute__((noipa)) size_t audit(const std::map<std::string, int> &stock)
{
	return stock.size();
}

int main(int argc, char **argv)
{
	std::map<std::string, int> stock;
	long calls = atol(argv[1]);

	for (int i = 0; i < 100; i++)
		stock["item " + std::to_string(i)] = i;

	auto start = std::chrono::steady_clock::now();

	for (long i = 0; i < calls; i++)
		audit(stock);

	std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;

	fprintf(stderr, "%.1f ns a call\n", taken.count() / calls);
}
