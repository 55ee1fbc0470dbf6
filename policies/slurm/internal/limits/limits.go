// Package limits enforces the limits of QOS and associations.
package limits

import (
	"maps"

	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// A Scope is the set of jobs that a limit bounds.
type Scope uint8

// Values of Scope.
const (
	Group Scope = iota
	PerUser
	PerAccount
	PerJob
	scopeCount
)

// A Counter identifies the running jobs that count toward the limits of one scope of one QOS or association.
type Counter struct {
	// Owner is an index into the site's QOS if IsQOS is set, and otherwise into the associations.
	Owner int
	IsQOS bool
	Scope Scope
	// Member is the user or the account of a QOS's PerUser or PerAccount scope.
	Member string
}

// A Rule contains the limits of a Counter that apply to a job. The job counts toward the Counter even if no limit
// applies.
type Rule struct {
	Counter
	site.LimitSet
	MaxWall sim.Time
}

// Rules lists the rules of a job, in order of precedence.
type Rules []Rule

// A builder collects Rules, and tracks which limits a level of higher precedence has defined.
type builder struct {
	rules         Rules
	definedLimits [scopeCount]site.LimitSet
	isWallSet     bool
}

// BuildRules returns the rules of a job of the association associationIndex, under qosIndexes in order of precedence.
func BuildRules(qosTable []site.QOS, qosIndexes []int, associations []site.Association, associationIndex int) Rules {
	var ruleBuilder builder
	association := &associations[associationIndex]
	for _, qosIndex := range qosIndexes {
		limits := &qosTable[qosIndex].Limits
		ruleBuilder.addRule(Counter{qosIndex, true, Group, ""}, limits.Group, true)
		ruleBuilder.addRule(Counter{qosIndex, true, PerAccount, association.Account}, limits.PerAccount, true)
		ruleBuilder.addRule(Counter{qosIndex, true, PerUser, association.User}, limits.PerUser, true)
		ruleBuilder.addJobRule(Counter{qosIndex, true, PerJob, ""}, limits)
	}
	for ownerIndex := associationIndex; ownerIndex >= 0; ownerIndex = associations[ownerIndex].Parent {
		limits := &associations[ownerIndex].Limits
		ruleBuilder.addRule(Counter{Owner: ownerIndex, Scope: Group}, limits.Group, false)
		ruleBuilder.addRule(Counter{Owner: associationIndex, Scope: PerUser}, limits.PerUser, true)
		ruleBuilder.addJobRule(Counter{Owner: associationIndex, Scope: PerJob}, limits)
	}
	return ruleBuilder.rules
}

// addRule adds the limits that no earlier level has defined. If overridesLater is true, they override the limits of
// later levels.
func (b *builder) addRule(counter Counter, limits site.LimitSet, overridesLater bool) {
	if limits == (site.LimitSet{}) {
		return
	}
	definedLimits := &b.definedLimits[counter.Scope]
	applyPrecedence := func(limit, earlierLimit *site.Limit) {
		if earlierLimit.IsSet {
			*limit = site.Limit{}
		} else if overridesLater {
			*earlierLimit = *limit
		}
	}
	applyPrecedence(&limits.Jobs, &definedLimits.Jobs)
	for resourceIndex := range limits.TRES {
		applyPrecedence(&limits.TRES[resourceIndex], &definedLimits.TRES[resourceIndex])
	}
	for i := range b.rules {
		if b.rules[i].Counter == counter && counter.Scope != PerJob {
			if !b.rules[i].Jobs.IsSet { // An association inherits only MaxJobs in this scope.
				b.rules[i].Jobs = limits.Jobs
			}
			return
		}
	}
	b.rules = append(b.rules, Rule{Counter: counter, LimitSet: limits})
}

func (b *builder) addJobRule(counter Counter, limits *site.Limits) {
	b.addRule(counter, limits.PerJob, true)
	if limits.MaxWall > 0 && !b.isWallSet {
		b.rules, b.isWallSet = append(b.rules, Rule{Counter: counter, MaxWall: limits.MaxWall}), true
	}
}

// A Measure is the quantity that a limit bounds: a site.TRESType, Jobs or Wall.
type Measure int

// The measures that are not resources.
const (
	Jobs = Measure(site.TRESCount) + iota
	Wall
)

// A Violation is a limit that a job would exceed. The amounts of Wall are sim.Time.
type Violation struct {
	Counter
	Measure              Measure
	Max, Used, Requested int64
}

// reasonNames contains Slurm's pending reason by Scope and Measure, without the prefix QOS or Assoc.
var reasonNames = [scopeCount][Wall + 1]string{
	Group: {"GrpCpuLimit", "GrpMemLimit", "GrpNodeLimit", "GrpGRES", "GrpJobsLimit"},
	PerUser: {"MaxCpuPerUserLimit", "MaxMemoryPerUser", "MaxNodePerUserLimit", "MaxGRESPerUser",
		"MaxJobsPerUserLimit"},
	PerAccount: {"MaxCpuPerAccount", "MaxMemoryPerAccount", "MaxNodePerAccount", "MaxGRESPerAccount",
		"MaxJobsPerAccount"},
	PerJob: {
		"MaxCpuPerJobLimit", "MaxMemoryPerJob", "MaxNodePerJobLimit", "MaxGRESPerJob", "", "MaxWallDurationPerJobLimit",
	},
}

// FormatSlurmReason returns the pending reason that squeue prints.
func (v *Violation) FormatSlurmReason() string {
	switch reasonName := reasonNames[v.Scope][v.Measure]; {
	case v.Scope == PerAccount:
		return reasonName
	case v.IsQOS:
		return "QOS" + reasonName
	case v.Scope == PerUser:
		return "AssocMaxJobsLimit"
	default:
		return "Assoc" + reasonName
	}
}

// FormatKey returns the name of the limit in sacctmgr.
func (v *Violation) FormatKey() string {
	if v.Measure == Wall {
		return "MaxWall"
	}
	suffix := "TRES"
	if v.Measure == Jobs {
		suffix = "Jobs"
	}
	switch {
	case v.Scope == Group:
		return "Grp" + suffix
	case v.Scope == PerUser && !v.IsQOS:
		return "MaxJobs"
	}
	return "Max" + suffix + [...]string{PerUser: "PerUser", PerAccount: "PerAccount", PerJob: "PerJob"}[v.Scope]
}

type usage struct {
	jobCount int64
	tres     site.TRES
}

// A Ledger stores the usage of each Counter. The zero value is empty.
type Ledger struct{ usageByCounter map[Counter]usage }

// Clone returns an independent copy.
func (l *Ledger) Clone() Ledger { return Ledger{maps.Clone(l.usageByCounter)} }

// AddJobs adds jobCount jobs, each with the allocation tres, to the counters of rules. jobCount may be negative.
func (l *Ledger) AddJobs(rules Rules, tres site.TRES, jobCount int64) {
	for i := range rules {
		if rules[i].Scope == PerJob {
			continue
		}
		if l.usageByCounter == nil {
			l.usageByCounter = map[Counter]usage{}
		}
		currentUsage := l.usageByCounter[rules[i].Counter]
		currentUsage.jobCount += jobCount
		for resourceIndex, amount := range tres {
			currentUsage.tres[resourceIndex] += jobCount * amount
		}
		l.usageByCounter[rules[i].Counter] = currentUsage
	}
}

// FindViolation returns the first limit that a job with tres and timeLimit would exceed. As in Slurm, the limits on job
// counts and on time have precedence.
func (l *Ledger) FindViolation(
	rules Rules, tres site.TRES, timeLimit sim.Time,
) (firstViolation Violation, isFound bool) {
	for i := range rules {
		rule := &rules[i]
		currentUsage := l.usageByCounter[rule.Counter]
		switch {
		case rule.Jobs.IsSet && currentUsage.jobCount >= rule.Jobs.Max:
			return Violation{rule.Counter, Jobs, rule.Jobs.Max, currentUsage.jobCount, 1}, true
		case rule.MaxWall > 0 && timeLimit > rule.MaxWall:
			return Violation{rule.Counter, Wall, int64(rule.MaxWall), 0, int64(timeLimit)}, true
		}
		for resourceIndex, limit := range rule.TRES {
			if !isFound && limit.IsSet && tres[resourceIndex] > 0 &&
				currentUsage.tres[resourceIndex]+tres[resourceIndex] > limit.Max {
				firstViolation = Violation{rule.Counter, Measure(resourceIndex), limit.Max,
					currentUsage.tres[resourceIndex], tres[resourceIndex]}
				isFound = true
			}
		}
	}
	return firstViolation, isFound
}
