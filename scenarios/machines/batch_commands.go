package machines

import (
	"errors"
	"fmt"
	"strings"

	"schedlab/scenarios/command"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch"
)

func (a *batchAdapter) listCommands() []command.Spec {
	return []command.Spec{
		a.declareSbatchCommand(),
		{
			Name: "hold", Usage: "JOB", Help: "prevent a waiting job from starting",
			Operand: command.OperandJob, Parse: newJobCommandParser((*batch.Machine).HoldJob),
		},
		{
			Name: "release", Usage: "JOB", Help: "release a held job",
			Operand: command.OperandJob, Parse: newJobCommandParser((*batch.Machine).ReleaseJob),
		},
		{
			Name: "preempt", Usage: "JOB [MODE]",
			Help:    "stop a running job: requeue (default), checkpoint, suspend or cancel",
			Operand: command.OperandJob, Parse: command.NewMachineParser(parsePreempt),
		},
		{
			Name: "resize", Usage: "JOB N", Help: "change the size of a running elastic job",
			Operand: command.OperandJob, Parse: command.NewMachineParser(parseResize),
		},
		{
			Name: "lock", Usage: "id=L from=T until=T [nodes=N | on=NODES] [job=JOB | users=A,B]",
			Help:   "reserve nodes for a time interval; an advance reservation",
			Fields: a.declareLockKeys().ListKeyInfos(),
			Traits: command.ChangesMachine | command.AllowsFutureJob, Parse: command.NewMachineParser(a.parseLock),
		},
		{
			Name: "unlock", Usage: "ID", Help: "remove a lock",
			Traits: command.ChangesMachine, Parse: command.NewMachineParser(parseUnlock),
		},
		{
			Name: "fail", Usage: "NODES", Help: "take nodes down, and stop the jobs on them",
			Traits: command.ChangesMachine, Parse: a.newNodeCommandParser((*batch.Machine).FailNodes),
		},
		{
			Name: "repair", Usage: "NODES", Help: "return failed nodes to service",
			Traits: command.ChangesMachine, Parse: a.newNodeCommandParser((*batch.Machine).RepairNodes),
		},
	}
}

// hasPositionalCount reports whether args consists of exactly expectedCount positional arguments.
func hasPositionalCount(args config.Args, expectedCount int) bool {
	return len(args.Positional) == expectedCount && len(args.Fields) == 0
}

func newJobCommandParser(applyAction func(machine *batch.Machine, jobID string) error) command.ParseFunc {
	return command.NewMachineParser(func(args config.Args) (command.ModifyMachine, error) {
		if !hasPositionalCount(args, 1) {
			return command.ModifyMachine{}, command.ErrUsage
		}
		jobID := args.Positional[0]
		applyToJob := func(machine *batch.Machine) error { return applyAction(machine, jobID) }
		return command.ModifyMachine{JobID: jobID, Apply: adaptAction(applyToJob)}, nil
	})
}

func (a *batchAdapter) newNodeCommandParser(applyAction func(*batch.Machine, sim.NodeSet) error) command.ParseFunc {
	return command.NewMachineParser(func(args config.Args) (command.ModifyMachine, error) {
		if len(args.Positional) == 0 || len(args.Fields) > 0 {
			return command.ModifyMachine{}, command.ErrUsage
		}
		nodes, err := a.readNodeSet(config.NewString(strings.Join(args.Positional, ",")))
		applyToNodes := func(machine *batch.Machine) error { return applyAction(machine, nodes) }
		return command.ModifyMachine{Apply: adaptAction(applyToNodes)}, err
	})
}

func (a *batchAdapter) readNodeSet(rawValue config.Value) (sim.NodeSet, error) {
	nodes, err := sim.ParseNodes(rawValue.Text)
	if err != nil && rawValue.Text != "" && a.config.Site != nil && a.config.Site.Nodes != nil {
		return a.getHostIndex().Resolve(rawValue.Text)
	}
	if invalidNodes := nodes.Subtract(sim.NewNodeRange(0, a.config.Nodes)); len(invalidNodes) > 0 {
		return nil, fmt.Errorf("node %d does not exist: nodes are numbered from 0 to %d",
			invalidNodes[0].Lo, a.config.Nodes-1)
	}
	return nodes, err
}

func parsePreempt(args config.Args) (command.ModifyMachine, error) {
	if !hasPositionalCount(args, 1) && !hasPositionalCount(args, 2) {
		return command.ModifyMachine{}, command.ErrUsage
	}
	jobID, mode := args.Positional[0], batch.Requeue
	if len(args.Positional) == 2 {
		modeIndex, err := config.NewEnumParser("mode",
			batch.PreemptionModeNames...)(config.NewString(args.Positional[1]))
		if err != nil {
			return command.ModifyMachine{}, err
		}
		mode = batch.PreemptionMode(modeIndex)
	}
	preemptJob := func(machine *batch.Machine) error { return machine.PreemptJob(jobID, mode) }
	return command.ModifyMachine{JobID: jobID, Apply: adaptAction(preemptJob)}, nil
}

