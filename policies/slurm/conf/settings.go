package conf

import (
	"math"
	"strings"

	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// A Setting is a cluster-wide key of slurm.conf, or an option of its SchedulerParameters.
type Setting struct {
	Name, Default, Help string
	Choices             []string
	key                 key[site.Settings]
	// isDuration marks a key whose value a user may also write with a unit, as in 2h.
	isDuration bool
}

type settings = site.Settings

func declareSetting[V any](
	keyName, defaultValue, help string, parseValue func(string) (V, error), selectField func(*settings) *V,
) Setting {
	return Setting{Name: keyName, Default: defaultValue, Help: help, key: bindKey(keyName, parseValue, selectField)}
}

// declarePlugin declares a key that selects one of choices, and passes the index of the choice to storeChoice.
func declarePlugin(keyName, defaultValue, help string, choices []string, storeChoice func(*settings, int)) Setting {
	setValue := func(s *settings, valueText string) error {
		choiceIndex, err := matchPlugin(valueText, choices...)
		storeChoice(s, choiceIndex)
		return err
	}
	return Setting{
		Name: keyName, Default: defaultValue, Help: help, Choices: choices,
		key: key[settings]{[]string{keyName}, setValue},
	}
}

func declareDuration(keyName, defaultValue, help string, selectField func(*settings) *sim.Time) Setting {
	setting := declareSetting(keyName, defaultValue, help, parseDuration, selectField)
	setting.isDuration = true
	return setting
}

func declareWeight(keyName, help string, factor site.Factor) Setting {
	parseWeight := func(valueText string) (float64, error) {
		weight, err := ParseInt(valueText, 0, math.MaxUint32)
		return float64(weight), err
	}
	return declareSetting(keyName, "0", "the weight of "+help, parseWeight,
		func(s *settings) *float64 { return &s.Priority.Weights[factor] })
}

func declareMemoryDefault(keyName, unit string, scope site.MemoryScope) Setting {
	return declareSetting(keyName, "", "the default memory for each "+unit+", in MiB", newMemoryParser(scope),
		func(s *settings) *site.Memory { return &s.Select.DefaultMemory })
}

func (s Setting) withChoices(choices ...string) Setting {
	s.Choices = choices
	return s
}

var clusterSettings = []Setting{
	declarePlugin("SchedulerType", "backfill", "builtin runs only the main scheduler", []string{"backfill", "builtin"},
		func(s *settings, choiceIndex int) { s.Backfill.IsBuiltin = choiceIndex == 1 }),
	declarePlugin("SelectType", "", "linear allocates whole nodes; the default on a machine without CPUs",
		[]string{"linear", "cons_tres", "cons_res"},
		func(s *settings, choiceIndex int) {
			s.Select.Type = min(site.SelectType(choiceIndex+1), site.SelectConsTRES)
		}),
	{
		Name: "SelectTypeParameters", Default: "CR_Core_Memory",
		Help: "whether memory constrains placement, and CR_LLN",
		key:  key[settings]{[]string{"SelectTypeParameters"}, setSelectParameters},
	},
	declareMemoryDefault("DefMemPerCPU", "CPU", site.MemoryPerCPU),
	declareMemoryDefault("DefMemPerNode", "node", site.MemoryPerNode),
	declareMemoryDefault("DefMemPerGPU", "GPU", site.MemoryPerGPU),
	declareSetting("DefCpuPerGPU", "", "the default CPU count for each GPU", newIntParser(0, maxNodeCPUs),
		func(s *settings) *int { return &s.Select.DefaultCPUsPerGPU }),
	declarePlugin("PriorityType", "multifactor", "basic is submit order, and ignores the weights",
		[]string{"multifactor", "basic"}, func(s *settings, choiceIndex int) { s.Priority.IsBasic = choiceIndex == 1 }),
	declareWeight("PriorityWeightAge", "the time since the job became eligible", site.FactorAge),
	declareWeight("PriorityWeightAssoc", "the association's priority", site.FactorAssociation),
	declareWeight("PriorityWeightFairshare", "the Fair Tree factor", site.FactorFairShare),
	declareWeight("PriorityWeightJobSize", "the job's size", site.FactorJobSize),
	declareWeight("PriorityWeightPartition", "the partition's PriorityJobFactor", site.FactorPartition),
	declareWeight("PriorityWeightQOS", "the QOS priority or, with no QOS, of the job's priority", site.FactorQOS),
	declareSetting("PriorityWeightTRES", "", "the weight of each resource, as in gres/gpu=1000", parseTRESWeights,
		func(s *settings) *site.TRESWeights { return &s.Priority.TRESWeights }),
	declareDuration("PriorityMaxAge", "7d", "the age at which the age factor reaches 1; the default unit is minutes",
		func(s *settings) *sim.Time { return &s.Priority.MaxAge }),
	declareDuration("PriorityDecayHalfLife", "7d",
		"the half-life of usage, or 0 for no decay; the default unit is minutes",
		func(s *settings) *sim.Time { return &s.Priority.HalfLife }),
	declareDuration("PriorityCalcPeriod", "5m", "the time between priority updates; the default unit is minutes",
		func(s *settings) *sim.Time { return &s.Priority.CalcPeriod }),
	declareSetting("PriorityFavorSmall", "no", "whether small jobs get the higher size factor", parseBool,
		func(s *settings) *bool { return &s.Priority.FavorsSmall }).withChoices("no", "yes"),
	declarePlugin("PreemptType", "none", "which jobs a job may preempt", []string{"none", "partition_prio", "qos"},
		func(s *settings, choiceIndex int) { s.Preemption.Type = site.PreemptType(choiceIndex) }),
	declareSetting("PreemptMode", "off", "the preemption mode of a victim", parsePreemptMode,
		func(s *settings) *site.PreemptMode { return &s.Preemption.Mode }).
		withChoices("off", "cancel", "requeue", "suspend"),
	declareSetting("AccountingStorageEnforce", "", "any of associations, limits and qos", parseEnforcement,
		func(s *settings) *site.Enforcement { return &s.Enforce }),
}

// clusterKeys contains the keys of clusterSettings, the keys that apply at submission, and the unmodelled keys.
var clusterKeys = append(listKeys(clusterSettings),
	bindKey("MaxArraySize", newIntParser(0, 4_000_001), func(s *settings) *int { return &s.MaxArraySize }),
	key[settings]{[]string{"DependencyParameters"}, func(s *settings, valueText string) error {
		s.KillsInvalidDependents = strings.Contains(strings.ToLower(valueText), "kill_invalid_depend")
		return nil
	}},
	declareUnmodelledKey[settings]("PriorityFlags PriorityUsageResetPeriod PriorityParameters "+
		"PrioritySiteFactorPlugin PreemptParameters JobSubmitPlugins CliFilterPlugins Licenses SuspendTime", ""),
	declareUnmodelledKey[settings]("PreemptExemptTime OverTimeLimit CompleteWait ResvOverRun MaxMemPerCPU "+
		"MaxMemPerNode", "0", "00:00:00"),
	declareUnmodelledKey[settings]("EnforcePartLimits", "no"),
	declareUnmodelledKey[settings]("JobRequeue", "1"),
	declareUnmodelledKey[settings]("TopologyPlugin", "topology/none", "topology/default", "topology/flat"),
)

func listKeys(declaredSettings []Setting) keyTable[settings] {
	var table keyTable[settings]
	for _, setting := range declaredSettings {
		table = append(table, setting.key)
	}
	return table
}

func affectsScheduling(keyName string) bool {
	return clusterKeys.findKey(keyName) != nil || strings.EqualFold(keyName, schedulerParametersKey)
}

func setSelectParameters(s *settings, valueText string) error {
	var unmodelledNames []string
	s.Select.IgnoresMemory, s.Select.PrefersLeastLoaded = true, false
	for _, keyName := range splitList(valueText) {
		switch strings.ToUpper(keyName) {
		case "CR_MEMORY", "CR_CPU_MEMORY", "CR_CORE_MEMORY":
			s.Select.IgnoresMemory = false
		case "CR_SOCKET_MEMORY":
			s.Select.IgnoresMemory = false
			unmodelledNames = append(unmodelledNames, keyName)
		case "CR_LLN":
			s.Select.PrefersLeastLoaded = true
		case "CR_CPU", "CR_CORE", "CR_CORE_DEFAULT_DIST_BLOCK":
		default:
			unmodelledNames = append(unmodelledNames, keyName)
		}
	}
	return reportUnmodelled(unmodelledNames...)
}

func parseEnforcement(valueText string) (site.Enforcement, error) {
	names := splitList(valueText)
	containsAnyName := func(candidates string) bool {
		for candidate := range strings.FieldsSeq(candidates) {
			if containsFold(names, candidate) {
				return true
			}
		}
		return false
	}
	enforcement := site.Enforcement{Limits: containsAnyName("limits safe all 2"), QOS: containsAnyName("qos all")}
	enforcement.Associations = enforcement.Limits || enforcement.QOS || containsAnyName("associations wckeys 1")
	return enforcement, nil
}
