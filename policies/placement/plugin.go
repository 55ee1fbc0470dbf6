// Package placement selects a node for a task like kube-scheduler's framework: filters exclude nodes, scorers score the
// remaining nodes, and the node with the highest total is selected. A Go program can add its own Filter or Scorer to a
// Profile.
package placement

import (
	"math"
	"slices"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// A Shape is the request of one task. It is comparable.
type Shape struct {
	// Amount is zero if IsExclusive is set. GPUs below resource.Unit are a share of one device.
	Amount resource.Vector
	// GPUModels has the format of resource.Request.GPUModels.
	GPUModels string
	// IsExclusive is true if the task requires an exclusive node.
	IsExclusive bool
}

// NewShape returns the shape of each task of request.
func NewShape(request *resource.Request) Shape {
	return Shape{Amount: request.PerTask, GPUModels: request.GPUModels, IsExclusive: !request.IsShared}
}

// IsGPUShared reports whether the task requests a fraction of one GPU.
func (s *Shape) IsGPUShared() bool { return s.Amount.GPUs > 0 && s.Amount.GPUs < resource.Unit }

// CountDevices returns the number of GPUs that the task uses, entirely or in part.
func (s *Shape) CountDevices() int { return int((s.Amount.GPUs + resource.Unit - 1) / resource.Unit) }

// ComputeDeviceAmount returns the thousandths that the task uses of each of its GPUs.
func (s *Shape) ComputeDeviceAmount() int64 { return min(s.Amount.GPUs, resource.Unit) }

func (s *Shape) allowsModel(model string) bool {
	return s.GPUModels == "" || (&resource.Request{GPUModels: s.GPUModels}).AllowsModel(model)
}

// A Pod is one task of a job, in the scheduling cycle at the time Now.
type Pod struct {
	Shape
	Job *batch.Job
	// AllowedNodes is nil if the task may use every node.
	AllowedNodes sim.NodeSet
	// TaskIndex is the zero-based index of the task in Job.
	TaskIndex int
	Now       sim.Time
}

// IsAllowedOn reports whether node is among AllowedNodes.
func (p *Pod) IsAllowedOn(node *Node) bool {
	return p.AllowedNodes == nil || p.AllowedNodes.Contains(node.Index)
}

// A Filter excludes nodes. It is called only for the nodes that have the pod's resources. Clones of a run share their
// plugins, so a plugin must not modify its own state, the pod or the node.
type Filter interface {
	// Name describes an excluded node, as in "0/12 nodes are available: 4 NAME".
	Name() string
	Accepts(pod *Pod, node *Node) bool
}

// A Scorer scores the nodes that pass every Filter. The built-in scorers return integers, usually from 0 to 100.
type Scorer interface {
	// Name is the heading of the scorer's column in the inspector.
	Name() string
	// Score returns the score of node, which does not include pod yet. The result must be finite.
	Score(pod *Pod, node *Node) float64
}

// A DeviceSelector is a Scorer that also selects the GPU for a pod that requests a GPU fraction. Without a
// DeviceSelector, the GPU is selected by best fit.
type DeviceSelector interface {
	// SelectDevice returns the index of a device of node on which pod fits.
	SelectDevice(pod *Pod, node *Node) int
}

// A Cacheable plugin depends only on the pod's Shape and on the node, so its result is reused until the node changes.
// Any other plugin is called for every node in every cycle.
type Cacheable interface {
	Cacheable()
}

// A Profile is the plugins of a scheduler.
type Profile struct {
	Filters []Filter
	// The results of Scorers are summed. Ties resolve to the node with the lowest index.
	Scorers []Scorer
}

// IsCacheable reports whether every plugin is Cacheable.
func (p *Profile) IsCacheable() bool { return areCacheable(p.Filters) && areCacheable(p.Scorers) }

func areCacheable[T any](plugins []T) bool {
	return !slices.ContainsFunc(plugins, func(plugin T) bool {
		_, isCacheable := any(plugin).(Cacheable)
		return !isCacheable
	})
}

// Accepts reports whether node has the resources of pod, and passes every filter.
func (p *Profile) Accepts(pod *Pod, node *Node) bool {
	return node.Fits(&pod.Shape) && pod.IsAllowedOn(node) && p.FindRejectingFilter(pod, node) == nil
}

// ListRejections returns each cause for which Accepts is false.
func (p *Profile) ListRejections(pod *Pod, node *Node) []string {
	if !pod.IsAllowedOn(node) {
		return []string{"not among the requested nodes"}
	}
	if shortages := node.listShortages(&pod.Shape); shortages != nil {
		return shortages
	}
	if filter := p.FindRejectingFilter(pod, node); filter != nil {
		return []string{filter.Name()}
	}
	return nil
}

// FindRejectingFilter returns the first filter that excludes node, or nil.
func (p *Profile) FindRejectingFilter(pod *Pod, node *Node) Filter {
	for _, filter := range p.Filters {
		if !filter.Accepts(pod, node) {
			return filter
		}
	}
	return nil
}

// A Score is the total of a node's scores. It is negative infinity for a node that is filtered out.
type Score float64

// IsBetterThan implements Rank.
func (s Score) IsBetterThan(otherScore Score) bool { return s > otherScore }

// IsFeasible implements Rank.
func (s Score) IsFeasible() bool { return s >= -math.MaxFloat64 }

// ScoreNode filters node, and returns the sum of its scores.
func (p *Profile) ScoreNode(pod *Pod, node *Node) Score {
	if !p.Accepts(pod, node) {
		return Score(math.Inf(-1))
	}
	totalScore := 0.0
	for _, scorer := range p.Scorers {
		totalScore += scorer.Score(pod, node)
	}
	if math.IsNaN(totalScore) || totalScore < -math.MaxFloat64 {
		return -math.MaxFloat64 // A score never filters a node out.
	}
	return Score(totalScore)
}

// SelectDevices returns the GPUs to allocate to pod on node, which must have enough free resources.
func (p *Profile) SelectDevices(pod *Pod, node *Node) resource.DeviceSet {
	if !pod.IsGPUShared() {
		return node.findIdleDevices(pod.CountDevices())
	}
	for _, scorer := range p.Scorers {
		if selector, ok := scorer.(DeviceSelector); ok {
			return 1 << selector.SelectDevice(pod, node)
		}
	}
	return 1 << node.FindBestFitDevice(pod.Amount.GPUs)
}
