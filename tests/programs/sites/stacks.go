// A recursion that makes Go move its stack several times.
package main

type diver struct{ depth int }

//go:noinline
func (d *diver) dive(n int) int {
	var pad [256]int
	pad[n] = n
	if n == d.depth {
		return 0
	}
	return d.dive(n+1) + pad[n]
}

type bag[T any] struct{ last T }

//go:noinline
func (b *bag[T]) put(item T) { b.last = item }

func main() {
	new(bag[int]).put(1)
	new(bag[string]).put("two")
	println((&diver{30}).dive(0))
}
