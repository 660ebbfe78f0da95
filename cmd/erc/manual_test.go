package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
)

var root = fixture.Path("..")

// manual returns the text of each page, by its path from the root.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			pages[filepath.ToSlash(path[len(root)+1:])] = string(text)
		}
	}
	require.Contains(t, pages, "docs/go.md")
	return pages
}

// found returns the first group of each match.
func found(pattern, text string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func output(t *testing.T, command *exec.Cmd) string {
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%v\n%s", command, out)
	return string(out)
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for name, text := range pages {
		for _, link := range found(`\]\(([^):]+)\)`, text) {
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(name), file))
			}
			_, err := os.Stat(filepath.Join(root, target))
			require.NoError(t, err, name)
			anchors := []string{""}
			for _, heading := range found(`(?m)^#+ (.*)`, pages[target]) {
				anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "%s links to %s", name, link)
		}
	}
}

func TestTheManualsFlagsExist(t *testing.T) {
	const flag = `[\s\x60\[](--[a-z][\w-]*)`
	help := output(t, exec.CommandContext(t.Context(), "erc", "--help"))
	for _, command := range found(`(?m)^  ([a-z]+)  `, help) {
		help += output(t, exec.CommandContext(t.Context(), "erc", command, "--help"))
	}
	for name, text := range manual(t) {
		assert.Subset(t, found(flag, help), found(flag, text), name)
	}
}

func TestTheNoticesNameEveryModuleInTheCommand(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-tags", "libtorch", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}")
	list.Env = append(os.Environ(), "CGO_ENABLED=1")
	modules := strings.Fields(output(t, list))
	require.NotEmpty(t, modules)
	assert.Subset(t, found("`([^`]+)`", manual(t)["NOTICES.md"]), modules)
}
