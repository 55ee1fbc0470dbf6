package python

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"schedlab/internal/sandbox"
	"schedlab/policies/binding"
)

// stepsPerMessage is the cost of a round trip, in the interpreter steps of about the same duration.
const stepsPerMessage = 2000

var errProcessExited = errors.New("the process has exited")

// A remoteFunction is a binding.Function that executes in a child process.
type remoteFunction struct {
	program    *program
	signatures []binding.Signature
	// loadResult is the child's reply to the first load.
	loadResult *childMessage
	// importedSource is set only in the first instance of a program.
	importedSource string
	lastUseTick    atomic.Int64

	// mutex guards the child, because another goroutine may save its memory or stop it between calls.
	mutex sync.Mutex
	// process is nil after it has been stopped. The next call starts a new process.
	process        *process
	session        *session
	residentMemory *remoteMemory

	handlePrint  func(string)
	callerLine   int32
	messageCount int
	// tracedVariant is nil until the first call of WithTracer.
	tracedVariant *tracedFunction
}

// startProgram starts the child, and loads the script in it. The caller must lock mutex.
func (f *remoteFunction) startProgram() (loadResult *childMessage, err error) {
	if f.process, err = f.program.startProcess(); err != nil {
		return nil, err
	}
	f.lastUseTick.Store(runningProcesses.clock.Add(1))
	runningProcesses.addProcess(f.process, f)
	f.session = &session{codec: newCodec()}
	params := map[string]jsontext.Value{}
	for key, value := range f.program.params.Entries() {
		params[string(key.(starlark.String))] = f.session.codec.encodeValue(value)
	}
	loadResult, err = f.exchangeMessages(&hostMessage{
		Op: opLoad, Path: f.program.path, Source: f.program.source, Params: params, Signatures: f.signatures,
	})
	isLoaded := err == nil && slices.ContainsFunc(f.signatures, func(signature binding.Signature) bool {
		return signature.Name == loadResult.Name
	})
	if !isLoaded {
		f.stopProcess()
		return nil, err
	}
	return loadResult, nil
}

// stopProcess stops the child, if it is running. The caller must lock mutex.
func (f *remoteFunction) stopProcess() {
	if f.process != nil {
		f.process.stopProcess()
		runningProcesses.removeProcess(f.process)
		f.process = nil
	}
}

func (f *remoteFunction) stopProcessIfIdle() {
	if f.mutex.TryLock() {
		defer f.mutex.Unlock()
		f.evictMemory()
		f.stopProcess()
	}
}

func (f *remoteFunction) Name() string                    { return f.loadResult.Name }
func (f *remoteFunction) Position() syntax.Position       { return f.makePosition(f.loadResult.Line) }
func (f *remoteFunction) CallerPosition() syntax.Position { return f.makePosition(f.callerLine) }

// ImportedSource implements binding.ModuleImporter.
func (f *remoteFunction) ImportedSource() string { return f.importedSource }

func (f *remoteFunction) makePosition(line int32) syntax.Position {
	return syntax.MakePosition(&f.program.path, max(line, 1), 1)
}

func (f *remoteFunction) StepCount() int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.messageCount * stepsPerMessage
}

func (f *remoteFunction) BeginPass(handlePrint func(string)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.handlePrint, f.messageCount = handlePrint, 0
}

func (f *remoteFunction) Call(args starlark.Tuple) (starlark.Value, error) {
	return f.sendCall(findRemoteMemory(args), func() *hostMessage { return f.session.buildCall(args) })
}

// findRemoteMemory returns the memory of the scheduler object in args[0], or nil if args[0] is not a scheduler.
func findRemoteMemory(args starlark.Tuple) *remoteMemory {
	if scheduler, hasScheduler := args[0].(binding.Scheduler); hasScheduler {
		return getRemoteMemory(scheduler)
	}
	return nil
}

// MapList implements binding.ListMapper.
func (f *remoteFunction) MapList(
	listName string, elements []starlark.Value, lastArg starlark.Value,
) ([]starlark.Value, error) {
	returnValue, err := f.sendCall(nil,
		func() *hostMessage { return f.session.buildListCall(listName, elements, lastArg) })
	if err != nil {
		return nil, err
	}
	mappedValues, isList := returnValue.(starlark.Tuple)
	if !isList || len(mappedValues) != len(elements) {
		return nil, fmt.Errorf("a call with for_each returned %s; expected a list of %d values",
			sandbox.FormatValue(returnValue), len(elements))
	}
	return mappedValues, nil
}

