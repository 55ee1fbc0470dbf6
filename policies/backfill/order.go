package backfill

import "schedlab/sim/batch"

// queueOrders lists the values of the parameter order. The job with the lowest key is first; nil is arrival order.
var queueOrders = []struct {
	name       string
	computeKey batch.Order
}{
	{"fifo", nil},
	{"sjf", computeEstimateKey},
	{"ljf", func(job *batch.Job) float64 { return -computeEstimateKey(job) }},
	{"widest", func(job *batch.Job) float64 { return -float64(job.Nodes()) }},
	{"narrowest", func(job *batch.Job) float64 { return float64(job.Nodes()) }},
	{"area", func(job *batch.Job) float64 { return float64(job.Nodes()) * float64(job.Estimate()) }},
	{"priority", func(job *batch.Job) float64 { return -job.Priority() }},
}

func listOrderNames() []string {
	names := make([]string, len(queueOrders))
	for i, order := range queueOrders {
		names[i] = order.name
	}
	return names
}

func computeEstimateKey(job *batch.Job) float64 { return float64(job.Estimate()) }

func compareByArrival(a, b *batch.Job) int { return a.Index() - b.Index() }
