package reason

import (
	"fmt"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

// listAmountFields returns a field for each positive component of amount, named prefix followed by the resource key.
// Memory is in MiB.
func listAmountFields(prefix string, amount resource.Vector) (fields sim.ReasonFields) {
	for _, resourceKind := range resource.Kinds {
		if amount.GetAmount(resourceKind) > 0 {
			fields = append(fields,
				sim.NewFloatField(prefix+resourceKind.Key(), resourceKind.ToNumber(amount.GetAmount(resourceKind))))
		}
	}
	return fields
}

// formatAmounts returns "2 CPUs and 8G of memory".
func formatAmounts(amount resource.Vector) string {
	var amountTexts []string
	for _, resourceKind := range resource.Kinds {
		if amount.GetAmount(resourceKind) > 0 {
			amountTexts = append(amountTexts, formatAmount(resourceKind, amount.GetAmount(resourceKind)))
		}
	}
	if amountTexts == nil {
		return "a task slot"
	}
	return format.JoinList(amountTexts)
}

func formatAmount(resourceKind resource.Kind, amount int64) string {
	if resourceKind == resource.Memory {
		return resourceKind.FormatQuantity(amount) + " of memory"
	}
	return resourceKind.FormatAmount(amount)
}

// A ResourceShortage compares the request of a job with the resources of its allowed nodes.
type ResourceShortage struct {
	Request resource.Request
	// NodeCount is the number of nodes that the job requires, or 0 if its tasks may use any number.
	NodeCount, TaskCount int
	// AllowedCount is the number of nodes that the job may use. FittingNodeCount of those nodes have capacity for
	// FittingTaskCount tasks in total.
	AllowedCount, FittingNodeCount, FittingTaskCount int
	// Binding is the insufficient resource. TotalAmount is its sum over the allowed nodes, and MaxAmount is the maximum
	// available to one task.
	Binding                resource.Kind
	TotalAmount, MaxAmount int64
	// ClosestNode is the name of the node with the smallest deficit for one more task. ClosestFree is the amount
	// available to one task on that node.
	ClosestNode string
	ClosestFree resource.Vector
}

// formatRequest returns "4 GPUs on one node", "2 CPUs on each of 3 nodes" or "12 tasks of 1 CPU".
func (s *ResourceShortage) formatRequest(amountText string) string {
	switch {
	case !s.Request.IsShared:
		return format.FormatCount(s.NodeCount, "idle node")
	case s.TaskCount == 1 && s.Binding == resource.GPU && s.Request.PerTask.GPUs < resource.Unit:
		return amountText + " on one device"
	case s.TaskCount == 1:
		return amountText + " on one node"
	case s.Request.Tasks == 0:
		return fmt.Sprintf("%s on each of %s", amountText, format.FormatCount(s.NodeCount, "node"))
	case s.NodeCount > 0:
		return fmt.Sprintf("%d tasks of %s on %s", s.TaskCount, amountText, format.FormatCount(s.NodeCount, "node"))
	}
	return fmt.Sprintf("%d tasks of %s", s.TaskCount, amountText)
}

func (s *ResourceShortage) formatModels() string {
	if s.Request.GPUModels == "" {
		return ""
	}
	return " with " + strings.ReplaceAll(s.Request.GPUModels, resource.ModelSeparator, " or ")
}

// formatClosestNode returns "n1 has 5 free CPUs, but 4G of the 8G requested". adjective is "free " or "".
func (s *ResourceShortage) formatClosestNode(adjective string) string {
	requiredAmount, freeAmount := s.Request.PerTask, s.ClosestFree
	deficitText := fmt.Sprintf("%s of the %s requested",
		s.Binding.FormatQuantity(freeAmount.GetAmount(s.Binding)),
		s.Binding.FormatAmount(requiredAmount.GetAmount(s.Binding)))
	for _, resourceKind := range resource.Kinds {
		if requiredAmount.GetAmount(resourceKind) > 0 &&
			freeAmount.GetAmount(resourceKind) >= requiredAmount.GetAmount(resourceKind) {
			quantity, noun, _ := strings.Cut(formatAmount(resourceKind, freeAmount.GetAmount(resourceKind)), " ")
			if resourceKind == resource.Memory {
				quantity, noun = quantity+" of", "memory"
			}
			return fmt.Sprintf("%s has %s %s%s, but %s", s.ClosestNode, quantity, adjective, noun, deficitText)
		}
	}
	return s.ClosestNode + " has " + deficitText
}

// formatShortage describes the request and the missing resources. If isEmptyMachine is true, it reports capacities
// instead of free amounts.
func (s *ResourceShortage) formatShortage(isEmptyMachine bool) string {
	requiredAmount := s.Request.PerTask.GetAmount(s.Binding)
	requestText := "needs " + s.formatRequest(formatAmounts(s.Request.PerTask)) + s.formatModels()
	bindingRequestText := "needs " + s.formatRequest(formatAmount(s.Binding, requiredAmount)) + s.formatModels()
	adjective, totalText, maxText := "free ", s.Binding.FormatQuantity(s.TotalAmount),
		s.Binding.FormatQuantity(s.MaxAmount)
	if isEmptyMachine {
		adjective = ""
	}
	verb := "are"
	if s.Binding == resource.Memory || s.TotalAmount == resource.Unit {
		verb = "is"
	}
	switch {
	case s.AllowedCount == 0:
		return requestText + ", and no node is allowed for it"
	case !s.Request.IsShared:
		return fmt.Sprintf("%s, and %d of the %d that it may use %s idle",
			requestText, s.FittingNodeCount, s.AllowedCount, format.PluralizeVerb(s.FittingNodeCount))
	case s.FittingTaskCount > 0 && s.Request.Tasks == 0:
		return fmt.Sprintf("%s, and that fits on only %d: %s", requestText, s.FittingNodeCount,
			s.formatLimitingFactor(adjective))
	case s.FittingTaskCount > 0:
		return fmt.Sprintf("%s, and at most %d of them fit, on %s",
			requestText, min(s.FittingTaskCount, s.TaskCount-1), format.FormatCount(s.FittingNodeCount, "node"))
	case s.MaxAmount >= requiredAmount:
		return requestText + ": " + s.formatClosestNode(adjective)
	case isEmptyMachine:
		return fmt.Sprintf("%s, and no node has more than %s", bindingRequestText, maxText)
	case s.TotalAmount == 0:
		return bindingRequestText + ", and none is free"
	case s.TotalAmount == s.MaxAmount && s.ClosestFree.GetAmount(s.Binding) == s.MaxAmount && s.hasOtherFreeResource():
		return requestText + ": " + s.formatClosestNode(adjective)
	case s.TotalAmount == s.MaxAmount:
		return fmt.Sprintf("%s, and only %s %s free", bindingRequestText, totalText, verb)
	case s.Binding == resource.GPU && requiredAmount < resource.Unit:
		return fmt.Sprintf("%s: %s %s free, but at most %s on any device", bindingRequestText, totalText, verb, maxText)
	}
	return fmt.Sprintf("%s: %s %s free, but at most %s on any node", bindingRequestText, totalText, verb, maxText)
}

// formatLimitingFactor describes the constraint that prevents the job from using one more node.
func (s *ResourceShortage) formatLimitingFactor(adjective string) string {
	if s.ClosestNode == "" {
		return "it may use no other node"
	}
	return s.formatClosestNode(adjective)
}

func (s *ResourceShortage) hasOtherFreeResource() bool {
	for _, resourceKind := range resource.Kinds {
		if requiredAmount := s.Request.PerTask.GetAmount(resourceKind); requiredAmount > 0 &&
			s.ClosestFree.GetAmount(resourceKind) >= requiredAmount {
			return true
		}
	}
	return false
}

// Fields returns the request, the binding resource and its amounts. Memory is in MiB.
func (s ResourceShortage) Fields() sim.ReasonFields {
	fields := append(listAmountFields("required_", s.Request.PerTask),
		sim.NewIntField("required_tasks", s.TaskCount), sim.NewIntField("fitting_tasks", s.FittingTaskCount))
	if s.ClosestNode == "" || !s.Request.IsShared {
		return fields
	}
	return append(fields, sim.NewTextField("resource", s.Binding.Key()),
		sim.NewFloatField("free_total", s.Binding.ToNumber(s.TotalAmount)),
		sim.NewFloatField("free_max", s.Binding.ToNumber(s.MaxAmount)), sim.NewTextField("closest_node", s.ClosestNode))
}

// InsufficientResources is the reason of a job whose resources are not free.
type InsufficientResources struct{ ResourceShortage }

// Words implements sim.Reason.
func (r InsufficientResources) Words(sim.Clock) sim.Words {
	summary := fmt.Sprintf("needs %s, %s free",
		r.Binding.FormatAmount(r.Request.PerTask.GetAmount(r.Binding)),
		r.Binding.FormatQuantity(r.ClosestFree.GetAmount(
			r.Binding)))
	if r.TaskCount > 1 || !r.Request.IsShared {
		summary = fmt.Sprintf("%d of %d fit", min(r.FittingTaskCount, r.TaskCount-1), r.TaskCount)
	}
	return sim.Words{Code: CodeResources, Summary: summary, Text: r.formatShortage(false)}
}

// ResourcesTooLarge is the reason for rejecting a job that does not fit on the empty machine.
type ResourcesTooLarge struct{ ResourceShortage }

// Words implements sim.Reason.
func (r ResourcesTooLarge) Words(sim.Clock) sim.Words {
	return sim.Words{Code: CodeRejected, Text: "it " + r.formatShortage(true)}
}

// SmallerRequestStarts is the pending reason Cause, followed by a smaller request with which the job would start now.
type SmallerRequestStarts struct {
	Cause sim.Reason
	// Amount contains only the reduced amounts. Count, if positive, is the reduced number of CountNoun.
	Amount    resource.Vector
	Count     int
	CountNoun string
}

// Words implements sim.Reason.
func (r SmallerRequestStarts) Words(clock sim.Clock) sim.Words {
	formattedReason, requestText := r.Cause.Words(clock), formatAmounts(r.Amount)
	if r.Count > 0 {
		requestText = format.FormatCount(r.Count, r.CountNoun)
	}
	formattedReason.Text += ". With " + requestText + " it would start now"
	return formattedReason
}

// Fields implements sim.StructuredReason.
func (r SmallerRequestStarts) Fields() sim.ReasonFields {
	fields := listAmountFields("max_start_", r.Amount)
	if r.Count > 0 {
		fields = append(fields, sim.NewIntField("max_start_"+r.CountNoun+"s", r.Count))
	}
	return mergeFields(sim.GetReasonFields(r.Cause), fields)
}

// AwaitingNodes is the reason of a job that cannot fit until DownNodes are repaired.
type AwaitingNodes struct{ DownNodes NodeList }

// Words implements sim.Reason.
func (r AwaitingNodes) Words(sim.Clock) sim.Words {
	explanation := fmt.Sprintf("it cannot fit without the failed %s; it blocks no other job until a repair",
		r.DownNodes)
	return sim.Words{Code: CodeNodes, Summary: "needs a repair", Text: explanation}
}

// Fields implements sim.StructuredReason.
func (r AwaitingNodes) Fields() sim.ReasonFields {
	return sim.ReasonFields{sim.NewTextField("failed_nodes", r.DownNodes.Nodes.String())}
}
