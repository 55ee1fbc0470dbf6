package batsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
	"schedlab/scenarios/trace/record"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// A requestColumn is a column of `run --jobs` that contains the value of a job key.
type requestColumn struct {
	table.Column
	key string
}

// findRequestColumns returns the resource columns of rows, or nil unless `run --jobs` wrote the table: another tool may
// define "memory" differently.
func findRequestColumns(rows *table.Table) []requestColumn {
	if rows.FindColumn("node_names") == table.Absent {
		return nil
	}
	columns := []requestColumn{{rows.FindColumn("task_nodes"), "nodes"}}
	for _, key := range []string{"cpus", "memory", "gpus", "gpu_model", "tasks"} {
		columns = append(columns, requestColumn{rows.FindColumn(key), key})
	}
	return columns
}

// An unboundRequest contains unparsed resource keys. Parsing them requires a machine model.
type unboundRequest struct {
	keys config.Table
	// firstJobID is the id of the first job with this request, for error messages.
	firstJobID string
}

// An unboundDetail is the Detail of a job with a request, until BindRequests replaces it.
type unboundDetail struct {
	request *unboundRequest
	// dependencies is nil or a *batch.Detail.
	dependencies sim.Detail
}

// FormatSize implements sim.Detail.
func (unboundDetail) FormatSize(*sim.Job) string { return "" }

// parseRequest returns the request of a job with nodeCount nodes, or nil if it has none. Equal requests are shared.
func (r *jobTableReader) parseRequest(cells []string, nodeCount int32) *unboundRequest {
	var keys config.Table
	var cacheKey strings.Builder
	for _, column := range r.requestColumns {
		cell := unescapeFormula(column.GetCell(cells))
		if number, err := scalar.NormalizeNumber(cell, r.rows.Delimiter); err == nil && column.key != "gpu_model" {
			cell = number
		}
		if cell != "" {
			keys = keys.With(column.key, config.NewString(strings.Clone(cell)))
			cacheKey.WriteString(column.key + "=" + cell + "\n")
		}
	}
	if keys == nil {
		return nil
	}
	if !keys.Has("tasks") {
		keys = keys.With("nodes", config.NewNumber(float64(nodeCount)))
		fmt.Fprint(&cacheKey, nodeCount)
	}
	request := r.requestByIdentity[cacheKey.String()]
	if request == nil {
		request = &unboundRequest{keys: keys, firstJobID: strings.Clone(r.columns.id.GetCell(cells))}
		r.requestByIdentity[cacheKey.String()] = request
	}
	return request
}

// HasRequests reports whether jobSet, a result of ReadJobTable, requires BindRequests.
func HasRequests(jobSet *record.Set) bool {
	return slices.ContainsFunc(jobSet.Extras, func(extra record.Extra) bool {
		_, isUnbound := extra.Detail.(unboundDetail)
		return isUnbound
	})
}

// BindRequests returns a copy of jobSet, a result of ReadJobTable, with the resource requests parsed by model.
func BindRequests(jobSet *record.Set, model *machines.Model) (*record.Set, error) {
	boundSet := *jobSet
	boundSet.Extras = slices.Clone(jobSet.Extras)
	detailByRequest := map[*unboundRequest]sim.Detail{}
	for i := range boundSet.Extras {
		pendingDetail, ok := boundSet.Extras[i].Detail.(unboundDetail)
		if !ok {
			continue
		}
		request := pendingDetail.request
		if _, isParsed := detailByRequest[request]; !isParsed {
			job, err := model.ReadJob(request.keys.With("runtime", config.NewNumber(0)), nil)
			if err != nil {
				return nil, fmt.Errorf("job %s of the job table: %w", request.firstJobID, err)
			}
			detailByRequest[request] = job.Detail
		}
		boundSet.Extras[i].Detail = addDependencies(detailByRequest[request], pendingDetail.dependencies)
	}
	return &boundSet, nil
}

// addDependencies returns a copy of detail with the dependencies of sourceDetail, or detail if sourceDetail is nil.
func addDependencies(detail, sourceDetail sim.Detail) sim.Detail {
	originalDetail, isBatch := detail.(*batch.Detail)
	dependencies, hasDependencies := sourceDetail.(*batch.Detail)
	if !isBatch || !hasDependencies {
		return cmp.Or(detail, sourceDetail)
	}
	mergedDetail := *originalDetail
	mergedDetail.After, mergedDetail.AfterAny = dependencies.After, dependencies.AfterAny
	mergedDetail.ThinkTime = dependencies.ThinkTime
	return &mergedDetail
}
