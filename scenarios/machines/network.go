package machines

import (
	"cmp"
	"errors"
	"fmt"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/network"
	"schedlab/sim/network/explain"
	"schedlab/sim/view"
)

var networkMachineKeys = config.Keys[network.Config]{
	config.BindKey(config.KeyInfo{Name: "nodes", Type: "integer",
		Help: "the port count; a port has an egress and an ingress link; required"},
		config.NewIntParser(1, network.MaxPorts), func(c *network.Config) *int { return &c.PortCount }),
	config.BindKey(config.KeyInfo{Name: "bandwidth", Type: "number, MB/s",
		Help: "the capacity of each link, in MB per second; default 128"},
		config.NewFloatParser(1e-3, 1e9), func(c *network.Config) *float64 { return &c.Bandwidth }),
	config.BindKey(config.KeyInfo{
		Name: "tick", Type: "duration",
		Help: "a flow's end or a threshold changes the rates at the next multiple of this; default 0",
	}, config.Value.ParseDuration, func(c *network.Config) *sim.Time { return &c.Tick }),
}

type networkKind struct{}

func (networkKind) Name() string { return "network" }

func (networkKind) ListMachineKeys() config.KeyInfos { return networkMachineKeys.ListKeyInfos() }

func (networkKind) ReadAdapter(table config.Table) (Adapter, error) {
	adapter := &networkAdapter{config: network.Config{Bandwidth: 128}}
	if err := networkMachineKeys.ReadTable(&adapter.config, table); err != nil {
		return nil, err
	}
	adapter.jobSchema = jobSchema[network.Detail]{
		keys: prependCommonKeys(sim.Clock{}, adapter.buildJobKeys()), completeJob: adapter.completeJob,
	}
	return adapter, nil
}

type networkAdapter struct {
	rigidJobs
	jobSchema[network.Detail]
	config network.Config
}

func (a *networkAdapter) getProperties() Properties {
	return Properties{DefaultPolicy: "varys", Nodes: a.config.PortCount, Capacity: float64(a.config.PortCount)}
}

func (a *networkAdapter) NewMachine(setup sim.Setup) sim.Machine { return network.New(a.config, setup) }

func (*networkAdapter) BuildSnapshot(machine sim.Machine, selectedID string) view.Snapshot {
	return buildSnapshot(machine, selectedID, explain.BuildSnapshot)
}

func (*networkAdapter) listCommands() []command.Spec { return nil }

// ComputeMeanWork returns the port-seconds that job requires.
func (a *networkAdapter) ComputeMeanWork(job *sim.Job) float64 {
	return job.Detail.(*network.Detail).SumMegabytes() / a.config.Bandwidth
}

func (a *networkAdapter) ComputeSampledWork(job *sim.Job) (work float64, runtime sim.Time) {
	return a.ComputeMeanWork(job), job.Detail.(*network.Detail).ComputeBottleneck(a.config.Bandwidth)
}

func (*networkAdapter) IsJobRandom(job *sim.Job) bool { return job.Detail.(*network.Detail).IsRandom() }

func (a *networkAdapter) buildJobKeys() config.Keys[jobBuilder[network.Detail]] {
	type builder = jobBuilder[network.Detail]
	parsePortCount := config.NewIntParser(1, network.MaxPorts)
	return config.Keys[builder]{
		config.BindKey(config.KeyInfo{
			Name: "flows", Type: "list of lists", Help: "a list of [source port, destination port, megabytes]",
			FormDefault: "[[0,0,128]]",
		}, a.readFlows, func(b *builder) *[]network.Flow { return &b.params.Flows }),
		config.BindKey(config.KeyInfo{
			Name: "megabytes", Type: "number, MB",
			Help: "instead of flows: the total size of a shuffle between random ports",
		}, config.NewFloatParser(1e-6, network.MaxMegabytes), func(b *builder) *float64 { return &b.params.Megabytes }),
		config.BindKey(config.KeyInfo{Name: "mappers", Type: "integer",
			Help:      "the source ports of a shuffle; default 1",
			IsInteger: true},
			parsePortCount, func(b *builder) *int { return &b.params.MapperCount }),
		config.BindKey(config.KeyInfo{
			Name: "reducers", Type: "integer", Help: "the destination ports of a shuffle; default 1", IsInteger: true,
		}, parsePortCount, func(b *builder) *int { return &b.params.ReducerCount }),
	}
}

var errFlowSyntax = errors.New("expected a list of [source, destination, megabytes], like [[0, 1, 100], [2, 1, 50]]")

func (a *networkAdapter) readFlows(rawValue config.Value) ([]network.Flow, error) {
	if rawValue.Kind != config.List || len(rawValue.Items) == 0 {
		return nil, errFlowSyntax
	}
	flows := make([]network.Flow, len(rawValue.Items))
	for i, flowValue := range rawValue.Items {
		if flowValue.Kind != config.List || len(flowValue.Items) != 3 {
			return nil, flowValue.Position.WrapError(fmt.Sprint("flow ", i+1), errFlowSyntax)
		}
		sourcePort, sourceErr := flowValue.Items[0].ParseInt(0, a.config.PortCount-1)
		destinationPort, destinationErr := flowValue.Items[1].ParseInt(0, a.config.PortCount-1)
		megabytes, sizeErr := flowValue.Items[2].ParseFloat(0, network.MaxMegabytes)
		var noPosition config.Position
		err := cmp.Or(noPosition.WrapError("source port", sourceErr),
			noPosition.WrapError("destination port", destinationErr), noPosition.WrapError("megabytes", sizeErr))
		if err != nil {
			return nil, flowValue.Position.WrapError(fmt.Sprint("flow ", i+1), err)
		}
		flows[i] = network.Flow{Source: int32(sourcePort), Destination: int32(destinationPort), Megabytes: megabytes}
	}
	return flows, nil
}

func (a *networkAdapter) completeJob(job *sim.Job, params *network.Detail) error {
	detail := new(*params)
	isShuffle := detail.Megabytes > 0 || detail.MapperCount > 0 || detail.ReducerCount > 0
	if isShuffle {
		detail.MapperCount = max(detail.MapperCount, 1)
		detail.ReducerCount = max(detail.ReducerCount, 1)
	}
	switch {
	case isShuffle && detail.Flows != nil:
		return errors.New("set flows, or megabytes with mappers and reducers, but not both")
	case detail.Flows == nil && detail.Megabytes == 0:
		return errors.New("flows or megabytes is required (example: flows = [[0, 1, 100]])")
	case detail.CountRequiredPorts() > a.config.PortCount:
		return fmt.Errorf("mappers=%d or reducers=%d exceeds machine.nodes=%d",
			detail.MapperCount, detail.ReducerCount, a.config.PortCount)
	case detail.CountFlows() > network.MaxFlowsPerJob:
		return fmt.Errorf("the job has %s, and the maximum is %s",
			format.FormatCount(detail.CountFlows(), "flow"), format.GroupThousands(network.MaxFlowsPerJob))
	}
	job.Detail = detail
	job.Nodes = detail.CountFlows()
	job.Runtime = detail.ComputeBottleneck(a.config.Bandwidth)
	if job.Runtime > sim.MaxInputTime {
		return errors.New("the job's bottleneck exceeds the maximum time, 1000 years")
	}
	return nil
}
