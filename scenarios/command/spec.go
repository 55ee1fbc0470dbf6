// Package command declares the command language that keys, the prompt, [[event]] entries and recordings share. Callers
// never branch on a command's name. They read the Scope, Traits, Operand and Request of its Spec, or switch on the type
// of the parsed command's Effect.
package command

import "schedlab/scenarios/config"

// A Spec declares a command. Parsing, completion, forms, help and the reference derive from it.
type Spec struct {
	Name string
	// Usage is the syntax of the arguments, such as "JOB N". It is empty if there are none, and starts
	// with a bracket if all are optional.
	Usage string
	Help  string
	// Fields lists the accepted keys of a command whose arguments are key=value pairs.
	Fields config.KeyInfos

	Scope  Scope
	Traits Traits
	// Operand is the type of the first argument, and Choices lists the keywords that it accepts.
	Operand Operand
	Choices []string
	// Request identifies a command of ScopePrompt.
	Request Request

	// Parse validates the arguments. It is nil for a command of ScopePrompt.
	Parse ParseFunc
}

// A ParseFunc returns the effect of cmd.Arguments, which it may rewrite in canonical form.
type ParseFunc func(env Environment, cmd *Command) (Effect, error)

// Has reports whether the command declares all of traits.
func (s *Spec) Has(traits Traits) bool { return s.Traits&traits == traits }

// Scope is the state that a command may modify. It determines where the command is allowed.
type Scope uint8

const (
	// ScopeSimulation commands modify the simulation.
	ScopeSimulation Scope = iota
	// ScopePresentation commands modify only the display.
	ScopePresentation
	// ScopePrompt commands control the session and may access files, so a scenario cannot contain them.
	ScopePrompt
)

// Traits is a bit set of the properties of a command.
type Traits uint8

const (
	// SubmitsJob marks a command whose effect is SubmitJob.
	SubmitsJob Traits = 1 << iota
	// SwitchesPolicy marks a command whose effect is SwitchPolicy.
	SwitchesPolicy
	// ChangesMachine marks a command that modifies the capacity or the costs of the machine, not only one job.
	ChangesMachine
	// AllowsFutureJob marks a command that may refer to a job that a later command submits.
	AllowsFutureJob
	// Transient marks a presentation command that is not recorded when it is typed.
	Transient
	// Narrates marks a command that displays text. Its arguments may have several lines.
	Narrates
	// HidesDecisions marks a command that hides the decisions at its time until the user continues.
	HidesDecisions
)

// An Operand is the type of a command's first argument. It selects the source of completions.
type Operand uint8

// The operand types.
const (
	OperandNone Operand = iota
	OperandJob
	OperandPolicy
	OperandFile
	// OperandScenario is a file or the name of a lesson.
	OperandScenario
	OperandCondition
	// OperandColumn is a column of the job tables. OperandFilter is a list of conditions on those columns.
	OperandColumn
	OperandFilter
)

// A Request is an operation on the session, which the user interface implements.
type Request uint8

// The requests. RequestNone is the value for commands outside ScopePrompt.
const (
	RequestNone Request = iota
	RequestGoto
	RequestFind
	RequestRestart
	RequestAnswer
	RequestBreak
	RequestPrint
	RequestDisplay
	RequestUndo
	RequestRedo
	RequestOpen
	RequestSave
	RequestExport
	RequestQuit
	RequestFilter
	RequestSort
	RequestHelp
)
