// Package startup hides the warning that the Starlark package logs during its initialization if the address space is
// limited (ulimit -v). The warning is about an optional optimization.
//
// Go initializes the ready package with the smallest import path first. This package imports only syscall, so it
// precedes the package time, on which Starlark depends. It must import nothing else.
package startup

// RestoreStderr undoes the redirection of standard error. A package that imports Starlark calls it from init.
var RestoreStderr = func() {}

// AddressSpaceLimit is the process's address space limit in bytes, or 0 if it is unlimited.
var AddressSpaceLimit int64
