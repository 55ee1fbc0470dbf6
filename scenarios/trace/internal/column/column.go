// Package column defines the column names and units that all tabular formats accept in a header. A machine model adds
// names with config.KeyInfo.Synonyms.
package column

import (
	"regexp"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/scenarios/config"
)

// A Field is the canonical name of a column. It equals the name of the corresponding job key, if one exists.
type Field string

// The fields that have synonyms.
const (
	ID       Field = "id"
	User     Field = "user"
	Name     Field = "name"
	Priority Field = "priority"
	Submit   Field = "submit"
	Start    Field = "start"
	End      Field = "end"
	Runtime  Field = "runtime"
	Limit    Field = "limit"
	Nodes    Field = "nodes"
	After    Field = "after"
	State    Field = "state"
)

// synonymsByField omits ambiguous names, such as time and deadline.
var synonymsByField = map[Field]string{
	ID:       "job job_id job_number job_no job_num process process_id process_no pid task_id",
	User:     "user_name user_id owner",
	Name:     "job_name",
	Priority: "prio job_priority",
	Submit: "submit_time submitted submitted_at submission submission_time subtime arrival arrival_time arrive " +
		"arrive_time arrives arrived release release_time",
	Start: "start_time starting_time started started_at",
	End:   "end_time finish finish_time finished ended completion_time",
	Runtime: "duration elapsed elapsed_time execution_time exec_time running_time burst burst_time cpu_burst " +
		"service service_time processing_time",
	Limit: "time_limit walltime wall_limit walltime_limit requested_time requested_walltime req_time",
	Nodes: "node_count nnodes num_nodes number_of_nodes requested_nodes processors procs nprocs num_procs " +
		"num_processors",
	After: "depends_on dependency dependencies predecessor predecessors",
	State: "status job_state",
}

var fieldByName = func() map[string]Field {
	fields := map[string]Field{}
	for field, synonyms := range synonymsByField {
		fields[string(field)] = field
		for synonym := range strings.FieldsSeq(synonyms) {
			fields[suggest.FoldName(synonym)] = field
		}
	}
	return fields
}()

// A Heading is one parsed cell of a header.
type Heading struct {
	// Name is the entire cell, and Stem is the cell without its unit. Both are folded with suggest.FoldName.
	Name, Stem string
	Unit       Unit
}

// unitPattern matches "runtime (s)", "runtime [s]", "runtime/s", "runtime_s" and "runtime in s".
var unitPattern = regexp.MustCompile(`^(.+?)(?:[ _]in)?[ _/(\[]+(?:in )?([\pL:]+)\.?[)\]]?$`)

// ParseHeading splits cell into its name and unit.
func ParseHeading(cell string) Heading {
	heading := Heading{Name: suggest.FoldName(cell)}
	heading.Stem = heading.Name
	if match := unitPattern.FindStringSubmatch(strings.ToLower(strings.Trim(cell, "\" \t\r"))); match != nil {
		if unit, isUnit := findUnit(match[2]); isUnit {
			heading.Stem, heading.Unit = suggest.FoldName(match[1]), unit
		}
	}
	return heading
}

// Field returns the canonical name of the heading, or "" if the heading is unknown.
func (h Heading) Field() Field { return fieldByName[h.Stem] }

// FindKey returns the index in keys of the job key that matches the heading, or -1. The order of precedence is a key's
// name, its synonyms, synonymsByField. A key that lists a Field as a synonym inherits that field's synonyms.
func (h Heading) FindKey(keys config.KeyInfos) int {
	// Name is last, because "runtime (s)" folds to the name of another key.
	for _, name := range []string{h.Stem, string(h.Field()), h.Name} {
		isMatch := func(candidateName string) bool { return suggest.FoldName(candidateName) == name }
		if keyIndex := slices.IndexFunc(keys.ListNames(), isMatch); keyIndex >= 0 {
			return keyIndex
		}
		hasSynonym := func(key config.KeyInfo) bool {
			return slices.ContainsFunc(strings.Fields(key.Synonyms), isMatch)
		}
		if keyIndex := slices.IndexFunc(keys, hasSynonym); keyIndex >= 0 {
			return keyIndex
		}
	}
	return -1
}
