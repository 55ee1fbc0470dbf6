package simtest_test

import (
	"schedlab/sim"
	"schedlab/sim/network"
)

var networkFixture = modelFixture{
	scenarioText: `
machine = { model = "network", nodes = 6, bandwidth = 10 }
[[generate]]
count = 30
load = 0.9
mappers = "uniform(1,3)"
reducers = "uniform(1,3)"
megabytes = "exp(30)"`,
	policyVariants:     []string{"aalo:threshold=1"},
	perturbRuntime:     perturbFlowSizes,
	newPanickingPolicy: func(panicValue string) sim.Policy { return panickingNetworkPolicy{panicValue} },
}

func perturbFlowSizes(job *sim.Job, factor float64) {
	detail := *job.Detail.(*network.Detail)
	detail.Megabytes *= factor
	job.Detail = &detail
}

type panickingNetworkPolicy struct{ panicValue string }

func (p panickingNetworkPolicy) Clone() sim.Policy  { return p }
func (p panickingNetworkPolicy) Pass(*network.Pass) { panic(p.panicValue) }
