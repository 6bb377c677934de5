// Has several bugs. Prints "bug, newline, trace, NUL" for each failure.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strconv"
)

func pay(order int) {
	panic(fmt.Errorf("order %d at %p has no amount", order, &order))
}

func refund(order int) {
	panic(fmt.Errorf("order %d at %p has no amount", order, &order))
}

func parse(order int) {
	func() { fmt.Println(make([]int, order)[order+1]) }()
}

func ship(order int) {
	panic(fmt.Sprintf("订单%d没有收货地址", order))
}

var bugs = map[string]func(int){"pay": pay, "refund": refund, "parse": parse, "ship": ship}

func recovered(bug string, order int) {
	defer func() { fmt.Printf("%s\npanic: %v\n\n%s\x00", bug, recover(), debug.Stack()) }()
	bugs[bug](order)
}

func crashed(bug string, order int) {
	trace, _ := exec.Command(os.Args[0], bug, strconv.Itoa(order)).CombinedOutput()
	fmt.Printf("%s\n%s\x00", bug, trace)
}

func main() {
	if len(os.Args) == 3 {
		order, _ := strconv.Atoi(os.Args[2])
		bugs[os.Args[1]](order)
	}
	for _, order := range []int{7, 38, 1500} {
		for bug := range bugs {
			recovered(bug, order)
			crashed(bug, order)
		}
	}
}
