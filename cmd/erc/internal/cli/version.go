package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/folder"
)

func newVersionCommand(console *console) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the formats that it opens",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprint(console.out, versionText())
			return err
		},
	}
}

func versionText() string {
	return fmt.Sprintf("erc %s\nopens model folders up to format %d, and projects up to format %d\n",
		buildDescription(), folder.Format, project.Format)
}

// buildDescription gives the module's version, which Go takes from the tag or the commit,
// and then the toolchain and the platform.
func buildDescription() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return fmt.Sprintf("%s, %s, %s/%s", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
