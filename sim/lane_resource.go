package sim

import (
	"iter"
	"sort"
	"strconv"
	"strings"
)

// MaxResources is the maximum number of resources of a lane.
const MaxResources = 3

// Amounts stores an amount of each resource, at the resource's Index. The machine defines the units.
type Amounts [MaxResources]int64

// Add returns the element-wise sum of a and addend.
func (a Amounts) Add(addend Amounts) Amounts {
	for i := range a {
		a[i] += addend[i]
	}
	return a
}

// Subtract returns the element-wise difference of a and subtrahend.
func (a Amounts) Subtract(subtrahend Amounts) Amounts {
	for i := range a {
		a[i] -= subtrahend[i]
	}
	return a
}

// A ResourceKind names a resource and formats its amounts.
type ResourceKind interface {
	// String returns the name for a heading: "CPUs", "memory".
	String() string
	// Key returns the name in job keys, conditions and exports: "cpus".
	Key() string
	// ToNumber converts amount to the unit of the job key. It is linear.
	ToNumber(amount int64) float64
	// FormatQuantity formats amount without the resource name, for a table cell: "2", "6G".
	FormatQuantity(amount int64) string
	// FormatAmount formats amount for a sentence: "2 CPUs", "6G".
	FormatAmount(amount int64) string
}

// A Resource is a quantity by which jobs share a lane, such as a node's memory or a link's rate.
type Resource struct {
	ResourceKind
	// Index is the resource's index in Amounts.
	Index int
	// Capacities covers all lanes, in ascending order.
	Capacities []LaneCapacity
}

// A LaneCapacity is the amount of a resource on each lane of a range. It may be 0.
type LaneCapacity struct {
	Lanes  Range
	Amount int64
}

func (r *Resource) findCapacityIndex(lane int32) int {
	return sort.Search(len(r.Capacities)-1, func(i int) bool { return r.Capacities[i].Lanes.Hi > lane })
}

// GetCapacity returns the amount of the resource that lane has.
func (r *Resource) GetCapacity(lane int) int64 {
	return r.Capacities[r.findCapacityIndex(int32(lane))].Amount
}

// ComputeTotalCapacity returns the sum of the capacities of all lanes.
func (r *Resource) ComputeTotalCapacity() int64 {
	var totalAmount int64
	for _, capacity := range r.Capacities {
		totalAmount += capacity.Amount * int64(capacity.Lanes.Len())
	}
	return totalAmount
}

// SplitLanes yields the subranges of lanes that have a uniform capacity, each with that capacity.
func (r *Resource) SplitLanes(lanes NodeSet) iter.Seq2[Range, int64] {
	return func(yield func(Range, int64) bool) {
		for _, requestedRange := range lanes {
			for _, capacity := range r.Capacities[r.findCapacityIndex(requestedRange.Lo):] {
				laneRange := Range{Lo: max(requestedRange.Lo, capacity.Lanes.Lo),
					Hi: min(requestedRange.Hi, capacity.Lanes.Hi)}
				if laneRange.Len() <= 0 {
					break
				}
				if !yield(laneRange, capacity.Amount) {
					return
				}
			}
		}
	}
}

// SumAmounts returns the resource's element of amounts, summed over lanes. If amounts is nil, it returns the capacity
// of lanes.
func (r *Resource) SumAmounts(lanes NodeSet, amounts *Amounts) int64 {
	if amounts != nil {
		return amounts[r.Index] * int64(lanes.Len())
	}
	var totalAmount int64
	for laneRange, capacity := range r.SplitLanes(lanes) {
		totalAmount += capacity * int64(laneRange.Len())
	}
	return totalAmount
}

// FindResource returns the resource that has key, or nil.
func (l *Layout) FindResource(key string) *Resource {
	for i := range l.Resources {
		if l.Resources[i].Key() == key {
			return &l.Resources[i]
		}
	}
	return nil
}

// FormatAmounts formats the positive elements of amounts: "2 CPUs, 6G".
func (l *Layout) FormatAmounts(amounts Amounts) string {
	var formattedAmounts []string
	for _, resource := range l.Resources {
		if amount := amounts[resource.Index]; amount > 0 {
			formattedAmounts = append(formattedAmounts, resource.FormatAmount(amount))
		}
	}
	return strings.Join(formattedAmounts, ", ")
}

// GetCapacities returns the amount of each resource that lane has.
func (l *Layout) GetCapacities(lane int) Amounts {
	var capacities Amounts
	for i := range l.Resources {
		capacities[l.Resources[i].Index] = l.Resources[i].GetCapacity(lane)
	}
	return capacities
}

// FormatLane returns the name of lane: its element of LaneNames, or else LanePrefix followed by its index.
func (l *Layout) FormatLane(lane int) string {
	if lane < len(l.LaneNames) {
		return l.LaneNames[lane]
	}
	return l.LanePrefix + strconv.Itoa(lane)
}

// A ResourceRequester is a Detail whose job may request amounts of resources instead of whole lanes.
type ResourceRequester interface {
	// GetResourceRequest returns the request of each of the job's copyCount nodes or tasks. amounts is nil if job
	// requests exclusive lanes.
	GetResourceRequest(job *Job) (amounts *Amounts, copyCount int)
}

// GetResourceRequest returns the amounts that j requests copyCount times, or nil if j requests exclusive lanes.
func (j *Job) GetResourceRequest() (amounts *Amounts, copyCount int) {
	if requester, ok := j.Detail.(ResourceRequester); ok {
		return requester.GetResourceRequest(j)
	}
	return nil, 0
}

// A StrandingReporter is a Machine whose shared lanes may have free capacity that waiting jobs cannot use.
type StrandingReporter interface {
	// SumStrandedAmounts returns the total of the capacity that the machine's metrics count as stranded now.
	SumStrandedAmounts() Amounts
}
