// Package binding describes the observations and the actions of a script on each model, and runs the script as a
// policy. A language implements Function.
package binding

import (
	_ "embed"
	"errors"
	"regexp"
	"strings"

	"schedlab/internal/sandbox"
	"schedlab/policies/spec"
	"schedlab/sim"
)

var (
	//go:embed templates/batch.star
	batchTemplateBody string
	//go:embed templates/cpu.star
	cpuTemplateBody string
	//go:embed templates/tasks.star
	tasksTemplateBody string
)

var (
	scheduleSignature = Signature{"schedule", []string{"s"}}
	rankSignature     = Signature{"rank", []string{"job", "now"}}
	scoreSignature    = Signature{"score_node", []string{"job", "node"}}
	workerSignature   = Signature{"select_worker", []string{"s", "task"}}
)

// A Model is a machine model that a script can schedule.
type Model struct {
	Name string
	// Signatures lists the entry points, by precedence.
	Signatures   []Signature
	templateBody string
	// listReferences returns the documentation of the model's types, beginning with the type of s.
	listReferences func() []typeReference
	// newPolicy returns the policy of loadedScript, whose first instance has the entry point function.
	newPolicy func(loadedScript *script, function Function, args *spec.Args) sim.Policy
}

// The models that a script can schedule.
var (
	Batch = Model{
		Name: "batch", Signatures: []Signature{scheduleSignature, rankSignature, scoreSignature},
		templateBody: batchTemplateBody, newPolicy: newBatchPolicy,
		listReferences: func() []typeReference {
			return []typeReference{
				batchSchedulerType.buildReference(), batchJobType.buildReference(), nodeType.buildReference(),
			}
		},
	}
	CPU = Model{
		Name: "cpu", Signatures: []Signature{scheduleSignature, rankSignature},
		templateBody: cpuTemplateBody, newPolicy: newCPUPolicy,
		listReferences: func() []typeReference {
			return []typeReference{cpuSchedulerType.buildReference(), processType.buildReference()}
		},
	}
	Tasks = Model{
		Name: "tasks", Signatures: []Signature{workerSignature},
		templateBody: tasksTemplateBody, newPolicy: newWorkerPolicy,
		listReferences: func() []typeReference {
			return []typeReference{workerSchedulerType.buildReference(), taskType.buildReference()}
		},
	}
)

// ListModels returns the models that a script can schedule.
func ListModels() []Model { return []Model{Batch, CPU, Tasks} }

var nodeStatePattern = regexp.MustCompile(`(?m)^[^#\n]*(\bnode_list\b|\bon\s*=|["']suspend["'])`)

var randomStreamPattern = regexp.MustCompile(`(?m)^[^#\n]*\brandom\b`)

// WrapSourceError marks err as a spec.SourceError if it has a source position.
func WrapSourceError(err error) error {
	if _, hasPosition := errors.AsType[*sandbox.Error](err); hasPosition {
		return &spec.SourceError{Err: err}
	}
	return err
}

// BuildPolicy returns the policy of the script that loadScript executes. source selects the optional features of the
// machine. An empty source means that the script's text is unknown, and enables all features.
func (m Model) BuildPolicy(args *spec.Args, source string, loadScript Loader) (sim.Policy, error) {
	isSourceUnknown := strings.TrimSpace(source) == ""
	loadedScript := &script{path: args.Name, load: loadScript, signatures: m.Signatures}
	printedLineCount := 0
	function, err := loadedScript.loadFunction(func(line string) {
		printedLineCount++
		if printedLineCount <= MaxPrintedLines {
			args.ReportNotice(args.Name + ": " + sanitizeLine(line))
		}
	})
	if err != nil {
		return nil, WrapSourceError(err)
	}
	if importer, isImporter := function.(ModuleImporter); isImporter {
		source += "\n" + importer.ImportedSource()
	}
	loadedScript.tracksNodes = isSourceUnknown || nodeStatePattern.MatchString(source)
	args.DependsOnSeed = isSourceUnknown || randomStreamPattern.MatchString(source)
	return m.newPolicy(loadedScript, function, args), nil
}
