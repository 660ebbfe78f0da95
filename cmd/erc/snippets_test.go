//go:build libtorch

package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/retriever"
)

// A desk is a reader's folder, with small files under the manual's names. Its Hugging Face
// cache has tiny models under the real ones' names.
type desk struct {
	*testing.T
	dir, service string
}

func eachPage(t *testing.T, language string, try func(d *desk, block string)) {
	if testing.Short() {
		t.Skip("trains several models")
	}
	for name, text := range manual(t) {
		if blocks := found("(?s)```"+language+"\n(.*?)```", text); blocks != nil {
			t.Run(name, func(t *testing.T) {
				d := newDesk(t)
				for _, block := range blocks {
					try(d, block)
				}
			})
		}
	}
}

func newDesk(t *testing.T) *desk {
	chats, err := os.ReadFile(filepath.Join(root, "examples", "labelled-chats.jsonl"))
	require.NoError(t, err)
	files, commit := map[string]string{}, strings.Repeat("0", 40)
	for name := range strings.FieldsSeq("chats.jsonl new.jsonl test.jsonl train_sent_emo.csv dev_sent_emo.csv meld/train.csv meld/dev.csv") {
		files[name] = string(chats)
	}
	d := &desk{T: t, dir: fixture.Write(t, files)}
	t.Setenv("HF_HUB_CACHE", d.dir)
	t.Setenv("HF_HUB_OFFLINE", "1")
	for name, tiny := range map[string]string{
		"facebook/bart-large": "tiny-bart", "facebook/bart-large-mnli": "tiny-bart",
		"FacebookAI/roberta-base": "tiny-roberta", retriever.DefaultEncoder: "tiny-bert",
	} {
		cached := filepath.Join(d.dir, "models--"+strings.ReplaceAll(name, "/", "--"))
		require.NoError(t, os.CopyFS(filepath.Join(cached, "snapshots", commit), os.DirFS(fixture.Path(tiny))))
		require.NoError(t, os.CopyFS(cached, os.DirFS(fixture.Write(t, map[string]string{"refs/main": commit}))))
	}
	return d
}

func (d *desk) command(line string) *exec.Cmd {
	command := exec.CommandContext(d.Context(), "sh", "-c", "exec "+line)
	command.Dir, command.Env = d.dir, append(os.Environ(), "GOMAXPROCS=1") // libtorch's threads crawl beside other tests
	return command
}

// start runs a server on a free port until the test ends, and returns its address.
func (d *desk) start(line string) string {
	command := d.command(line + " --addr 127.0.0.1:0")
	stderr, err := command.StderrPipe()
	require.NoError(d, err)
	require.NoError(d, command.Start())
	d.Cleanup(func() { _ = command.Wait() }) // the context has killed it
	for lines := bufio.NewScanner(stderr); ; {
		require.True(d, lines.Scan(), "%s did not start", line)
		if address := found(`http://([\d.:]+)`, lines.Text()); address != nil {
			return address[0]
		}
	}
}

func TestTheManualsCommandsRun(t *testing.T) {
	eachPage(t, "sh", func(d *desk, block string) {
		for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
			line = strings.TrimPrefix(strings.TrimSpace(line), "bin/")
			switch starts := func(s string) bool { return strings.HasPrefix(line, s) }; {
			case starts("go run ./cmd/erc "):
				d.run(root, strings.TrimPrefix(line, "go run ./cmd/"))
			case starts("make "):
				d.run(root, "make --dry-run "+strings.TrimPrefix(line, "make "))
			case starts("erc serve"):
				d.service = d.start(line)
			case starts("erc tag"):
				d.start(line + " --import chats.jsonl")
			case starts("curl "):
				assert.Contains(d, d.run(d.dir, strings.Replace(line, "localhost:8080", d.service, 1)), `"confidence"`)
			case starts("erc ") && !strings.Contains(line, "cuda"):
				d.run(d.dir, line)
			default: // they need a GPU, Docker or another module
				assert.Regexp(d, `cuda|^docker |^go (get|install|mod download) |libtorch`, line, "no test runs this")
			}
		}
	})
}

func (d *desk) run(dir, line string) string {
	command := d.command(line)
	command.Dir = dir
	return output(d.T, command)
}

// program makes a snippet a whole program, which stops at the first error.
func program(t *testing.T, snippet string) string {
	const start = "package main\nfunc main() {\nctx := context.Background()\n"
	source := start + snippet + "}"
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	require.NoError(t, err)
	body := ""
	for _, statement := range file.Decls[0].(*ast.FuncDecl).Body.List {
		body += source[statement.Pos()-1:statement.End()-1] + "\n"
		if assignment, ok := statement.(*ast.AssignStmt); ok {
			for _, left := range assignment.Lhs {
				if name := source[left.Pos()-1 : left.End()-1]; name == "err" {
					body += "if err != nil { panic(err) }\n"
				} else if name != "_" {
					body += "_ = " + name + "\n"
				}
			}
		}
	}
	imports := ""
	for path := range strings.FieldsSeq("context fmt log @ @/backend/onnx @/backend/torch @/compact @/dataset @/export @/hub @/metrics @/mplp @/ngram @/pretrained @/retriever") {
		if path = strings.Replace(path, "@", "github.com/erc/erc", 1); regexp.MustCompile(`\b` + filepath.Base(path) + `\.[A-Z]`).MatchString(body) {
			imports += fmt.Sprintf("import %q\n", path)
		}
	}
	return "package main\n" + imports + "func main() {\n" + body + "}\n"
}

func TestTheManualsGoRuns(t *testing.T) {
	eachPage(t, "go", func(d *desk, snippet string) {
		source := filepath.Join(d.dir, "snippet.go")
		require.NoError(d, os.WriteFile(source, []byte(program(d.T, snippet)), 0o600))
		output(d.T, exec.CommandContext(d.Context(), "go", "build", "-tags", "libtorch", "-o", d.dir, source))
		printed := d.run(d.dir, "./snippet")
		for _, want := range found(`Println\(.*\) // (.*)`, snippet) {
			assert.Contains(d, printed, want)
		}
	})
}
