package sim

import "fmt"

// A CommandRejectedError reports a command that does not apply in the current state. The command has had no effect.
type CommandRejectedError struct{ Message string }

func (e *CommandRejectedError) Error() string { return e.Message }

// RejectCommand returns a CommandRejectedError with a formatted message.
func RejectCommand(format string, args ...any) error {
	return &CommandRejectedError{Message: fmt.Sprintf(format, args...)}
}

// RejectInactiveJob returns the error for a command on the job jobID, which is neither waiting nor running.
func RejectInactiveJob(jobID string) error {
	return RejectCommand("job %s is neither waiting nor running", jobID)
}

// AssertPolicyType converts policy to P, the policy interface of the named model, or rejects it.
func AssertPolicyType[P Policy](policy Policy, policyName, modelName string) (P, error) {
	typedPolicy, ok := policy.(P)
	if !ok {
		return typedPolicy, RejectCommand("%s is not a policy of the %s machine", policyName, modelName)
	}
	return typedPolicy, nil
}

// CancelledByCommand is the termination of a job that Machine.Cancel removes.
var CancelledByCommand = Termination{
	State:  Cancelled,
	Reason: NewVerbWords(CodeCancelled, "", "cancelled", " by a command"),
}
