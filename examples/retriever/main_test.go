package main

import (
	"context"
	"fmt"
	"testing"

	"github.com/erc/erc/erctest"
)

func TestTrigrams(t *testing.T) { erctest.Retriever(t, Trigrams{}) }

func Example() {
	fmt.Println(run(context.Background(), "../../testdata/models/mplp-format1", "nooodls"))
	// Output:
	// "Noodles?"
	// <nil>
}
