package machines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// maxBatchTasks is the maximum number of tasks of a batch job.
const maxBatchTasks = 10_000_000

// readAmount parses rawValue as an amount of resourceKind. A sampled value is clamped to at least 1 CPU, 1 MiB or 0
// GPUs.
func readAmount(resourceKind resource.Kind, rawValue config.Value) (int64, error) {
	switch rawValue.Kind {
	case config.Sampled:
		minSample := [...]float64{resource.CPU: 1, resource.Memory: 1, resource.GPU: 0}[resourceKind]
		return resourceKind.Parse(strconv.FormatFloat(max(rawValue.Number, minSample), 'f', -1, 64))
	case config.List, config.Nested:
		return 0, fmt.Errorf("expected one amount of %s", resourceKind)
	default:
		return resourceKind.Parse(strings.ReplaceAll(rawValue.Text, "_", ""))
	}
}

func (a *batchAdapter) declareRequestKeys() (keys config.Keys[batchJobBuilder]) {
	helpTexts := [...]string{
		`the CPUs on each node or of each task, like 4 or "500m"; default 1 on a shared node`,
		`the memory on each node or of each task, in MiB or like "8G"; default 0`,
		"the GPUs on each node or of each task; below 1, a share of one; default 0",
	}
	for _, resourceKind := range resource.Kinds {
		keyInfo := config.KeyInfo{Name: resourceKind.Key(), Type: resourceKeyTypes[resourceKind],
			Help: helpTexts[resourceKind], IsInteger: true,
			IsMemory: resourceKind == resource.Memory}
		if a.capacity.GetAmount(resourceKind) > 0 {
			keyInfo.FormDefault = " "
		}
		setAmount := func(b *batchJobBuilder, rawValue config.Value) error {
			amount, err := readAmount(resourceKind, rawValue)
			if err == nil && amount > 0 && a.capacity.GetAmount(resourceKind) == 0 {
				return fmt.Errorf("the machine declares no %s: add %s to [machine]", resourceKind, resourceKind.Key())
			}
			request := &b.params.detail.Resources
			request.PerTask, request.IsExplicit[resourceKind] = request.PerTask.WithAmount(resourceKind, amount), true
			return err
		}
		keys = append(keys, config.Key[batchJobBuilder]{KeyInfo: keyInfo, Set: setAmount})
	}
	tasksInfo := config.KeyInfo{
		Name: "tasks", Type: "integer", Help: "the number of copies of the request, on any nodes or on exactly nodes",
		IsInteger: true,
	}
	if !a.capacity.IsZero() {
		tasksInfo.FormDefault = " "
	}
	return append(keys,
		config.BindKey(config.KeyInfo{Name: "gpu_model", Type: "text or list",
			Help: "the allowed GPU model, or a list of them; default any"},
			a.readGPUModels, func(b *batchJobBuilder) *string { return &b.params.detail.Resources.GPUModels }),
		config.BindKey(tasksInfo,
			a.readTaskCount, func(b *batchJobBuilder) *int32 { return &b.params.detail.Resources.Tasks }))
}

func (a *batchAdapter) readTaskCount(rawValue config.Value) (int32, error) {
	if a.capacity.IsZero() {
		return 0, errors.New(`the machine declares no resources: add cpus to [machine], or set model = "tasks"`)
	}
	taskCount, err := rawValue.ParseInt(1, maxBatchTasks)
	return int32(taskCount), err
}

// readGPUModels parses rawValue as a list of GPU models. A model that no node has is valid, and matches no node.
func (a *batchAdapter) readGPUModels(rawValue config.Value) (string, error) {
	if !a.hasGPUModels {
		return "", errors.New("the machine declares no GPU model: add gpu_model to [machine]")
	}
	if rawValue.Kind == config.String {
		rawValue.Text = strings.ReplaceAll(rawValue.Text, resource.ModelSeparator, ",")
	}
	models, err := rawValue.ParseItems(readGPUModel)
	return strings.Join(models, resource.ModelSeparator), err
}

