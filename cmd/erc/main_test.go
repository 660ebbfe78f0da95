package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/erc/erc/internal/fixture"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("CUDA_VISIBLE_DEVICES", "") // a GPU does not repeat its results bit for bit
	testscript.Main(m, map[string]func(){"erc": main})
}

// built is the build tags that scripts can ask about.
var built = map[string]bool{}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", fixture.Path())
			env.Setenv("MODEL", fixture.Path("models", "mplp-format1"))
			env.Setenv("CORPUS", fixture.Path("parity", "conversations.jsonl"))
			env.Setenv("HF_HOME", env.WorkDir+"/hf")
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("ONNXRUNTIME", os.Getenv("ONNXRUNTIME"))
			env.Setenv("GOMAXPROCS", "1")
			return nil
		},
		Condition: func(tag string) (bool, error) { return built[tag], nil },
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs erc and checks its status: exits STATUS ARG...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("erc", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}
