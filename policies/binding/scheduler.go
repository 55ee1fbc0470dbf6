package binding

import (
	"fmt"
	"sync"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/internal/tracing"
	"schedlab/sim"
	"schedlab/sim/format"
)

// CodeScriptReason is the code of the text that a script passes to s.explain.
const CodeScriptReason sim.ReasonCode = "policy"

const (
	// MaxPrintedLines is the number of lines that one pass can write to the event log.
	MaxPrintedLines = 100
	// maxLineLength is the number of bytes at which a printed line or a reason is truncated.
	maxLineLength = 1000
)

// A Scheduler is the value of s, on any model.
type Scheduler interface {
	Object
	// Memory returns the storage of s.memory for the run whose pass is in progress.
	Memory() *Memory
}

// runState is the state of a script in one run, on any model. It rewinds with the run.
type runState struct {
	memory  Memory
	wakeups wakeupSchedule
	stream  sim.Rand
	// cloneMutex serializes the clones of memory, because iterating over a Starlark value writes to it.
	cloneMutex sync.Mutex
}

func newRunState(seed uint64) *runState { return &runState{stream: sim.NewRandStream(seed, "policy")} }

func (r *runState) cloneState() *runState {
	r.cloneMutex.Lock()
	defer r.cloneMutex.Unlock()
	return &runState{memory: r.memory.cloneMemory(), wakeups: r.wakeups.cloneSchedule(), stream: r.stream}
}

// schedulerBase is the part of a Scheduler that is the same on all models.
type schedulerBase struct {
	sandbox.OpaqueValue
	// function is untracedFunction or, while the debugger observes the pass, its traced variant.
	function, untracedFunction Function
	methods                    []*starlark.Builtin
	// handlePrint is logPrintedLine, as a value that is allocated once.
	handlePrint func(line string)
	logNote     func(content sim.Words)

	state            *runState
	printedLineCount int
}

// initializeBase sets the fields that are constant for an instance. logNote receives the printed lines.
func (s *schedulerBase) initializeBase(function Function, methods []*starlark.Builtin, logNote func(sim.Words)) {
	s.OpaqueValue = "scheduler"
	s.untracedFunction, s.methods = function, methods
	s.handlePrint, s.logNote = s.logPrintedLine, logNote
}

func (s *schedulerBase) selectFunction(sink sim.Sink) (err error) {
	s.function = s.untracedFunction
	if tracer, isTracer := sink.(tracing.Tracer); isTracer {
		s.function, err = s.untracedFunction.WithTracer(tracer)
	}
	return err
}

// Memory implements Scheduler.
func (s *schedulerBase) Memory() *Memory { return &s.state.memory }

// beginPass resets the limits of the script for a pass. state is the script's state in the run of that pass.
func (s *schedulerBase) beginPass(state *runState) {
	s.state, s.printedLineCount = state, 0
	s.function.BeginPass(s.handlePrint)
}

// validateMemory returns an error if s.memory contains a value that cannot be cloned.
func (s *schedulerBase) validateMemory() error {
	if err := s.state.memory.validateAfterPass(s.function.StepCount()); err != nil {
		return sandbox.NewErrorAt(s.function.Position(), "%v", err)
	}
	return nil
}

// findMethod returns the method name, or nil. A linear search is faster than a map for so few methods.
func (s *schedulerBase) findMethod(name string) *starlark.Builtin {
	for _, builtin := range s.methods {
		if builtin.Name() == name {
			return builtin
		}
	}
	return nil
}

func (s *schedulerBase) logPrintedLine(line string) {
	s.printedLineCount++
	if s.printedLineCount == MaxPrintedLines+1 {
		line = "(further output of this pass is omitted)"
	}
	if s.printedLineCount <= MaxPrintedLines+1 {
		s.logNote(sim.Words{Code: sim.CodePrint, Text: sanitizeLine(line)})
	}
}

// sanitizeLine truncates line to maxLineLength, and replaces its control characters.
func sanitizeLine(line string) string {
	if len(line) > maxLineLength {
		line = line[:maxLineLength] + "…"
	}
	return format.SanitizeText(line)
}

// declareMemory returns the attribute s.memory.
func declareMemory[S interface{ Memory() *Memory }]() attribute[S] {
	return attribute[S]{
		name: "memory", valueType: "dict", volatility: OnDemand,
		help:     "state that persists between calls, and rewinds with the run. Store `job.id` in it, not the job.",
		getValue: func(scheduler S) starlark.Value { return scheduler.Memory().getOrCreateDict() },
	}
}

// declareRandom returns the method s.random, which samples from the result of getStream.
func declareRandom[S any](getStream func(S) *sim.Rand) method[S] {
	return method[S]{
		name: "random", params: []string{"n"},
		help: "returns a uniform int from 0 to `n - 1`. Its stream is seeded, and rewinds with the run.",
		invoke: func(scheduler S, args []starlark.Value) (starlark.Value, error) {
			var upperBound int
			if err := starlark.AsInt(args[0], &upperBound); err != nil || upperBound < 1 {
				return nil, fmt.Errorf("random: n is %s; expected a positive integer", sandbox.FormatValue(args[0]))
			}
			return starlark.MakeInt(getStream(scheduler).IntN(upperBound)), nil
		},
	}
}

// declareWake returns the method s.wake. getBase returns the scheduler's common part and the simulation time.
func declareWake[S any](getBase func(S) (*schedulerBase, sim.Time)) method[S] {
	return method[S]{
		name: "wake", params: []string{"at"}, help: "requests a pass at a later time",
		invoke: func(scheduler S, args []starlark.Value) (starlark.Value, error) {
			commonState, now := getBase(scheduler)
			wakeupTime, err := sandbox.ConvertToTime(args[0])
			switch {
			case err != nil:
				return nil, fmt.Errorf("wake: %w", err)
			case wakeupTime <= now:
				return nil, fmt.Errorf("a wake-up must be later than now: at is %s, and s.now is %s",
					sandbox.FormatValue(args[0]), sandbox.ConvertToSeconds(now))
			case wakeupTime < sim.MaxSimulationTime:
				return starlark.None, commonState.state.wakeups.addWakeup(wakeupTime,
					commonState.function.CallerPosition())
			}
			return starlark.None, nil
		},
	}
}

// convertToReason converts the parameter text of s.explain.
func convertToReason(arg starlark.Value) (sim.Words, error) {
	explanation, isString := arg.(starlark.String)
	if !isString {
		return sim.Words{}, fmt.Errorf("explain: text has the type %s; expected a string", arg.Type())
	}
	line := sanitizeLine(string(explanation))
	return sim.Words{Code: CodeScriptReason, Summary: line, Text: line}, nil
}

// convertToIndex converts an int in the range [0, elementCount).
func convertToIndex(arg starlark.Value, elementCount int) (int, error) {
	index, err := starlark.AsInt32(arg)
	if err != nil || index < 0 || index >= elementCount {
		return 0, fmt.Errorf("expected an index from 0 to %d, not %s", elementCount-1, sandbox.FormatValue(arg))
	}
	return index, nil
}
