package gpu

import (
	"fmt"
	"time"

	"schedlab/scenarios/trace/internal/column"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/resource"
)

// maxTrainingGPUs is the maximum of num_gpu.
const maxTrainingGPUs = 1_000_000

type trainingReader struct {
	reader
	id, user, submit, duration, gpuCount table.Column
}

// ReadTrainingJobs parses source in the Tiresias format. Each job has num_gpu single-GPU tasks.
func ReadTrainingJobs(source *input.Reader, layout table.Layout) (*record.Set, error) {
	rows, err := table.Open(source, layout, true)
	if err != nil {
		return nil, err
	}
	parser := &trainingReader{
		reader:   newReader(rows),
		id:       rows.FindField(column.ID, "job_id"),
		user:     rows.FindField(column.User),
		submit:   rows.FindField(column.Submit, "submission_time", "submit_time"),
		duration: rows.FindField(column.Runtime, "duration"),
		gpuCount: rows.FindColumn("num_gpu"),
	}
	missingColumns := table.FormatMissingColumns([]table.RequiredColumn{
		{Name: "job_id", Column: parser.id}, {Name: "submission_time (or submit_time)", Column: parser.submit},
		{Name: "duration", Column: parser.duration}, {Name: "num_gpu", Column: parser.gpuCount},
	})
	if missingColumns != "" {
		return nil, source.WrapError(fmt.Errorf("the training job list is missing %s", missingColumns))
	}
	if err := parser.visitJobs(parser.parseRow); err != nil {
		return nil, err
	}
	return parser.Finish(), nil
}

// parseSubmitTime parses the submit cell as seconds or as a date.
func (r *trainingReader) parseSubmitTime(cells []string) sim.Time {
	cell := r.submit.GetCell(cells)
	if _, isDate := sim.ParseDate(cell); !isDate {
		return r.parseDuration(cells, r.submit)
	}
	r.Set.Epoch = time.Unix(0, 0).UTC()
	submitTime, err := sim.Clock{Epoch: r.Set.Epoch}.Parse(cell)
	r.setCellError(r.submit, err)
	return submitTime
}

func (r *trainingReader) parseRow(cells []string) error {
	row := record.Row{Submit: r.parseSubmitTime(cells), Runtime: r.parseDuration(cells, r.duration)}
	labels := record.Labels{ID: r.id.GetCell(cells), User: r.user.GetCell(cells)}
	gpuCount := r.parseInteger(cells, r.gpuCount, maxTrainingGPUs)
	if gpuCount == 0 && r.cellErr == nil {
		return r.OmitRecord(labels.SanitizeText().ID, "requests no GPU", row)
	}
	request := resource.Request{PerTask: resource.Vector{GPUs: resource.Unit}, Tasks: int32(gpuCount), IsShared: true}
	request.IsExplicit[resource.CPU], request.IsExplicit[resource.GPU] = true, true
	return r.addJob(row, labels, request)
}
