// Command erc trains, scores and runs models that label emotion in conversation.
package main

import (
	"os"

	"github.com/erc/erc/cmd/erc/internal/cli"
)

func main() { os.Exit(cli.Main()) }
