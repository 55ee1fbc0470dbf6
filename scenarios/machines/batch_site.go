package machines

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"schedlab/policies/slurm"
	"schedlab/policies/slurm/conf"
	"schedlab/policies/spec"
	"schedlab/scenarios/config"
	"schedlab/sim"
	"schedlab/sim/batch/site"
	"schedlab/sim/resource"
)

// A FileAccess returns the spec.Env that reads the files referenced by a scenario at position.
type FileAccess func(position config.Position) spec.Env

// siteKeyInfos lists the keys of [machine] that readSite interprets, in order of application.
var siteKeyInfos = config.KeyInfos{
	{Name: "slurm_conf", Type: "file name",
		Help: "a slurm.conf, which supplies the nodes, the partitions and the settings"},
	{Name: "slurm_conf_text", Type: "text", Help: "the text of a slurm.conf, instead of a file"},
	{Name: "accounts", Type: "file name", Help: "a file with the output of sacctmgr dump"},
	{Name: "qos", Type: "file name or table",
		Help: "a file with the output of sacctmgr -P show qos, or a table of QOS by name"},
	{Name: "slurm", Type: "table", Help: "overrides settings of the slurm.conf, as in slurm.PreemptMode"},
	{Name: "node", Type: "table", Help: "overrides keys of nodes, by host list or partition, as in node.gpu.Weight"},
	{Name: "partition", Type: "list of tables, or table",
		Help: "a list of partitions, each with name, nodes, max_limit and tier; or overrides by name"},
	{Name: "account", Type: "table", Help: "overrides keys of accounts, as in account.physics.GrpTRES"},
	{Name: "user", Type: "table", Help: "overrides keys of a user's associations, as in user.ana.MaxJobs"},
	{Name: "qos_override", Type: "table", Help: "overrides keys of QOS, as in qos_override.high.Priority"},
}

// batchKeysWithSite also accepts the keys of siteKeyInfos, whose values are parsed later by readSite.
var batchKeysWithSite = func() config.Keys[batchAdapter] {
	keys := slices.Clone(batchMachineKeys)
	for _, keyInfo := range siteKeyInfos {
		keys = append(keys, config.Key[batchAdapter]{KeyInfo: keyInfo,
			Set: func(*batchAdapter, config.Value) error { return nil }})
	}
	return keys
}()

// A siteAdapter is an Adapter whose [machine] table may describe a Slurm site.
type siteAdapter interface {
	readSite(table config.Table, files FileAccess) error
}

func (a *batchAdapter) getDefaultPolicy() string {
	if a.config.Site != nil && a.config.Site.Nodes != nil {
		return "slurm"
	}
	return "easy"
}

// DeclaresSite reports whether the [machine] table specifies its nodes with a slurm.conf.
func DeclaresSite(table config.Table) bool {
	return table.Has("slurm_conf") || table.Has("slurm_conf_text")
}

// A siteReader builds the Site of a [machine] table.
type siteReader struct {
	site      *site.Site
	files     FileAccess
	nodeCount int
}

// readSite sets the Site and, if there is a slurm.conf, the nodes. The Site remains nil if table has no key of
// siteKeyInfos.
func (a *batchAdapter) readSite(table config.Table, files FileAccess) error {
	a.getSubmitter = sync.OnceValue(func() *slurm.Submitter { return slurm.NewSubmitter(a.config) })
	a.getHostIndex = sync.OnceValue(func() *conf.HostIndex { return conf.NewHostIndex(a.config.Site.Nodes) })
	reader := siteReader{site: &site.Site{}, files: files, nodeCount: a.config.Nodes}
	readers := []func(config.Value) error{
		reader.readConfFile, reader.readConfText, reader.readAccounts, reader.readQOS, reader.overrideSettings,
		reader.bindOverride(conf.OverrideNodes), reader.readPartitions, reader.bindOverride(conf.OverrideAccount),
		reader.bindOverride(conf.OverrideUser), reader.bindOverride(newQOSOverride(false)),
	}
	for i, keyInfo := range siteKeyInfos {
		if rawValue := table.Get(keyInfo.Name); rawValue.Kind != config.Missing {
			a.config.Site = reader.site
			if err := readers[i](rawValue); err != nil {
				return rawValue.Position.WrapError(keyInfo.Name, err)
			}
		}
	}
	for i := range reader.site.Partitions {
		partition := &reader.site.Partitions[i]
		if _, err := conf.MatchQOS(reader.site, partition.QOS); partition.QOS != "" && len(reader.site.QOS) > 0 &&
			err != nil {
			return fmt.Errorf("partition %s: %w", partition.Name, err)
		}
	}
	if reader.site.Nodes == nil {
		return nil
	}
	for _, key := range []string{"nodes", "type", "cpus", "memory", "gpus", "gpu_model", "file"} {
		if table.Has(key) {
			return table.Get(key).Position.Errorf("%s cannot be combined with slurm_conf, which declares the nodes",
				key)
		}
	}
	a.config.Nodes, a.config.NodeSpecs = len(reader.site.Nodes), convertNodes(reader.site.Nodes)
	a.capacity = a.config.SumCapacity()
	a.hasGPUModels = slices.ContainsFunc(reader.site.Nodes, func(node site.Node) bool { return node.GPUType != "" })
	return nil
}

