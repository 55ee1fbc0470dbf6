package machines

import (
	"strconv"

	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
)

// EncodeJob returns the keys of job, omitting keys at their default values.
func (*batchAdapter) EncodeJob(job *sim.Job) config.Table {
	var jobTable config.Table
	setKeyIf := func(isRequired bool, key string, keyValue config.Value) {
		if isRequired {
			jobTable = jobTable.With(key, keyValue)
		}
	}
	detail, ok := job.Detail.(*batch.Detail)
	if !ok {
		detail = new(batch.Detail)
	}
	curve := detail.Curve
	isLimitScaled := detail.LimitScales && job.Limit > 0 && job.Runtime > 0
	setKeyIf(detail.CountByType == nil, "nodes", config.NewNumber(float64(job.Nodes)))
	setKeyIf(detail.CountByType != nil, "nodes", config.NewString(detail.RequestText))
	jobTable = encodeRequest(jobTable, detail.Resources)
	setKeyIf(curve == nil || len(curve.Table) == 0, "runtime", config.NewNumber(job.Runtime.Seconds()))
	setKeyIf(job.Limit > 0 && !isLimitScaled, "limit", config.NewNumber(job.Limit.Seconds()))
	setKeyIf(isLimitScaled, "overestimate", config.NewNumber(float64(job.Limit)/float64(job.Runtime)))
	if curve != nil {
		setKeyIf(len(curve.Table) > 0, "runtimes", encodeDurationBySize(curve.Table))
		jobTable = jobTable.With("min_nodes", config.NewNumber(float64(curve.Min)))
		jobTable = jobTable.With("max_nodes", config.NewNumber(float64(curve.Max)))
		setKeyIf(curve.SerialFraction > 0, "serial", config.NewNumber(curve.SerialFraction))
	}
	setKeyIf(detail.RebalanceTime > 0, "rebalance", config.NewNumber(detail.RebalanceTime.Seconds()))
	setKeyIf(len(detail.After) > 0, "after", encodeJobIDs(detail.After))
	setKeyIf(len(detail.AfterAny) > 0, "after_any", encodeJobIDs(detail.AfterAny))
	setKeyIf(detail.ThinkTime > 0, "think_time", config.NewNumber(detail.ThinkTime.Seconds()))
	setKeyIf(detail.NoRequeue, "requeue", config.Value{Kind: config.Literal, Text: "false"})
	setKeyIf(job.Priority != 1, "priority", config.NewNumber(job.Priority))
	setKeyIf(job.User != "", "user", config.NewString(job.User))
	setKeyIf(job.Name != "", "name", config.NewString(job.Name))
	return encodeSubmission(jobTable, detail)
}

func encodeDurationBySize(points batch.DurationBySize) config.Value {
	var table config.Table
	for _, point := range points {
		table = table.With(strconv.Itoa(point.Nodes), config.NewNumber(point.Time.Seconds()))
	}
	return table.ConvertToValue()
}

func encodeJobIDs(ids []string) config.Value {
	listValue := config.Value{Kind: config.List}
	for _, id := range ids {
		listValue.Items = append(listValue.Items, config.NewString(id))
	}
	return listValue
}
