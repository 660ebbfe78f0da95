package cli

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/cmd/erc/internal/workspace"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/ngram"
)

type tagCommand struct {
	*input
	address string
	imports []string
	model   modelFlags
}

const usualTagAddress = "127.0.0.1:8090"

func (c *console) tag() *cobra.Command {
	var t tagCommand
	command := &cobra.Command{
		Use:   "tag [--import PATH] [--model DIR] [--addr HOST:PORT] PROJECT_FILE",
		Short: "Tag conversations in a local web page, with a model's help",
		Long: "Tag conversations in a local web page, with a model's help. The project is one file, which is made if it is absent.\n" +
			"erc train, eval, classify and inspect read that file too.",
		Example: "  erc tag chats.erc\n  erc tag --import export.csv chats.erc",
		Args:    cobra.ExactArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return t.run(command.Context(), args[0]) },
	}
	f := command.Flags()
	f.StringVar(&t.address, "addr", "", "a loopback address to listen on (default "+usualTagAddress+", or a free port if that is taken)")
	f.StringArrayVar(&t.imports, "import", nil, "first add the conversations at this `path`: a file or a folder")
	t.model.add(f)
	f.Lookup("model").Usage = "suggest with the model in this `folder`, until you train (default the embedded model)"
	t.input = c.input(command)
	return command
}

func (t *tagCommand) run(ctx context.Context, path string) error {
	listener, err := t.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	files := make([]project.File, len(t.imports))
	for i, path := range t.imports {
		files[i].Name = filepath.Base(path)
		if files[i].Conversations, err = t.read(dataset.All, path); err != nil {
			return err
		}
	}
	starter, err := t.openStarter(ctx)
	if err != nil {
		return err
	}
	defer starter.Close()
	w, err := workspace.Open(path, starter)
	if err != nil {
		return err
	}
	defer w.Close()
	if len(files) > 0 {
		n, err := w.Import(files...)
		if err != nil {
			return err
		}
		t.status.say("%v", n)
	}
	if t.model.dir != "" {
		if err := w.Use(""); err != nil {
			return err
		}
	}

	t.status.say("Open http://%s/#%s\nEach change is saved as you make it. Ctrl-C stops.", listener.Addr(), w.Secret())
	server := &http.Server{Handler: w.Handler(), ReadHeaderTimeout: 15 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve reports it
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type starter interface {
	workspace.Suggester
	io.Closer
}

// openStarter opens an n-gram model as such, so that it can explain itself.
func (t *tagCommand) openStarter(ctx context.Context) (starter, error) {
	if t.model.threads == 0 {
		t.model.threads = max(1, runtime.GOMAXPROCS(0)-1) // the browser needs one
	}
	m, err := t.model.open(ctx)
	if err != nil || m.Info().Kind != "ngram" {
		return m, err
	}
	defer m.Close()
	return ngram.Open(ctx, t.model.dir)
}

func (t *tagCommand) listen() (net.Listener, error) {
	if t.address == "" {
		if listener, err := net.Listen("tcp", usualTagAddress); err == nil {
			return listener, nil
		}
		return net.Listen("tcp", "127.0.0.1:0")
	}
	at, err := net.ResolveTCPAddr("tcp", t.address)
	if err != nil {
		return nil, usagef("--addr: %w", err)
	} else if !at.IP.IsLoopback() {
		return nil, usagef("other machines could reach %s: use 127.0.0.1, and forward the port with ssh -L if need be", t.address)
	}
	return net.ListenTCP("tcp", at)
}