// sendCall transfers memory, which may be nil, to the child, sends the message of buildCall, and returns the call's
// result.
func (f *remoteFunction) sendCall(memory *remoteMemory, buildCall func() *hostMessage) (starlark.Value, error) {
	if memory != nil {
		memory.detachFromOtherOwner(f)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.lastUseTick.Store(runningProcesses.clock.Add(1))
	isMemoryResident := f.residentMemory == memory && f.process != nil
	if !isMemoryResident {
		f.evictMemory()
	}
	if memory != nil && memory.saveErr != nil {
		return nil, memory.saveErr
	}
	if f.process == nil {
		if loadResult, err := f.startProgram(); loadResult == nil {
			return nil, cmp.Or(err, errors.New("the program has been restarted, and no longer defines "+f.Name()))
		}
	}
	message := buildCall()
	if memory != nil && !isMemoryResident {
		f.residentMemory, message.Memory = memory, &memory.serializedContent
		memory.owner.Store(f)
	}
	reply, err := f.exchangeMessages(message)
	if memory != nil && (err != nil || reply.UsesMemory) {
		memory.isModified = err == nil
	}
	if err != nil {
		return nil, err
	}
	return f.session.codec.decodeValue(reply.Value)
}

// exchangeMessages sends message, and serves the child's requests until the child returns a result. The caller must
// lock mutex.
func (f *remoteFunction) exchangeMessages(message *hostMessage) (*childMessage, error) {
	child := f.process
	if child == nil {
		return nil, errProcessExited
	}
	child.startTimeout()
	reply, err := f.serveRequests(message)
	child.stopTimeout()
	if child.isTimedOut.Load() {
		f.stopProcess()
		if err == nil {
			return nil, newTimeoutError()
		}
	}
	return reply, err
}

func (f *remoteFunction) serveRequests(message *hostMessage) (*childMessage, error) {
	// A notification has no reply, so its error is reported to the following requests, and fails the call.
	var notificationErr error
	isSave := message.Op == opSave
	for {
		request, err := f.sendAndReceive(message)
		if err != nil {
			f.stopProcess()
			return nil, err
		}
		f.callerLine, message = request.Line, nil
		for _, line := range request.Output {
			if f.handlePrint != nil && !isSave {
				f.handlePrint(line)
			}
		}
		switch {
		case request.Op == opReturn:
			return request, notificationErr
		case request.Op == opError:
			return nil, cmp.Or(notificationErr, f.convertError(request))
		case request.Op == opNotify && notificationErr == nil:
			if _, err := f.session.invokeMethod(request); err != nil {
				notificationErr = sandbox.NewErrorAt(f.CallerPosition(), "%v", err)
			}
		case request.Op == opNotify:
		case notificationErr != nil:
			message = &hostMessage{Error: notificationErr.Error()}
		case request.Op == opEvent:
			message = &hostMessage{}
			notificationErr = f.tracedVariant.handleEvent(request)
			if notificationErr != nil {
				message.Error = notificationErr.Error()
			}
		default:
			if message, err = f.session.answerRequest(request); err != nil {
				message = &hostMessage{Error: err.Error()}
			}
		}
	}
}

// sendAndReceive sends message, unless it is nil, and returns the child's next message.
func (f *remoteFunction) sendAndReceive(message *hostMessage) (*childMessage, error) {
	if f.process == nil { // The child has exited during a query of the debugger.
		return nil, errProcessExited
	}
	if message != nil {
		if err := f.process.sendMessage(message); err != nil {
			return nil, err
		}
	}
	f.messageCount++
	return f.process.receiveMessage()
}

// convertError converts a message with the op "error".
func (f *remoteFunction) convertError(message *childMessage) error {
	const maxMessageLength, maxTracebackLength = 500, 10_000
	description := fmt.Sprintf("%.*s", maxMessageLength, message.Message)
	if f.process.isTimedOut.Load() {
		description = newTimeoutError().Error()
	}
	if message.Traceback != "" {
		description += fmt.Sprintf("\n%.*s", maxTracebackLength, message.Traceback)
	}
	if message.Line <= 0 {
		return errors.New(sanitizeLines(description))
	}
	return &sandbox.Error{File: f.program.path, Line: int(message.Line), Message: sanitizeLines(description)}
}