func convertNodes(nodes []site.Node) []resource.NodeSpec {
	specs := make([]resource.NodeSpec, len(nodes))
	for i, node := range nodes {
		capacity := resource.Vector{
			CPUs: int64(node.CPUs) * resource.Unit, Memory: node.MemoryMiB, GPUs: int64(node.GPUs) * resource.Unit,
		}
		specs[i] = resource.NodeSpec{Name: node.Name, Capacity: capacity, GPUModel: node.GPUType}
	}
	return specs
}

func (r *siteReader) readConfFile(rawValue config.Value) error {
	path, err := rawValue.ParseString()
	if err != nil {
		return err
	}
	return r.readConf(r.files(rawValue.Position), path)
}

func (r *siteReader) readConfText(rawValue config.Value) error {
	if r.site.Nodes != nil {
		return errors.New("set slurm_conf or slurm_conf_text, not both")
	}
	env := r.files(rawValue.Position)
	env.ReadFile = func(string) (string, error) { return rawValue.ParseString() }
	env.ReadIncludedFiles = func(_, _ string) ([]spec.File, error) { return nil, errors.New("it requires slurm_conf") }
	env.ReplaceEmbeddedFile = func(_, _ string) {}
	return r.readConf(env, "slurm.conf")
}

func (r *siteReader) readConf(env spec.Env, path string) error {
	declaredSite, err := conf.ReadSite(env, path)
	if err == nil {
		*r.site = *declaredSite
	}
	return err
}

func (r *siteReader) readAccounts(rawValue config.Value) error {
	path, err := rawValue.ParseString()
	if err != nil {
		return err
	}
	return conf.ReadAccounts(r.files(rawValue.Position), path, r.site)
}

func (r *siteReader) readQOS(rawValue config.Value) error {
	if rawValue.Kind == config.Nested {
		return r.bindOverride(newQOSOverride(true))(rawValue)
	}
	path, err := rawValue.ParseString()
	if err != nil {
		return err
	}
	return conf.ReadQOS(r.files(rawValue.Position), path, r.site)
}

// joinItems returns the text of a scalar rawValue, or the elements of a list joined by commas.
func joinItems(rawValue config.Value) (string, error) {
	if rawValue.Kind != config.List {
		return rawValue.ParseString()
	}
	elements, err := rawValue.ParseItems(config.Value.ParseString)
	return strings.Join(elements, ","), err
}

// visitScalars calls visitField for each field of rawValue, which must be a table.
func visitScalars(rawValue config.Value, visitField func(conf.Field) error) error {
	table, err := rawValue.ParseTable()
	for _, field := range table {
		fieldText, err := joinItems(field.Value)
		if err == nil {
			err = visitField(conf.Field{Key: field.Key, Value: fieldText})
		}
		if err != nil {
			return field.Value.Position.WrapError("", err)
		}
	}
	return err
}

func (r *siteReader) overrideSettings(rawValue config.Value) error {
	r.site.Settings = new(r.site.ResolveSettings())
	return visitScalars(rawValue, func(field conf.Field) error {
		if _, err := conf.Override(r.site.Settings, field.Key, field.Value); err != nil {
			return fmt.Errorf("%s: %w", field.Key, err)
		}
		return nil
	})
}

