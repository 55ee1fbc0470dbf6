package stealing

import "slices"

// A parkingList prevents livelock and unbounded polling. After clusterConfig.maxAborts aborts, an acquisition sends
// no messages until it is eligible, and does not abort while it is eligible.
type parkingList struct {
	// acquisitions contains all acquisitions that are not launching, including the parked acquisitions, in order of
	// arrival.
	acquisitions []*acquisition
	parkedCount  int
	// capacity is the number of available nodes that no launching or running job uses.
	capacity int
	// isEligibilityValid is set while every acquisition's isEligible field is up to date.
	isEligibilityValid bool
	// isUnparkComplete is set while no parked acquisition is eligible.
	isUnparkComplete bool
}

// Clone returns a copy that points to the acquisitions in clonedTable.
func (p *parkingList) Clone(clonedTable *acquisitionTable) parkingList {
	listCopy := *p
	listCopy.acquisitions = make([]*acquisition, len(p.acquisitions))
	for i, jobAcquisition := range p.acquisitions {
		listCopy.acquisitions[i] = clonedTable.acquisitionByJob[jobAcquisition.job]
	}
	return listCopy
}

func (p *parkingList) invalidateEligibility() {
	p.isEligibilityValid = false
	p.isUnparkComplete = false
}

func (p *parkingList) addCapacity(nodeCount int) {
	p.capacity += nodeCount
	p.invalidateEligibility()
}

func (p *parkingList) findIndex(targetAcquisition *acquisition) int {
	acquisitionIndex, _ := slices.BinarySearchFunc(p.acquisitions, targetAcquisition, func(a, b *acquisition) int {
		return a.job.Index() - b.job.Index()
	})
	return acquisitionIndex
}

func (p *parkingList) addAcquisition(jobAcquisition *acquisition) {
	p.acquisitions = slices.Insert(p.acquisitions, p.findIndex(jobAcquisition), jobAcquisition)
	p.invalidateEligibility()
}

func (p *parkingList) removeAcquisition(jobAcquisition *acquisition) {
	acquisitionIndex := p.findIndex(jobAcquisition)
	p.acquisitions = slices.Delete(p.acquisitions, acquisitionIndex, acquisitionIndex+1)
	p.invalidateEligibility()
}

// updateEligibility marks as eligible each acquisition that fits in capacity minus the older eligible acquisitions.
func (p *parkingList) updateEligibility() {
	if p.isEligibilityValid {
		return
	}
	remainingCapacity := p.capacity
	for _, jobAcquisition := range p.acquisitions {
		jobAcquisition.isEligible = jobAcquisition.job.Nodes() <= remainingCapacity
		if jobAcquisition.isEligible {
			remainingCapacity -= jobAcquisition.job.Nodes()
		}
	}
	p.isEligibilityValid = true
}

func (p *parkingList) isEligible(jobAcquisition *acquisition) bool {
	p.updateEligibility()
	return jobAcquisition.isEligible
}
