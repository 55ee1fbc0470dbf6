package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/sim"
	"schedlab/sim/format"
	"schedlab/sim/timeshare"
	"schedlab/sim/view"
)

// The names of the properties in this file are also JSON keys of the why command, so they must not change.

func buildWaitingDetails(inspector *timeshare.Inspector, queueIndex, queueLength int) *view.JobDetails {
	job, waitReason := inspector.InspectWaitingJob(queueIndex)
	positionText := format.FormatOrdinal(queueIndex+1) + " of " + format.GroupThousands(queueLength)
	return &view.JobDetails{
		Job:        job,
		State:      sim.Waiting,
		Reason:     waitReason,
		Properties: []view.Property{{Name: "place", Value: positionText}, buildPatternProperty(getProgram(job))},
	}
}

func buildRunningDetails(group timeshare.ProcessGroup) *view.JobDetails {
	nodesProperty := view.Property{Name: "on", Value: group.Nodes().String()}
	return &view.JobDetails{
		Job:        group.Job(),
		State:      sim.Running,
		Reason:     group.DiagnoseState(),
		Properties: append([]view.Property{nodesProperty}, listProgressProperties(group)...),
		Widgets:    buildProcessTable(group),
		Lanes:      group.Nodes(),
		InspectProcess: func(lane int) *view.JobDetails {
			return buildProcessDetails(group, slices.Index(slices.Collect(group.Nodes().All()), lane))
		},
	}
}

func buildProcessDetails(group timeshare.ProcessGroup, rank int) *view.JobDetails {
	process := group.SelectRank(rank)
	rankProperty := view.Property{Name: "rank", Value: strconv.Itoa(rank)}
	return &view.JobDetails{
		Job:        group.Job(),
		State:      sim.Running,
		Reason:     process.DiagnoseState(),
		Properties: append([]view.Property{rankProperty}, listProgressProperties(process)...),
		Widgets:    buildPeerTable(group, rank),
	}
}

// getProgram returns the Program of job. The machine rejects jobs that have none.
func getProgram(job *sim.Job) *timeshare.Program { return job.Detail.(*timeshare.Program) }

func buildPatternProperty(program *timeshare.Program) view.Property {
	patternText := fmt.Sprintf("%v, grain %v", program.Pattern, program.Granularity.FormatApproximate())
	if program.IOTime > 0 {
		patternText += ", I/O " + program.IOTime.FormatApproximate()
	}
	return view.Property{Name: "pattern", Value: patternText}
}

func listProgressProperties(group timeshare.ProcessGroup) []view.Property {
	program, progress := getProgram(group.Job()), group.MeasureProgress()
	roundText := format.GroupThousands(progress.Round)
	if program.Background {
		roundText += ", in the background"
	} else {
		roundText += " of " + format.GroupThousands(int(program.CountRounds(group.Job().Runtime)))
	}
	properties := []view.Property{
		buildPatternProperty(program),
		{Name: "round", Value: roundText},
		{Name: "computed", Value: format.FormatPercent(progress.ComputeFraction)},
		{Name: "spun", Value: format.FormatPercent(progress.SpinFraction)},
	}
	if program.Pattern != timeshare.NoCommunication {
		messageCounts := fmt.Sprintf("%s sent, %s received",
			format.GroupThousands(progress.SentCount), format.GroupThousands(progress.ReceivedCount))
		properties = append(properties, view.Property{Name: "messages", Value: messageCounts})
	}
	return properties
}

func buildProcessTable(group timeshare.ProcessGroup) []view.Widget {
	rankCount := group.Job().Nodes
	table := view.Table{Header: []string{"rank", "node", "state", "awaits", "unread", "round"}}
	for rank := range min(rankCount, maxTableRows) {
		process := group.InspectProcess(rank)
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(rank),
			strconv.Itoa(process.NodeID),
			process.FormatSummary(),
			formatAwaitedMessage(group, process),
			strconv.Itoa(process.UnreadCount),
			format.GroupThousands(group.SelectRank(rank).MeasureProgress().Round),
		})
	}
	return addTruncationNote(table, rankCount, "processes")
}

// formatAwaitedMessage returns the rank that process waits for, with the status of the message or of its sender.
func formatAwaitedMessage(group timeshare.ProcessGroup, process timeshare.ProcessInfo) string {
	switch {
	case process.AwaitedRank < 0:
		return ""
	case process.HasAwaitedMessage:
		return fmt.Sprintf("%d: arrived", process.AwaitedRank)
	case process.DeliveryDelay > 0:
		return fmt.Sprintf("%d: in %v", process.AwaitedRank, process.DeliveryDelay.FormatApproximate())
	}
	return fmt.Sprintf("%d: %s", process.AwaitedRank, group.InspectProcess(process.AwaitedRank).FormatSummary())
}

// buildPeerTable returns a table with one row for each peer of rank, with the messages in both directions. The awaited
// peer is first.
func buildPeerTable(group timeshare.ProcessGroup, rank int) []view.Widget {
	peerRanks := getProgram(group.Job()).Pattern.ListPeers(group.Job().Nodes, rank)
	if len(peerRanks) == 0 {
		return nil
	}
	process := group.InspectProcess(rank)
	if awaitedIndex := slices.Index(peerRanks, process.AwaitedRank); awaitedIndex >= 0 {
		peerRanks = slices.Insert(slices.Delete(peerRanks, awaitedIndex, awaitedIndex+1), 0, process.AwaitedRank)
	}
	deliveryDelays := group.ListDeliveryDelays(rank)
	formatChannel := func(sender, receiver timeshare.ProcessInfo) string {
		channel := timeshare.Channel{Sender: sender.Rank, Receiver: receiver.Rank}
		var statusTexts []string
		if unreadCount := group.CountUnreadMessages(channel); unreadCount > 0 {
			statusTexts = append(statusTexts, fmt.Sprintf("%d unread", unreadCount))
		}
		for _, delay := range deliveryDelays[channel] {
			statusTexts = append(statusTexts, "1 due in "+delay.FormatApproximate())
		}
		if len(statusTexts) == 0 && receiver.AwaitedRank == sender.Rank {
			return "awaited"
		}
		return cmp.Or(strings.Join(statusTexts, ", "), "-")
	}
	table := view.Table{Header: []string{"peer", "inbound", "outbound", "state"}}
	for _, peerRank := range peerRanks[:min(len(peerRanks), maxTableRows)] {
		peer := group.InspectProcess(peerRank)
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(peerRank), formatChannel(peer, process), formatChannel(process, peer), peer.FormatSummary(),
		})
	}
	return addTruncationNote(table, len(peerRanks), "peers")
}
