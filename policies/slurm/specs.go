// Package slurm implements the scheduling logic of Slurm's controller: the main scheduler, the backfill scheduler, node
// selection, multifactor priority, limits and preemption.
package slurm

import (
	"schedlab/policies/slurm/conf"
	"schedlab/policies/spec"
	"schedlab/sim"
)

// Specs declares the package's policy.
func Specs() []spec.Spec {
	params := []spec.Param{{Name: "conf", Help: "a slurm.conf, which supplies the parameters that are not set here"}}
	for _, setting := range conf.ListSettings() {
		params = append(params,
			spec.Param{Name: setting.Name, Default: setting.Default, Help: setting.Help, Choices: setting.Choices})
	}
	return []spec.Spec{{
		Name: "slurm", Model: "batch", Source: "Slurm 26.11", Params: params, New: buildPolicy,
		Summary: "starts jobs in priority order at each event, and backfills on a timer, as Slurm does",
	}}
}

// buildPolicy applies the machine's settings, then the file in conf, then the explicit parameters.
func buildPolicy(args *spec.Args) (sim.Policy, error) {
	settings := args.Site.ResolveSettings()
	if args.Has("conf") {
		args.RecordError("conf", conf.ReadSettings(args.Env, args.Text("conf"), &settings))
	}
	for _, setting := range conf.ListSettings() {
		if args.Has(setting.Name) {
			normalizedText, err := conf.Override(&settings, setting.Name, args.Text(setting.Name))
			args.RecordError(setting.Name, err)
			args.NormalizeValue(setting.Name, normalizedText)
		}
	}
	return &policy{settings: &settings}, nil
}
