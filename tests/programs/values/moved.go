// Go finishes the addition only once the next line has started.
package main

var calls = 1

//go:noinline
func count() { calls++ }

//go:noinline
func walk(n int) int {
	total := n * 3
	for i := 0; i != n; i++ { // with <, newer versions count n down
		total += calls
		calls *= 2 // added
	}
	count()
	return total
}

func main() {
	println(walk(2))
}
