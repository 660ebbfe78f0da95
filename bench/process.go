//go:build libtorch

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// buildCommand builds erc for a backend, and returns its path. For cpu it uses no cgo.
func buildCommand(ctx context.Context, dir, backend string) (string, error) {
	binary := filepath.Join(dir, "erc")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary)
	build.Stderr = os.Stderr
	if backend == "cpu" {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	} else {
		build.Args = append(build.Args, "-tags", "libtorch")
	}
	build.Args = append(build.Args, "./cmd/erc")
	if err := build.Run(); err != nil {
		return "", err
	}
	return binary, nil
}

// timeCommand prints a command's time and peak memory. GNU time starts the command, because
// a child of this process would inherit its peak memory.
func timeCommand(ctx context.Context, work string, args ...string) error {
	format := work + ": %e s, peak %M kB"
	command := exec.CommandContext(ctx, "time", slices.Concat([]string{"-f", format}, args)...)
	command.Stderr = os.Stdout
	return command.Run()
}

// kill ends a process whose exit status does not matter.
func kill(command *exec.Cmd) {
	_ = command.Process.Kill()
	_ = command.Wait()
}

// memoryOf returns a field of a process's status, such as VmRSS. Only Linux has those.
func memoryOf(pid int, field string) string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return "unknown"
	}
	for line := range strings.Lines(string(status)) {
		if value, ok := strings.CutPrefix(line, field+":"); ok {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}
