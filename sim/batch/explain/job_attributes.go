package explain

import (
	"cmp"
	"strings"
	"sync"

	"schedlab/sim"
	"schedlab/sim/batch"
	"schedlab/sim/batch/site"
	"schedlab/sim/view"
)

// listJobAttributes returns the partition, the account and the QOS of a job, with the defaults of slurmSite applied.
// slurmSite may be nil.
func listJobAttributes(slurmSite *site.Site) []view.JobAttribute {
	slurmSite = cmp.Or(slurmSite, &site.Site{})
	defaultPartition := ""
	if partitionIndex := slurmSite.FindDefaultPartition(); partitionIndex >= 0 {
		defaultPartition = slurmSite.Partitions[partitionIndex].Name
	}
	getAssociations := sync.OnceValue(
		func() map[associationKey]site.Association { return indexAssociations(slurmSite) })
	findAssociation := func(job *sim.Job) site.Association {
		return getAssociations()[associationKey{user: job.User, account: getSubmission(job).Account}]
	}
	return []view.JobAttribute{
		{Key: "partition", GetText: func(job *sim.Job) string {
			return cmp.Or(strings.Join(getSubmission(job).Partitions, ","), defaultPartition)
		}},
		{Key: "account", GetText: func(job *sim.Job) string {
			return cmp.Or(getSubmission(job).Account, findAssociation(job).Account)
		}},
		{Key: "qos", GetText: func(job *sim.Job) string {
			return cmp.Or(getSubmission(job).QOS, findAssociation(job).DefaultQOS, site.DefaultQOSName)
		}},
	}
}

// An associationKey identifies a user's association. An empty account denotes the user's default account.
type associationKey struct{ user, account string }

func indexAssociations(slurmSite *site.Site) map[associationKey]site.Association {
	associations := map[associationKey]site.Association{}
	for _, association := range slurmSite.Associations {
		if association.User == "" {
			continue
		}
		associations[associationKey{association.User, association.Account}] = association
		defaultKey := associationKey{user: association.User}
		if _, hasDefault := associations[defaultKey]; !hasDefault || association.IsDefault {
			associations[defaultKey] = association
		}
	}
	return associations
}

// emptySubmission is the Slurm request of every job without Slurm options.
var emptySubmission site.Request

func getSubmission(job *sim.Job) *site.Request {
	if detail, isBatchDetail := job.Detail.(*batch.Detail); isBatchDetail && detail.Submission != nil {
		return detail.Submission
	}
	return &emptySubmission
}
