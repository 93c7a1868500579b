// Each call of leaf is told whether it is within handle, and the number of its goroutine.
package main

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

func ownNumber() (number int64) {
	text := make([]byte, 64)
	fmt.Sscanf(string(text[:runtime.Stack(text, false)]), "goroutine %d", &number)
	return
}

//go:noinline
func leaf(inside bool, number int64, err error) {
	runtime.Gosched()
	runtime.KeepAlive(err)
}

//go:noinline
func deep(levels int, inside bool, number int64) byte {
	var room [512]byte
	if levels == 0 {
		leaf(inside, number, nil)
		return 0
	}
	room[levels] = deep(levels-1, inside, number)
	return room[number%512]
}

//go:noinline
func handle(number int64, panics bool) {
	leaf(true, number, errors.New("first"))
	deep(100, true, number) // the stack grows, and moves
	if panics {
		panic("refused")
	}
	time.Sleep(20 * time.Millisecond)
}

//go:noinline
func guarded(number int64, panics bool) {
	defer func() { recover() }()
	handle(number, panics)
}

func main() {
	var all sync.WaitGroup
	for i := 0; i < 6; i++ {
		all.Add(1)
		go func(panics bool) {
			number := ownNumber()
			guarded(number, panics)
			deep(10, false, number)
			all.Done()
		}(i%2 == 0)
	}
	all.Wait()
}
