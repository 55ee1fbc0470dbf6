package gpu

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/trace/internal/column"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/resource"
)

// The maximum values of cpu_milli and memory_mib.
const (
	maxMilliCPUs = 1_000_000_000
	maxMemoryMiB = 1 << 30
)

// endlessRuntime is the runtime of a pod without a deletion time. sim.Never cannot be used: record.Builder interprets
// it as a job that is still running.
const endlessRuntime = -1

type podReader struct {
	reader
	name, cpus, memory, gpuCount, gpuShare, gpuModels table.Column
	creation, deletion                                table.Column
}

// ReadPods parses source as a pod list of Alibaba's cluster-trace-gpu-v2023. A pod without a deletion time runs
// indefinitely.
func ReadPods(source *input.Reader, layout table.Layout) (*record.Set, error) {
	rows, err := table.Open(source, layout, true)
	if err != nil {
		return nil, err
	}
	parser := &podReader{
		reader:    newReader(rows),
		name:      rows.FindField(column.ID, "name"),
		cpus:      rows.FindColumn("cpu_milli"),
		memory:    rows.FindColumn("memory_mib"),
		gpuCount:  rows.FindColumn("num_gpu"),
		gpuShare:  rows.FindColumn("gpu_milli"),
		gpuModels: rows.FindColumn("gpu_spec"),
		creation:  rows.FindColumn("creation_time"),
		deletion:  rows.FindColumn("deletion_time"),
	}
	if err := parser.checkRequiredColumns(); err != nil {
		return nil, source.WrapError(err)
	}
	if err := parser.visitJobs(parser.parseRow); err != nil {
		return nil, err
	}
	jobSet := parser.Finish()
	for i := range jobSet.Rows {
		if row := &jobSet.Rows[i]; row.Runtime == endlessRuntime {
			row.Runtime = sim.Never
		}
	}
	return jobSet, nil
}

func (r *podReader) checkRequiredColumns() error {
	if r.rows.FindColumn("sn") != table.Absent && r.name == table.Absent {
		return errors.New("this is a list of nodes, not of pods; set machine.file to it")
	}
	requiredColumns := []table.RequiredColumn{
		{Name: "name", Column: r.name}, {Name: "cpu_milli", Column: r.cpus}, {Name: "memory_mib", Column: r.memory},
		{Name: "num_gpu", Column: r.gpuCount}, {Name: "gpu_milli", Column: r.gpuShare},
	}
	if r.deletion != table.Absent {
		requiredColumns = append(requiredColumns, table.RequiredColumn{Name: "creation_time", Column: r.creation})
	}
	if missingColumns := table.FormatMissingColumns(requiredColumns); missingColumns != "" {
		return fmt.Errorf("the pod list is missing %s", missingColumns)
	}
	return nil
}

func (r *podReader) parseRow(cells []string) error {
	request := resource.Request{IsShared: true, IsExplicit: [...]bool{true, true, true}}
	request.PerTask.CPUs = r.parseInteger(cells, r.cpus, maxMilliCPUs)
	request.PerTask.Memory = r.parseInteger(cells, r.memory, maxMemoryMiB)
	request.PerTask.GPUs = r.parseGPUs(cells)
	request.GPUModels = normalizeModels(r.gpuModels.GetCell(cells))
	row := record.Row{Runtime: endlessRuntime}
	if r.creation != table.Absent {
		row.Submit = r.parseDuration(cells, r.creation)
	}
	if r.deletion.GetCell(cells) != "" {
		deletionTime := r.parseDuration(cells, r.deletion)
		if deletionTime < row.Submit {
			r.setCellError(r.deletion, fmt.Errorf("%g is before creation_time, %g",
				deletionTime.Seconds(), row.Submit.Seconds()))
		}
		row.Runtime = deletionTime - row.Submit
	}
	return r.addJob(row, record.Labels{ID: r.name.GetCell(cells)}, request)
}

// parseGPUs returns the GPU request in thousandths of a device: num_gpu × gpu_milli.
func (r *podReader) parseGPUs(cells []string) int64 {
	gpuCount := r.parseInteger(cells, r.gpuCount, sim.MaxNodes)
	if gpuCount == 0 && r.gpuShare.GetCell(cells) == "" {
		return 0
	}
	gpuShare := r.parseInteger(cells, r.gpuShare, resource.Unit)
	switch {
	case gpuCount > 1 && gpuShare != resource.Unit:
		r.setCellError(r.gpuShare, fmt.Errorf("must be 1000 if num_gpu is above 1, but is %d", gpuShare))
	case gpuCount == 1 && gpuShare == 0:
		r.setCellError(r.gpuShare, errors.New("must be from 1 to 1000 if num_gpu is 1, but is 0"))
	}
	return gpuCount * gpuShare
}

// normalizeModels removes whitespace and empty elements from cell, a list such as "P100|V100M16".
func normalizeModels(cell string) string {
	if cell == "" {
		return ""
	}
	models := strings.Split(format.SanitizeText(cell), resource.ModelSeparator)
	for i, model := range models {
		models[i] = strings.TrimSpace(model)
	}
	models = slices.DeleteFunc(models, func(model string) bool { return model == "" })
	return strings.Clone(strings.Join(models, resource.ModelSeparator))
}
