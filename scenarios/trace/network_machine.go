package trace

import (
	"strconv"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim"
)

// configureNetworkMachine sets the [machine] defaults of a coflow trace, and sets each runtime to the coflow's
// bottleneck transfer time at the machine's bandwidth.
func (t *transformer) configureNetworkMachine() error {
	const modelName = "network"
	log := t.log
	for _, keyAndDefault := range [][2]string{{"model", modelName}, {"nodes", strconv.Itoa(log.NodeCount)},
		{"tick", "100ms"}} {
		if !log.Machine.Has(keyAndDefault[0]) {
			log.Machine = log.Machine.With(keyAndDefault[0], config.NewString(keyAndDefault[1]))
		}
	}
	if modelValue := log.Machine.Get("model"); !strings.EqualFold(modelValue.Text, modelName) {
		return modelValue.Position.Errorf("a coflow trace requires machine.model = %q", modelName)
	}
	model, err := machines.ReadModel(log.Machine, nil)
	if err != nil {
		return err
	}
	rows := t.detachRows()
	for i := range rows {
		_, rows[i].Runtime = model.ComputeSampledWork(&sim.Job{Detail: log.Extra(&rows[i]).Detail})
	}
	return nil
}
