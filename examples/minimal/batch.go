package main

import (
	"schedlab/sim"
	"schedlab/sim/batch"
)

type firstFit struct{}

var _ batch.Policy = firstFit{}

func (f firstFit) Clone() sim.Policy { return f }

func (firstFit) Pass(pass *batch.Pass) error {
	for job := range pass.Queue() {
		if pass.Fits(job) { // Fits records the pending reason of a job that does not fit.
			pass.Start(job)
		}
	}
	return nil
}
