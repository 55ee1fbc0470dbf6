package slurm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
	"schedlab/sim/format"
	"schedlab/sim/view"
)

// maxPaneRows is the maximum row count of the account tree pane.
const maxPaneRows = 200

var factorNames = [site.FactorCount]string{"age", "association", "fair share", "size", "partition", "QOS"}

// addPanes adds the account tree, and the partition, account, QOS and priority of the selected job.
func (c *controller) addPanes(explainer *batch.Explainer) {
	if c.priority.hasWeight(site.FactorFairShare) || len(c.site.Associations) > 0 {
		explainer.AddPane(c.buildSharePane())
	}
	isSelected := func(record *jobRecord) bool { return record.job.ID() == explainer.SelectedID() }
	runningJobs := c.runningJobs.listJobs()
	if jobIndex := slices.IndexFunc(runningJobs,
		func(run runningJob) bool { return isSelected(run.record) }); jobIndex >= 0 {
		explainer.AddDetails(c.listProperties(runningJobs[jobIndex].record))
	}
	if jobIndex := slices.IndexFunc(c.queue.entries,
		func(queueEntry entry) bool { return isSelected(queueEntry.jobRecord) }); jobIndex >= 0 {
		selectedEntry := c.queue.entries[jobIndex]
		explainer.AddDetails(c.listProperties(selectedEntry.jobRecord))
		if bars := c.buildPriorityBars(selectedEntry.jobRecord); len(bars) > 0 {
			totalProperty := view.Property{Name: "slurm priority",
				Value: format.GroupThousands(int(selectedEntry.priority))}
			explainer.AddDetails([]view.Property{totalProperty}, bars)
		}
	}
}

func (c *controller) listProperties(record *jobRecord) (properties []view.Property) {
	addProperty := func(propertyName, valueText string) {
		if valueText != "" {
			properties = append(properties, view.Property{Name: propertyName, Value: format.SanitizeText(valueText)})
		}
	}
	addProperty("partition", record.partition.Name)
	if account := c.priority.tree.Associations[record.associationIndex].Account; account != site.RootName {
		addProperty("account", account)
	}
	if record.qosIndex >= 0 {
		addProperty("qos", c.site.QOS[record.qosIndex].Name)
	}
	addProperty("sbatch", record.request.Options)
	return properties
}

// buildPriorityBars returns the terms of the priority of record, as sprio prints them.
func (c *controller) buildPriorityBars(record *jobRecord) (bars view.Bars) {
	settings := c.priority.settings
	if settings.IsBasic {
		return nil
	}
	terms := c.priority.computeTerms(record, c.priority.updateTime)
	addBar := func(label string, term, weight float64) {
		if weight > 0 {
			barText := format.GroupThousands(int(term)) + " of " + format.GroupThousands(int(weight))
			bars = append(bars, view.Bar{Label: label, Value: term, Text: barText})
		}
	}
	for factor, term := range terms.byFactor {
		addBar(factorNames[factor], term, settings.Weights[factor])
	}
	tresWeight := 0.0
	for _, weight := range settings.TRESWeights {
		tresWeight += weight
	}
	addBar("TRES", terms.tres, tresWeight)
	if nice := record.request.Nice; nice != 0 {
		bars = append(bars, view.Bar{Label: "nice", Text: strconv.Itoa(-nice)})
	}
	return bars
}

// buildSharePane returns the account tree with the columns of sshare -l.
func (c *controller) buildSharePane() view.Pane {
	c.priority.ensureRanks()
	tree := &c.priority.tree
	usageHeader := "node-hours"
	if c.hasCPUs {
		usageHeader = "CPU-hours"
	}
	table := view.Table{Header: []string{"account, user", "shares", usageHeader, "level FS", "factor"}}
	indexes, depths := tree.ListDepthFirst(maxPaneRows + 1)
	for i, associationIndex := range indexes[1:] {
		association, usage := &tree.Associations[associationIndex], &tree.Usage[associationIndex]
		sharesText, levelFS, factorText := strconv.Itoa(association.Shares), "inf", ""
		if association.UsesParentShares {
			sharesText = "parent"
		}
		if score := tree.ComputeLevelFS(associationIndex); !math.IsInf(score, 1) {
			levelFS = fmt.Sprintf("%.2f", score)
		}
		if association.User != "" {
			factorText = fmt.Sprintf("%.2f", tree.ComputeFactor(associationIndex))
		}
		rowLabel := strings.Repeat("  ", depths[i+1]-1) +
			format.SanitizeText(cmp.Or(association.User, association.Account))
		table.Rows = append(table.Rows,
			[]string{rowLabel, sharesText, format.FormatNumber(usage.Raw / 3600), levelFS, factorText})
	}
	return view.Pane{Title: "Fair share", Widgets: []view.Widget{table}}
}