func parseResize(args config.Args) (command.ModifyMachine, error) {
	if !hasPositionalCount(args, 2) {
		return command.ModifyMachine{}, command.ErrUsage
	}
	jobID := args.Positional[0]
	nodeCount, err := config.NewString(args.Positional[1]).ParseInt(1, sim.MaxNodes)
	if err != nil {
		return command.ModifyMachine{}, fmt.Errorf("job %s: %w", jobID, err)
	}
	return command.ModifyMachine{
		JobID:       jobID,
		ValidateJob: func(job *sim.Job) error { return validateResize(job, nodeCount) },
		Apply:       adaptAction(func(machine *batch.Machine) error { return machine.ResizeJob(jobID, nodeCount) }),
	}, nil
}

func validateResize(job *sim.Job, nodeCount int) error {
	detail, _ := job.Detail.(*batch.Detail)
	if detail == nil || detail.Curve == nil {
		return fmt.Errorf("job %s is rigid, so it cannot be resized", job.ID)
	}
	if curve := detail.Curve; nodeCount < curve.Min || nodeCount > curve.Max {
		return fmt.Errorf("job %s runs at sizes from %d to %d, not at %d", job.ID, curve.Min, curve.Max, nodeCount)
	}
	return nil
}

func (a *batchAdapter) declareLockKeys() config.Keys[batch.AdvanceReservation] {
	type reservation = batch.AdvanceReservation
	return config.Keys[reservation]{
		config.BindKey(config.KeyInfo{Name: "id", Help: "the lock's identifier", FormDefault: "L"},
			readID, func(r *reservation) *string { return &r.ID }),
		config.BindKey(config.KeyInfo{Name: "from", Help: "the start time; default now", IsTime: true},
			newTimeParser(a.clock), func(r *reservation) *sim.Time { return &r.From }),
		config.BindKey(config.KeyInfo{Name: "until", Help: "the end time", IsTime: true},
			newTimeParser(a.clock), func(r *reservation) *sim.Time { return &r.Until }),
		config.BindKey(config.KeyInfo{Name: "nodes", Help: "the node count, or a request by type; default all"},
			a.readRequest, func(r *reservation) *batch.Request { return &r.Request }),
		config.BindKey(config.KeyInfo{Name: "on", Help: "explicit node ids, like 0-3,8"},
			a.readNodeSet, func(r *reservation) *sim.NodeSet { return &r.Nodes }),
		config.BindKey(config.KeyInfo{Name: "job", Help: "the job that may use the nodes"},
			readID, func(r *reservation) *string { return &r.JobID }),
		config.BindKey(config.KeyInfo{Name: "users", Help: "the users whose jobs may enter with --reservation"},
			func(rawValue config.Value) ([]string, error) { return rawValue.ParseItems(readID) },
			func(r *reservation) *[]string { return &r.Users }),
	}
}

func (a *batchAdapter) parseLock(args config.Args) (command.ModifyMachine, error) {
	var reservation batch.AdvanceReservation
	if err := a.declareLockKeys().ReadTable(&reservation, args.Fields); err != nil {
		return command.ModifyMachine{}, err
	}
	if len(args.Positional) > 0 || reservation.ID == "" || !args.Fields.Has("until") {
		return command.ModifyMachine{}, command.ErrUsage
	}
	if err := a.validateReservation(reservation); err != nil {
		return command.ModifyMachine{}, fmt.Errorf("%s: %w", reservation.ID, err)
	}
	validateJob := func(job *sim.Job) error {
		if nodeCount := reservation.Request.Nodes + reservation.Nodes.Len(); nodeCount > 0 && job.Nodes > nodeCount {
			return fmt.Errorf("%s: job %s requires %d nodes, but the lock has %d",
				reservation.ID, job.ID, job.Nodes, nodeCount)
		}
		return nil
	}
	addReservation := func(machine *batch.Machine) error {
		resolvedReservation := reservation // Concurrent runs share the command, so each run modifies a copy.
		if !args.Fields.Has("from") {
			resolvedReservation.From = machine.Now()
		}
		return machine.AddAdvanceReservation(resolvedReservation)
	}
	return command.ModifyMachine{
		JobID:       reservation.JobID,
		ValidateJob: validateJob,
		Apply:       adaptAction(addReservation),
	}, nil
}

func (a *batchAdapter) validateReservation(reservation batch.AdvanceReservation) error {
	for typeIndex, nodeCount := range reservation.Request.CountByType {
		if nodeType := a.config.Types[typeIndex]; nodeCount > nodeType.Nodes {
			return fmt.Errorf("nodes requests %d %s, and the machine has %d", nodeCount, nodeType.Name, nodeType.Nodes)
		}
	}
	switch {
	case reservation.Until <= reservation.From:
		return errors.New("until must be later than from")
	case reservation.JobID != "" && len(reservation.Users) > 0:
		return errors.New("set job or users, not both")
	case reservation.Nodes != nil && reservation.Request.Nodes > 0:
		return errors.New("set nodes or on, not both")
	case reservation.Request.Nodes > a.config.Nodes:
		return fmt.Errorf("nodes=%d exceeds machine.nodes=%d", reservation.Request.Nodes, a.config.Nodes)
	}
	return nil
}

func parseUnlock(args config.Args) (command.ModifyMachine, error) {
	if !hasPositionalCount(args, 1) {
		return command.ModifyMachine{}, command.ErrUsage
	}
	reservationID := args.Positional[0]
	removeReservation := func(machine *batch.Machine) error { return machine.RemoveAdvanceReservation(reservationID) }
	return command.ModifyMachine{Apply: adaptAction(removeReservation)}, nil
}
