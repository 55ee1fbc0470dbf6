package conf

import (
	"fmt"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/sim/batch/site"
)

// OverridePartition sets field in the partition partitionName. If the key is Nodes, it adds the partition if it is new.
func OverridePartition(targetSite *site.Site, partitionName string, field Field) error {
	isNodeList := strings.EqualFold(field.Key, "Nodes")
	if isNodeList && targetSite.FindPartition(partitionName) < 0 {
		targetSite.Partitions = append(targetSite.Partitions, site.NewPartition(partitionName, nil))
	}
	partitionIndex, err := MatchPartition(targetSite, partitionName)
	if err != nil {
		return err
	}
	declaration := partitionDeclaration{Partition: targetSite.Partitions[partitionIndex]}
	err = partitionKeys.overrideField(&declaration, field)
	if isNodeList {
		declaration.Nodes, err = NewHostIndex(targetSite.Nodes).Resolve(declaration.hostList)
	}
	if declaration.IsDefault {
		for i := range targetSite.Partitions {
			targetSite.Partitions[i].IsDefault = false
		}
	}
	targetSite.Partitions[partitionIndex] = declaration.Partition
	return err
}

// OverrideNodes sets one key of the nodes in hostList, or of the nodes of the partition with that name.
func OverrideNodes(targetSite *site.Site, hostList string, field Field) error {
	nodes, err := NewHostIndex(targetSite.Nodes).Resolve(hostList)
	if partitionIndex := targetSite.FindPartition(hostList); partitionIndex >= 0 {
		nodes = targetSite.Partitions[partitionIndex].Nodes
	} else if err != nil {
		return err
	}
	for nodeIndex := range nodes.All() {
		declaration := nodeDeclaration{Node: targetSite.Nodes[nodeIndex]}
		if err := nodeKeys.overrideField(&declaration, field); err != nil {
			return err
		}
		if declaration.boardCount+declaration.socketCount+declaration.socketsPerBoard+declaration.coresPerSocket > 0 {
			return fmt.Errorf("%s cannot be overridden; set CPUs", field.Key)
		}
		if targetSite.Nodes[nodeIndex], err = declaration.buildNode(); err != nil {
			return err
		}
	}
	return nil
}

// OverrideAccount sets field in the account accountName.
func OverrideAccount(targetSite *site.Site, accountName string, field Field) error {
	return overrideAssociations(targetSite, "account", accountName, field, func(association *site.Association) string {
		if association.User != "" {
			return ""
		}
		return association.Account
	})
}

// OverrideUser sets field in every association of the user userName.
func OverrideUser(targetSite *site.Site, userName string, field Field) error {
	return overrideAssociations(targetSite, "user", userName, field,
		func(association *site.Association) string { return association.User })
}

func overrideAssociations(
	targetSite *site.Site, noun, name string, field Field, getName func(*site.Association) string,
) error {
	var knownNames []string
	isFound := false
	for i := range targetSite.Associations {
		association := &targetSite.Associations[i]
		switch otherName := getName(association); {
		case strings.EqualFold(otherName, name):
			isFound = true
			if err := associationKeys.overrideField(association, field); err != nil {
				return err
			}
		case otherName != "":
			knownNames = append(knownNames, otherName)
		}
	}
	switch {
	case isFound:
		return nil
	case len(targetSite.Associations) == 0:
		return fmt.Errorf("unknown %s %q: machine.accounts is not set", noun, name)
	}
	return suggest.NewUnknownNameError(noun, name, knownNames)
}

// OverrideQOS sets field in the QOS qosName. It adds the QOS if canAdd is true.
func OverrideQOS(targetSite *site.Site, qosName string, field Field, canAdd bool) error {
	if canAdd {
		if _, err := applyQOSFields(targetSite, qosName, nil, nil); err != nil {
			return err
		}
	}
	qosIndex, err := MatchQOS(targetSite, qosName)
	if err != nil {
		return err
	}
	return qosKeys.overrideField(&targetSite.QOS[qosIndex], field)
}

// MatchPartition returns the index of the partition partitionName, or an error that lists the known names.
func MatchPartition(targetSite *site.Site, partitionName string) (int, error) {
	if partitionIndex := targetSite.FindPartition(partitionName); partitionIndex >= 0 {
		return partitionIndex, nil
	}
	if len(targetSite.Partitions) == 0 {
		return 0, fmt.Errorf("unknown partition %.60q: set machine.slurm_conf, or add [[machine.partition]]",
			partitionName)
	}
	var knownNames []string
	for i := range targetSite.Partitions {
		knownNames = append(knownNames, targetSite.Partitions[i].Name)
	}
	return suggest.MatchName("partition", partitionName, knownNames)
}

// MatchQOS returns the index of the QOS qosName, or an error that lists the known names.
func MatchQOS(targetSite *site.Site, qosName string) (int, error) {
	if qosIndex := targetSite.FindQOS(qosName); qosIndex >= 0 {
		return qosIndex, nil
	}
	if len(targetSite.QOS) == 0 {
		return 0, fmt.Errorf("unknown QOS %.60q: set machine.qos to the output of sacctmgr -P show qos", qosName)
	}
	var knownNames []string
	for i := range targetSite.QOS {
		knownNames = append(knownNames, targetSite.QOS[i].Name)
	}
	return suggest.MatchName("QOS", qosName, knownNames)
}
