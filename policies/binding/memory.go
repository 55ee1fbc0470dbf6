package binding

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"schedlab/sim/format"
)

// MaxMemoryValues is the maximum number of values in s.memory. A string counts as one additional value for each 64
// bytes.
const MaxMemoryValues = 5_000_000

const (
	maxNestingDepth = 100
	// stepsPerValidatedValue amortizes validation: the script runs this many steps for each value that it visits.
	stepsPerValidatedValue = 32
	// maxEagerlyValidatedValues is the size up to which the state is validated after every pass.
	maxEagerlyValidatedValues = 16
)

// Memory is the storage of s.memory in one run. In Starlark it may contain only plain data, because every checkpoint of
// the run copies it.
type Memory struct {
	// Remote is the content for a script that runs in another process. It is nil until that Function sets it.
	Remote RemoteMemory

	dict                 *starlark.Dict
	stepsUntilValidation int
	// cloneErr is the error that occurred when this Memory was copied. The next validation returns it.
	cloneErr error
}

// RemoteMemory is the content of s.memory in another process.
type RemoteMemory interface {
	// Clone returns an independent copy, which is not nil even if there is an error.
	Clone() (RemoteMemory, error)
}

func (m *Memory) getOrCreateDict() *starlark.Dict {
	if m.dict == nil {
		m.dict = new(starlark.Dict)
	}
	return m.dict
}

func (m *Memory) cloneMemory() Memory {
	memoryCopy := *m
	var err error
	if m.Remote != nil {
		memoryCopy.Remote, err = m.Remote.Clone()
	} else if m.dict != nil {
		var copier deepCopier
		memoryCopy.dict = copier.copyValue(m.dict, 0).(*starlark.Dict)
		err = copier.err
	}
	memoryCopy.cloneErr = errors.Join(m.cloneErr, err)
	return memoryCopy
}

// validateAfterPass accounts for a pass of stepCount steps and, once stepsUntilValidation have run, checks the types,
// the size and the depth of the dict.
func (m *Memory) validateAfterPass(stepCount int) error {
	m.stepsUntilValidation -= stepCount
	if m.dict == nil || m.stepsUntilValidation > 0 || m.cloneErr != nil {
		return m.cloneErr
	}
	var copier deepCopier
	copier.copyValue(m.dict, 0)
	m.stepsUntilValidation = min((copier.valueCount-maxEagerlyValidatedValues)*stepsPerValidatedValue, MaxMemoryValues)
	return copier.err
}

// A deepCopier copies plain data, and preserves aliasing: two references to one list become references to one copy.
type deepCopier struct {
	copyByOriginal map[starlark.Value]starlark.Value
	valueCount     int
	err            error
}

// copyValue returns a deep copy of value. After an error it returns None.
func (c *deepCopier) copyValue(value starlark.Value, depth int) starlark.Value {
	c.valueCount++
	switch {
	case c.err != nil:
	case c.valueCount > MaxMemoryValues:
		c.err = fmt.Errorf("s.memory contains more than %s values", format.GroupThousands(MaxMemoryValues))
	case depth > maxNestingDepth:
		c.err = fmt.Errorf("s.memory is nested more than %d deep", maxNestingDepth)
	}
	if c.err != nil {
		return starlark.None
	}
	switch value := value.(type) {
	case starlark.NoneType, starlark.Bool, starlark.Float:
	case starlark.Int:
		if _, fitsInt64 := value.Int64(); !fitsInt64 {
			c.valueCount += value.BigInt().BitLen() / 8 / 64
		}
	case starlark.String, starlark.Bytes:
		c.valueCount += starlark.Len(value) / 64
	case starlark.Tuple:
		tupleCopy := make(starlark.Tuple, len(value))
		for i, element := range value {
			tupleCopy[i] = c.copyValue(element, depth+1)
		}
		return tupleCopy
	case *starlark.List, *starlark.Dict, *starlark.Set:
		return c.copyContainer(value, depth+1)
	case batchJob, *processValue:
		c.err = errors.New("s.memory contains a job, and may contain only plain data: store job.id")
		return starlark.None
	default:
		c.err = fmt.Errorf(
			"s.memory contains a %s, and may contain only numbers, strings, lists, tuples, dicts and sets",
			value.Type())
		return starlark.None
	}
	return value
}

// copyContainer copies a list, dict or set. Insertions cannot fail: the copy is not frozen, and its keys are hashable.
func (c *deepCopier) copyContainer(container starlark.Value, depth int) starlark.Value {
	if containerCopy := c.copyByOriginal[container]; containerCopy != nil {
		return containerCopy
	}
	if isFrozen(container) {
		return container
	}
	if c.copyByOriginal == nil {
		c.copyByOriginal = map[starlark.Value]starlark.Value{}
	}
	switch sourceContainer := container.(type) {
	case *starlark.List:
		containerCopy := starlark.NewList(make([]starlark.Value, 0, sourceContainer.Len()))
		c.copyByOriginal[sourceContainer] = containerCopy
		for element := range sourceContainer.Elements() {
			_ = containerCopy.Append(c.copyValue(element, depth))
		}
	case *starlark.Dict:
		containerCopy := starlark.NewDict(sourceContainer.Len())
		c.copyByOriginal[sourceContainer] = containerCopy
		for key, value := range sourceContainer.Entries() {
			_ = containerCopy.SetKey(c.copyValue(key, depth), c.copyValue(value, depth))
		}
	case *starlark.Set:
		containerCopy := starlark.NewSet(sourceContainer.Len())
		c.copyByOriginal[sourceContainer] = containerCopy
		for element := range sourceContainer.Elements() {
			_ = containerCopy.Insert(c.copyValue(element, depth))
		}
	}
	return c.copyByOriginal[container]
}

// isFrozen reports whether container is one of the script's constants, which must remain immutable in a clone. Starlark
// exposes this property only by rejecting a mutation, so isFrozen attempts a mutation that has no effect.
func isFrozen(container starlark.Value) bool {
	const absentKey = starlark.Bytes("\x00absent")
	var err error
	switch container := container.(type) {
	case *starlark.List:
		if container.Len() == 0 {
			return container.Clear() != nil
		}
		err = container.SetIndex(0, container.Index(0))
	case *starlark.Dict:
		_, _, err = container.Delete(absentKey)
	case *starlark.Set:
		_, err = container.Delete(absentKey)
	}
	return err != nil
}
