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

const defaultTagAddress = "127.0.0.1:8090"

func newTagCommand(console *console) *cobra.Command {
	c := &tagCommand{}
	command := &cobra.Command{
		Use:   "tag [--import PATH] [--model NAME|DIR] [--addr HOST:PORT] PROJECT_FILE",
		Short: "Tag conversations in a local web page, with a model's help",
		Long: "Tag conversations in a local web page, with a model's help. The project is one file, which is made if it is absent.\n" +
			"erc train, eval, classify and inspect read that file too.",
		Example: "  erc tag chats.erc\n" +
			"  erc tag --import export.csv chats.erc",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), args[0]) },
	}
	f := command.Flags()
	f.StringVar(&c.address, "addr", "", "a loopback address to listen on (default "+defaultTagAddress+", or a free port if that is taken)")
	f.StringArrayVar(&c.imports, "import", nil, "first add the conversations at this `path`: a file or a folder")
	c.model.add(f)
	f.Lookup("model").Usage = "suggest with the model in this `folder`, or a Hugging Face classifier of this name, until you train (default the embedded model)"
	c.input = newInput(console, f)
	return command
}

// run serves the tagging page for the project at path, until ctx ends. It opens the project after
// the listener, the imports and the model, so that a mistake in those creates no file.
func (c *tagCommand) run(ctx context.Context, path string) error {
	listener, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	files, err := c.readImports()
	if err != nil {
		return err
	}
	model, err := c.openSuggester(ctx)
	if err != nil {
		return err
	}
	defer model.Close()
	w, err := workspace.Open(path, model)
	if err != nil {
		return err
	}
	defer w.Close()

	if len(files) > 0 {
		imported, err := w.Import(files...)
		if err != nil {
			return err
		}
		c.status.say("%v", imported)
	}
	if c.model.name != "" {
		// A model that is named takes over from any method that the project was trained with.
		if err := w.Use(""); err != nil {
			return err
		}
	}
	c.status.say("Open http://%s/#%s\nEach change is saved as you make it. Ctrl-C stops.", listener.Addr(), w.Secret())
	return servePage(ctx, listener, w.Handler())
}

// listen listens on --addr, which must be a loopback address. Without --addr it uses the default
// address, or any free port if that is taken.
func (c *tagCommand) listen() (net.Listener, error) {
	if c.address == "" {
		listener, err := net.Listen("tcp", defaultTagAddress)
		if err != nil {
			return net.Listen("tcp", "127.0.0.1:0") // any free port
		}
		return listener, nil
	}
	address, err := net.ResolveTCPAddr("tcp", c.address)
	if err != nil {
		return nil, usagef("--addr: %w", err)
	}
	if !address.IP.IsLoopback() {
		return nil, usagef("other machines could reach %s: use 127.0.0.1, and forward the port with ssh -L if need be", c.address)
	}
	return net.ListenTCP("tcp", address)
}

func (c *tagCommand) readImports() ([]project.File, error) {
	var files []project.File
	for _, path := range c.imports {
		conversations, err := c.read(dataset.All, path)
		if err != nil {
			return nil, err
		}
		files = append(files, project.File{Name: filepath.Base(path), Conversations: conversations})
	}
	return files, nil
}

type suggestCloser interface {
	workspace.Suggester
	io.Closer
}

// openSuggester opens the model that suggests labels until the user trains one.
func (c *tagCommand) openSuggester(ctx context.Context) (suggestCloser, error) {
	if c.model.backend.threads == 0 {
		c.model.backend.threads = max(1, runtime.GOMAXPROCS(0)-1) // the browser needs a core too
	}
	model, err := c.model.open(ctx, c.status)
	if err != nil {
		return nil, err
	}
	if model.Info().Kind != "ngram" {
		return model, nil
	}
	// Only as its own type can an n-gram model show the page why it made a suggestion.
	defer model.Close()
	return ngram.Open(ctx, c.model.name)
}

// servePage serves HTTP requests until ctx ends. It needs no graceful shutdown, since each change
// is saved before it is acknowledged.
func servePage(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 15 * time.Second}
	stopWatching := context.AfterFunc(ctx, func() {
		_ = server.Close() // which makes Serve return
	})
	defer stopWatching()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
