package engine

import (
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios"
	"schedlab/scenarios/replay"
	"schedlab/sim"
	"schedlab/sim/view"
	"schedlab/ui/tui/jobtable"
)

// NoSelectionMessage is the message for an action that requires a selected job, if no job is selected.
const NoSelectionMessage = "Select a job first, with ↑ ↓ or a click."

// A selection identifies the selected job, which may be active, finished or not submitted yet.
type selection struct {
	jobID string
	// job is nil until the job has been found in the main run.
	job        *sim.Job
	submitTime sim.Time
	// processLane is valid if hasProcess is set.
	processLane int
	hasProcess  bool
	// nodeLane is valid if hasNode is set. Selecting a job deselects the node.
	nodeLane int
	hasNode  bool
	revision int
}

// selectID selects jobID, or nothing if it is empty.
func (s *selection) selectID(jobID string, submitTime sim.Time) {
	*s = selection{jobID: jobID, submitTime: submitTime, revision: s.revision + 1}
}

func (s *selection) selectJob(job *sim.Job) {
	s.selectID(job.ID, job.Submit)
	s.job = job
}

// selectFromScenario selects jobID, and looks up its submit time in scenario. An empty jobID has no effect.
func (s *selection) selectFromScenario(scenario *scenarios.Scenario, jobID string) {
	if jobID == "" {
		return
	}
	s.selectID(jobID, sim.Never)
	if job, isFound := scenario.FindFirstJob(0, func(job *sim.Job) bool { return job.ID == jobID }); isFound {
		s.submitTime = job.Submit
	}
}

// resolveJob returns the selected job, or nil if it has not been submitted by now.
func (s *selection) resolveJob(player *replay.Player, now sim.Time) *sim.Job {
	if s.job == nil && s.jobID != "" && s.submitTime <= now {
		s.job = player.FindSubmittedJob(s.submitTime, func(job *sim.Job) bool { return job.ID == s.jobID })
	}
	return s.job
}

// hasValidProcess reports whether the selected process exists in details, which may be nil.
func (s *selection) hasValidProcess(details *view.JobDetails) bool {
	return s.hasProcess && hasProcesses(details) && details.Lanes.Contains(s.processLane)
}

func hasProcesses(details *view.JobDetails) bool {
	return details != nil && details.InspectProcess != nil
}

// ClearSelection deselects the selected job or node. If nothing is selected, it clears the filter.
type ClearSelection struct{}

func (ClearSelection) applyToController(c *controller) error {
	hadSelection := c.selection.jobID != "" || c.selection.hasNode
	c.selection.selectID("", 0)
	if hadSelection || c.frames.jobList.filter.Text == "" {
		return nil
	}
	return setFilter(c, "")
}

// SelectJob selects Job, which must belong to a frame of the current session.
type SelectJob struct {
	Job *sim.Job
	// Lane, if not nil, selects the process on that lane, provided that Job is already selected.
	Lane *int
}

func (r SelectJob) applyToController(c *controller) error {
	wasSelected := r.Job.ID == c.selection.jobID
	// r.Job.Index may be from an earlier revision of the session, so the job is resolved again by its id.
	c.selection.selectID(r.Job.ID, r.Job.Submit)
	if r.Lane != nil && wasSelected {
		c.selection.processLane = *r.Lane
		c.selection.hasProcess = true
	}
	return nil
}

// MoveSelection moves the selection by Offset rows in the list of active jobs.
type MoveSelection struct{ Offset int }

func (r MoveSelection) applyToController(c *controller) error {
	rows := c.getMainState().rows
	if len(rows) == 0 {
		return nil
	}
	selectedIndex := slices.IndexFunc(rows, func(row jobtable.Row) bool { return row.Job.ID == c.selection.jobID })
	if selectedIndex >= 0 {
		selectedIndex += r.Offset
	}
	c.selection.selectJob(rows[min(max(selectedIndex, 0), len(rows)-1)].Job)
	return nil
}

// MoveLaneSelection moves by Offset, -1 or 1, in the cycle of the selected job and its processes or, on a machine with
// resources, in the cycle of the nodes.
type MoveLaneSelection struct{ Offset int }

func (r MoveLaneSelection) applyToController(c *controller) error {
	const wholeJob = -1
	details := c.getMainState().snapshot.Selected
	if state := c.getMainState(); state.hasNodeView() && !hasProcesses(details) {
		return moveNodeSelection(c, r.Offset, state.layout.Lanes)
	}
	if !hasProcesses(details) {
		c.postStatus("Select a running job that has processes first. On shared nodes, this key selects a node.")
		return nil
	}
	lanes := slices.AppendSeq([]int{wholeJob}, details.Lanes.All())
	selectedIndex := 0
	if c.selection.hasValidProcess(details) {
		selectedIndex = slices.Index(lanes, c.selection.processLane)
	}
	c.selection.processLane = lanes[(selectedIndex+r.Offset+len(lanes))%len(lanes)]
	c.selection.hasProcess = c.selection.processLane != wholeJob
	return nil
}

// findJob selects the job whose id is query, or else the next job of the user query, and seeks to its submit time
// unless it is active. The prefix "user " skips the search by id.
func findJob(c *controller, query string) error {
	scenario := c.document.getScenario()
	name, isUserQuery := strings.CutPrefix(query, "user ")
	hasID := func(job *sim.Job) bool { return job.ID == name && !isUserQuery }
	hasUser := func(job *sim.Job) bool { return strings.EqualFold(job.User, name) }
	job, isFound := scenario.FindFirstJob(0, hasID)
	for _, searchStartTime := range []sim.Time{c.getSession().Now() + 1, 0} {
		if !isFound {
			job, isFound = scenario.FindFirstJob(searchStartTime, hasUser)
		}
	}
	if !isFound {
		return fmt.Errorf("no job has the id or the user %q", name)
	}
	c.selection.selectID(job.ID, job.Submit)
	if c.getMainState().snapshot.Selected == nil {
		c.jumpTo(job.Submit)
	}
	return nil
}
