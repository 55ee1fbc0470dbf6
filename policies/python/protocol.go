package python

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"schedlab/internal/tracing"
	"schedlab/policies/binding"
)

// The operations of the protocol, which docs/reference/protocol.md specifies.
const (
	// The operations that schedlab sends.
	opLoad = "load"
	opCall = "call"
	opSave = "save"
	// The operations that the child sends.
	opReturn  = "return"
	opError   = "error"
	opGet     = "get"
	opInvoke  = "invoke"
	opNotify  = "notify"
	opSeconds = "seconds"
)

// lenientOptions accepts any bytes in a job's id, and omits the costly search for duplicate names.
var lenientOptions = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// A hostMessage is a line to the child: a load, a call, a save, or the reply to a request.
type hostMessage struct {
	Op string `json:"op,omitzero"`

	Path       string                    `json:"path,omitzero"`
	Source     string                    `json:"source,omitzero"`
	Params     map[string]jsontext.Value `json:"params,omitzero"`
	Signatures []binding.Signature       `json:"signatures,omitzero"`

	Args    jsontext.Value `json:"args,omitzero"`
	ForEach string         `json:"for_each,omitzero"`
	Changes []listChange   `json:"changes,omitzero"`
	Memory  *string        `json:"memory,omitzero"`

	Trace *traceRequest `json:"trace,omitzero"`

	Value    jsontext.Value `json:"value,omitzero"`
	IsMethod bool           `json:"is_method,omitzero"`
	Error    string         `json:"error,omitzero"`

	Updated  []jsontext.Value `json:"updated,omitzero"`
	Fitting  []int            `json:"fitting,omitzero"`
	Earliest *earliestStart   `json:"earliest,omitzero"`
}

// A listChange converts the child's copy of a list to its current content.
type listChange struct {
	List string `json:"list"`
	// Removed contains ascending indexes of the previous list.
	Removed []int `json:"removed,omitzero"`
	// Added is in ascending order of index.
	Added []listInsertion `json:"added,omitzero"`
}

type listInsertion struct {
	// Index is the position in the new list.
	Index int            `json:"index"`
	Value jsontext.Value `json:"value"`
}

// An earliestStart is the prefetched result of s.earliest for the job with the handle Job.
type earliestStart struct {
	Job int            `json:"job"`
	At  jsontext.Value `json:"at"`
	// Fitting replaces hostMessage.Fitting after a reservation of the job at that time. It may be nil.
	Fitting []int `json:"fitting,omitzero"`
}

// A childMessage is a line from the child: a request, a result or an error.
type childMessage struct {
	Op     string   `json:"op"`
	Line   int32    `json:"line"`
	Output []string `json:"output"`

	Object int                       `json:"object"`
	Name   string                    `json:"name"`
	Args   []jsontext.Value          `json:"args"`
	Kwargs map[string]jsontext.Value `json:"kwargs"`

	Value jsontext.Value `json:"value"`
	// ParamNames is nil unless the result of a load lists the keys of params that the program reads.
	ParamNames []string `json:"params"`
	// Modules lists the files that a Python policy has imported from its own directory, relative to that.
	Modules    []string `json:"modules"`
	UsesMemory bool     `json:"uses_memory"`

	// Kind and Depth belong to opEvent.
	Kind  tracing.EventKind `json:"kind"`
	Depth int               `json:"depth"`

	Message   string `json:"message"`
	Traceback string `json:"traceback"`
}
