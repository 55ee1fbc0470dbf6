package conf

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"schedlab/policies/spec"
	"schedlab/sim"
	"schedlab/sim/batch/site"
)

// The limits of the account tree and of the QOS table.
const (
	MaxAccountDepth = 100
	MaxQOS          = 1000
)

// declareLimitKeys returns the limit keys that associations and QOS have in common.
func declareLimitKeys[T any](selectLimits func(*T) *site.Limits) keyTable[T] {
	type tresLimits = [site.TRESCount]site.Limit
	return keyTable[T]{
		bindKey("GrpJobs", parseLimit, func(t *T) *site.Limit { return &selectLimits(t).Group.Jobs }),
		bindKey("GrpTRES", parseTRESLimits, func(t *T) *tresLimits { return &selectLimits(t).Group.TRES }),
		bindKey("MaxJobs MaxJobsPerUser MaxJobsPU", parseLimit,
			func(t *T) *site.Limit { return &selectLimits(t).PerUser.Jobs }),
		bindKey("MaxTRES MaxTRESPerJob", parseTRESLimits,
			func(t *T) *tresLimits { return &selectLimits(t).PerJob.TRES }),
		bindKey("MaxWall MaxWallDurationPerJob", ParseTimeLimit,
			func(t *T) *sim.Time { return &selectLimits(t).MaxWall }),
		declareUnmodelledKey[T](`GrpTRESMins GrpTRESRunMins GrpSubmit GrpSubmitJobs GrpWall GrpJobsAccrue
			MaxTRESPerNode MaxTRESMins MaxTRESMinsPerJob MaxTRESRunMins MaxSubmit MaxSubmitJobs MaxJobsAccrue
			MinPrioThreshold MinTRES MinTRESPerJob MaxSubmitPU MaxSubmitPA MaxSubmitJobsPerUser MaxSubmitJobsPerAccount
			MaxTRESRunMinsPA MaxTRESRunMinsPU MaxTRESRunMinsPerAccount MaxTRESRunMinsPerUser MaxJobsAccruePerUser
			MaxJobsAccruePerAccount UsageThres UsageThreshold LimitFactor PreemptExemptTime Partition`, ""),
	}
}

var associationKeys = func() keyTable[site.Association] {
	type association = site.Association
	return append(keyTable[association]{
		{[]string{"Fairshare", "Shares", "Share"}, setShares},
		bindKey("Priority", parseCount, func(a *association) *int { return &a.Priority }),
		bindKey("DefaultQOS", parseName, func(a *association) *string { return &a.DefaultQOS }),
		{[]string{"QOS", "QosLevel"}, setAllowedQOS},
		{[]string{"DefaultAccount"}, func(a *association, valueText string) error {
			a.IsDefault = strings.EqualFold(valueText, a.Account)
			return nil
		}},
	}, declareLimitKeys(func(a *association) *site.Limits { return &a.Limits })...)
}()

func setShares(association *site.Association, valueText string) (err error) {
	association.UsesParentShares = strings.EqualFold(valueText, "parent") || valueText == "2147483647"
	if !association.UsesParentShares {
		association.Shares, err = parseCount(valueText)
	}
	return err
}

// setAllowedQOS replaces the inherited QOS list of association, or edits it if the names in valueText begin with + or
// -.
func setAllowedQOS(association *site.Association, valueText string) error {
	var allowedNames []string
	if strings.HasPrefix(valueText, "+") || strings.HasPrefix(valueText, "-") {
		allowedNames = slices.Clone(association.AllowedQOS)
	}
	for _, name := range splitList(strings.ToLower(valueText)) {
		if removedName, isRemoval := strings.CutPrefix(name, "-"); isRemoval {
			allowedNames = slices.DeleteFunc(allowedNames,
				func(allowedName string) bool { return allowedName == removedName })
		} else {
			allowedNames = append(allowedNames, strings.TrimPrefix(name, "+"))
		}
	}
	association.AllowedQOS = allowedNames
	return nil
}

var qosKeys = func() keyTable[site.QOS] {
	type qos = site.QOS
	type tresLimits = [site.TRESCount]site.Limit
	return append(keyTable[qos]{
		bindKey("Priority", parseCount, func(q *qos) *int { return &q.Priority }),
		bindKey("Preempt", parseNames, func(q *qos) *[]string { return &q.Preempts }),
		bindKey("PreemptMode", parsePreemptMode, func(q *qos) *site.PreemptMode { return &q.PreemptMode }),
		bindKey("GraceTime", parseGraceTime, func(q *qos) *sim.Time { return &q.GraceTime }),
		bindKey("UsageFactor", parseFloat, func(q *qos) *float64 { return &q.UsageFactor }),
		{[]string{"Flags"}, setQOSFlags},
		bindKey("MaxTRESPerUser MaxTRESPU", parseTRESLimits,
			func(q *qos) *tresLimits { return &q.Limits.PerUser.TRES }),
		bindKey("MaxTRESPerAccount MaxTRESPA", parseTRESLimits,
			func(q *qos) *tresLimits { return &q.Limits.PerAccount.TRES }),
		bindKey("MaxJobsPerAccount MaxJobsPA", parseLimit,
			func(q *qos) *site.Limit { return &q.Limits.PerAccount.Jobs }),
	}, declareLimitKeys(func(q *qos) *site.Limits { return &q.Limits })...)
}()

