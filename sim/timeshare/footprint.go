package timeshare

import (
	"fmt"

	"schedlab/sim/format"
)

// These limits bound the memory of the running jobs. MaxNodes and MaxMultiprogrammingLevel alone are insufficient.
const (
	MaxProcesses = 2_000_000
	// MaxMailboxes is the maximum number of sender-receiver pairs.
	MaxMailboxes = 250_000_000
)

// A footprint counts the processes and mailboxes that the running jobs have allocated.
type footprint struct{ processCount, mailboxCount int }

// addJob adds the counts of job if sign is +1, and subtracts them if it is -1.
func (f *footprint) addJob(job *Job, sign int) {
	f.processCount += sign * job.Nodes()
	f.mailboxCount += sign * job.Nodes() * job.program.Pattern.countChannels(job.Nodes())
}

// checkJob returns an error if starting job would exceed a limit.
func (f *footprint) checkJob(job *Job) error {
	totalFootprint := *f
	totalFootprint.addJob(job, +1)
	const errorFormat = "starting job %s would exceed the limit of %s %s at once; reduce machine.mpl or the jobs' nodes"
	switch {
	case totalFootprint.processCount > MaxProcesses:
		return fmt.Errorf(errorFormat, job.ID(), format.GroupThousands(MaxProcesses), "processes")
	case totalFootprint.mailboxCount > MaxMailboxes:
		return fmt.Errorf(errorFormat, job.ID(), format.GroupThousands(MaxMailboxes), "pairs of sender and receiver")
	}
	return nil
}
