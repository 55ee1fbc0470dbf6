package export

import (
	"context"
	"fmt"
	"io"
)

// A SlurmJobArray runs a study as a Slurm job array, with one shard for each array task.
type SlurmJobArray struct {
	TaskCount                 int
	WorkingDirectory, Program string
	// Args are the arguments that run the entire study. With --shard appended, Program writes only to the study's
	// results directory.
	Args []string
}

const jobArrayScriptFormat = `#!/bin/sh
#SBATCH --job-name=schedlab
#SBATCH --array=1-%[1]d
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=1
#SBATCH --output=schedlab-%%A_%%a.out
#
# A schedlab study in %[1]d shards. Add your site's options (account, partition, time, memory) above.
#
#   sbatch THIS_FILE    runs the shards; if resubmitted, it runs only the missing replications
#   sh THIS_FILE        runs any missing replications, prints the table and writes the study's files
#
# The directory and the program below must be accessible from the compute nodes. Set SCHEDLAB if the program
# has another path there. Use the same build everywhere: a build ignores the results of other builds.
set -eu
cd %[2]s
program=%[3]s
set -- %[4]s

if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
	export GOMAXPROCS="${SLURM_CPUS_PER_TASK:-1}"
	set -- "$@" --shard "$SLURM_ARRAY_TASK_ID/%[1]d"
fi
exec "${SCHEDLAB:-$program}" "$@"
`

// WriteScript writes the sbatch script. User text appears only in quoted arguments, never in a comment or a directive.
func (a SlurmJobArray) WriteScript(_ context.Context, w io.Writer) error {
	_, err := fmt.Fprintf(w, jobArrayScriptFormat, a.TaskCount,
		QuoteShellArguments(a.WorkingDirectory), QuoteShellArguments(a.Program), QuoteShellArguments(a.Args...))
	return err
}
