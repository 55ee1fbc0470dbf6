package trace

import (
	"slices"
	"sync"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A Target describes the machine that a scenario runs its trace on.
type Target struct {
	// Machine is the scenario's [machine] table.
	Machine config.Table
	// IsBatch is true for the batch model, whose [machine] defaults are derived from the trace.
	IsBatch bool
	// BuildModel and DeriveJobSeed are called only for a sheet, whose rows are parsed like the scenario's own jobs.
	BuildModel    func() (*machines.Model, machines.Classes, error)
	DeriveJobSeed func(id string) uint64
	// ReadModel validates a [machine] table to which the trace has added its defaults.
	ReadModel func(machine config.Table) (*machines.Model, error)
	Seed      uint64
}

// A transformer applies Options to a Log that starts as a shallow copy of a file's jobs.
type transformer struct {
	Options
	log    *Log
	target Target
	// ownsRows is true once log.Rows and log.Omissions are no longer shared with the File.
	ownsRows     bool
	siteMode     siteMode
	filePosition config.Position
	// hostsByNodeList caches the host lists, which have expandedHostCount hosts in total.
	hostsByNodeList   map[string][]string
	expandedHostCount int
}

// BuildLog returns the jobs of file that o selects, transformed for target.
func (o Options) BuildLog(file *File, target Target) (*Log, error) {
	originalSet, err := file.loadJobs(target)
	if err != nil {
		return nil, err
	}
	log := &Log{Set: *originalSet, Format: file.Format, Machine: target.Machine, originalSet: originalSet}
	log.textChecksum = file.textChecksum
	log.getRunDigest = sync.OnceValue(func() string {
		return log.hashJobs(file.getSheetText()) + digestSeparator + log.hashMachineAndDetails()
	})
	log.allowsOverrun = o.overrun == overrunUnset && o.buildInputOptions().Revision > input.Revision1
	logTransformer := &transformer{
		Options: o, log: log, target: target, filePosition: file.position, hostsByNodeList: map[string][]string{},
	}
	logTransformer.siteMode = logTransformer.selectSiteMode()
	for _, applyStep := range logTransformer.listSteps(target) {
		if err := applyStep(); err != nil {
			return nil, file.position.WrapError("", err)
		}
	}
	if err := checkHasJobs(&log.Set, "[trace] selects none of the jobs"); err != nil {
		return nil, file.position.WrapError("", err)
	}
	log.Skipped = countByCause(log.Omissions)
	log.Omissions = nil
	return log, nil
}

// listSteps returns the transforms in order. The machine is sized before the time window is selected, so that the size
// reflects the entire trace. The warnings follow the selection, so that they count only the selected jobs.
func (t *transformer) listSteps(target Target) []func() error {
	if t.log.Format == Coflow {
		return []func() error{t.configureNetworkMachine, t.selectTimeWindow, t.setPriorities}
	}
	if !target.IsBatch {
		return []func() error{t.selectTimeWindow, t.log.warnAboutAnomalies, t.setPriorities}
	}
	if t.log.Format == Squeue {
		return []func() error{
			t.validateSnapshot, t.warnAboutResources, t.alignEpoch, t.selectPartitions, t.convertToCPUs,
			t.setMachineSize,
		}
	}
	return []func() error{
		t.warnAboutResources, t.alignEpoch, t.locateSuspensions, t.selectPartitions,
		t.convertToCPUs, t.setGPUMachine, t.setMachineSize, t.selectTimeWindow,
		t.warnAboutSharedNodes, t.log.warnAboutAnomalies, t.setPriorities, t.setLimits, t.log.resolveDependencies,
		t.inflateDemand,
	}
}

// detachRows copies the rows and omissions on its first call, so that they can be modified, and returns the rows.
func (t *transformer) detachRows() []record.Row {
	if !t.ownsRows {
		t.log.Rows = slices.Clone(t.log.Rows)
		t.log.Omissions = slices.Clone(t.log.Omissions)
		t.ownsRows = true
	}
	return t.log.Rows
}

// setLimits applies trace.estimates and trace.overrun.
func (t *transformer) setLimits() error {
	if t.useExactEstimates || t.overrun == overrunExtend {
		rows := t.detachRows()
		for i := range rows {
			if row := &rows[i]; t.useExactEstimates || row.Limit > 0 && row.Runtime > row.Limit {
				row.Limit = min(max(row.Runtime, sim.Second), sim.MaxSimulationTime)
			}
		}
	}
	t.warnAboutLimits()
	return nil
}

// warnAboutLimits adds notices about jobs without a time limit, and jobs whose runtime exceeds the limit.
func (t *transformer) warnAboutLimits() {
	log := t.log
	var killedCount, unlimitedCount int
	var lostWork, totalWork float64
	for i := range log.Rows {
		row := &log.Rows[i]
		totalWork += float64(row.Nodes) * float64(row.Runtime)
		if row.Limit == 0 {
			unlimitedCount++
		} else if row.Runtime > row.Limit {
			killedCount++
			lostWork += float64(row.Nodes) * float64(row.Runtime-row.Limit)
		}
	}
	switch {
	case t.useExactEstimates || log.Format == CSV || log.Format.isGPUFormat():
	case !log.HasLimits:
		log.AddNotice("the log has no limits, so plans use the actual runtimes")
	case unlimitedCount > 0:
		log.AddNotice("the log has no limit for %s, so plans use the actual runtime there",
			format.FormatCount(unlimitedCount, "job"))
	}
	if killedCount > 0 {
		exceptionClause := ""
		if log.allowsOverrun && log.HasStarts {
			exceptionClause = ", except under the recorded policy"
		}
		log.AddNotice(`limits kill %s of the log, which removes %.2g%% of its work%s; `+
			`[trace] overrun = "extend" lets them finish`,
			format.FormatCount(killedCount, "job"), min(100*lostWork/totalWork, 99), exceptionClause)
	}
}

// warnAboutAnomalies adds notices about jobs whose recorded times were adjusted by the reader.
func (l *Log) warnAboutAnomalies() error {
	if jobCount := l.countFlaggedJobs(record.RunningAtEnd); jobCount > 0 {
		l.AddNotice("the log ends with %s still running, whose runtime is taken as the time elapsed by then",
			format.FormatCount(jobCount, "job"))
	}
	if jobCount := l.countFlaggedJobs(record.StartsBeforeSubmit); jobCount > 0 {
		l.AddNotice("the log has %s starting before being submitted, as when daylight saving time ends; "+
			"that counts as no wait, unless trace.timezone resolves it", format.FormatCount(jobCount, "job"))
	}
	return nil
}

func (l *Log) countFlaggedJobs(flag record.Flags) int {
	if l.Extras == nil {
		return 0
	}
	jobCount := 0
	for i := range l.Rows {
		if l.Extra(&l.Rows[i]).Flags&flag != 0 {
			jobCount++
		}
	}
	return jobCount
}
