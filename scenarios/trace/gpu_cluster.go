package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

const (
	// defaultGPUsPerNode is the default of machine.gpus for a trace of training jobs.
	defaultGPUsPerNode = 8
	// inflatedInterval is the interarrival time of an inflated trace.
	inflatedInterval = sim.Second
)

// isGPUFormat reports whether f describes jobs by their resources only.
func (f Format) isGPUFormat() bool { return f == Pods || f == Training }

// computeRequest returns the resources requested by the job in row, summed over its tasks.
func (l *Log) computeRequest(row *record.Row) resource.Vector {
	if detail, ok := l.Extra(row).Detail.(*batch.Detail); ok {
		return detail.Resources.PerTask.Scale(detail.Resources.CountTasks(int(row.Nodes)))
	}
	return resource.Vector{}
}

func (l *Log) computeMaxRequest() (maxRequest resource.Vector) {
	for i := range l.Rows {
		maxRequest = maxRequest.Max(l.computeRequest(&l.Rows[i]))
	}
	return maxRequest
}

// computeCapacity returns the total resources of the machine.
func (t *transformer) computeCapacity() (capacity resource.Vector, err error) {
	model, err := t.target.ReadModel(t.log.Machine)
	if err != nil {
		return capacity, err
	}
	if machine, ok := model.NewMachine(sim.Setup{}).(*batch.Machine); ok {
		machineConfig := machine.Config()
		capacity = machineConfig.SumCapacity()
	}
	return capacity, nil
}

// setGPUMachine sets the default machine for a trace of training jobs, and verifies that the machine of a GPU trace
// declares every requested resource.
func (t *transformer) setGPUMachine() error {
	log := t.log
	if !log.Format.isGPUFormat() {
		return nil
	}
	maxRequest := log.computeMaxRequest()
	if !slices.ContainsFunc([]string{"file", "type", "gpus", "cpus"}, log.Machine.Has) {
		if log.Format == Pods {
			return errors.New("a list of pods requires the resources of the nodes: " +
				"set machine.file to a list of nodes, or machine.nodes, cpus, memory and gpus")
		}
		log.Machine = log.Machine.With("gpus", config.NewNumber(defaultGPUsPerNode))
		log.AddNotice("the log states no node size, so each has %d GPUs; machine.gpus sets another", defaultGPUsPerNode)
	}
	gpusPerNode, err := log.Machine.Get("gpus").ParseInt(1, resource.MaxDevices)
	if err == nil && log.Format == Training {
		log.NodeCount = (int(maxRequest.GPUs/resource.Unit) + gpusPerNode - 1) / gpusPerNode
		if !slices.ContainsFunc([]string{"file", "type", "nodes"}, log.Machine.Has) {
			log.Machine = log.Machine.With("nodes", config.NewString(strconv.Itoa(log.NodeCount)))
			log.AddNotice("the log states no machine size, so it is that of the largest job, %s; --nodes sets another",
				log.formatSize(log.NodeCount))
		}
	}
	capacity, err := t.computeCapacity()
	for _, resourceKind := range resource.Kinds {
		if err == nil && maxRequest.GetAmount(resourceKind) > 0 && capacity.GetAmount(resourceKind) == 0 {
			err = fmt.Errorf("its jobs request %s, which the machine does not declare; set machine.%s",
				resourceKind, resourceKind.Key())
		}
	}
	return err
}

// inflateDemand applies trace.inflate. It shuffles the jobs and appends random copies until one more job would exceed
// the target GPU demand. The jobs arrive at intervals of inflatedInterval and run indefinitely.
func (t *transformer) inflateDemand() error {
	if t.inflationFactor == 0 {
		return nil
	}
	capacity, err := t.computeCapacity()
	if err != nil {
		return err
	}
	log, rows := t.log, t.detachRows()
	if log.computeMaxRequest().GPUs == 0 || capacity.GPUs == 0 {
		return errors.New("trace.inflate requires jobs that request GPUs, and a machine that has some")
	}
	randStream := sim.NewRandStream(t.target.Seed, "inflate")
	for i := len(rows) - 1; i > 0; i-- {
		j := randStream.IntN(i + 1)
		rows[i], rows[j] = rows[j], rows[i]
	}
	builder := record.Builder{Set: log.Set}
	builder.Set.Rows = nil
	builder.Set.HasStarts = false
	builder.Set.HasLimits = false
	remainingDemand := int64(t.inflationFactor*float64(capacity.GPUs) + 0.5)
	for jobIndex := 0; jobIndex <= sim.MaxActiveJobs; jobIndex++ {
		row, idSuffix := rows[min(jobIndex, len(rows)-1)], ""
		if jobIndex >= len(rows) {
			row, idSuffix = rows[randStream.IntN(len(rows))], "-copy"+strconv.Itoa(jobIndex-len(rows)+1)
		}
		remainingDemand -= log.computeRequest(&row).GPUs
		if remainingDemand < 0 {
			t.log.replaceWithEndlessJobs(builder.Finish())
			return nil
		}
		labels := record.Labels{ID: log.ID(&row) + idSuffix, User: log.User(&row), Name: log.Name(&row)}
		row.Submit, row.Start = sim.Time(jobIndex)*inflatedInterval, sim.Never
		row.Runtime, row.Limit = 0, 0
		if err := builder.AddJob(row, labels); err != nil {
			return fmt.Errorf("trace.inflate: %w", err)
		}
	}
	return fmt.Errorf("trace.inflate=%g requires more than %s jobs, which is the limit",
		t.inflationFactor, format.GroupThousands(sim.MaxActiveJobs))
}

func (l *Log) replaceWithEndlessJobs(inflatedSet *record.Set) {
	for i := range inflatedSet.Rows {
		inflatedSet.Rows[i].Runtime = sim.Never
	}
	l.Set = *inflatedSet
	l.windowStart = 0
	l.DependsOnSeed = true
}
