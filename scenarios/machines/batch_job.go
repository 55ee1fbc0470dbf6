package machines

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// batchJobParams contains the batch-specific keys of a job. A zero value means that the key is not set.
type batchJobParams struct {
	detail             batch.Detail
	submission         submissionParams
	nodeCount          int
	hasRuntime         bool
	overestimateFactor float64
	runtimes           batch.DurationBySize
	minNodes, maxNodes int
	serialFraction     float64
}

type batchJobBuilder = jobBuilder[batchJobParams]

func (a *batchAdapter) declareJobKeys() config.Keys[batchJobBuilder] {
	type builder = batchJobBuilder
	readJobIDs := func(rawValue config.Value) ([]string, error) { return rawValue.ParseItems(readID) }
	readNodeCount := config.NewIntParser(1, sim.MaxNodes)
	setNodeRequest := func(b *builder, rawValue config.Value) error {
		request, err := a.readRequest(rawValue)
		b.params.nodeCount = request.Nodes
		b.params.detail.CountByType = request.CountByType
		b.params.detail.RequestText = rawValue.Text
		return err
	}
	nodesDefault := "1"
	if !a.capacity.IsZero() {
		nodesDefault = " " // With tasks, nodes=1 would place all tasks on one node.
	}
	cache := &runtimesCache{pointsByTable: map[*config.Field]batch.DurationBySize{}}
	return config.Keys[builder]{
		{KeyInfo: config.KeyInfo{
			Name: "nodes", Type: "integer or text",
			Help:      `the node count, or a request by type like "72T8W"; default 1`,
			IsInteger: true, FormDefault: nodesDefault,
		}, Set: setNodeRequest},
		{KeyInfo: config.KeyInfo{Name: "runtime", Type: "duration", Help: "the actual runtime; required",
			FormDefault: "1m"}, Set: setBatchRuntime},
		config.BindKey(config.KeyInfo{
			Name: "limit", Type: "duration", Help: "the time limit, at which the job is killed; default none",
			FormDefault: " ",
		}, config.Value.ParsePositiveDuration, func(b *builder) *sim.Time { return &b.job.Limit }),
		config.BindKey(config.KeyInfo{Name: "overestimate", Type: "factor",
			Help: "sets limit to runtime × this factor, at every size"},
			config.NewFloatParser(0.001, 1e6), func(b *builder) *float64 { return &b.params.overestimateFactor }),
		config.BindKey(config.KeyInfo{Name: "after", Type: "list of ids", Help: "jobs that must complete first"},
			readJobIDs, func(b *builder) *[]string { return &b.params.detail.After }),
		config.BindKey(config.KeyInfo{Name: "after_any", Type: "list of ids",
			Help: "jobs that must end first, in any state"},
			readJobIDs, func(b *builder) *[]string { return &b.params.detail.AfterAny }),
		config.BindKey(config.KeyInfo{Name: "think_time", Type: "duration",
			Help: "the delay after the last dependency ends; default 0"},
			config.Value.ParseDuration, func(b *builder) *sim.Time { return &b.params.detail.ThinkTime }),
		config.BindKey(config.KeyInfo{Name: "requeue", Type: "boolean",
			Help: "whether a node failure requeues the job; default true"},
			readNegatedBool, func(b *builder) *bool { return &b.params.detail.NoRequeue }),
		config.BindKey(config.KeyInfo{
			Name: "runtimes", Type: "table of durations",
			Help: "an elastic job's runtime at each size, like { 2 = 120, 4 = 68 }",
		}, cache.readRuntimes, func(b *builder) *batch.DurationBySize { return &b.params.runtimes }),
		config.BindKey(config.KeyInfo{Name: "min_nodes", Type: "integer", Help: "an elastic job's minimum size",
			IsInteger: true},
			readNodeCount, func(b *builder) *int { return &b.params.minNodes }),
		config.BindKey(config.KeyInfo{Name: "max_nodes", Type: "integer", Help: "an elastic job's maximum size",
			IsInteger: true},
			readNodeCount, func(b *builder) *int { return &b.params.maxNodes }),
		config.BindKey(config.KeyInfo{Name: "serial", Type: "fraction",
			Help: "Amdahl's serial fraction of an elastic job; default 0"},
			config.NewFloatParser(0, 1), func(b *builder) *float64 { return &b.params.serialFraction }),
		config.BindKey(config.KeyInfo{Name: "rebalance", Type: "duration",
			Help: "the job's part of the resize overhead; default 0"},
			config.Value.ParseDuration, func(b *builder) *sim.Time { return &b.params.detail.RebalanceTime }),
	}
}

