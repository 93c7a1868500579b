// Passes each kind of container to show(), and prints it as JSON by the library's own iterators.
#include <array>
#include <deque>
#include <forward_list>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <stack>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

using namespace std;

struct Point {
	short x;
	double y;
};
struct alignas(32) Aligned {
	int n;
};
struct Tree {
	string name;
	vector<Tree> children;
};

template <class T> struct is_variant : false_type {
};
template <class... T> struct is_variant<variant<T...>> : true_type {
};
template <class T, class = void> struct has_text_keys : false_type {
};
template <class T> struct has_text_keys<T, void_t<typename T::mapped_type>> : is_same<typename T::key_type, string> {
};

template <class T> string json(const T &value);
static string json(const string &text)
{
	return '"' + text + '"';
}
static string json(const wstring &text)
{
	return json(string(text.begin(), text.end()));
}
static string json(bool truth)
{
	return truth ? "true" : "false";
}
static string json(monostate)
{
	return "{}";
}
static string json(const Point &p)
{
	return "{\"x\":" + json(p.x) + ",\"y\":" + json(p.y) + "}";
}
static string json(const Aligned &a)
{
	return "{\"n\":" + json(a.n) + "}";
}
static string json(const Tree &t)
{
	return "{\"name\":" + json(t.name) + ",\"children\":" + json(t.children) + "}";
}
template <class T> string json(const optional<T> &maybe)
{
	return maybe ? json(*maybe) : "null";
}
template <class A, class B> string json(const tuple<A, B> &t)
{
	return "[" + json(get<0>(t)) + "," + json(get<1>(t)) + "]";
}
template <class A, class B> string json(const pair<A, B> &p)
{
	return "[" + json(p.first) + "," + json(p.second) + "]";
}

template <class T> string json(const T &value)
{
	if constexpr (is_arithmetic_v<T>) {
		return to_string(value);
	} else if constexpr (is_variant<T>::value) {
		return visit([](const auto &held) { return json(held); }, value);
	} else {
		string items;

		for (const typename T::value_type &item : value) {
			items += items.empty() ? "" : ",";
			if constexpr (has_text_keys<T>::value)
				items += json(item.first) + ":" + json(item.second);
			else
				items += json(item);
		}
		return has_text_keys<T>::value ? "{" + items + "}" : "[" + items + "]";
	}
}

template <class T> __attribute__((noinline)) void show(const T &value)
{
	asm volatile("" : : "r"(&value) : "memory");
}

template <class T> void check(const T &value)
{
	show(value);
	cout << json(value) << endl;
}

template <class T> T filled(int count)
{
	T all;

	for (int i = 0; i < count; i++)
		all.insert(all.end(), i * 37 % 211 - 100);
	return all;
}

template <class T> T squares(int count)
{
	T all;

	for (int i = 0; i < count; i++)
		all.emplace(i * 37 % 211 - 100, i * i);
	return all;
}

enum class Grade { plain, fine };

struct Stock {
	map<string, int> ordered;
	unordered_map<string, Point> hashed;
	map<int, long, greater<int>> falling;
	map<int, long> rising;
	unordered_map<int, long> scattered;
	map<string, vector<int>> nested;
	set<string> tags;
	deque<int> queue;
	list<int> chain;
	forward_list<int> single;
	vector<bool> bits;
	variant<int, string> either;
	stack<int> pile;
	wstring title;
	map<Grade, int> prices{ { Grade::fine, 12 } };
};

__attribute__((noinline)) void ask(const Stock &stock, int number, const char *word, const string &name)
{
	asm volatile("" : : "r"(&stock), "r"(number), "r"(word), "r"(&name) : "memory");
}

int main()
{
	for (int count : { 0, 1, 2, 200 }) {
		check(filled<vector<int>>(count));
		check(filled<deque<long>>(count));
		check(filled<list<short>>(count));
		check(filled<set<int>>(count));
		check(filled<unordered_set<long>>(count));
		check(squares<map<int, long>>(count));
		check(squares<unordered_map<short, int>>(count));
	}

	auto shifted = filled<deque<long>>(1200);
	vector<bool> bits;

	shifted.erase(shifted.begin(), shifted.begin() + 450);
	shifted.resize(130);
	shifted.push_front(7);
	for (int i = 0; i < 131; i++)
		bits.push_back(i % 3 == 0);
	check(shifted);
	check(bits);
	check(deque<Point>{ { 1, 0.5 }, { -2, 8 } });
	check(array<short, 3>{ 4, -5, 6 });
	check(forward_list<string>{ "one", "two" });
	check(list<Aligned>{ { 1 }, { 2 } });
	check(map<short, Aligned>{ { 1, { 2 } } });
	check(multiset<int>{ 3, 3, 1 });
	check(multimap<int, string>{ { 1, "a" }, { 1, "b" } });
	check(unordered_multiset<int>{ 3, 3 });
	check(vector<string>{ "", "short", "one that is too long to be kept inside" });
	check(map<string, vector<Point>>{ { "line", { { 1, 2 }, { 3, 4 } } }, { "none", {} } });
	check(unordered_map<string, set<string>>{ { "a", { "x", "y" } }, { "b", {} } });
	check(vector<optional<int>>{ 1, nullopt });
	check(vector<tuple<int, string>>{ { 1, "a" } });
	check(vector<variant<monostate, int, string, vector<int>>>{ {}, 4, "four", vector<int>{ 4 } });
	check(variant<int, string>("held"));
	check(optional<list<int>>({ 1, 2 }));
	check(vector<wstring>{ L"wide", L"", L"and much too long to be kept inside" });
	check(Tree{ "root", { { "a", { { "b", {} } } }, { "c", {} } } });

	Stock stock = { { { "bolts", 40 }, { "nuts", 75 }, { "nuts and bolts", 2 } },
			{ { "home", { 3, 1.5 } } },
			squares<decltype(stock.falling)>(100),
			{},
			squares<decltype(stock.scattered)>(100),
			{ { "odd", { 1, 3, 5 } } },
			{ "new", "sale" },
			filled<deque<int>>(1500),
			{ 5, 6, 7 },
			{ 8, 9 },
			bits,
			"text",
			stack<int>({ 1, 2 }),
			L"caf\u00e9 \U0001f95d" };

	for (int i = -50000; i < 50000; i++)
		stock.rising.emplace_hint(stock.rising.end(), i * 2, i);
	ask(stock, -63, "nuts", "bolts");
	ask(stock, 2, "nut", "nuts and bolts");
}
