package main

import (
	"testing"
	"time"

	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/erctest"
)

func TestObserved(t *testing.T) {
	erctest.Backend(t, Observed{cpu.Backend{}, func(string, time.Duration) {}})
}

func Example() {
	main()
	// Output:
	// ran classify
	// disgust
}
