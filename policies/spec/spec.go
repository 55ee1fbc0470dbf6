// Package spec defines the declaration of a policy. Parsing, error messages, completion, the picker, `list` and the
// reference are derived from it.
package spec

import (
	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// A Spec declares a policy for one model.
type Spec struct {
	Name string `json:"name"`
	// Model is the machine that the policy schedules: "batch", "tasks" or "timeshare".
	Model string `json:"model"`
	// Summary is a one-line description.
	Summary string `json:"summary"`
	// Source cites the origin of the algorithm.
	Source string  `json:"source,omitempty"`
	Params []Param `json:"parameters,omitempty"`
	// Extension, such as ".star", registers the spec for all files with that suffix. It then accepts any parameter.
	Extension string `json:"-"`
	// Prefix, such as "exec:", does the same for all references that begin with it.
	Prefix string `json:"-"`
	// Authorize is set if the policy runs code outside a sandbox. New then fails unless Authorize has received the
	// name of the reference, which only the user may supply.
	Authorize func(name string) `json:"-"`
	// DependsOnSeed declares that the policy uses random numbers.
	DependsOnSeed bool `json:"-"`
	// IsOracle declares that the policy reads actual runtimes.
	IsOracle bool `json:"-"`
	// CanPrint declares that the policy may emit notes with the code sim.CodePrint.
	CanPrint bool `json:"-"`
	// ReadsRecordedSchedule declares that the policy reads the trace's start times.
	// Env.LoadRecordedSchedule is nil without it.
	ReadsRecordedSchedule bool `json:"-"`
	// PlottedMetrics lists the metrics that a pane of the policy plots, each as a view.Line with the metric's name.
	PlottedMetrics []string `json:"-"`
	// Fingerprint identifies the version of the inputs that the policy does not read with Env.ReadFile.
	Fingerprint string `json:"-"`
	// New builds the policy. The caller checks args.Err, and converts a panic to an error.
	New func(args *Args) (sim.Policy, error) `json:"-"`
}

// A Param declares a parameter of a policy.
type Param struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Help    string `json:"help"`
	// Choices lists the accepted keywords. The parameter may also accept numbers.
	Choices []string `json:"choices,omitempty"`
}

// IsNamed reports whether references select the spec by its Name, rather than by its Extension or Prefix.
func (s *Spec) IsNamed() bool { return s.Extension == "" && s.Prefix == "" }

// ParamNames returns the names of the parameters.
func (s *Spec) ParamNames() []string {
	names := make([]string, len(s.Params))
	for i, param := range s.Params {
		names[i] = param.Name
	}
	return names
}

// Env is the part of a scenario that a policy's constructor can access.
type Env struct {
	// Model is the name of the machine's model, and Nodes its node count.
	Model string
	Nodes int
	Seed  uint64
	// SharesByUser contains the weight of each user that the scenario declares. It must not be modified.
	SharesByUser map[string]float64
	// ReadFile reads a small text file. Recordings embed the files that it reads.
	ReadFile func(path string) (string, error)
	// LocateFile returns the location of the file that ReadFile has read, or would read, for path.
	LocateFile func(path string) FileLocation
	// ReadIncludedFiles reads the files that match pattern, relative to the file path, which ReadFile has read. It
	// rejects a file outside the directory of path. Recordings do not embed the result.
	ReadIncludedFiles func(path, pattern string) ([]File, error)
	// Site is the machine's Slurm configuration, or nil.
	Site *site.Site
	// ReplaceEmbeddedFile sets the text that recordings embed for path. It must configure the same policy.
	ReplaceEmbeddedFile func(path, text string)
	// ReportNotice shows a non-fatal message to the user.
	ReportNotice func(text string)
	// LoadRecordedSchedule is nil unless the scenario has a trace with start times.
	LoadRecordedSchedule func() RecordedSchedule
}

// A FileLocation is the result of Env.LocateFile.
type FileLocation struct {
	// Path is the file's path on disk, relative to the working directory. The file may not exist.
	Path string
	// IsEmbedded is set if ReadFile has returned text from the scenario itself, instead of the content of Path.
	IsEmbedded bool
}

// A File is the name and the content of a text file.
type File struct{ Name, Text string }

// A RecordedSchedule contains the jobs of a trace, with their recorded start times.
type RecordedSchedule struct {
	Jobs sim.Workload
	// CapacityWarning states by how much the recorded schedule exceeds the machine's capacity, or is empty.
	CapacityWarning string
}

// A SourceError is returned by Spec.New for an error whose message begins with the path of the policy's file.
// The registry adds no prefix to it.
type SourceError struct{ Err error }

func (e *SourceError) Error() string { return e.Err.Error() }

func (e *SourceError) Unwrap() error { return e.Err }

// An UnknownParameterError is returned by Spec.New for a parameter that the policy's file does not read.
type UnknownParameterError struct{ Err error }

func (e *UnknownParameterError) Error() string { return e.Err.Error() }
