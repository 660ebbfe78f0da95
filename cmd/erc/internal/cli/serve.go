package cli

import (
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/erc/erc/cmd/erc/internal/server"
)

func (c *console) serve() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve [--model DIR] [--addr HOST:PORT]",
		Short: "Label conversations over HTTP",
		Long: "Label conversations over HTTP, at POST /v1/classify.\n" +
			"If ERC_TOKEN is set, callers must send it as a bearer token. Any address but a loopback one needs that, or --no-token.",
		Example: `  curl localhost:8080/v1/classify -d '{"utterances": [{"speaker": "Ana", "text": "Again?!"}]}'`,
		Args:    cobra.NoArgs,
	}
	var model modelFlags
	f, limits := command.Flags(), server.DefaultLimits
	model.add(f)
	address := f.String("addr", "127.0.0.1:8080", "where to listen")
	open := f.Bool("no-token", false, "let anyone who can reach the address call it")
	f.IntVar(&limits.Requests, "max-requests", limits.Requests, "requests in hand at once; more get 503")
	f.IntVar(&limits.Turns, "max-turns", limits.Turns, "turns in a request; more get 413")
	f.Int64Var(&limits.BodyBytes, "max-bytes", limits.BodyBytes, "bytes in a request; more get 413")
	f.DurationVar(&limits.Timeout, "timeout", limits.Timeout, "for classifying a request; then it gets 503")
	command.RunE = func(command *cobra.Command, _ []string) error {
		at, err := net.ResolveTCPAddr("tcp", *address)
		token := os.Getenv("ERC_TOKEN")
		switch {
		case err != nil:
			return usagef("--addr: %w", err)
		case limits.Requests < 1 || limits.Turns < 1 || limits.BodyBytes < 1 || limits.Timeout <= 0:
			return usagef("the limits and the timeout must be above 0")
		case *open:
			token = ""
		case token == "" && !at.IP.IsLoopback():
			return usagef("other machines could reach %s: set ERC_TOKEN to a secret that callers must send, or give --no-token", *address)
		}
		m, err := model.open(command.Context())
		if err != nil {
			return err
		}
		defer m.Close()
		listener, err := net.ListenTCP("tcp", at)
		if err != nil {
			return err
		}
		c.status.say("serving model %s at http://%s", m.Digest(), listener.Addr())
		return server.New(m, limits, token).Serve(command.Context(), listener)
	}
	return command
}
