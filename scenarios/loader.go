package scenarios

import (
	"cmp"
	"path/filepath"
	"slices"

	"schedlab/scenarios/analysis/theory"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
	"schedlab/sim/format"
)

// A loader builds one Scenario from a document. It is the only code that modifies a Scenario in place.
type loader struct {
	// scenario is the Scenario under construction. Each stage may read the fields that earlier stages have set.
	scenario *Scenario
	// policySettings contains the settings whose keys begin with policySettingPrefix.
	policySettings []Setting
	// traceDigest is the value of recording.trace_digest. elasticFraction is the value of trace.elastic.
	traceDigest     config.Value
	elasticFraction float64
	// traceAdapter is the adapter that parsed the rows of a sheet, or nil.
	traceAdapter machines.Adapter
	// usedJobIDs is the set of ids of the trace and of the [[job]] entries. It is built by ensureUsedJobIDs.
	usedJobIDs map[string]bool
}

// loadScenario validates origin.Document and applies policySettings. The scenario shares the file cache of origin, if
// any.
func loadScenario(origin Origin, policySettings []Setting) (*Scenario, error) {
	origin.files = newFileReader(origin.files)
	origin.TracePath = ""
	scenario := &Scenario{Origin: origin, JobSet: JobSet{explicitJobByID: map[string]*sim.Job{}}, Seed: 1}
	scenarioLoader := &loader{scenario: scenario, policySettings: policySettings}
	stages := []func() error{
		scenarioLoader.migrateDocument,
		func() error { return Keys.ReadTable(scenario, scenario.Document.Table) },
		scenarioLoader.readRecording,
		scenarioLoader.readTrace,
		scenarioLoader.validateTraceDigest,
		scenarioLoader.readMachine,
		scenarioLoader.readWarmup,
		scenarioLoader.readClasses,
		scenarioLoader.readPolicy,
		scenarioLoader.readJobs,
		scenarioLoader.expandJobs,
		scenarioLoader.detectTimeUnits,
		scenarioLoader.applyExerciseConventions,
		scenarioLoader.readGenerators,
		scenarioLoader.readEvents,
		func() error { return validateDependencies(scenario) },
		scenarioLoader.readExpectations,
	}
	for _, runStage := range stages {
		if err := runStage(); err != nil {
			return nil, addKeyLocationHint(err, scenario.Document.Table)
		}
	}
	scenario.predictor = theory.NewPredictor(scenario.Generators)
	scenario.Title = cmp.Or(scenario.Title, format.SanitizeText(filepath.Base(scenario.Name)))
	return scenario, nil
}

// getValue returns the value of a top-level key.
func (l *loader) getValue(key string) config.Value { return l.scenario.Document.Table.Get(key) }

// listEntries returns the tables of the array of tables at key, such as [[job]]. A single [job] is treated as an array
// of one table.
func (l *loader) listEntries(key string) ([]config.Value, error) {
	listValue := l.getValue(key)
	isNotTable := func(element config.Value) bool { return element.Kind != config.Nested }
	if listValue.Kind == config.String || slices.ContainsFunc(listValue.ListItems(), isNotTable) {
		return nil, listValue.Position.Errorf("%s: expected a list of tables, each under [[%[1]s]]", key)
	}
	return listValue.ListItems(), nil
}

// newResolver returns a resolver that appends the distinct notices of policies to Scenario.Notices.
func (l *loader) newResolver() resolver {
	scenario := l.scenario
	return resolver{scenario: scenario, reportNotice: func(notice string) {
		if !slices.Contains(scenario.Notices, notice) {
			scenario.Notices = append(scenario.Notices, notice)
		}
	}}
}

func (l *loader) readMachine() error {
	scenario := l.scenario
	machineTable, err := l.readMachineTable()
	if err != nil {
		return err
	}
	if scenario.Trace != nil {
		machineTable = scenario.Trace.Machine // This is [machine], plus the defaults that the trace provides.
	}
	scenario.Model, err = machines.ReadModel(machineTable, l.newResolver().newFileEnv)
	if err != nil {
		return l.wrapMachineError(err)
	}
	scenario.adapter = scenario.Model.Adapter
	if scenario.Trace != nil && scenario.Trace.Format.HasBatchJobs() && !scenario.Model.SupportsTraces {
		return l.getValue("trace").Position.Errorf("trace: the %s machine cannot run a log of batch jobs",
			scenario.Model.Name)
	}
	if converter, ok := scenario.adapter.(machines.ElasticConverter); ok {
		scenario.elasticity = traceElasticity{fraction: l.elasticFraction, seed: scenario.Seed, converter: converter}
	}
	return nil
}

// readMachineTable returns [machine], with the contents of its node file. Recordings embed that file.
func (l *loader) readMachineTable() (config.Table, error) {
	machineTable, err := l.getValue("machine").ParseTable()
	if err == nil {
		machineTable, err = machines.AttachNodeFile(machineTable,
			func(fileName string, position config.Position) (string, error) {
				return l.scenario.files.readPolicyFile(fileName, position, l.getValue("files").Table)
			})
	}
	return machineTable, l.wrapMachineError(err)
}

func (l *loader) wrapMachineError(err error) error {
	return cmp.Or(l.getValue("machine").Position, l.scenario.Document.Position).WrapError("machine", err)
}

func (l *loader) readWarmup() (err error) {
	warmupValue := l.getValue("warmup")
	if warmupValue.Kind == config.Missing {
		return nil
	}
	l.scenario.Warmup, err = warmupValue.ParseTime(l.scenario.Model.Clock)
	return warmupValue.Position.WrapError("warmup", err)
}

func (l *loader) readClasses() (err error) {
	l.scenario.Classes, err = l.scenario.Model.ReadClasses(l.getValue("class"))
	return err
}

func (l *loader) readPolicy() error {
	scenario, policyValue := l.scenario, l.getValue("policy")
	policyText, err := policyValue.ParseString()
	if err != nil {
		return policyValue.Position.WrapError("policy", err)
	}
	policyRef, err := scenario.Registry.ParseRef(cmp.Or(policyText, scenario.Model.DefaultPolicy), scenario.Model.Name)
	if err != nil {
		return policyValue.Position.WrapError("", err)
	}
	errorPosition := policyValue.Position
	for _, setting := range l.policySettings {
		errorPosition = setting.getPosition()
		policyRef, err = policyRef.WithParameter(setting.Key[len(policySettingPrefix):], setting.Value)
		if err != nil {
			return errorPosition.WrapError("", err)
		}
	}
	scenario.Policy, err = l.newResolver().BuildPolicy(policyRef.String(), policyValue.Position)
	if err != nil {
		return errorPosition.WrapError("", err)
	}
	if len(l.policySettings) > 0 {
		mergedValue := config.Value{Kind: config.String, Text: policyRef.String(), Position: policyValue.Position}
		scenario.Document.Table = scenario.Document.Table.With("policy", mergedValue)
	}
	// Installing the policy on an empty machine detects an unsupported machine configuration.
	return policyValue.Position.WrapError("", installPolicy(scenario.Model.NewMachine(sim.Setup{}), scenario.Policy))
}
