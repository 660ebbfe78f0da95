//go:build libtorch

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUnknownNameIsRefusedBeforeAnyWork(t *testing.T) {
	set := func(t *testing.T, option *string, value string) {
		old := *option
		t.Cleanup(func() { *option = old })
		*option = value
	}
	for _, c := range []struct {
		option      *string
		value, want string
	}{
		{option: onlyFlag, value: "bm25,bm52", want: `-only: unknown name "bm52"; choose from bertscore, bm25, `},
		{option: waysFlag, value: "Go,comand", want: `-ways: unknown name "comand"; choose from Go, MiniLM, command, `},
		{option: backendFlag, value: "gpu", want: `-backend: unknown name "gpu"; choose from cpu, onnx, torch`},
	} {
		t.Run(c.value, func(t *testing.T) {
			set(t, dataFlag, t.TempDir()) // a comparison that started would fail with another error
			set(t, c.option, c.value)
			require.ErrorContains(t, run(t.Context()), c.want)
		})
	}
}