// parseGraceTime parses the seconds of a dump, or the HH:MM:SS of a table.
func parseGraceTime(valueText string) (sim.Time, error) {
	if strings.Contains(valueText, ":") {
		return parseDuration(valueText)
	}
	return parseSeconds(valueText)
}

func setQOSFlags(qos *site.QOS, valueText string) error {
	flagNames := splitList(valueText)
	qos.DeniesOnLimit = containsFold(flagNames, "DenyOnLimit")
	qos.OverridesPartitionQOS = containsFold(flagNames, "OverPartQOS")
	qos.OverridesPartitionTime = containsFold(flagNames, "PartitionTimeLimit")
	isModelled := func(name string) bool {
		return containsFold([]string{"DenyOnLimit", "OverPartQOS", "PartitionTimeLimit"}, name)
	}
	return reportUnmodelled(slices.DeleteFunc(flagNames, isModelled)...)
}

// applyQOSFields sets fields in the QOS qosName of targetSite, and adds the QOS if it is new. It returns the recognized
// fields.
func applyQOSFields(targetSite *site.Site, qosName string, fields []Field, notes *noteList) ([]Field, error) {
	qosName = strings.ToLower(qosName)
	if targetSite.FindQOS(qosName) < 0 {
		if len(targetSite.QOS) == MaxQOS {
			return nil, errors.New("the file exceeds the limit of 1,000 QOS")
		}
		targetSite.QOS = append(targetSite.QOS, site.QOS{Name: qosName, UsageFactor: 1})
	}
	return qosKeys.applyFields(&targetSite.QOS[targetSite.FindQOS(qosName)], fields, notes)
}

var (
	dumpLinePattern = regexp.MustCompile(`(?i)^(Cluster|Parent|Account|User|QOS)\s*-\s*(.+)$`)
	// dumpItemPattern matches the text between colons that are outside quotes. A time and a typed GRES have colons.
	dumpItemPattern = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|:\d+\b|gres/\w+:|[^:])+`)
	quoteRemover    = strings.NewReplacer(`'`, "", `"`, "")
)

// A dumpReader builds the account tree from the lines of `sacctmgr dump`.
type dumpReader struct {
	targetSite     *site.Site
	notes          noteList
	parentIndex    int
	indexByAccount map[string]int
	depths         []int
	isDeclared     map[[2]string]bool
}

// ReadAccounts reads the output of `sacctmgr dump` at path into the associations and the QOS of targetSite.
func ReadAccounts(env spec.Env, path string, targetSite *site.Site) error {
	fileText, err := env.ReadFile(path)
	if err != nil {
		return err
	}
	targetSite.Associations = []site.Association{{Account: site.RootName, Parent: -1, Shares: 1}}
	reader := dumpReader{
		targetSite: targetSite, indexByAccount: map[string]int{site.RootName: 0}, depths: []int{0},
		isDeclared: map[[2]string]bool{},
	}
	var retainedLines []string
	for lineNumber, line := range splitLines(fileText) {
		if line == "" || line[0] == '#' {
			continue
		}
		retainedLine, err := reader.readLine(line)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, lineNumber, err)
		}
		retainedLines = append(retainedLines, retainedLine)
	}
	if len(retainedLines) == 0 {
		return fmt.Errorf("%s has no Cluster, Account or User line; export it with sacctmgr dump", path)
	}
	env.ReplaceEmbeddedFile(path, strings.Join(retainedLines, "\n")+"\n")
	reader.notes.reportNotes(env, path)
	return nil
}

// readLine applies line, and returns it without the fields that the model ignores.
func (r *dumpReader) readLine(line string) (retainedLine string, err error) {
	match := dumpLinePattern.FindStringSubmatch(line)
	if match == nil || strings.Trim(match[2], `:'" `) == "" {
		return "", errors.New("expected a line of sacctmgr dump, such as Account - 'physics':Fairshare=1")
	}
	fieldTexts := dumpItemPattern.FindAllString(match[2], -1)
	entityType, entityName := strings.ToLower(match[1]), strings.TrimSpace(quoteRemover.Replace(fieldTexts[0]))
	if strings.Trim(entityName, ": ") == "" {
		return "", fmt.Errorf("the %s name is empty", match[1])
	}
	var fields []Field
	for _, fieldText := range fieldTexts[1:] {
		key, valueText, _ := strings.Cut(quoteRemover.Replace(fieldText), "=")
		key = strings.TrimSpace(key)
		if operator := key[max(len(key)-1, 0):]; operator == "+" || operator == "-" {
			key, valueText = key[:len(key)-1], operator+strings.ReplaceAll(valueText, ",", ","+operator)
		}
		fields = append(fields, Field{key, strings.TrimSpace(valueText)})
	}
	switch entityType {
	case "qos":
		fields, err = applyQOSFields(r.targetSite, entityName, fields, &r.notes)
	case "cluster":
		entityName = "cluster"
		fields, err = associationKeys.applyFields(&r.targetSite.Associations[0], fields, &r.notes)
	case "parent":
		fields, err = nil, r.setParent(entityName)
	default:
		fields, err = r.addAssociation(entityName, entityType == "user", fields)
	}
	retainedLine = fmt.Sprintf("%s - '%s'", match[1], entityName)
	for _, field := range fields {
		retainedLine += fmt.Sprintf(":%s='%s'", field.Key, field.Value)
	}
	return retainedLine, err
}

