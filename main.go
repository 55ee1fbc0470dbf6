// Schedlab is a terminal workbench for job scheduling on parallel machines.
package main

import (
	"os"

	"schedlab/policies"
	"schedlab/ui/cli"
)

func main() { os.Exit(cli.Main(policies.Builtin())) }
