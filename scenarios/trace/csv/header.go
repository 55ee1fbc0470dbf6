package csv

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"schedlab/internal/suggest"
	"schedlab/scenarios/config"
	"schedlab/scenarios/trace/internal/column"
	"schedlab/scenarios/trace/internal/input"
	"schedlab/scenarios/trace/internal/scalar"
	"schedlab/scenarios/trace/internal/table"
)

// A keyColumn is a column that contains the values of a job key.
type keyColumn struct {
	table.Column
	// keyIndex is an index into the model's JobKeys.
	keyIndex int
	unit     column.Unit
	// isText is true if the cells are neither numbers nor times.
	isText, isSubmit bool
	timeFormats
}

// A columnBinding maps the columns of a sheet to job keys. A missing column is table.Absent.
type columnBinding struct {
	keyColumns                           []keyColumn
	idColumn, classColumn, runtimeColumn table.Column
	// indexColumn is the unnamed row-number column that pandas and R write first.
	indexColumn table.Column
	// ignoredNames lists the names of the comment columns.
	ignoredNames []string
}

// bindColumns matches the header of rows against jobKeys. An unknown or duplicate column is an error, because it may be
// a misnamed job key.
func bindColumns(rows *table.Table, jobKeys config.KeyInfos, revision input.Revision) (*columnBinding, error) {
	if len(rows.RawNames) > 1 && !slices.ContainsFunc(rows.RawNames[1:], isText) {
		return nil, errors.New("the table has no header; add a first row of column names, like id,arrival,burst for " +
			"processes, or id,submit,nodes,runtime for batch jobs")
	}
	keys := slices.Concat(jobKeys, config.KeyInfos{{Name: "class"}})
	b := &columnBinding{indexColumn: table.Absent}
	columnByKey := map[string]table.Column{}
	for i, columnName := range rows.Names {
		keyIndex := findColumnKey(rows, i, keys, revision)
		switch {
		case i == 0 && (columnName == "" || columnName == "unnamed:_0"):
			b.indexColumn = 0
			continue
		case columnName == "":
			continue
		case keyIndex < 0 && isCommentColumn(columnName):
			b.ignoredNames = append(b.ignoredNames, rows.RawNames[i])
			continue
		case keyIndex < 0:
			return nil, errors.New(suggest.NewUnknownNameError("key", columnName, keys.ListNames()).Error() +
				"; columns are job keys, unless their name begins with #")
		}
		key, heading := keys[keyIndex].Name, rows.Headings[i]
		if previousColumn, isDuplicate := columnByKey[key]; isDuplicate {
			return nil, fmt.Errorf("%s is specified twice, by the columns %.60q and %.60q",
				key, rows.RawNames[previousColumn], rows.RawNames[i])
		}
		columnByKey[key] = table.Column(i)
		if heading.Name == suggest.FoldName(key) {
			heading.Unit = "" // the suffix is part of the key name, not a unit
		}
		if keyIndex < len(jobKeys) {
			b.keyColumns = append(b.keyColumns, keyColumn{
				Column: table.Column(i), keyIndex: keyIndex, unit: heading.Unit, isSubmit: key == "submit",
				isText: scalar.IsOneOf(key, "id", "user", "name", "after", "after_any",
					"sbatch", "partition", "qos", "account"),
			})
		}
	}
	getColumn := func(key string) table.Column {
		if columnIndex, exists := columnByKey[key]; exists {
			return columnIndex
		}
		return table.Absent
	}
	b.idColumn = getColumn("id")
	b.classColumn = getColumn("class")
	b.runtimeColumn = rows.FindField(column.Runtime)
	return b, nil
}

// findColumnKey returns the index in keys of the key that matches the column at columnIndex, or -1.
func findColumnKey(rows *table.Table, columnIndex int, keys config.KeyInfos, revision input.Revision) int {
	keyIndex := rows.Headings[columnIndex].FindKey(keys)
	if keyIndex < 0 || !strings.HasPrefix(rows.Names[columnIndex], "#") {
		return keyIndex
	}
	// numpy writes "# " before the first name. Any other # marks a column to ignore.
	hasSameKey := func(otherHeading column.Heading) bool { return otherHeading.FindKey(keys) == keyIndex }
	if columnIndex > 0 || revision == input.Revision1 || slices.ContainsFunc(rows.Headings[1:], hasSameKey) {
		return -1
	}
	return keyIndex
}

func isCommentColumn(columnName string) bool {
	return strings.HasPrefix(columnName, "#") ||
		scalar.IsOneOf(strings.TrimSuffix(columnName, "s"), "note", "comment", "remark", "description")
}

// isText reports whether cell is not a number.
func isText(cell string) bool {
	_, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
	return err != nil
}
