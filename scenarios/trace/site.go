package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"schedlab/internal/hostlist"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/record"
	"schedlab/scenarios/trace/sacct"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

// siteMode specifies how the jobs of a Slurm export are mapped to the machine.
type siteMode int

const (
	// siteUnused converts each job to a request for a number of interchangeable nodes.
	siteUnused siteMode = iota
	// siteDeclared submits each job's request to the nodes and partitions of [machine].
	siteDeclared
	// siteInferred submits each job's request to the nodes and partitions inferred from the log.
	siteInferred
)

// maxHostCount is the maximum sum of the jobs' node counts. It bounds the memory used by placements.
const maxHostCount = 50_000_000

const exportHint = "export NodeList, NCPUS, ReqTRES and AllocTRES:\n  " + sacct.ExportCommand

func (t *transformer) usesLatestRevision() bool {
	return t.buildInputOptions().Revision > input.Revision1
}

// usesInterchangeableNodes reports whether the options select a machine of interchangeable nodes or CPUs.
func (o Options) usesInterchangeableNodes() bool {
	return o.partitionMode == partitionsAsPool || o.partitionMode == partitionsAsTypes || o.cpusPerNode > 0
}

// selectSiteMode returns the siteMode implied by [machine], the options and the log's columns.
func (t *transformer) selectSiteMode() siteMode {
	log := t.log
	lacksNodeList := func(row record.Row) bool { return log.getValidNodeList(&row) == "" }
	switch {
	case log.Format != Sacct && log.Format != Squeue || !t.usesLatestRevision():
		return siteUnused
	case machines.DeclaresSite(log.Machine):
		return siteDeclared
	case t.usesInterchangeableNodes() || t.ElasticFraction > 0:
		return siteUnused
	case slices.ContainsFunc([]string{"cpus", "file"}, log.Machine.Has),
		log.Machine.Get("partition").Kind == config.List:
		return siteDeclared
	case log.hasDeclaredSize() || log.Format == Squeue || slices.ContainsFunc(log.Rows, lacksNodeList):
		return siteUnused
	}
	return siteInferred
}

func (l *Log) hasDeclaredSize() bool {
	return slices.ContainsFunc([]string{"nodes", "type", "file"}, l.Machine.Has) || machines.DeclaresSite(l.Machine)
}

// getValidNodeList returns the host list of row, or "" if that is missing, truncated or unassigned.
func (l *Log) getValidNodeList(row *record.Row) string {
	nodeList := l.GetNodeList(row)
	if strings.HasSuffix(nodeList, "+") || strings.HasPrefix(nodeList, "None assi") {
		return ""
	}
	return nodeList
}

// wrapRowError adds the job id and line number of row to err. It returns nil if err is nil.
func (t *transformer) wrapRowError(row *record.Row, err error) error {
	if err == nil {
		return nil
	}
	position := t.filePosition
	position.Line = cmp.Or(t.log.GetSlurmLine(row), position.Line)
	return position.WrapError("job "+t.log.ID(row), err)
}

// listHosts returns the hosts on which row ran, or nil. The caller must not modify them.
func (t *transformer) listHosts(row *record.Row) ([]string, error) {
	nodeList := t.log.getValidNodeList(row)
	hosts, isCached := t.hostsByNodeList[nodeList]
	if isCached || nodeList == "" {
		return hosts, nil
	}
	if t.expandedHostCount > maxHostCount {
		return nil, errTooManyHosts
	}
	hosts, err := hostlist.Expand(nodeList)
	if err == nil && len(slices.Compact(slices.Sorted(slices.Values(hosts)))) < len(hosts) {
		err = errors.New("a host is listed twice")
	}
	if err != nil {
		return nil, t.wrapRowError(row, fmt.Errorf("NodeList: %w", err))
	}
	t.hostsByNodeList[nodeList] = hosts
	t.expandedHostCount += len(hosts)
	return hosts, nil
}

