// Passes each kind of container to show(), and prints it as JSON by reflection.
package main

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
)

type point struct {
	x int16
	y float64
}

type large struct{ numbers [20]int }

type celsius int

type sample struct {
	held interface{}
}

func json(v reflect.Value) string {
	var items []string

	switch v.Kind() {
	case reflect.Interface, reflect.Ptr, reflect.Map, reflect.Slice:
		if v.IsNil() {
			return "null"
		}
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Ptr:
		return json(v.Elem())
	case reflect.String:
		return fmt.Sprintf("%q", v.String())
	case reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			items = append(items, fmt.Sprintf("%q:%s", v.Type().Field(i).Name, json(v.Field(i))))
		}
		return "{" + strings.Join(items, ",") + "}"
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len(); i++ {
			items = append(items, json(v.Index(i)))
		}
		return "[" + strings.Join(items, ",") + "]"
	case reflect.Map:
		form, whole := "[%s,%s]", "[%s]"
		if v.Type().Key().Kind() == reflect.String {
			form, whole = "%s:%s", "{%s}"
		}
		for entry := v.MapRange(); entry.Next(); {
			items = append(items, fmt.Sprintf(form, json(entry.Key()), json(entry.Value())))
		}
		return fmt.Sprintf(whole, strings.Join(items, ","))
	}
	return fmt.Sprint(v)
}

var kept interface{}
var frost = celsius(-4)

//go:noinline
func show(s *sample) { kept = s }

func check(held interface{}) {
	s := &sample{held}
	show(s)
	fmt.Println(json(reflect.ValueOf(s).Elem().Field(0)))
}

type owner struct{ name string }

type stock struct {
	*owner
	prices map[string]int
	rooms  map[int]point
	line   []byte
	none   []int
	hook   func(*sample)
}

//go:noinline
func ask(s *stock, number int, word string) { kept = s }

//go:noinline
func fail(err error) { kept = err }

//go:noinline
func divide(a, b int) (quotient, rest int) { return a / b, a % b }

//go:noinline
func fill(row []int, table map[int]int) {
	row[1], table[5] = 4, 25
}

func main() {
	// A map is shown after each insertion, so at every stage of its growth.
	growing := map[int]int{}
	for i := 0; i < 120; i++ {
		check(growing)
		growing[i*37] = -i
	}

	thinned := map[int]int{}
	for i := 0; i < 5000; i++ {
		thinned[i] = i
	}
	for i := 0; i < 5000; i++ {
		if i%100 != 0 {
			delete(thinned, i)
		}
	}
	check(thinned)
	check(nil)
	check(map[string]int(nil))
	check([]int(nil))
	check([]int{})
	check(frost)
	check(2.5)
	check(&point{1, 0.5})
	check(point{-1, 2})
	check([]string{"a", ""})
	check(map[string][]point{"line": {{1, 2}, {3, 4}}})
	check(map[point]bool{{1, 2}: true})
	check(map[string]struct{}{"set": {}})
	check(map[large]large{{[20]int{1}}: {[20]int{19: 2}}})
	check(map[string]interface{}{"list": []interface{}{1.5, "two", nil}, "table": map[string]interface{}{"deep": true}})

	s := &stock{&owner{"ines"}, map[string]int{"nuts": 75, "bolts": 40}, map[int]point{}, []byte("GET /"), nil, show}
	for i := 0; i < 2000; i++ {
		s.rooms[i*2] = point{int16(i), 0.5}
	}
	ask(s, 3000, "nuts")
	ask(s, 3, "nut")

	_, missing := os.Open("/no/such/file")
	fail(nil)
	fail(errors.New("no space left"))
	fail(fmt.Errorf("saving: %w", errors.New("no space left")))
	fail(missing)
	divide(47, 7)
	fill(make([]int, 2), map[int]int{})
}
