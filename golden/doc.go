// Package golden contains only tests. They compare the schedule of every policy and lesson with stored golden files, to
// detect unintended changes. After an intended change of behaviour, run `go test ./golden -update` and review the diff.
package golden