// An overrideFunc sets field on the element of targetSite that is called elementName.
type overrideFunc func(targetSite *site.Site, elementName string, field conf.Field) error

func newQOSOverride(canAdd bool) overrideFunc {
	return func(targetSite *site.Site, elementName string, field conf.Field) error {
		return conf.OverrideQOS(targetSite, elementName, field, canAdd)
	}
}

// bindOverride returns a parser for a table that maps element names to tables of fields. The parser calls override for
// each field.
func (r *siteReader) bindOverride(override overrideFunc) func(config.Value) error {
	return func(rawValue config.Value) error {
		table, err := rawValue.ParseTable()
		for _, element := range table {
			overrideElement := func(field conf.Field) error { return override(r.site, element.Key, field) }
			// The key Nodes is applied first, because it may create a partition.
			fields := element.Value
			if nodes := fields.Table.Get("nodes"); nodes.Kind != config.Missing {
				fields.Table = append(config.Table{{Key: "Nodes", Value: nodes}}, fields.Table.Without("nodes")...)
			}
			if err := visitScalars(fields, overrideElement); err != nil {
				return element.Value.Position.WrapError(element.Key, err)
			}
		}
		return err
	}
}

func (r *siteReader) readPartitions(rawValue config.Value) error {
	if rawValue.Kind == config.Nested && rawValue.Table.Get("name").Kind == config.Missing {
		return r.bindOverride(r.setPartitionKey)(rawValue)
	}
	if len(rawValue.ListItems()) > conf.MaxPartitions {
		return errors.New("more than 1,000 partitions")
	}
	for _, partitionValue := range rawValue.ListItems() {
		partitionName, err := readID(partitionValue.Table.Get("name"))
		switch {
		case err != nil || !partitionValue.Table.Has("nodes"):
			return partitionValue.Position.Errorf(`each partition requires name and nodes, as in nodes = "0-3"`)
		case r.site.FindPartition(partitionName) >= 0:
			return partitionValue.Position.Errorf("%q is declared twice", partitionName)
		}
		partitionValue.Table = partitionValue.Table.Without("name")
		if err := r.bindOverride(r.setPartitionKey)(
			config.Table{{Key: partitionName, Value: partitionValue}}.ConvertToValue()); err != nil {
			return err
		}
	}
	if r.site.FindDefaultPartition() < 0 && len(r.site.Partitions) > 0 {
		r.site.Partitions[0].IsDefault = true
	}
	return nil
}

// setPartitionKey extends conf.OverridePartition with the keys tier and max_limit, and with node indexes.
func (r *siteReader) setPartitionKey(targetSite *site.Site, partitionName string, field conf.Field) error {
	switch strings.ToLower(field.Key) {
	case "tier":
		field.Key = "PriorityTier"
	case "max_limit":
		limit, err := config.NewString(field.Value).ParsePositiveDuration()
		partitionIndex, matchErr := conf.MatchPartition(targetSite, partitionName)
		if err := errors.Join(err, matchErr); err != nil {
			return fmt.Errorf("max_limit: %w", err)
		}
		targetSite.Partitions[partitionIndex].MaxTime = limit
		return nil
	case "nodes":
		if nodes, err := sim.ParseNodes(field.Value); err == nil || targetSite.Nodes == nil {
			return errors.Join(err, r.setPartitionNodes(partitionName, nodes))
		}
	}
	return conf.OverridePartition(targetSite, partitionName, field)
}

func (r *siteReader) setPartitionNodes(partitionName string, nodes sim.NodeSet) error {
	nodeCount := max(r.nodeCount, len(r.site.Nodes))
	if invalidNodes := nodes.Subtract(sim.NewNodeRange(0, nodeCount)); len(invalidNodes) > 0 {
		return fmt.Errorf("node %d does not exist: nodes are numbered from 0 to %d", invalidNodes[0].Lo, nodeCount-1)
	}
	if !slices.ContainsFunc(r.site.Partitions,
		func(partition site.Partition) bool { return partition.Name == partitionName }) {
		r.site.Partitions = append(r.site.Partitions, site.NewPartition(partitionName, nil))
	}
	r.site.Partitions[r.site.FindPartition(partitionName)].Nodes = nodes
	return nil
}
