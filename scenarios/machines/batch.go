package machines

import (
	"slices"

	"schedlab/policies/slurm"
	"schedlab/policies/slurm/conf"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/explain"
	"schedlab/sim/resource"
	"schedlab/sim/view"
)

type batchKind struct{}

func (batchKind) Name() string { return "batch" }

func (batchKind) ListMachineKeys() config.KeyInfos { return batchKeysWithSite.ListKeyInfos() }

func (batchKind) ReadAdapter(table config.Table) (Adapter, error) {
	adapter := &batchAdapter{}
	if err := batchKeysWithSite.ReadTable(adapter, table); err != nil {
		return nil, err
	}
	if err := adapter.deriveNodeCount(); err != nil {
		return nil, table.Get("type").Position.WrapError("", err)
	}
	if err := adapter.buildNodeSpecs(); err != nil {
		return nil, err
	}
	adapter.capacity = adapter.config.SumCapacity()
	adapter.hasGPUModels = slices.ContainsFunc(adapter.config.NodeSpecs, hasGPUModel)
	if len(adapter.config.Periods) > 0 && !adapter.clock.HasDates() {
		return nil, table.Get("period").Position.Errorf("period requires epoch, as in epoch = 1996-09-23T00:00:00")
	}
	adapter.jobSchema = jobSchema[batchJobParams]{
		keys: prependCommonKeys(adapter.clock,
			slices.Concat(adapter.declareJobKeys(), adapter.declareRequestKeys(), adapter.declareSubmissionKeys())),
		completeJob: adapter.completeSubmittedJob,
	}
	return adapter, nil
}

// batchAdapter implements Adapter, JobEncoder and ElasticConverter.
type batchAdapter struct {
	rigidJobs
	jobSchema[batchJobParams]
	config     batch.Config
	clock      sim.Clock
	nodeParams nodeParams
	// capacity is the total of the resources of all nodes.
	capacity     resource.Vector
	hasGPUModels bool
	// getSubmitter and getHostIndex are lazily initialized.
	getSubmitter func() *slurm.Submitter
	getHostIndex func() *conf.HostIndex
}

func (a *batchAdapter) getProperties() Properties {
	return Properties{
		DefaultPolicy:        a.getDefaultPolicy(),
		Site:                 a.config.Site,
		Nodes:                a.config.Nodes,
		Clock:                a.clock,
		Capacity:             float64(a.config.Nodes),
		SupportsTraces:       true,
		SupportsDependencies: true,
	}
}

func (a *batchAdapter) NewMachine(setup sim.Setup) sim.Machine { return batch.New(a.config, setup) }

func (*batchAdapter) BuildSnapshot(machine sim.Machine, selectedID string) view.Snapshot {
	return buildSnapshot(machine, selectedID, explain.BuildSnapshot)
}

// ComputeMeanWork returns the node-seconds of job. An elastic job is counted at its minimum size.
func (a *batchAdapter) ComputeMeanWork(job *sim.Job) float64 {
	if detail, ok := job.Detail.(*batch.Detail); ok && detail.Curve != nil {
		return float64(detail.Curve.Min) * detail.Curve.ComputeRuntime(detail.Curve.Min).Seconds()
	}
	if work, isShared := a.computeResourceWork(job); isShared {
		return work.computeNodeTime()
	}
	return a.rigidJobs.ComputeMeanWork(job)
}

func (a *batchAdapter) ComputeSampledWork(job *sim.Job) (work float64, runtime sim.Time) {
	return a.ComputeMeanWork(job), job.Runtime
}

func (*batchAdapter) ListDependencies(job *sim.Job) []string {
	if detail, ok := job.Detail.(*batch.Detail); ok {
		return append(slices.Clip(detail.After), detail.AfterAny...)
	}
	return nil
}

// A trace has no speedup data, so MakeJobElastic uses one Amdahl curve for all jobs.
const (
	// defaultSerialRuntimeFraction is the fraction of the runtime, at the recorded size, that does not scale.
	defaultSerialRuntimeFraction = 0.2
	defaultRebalanceTime         = 10 * sim.Second
)

// MakeJobElastic sets the size range of job to half to twice job.Nodes.
func (a *batchAdapter) MakeJobElastic(job *sim.Job) {
	if job.Runtime == 0 || job.Nodes > a.config.Nodes {
		return
	}
	var detail batch.Detail
	if existingDetail, ok := job.Detail.(*batch.Detail); ok {
		detail = *existingDetail
	}
	if detail.Curve != nil || detail.CountByType != nil || detail.Resources.IsShared {
		return
	}
	serialFraction := defaultSerialRuntimeFraction /
		(defaultSerialRuntimeFraction + (1-defaultSerialRuntimeFraction)*float64(job.Nodes))
	minNodes, maxNodes := (job.Nodes+1)/2, min(2*job.Nodes, a.config.Nodes)
	detail.Curve = batch.NewAmdahlCurve(job.Nodes, job.Runtime, serialFraction, minNodes, maxNodes)
	detail.RebalanceTime = defaultRebalanceTime
	detail.LimitScales = true
	job.Detail = &detail
}
