package binding

import (
	"sync"

	"schedlab/sim"
)

// A script is a program with its parameters. It is immutable.
type script struct {
	path       string
	load       Loader
	signatures []Signature
	// tracksNodes is set if the source refers to specific nodes. Tracking their state adds time to every pass.
	tracksNodes bool
}

// loadFunction executes the script's top level, passes its print output to handlePrint, and returns its entry point.
func (s *script) loadFunction(handlePrint func(string)) (Function, error) {
	function, err := s.load(s.signatures, handlePrint)
	if function == nil && err == nil {
		return nil, newMissingFunctionError(s.signatures)
	}
	return function, err
}

// An instancePool stores the idle instances of a script. All clones of a policy share it, and each pass acquires one
// instance, so clones can run concurrently. An instance is the value S that the script receives as s.
type instancePool[S instance] struct {
	script      *script
	newInstance func(Function) S

	mutex         sync.Mutex
	idleInstances []S
}

// An instance is a loaded script, with the state of its current pass.
type instance interface{ selectFunction(sink sim.Sink) error }

func newInstancePool[S instance](
	loadedScript *script, function Function, newInstance func(Function) S,
) *instancePool[S] {
	return &instancePool[S]{script: loadedScript, newInstance: newInstance, idleInstances: []S{newInstance(function)}}
}

// acquireInstance returns an instance for exclusive use, until releaseInstance. sink is the sink of the calling
// machine.
func (p *instancePool[S]) acquireInstance(sink sim.Sink) (S, error) {
	acquiredInstance, err := p.popOrLoadInstance()
	if err == nil {
		err = acquiredInstance.selectFunction(sink)
	}
	return acquiredInstance, err
}

func (p *instancePool[S]) popOrLoadInstance() (acquiredInstance S, err error) {
	p.mutex.Lock()
	if lastIndex := len(p.idleInstances) - 1; lastIndex >= 0 {
		acquiredInstance = p.idleInstances[lastIndex]
		p.idleInstances = p.idleInstances[:lastIndex]
		p.mutex.Unlock()
		return acquiredInstance, nil
	}
	p.mutex.Unlock()
	function, err := p.script.loadFunction(nil)
	if err != nil {
		return acquiredInstance, err
	}
	return p.newInstance(function), nil
}

func (p *instancePool[S]) releaseInstance(releasedInstance S) {
	p.mutex.Lock()
	p.idleInstances = append(p.idleInstances, releasedInstance)
	p.mutex.Unlock()
}
