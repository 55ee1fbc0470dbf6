package swf

import (
	"strings"

	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch"
)

const partCause = "a part of a job"

// A multipartJob aggregates the lines with status 2, 3 or 4 that share a job number.
type multipartJob struct {
	row       record.Row
	labels    record.Labels
	partCount int
}

// relations contains the parser state for lines that refer to other lines.
type relations struct {
	multipartJobs []multipartJob
	partIndexByID map[string]int
	// predecessorsByID stores the "; Dependency:" comments whose jobs have not been read yet.
	predecessorsByID map[string][]string
}

// addPart adds row.Runtime to the multipartJob with labels.ID. The job's other fields are copied from its first part.
func (r *reader) addPart(row record.Row, labels record.Labels) error {
	jobIndex, exists := r.partIndexByID[labels.ID]
	if !exists {
		// The clones prevent labels from escaping to the heap, so that the caller converts bytes to strings without
		// allocating.
		clonedLabels := record.Labels{ID: strings.Clone(labels.ID), User: strings.Clone(labels.User)}
		r.partIndexByID[clonedLabels.ID] = len(r.multipartJobs)
		r.multipartJobs = append(r.multipartJobs, multipartJob{row: row, labels: clonedLabels, partCount: 1})
		return r.CheckJobCount(len(r.multipartJobs))
	}
	job := &r.multipartJobs[jobIndex]
	job.partCount++
	job.row.Runtime += row.Runtime
	job.row.Nodes, job.row.CPUs = max(job.row.Nodes, row.Nodes), max(job.row.CPUs, row.CPUs)
	if r.fields.values[fieldLimit] <= 0 {
		job.row.Limit = max(job.row.Runtime, sim.Second)
	}
	_, err := scalar.ConvertSeconds("the total runtime of the job's parts", job.row.Runtime.Seconds())
	return err
}

// addMultipartJobs adds each job that has no summary line. For a job with a summary line, the parts are recorded as
// omissions.
func (r *reader) addMultipartJobs() (err error) {
	for i := 0; i < len(r.multipartJobs) && err == nil; i++ {
		job := &r.multipartJobs[i]
		if _, hasSummary := r.FindRow(job.labels.ID); !hasSummary {
			err = r.AddJob(job.row, job.labels)
			r.CompareIDs = record.CompareNumericIDs // the rows are no longer in file order
			continue
		}
		for range job.partCount {
			err = r.OmitRecord(job.labels.ID, partCause, job.row)
		}
	}
	return err
}

// parseDependencyComment parses commentText, such as "5 after 1 2 3". `run --swf` writes this comment, because field 17
// can contain only one job.
func (r *reader) parseDependencyComment(commentText string) {
	if tokens := strings.Fields(commentText); len(tokens) > 2 && tokens[1] == "after" {
		r.predecessorsByID[tokens[0]] = tokens[2:]
	}
}

// addDependencies applies fields 17 and 18 of line to row.
func (r *reader) addDependencies(row *record.Row, line []byte) (err error) {
	id := string(r.fields.getLabel(line, fieldID))
	detail := &batch.Detail{AfterAny: r.predecessorsByID[id]}
	delete(r.predecessorsByID, id)
	if detail.AfterAny == nil {
		detail.AfterAny = []string{string(r.fields.getLabel(line, fieldPrecedingJob))}
	}
	detail.ThinkTime, err = scalar.ConvertSeconds("the think time", max(r.fields.values[fieldThinkTime], 0))
	row.ExtraID = r.AddExtra(record.Extra{Priority: 1, Detail: detail})
	return err
}
