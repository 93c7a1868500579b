// Three calls overlap on one thread, and end in the order in which they began. Each grows its stack on the way.
package main

import (
	"runtime"
	"sync"
)

//go:noinline
func dig(depth int) int {
	var room [64]int
	if depth > 0 {
		room[depth%64] = dig(depth - 1)
	}
	return room[0] + depth
}

//go:noinline
func serve(id int, began, turn chan int) int {
	began <- id // before the wait
	got := <-turn + dig(200)
	return got + id // after the wait
}

func main() {
	runtime.GOMAXPROCS(1)
	var all sync.WaitGroup
	began := make(chan int)
	turns := []chan int{make(chan int), make(chan int), make(chan int)}
	for id, turn := range turns {
		go func(id int, turn chan int) {
			serve(id, began, turn)
			all.Done()
		}(id, turn)
		<-began
	}
	for id, turn := range turns {
		all.Add(1)
		turn <- 1000 * id
		all.Wait()
	}
}
