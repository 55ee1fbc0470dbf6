// Package sim is the kernel that every machine shares: time, node sets, jobs, the event queue,
// reasons, metrics, and the spans and events through which a machine reports its history.
//
// It is a deterministic step machine. Nothing here or in its subpackages does I/O, starts a goroutine,
// reads the wall clock or depends on map iteration order, and all state can be cloned.
package sim