// readRequest parses rawValue as a node count, or as a request by node type such as "72T8W".
func (a *batchAdapter) readRequest(rawValue config.Value) (batch.Request, error) {
	nodeCount, err := rawValue.ParseInt(1, sim.MaxNodes)
	if err != nil && rawValue.Kind == config.String && strings.Trim(rawValue.Text, "0123456789.- ") != "" {
		return a.config.ParseRequest(rawValue.Text)
	}
	return batch.Request{Nodes: nodeCount}, err
}

func setBatchRuntime(builder *batchJobBuilder, rawValue config.Value) (err error) {
	builder.params.hasRuntime = true
	builder.job.Runtime, err = rawValue.ParseDuration()
	return err
}

func readNegatedBool(rawValue config.Value) (bool, error) {
	isTrue, err := rawValue.ParseBool()
	return !isTrue, err
}

// A runtimesCache parses each runtimes table of a document once, so that the jobs of a class share the result.
type runtimesCache struct {
	mutex sync.Mutex
	// pointsByTable is keyed by the address of a table's first field.
	pointsByTable map[*config.Field]batch.DurationBySize
}

func (c *runtimesCache) readRuntimes(rawValue config.Value) (batch.DurationBySize, error) {
	if len(rawValue.Table) == 0 {
		return readDurationBySize(rawValue, config.Value.ParsePositiveDuration)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if points := c.pointsByTable[&rawValue.Table[0]]; points != nil {
		return points, nil
	}
	points, err := readDurationBySize(rawValue, config.Value.ParsePositiveDuration)
	c.pointsByTable[&rawValue.Table[0]] = points
	return points, err
}

func (a *batchAdapter) completeJob(job *sim.Job, params *batchJobParams) error {
	job.Nodes = cmp.Or(params.nodeCount, params.minNodes, 1)
	switch {
	case params.hasRuntime && params.runtimes != nil:
		return errors.New("set runtime or runtimes, not both")
	case !params.hasRuntime && params.runtimes == nil:
		return errors.New(`runtime is required (example: runtime = "10m")`)
	case params.overestimateFactor > 0 && job.Limit > 0:
		return errors.New("set limit or overestimate, not both")
	}
	detail := params.detail
	if params.runtimes != nil || params.minNodes > 0 || params.maxNodes > 0 {
		curve, err := params.buildCurve(job)
		if err != nil {
			return err
		}
		detail.Curve = curve
	}
	if err := a.completeRequest(&detail, params.nodeCount); err != nil {
		return err
	}
	if params.overestimateFactor > 0 {
		detail.LimitScales = detail.Curve != nil
		limit := sim.Seconds(job.Runtime.Seconds() * params.overestimateFactor)
		job.Limit = min(max(limit, sim.Microsecond), sim.MaxInputTime)
	}
	hasDependencies := len(detail.After)+len(detail.AfterAny) > 0
	hasResources := detail.Resources.IsShared || detail.Resources.GPUModels != ""
	if hasResources || detail.CountByType != nil || detail.Curve != nil || detail.NoRequeue || hasDependencies {
		job.Detail = new(detail)
	}
	return nil
}

// buildCurve returns the speedup curve of an elastic job. With a runtimes table, it also sets job.Nodes to the
// default size, and job.Runtime to the runtime at that size.
func (p *batchJobParams) buildCurve(job *sim.Job) (*batch.SpeedupCurve, error) {
	var curve *batch.SpeedupCurve
	if p.runtimes == nil {
		minNodes, maxNodes := cmp.Or(p.minNodes, job.Nodes), cmp.Or(p.maxNodes, job.Nodes)
		curve = batch.NewAmdahlCurve(job.Nodes, job.Runtime, p.serialFraction, minNodes, maxNodes)
	} else {
		minSize, maxSize := p.runtimes[0].Nodes, p.runtimes[len(p.runtimes)-1].Nodes
		curve = &batch.SpeedupCurve{
			Table: p.runtimes,
			Min:   cmp.Or(p.minNodes, minSize),
			Max:   cmp.Or(p.maxNodes, maxSize),
		}
		if curve.Min < minSize || curve.Max > maxSize {
			return nil, fmt.Errorf("min_nodes and max_nodes must be within the sizes of runtimes, %d to %d",
				minSize, maxSize)
		}
		job.Nodes = cmp.Or(p.nodeCount, curve.Min)
		job.Runtime = p.runtimes.Interpolate(job.Nodes)
	}
	switch {
	case p.detail.CountByType != nil:
		return nil, errors.New("an elastic job cannot request nodes by type")
	case curve.Min > curve.Max:
		return nil, fmt.Errorf("min_nodes=%d exceeds max_nodes=%d", curve.Min, curve.Max)
	case job.Nodes < curve.Min || job.Nodes > curve.Max:
		return nil, fmt.Errorf("nodes=%d is outside min_nodes=%d to max_nodes=%d", job.Nodes, curve.Min, curve.Max)
	}
	return curve, nil
}
