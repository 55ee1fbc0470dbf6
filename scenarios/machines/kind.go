package machines

import (
	"errors"
	"slices"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
)

// A Kind is a machine model, selected by machine.model.
type Kind interface {
	Name() string
	// ListMachineKeys returns the keys of [machine], except model.
	ListMachineKeys() config.KeyInfos
	// ReadAdapter validates the [machine] table, from which the model key has been removed.
	ReadAdapter(table config.Table) (Adapter, error)
}

// machineKinds lists the supported machine models. The first element is the default.
var machineKinds = []Kind{batchKind{}, tasksKind{}, timeshareKind{}, cpuKind{}, networkKind{}}

// ListNames returns the names of the machine models, beginning with the default.
func ListNames() []string {
	modelNames := make([]string, len(machineKinds))
	for i, machineKind := range machineKinds {
		modelNames[i] = machineKind.Name()
	}
	return modelNames
}

// FindKindWithKey returns the name of the first Kind that has key as a machine key or a job key, or "".
func FindKindWithKey(key string) string {
	for _, machineKind := range machineKinds {
		adapter, err := machineKind.ReadAdapter(config.Table{{Key: "nodes", Value: config.NewNumber(1)}})
		if err != nil {
			continue
		}
		if slices.Contains(slices.Concat(machineKind.ListMachineKeys(), adapter.listJobKeys()).ListNames(), key) {
			return machineKind.Name()
		}
	}
	return ""
}

// selectKind returns the Kind that the model key of table specifies.
func selectKind(table config.Table) (Kind, error) {
	modelValue := table.Get("model")
	if modelValue.Kind == config.Missing {
		return machineKinds[0], nil
	}
	kindIndex, err := config.NewEnumParser("model", ListNames()...)(modelValue)
	if err != nil {
		return nil, modelValue.Position.WrapError("", err)
	}
	return machineKinds[kindIndex], nil
}

// IsBatch reports whether the [machine] table selects the batch machine, whose size can be derived from a trace.
func IsBatch(table config.Table) bool {
	machineKind, _ := selectKind(table) // ReadModel reports an unknown model.
	return machineKind == batchKind{}
}

// ReadModel validates the [machine] table. Only a batch machine uses files.
func ReadModel(table config.Table, files FileAccess) (*Model, error) {
	machineKind, err := selectKind(table)
	if err != nil {
		return nil, err
	}
	adapter, err := machineKind.ReadAdapter(table.Without("model"))
	if err != nil {
		return nil, err
	}
	if reader, ok := adapter.(siteAdapter); ok {
		if err := reader.readSite(table, files); err != nil {
			return nil, err
		}
	}
	model := &Model{
		Name:        machineKind.Name(),
		Properties:  adapter.getProperties(),
		Adapter:     adapter,
		MachineKeys: machineKind.ListMachineKeys(),
		JobKeys:     adapter.listJobKeys(),
	}
	if model.Nodes == 0 {
		return nil, errors.New("machine.nodes is required: set it in [machine] or pass --nodes")
	}
	model.Commands = command.NewSet(model.JobKeys, adapter.listCommands())
	return model, nil
}

// ReadProvisionalModel is ReadModel for parsing the jobs of a trace, before the size of a batch machine is derived from
// that trace. If the size is missing, it substitutes a large size, so that no job is rejected as too large.
func ReadProvisionalModel(table config.Table, files FileAccess) (*Model, error) {
	if IsBatch(table) && !table.Has("nodes") && !table.Has("type") && !table.Has(nodeFileKey) && !DeclaresSite(table) {
		table = table.With("nodes", config.NewString("10000"))
	}
	return ReadModel(table, files)
}
