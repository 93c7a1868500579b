// A method that an interface calls through a generated wrapper, into which it is inlined.
package main

type money interface{ worth(count int) int }

type coin struct{ cents, year int }

func (c coin) worth(count int) int {
	return c.cents * count
}

//go:noinline
func total(m money, count int) int { return m.worth(count) }

func main() {
	println(total(coin{5, 1990}, 3), total(&coin{20, 2002}, 4))
}
