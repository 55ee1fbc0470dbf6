package machines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/sim/batch"
	"schedlab/sim/resource"
)

// nodeResources contains the resource keys of [machine], of a node type, or of a row of a node file.
type nodeResources struct {
	spec  resource.NodeSpec
	isSet [len(resource.Kinds)]bool
}

// declareResourceKeys returns the keys of a node's resources. selectResources returns the nodeResources field of a T.
func declareResourceKeys[T any](selectResources func(*T) *nodeResources) (keys config.Keys[T]) {
	helpTexts := [...]string{
		"the CPUs of each node", `the memory of each node, in MiB or like "32G"`, "the GPUs of each node",
	}
	for _, resourceKind := range resource.Kinds {
		keys = append(keys, config.Key[T]{
			KeyInfo: config.KeyInfo{Name: resourceKind.Key(), Type: resourceKeyTypes[resourceKind],
				Help: helpTexts[resourceKind]},
			Set: func(target *T, rawValue config.Value) error {
				return selectResources(target).setAmount(resourceKind, rawValue)
			},
		})
	}
	return append(keys, config.BindKey(config.KeyInfo{Name: "gpu_model", Type: "text",
		Help: "the model of each node's GPUs"},
		readGPUModel, func(target *T) *string { return &selectResources(target).spec.GPUModel }))
}

func (n *nodeResources) setAmount(resourceKind resource.Kind, rawValue config.Value) error {
	amount, err := readAmount(resourceKind, rawValue)
	if err == nil && resourceKind == resource.GPU && amount%resource.Unit != 0 {
		return fmt.Errorf("%q is not an integer: a node has whole GPUs", rawValue.Text)
	}
	n.spec.Capacity, n.isSet[resourceKind] = n.spec.Capacity.WithAmount(resourceKind, amount), true
	return err
}

// applyDefaults returns the node's NodeSpec, with unset keys copied from defaults.
func (n *nodeResources) applyDefaults(defaults resource.NodeSpec) resource.NodeSpec {
	spec := n.spec
	for _, resourceKind := range resource.Kinds {
		if !n.isSet[resourceKind] {
			spec.Capacity = spec.Capacity.WithAmount(resourceKind, defaults.Capacity.GetAmount(resourceKind))
		}
	}
	if spec.Capacity.GPUs > 0 {
		spec.GPUModel = cmp.Or(spec.GPUModel, defaults.GPUModel)
	}
	return spec
}

func readGPUModel(rawValue config.Value) (string, error) {
	model, err := readID(rawValue)
	if strings.ContainsAny(model, resource.ModelSeparator+",") {
		return "", fmt.Errorf("%q must be one model, without a comma or %q", model, resource.ModelSeparator)
	}
	return model, err
}

// A nodeTypeEntry is one [[machine.type]].
type nodeTypeEntry struct {
	batch.NodeType
	resources nodeResources
}

// nodeParams contains the keys of [machine] that describe the nodes.
type nodeParams struct {
	defaults  nodeResources
	types     []nodeTypeEntry
	fileNodes []nodeResources
}

// buildNodeSpecs sets the node count from the node file, and the resources of each node.
func (a *batchAdapter) buildNodeSpecs() error {
	params := &a.nodeParams
	if nodeCount := len(params.fileNodes); nodeCount > 0 {
		if a.config.Nodes != 0 && a.config.Nodes != nodeCount {
			return fmt.Errorf("file has %d nodes, not %d", nodeCount, a.config.Nodes)
		}
		a.config.Nodes = nodeCount
	}
	hasResources := func(typeEntry nodeTypeEntry) bool { return typeEntry.resources != nodeResources{} }
	if params.fileNodes == nil && params.defaults == (nodeResources{}) && !slices.ContainsFunc(params.types,
		hasResources) {
		return nil
	}
	if a.config.Nodes > batch.MaxTrackedNodes {
		return fmt.Errorf("nodes=%d exceeds %d, the maximum with cpus, memory or gpus", a.config.Nodes,
			batch.MaxTrackedNodes)
	}
	specs := slices.Repeat([]resource.NodeSpec{params.defaults.spec}, a.config.Nodes)
	nodeIndex := 0
	for _, typeEntry := range params.types {
		spec := typeEntry.resources.applyDefaults(params.defaults.spec)
		nodeIndex += copy(specs[nodeIndex:], slices.Repeat([]resource.NodeSpec{spec}, typeEntry.Nodes))
	}
	for nodeIndex := range params.fileNodes {
		specs[nodeIndex] = params.fileNodes[nodeIndex].applyDefaults(specs[nodeIndex])
	}
	a.config.NodeSpecs = specs
	if a.config.SumCapacity().GPUs == 0 && slices.ContainsFunc(specs, hasGPUModel) {
		return errors.New("gpu_model requires gpus")
	}
	return nil
}

func hasGPUModel(spec resource.NodeSpec) bool { return spec.GPUModel != "" }

// resourceKeyTypes holds the config.KeyInfo.Type of the key of each resource.Kind.
var resourceKeyTypes = [...]string{
	resource.CPU: "number, CPUs", resource.Memory: "number, MiB; or text", resource.GPU: "number, GPUs",
}
