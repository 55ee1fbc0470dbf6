package cli

import "github.com/spf13/cobra"

// NewRootCommand exposes the command tree to the generator of docs/reference/README.md.
func NewRootCommand() *cobra.Command { return (&app{}).newRootCommand() }
