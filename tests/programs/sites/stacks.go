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

func main() { println((&diver{30}).dive(0)) }
