package machines

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"schedlab/scenarios/config"
	"schedlab/sim/format"
	"schedlab/sim/tasks"
)

const maxSchedulerNameLength = 40

// A tasksWorkloadSummary accumulates the job properties that determine a machine's lanes and metric names, which must
// be known before the first arrival. Loading a scenario builds every listed job and a sample of each generator's jobs.
type tasksWorkloadSummary struct {
	mutex sync.Mutex
	// schedulerNames is sorted.
	schedulerNames []string
	hasInputs      bool
}

func (s *tasksWorkloadSummary) addJob(detail *tasks.Detail) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.hasInputs = s.hasInputs || detail.Input.IsPresent()
	schedulerName := detail.GetSchedulerName()
	insertIndex, isKnown := slices.BinarySearch(s.schedulerNames, schedulerName)
	if isKnown {
		return nil
	}
	if len(s.schedulerNames) == tasks.MaxSchedulers {
		return fmt.Errorf("scheduler=%q exceeds the maximum of %s scheduler names",
			schedulerName, format.GroupThousands(tasks.MaxSchedulers))
	}
	s.schedulerNames = slices.Insert(s.schedulerNames, insertIndex, schedulerName)
	return nil
}

// completeConfig returns machineConfig with the fields that describe the workload.
func (s *tasksWorkloadSummary) completeConfig(machineConfig tasks.Config) tasks.Config {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	machineConfig.SchedulerNames = slices.Clone(s.schedulerNames)
	machineConfig.HasInputs = s.hasInputs
	return machineConfig
}

// readSchedulerName parses rawValue as a scheduler name. The character set is restricted, because the name is part of
// metric names.
func readSchedulerName(rawValue config.Value) (string, error) {
	schedulerName, err := rawValue.ParseString()
	isInvalid := func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && char != '_' && char != '-'
	}
	if err == nil && (schedulerName == "" || len(schedulerName) > maxSchedulerNameLength ||
		strings.ContainsFunc(schedulerName, isInvalid)) {
		err = fmt.Errorf("%q is not a name of 1 to %d letters, digits, - or _", schedulerName, maxSchedulerNameLength)
	}
	return schedulerName, err
}

// listInputKeys returns the job keys that specify the input placement on a machine of workerCount workers.
func listInputKeys(workerCount int) config.Keys[tasksJobBuilder] {
	readReplicaCount := func(rawValue config.Value) (int, error) {
		replicaCount, err := rawValue.ParseInt(1, tasks.MaxReplicas)
		if err == nil && replicaCount > workerCount {
			err = fmt.Errorf("%d exceeds machine.nodes=%d; each replica requires a separate worker", replicaCount,
				workerCount)
		}
		return replicaCount, err
	}
	readWorker := func(rawValue config.Value) (int32, error) {
		workerIndex, err := rawValue.ParseInt(0, tasks.MaxWorkers)
		if err == nil && workerIndex >= workerCount {
			err = fmt.Errorf("worker %d is out of range: the workers are 0 to %d", workerIndex, workerCount-1)
		}
		return int32(workerIndex), err
	}
	readWorkersByTask := func(rawValue config.Value) ([][]int32, error) {
		isInvalid := func(element config.Value) bool {
			return len(element.Items) == 0 || len(element.Items) > tasks.MaxReplicas
		}
		if len(rawValue.Items) == 0 || len(rawValue.Items) > tasks.MaxTasks ||
			slices.ContainsFunc(rawValue.Items, isInvalid) {
			return nil, errors.New("expected a list of 1 to 100 workers for each task, like [[3], [1, 2]]")
		}
		return rawValue.ParseItems(func(element config.Value) ([]int32, error) {
			return element.ParseItems(readWorker)
		})
	}
	return config.Keys[tasksJobBuilder]{
		config.BindKey(config.KeyInfo{
			Name: "replicas", Type: "integer",
			Help:      "the number of random workers that hold each task's input; default no input",
			IsInteger: true,
		}, readReplicaCount, func(b *tasksJobBuilder) *int { return &b.params.Input.ReplicaCount }),
		config.BindKey(config.KeyInfo{Name: "data", Type: "list of lists",
			Help: "a list with the workers that hold each task's input"},
			readWorkersByTask, func(b *tasksJobBuilder) *[][]int32 { return &b.params.Input.WorkersByTask }),
	}
}

// completeTopology validates the racks and slowdowns of machineConfig, and sets their defaults.
func completeTopology(machineConfig *tasks.Config, table config.Table) error {
	topology := &machineConfig.Topology
	newKeyError := func(key, messageFormat string, args ...any) error {
		return table.Get(key).Position.WrapError(key, fmt.Errorf(messageFormat, args...))
	}
	switch {
	case machineConfig.WorkerCount > 0 && topology.RackCount > machineConfig.WorkerCount:
		return newKeyError("racks", "%d exceeds nodes=%d", topology.RackCount, machineConfig.WorkerCount)
	case topology.RackSlowdown > 0 && topology.RackCount == 0:
		return newKeyError("rack_slowdown", "requires racks; without racks, set remote_slowdown")
	case topology.RemoteSlowdown == 0:
		topology.RemoteSlowdown = topology.RackSlowdown
	case topology.RemoteSlowdown < topology.RackSlowdown:
		return newKeyError("remote_slowdown", "%g is below rack_slowdown=%g", topology.RemoteSlowdown,
			topology.RackSlowdown)
	}
	return nil
}
