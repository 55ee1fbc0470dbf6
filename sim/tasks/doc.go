// Package tasks is the machine model of warehouse-scale computing: workers with slots and local queues, jobs of
// many tasks, and a scheduler that communicates with the workers only by messages.
//
// A Policy assigns each task to a worker, through a PolicyContext. The machine delivers the messages, serves
// each worker's queue, and maintains the scheduler's delayed view of the workers. An Inspector provides read-only
// access to the state for package explain.
//
// The state, machineState, consists of components that each have a Clone method. Jobs, entries and probes are stored
// in slabs and refer to each other by id, so a clone is a few slice copies and the garbage collector scans few
// pointers. Stateless controllers implement the operations that span components. Each controller calls only the
// controllers listed after it:
//
//	policySwitcher    migrates the state to a new policy
//	messageHandler    delivers messages
//	jobController     admits jobs, completes tasks and ends jobs
//	entryController   creates, binds, steals and withdraws entries
//	workerController  moves entries between a worker's queue and its slots
//	activityController  starts, preempts and resumes jobs
//
// Throughout the package, a variable named worker is a worker's index, and task is a task's index in its job.
package tasks
