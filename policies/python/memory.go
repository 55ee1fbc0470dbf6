package python

import (
	"fmt"
	"sync/atomic"

	"go.starlark.net/starlark"

	"schedlab/policies/binding"
)

// A remoteMemory is s.memory of one run. It remains in the child between calls. The child serializes it only when the
// run is cloned, or when the child is reused for another run.
type remoteMemory struct {
	// owner is the function whose child stores the content, or nil. The owner's mutex guards the other fields.
	owner atomic.Pointer[remoteFunction]
	// serializedContent is empty for an empty memory. It is stale if isModified is set.
	serializedContent string
	isModified        bool
	// saveErr is set if the content is lost.
	saveErr error
}

func getRemoteMemory(scheduler binding.Scheduler) *remoteMemory {
	storage := scheduler.Memory()
	if storage.Remote == nil {
		storage.Remote = &remoteMemory{}
	}
	return storage.Remote.(*remoteMemory)
}

// Clone implements binding.RemoteMemory.
func (m *remoteMemory) Clone() (binding.RemoteMemory, error) {
	if owner := m.owner.Load(); owner != nil {
		owner.mutex.Lock()
		defer owner.mutex.Unlock()
		if owner.residentMemory == m {
			owner.saveMemory()
		}
	}
	return &remoteMemory{serializedContent: m.serializedContent}, m.saveErr
}

// detachFromOtherOwner evicts m from any child except the child of function. The caller must not have locked any
// function's mutex.
func (m *remoteMemory) detachFromOtherOwner(function *remoteFunction) {
	if owner := m.owner.Load(); owner != nil && owner != function {
		owner.mutex.Lock()
		defer owner.mutex.Unlock()
		if owner.residentMemory == m {
			owner.evictMemory()
		}
	}
}

// saveMemory updates the serialized form of residentMemory.
func (f *remoteFunction) saveMemory() {
	memory := f.residentMemory
	if memory == nil || !memory.isModified {
		return
	}
	memory.isModified = false
	reply, err := f.exchangeMessages(&hostMessage{Op: opSave})
	if err != nil {
		memory.saveErr = fmt.Errorf("cannot save s.memory: %w", err)
		return
	}
	decodedValue, _ := f.session.codec.decodeValue(reply.Value)
	serializedContent, isString := starlark.AsString(decodedValue)
	memory.serializedContent = serializedContent
	if !isString {
		memory.saveErr = fmt.Errorf("the reply to save has the value %.40q; expected a string", reply.Value)
	}
}

// evictMemory saves residentMemory, so that the child can receive another memory or be stopped.
func (f *remoteFunction) evictMemory() {
	if memory := f.residentMemory; memory != nil {
		f.saveMemory()
		f.residentMemory = nil
		memory.owner.Store(nil)
	}
}