func (r *dumpReader) setParent(accountName string) error {
	accountIndex, isKnown := r.indexByAccount[strings.ToLower(accountName)]
	if !isKnown {
		return fmt.Errorf("unknown parent %.60q: an Account line must declare it first", accountName)
	}
	r.parentIndex = accountIndex
	return nil
}

func (r *dumpReader) addAssociation(entityName string, isUser bool, fields []Field) ([]Field, error) {
	parent := &r.targetSite.Associations[r.parentIndex]
	association := site.Association{
		Account: parent.Account, User: entityName, Parent: r.parentIndex, Shares: 1,
		Priority: parent.Priority, DefaultQOS: parent.DefaultQOS, AllowedQOS: parent.AllowedQOS,
	}
	if !isUser {
		association.Account, association.User = strings.ToLower(entityName), ""
	}
	fields, err := associationKeys.applyFields(&association, fields, &r.notes)
	identity := [2]string{association.Account, association.User}
	_, isKnownAccount := r.indexByAccount[association.Account]
	switch {
	case err != nil:
		return nil, err
	// The user has an association for each partition; the first association applies.
	case isUser && r.isDeclared[identity]:
		return fields, nil
	case !isUser && isKnownAccount:
		return nil, fmt.Errorf("account %.60q is declared twice", entityName)
	case r.depths[r.parentIndex] == MaxAccountDepth:
		return nil, fmt.Errorf("the account tree exceeds the limit of %d levels", MaxAccountDepth)
	case !isUser:
		r.indexByAccount[association.Account] = len(r.targetSite.Associations)
	}
	r.isDeclared[identity] = true
	r.depths = append(r.depths, r.depths[r.parentIndex]+1)
	r.targetSite.Associations = append(r.targetSite.Associations, association)
	return fields, nil
}

// ReadQOS reads the output of `sacctmgr -P show qos` at path into targetSite. Its values override the values of a dump.
func ReadQOS(env spec.Env, path string, targetSite *site.Site) error {
	fileText, err := env.ReadFile(path)
	if err != nil {
		return err
	}
	var notes noteList
	var header, retainedLines []string
	var separator rune
	for lineNumber, line := range splitLines(fileText) {
		if header == nil {
			separator = findQOSSeparator(line)
		}
		cells := splitCells(line, separator, len(header))
		switch {
		case strings.Join(cells, "") == "" || line[0] == '#':
			continue
		case header == nil && !containsFold(cells, "Name"):
			continue // Skip a title above the header.
		case header == nil:
			header = cells
		default:
			if err := readQOSRow(targetSite, header, cells, &notes); err != nil {
				return fmt.Errorf("%s:%d: %w", path, lineNumber, err)
			}
		}
		retainedLines = append(retainedLines, formatKnownCells(header, cells))
	}
	if header == nil {
		return fmt.Errorf("%s:1: expected a header with Name|Priority|…; export it with sacctmgr -P show qos", path)
	}
	env.ReplaceEmbeddedFile(path, strings.Join(retainedLines, "\n")+"\n")
	notes.reportNotes(env, path)
	return nil
}

func readQOSRow(targetSite *site.Site, header, cells []string, notes *noteList) error {
	if len(cells) != len(header) {
		return fmt.Errorf("the row has %d columns, and the header has %d", len(cells), len(header))
	}
	var qosName string
	var fields []Field
	for i, cell := range cells {
		if strings.EqualFold(header[i], "Name") {
			qosName = cell
		} else if cell != "" {
			fields = append(fields, Field{header[i], cell})
		}
	}
	if qosName == "" {
		return errors.New("the Name is empty")
	}
	_, err := applyQOSFields(targetSite, qosName, fields, notes)
	return err
}

func formatKnownCells(header, cells []string) string {
	var knownCells []string
	for i, columnName := range header {
		if strings.EqualFold(columnName, "Name") || qosKeys.findKey(columnName) != nil {
			knownCells = append(knownCells, quoteCell(cells[i]))
		}
	}
	return strings.Join(knownCells, "|")
}