var errTooManyHosts = fmt.Errorf("the jobs' node lists have more than %s hosts in total, which is the limit; "+
	"export a shorter period, or count nodes with --nodes", format.GroupThousands(maxHostCount))

// configureSite sets each job's Slurm request and recorded placement on the declared or inferred site.
func (t *transformer) configureSite() error {
	log := t.log
	if t.siteMode == siteDeclared && t.usesInterchangeableNodes() {
		return errors.New("trace.partitions and trace.cpus_per_node cannot be combined with slurm_conf, " +
			"which declares the partitions and the CPUs")
	}
	placements, err := t.collectPlacements()
	if err != nil {
		return err
	}
	if t.siteMode == siteInferred {
		if err := t.inferSite(placements); err != nil {
			return err
		}
	}
	if err := t.declareLoggedQOS(); err != nil {
		return err
	}
	model, err := t.target.ReadModel(log.Machine)
	if err != nil {
		return err
	}
	if t.siteMode == siteDeclared {
		placements.balanceAmounts(model.Site)
	}
	if cpuSeconds := placements.trimmedWork[resource.CPU]; cpuSeconds > 0 {
		log.AddNotice("the log does not record how a job's CPUs divide among its nodes, and no split was found that "+
			"fits them all; the recorded policy omits %s CPU hours to keep the starts",
			format.GroupThousands(int(math.Ceil(cpuSeconds/sim.Hour.Seconds()))))
	}
	log.usesSite = true
	return t.submitJobs(model, placements)
}

// declareLoggedQOS adds each QOS that appears in the log but not in machine.qos, unless machine.qos is a file.
func (t *transformer) declareLoggedQOS() error {
	log, qos := t.log, t.log.Machine.Get("qos")
	if qos.Kind != config.Missing && qos.Kind != config.Nested {
		return nil
	}
	model, err := t.target.ReadModel(log.Machine.Without("qos_override"))
	if err != nil {
		return err
	}
	for _, qosName := range log.QOSNames {
		qosName = strings.ToLower(qosName)
		if model.Site == nil || model.Site.FindQOS(qosName) < 0 {
			defaultKeys := config.Table{{Key: "Priority", Value: config.NewString("0")}}
			qos.Table = qos.Table.With(qosName, defaultKeys.ConvertToValue())
			log.Machine = log.Machine.With("qos", qos.Table.ConvertToValue())
		}
	}
	return nil
}

// warnAboutResources adds a notice about the requested resources that the machine does not schedule.
func (t *transformer) warnAboutResources() error {
	resourceNames := slices.Clone(t.log.UnmodelledResources)
	if t.siteMode != siteUnused {
		hasGPUs := slices.ContainsFunc(t.log.SlurmRuns, func(run record.SlurmRun) bool {
			return cmp.Or(run.Requested.GPUs, run.Allocated.GPUs) > 0
		})
		resourceNames = slices.DeleteFunc(resourceNames,
			func(resourceName string) bool { return resourceName == "memory" || resourceName == "GPUs" && hasGPUs })
	}
	if len(resourceNames) > 0 {
		t.log.AddNotice("the log requests resources that are not modelled: %s; no job waits for them",
			strings.Join(resourceNames, ", "))
	}
	return nil
}

// validateSnapshot rejects the settings that do not apply to a queue snapshot.
func (t *transformer) validateSnapshot() error {
	switch {
	case t.from.Kind != config.Missing || t.until.Kind != config.Missing || t.maxJobCount > 0 ||
		t.compressionFactor > 0 || t.log.Machine.Has("epoch"):
		return errors.New("squeue --json is a snapshot, so from, until, first, compress and epoch do not apply")
	case !t.log.hasDeclaredSize():
		return errors.New("squeue --json does not list the idle nodes; pass the site's file with --slurm-conf")
	}
	t.log.AddNotice("this is a forecast from the time limits: each job runs to its limit, and no other job arrives")
	return nil
}