// completeRequest validates detail.Resources, which was set from the job keys, and computes its derived fields.
func (a *batchAdapter) completeRequest(detail *batch.Detail, nodeCount int) error {
	request := &detail.Resources
	request.IsShared = request.Tasks > 0 || slices.Contains(request.IsExplicit[:], true)
	switch {
	case !request.IsShared:
		return nil
	case a.capacity.IsZero():
		return errors.New("the machine declares no resources: add cpus to [machine]")
	case detail.Curve != nil:
		return errors.New("an elastic job is allocated whole nodes, so it cannot have cpus, memory, gpus or tasks")
	case request.Tasks > 0 && int(request.Tasks) < nodeCount:
		return fmt.Errorf("tasks=%d is below nodes=%d, but each node requires a task", request.Tasks, nodeCount)
	}
	request.HasNodeCount = request.Tasks > 0 && nodeCount > 0
	if !request.IsExplicit[resource.CPU] && a.capacity.CPUs > 0 {
		request.PerTask.CPUs = resource.Unit
	}
	return nil
}

// encodeRequest returns jobTable with the keys of request added.
func encodeRequest(jobTable config.Table, request resource.Request) config.Table {
	if request.Tasks > 0 {
		jobTable = jobTable.With("tasks", config.NewNumber(float64(request.Tasks)))
	}
	if request.Tasks > 0 && !request.HasNodeCount {
		jobTable = jobTable.Without("nodes")
	}
	for _, resourceKind := range resource.Kinds {
		amount := request.PerTask.GetAmount(resourceKind)
		switch {
		case amount == 0 && !request.IsExplicit[resourceKind]:
		case resourceKind == resource.Memory:
			jobTable = jobTable.With(resourceKind.Key(), config.NewString(resourceKind.FormatQuantity(amount)))
		case request.IsExplicit[resourceKind] || resourceKind == resource.GPU || amount != resource.Unit ||
			!hasOtherKeys(request):
			jobTable = jobTable.With(resourceKind.Key(), config.NewNumber(resourceKind.ToNumber(amount)))
		}
	}
	if request.GPUModels != "" {
		jobTable = jobTable.With("gpu_model", config.NewString(request.GPUModels))
	}
	return jobTable
}

// hasOtherKeys reports whether request sets tasks, memory or gpus, which imply node sharing without the key cpus.
func hasOtherKeys(request resource.Request) bool {
	return request.Tasks > 0 || request.PerTask.Memory > 0 || request.PerTask.GPUs > 0
}

// ResourceWork is the work on each resource, in the unit of Properties.Capacity: node-seconds of an average node.
type ResourceWork [len(resource.Kinds)]float64

// Add returns w + factor × addend.
func (w ResourceWork) Add(addend ResourceWork, factor float64) ResourceWork {
	for i := range w {
		w[i] += factor * addend[i]
	}
	return w
}

// Divide returns w divided by divisor.
func (w ResourceWork) Divide(divisor float64) ResourceWork {
	for i := range w {
		w[i] /= divisor
	}
	return w
}

// Max returns the maximum work over all resources.
func (w ResourceWork) Max() float64 { return slices.Max(w[:]) }

// A resourceSharer is an Adapter whose jobs may request a fraction of a node.
type resourceSharer interface {
	computeResourceWork(job *sim.Job) (work ResourceWork, isShared bool)
}

// ComputeResourceWork returns the mean work of job on each resource. An exclusive job has equal work on all resources.
func (m *Model) ComputeResourceWork(job *sim.Job) ResourceWork {
	if sharer, isSharer := m.Adapter.(resourceSharer); isSharer {
		if work, isShared := sharer.computeResourceWork(job); isShared {
			return work
		}
	}
	work := m.ComputeMeanWork(job)
	return ResourceWork{work, work, work}
}

func (a *batchAdapter) computeResourceWork(job *sim.Job) (work ResourceWork, isShared bool) {
	detail, hasDetail := job.Detail.(*batch.Detail)
	if !hasDetail || !detail.Resources.IsShared {
		return work, false
	}
	taskSeconds := float64(detail.Resources.CountTasks(job.Nodes)) * job.Runtime.Seconds()
	for _, resourceKind := range resource.Kinds {
		fraction := sim.DivideOrZero(float64(detail.Resources.PerTask.GetAmount(resourceKind)),
			float64(a.capacity.GetAmount(resourceKind)))
		work[resourceKind] = fraction * float64(a.config.Nodes) * taskSeconds
	}
	return work, true
}

// computeNodeTime returns the first nonzero work of CPUs, GPUs and memory, as the utilization metric does.
func (w ResourceWork) computeNodeTime() float64 {
	return cmp.Or(w[resource.CPU], w[resource.GPU], w[resource.Memory])
}
