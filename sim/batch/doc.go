// Package batch is the machine that allocates nodes, or parts of them, to jobs.
//
// A Policy makes its decisions through a Pass, and the Machine validates each one before it applies it. Node types,
// advance reservations and failures change only whether a job fits, so a policy does not need to handle them.
//
// The state of a Machine is divided into parts that each clone themselves:
//
//	policyHost        the policy, its optional hooks, and its wake-up request
//	jobTable          the waiting jobs, their holds and their dependencies
//	clusterState      the pools, idle nodes, allocations, node claims and outages; once needed, the trackedNodes
//	reservationTable  the advance reservations
//	accounting        the metrics that are specific to this machine
//	strandingMeter    the stranded GPUs
//
// Three stateless controllers implement the operations that change several parts: admissionController for waiting
// jobs, executor for running jobs, and reservationController for advance reservations.
//
// Package reason holds the text of every reason, and package explain builds the display data.
package batch
