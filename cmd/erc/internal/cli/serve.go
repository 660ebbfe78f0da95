package cli

import (
	"context"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/erc/erc/cmd/erc/internal/server"
)

type serveCommand struct {
	*console
	model   modelFlags
	address string
	noToken bool
	limits  server.Limits
}

func newServeCommand(console *console) *cobra.Command {
	c := &serveCommand{console: console}
	command := &cobra.Command{
		Use:   "serve [--model NAME|DIR] [--addr HOST:PORT]",
		Short: "Label conversations over HTTP",
		Long: "Label conversations over HTTP, at POST /v1/classify.\n" +
			"If ERC_TOKEN is set, callers must send it as a bearer token. Any address but a loopback one needs that, or --no-token.",
		Example: `  curl localhost:8080/v1/classify -d '{"utterances": [{"speaker": "Ana", "text": "Again?!"}]}'`,
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	f := command.Flags()
	c.model.add(f)
	f.StringVar(&c.address, "addr", "127.0.0.1:8080", "where to listen")
	f.BoolVar(&c.noToken, "no-token", false, "let anyone who can reach the address call it")
	defaults := server.DefaultLimits
	f.IntVar(&c.limits.Requests, "max-requests", defaults.Requests, "requests in hand at once; more get 503")
	f.IntVar(&c.limits.Turns, "max-turns", defaults.Turns, "turns in a request; more get 413")
	f.Int64Var(&c.limits.BodyBytes, "max-bytes", defaults.BodyBytes, "bytes in a request; more get 413")
	f.DurationVar(&c.limits.Timeout, "timeout", defaults.Timeout, "for classifying a request; then it gets 503")
	return command
}

func (c *serveCommand) run(ctx context.Context) error {
	address, err := net.ResolveTCPAddr("tcp", c.address)
	if err != nil {
		return usagef("--addr: %w", err)
	}
	if c.limits.Requests < 1 || c.limits.Turns < 1 || c.limits.BodyBytes < 1 || c.limits.Timeout <= 0 {
		return usagef("the limits and the timeout must be above 0")
	}
	token, err := c.token(address)
	if err != nil {
		return err
	}
	model, err := c.model.open(ctx, c.status)
	if err != nil {
		return err
	}
	defer model.Close()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	c.status.say("serving model %s at http://%s", model.Digest(), listener.Addr())
	return server.New(model, c.limits, token).Serve(ctx, listener)
}

// token returns the bearer token that callers must send, or "" if anyone may call. An address that
// is not a loopback one is an error without ERC_TOKEN or --no-token.
func (c *serveCommand) token(address *net.TCPAddr) (string, error) {
	if c.noToken {
		return "", nil
	}
	token := os.Getenv("ERC_TOKEN")
	if token == "" && !address.IP.IsLoopback() {
		return "", usagef("other machines could reach %s: set ERC_TOKEN to a secret that callers must send, or give --no-token", c.address)
	}
	return token, nil
}
