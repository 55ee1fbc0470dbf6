package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/scenarios/trace/record"
	"schedlab/sim/format"
)

// setPriorities applies trace.priority.
func (t *transformer) setPriorities() error {
	var err error
	switch {
	case t.priority.Kind == config.Missing:
		t.warnAboutUnrankedQOS(nil)
	case t.priority.Kind == config.Nested:
		err = t.setPrioritiesByQOS(t.priority.Table)
	case strings.EqualFold(t.priority.Text, "logged"):
		err = t.log.setLoggedPriorities()
	default:
		err = errors.New(`expected "logged", or a number for each QOS, like { high = 10, normal = 1 }`)
	}
	return t.priority.Position.WrapError("trace: priority", err)
}

func (l *Log) setLoggedPriorities() error {
	hasLoggedPriority := func(extra record.Extra) bool { return extra.Flags&record.HasLoggedPriority != 0 }
	if !slices.ContainsFunc(l.Extras, hasLoggedPriority) {
		return errors.New(`"logged" requires sacct's column Priority, and the log has none`)
	}
	l.Extras = slices.Clone(l.Extras)
	for i, extra := range l.Extras {
		if hasLoggedPriority(extra) {
			l.Extras[i].Priority = float64(extra.LoggedPriority)
		}
	}
	return nil
}

func (t *transformer) setPrioritiesByQOS(priorityByName config.Table) error {
	log := t.log
	if len(log.QOSNames) == 0 {
		return errors.New("the log contains no QOS names; sacct exports them with -o …,QOS")
	}
	priorityByID := slices.Repeat([]float64{1}, len(log.QOSNames)+1)
	for _, field := range priorityByName {
		qosIndex, err := suggest.MatchName("QOS", field.Key, log.QOSNames)
		if err != nil {
			return err
		}
		priorityByID[qosIndex+1], err = field.Value.ParseFloat(0, machines.MaxPriority)
		if err != nil {
			return fmt.Errorf("%s: %w", field.Key, err)
		}
	}
	log.Extras = slices.Clone(log.Extras)
	for i := range log.Extras {
		log.Extras[i].Priority = priorityByID[log.Extras[i].QOSID]
	}
	t.warnAboutUnrankedQOS(priorityByName)
	return nil
}

// warnAboutUnrankedQOS adds a notice that lists the QOS names missing from priorityByName, if the jobs use more than
// one QOS.
func (t *transformer) warnAboutUnrankedQOS(priorityByName config.Table) {
	log := t.log
	if len(log.QOSNames) < 2 || log.usesSite && (t.target.Machine.Has("qos") || log.Machine.Has("accounts")) {
		return
	}
	isUsed := make([]bool, len(log.QOSNames)+1)
	for i := range log.Rows {
		isUsed[log.Extra(&log.Rows[i]).QOSID] = true
	}
	var usedNames []string
	for i, qosName := range log.QOSNames {
		if isUsed[i+1] {
			usedNames = append(usedNames, qosName)
		}
	}
	if len(usedNames) < 2 {
		return
	}
	if unrankedNames := slices.DeleteFunc(usedNames, priorityByName.Has); len(unrankedNames) > 0 {
		log.AddNotice("the log does not record the priority of each QOS, so the jobs of %s have priority 1; "+
			"--set trace.priority.QOS=N changes that", format.TruncateList(unrankedNames))
	}
}
