package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
)

//go:embed chat.txt
var chat string

func Example() {
	fmt.Println(watch(context.Background(), strings.NewReader(chat)))
	fmt.Println(watch(context.Background(), strings.NewReader("Ana: I hate this!\nBen: It is fixed.\nAna: Great, thank you.")))
	// Output:
	// "Sam" is getting frustrated: "This is getting ridiculous."
	// <nil>
	// <nil>
}
