package scenarios

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace"
)

func (l *loader) readTrace() error {
	scenario, traceValue := l.scenario, l.getValue("trace")
	if traceValue.Kind == config.Missing {
		return nil
	}
	var options trace.Options
	if err := trace.Keys.ReadValue(&options, "trace", traceValue); err != nil {
		return err
	}
	if options.File == "" {
		return traceValue.Position.Errorf(`trace: file is required (example: file = "log.swf")`)
	}
	machineTable, err := l.readMachineTable()
	if err != nil {
		return err
	}
	target := l.newTraceTarget(machineTable)
	l.elasticFraction = options.ElasticFraction
	if l.elasticFraction > 0 && !target.IsBatch {
		return traceValue.Table.Get("elastic").Position.Errorf(
			"trace: elastic: only the batch machine has elastic jobs")
	}
	if err := l.resolveTracePath(options.File, traceValue.Table.Get("file").Position); err != nil {
		return err
	}
	traceFile, err := scenario.files.readTraceFile(scenario.TracePath, options.ReadOptions)
	if err != nil {
		return err
	}
	if traceFile.DefaultModel != "" && !machineTable.Has("model") {
		target = l.newTraceTarget(machineTable.With("model", config.NewString(traceFile.DefaultModel)))
	}
	scenario.Trace, err = options.BuildLog(traceFile, target)
	if err != nil {
		return err
	}
	scenario.Notices = append(scenario.Notices, scenario.Trace.Notices...)
	return nil
}

// resolveTracePath sets TracePath from fileName, the value of trace.file at position.
func (l *loader) resolveTracePath(fileName string, position config.Position) error {
	scenario := l.scenario
	isStdin := fileName == trace.StdinPath
	scenario.TracePath = fileName
	if !isStdin {
		scenario.TracePath = resolvePath(fileName, position.Dir())
	} else if scenario.Name == trace.StdinPath {
		scenario.Title = cmp.Or(scenario.Title, "stdin")
	}
	// A command-line argument may refer to a pipe. A scenario file may not, because opening a pipe could block
	// indefinitely.
	if !isInFile(position) {
		return nil
	}
	fileInfo, err := os.Stat(scenario.TracePath)
	switch {
	case err == nil && !fileInfo.Mode().IsRegular():
		return position.Errorf("trace: %s is not a regular file", scenario.TracePath)
	case errors.Is(err, fs.ErrNotExist) && !isStdin:
		return position.Errorf("trace: %s: no such file (paths are relative to the scenario's directory)",
			scenario.TracePath)
	}
	return nil
}

func (l *loader) newTraceTarget(machineTable config.Table) trace.Target {
	seed := l.scenario.Seed
	return trace.Target{
		Machine:       machineTable,
		IsBatch:       machines.IsBatch(machineTable),
		DeriveJobSeed: func(id string) uint64 { return deriveJobSeed(seed, id) },
		Seed:          seed,
		ReadModel: func(machine config.Table) (*machines.Model, error) {
			model, err := machines.ReadModel(machine, l.newResolver().newFileEnv)
			return model, l.wrapMachineError(err)
		},
		BuildModel: func() (*machines.Model, machines.Classes, error) {
			model, err := machines.ReadProvisionalModel(machineTable, l.newResolver().newFileEnv)
			if err != nil {
				return nil, nil, l.wrapMachineError(err)
			}
			l.traceAdapter = model.Adapter
			classes, err := model.ReadClasses(l.getValue("class"))
			return model, classes, err
		},
	}
}
