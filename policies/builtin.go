package policies

import (
	"slices"

	"schedlab/policies/backfill"
	"schedlab/policies/coflow"
	"schedlab/policies/cosched"
	"schedlab/policies/cpu"
	"schedlab/policies/dispatch"
	"schedlab/policies/elastic"
	"schedlab/policies/fairshare"
	"schedlab/policies/kube"
	"schedlab/policies/python"
	"schedlab/policies/recorded"
	"schedlab/policies/slurm"
	"schedlab/policies/starlark"
	"schedlab/policies/stealing"
	"schedlab/policies/training"
	"schedlab/policies/warehouse"
)

// Builtin returns the registry of the built-in policies.
func Builtin() Registry {
	return slices.Concat(
		backfill.Specs(),
		slurm.Specs(),
		elastic.Specs(),
		recorded.Specs(),
		kube.Specs(),
		training.Specs(),
		fairshare.Specs(),
		stealing.Specs(),
		cosched.Specs(),
		dispatch.Specs(),
		warehouse.Specs(),
		cpu.Specs(),
		coflow.Specs(),
		starlark.Specs(),
		python.Specs(),
	)
}
