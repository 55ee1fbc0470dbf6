package python

import (
	_ "embed"
	"encoding/json/v2"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"schedlab/internal/tracing"
	"schedlab/policies/binding"
)

//go:embed tracer.py
var tracerSource string

// The operations between this file and tracer.py. A program in another language never receives them.
const (
	opLoadTracer = "load_tracer"
	opInspect    = "inspect"
	// The child sends opEvent, and waits for a reply or for opInspect.
	opEvent = "event"
)

// A traceRequest is the part of a hostMessage that tracer.py reads.
type traceRequest struct {
	// AttributeNames belongs to opLoadTracer, and RequiredLines to opCall.
	AttributeNames []string `json:"attributes,omitzero"`
	RequiredLines  []int    `json:"lines,omitzero"`
	// The remaining fields belong to opInspect. Name is "frames", "depth", "evaluate" or "test".
	Name       string `json:"name,omitzero"`
	FrameIndex int    `json:"frame"`
	Expression string `json:"expression,omitzero"`
}

// An inspectionResult is the reply to opInspect.
type inspectionResult struct {
	Frames       []tracing.Frame  `json:"frames"`
	Depth        int              `json:"depth"`
	Variable     tracing.Variable `json:"variable"`
	IsTrue       bool             `json:"is_true"`
	Error        string           `json:"error"`
	IsUnassigned bool             `json:"is_unassigned"`
}

// A tracedFunction reports the calls of remote to tracer. It is not a binding.ListMapper, so each call has its own
// events. It implements tracing.Call, whose methods run while remote.mutex is locked.
type tracedFunction struct {
	binding.Function
	remote *remoteFunction
	tracer tracing.Tracer
	source *tracing.Source
	// preparedProcess is the most recent process that has loaded tracer.py.
	preparedProcess *process
}

// WithTracer implements binding.Function. A program without source text reports no lines.
func (f *remoteFunction) WithTracer(tracer tracing.Tracer) (binding.Function, error) {
	if f.program.source == "" {
		return f, nil
	}
	if f.tracedVariant == nil {
		f.tracedVariant = &tracedFunction{Function: f, remote: f}
	}
	f.tracedVariant.tracer = tracer
	return f.tracedVariant, nil
}

func (t *tracedFunction) Call(args starlark.Tuple) (starlark.Value, error) {
	remote, endCall := t.remote, func() {}
	defer func() { endCall() }()
	return remote.sendCall(findRemoteMemory(args), func() *hostMessage {
		if t.loadTracer() != nil {
			return remote.session.buildCall(args) // The call reports the failure of the process.
		}
		session, handlePrint := remote.session, remote.handlePrint
		endCall = func() {
			t.tracer.EndCall()
			remote.mutex.Lock()
			defer remote.mutex.Unlock()
			session.isSynchronous, remote.handlePrint = false, handlePrint
		}
		remote.handlePrint = func(line string) {
			t.tracer.TraceOutput(line)
			if handlePrint != nil {
				handlePrint(line)
			}
		}
		session.isSynchronous = true
		message := session.buildCall(args)
		message.Trace = &traceRequest{RequiredLines: t.tracer.BeginCall(t)}
		return message
	})
}

// loadTracer sends tracer.py to the child, unless the child has already loaded it.
func (t *tracedFunction) loadTracer() error {
	remote := t.remote
	if t.preparedProcess == remote.process {
		return nil
	}
	source := &tracing.Source{Path: remote.program.path, Text: remote.program.source}
	reply, err := remote.exchangeMessages(&hostMessage{
		Op: opLoadTracer, Source: tracerSource, Trace: &traceRequest{AttributeNames: source.ListAttributeNames()},
	})
	if err != nil {
		return err
	}
	t.preparedProcess, t.source = remote.process, source
	return json.Unmarshal(reply.Value, &source.StatementLines)
}

// handleEvent passes a message with opEvent to the tracer, and returns the error that aborts the call, or nil.
// t may be nil.
func (t *tracedFunction) handleEvent(message *childMessage) error {
	if t == nil || !t.remote.session.isSynchronous || message.Kind > tracing.Failure {
		return errors.New("the program has sent an event outside a traced call")
	}
	return t.tracer.TraceEvent(tracing.Event{Kind: message.Kind, Line: int(message.Line), Depth: message.Depth})
}

// inspectCall sends query to the suspended child.
func (t *tracedFunction) inspectCall(query traceRequest) (inspection inspectionResult, err error) {
	remote := t.remote
	if remote.process == nil {
		return inspection, errProcessExited
	}
	defer func(callerLine int32) { remote.callerLine = callerLine }(remote.callerLine)
	reply, err := remote.serveRequests(&hostMessage{Op: opInspect, Trace: &query})
	if err == nil {
		err = json.Unmarshal(reply.Value, &inspection, lenientOptions)
	}
	switch {
	case inspection.IsUnassigned:
		err = fmt.Errorf("a variable %w", tracing.ErrUnassigned)
	case inspection.Error != "":
		err = errors.New(inspection.Error)
	}
	return inspection, err
}

func (t *tracedFunction) Source() *tracing.Source { return t.source }

func (t *tracedFunction) Location() tracing.Location {
	inspection, _ := t.inspectCall(traceRequest{Name: "depth"}) // A failure of the process also fails the call.
	return tracing.Location{Line: int(t.remote.callerLine), Depth: inspection.Depth}
}

func (t *tracedFunction) ListFrames() []tracing.Frame {
	inspection, _ := t.inspectCall(traceRequest{Name: "frames"}) // After an error, the debugger shows no frames.
	return inspection.Frames
}

func (t *tracedFunction) Evaluate(frameIndex int, expression string) (tracing.Variable, error) {
	inspection, err := t.inspectCall(traceRequest{Name: "evaluate", FrameIndex: frameIndex, Expression: expression})
	return inspection.Variable, err
}

func (t *tracedFunction) TestCondition(expression string) (bool, error) {
	inspection, err := t.inspectCall(traceRequest{Name: "test", Expression: expression})
	return inspection.IsTrue, err
}
